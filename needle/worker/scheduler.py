"""Runs several pieces of work side by side, with their steps in one pass."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from needle.backends.interface import Backend, Prediction, Step, Work


@dataclass(eq=False)
class Task:
    id: int
    work: Work[Any]
    step: Step | None = None  # what it is waiting to have evaluated
    predictions: list[Prediction] | None = field(default=None, repr=False)  # what it is to be sent next
    result: Any = None
    error: Exception | None = None
    passes: int = 0
    seconds: float = 0.0  # in those passes
    company: int = 0  # the tasks in hand, summed over those passes


class Scheduler:
    def __init__(self, backend: Backend, enter: Callable[[Task], None]) -> None:
        """`enter` is called for each task at each turn, and ends the task if it raises."""
        self._backend, self._enter = backend, enter
        self._tasks: list[Task] = []

    def __len__(self) -> int:
        return len(self._tasks)

    def add(self, number: int, work: Work[Any]) -> None:
        self._tasks.append(Task(number, work))

    def turn(self) -> list[Task]:
        """Moves every task on to its next step, and returns those that end. If none does, runs a pass."""
        ended = [task for task in self._tasks if not self._advance(task)]
        if ended:  # their replies do not wait for the pass, and their places can be filled first
            self._tasks = [task for task in self._tasks if task not in ended]
        elif chosen := self._fill_pass():
            started = time.perf_counter()
            outputs = self._backend.run([task.step for task in chosen if task.step])
            seconds = time.perf_counter() - started
            for task, predictions in zip(chosen, outputs, strict=True):
                task.step, task.predictions = None, predictions
                task.passes, task.seconds = task.passes + 1, task.seconds + seconds
                task.company += len(self._tasks)
        return ended

    def _advance(self, task: Task) -> bool:
        try:
            self._enter(task)
            if task.step is None:
                predictions, task.predictions = task.predictions, None
                task.step = next(task.work) if predictions is None else task.work.send(predictions)
        except StopIteration as end:
            task.result = end.value
        except Exception as error:
            task.error = error
            task.work.close()
        else:
            return True
        return False

    def _fill_pass(self) -> list[Task]:
        """The oldest task always moves. Then short steps go first, so that no long prompt holds them up."""
        if len(self._tasks) == 1:
            return self._tasks if self._tasks[0].step else []
        ready = [(task.step, task) for task in self._tasks if task.step]
        tokens, outputs, chosen = self._backend.pass_tokens, self._backend.pass_outputs, []
        for step, task in ready[:1] + sorted(ready[1:], key=lambda pair: len(pair[0].tokens)):
            if len(step.tokens) <= tokens and step.outputs <= outputs:
                tokens, outputs = tokens - len(step.tokens), outputs - step.outputs
                chosen.append(task)
        return chosen
