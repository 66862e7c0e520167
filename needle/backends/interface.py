"""What the decoder and the scheduler need from whatever runs the model.

Work that needs the model is a generator. It yields the tokens that it wants evaluated and is sent their
logits, so the scheduler can put the tokens of several requests into one pass.
"""

import functools
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from needle.errors import ModelError

Chunk = tuple[int, ...]
Result = TypeVar("Result")
PREAMBLE_SEGMENTS = 2
# A GGUF records under this key how many times smaller its activations were made, to fit half precision.
HEADROOM_KEY = "needle.headroom"


@dataclass(frozen=True)
class TopK:
    """The likeliest tokens that a grammar allows, best first."""

    tokens: list[int]
    shares: list[float]  # each one's probability among the allowed tokens
    allowed: float  # the probability of the allowed tokens among all


class Logits(Protocol):
    """The model's scores for what follows one token. They hold until the next pass."""

    def argmax(self) -> tuple[int, float]:
        """The likeliest token of all, and its probability; or 0 for that, if it would take work to tell."""

    def top_k(self, mask: bytes) -> TopK: ...


@dataclass(frozen=True)
class Prompt:
    segments: list[list[int]]  # tools and system text, the date, and then the conversation
    # Whether the first segment, or its first tool if it has blocks, is worth keeping on disk.
    is_lasting: bool = False
    blocks: tuple[int, ...] = ()  # for a shortlist: where in it the opening ends, and then each tool
    # A cached conversation is reused only within its scope, or a hit would confirm a guess at others' text.
    scope: str = ""

    def scope_of(self, segment: int) -> str:
        return self.scope if segment >= PREAMBLE_SEGMENTS else ""

    @functools.cached_property
    def length(self) -> int:
        return sum(map(len, self.segments))


@dataclass(frozen=True)
class Start:
    """Asks for room in the KV cache. The work goes on once the sequence has it."""

    sequence: "Sequence"
    prompt: Prompt
    max_tokens: int  # that may follow the prompt


@dataclass(frozen=True)
class Step:
    """Asks for tokens to be evaluated, at the end of a sequence."""

    sequence: Any  # of the backend's own kind
    tokens: Chunk | list[int]
    outputs: int = 0  # how many of the last tokens get logits


# Yielding None lets other requests move on.
Work = Generator[Start | Step | None, list[Logits], Result]


class Sequence(Protocol):
    """One request's tokens in the KV cache."""

    length: int

    def uncached(self, prompt: Prompt) -> int:
        """How many of the prompt's tokens would have to be evaluated."""

    def reserve(self, prompt: Prompt, max_tokens: int, is_small: bool) -> bool:
        """Takes room, if there is any. Some is kept for small prompts, and one alone always has it."""

    def has_room(self, tokens: int) -> bool:
        """Whether it can grow by so many. A small prompt may have been given room for only a short answer."""

    def prefill(self, prompt: Prompt) -> Work[tuple[Logits, int]]:
        """What follows the prompt, and how many of its tokens were cached."""

    def rewind(self, length: int) -> None:
        """Forgets tokens that were added after the prompt."""

    def close(self) -> None: ...


class Backend(Protocol):
    name: str
    instruction_set: str | None  # the kernel's
    size: int  # of the context
    step_tokens: int
    pass_tokens: int
    pass_outputs: int
    free_tokens: int  # a pass of this many tokens takes hardly longer than a pass of one
    keeps_blocks: bool

    def sequence(self) -> Sequence: ...

    def run(self, steps: list[Step]) -> list[list[Logits]]: ...

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        """Puts tools' blocks on disk, if it `keeps_blocks`, and says how many are there."""


def cut(tokens: Chunk | list[int], size: int) -> list[Chunk]:
    return [tuple(tokens[at : at + size]) for at in range(0, len(tokens), size)]


def shared_length(first: Iterable[object], second: Iterable[object]) -> int:
    """How many items the two begin with alike."""
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    return length


def not_numbers() -> ModelError:
    return ModelError("the model computes values that are not numbers; its file may be damaged")
