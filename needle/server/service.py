"""Completes a request: its conversation, its place in the queue and its deadline."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING

import orjson

from needle import limits
from needle.config import Settings
from needle.errors import Refusal
from needle.protocol import Job, Outcome, Timings, Turn, Verdict
from needle.server import confirmation, replies
from needle.server.admission import Queue
from needle.server.conversations import Conversation, Exchanges, Sessions
from needle.server.log import Log
from needle.server.replies import Reply, SessionState
from needle.server.requests import Completion
from needle.server.supervision.supervisor import Supervisor

if TYPE_CHECKING:
    from needle.server.fallback import Fallback


class Service:
    def __init__(
        self, settings: Settings, supervisor: Supervisor, supervising: asyncio.Task[None], log: Log
    ) -> None:
        self.settings, self.supervisor, self.supervising = settings, supervisor, supervising
        self.queue, self._log = Queue(supervisor), log
        self._sessions, self._exchanges = Sessions(), Exchanges()
        self.fallbacks = {"answered": 0, "failed": 0}
        self._fallback: Fallback | None = None
        if settings.fallback:
            from needle.server import fallback  # its HTTP client costs time and memory

            self._fallback = fallback.Fallback(settings)

    async def complete(self, request: Completion, request_id: str, arrived: float) -> Reply:
        self._refuse_if_too_long(f"{request.input} {request.results or ''} {request.system or ''}")
        has_session = request.session is not None or self.settings.stateful
        async with (
            self._in_time(arrived, request.timeout) as deadline,
            self._sessions.open(request.session) if has_session else self._alone(request) as conversation,
        ):
            earlier, max_tokens = conversation.turns, request.max_tokens or self.settings.max_tokens
            turns = [*earlier, _as_turn(request, conversation, has_session)]
            job = Job(turns, max_tokens, request.tools, request.system, min_confidence=request.min_confidence)
            if verdict := _settled_by_user(turns):
                outcome, stays = Outcome(verdict), earlier[:-1]
            else:
                outcome = await self._run(
                    replace(job, scope=conversation.scope, deadline=deadline), arrived, Timings()
                )
                verdict, stays = outcome.verdict, earlier[outcome.verdict.dropped_turns :]
            dropped = 0
            if verdict.type != "refuse":
                kept = stays if confirmation.is_forgotten(verdict.turn) else [*stays, verdict.turn]
                dropped = verdict.dropped_turns + conversation.remember(kept, request_id)
        outcome = replace(outcome, warnings=request.warnings + outcome.warnings)
        return replies.build(request_id, outcome, SessionState(not earlier, dropped) if has_session else None)

    async def answer(self, job: Job, arrived: float, spent: Timings, may_fall_back: bool = True) -> Outcome:
        """For a client that keeps the conversation itself. `spent` is what its request has had so far."""
        said = (f"{turn.input} {turn.results or ''} {turn.message or ''}" for turn in job.turns)
        self._refuse_if_too_long(" ".join([job.system or "", *said]))
        async with self._in_time(arrived, None) as deadline:
            return await self._run(
                replace(job, scope="unnamed", deadline=deadline), arrived, spent, may_fall_back
            )

    def reset(self, session: str | None) -> None:
        self._sessions.forget(session)

    @contextlib.asynccontextmanager
    async def _alone(self, request: Completion) -> AsyncIterator[Conversation]:
        """A request without a session sees no other, but for the one whose reply its results name."""
        conversation = self._exchanges.find(request.results_for) if request.results_for else Conversation()
        yield conversation
        self._exchanges.keep(conversation)

    @contextlib.asynccontextmanager
    async def _in_time(self, arrived: float, timeout: float | None) -> AsyncIterator[float]:
        seconds = min(timeout or self.settings.timeout, self.settings.timeout)
        try:
            with self.queue.place():
                async with asyncio.timeout(arrived + seconds - time.monotonic()):
                    yield arrived + seconds
        except TimeoutError as error:
            raise Refusal("timeout", f"No answer within the deadline of {seconds:g} s.") from error

    async def _run(self, job: Job, arrived: float, spent: Timings, may_fall_back: bool = True) -> Outcome:
        job.max_tokens = min(job.max_tokens, self.settings.max_tokens) - spent.new_tokens
        outcome = await self.queue.run(job)
        if self._fallback and outcome.offer and may_fall_back:
            verdict, problem = await self._fallback.answer(job, outcome, self.queue.run)
            self.fallbacks["failed" if problem else "answered"] += 1
            if problem:
                self._log.event("fallback", problem=problem)
            warnings = [f"the fallback failed: {problem}"] * bool(problem)
            outcome = replace(outcome, verdict=verdict, warnings=outcome.warnings + warnings)
        timings = spent + outcome.timings
        waited = 1000 * (time.monotonic() - arrived) - timings.prefill_ms - timings.decode_ms
        return replace(outcome, timings=replace(timings, queue_ms=round(max(0.0, waited), 1)))

    def _refuse_if_too_long(self, text: str) -> None:
        """Spares a hopeless request the queue. The worker, which can count tokens, refuses the rest."""
        size = self.settings.context
        if len(text) > size * limits.CHARACTERS_PER_TOKEN or len(text.split()) > size:
            sentence = f"The request cannot fit a context of {size:,} tokens; shorten it or raise --context."
            raise Refusal("input_too_long", sentence)


def _settled_by_user(turns: list[Turn]) -> Verdict | None:
    """If the last turn is a yes or a no to calls that needle was unsure of."""
    if (
        len(turns) < 2
        or turns[-2].withheld != "unsure"
        or (agrees := confirmation.agrees(turns[-1].input)) is None
    ):
        return None
    return confirmation.accepted(turns[-2]) if agrees else confirmation.declined(turns[-2])


def _as_turn(request: Completion, conversation: Conversation, has_session: bool) -> Turn:
    if request.results is None:
        is_results = conversation.awaits_results and _is_object_or_array(request.input)
        return Turn(results=request.input) if is_results else Turn(request.input)
    if not (has_session or request.results_for):
        problem = (
            'need a "session", a server with --stateful, or the "request_id" of the reply that they answer'
        )
    elif not conversation.awaits_results:
        problem = "must follow a reply with calls, and this conversation's latest reply has none"
    elif request.results_for not in (None, conversation.reply_id):
        problem = 'must answer the latest reply of their conversation, and "request_id" names another'
    else:
        return Turn(request.input, request.results)
    raise Refusal("bad_request", f'"results" {problem}.')


def _is_object_or_array(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict | list)
    except orjson.JSONDecodeError:
        return False


@contextlib.asynccontextmanager
async def running(settings: Settings, tools: str, log: Log) -> AsyncIterator[Service]:
    """A service whose engine has passed its warm-up request."""
    supervisor = Supervisor(settings, tools, log)
    supervising = asyncio.create_task(supervisor.keep_running())
    try:
        with contextlib.suppress(Refusal):  # the supervisor has given up, and knows why
            await supervisor.idle_worker()
        if supervising.done():
            supervising.result()
        yield Service(settings, supervisor, supervising, log)
    finally:
        if not supervising.cancelling():
            supervising.cancel()
        await asyncio.wait([supervising])
