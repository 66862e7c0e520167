"""Tells a client that has finished sending from one that has gone.

Both show as the end of the stream. Only bytes sent to them tell them apart: one that has gone answers
with a reset. So we send bytes that do not change what the reply means.
"""

import asyncio
import socket
from collections.abc import Callable
from typing import Any

OPENING = b"HTTP/1.1 "  # of every response
POLL_SECONDS, FIRST_GAP_SECONDS = 0.02, 0.25


class EarlyTransport:
    """A transport that can send the opening of the next response before the rest is known."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._sent_early = transport, 0
        self.is_event_stream = False  # of the latest response

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write_early(self) -> None:
        byte = OPENING[self._sent_early : self._sent_early + 1]
        self._sent_early += len(byte)
        self._transport.write(byte)

    def write(self, data: bytes) -> None:
        if data.startswith(OPENING):
            self.is_event_stream = b"\r\ncontent-type: text/event-stream" in data
        self._transport.write(data[self._sent_early :])
        self._sent_early = 0


async def abort_once_gone(transport: asyncio.Transport, probe: Callable[[], None]) -> None:
    """Probes at once, and then ever more rarely: the client may yet go, and the opening is short."""
    loop, peer = asyncio.get_running_loop(), transport.get_extra_info("socket")
    due, gap = loop.time(), FIRST_GAP_SECONDS
    while not transport.is_closing():
        if loop.time() >= due:
            probe()
            due, gap = loop.time() + gap, 2 * gap
        if peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            transport.abort()
        await asyncio.sleep(POLL_SECONDS)
