"""What the decoder needs from whatever runs the model: llama.cpp, or needle's own kernel.

Work that needs the model is a generator. It yields a step, and is sent that step's predictions, so
that the worker can put the steps of several requests into one pass.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from needle.errors import ModelError

Chunk = tuple[int, ...]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    """The likeliest tokens that a grammar allows, best first."""

    tokens: list[int]
    shares: list[float]  # each one's probability among the allowed tokens
    allowed: float  # the probability of the allowed tokens among all


class Prediction(Protocol):
    """What follows one token. It holds until the next pass."""

    def favourite(self) -> tuple[int, float]:
        """The likeliest token of all, and its probability; or 0 for that, if it would take work to tell."""

    def options(self, mask: bytes) -> Options: ...


@dataclass(frozen=True)
class Step:
    thread: Any  # the backend's own Thread
    tokens: Sequence[int]
    outputs: int = 0  # how many of the last tokens get a prediction


# Yielding None lets other requests move on.
Work = Generator[Step | None, list[Prediction], Result]


@dataclass(frozen=True)
class Prompt:
    segments: list[list[int]]  # the first depends on tools and system text alone
    # Whether the first segment, or its first tool if it has blocks, is worth keeping on disk.
    is_lasting: bool = False
    blocks: tuple[int, ...] = ()  # for a shortlist: where in it the opening ends, and then each tool

    @property
    def length(self) -> int:
        return sum(map(len, self.segments))


class Thread(Protocol):
    """One request's evaluated tokens."""

    length: int

    def read(self, prompt: Prompt, room: int) -> Work[tuple[Prediction, int]]:
        """What follows the prompt, and how many of its tokens were cached. `room` tokens may be added."""

    def rewind(self, length: int) -> None:
        """Forgets tokens that were added after the prompt."""

    def close(self) -> None: ...


class Backend(Protocol):
    name: str
    size: int  # of the context
    step_tokens: int
    pass_tokens: int
    pass_outputs: int
    free_tokens: int  # a pass of this many tokens takes hardly longer than a pass of one
    keeps_blocks: bool

    def thread(self) -> Thread: ...

    def run(self, steps: list[Step]) -> list[list[Prediction]]: ...

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        """Puts tools' blocks on disk, if it `keeps_blocks`, and says how many are there."""


def cut(tokens: list[int], size: int) -> list[Chunk]:
    return [tuple(tokens[at : at + size]) for at in range(0, len(tokens), size)]


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items the two begin with alike."""
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    return length


def finish(work: Work[Result], backend: Backend, between_passes: Callable[[], None]) -> Result:
    """Does a piece of work that has the backend to itself."""
    try:
        step = next(work)
        while True:
            between_passes()
            step = work.send(backend.run([step])[0]) if step else next(work)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        work.close()


def not_numbers() -> ModelError:
    return ModelError("the model computes values that are not numbers; its file may be damaged")
