"""Limits on connections, and a structured reply to what never becomes a request."""

import asyncio
import time
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from needle import limits
from needle.errors import Refusal
from needle.server import replies
from needle.server.http.responses import refusal_response
from needle.server.log import Log


class Connection(H11Protocol):
    def __init__(self, *arguments: Any, log: Log, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._log = log
        self._timer: asyncio.TimerHandle | None = None
        self._waiting_since = 0.0

    @property
    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()
        if len(self.connections) > limits.CONNECTIONS:
            # The longest idle goes, so that silent connections cannot keep real clients out.
            idle = [
                other
                for other in self.connections
                if isinstance(other, Connection) and other._is_between_requests
            ]
            oldest = min(idle, key=lambda other: other._waiting_since)
            self.connections.discard(oldest)
            oldest._refuse(
                Refusal("overloaded", f"The limit of {limits.CONNECTIONS} connections is reached.", 1)
            )

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._start_timer()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if self._is_between_requests or not self.cycle.response_started:
            sentence = f"That is not valid HTTP/1.1, or its headers are over {limits.HEADER_BYTES:,} bytes."
            self._refuse(Refusal("bad_request", sentence))
        self.transport.close()

    def refuse_if_still_sending(self) -> None:
        if not self._is_between_requests and self.cycle.more_body and not self.cycle.response_started:
            self._refuse(Refusal("engine_unavailable", "The server is shutting down.", retry_after=2))

    def _start_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._waiting_since = time.monotonic()
        self._timer = self.loop.call_later(limits.SEND_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        if self.flow.write_paused or self.transport.is_closing():  # the client does not read its replies
            self.transport.abort()
            return
        if self._is_between_requests and self.conn.trailing_data[0]:
            self._refuse(
                Refusal("request_timeout", f"The headers did not arrive within {limits.SEND_SECONDS} s.")
            )
        elif self._is_between_requests:
            self.transport.close()
        self._start_timer()

    def _refuse(self, refusal: Refusal) -> None:
        request_id = replies.new_id()
        self._log.event("request", id=request_id, method="-", path="-")
        response = refusal_response(request_id, refusal)
        response.headers["Connection"] = "close"
        head = [f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}".encode()]
        head += [b"%s: %s" % header for header in response.raw_headers]
        self.transport.write(b"\r\n".join([*head, b"", bytes(response.body)]))
        self.transport.close()
        self._log.event("reply", id=request_id, status=refusal.status, outcome=refusal.code)
