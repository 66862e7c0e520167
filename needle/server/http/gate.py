"""What every HTTP request passes through: the log, the guards, and one reply whatever happens."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from needle.config import Settings
from needle.server import replies
from needle.server.http import exchange, guards
from needle.server.http.responses import refusal_response
from needle.server.log import Log


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, log: Log, record: Callable[..., None]) -> None:
        """`record` is given each request's path, status, summary and seconds."""
        self._app, self._settings, self._log, self._record = app, settings, log, record
        self._for_pages = CORSMiddleware(
            self._guarded,
            allow_origins=settings.allow_origins,
            allow_methods=["*"],
            allow_headers=["*"],  # OpenAI's clients send headers of their own
            allow_private_network=True,
            expose_headers=["Retry-After", "X-Request-Id"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        state = request.state
        state.id, state.arrived, state.summary = replies.new_id(), time.monotonic(), {"outcome": "ok"}
        state.cleanup, state.status = contextlib.ExitStack(), None
        self._log.event("request", id=state.id, method=request.method, path=scope["path"][:200])

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                state.status = message["status"]
                MutableHeaders(scope=message)["X-Request-Id"] = state.id
            await send(message)

        try:
            is_allowed_page = request.headers.get("origin") in self._settings.allow_origins
            await (self._for_pages if is_allowed_page else self._guarded)(scope, receive, send_with_id)
        finally:
            state.cleanup.close()
            seconds = time.monotonic() - state.arrived
            total = round(1000 * seconds, 1)
            self._log.event("reply", id=state.id, status=state.status, **state.summary, total_ms=total)
            self._record(scope["path"], state.status, state.summary, seconds)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, body_is_read = Request(scope), False

        async def receive_noting_end() -> Message:
            nonlocal body_is_read
            message = await receive()
            body_is_read = not message.get("more_body")
            return message

        try:
            guards.check_source(request, self._settings)
            guards.check_key(request, self._settings)
            await self._app(scope, receive_noting_end, send)
        except Exception as error:
            refusal = exchange.as_refusal(error, request, self._log)
            if request.state.status is None:
                if not body_is_read and refusal.code != "request_timeout" and "expect" not in request.headers:
                    await _discard_body(receive)
                request.state.summary = {"outcome": refusal.code}
                await refusal_response(request.state.id, refusal, scope["path"])(scope, receive, send)


async def _discard_body(receive: Receive) -> None:
    """A client that is still sending when its connection closes sees a reset, and not our refusal."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(0.8):
            while (await asyncio.wait_for(receive(), 0.2)).get("more_body"):
                pass
