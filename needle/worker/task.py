"""A piece of work in the scheduler's hands."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from needle.backends.interface import Logits, Start, Step, Work
from needle.protocol import Timings

SLOW_PASSES = 64


@dataclass(eq=False)
class Task:
    id: int
    work: Work[Any]
    deadline: float = math.inf
    wish: Start | Step | None = None  # what the work has yielded, and is waiting for
    logits: list[Logits] | None = field(default=None, repr=False)  # what it is to be sent next
    start: Start | None = None  # of its latest sequence
    uncached: int = 0  # of that sequence's prompt, before it had room
    is_long: bool = False
    has_ended: bool = False
    result: Any = None
    error: Exception | None = None
    forecast_at: float = 0.0  # when to ask next whether it can meet its deadline
    passes: int = 0
    pass_seconds: float = 0.0
    prefill_seconds: float = 0.0  # in passes and between them, as are the decode seconds
    decode_seconds: float = 0.0

    @property
    def is_waiting(self) -> bool:
        return isinstance(self.wish, Start)

    @property
    def is_slow(self) -> bool:
        return self.is_long or self.passes > SLOW_PASSES

    @property
    def is_reading_long(self) -> bool:
        return self.is_long and self.backlog > 0

    @property
    def backlog(self) -> int:
        """How many tokens of its prompt are still to be evaluated."""
        if not self.start or self.is_waiting:
            return self.uncached
        return max(0, self.start.prompt.length - self.start.sequence.length)

    @property
    def timings(self) -> Timings:
        return Timings(
            prefill_ms=1000 * self.prefill_seconds,
            decode_ms=1000 * self.decode_seconds,
            passes=self.passes,
            passes_ms=1000 * self.pass_seconds,
        )

    def advance(self) -> None:
        """Runs the work up to its next wish, or to its end."""
        started, is_prefill = time.perf_counter(), self._is_prefill
        logits, self.logits = self.logits, None
        try:
            self.wish = next(self.work) if logits is None else self.work.send(logits)
        except StopIteration as end:
            self.result, self.wish, self.has_ended = end.value, None, True
        if isinstance(self.wish, Start):
            self.start = self.wish
        self._spend(time.perf_counter() - started, is_prefill)

    def fail(self, error: Exception) -> None:
        self.error, self.wish, self.has_ended = error, None, True
        self.work.close()

    def take_pass(self, logits: list[Logits], seconds: float, is_prefill: bool) -> None:
        self.wish, self.logits = None, logits
        self.passes, self.pass_seconds = self.passes + 1, self.pass_seconds + seconds
        self._spend(seconds, is_prefill)

    @property
    def _is_prefill(self) -> bool:
        return not self.start or self.backlog > 0

    def _spend(self, seconds: float, is_prefill: bool) -> None:
        if is_prefill:
            self.prefill_seconds += seconds
        else:
            self.decode_seconds += seconds
