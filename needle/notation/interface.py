"""What answering needs from a way of writing prompts and reading answers."""

import datetime
from dataclasses import dataclass, field
from typing import Protocol

from needle.notation.syntax import ArgumentPath
from needle.protocol import Call, Turn
from needle.tools.toolset import ToolSet
from needle.values.clock import Stated, read_clock


@dataclass(frozen=True)
class Preamble:
    """Everything in a prompt but the conversation."""

    tools: ToolSet
    system: str
    today: datetime.date  # unless the system text gives the day

    @property
    def clock(self) -> Stated:
        return read_clock(self.system)

    @property
    def day(self) -> datetime.date:
        return self.clock.day or self.today


@dataclass(frozen=True)
class Allowed:
    """The answers that a grammar admits."""

    tools: tuple[str, ...]
    none: bool = True
    negated: bool = True
    text: bool = False
    must_choose: bool = False
    several: bool = True


@dataclass
class Answer:
    calls: list[Call] = field(default_factory=list)
    negated: bool = False
    text: str | None = None
    spans: dict[ArgumentPath, tuple[int, int]] = field(default_factory=dict)  # by (call index, key, …)


class Notation(Protocol):
    def prompt(self, preamble: Preamble, turns: list[Turn]) -> list[list[int]]:
        """Tokens in segments that are cached one by one. The first two hold nothing of the conversation."""

    def blocks(self, tools: ToolSet) -> list[list[int]]:
        """How the first segment starts: an opening, then each tool. Empty if they cannot be told apart."""

    def grammar(self, tools: ToolSet, allowed: Allowed) -> str: ...

    def is_settled(self, output: bytes, allowed: Allowed) -> bool:
        """Whether the answer is known already, though the grammar would go on."""

    def read(self, output: str, allowed: Allowed) -> Answer: ...


def date_fact(day: datetime.date) -> str:
    return f"{day.isoformat()} {['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'][day.weekday()]}"
