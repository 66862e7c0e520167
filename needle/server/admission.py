"""The queue: first come, first served, and an early no for what cannot be done in time."""

import asyncio
import collections
import contextlib
import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

from needle import limits
from needle.errors import Refusal
from needle.protocol import Job, Outcome
from needle.server.supervision.supervisor import Supervisor
from needle.server.supervision.worker_process import WorkerLost

CHARACTERS_PER_TOKEN = 5  # an estimate on the high side, so that a doubt favours admission


@dataclass(eq=False)
class Ticket:
    seconds: float  # the engine time that it is expected to take
    deadline: float
    started: float | None = None


class Queue:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._tickets: list[Ticket] = []
        self._places = 0
        self._turn = asyncio.Semaphore(limits.BATCHED_REQUESTS)
        self._answer_seconds: collections.deque[float] = collections.deque(maxlen=31)
        self._token_seconds: collections.deque[float] = collections.deque(maxlen=31)

    @contextlib.contextmanager
    def place(self) -> Iterator[None]:
        """Held from a request's arrival to its reply, so that waiting for a session counts too."""
        if self._places > limits.QUEUE:
            raise Refusal(
                "overloaded", f"The queue is full, with {limits.QUEUE} requests waiting.", retry_after=2
            )
        self._places += 1
        try:
            yield
        finally:
            self._places -= 1

    async def run(self, job: Job, deadline: float) -> tuple[Outcome, float]:
        """The outcome, and when the engine started on it. The caller cancels this at the deadline."""
        self._supervisor.require_running()
        ticket = self._admit(job, deadline)
        try:
            async with self._turn:
                try:
                    outcome = await self._attempt(job, ticket)
                except WorkerLost as lost:
                    # A job that only shared the worker's last passes gets a second chance.
                    if lost.was_first:
                        raise
                    outcome = await self._attempt(job, ticket)
        finally:
            self._tickets.remove(ticket)
        self._supervisor.note_success()
        self._answer_seconds.append(outcome.reply["timings"]["decode_ms"] / 1000 / outcome.company)
        self._token_seconds.append(1 / max(outcome.reply["prefill_tps"], 0.1) / outcome.company)
        assert ticket.started
        return outcome, ticket.started

    async def _attempt(self, job: Job, ticket: Ticket) -> Outcome:
        worker = await self._supervisor.idle_worker()
        ticket.started = time.monotonic()
        return await worker.run(job)

    @property
    def length(self) -> int:
        return self._places

    def _admit(self, job: Job, deadline: float) -> Ticket:
        now, turn = time.monotonic(), job.turns[-1]
        ticket = Ticket(0.0, deadline)
        if self._answer_seconds:
            tokens = (len(turn.input) + len(turn.results or "")) / CHARACTERS_PER_TOKEN
            ticket.seconds = statistics.median(self._answer_seconds) + tokens * statistics.median(
                self._token_seconds
            )
        free_at = min((ahead.started or now for ahead in self._tickets), default=now)
        for ahead in self._tickets:
            free_at = max(free_at, min(max(free_at, ahead.started or now) + ahead.seconds, ahead.deadline))
        free_at = max(free_at, now)
        starts_at = free_at if len(self._tickets) >= limits.BATCHED_REQUESTS else now
        if self._tickets and starts_at + ticket.seconds > deadline:
            sentence = (
                f"The requests ahead need about {free_at - now:.1f} s, so this one would miss its deadline."
            )
            raise Refusal("overloaded", sentence, retry_after=max(1, math.ceil(free_at - now)))
        self._tickets.append(ticket)
        return ticket
