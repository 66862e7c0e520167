"""The worker's end of the pipe."""

import collections
import contextlib
import json
import os
import queue
import socket
import threading
from typing import Any

from needle import protocol
from needle.errors import Refusal

EXIT_SECONDS = 1.0


class Closed(BaseException):
    """The server has closed the pipe."""


class Pipe:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._inbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self.received: collections.deque[dict[str, Any]] = collections.deque()
        self.cancelled: set[int] = set()
        self.current: int | None = None  # the job whose code is running
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        try:
            for line in self._socket.makefile("rb"):
                self._inbox.put(json.loads(line))
        finally:
            self._inbox.put(None)
            threading.Event().wait(EXIT_SECONDS)  # time for an orderly end, but not for a stuck one
            os._exit(0)

    def send(self, kind: str, **fields: Any) -> None:
        try:
            self._socket.sendall(protocol.encode(kind, **fields))
        except OSError as error:
            raise Closed from error

    def next_work(self) -> dict[str, Any]:
        self.wait()
        return self.received.popleft()

    def wait(self, seconds: float | None = None) -> None:
        """Returns when there is work, or after so long a silence."""
        with contextlib.suppress(queue.Empty):
            while not self.received:
                self._handle(self._inbox.get(timeout=seconds))

    def attend(self) -> None:
        """Called between passes: answers pings, and ends a job that was cancelled."""
        while not self._inbox.empty():
            self._handle(self._inbox.get())
        if self.current in self.cancelled:
            raise Refusal("cancelled", "The request was cancelled.")

    def _handle(self, message: dict[str, Any] | None) -> None:
        if message is None:
            raise Closed
        if message["kind"] == "ping":
            self.send("pong")
        elif message["kind"] == "cancel":
            self.cancelled.add(message["id"])
        else:
            self.received.append(message)
