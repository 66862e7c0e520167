"""A connection: its limits, its end, and a structured reply to what never becomes a request."""

import asyncio
import re
import time
from http import HTTPStatus
from typing import Any, cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from needle import limits
from needle.errors import Refusal
from needle.server import replies
from needle.server.http.probe import EarlyTransport, abort_once_gone
from needle.server.http.responses import refusal_response
from needle.server.log import Log

BLANK_LINES = re.compile(rb"[\r\n]+")


class Parser(h11.Connection):
    """Skips blank lines between requests, as RFC 9112 asks and h11 does not."""

    def next_event(self) -> Any:
        is_in_body = self.their_state is h11.SEND_BODY
        if not is_in_body and (blank := BLANK_LINES.match(self._receive_buffer._data)):
            self._receive_buffer.maybe_extract_at_most(blank.end())
        return super().next_event()


class Connection(H11Protocol):
    def __init__(self, *arguments: Any, log: Log, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conn = Parser(h11.SERVER, limits.HEADER_BYTES)
        self._log = log
        self._timer: asyncio.TimerHandle | None = None
        self._waiting_since = 0.0
        self._prober: asyncio.Task[None] | None = None  # once the client has finished sending

    @property
    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._early = EarlyTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._early))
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
        if self._prober:
            self._prober.cancel()
        super().connection_lost(exc)

    def eof_received(self) -> bool:  # type: ignore[override]
        """True keeps the connection open, for the reply to a request that has arrived whole."""
        if self._is_between_requests or self.cycle.more_body:
            return False
        if self._prober:
            self._prober.cancel()
        self._prober = self.loop.create_task(abort_once_gone(self.transport, self._probe))
        return True

    def _probe(self) -> None:
        if not self.cycle.response_started:
            self._early.write_early()
        elif self._early.is_event_stream:
            self.transport.write(self.conn.send(h11.Data(b":\n\n")))  # an empty comment

    def on_response_complete(self) -> None:
        self._start_timer()
        super().on_response_complete()  # which starts on the next request, if one is waiting
        if self._prober and not self.eof_received():
            self.transport.close()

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
