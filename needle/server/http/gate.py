"""What every HTTP request passes through: the log, the guards, and one reply whatever happens."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from needle.config import Settings
from needle.errors import Refusal
from needle.server import replies
from needle.server.http import exchange, guards
from needle.server.log import Log
from needle.server.openai import response as openai

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}


class Gate:
    def __init__(
        self, app: ASGIApp, settings: Settings, log: Log, record: Callable[..., None] = lambda *_: None
    ) -> None:
        """`record` is given each request's path, status, summary and seconds."""
        self._app, self._settings, self._log, self._record = app, settings, log, record

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        state = request.state
        state.id, state.arrived, state.summary = replies.new_id(), time.monotonic(), {"outcome": "ok"}
        state.cleanup = contextlib.ExitStack()
        self._log.event("request", id=state.id, method=request.method, path=scope["path"][:200])
        status, body_is_read = None, False

        async def receive_noting_end() -> Message:
            nonlocal body_is_read
            message = await receive()
            body_is_read = not message.get("more_body")
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self._add_headers(request, MutableHeaders(scope=message))
            await send(message)

        try:
            refusal = await self._serve(request, receive_noting_end, send_with_headers)
            if refusal and status is None:
                if not body_is_read and refusal.code != "request_timeout" and "expect" not in request.headers:
                    await _discard_body(receive)
                state.summary = {"outcome": refusal.code}
                await refusal_response(state.id, refusal, scope["path"])(scope, receive, send_with_headers)
        finally:
            state.cleanup.close()
            seconds = time.monotonic() - state.arrived
            self._log.event(
                "reply", id=state.id, status=status, **state.summary, total_ms=round(1000 * seconds, 1)
            )
            self._record(scope["path"], status, state.summary, seconds)

    async def _serve(self, request: Request, receive: Receive, send: Send) -> Refusal | None:
        try:
            guards.check_source(request, self._settings)
            if request.method == "OPTIONS" and "origin" in request.headers:
                # OpenAI's clients send headers of their own.
                asked = request.headers.get("access-control-request-headers")
                allowed = PREFLIGHT["Access-Control-Allow-Headers"] + (f", {asked}" if asked else "")
                headers = PREFLIGHT | {"Access-Control-Allow-Headers": allowed}
                await Response(status_code=204, headers=headers)(request.scope, receive, send)
            else:
                guards.check_key(request, self._settings)
                await self._app(request.scope, receive, send)
        except Exception as error:
            return exchange.as_refusal(error, request, self._log)
        return None

    def _add_headers(self, request: Request, headers: MutableHeaders) -> None:
        headers["X-Request-Id"] = request.state.id
        origin = request.headers.get("origin")
        if origin and guards.is_allowed(origin, self._settings):
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = "Retry-After, X-Request-Id"
            headers["Vary"] = "Origin"


def refusal_response(request_id: str, refusal: Refusal, path: str = "") -> Response:
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    if refusal.code == "unauthorized":
        # Basic makes a browser ask for the key.
        headers["WWW-Authenticate"] = 'Basic realm="needle"' if path == "/" else "Bearer"
    if refusal.code == "request_timeout":
        headers["Connection"] = "close"
    if path.startswith("/v1/"):
        status, body = openai.error(refusal)
        return JSONResponse(body, status, headers)
    return Response(
        replies.encode(replies.refusal(request_id, refusal)), refusal.status, headers, "application/json"
    )


async def _discard_body(receive: Receive) -> None:
    """A client that is still sending when its connection closes sees a reset, and not our refusal."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(0.8):
            while (await asyncio.wait_for(receive(), 0.2)).get("more_body"):
                pass
