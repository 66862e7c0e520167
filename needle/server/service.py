"""Completes a request: its conversation, its place in the queue and its deadline."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

import orjson

from needle import limits
from needle.config import Settings
from needle.errors import Refusal
from needle.protocol import Job, Outcome, Turn
from needle.server.admission import Queue
from needle.server.http.requests import Completion
from needle.server.log import Log
from needle.server.replies import Reply
from needle.server.sessions import Conversation, Sessions
from needle.server.supervision.supervisor import Supervisor


class Service:
    def __init__(self, settings: Settings, supervisor: Supervisor, supervising: asyncio.Task[None]) -> None:
        self.settings, self.supervisor, self.supervising = settings, supervisor, supervising
        self.queue = Queue(supervisor)
        self._sessions = Sessions()
        self._latest = Conversation()  # the latest exchange without a session, for its tool results

    async def complete(self, request: Completion, arrived: float) -> Reply:
        self._refuse_if_too_long(f"{request.input} {request.results or ''} {request.system or ''}")
        async with self._in_time(arrived, request.timeout) as deadline:
            if request.session is None and not self.settings.stateful:
                return await self._complete_alone(request, arrived, deadline)
            async with self._sessions.open(request.session) as conversation:
                return await self._continue(conversation, request, arrived, deadline)

    async def answer(self, job: Job, arrived: float) -> Reply:
        """For a client that keeps the conversation itself."""
        said = (f"{turn.input} {turn.results or ''} {turn.message or ''}" for turn in job.turns)
        self._refuse_if_too_long(" ".join([job.system or "", *said]))
        async with self._in_time(arrived, None) as deadline:
            return (await self._run(job, arrived, deadline)).reply

    @contextlib.asynccontextmanager
    async def _in_time(self, arrived: float, timeout: float | None) -> AsyncIterator[float]:
        seconds = min(timeout or self.settings.timeout, self.settings.timeout)
        try:
            with self.queue.place():
                async with asyncio.timeout(arrived + seconds - time.monotonic()):
                    yield arrived + seconds
        except TimeoutError as error:
            raise Refusal("timeout", f"No answer within the deadline of {seconds:g} s.") from error

    async def _run(self, job: Job, arrived: float, deadline: float) -> Outcome:
        job.max_tokens = min(job.max_tokens, self.settings.max_tokens)
        outcome, started = await self.queue.run(job, deadline)
        queued = {"queue_ms": round(1000 * (started - arrived), 1)}
        outcome.reply["timings"] = queued | outcome.reply["timings"]
        return outcome

    def reset(self, session: str | None) -> None:
        self._sessions.forget(session)
        if session is None:
            self._latest = Conversation()

    async def _complete_alone(self, request: Completion, arrived: float, deadline: float) -> Reply:
        latest = self._latest
        is_stale = arrived - latest.used_at > limits.SESSION_IDLE_SECONDS
        if is_stale or _as_turn(request, latest).results is None:
            latest.turns = []
        conversation = Conversation(latest.turns)
        reply = await self._continue(conversation, request, arrived, deadline)
        # With a key there may be many clients, and one must not continue another's calls.
        if reply.get("success", True) and not self.settings.api_key:
            latest.turns, latest.used_at = conversation.turns, arrived
        return reply | {"session": None}

    async def _continue(
        self, conversation: Conversation, request: Completion, arrived: float, deadline: float
    ) -> Reply:
        earlier = conversation.turns
        max_tokens = request.max_tokens or self.settings.max_tokens
        job = Job([*earlier, _as_turn(request, conversation)], max_tokens, request.tools, request.system)
        outcome = await self._run(job, arrived, deadline)
        reply, dropped = outcome.reply, 0
        if reply.get("success", True):
            dropped = outcome.dropped_turns + conversation.remember(
                [*earlier[outcome.dropped_turns :], outcome.turn]
            )
        return reply | {
            "session": {"new": not earlier, "dropped_turns": dropped},
            "warnings": request.warnings + reply["warnings"],
        }

    def _refuse_if_too_long(self, text: str) -> None:
        """Spares a hopeless request the queue. The worker, which can count tokens, refuses the rest."""
        size = self.settings.context
        if len(text) > size * limits.CHARACTERS_PER_TOKEN or len(text.split()) > size:
            sentence = f"The request cannot fit a context of {size:,} tokens; shorten it or raise --context."
            raise Refusal("input_too_long", sentence)


def _as_turn(request: Completion, conversation: Conversation) -> Turn:
    if request.results is not None and not conversation.awaits_results:
        sentence = '"results" must follow a reply with calls, in the same session if the server has a key.'
        raise Refusal("bad_request", sentence)
    if request.results is None and conversation.awaits_results:
        with contextlib.suppress(orjson.JSONDecodeError):
            orjson.loads(request.input)
            return Turn(results=request.input)
    return Turn(request.input, request.results)


@contextlib.asynccontextmanager
async def running(settings: Settings, tools: str | None, log: Log) -> AsyncIterator[Service]:
    """A service whose engine has passed its warm-up request."""
    supervisor = Supervisor(settings, tools, log)
    supervising = asyncio.create_task(supervisor.keep_running())
    try:
        with contextlib.suppress(Refusal):  # the supervisor has given up, and knows why
            await supervisor.idle_worker()
        if supervising.done():
            supervising.result()
        yield Service(settings, supervisor, supervising)
    finally:
        if not supervising.cancelling():
            supervising.cancel()
        await asyncio.wait([supervising])
