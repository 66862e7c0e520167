"""Bounds the requests in hand, and sees each job through the loss of a worker."""

import contextlib
from collections.abc import Iterator

from needle import limits
from needle.errors import Refusal
from needle.protocol import Job, Outcome
from needle.server.supervision.supervisor import Supervisor
from needle.server.supervision.worker_process import WorkerLost


class Queue:
    """Every job goes straight to the worker, whose scheduler knows what each will cost."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self.length = 0

    @contextlib.contextmanager
    def place(self) -> Iterator[None]:
        """Held from a request's arrival to its reply, so that waiting for a session counts too."""
        if self.length > limits.QUEUE:
            raise Refusal(
                "overloaded", f"The queue is full, with {limits.QUEUE} requests waiting.", retry_after=2
            )
        self.length += 1
        try:
            yield
        finally:
            self.length -= 1

    async def run(self, job: Job) -> Outcome:
        """The caller cancels this at the deadline."""
        self._supervisor.require_running()
        is_suspect = False
        while True:
            try:
                outcome = await (await self._supervisor.idle_worker()).run(job)
            except WorkerLost as lost:
                # A job that only shared the worker's last passes gets a second chance.
                if lost.was_first or (is_suspect and not lost.was_waiting):
                    raise
                is_suspect |= not lost.was_waiting
            else:
                if self._supervisor.check_files():  # or else the next worker answers it
                    self._supervisor.note_success()
                    return outcome
