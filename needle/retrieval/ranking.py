"""Ranks a catalogue's tools for a request, by meaning and by words."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from needle.retrieval.lexical import Scores, WordIndex
from needle.retrieval.vectors import VectorIndex
from needle.tools.toolset import Tool, ToolSet

# The embedding model is tuned so that, with these weights, a tool's score is its log-odds.
MEANING_WEIGHT, WORD_WEIGHT = 20, 0.2
WORDS_ALONE_WEIGHT = 0.8
CLAUSE_SHARE = 0.45  # a clause counts as a request of its own if it scores this well beside the whole
MOST_CLAUSES, CLAUSE_CHARACTERS = 6, 2000
CLAUSE_END = re.compile(r"(?i)[.,;!?]\s+|[\n。，；！？]|\s(?:and|then|also|plus|&)\s")


class Place(NamedTuple):
    distance: float  # behind the leader, in log-odds
    leader: str


class Ranker:
    def __init__(self, catalogue: ToolSet, index: VectorIndex | None) -> None:
        self._tools, self._index = list(catalogue.tools.values()), index
        self._words = word_index(self._tools)

    def learn(self, file: Path | None = None) -> Generator[None, Any, None]:
        """Embeds the tools, which must be done before ranking. It yields between them."""
        if self._index:
            self._vectors = yield from self._index.of_tools(list(map(meaning, self._tools)), file)

    def rank(self, request: str, most: int) -> dict[str, Place]:
        """The likeliest tools, best first, each with its place for the clause that it suits best."""
        clauses = [
            clause for clause in CLAUSE_END.split(request) if len(clause.split()) > 1 or not clause.isascii()
        ]
        if len(clauses) > MOST_CLAUSES:  # what is wanted usually opens or closes a long text
            clauses = clauses[: MOST_CLAUSES // 2] + clauses[-MOST_CLAUSES // 2 :]
        whole, *parts = self._scores([request, *(clauses if len(clauses) > 1 else [])])
        rows = np.array([whole, *(row for row in parts if row.max() > CLAUSE_SHARE * whole.max())])
        distances, leaders = rows.max(1, keepdims=True) - rows, rows.argmax(1)
        return {
            self._tools[number].name: Place(
                float(distances[:, number].min()), self._tools[leaders[distances[:, number].argmin()]].name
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
                similarity = similarities[number]
                yield MEANING_WEIGHT * (similarity - similarity.mean()) + WORD_WEIGHT * scores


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
