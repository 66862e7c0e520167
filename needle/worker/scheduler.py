"""Shares the model's passes between tasks, so that no short request waits for a long prompt.

Short prompts and all decoding go into passes together. A long prompt is read in passes of its own: by
turns the oldest, and the one with least left. While there is work of both kinds, each gets half of the time.
"""

import time
from collections.abc import Callable

from needle import limits
from needle.backends.interface import Backend, Result, Start, Step, Work
from needle.errors import Refusal
from needle.worker.forecast import Forecast
from needle.worker.task import Task

MOST_SEQUENCES = 2 * limits.BATCHED_REQUESTS
SMALL_TOKENS = 1024  # a prompt with no more than these to evaluate may use the room that long ones must leave


class Scheduler:
    def __init__(self, backend: Backend, enter: Callable[[Task], None]) -> None:
        """`enter` is called for each task at each turn, and ends the task if it raises."""
        self._backend, self._enter = backend, enter
        self.tasks: list[Task] = []  # the oldest first
        self._forecast = Forecast(backend)
        self._owed = 0.0  # seconds that short work may take before a long prompt has its next pass
        self._is_oldests_turn = True

    def turn(self) -> list[Task]:
        """Moves every task on to its next wish, and returns those that end. If none does, runs a pass."""
        for task in self.tasks:
            self._advance(task)
        self._start_waiting()
        self._refuse_the_hopeless()
        if ended := [task for task in self.tasks if task.has_ended]:  # their replies do not wait for a pass
            self.tasks = [task for task in self.tasks if not task.has_ended]
        else:
            self._run_pass()
        return ended

    def _advance(self, task: Task) -> None:
        try:
            self._enter(task)
            if task.wish is None:
                task.advance()
        except Exception as error:
            task.fail(error)

    def _start_waiting(self) -> None:
        """Gives room where it can, to the oldest first. Short and slow tasks have separate places."""
        waiting = [(task, task.wish) for task in self.tasks if isinstance(task.wish, Start)]
        if not waiting:
            return
        for task, start in waiting:
            task.uncached = start.sequence.uncached(start.prompt)
            task.is_long = task.uncached > limits.SHORT_TOKENS
        running = [task for task in self.tasks if task.start and not (task.is_waiting or task.has_ended)]
        next_long, oldest_is_stuck = _next_to_read(self.tasks), False
        for task, start in waiting:
            if task.is_long and task not in next_long:
                continue
            # If others went on passing the oldest, it might never find room. But waiting with it behind a
            # slow task would make a small one slow.
            is_small = task.uncached <= SMALL_TOKENS
            gives_way = oldest_is_stuck and not (is_small and any(other.is_slow for other in running))
            peers = sum(other.is_slow == task.is_long for other in running)
            has_place = peers < limits.BATCHED_REQUESTS and len(running) < MOST_SEQUENCES and not gives_way
            if has_place and start.sequence.reserve(start.prompt, start.max_tokens, is_small):
                running.append(task)
                task.wish = None
                self._advance(task)
            elif task is self.tasks[0]:
                oldest_is_stuck = True

    def _refuse_the_hopeless(self) -> None:
        for place, task in enumerate(self.tasks):
            if (
                (task.is_long or task.is_waiting)
                and not task.has_ended
                and task.forecast_at <= time.monotonic()
            ):
                try:
                    self._forecast.check(task, [ahead for ahead in self.tasks[:place] if not ahead.has_ended])
                except Refusal as refusal:
                    task.fail(refusal)

    def _run_pass(self) -> None:
        steps = {task: task.wish for task in self.tasks if isinstance(task.wish, Step)}
        short = [(task, step) for task, step in steps.items() if not task.is_reading_long]
        long = _next_to_read(list(steps))
        if short and (self._owed > 0 or not long):
            seconds = self._evaluate(batch := self._batch(short))
            self._owed -= seconds
            self._forecast.note_short_pass([step for _, step in batch], seconds)
        elif long:
            task, self._is_oldests_turn = long[not self._is_oldests_turn], not self._is_oldests_turn
            self._owed = self._evaluate([(task, steps[task])])
            self._forecast.note_long_pass(steps[task], self._owed)

    def _batch(self, ready: list[tuple[Task, Step]]) -> list[tuple[Task, Step]]:
        """The oldest task always moves, and then the smallest steps that fit."""
        tokens, outputs, chosen = self._backend.pass_tokens, self._backend.pass_outputs, []
        for task, step in ready[:1] + sorted(ready[1:], key=lambda pair: len(pair[1].tokens)):
            if len(step.tokens) <= tokens and step.outputs <= outputs:
                tokens, outputs = tokens - len(step.tokens), outputs - step.outputs
                chosen.append((task, step))
        return chosen

    def _evaluate(self, batch: list[tuple[Task, Step]]) -> float:
        backlogs, started = [task.backlog for task, _ in batch], time.perf_counter()
        outputs = self._backend.run([step for _, step in batch])
        seconds = time.perf_counter() - started
        for (task, _), logits, backlog in zip(batch, outputs, backlogs, strict=True):
            task.take_pass(logits, seconds, is_prefill=backlog > 0)
        return seconds


def _next_to_read(tasks: list[Task]) -> list[Task]:
    """Of those with a long prompt to read, if any: the oldest, and the one with least left."""
    reading = [task for task in tasks if task.is_reading_long and not task.has_ended]
    return [reading[0], min(reading, key=lambda task: task.backlog)] if reading else []


def finish(work: Work[Result], backend: Backend, enter: Callable[[Task], None] = lambda task: None) -> Result:
    """Does a piece of work that has the backend to itself."""
    scheduler, task = Scheduler(backend, enter), Task(0, work)
    scheduler.tasks.append(task)
    while not scheduler.turn():
        pass
    if task.error:
        raise task.error
    result: Result = task.result
    return result
