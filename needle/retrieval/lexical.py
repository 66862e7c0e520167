"""BM25 over the words of tools."""

import collections
import math
import re

import numpy as np
import numpy.typing as npt

SATURATION, LENGTH_WEIGHT, STEM_LETTERS = 1.2, 0.75, 7
# Scripts that are written without spaces count a character as a word.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]+")
ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|s|e)$")

Scores = npt.NDArray[np.float32]


def stems(text: str) -> list[str]:
    return [ENDING.sub("", word)[:STEM_LETTERS] for word in WORD.findall(text.lower())]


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
