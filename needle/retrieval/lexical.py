"""BM25 over the words of tools."""

import collections
import math

import numpy as np
import numpy.typing as npt

from needle.retrieval.stems import stems

SATURATION, LENGTH_WEIGHT = 1.2, 0.75

Scores = npt.NDArray[np.float32]


class WordIndex:
    def __init__(self, documents: list[str]) -> None:
        counts = [collections.Counter(stems(document)) for document in documents]
        usual_length = max(1, sum(words.total() for words in counts) / len(counts))
        found: dict[str, dict[int, float]] = collections.defaultdict(dict)
        for number, words in enumerate(counts):
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * words.total() / usual_length)
            for word, count in words.items():
                found[word][number] = count * (1 + SATURATION) / (count + damping)
        self._size, self._postings = len(documents), {}
        for word, weights in found.items():
            rarity = math.log(1 + (self._size - len(weights) + 0.5) / (len(weights) + 0.5))
            self._postings[word] = np.array(list(weights)), rarity * np.array(list(weights.values()))

    def scores(self, text: str) -> Scores:
        scores = np.zeros(self._size, np.float32)
        for word in sorted(self._postings.keys() & stems(text)):
            numbers, weights = self._postings[word]
            scores[numbers] += weights
        return scores
