"""Ranks a catalogue's tools for a request, by meaning and by words."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from needle.retrieval.clauses import clauses
from needle.retrieval.lexical import Scores, WordIndex
from needle.retrieval.vectors import VectorIndex, Vectors
from needle.tools.toolset import Tool, ToolSet

# The embedding model is tuned so that, with these weights, a tool's score is its log-odds.
MEANING_WEIGHT, WORD_WEIGHT = 20, 0.2
WORDS_ALONE_WEIGHT = 0.8
NEIGHBOURS, CROWDING_WEIGHT = 10, 0.5
CROWDING_RANGE = 0.4, 0.7  # less is no crowd; more would bury a family of tools that differ in one word
TOOLS_A_STEP = 128
CLAUSE_SHARE = 0.45  # a clause counts as a request of its own if it scores this well beside the whole
REST_WEIGHT = 0.4  # of the whole request in a clause's scores: "and the fan" has its verb elsewhere
CLAUSE_CHARACTERS = 2000


class Place(NamedTuple):
    distance: float  # behind the leader, in log-odds
    leader: str
    whole_distance: float = 0.0  # behind the tool that suits the whole request best


class Ranker:
    def __init__(self, catalogue: ToolSet, index: VectorIndex | None) -> None:
        self._tools, self._index = list(catalogue.tools.values()), index
        self._words = word_index(self._tools)

    def learn(self, file: Path | None = None) -> Generator[None, Any, None]:
        """Embeds the tools, which must be done before ranking. It yields between them."""
        if self._index:
            self._vectors = yield from self._index.of_tools(list(map(meaning, self._tools)), file)
            self._crowding = yield from crowding(self._vectors)

    def rank(self, request: str, most: int) -> dict[str, Place]:
        """The likeliest tools, best first, each with its place for the clause that it suits best."""
        parts = clauses(request)
        whole, *scores = self._scores([request, *(parts if len(parts) > 1 else [])])
        strong = [row + REST_WEIGHT * whole for row in scores if row.max() > CLAUSE_SHARE * whole.max()]
        rows = np.array([whole, *strong])
        distances, leaders = rows.max(1, keepdims=True) - rows, rows.argmax(1)
        return {
            self._tools[number].name: Place(
                float(distances[:, number].min()),
                self._tools[leaders[distances[:, number].argmin()]].name,
                float(distances[0, number]),
            )
            for number in np.lexsort((-whole, distances.min(0)))[:most]
        }

    def _scores(self, texts: list[str]) -> Iterator[Scores]:
        similarities = None
        if self._index:
            similarities = self._index.embed([text[:CLAUSE_CHARACTERS] for text in texts]) @ self._vectors.T
        for number, text in enumerate(texts):
            scores = self._words.scores(text)
            if similarities is None:
                yield WORDS_ALONE_WEIGHT * scores
            else:
                similarity = similarities[number] - CROWDING_WEIGHT * self._crowding
                yield MEANING_WEIGHT * (similarity - similarity.mean()) + WORD_WEIGHT * scores


def crowding(vectors: Vectors) -> Generator[None, Any, Scores]:
    """Each tool's mean similarity to its nearest others. It yields between steps.

    A tool in a crowd lies near to many requests that are not for it, and a crowd would fill the shortlist.
    """
    means = []
    for start in range(0, len(vectors), TOOLS_A_STEP):
        yield
        nearest = np.sort(vectors[start : start + TOOLS_A_STEP] @ vectors.T)[:, -NEIGHBOURS - 1 :]
        means.append((nearest.sum(1) - 1) / max(1, nearest.shape[1] - 1))  # the 1 is the tool itself
    return np.concatenate(means).clip(*CROWDING_RANGE)


def word_index(tools: list[Tool]) -> WordIndex:
    return WordIndex([f"{_spaced(tool.name)} {_text(tool, True)}" for tool in tools])


def meaning(tool: Tool) -> str:
    """The text that is embedded."""
    return _text(tool, False)


def _spaced(name: str) -> str:
    return re.sub(r"[_.\-]+|(?<=[a-z])(?=[A-Z])", " ", name)


def _text(tool: Tool, with_notes: bool) -> str:
    parameters = []
    for name in list(tool.shape.fields or ())[:50]:
        shape = tool.shape.child(name)
        words = [_spaced(str(word)) for word in (name, *shape.choices[:10])]
        parameters.append(" ".join([*words, shape.notes.get("description", "")[:80] * with_notes]))
    return f"{_spaced(tool.name)}: {tool.description[:250]} {'; '.join(parameters)}"
