"""Packs conversations into one tree of tokens, so that a shared prefix is computed once."""

from dataclasses import dataclass, field

from needle.notation.compact import CompactNotation
from needle.notation.interface import Preamble
from needle.protocol import Turn


@dataclass
class Pack:
    """Each token attends to its ancestors alone, so it sees just what it would see when served."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # -1 at a root
    positions: list[int] = field(default_factory=list)
    predictions: list[tuple[int, int]] = field(default_factory=list)  # a node, and the token that follows it
    answers: int = 0
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, notation: CompactNotation, preamble: Preamble, turns: list[Turn]) -> None:
        """Adds a conversation, with a loss on each of its answers."""
        for count, turn in enumerate(turns, 1):
            self.teach(notation.prompt(preamble, turns[:count]), notation.answer(preamble.tools, turn))

    def teach(self, prompt: list[list[int]], answer: list[int], gap: int = 0) -> None:
        """Adds a prompt, with a loss on its answer or on how that starts.

        `gap` positions stay empty after the first segment, which teaches reading from afar at no cost.
        """
        node = -1
        for number, segment in enumerate(prompt):
            for index, token in enumerate(segment):
                node = self._child(node, token, gap if (number, index) == (1, 0) else 0)
        *body, last = answer
        for token in body:
            self.predictions.append((node, token))
            node = self._child(node, token)
        self.predictions.append((node, last))
        self.answers += 1

    def _child(self, parent: int, token: int, gap: int = 0) -> int:
        if (parent, token) not in self._children:
            self._children[parent, token] = len(self.tokens)
            self.tokens.append(token)
            self.parents.append(parent)
            self.positions.append(self.positions[parent] + 1 + gap if parent >= 0 else 0)
        return self._children[parent, token]
