"""Tells early that a task cannot meet its deadline, from the speed of recent passes."""

import collections
import functools
import itertools
import math
import statistics
import time

from needle.backends.interface import Backend, Chunk, Step
from needle.costs import DOUBLING_DEPTH, token_work
from needle.errors import Refusal
from needle.worker.task import Task

OPTIMISM = 0.8  # a doubt favours the request
OTHER_DOUBLING_DEPTH = 8000  # depth matters less to a larger model, and llama.cpp may be running one
LEAST_SAMPLES = 3
RECHECK_SECONDS = 1.0  # while a task waits for room
TRIAL_SECONDS = 1.5  # a task with none ahead is refused only on the evidence of its own passes


class Forecast:
    def __init__(self, backend: Backend) -> None:
        self._step_tokens = backend.step_tokens
        depth = DOUBLING_DEPTH if backend.name == "kernel" else OTHER_DOUBLING_DEPTH
        self._work = functools.partial(token_work, doubling_depth=depth)
        self._token_seconds: collections.deque[float] = collections.deque(maxlen=9)  # at a prompt's start
        self._batched_seconds: collections.deque[float] = collections.deque(maxlen=31)  # of a token too

    def note_long_pass(self, step: Step, seconds: float) -> None:
        if 2 * len(step.tokens) > self._step_tokens:
            end = step.sequence.length
            self._token_seconds.append(seconds / self._work(end - len(step.tokens), end))

    def note_short_pass(self, steps: list[Step], seconds: float) -> None:
        self._batched_seconds.append(seconds / sum(len(step.tokens) for step in steps))

    def check(self, task: Task, ahead: list[Task]) -> None:
        """Raises a refusal, or says in the task when to check again. It counts prompts alone."""
        now = time.monotonic()
        ahead = [other for other in ahead if other.is_long == task.is_long and other.backlog]
        if len(self._token_seconds if task.is_long else self._batched_seconds) < LEAST_SAMPLES:
            return
        if not task.is_long:
            speed = min(self._batched_seconds)
            own, wait = speed * task.backlog, speed * sum(other.backlog for other in ahead)
        elif ahead:
            own, wait = self._behind(task, ahead)
        elif task.pass_seconds > TRIAL_SECONDS:
            # Tools and system text stay cached, so a try that times out on them still helps the next one.
            own, wait = list(self._unread(task).values())[-1] if task.backlog else 0, 0
        else:
            return
        task.forecast_at = now + RECHECK_SECONDS if task.is_waiting else math.inf
        if OPTIMISM * (own + wait) <= task.deadline - now:
            return
        if ahead:
            sentence = (
                f"Behind the others, this request needs {own + wait:.1f} s and would miss its deadline."
            )
            raise Refusal("overloaded", sentence, retry_after=max(1, math.ceil(wait)))
        sentence = f"Reading the request needs about {own:.0f} s more, which is past its deadline"
        raise Refusal("timeout", f"{sentence}; shorten it or raise the timeout.")

    def _behind(self, task: Task, ahead: list[Task]) -> tuple[float, float]:
        """The seconds that a long task needs, and that others take meanwhile. Shared text counts once."""
        seen = self._unread(task)
        own, wait, now = sum(seen.values()), 0.0, time.monotonic()
        for other in ahead:
            is_smaller = other.backlog <= task.backlog
            if is_smaller or other is ahead[0]:  # the smaller go first, and the oldest has every second pass
                unread = self._unread(other)
                seconds = sum(cost for text, cost in unread.items() if text not in seen)
                wait += max(0, min(seconds, other.deadline - now, math.inf if is_smaller else own))
                seen |= unread
        return own, wait

    def _unread(self, task: Task) -> dict[Chunk, float]:
        """The seconds that are left of each of its prompt's segments."""
        assert task.start
        prompt, speed = task.start.prompt, statistics.median(self._token_seconds)
        done, ends = prompt.length - task.backlog, itertools.accumulate(map(len, prompt.segments))
        return {
            tuple(segment): speed * self._work(max(done, end - len(segment)), end)
            for segment, end in zip(prompt.segments, ends, strict=True)
            if end > done
        }
