"""The log. Writing to it never waits: a full disk or an unread pipe costs lines, not replies."""

import datetime
import functools
import json
import logging
import logging.handlers
import os
import queue
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path

from needle import limits
from needle.errors import UsageError

BACKLOG = 4096
FIELD_CHARACTERS = 2000


class Outlet:
    """Hands lines to a thread that may block in peace. A line may come as a function that writes it."""

    def __init__(self, write: Callable[[bytes], object], as_json: bool = False) -> None:
        self._write, self._as_json = write, as_json
        self._lines: queue.SimpleQueue[str | Callable[[], str] | threading.Event] = queue.SimpleQueue()
        self._lost = 0
        threading.Thread(target=self._drain, daemon=True).start()

    def put(self, line: str | Callable[[], str], may_drop: bool = True) -> None:
        if may_drop and self._lines.qsize() >= BACKLOG:
            self._lost += 1
        else:
            self._lines.put(line)

    def flush(self, seconds: float) -> None:
        self._lines.put(reached := threading.Event())
        reached.wait(seconds)

    def _drain(self) -> None:
        reported = 0
        while True:
            line = self._lines.get()
            if isinstance(line, threading.Event):
                line.set()
                continue
            lost, text = self._lost, line if isinstance(line, str) else line()
            gap = (
                _format(time.time(), "log", {"lost_lines": lost - reported}, self._as_json) + "\n"
                if lost > reported
                else ""
            )
            try:
                self._write(f"{gap}{text}\n".encode(errors="backslashreplace"))
                reported = lost
            except OSError:
                reported -= 1


class CappedFile(logging.handlers.RotatingFileHandler):
    """Appends, and past the size cap moves the file to `NAME.1`."""

    terminator = ""

    def __init__(self, path: Path) -> None:
        size = limits.LOG_BYTES + 2  # the library moves a file that would reach this, with a line end added
        try:  # a link stays, and the file behind it is what moves
            super().__init__(os.path.realpath(path), "a", size, 1, encoding="utf-8")
        except OSError as error:
            raise UsageError(f"--log-file: cannot open {path}: {error.strerror}") from error

    def write(self, data: bytes) -> None:
        self.emit(logging.makeLogRecord({"msg": data.decode()}))

    def doRollover(self) -> None:
        try:
            super().doRollover()
        except OSError:  # its folder is not ours to change
            os.truncate(self.baseFilename, 0)

    def handleError(self, record: logging.LogRecord) -> None:
        raise  # so that the outlet counts the line as lost


class Log(logging.Handler):
    """Also a handler, so that what uvicorn and asyncio log takes the same way out."""

    def __init__(self, events: bool, as_json: bool = False) -> None:
        """Without `events`, stderr gets announcements only."""
        super().__init__(logging.ERROR)
        self._as_json, self._stderr = as_json, Outlet(lambda data: os.write(2, data), as_json)
        self._events = self._stderr if events else None

    def open_file(self, path: Path) -> None:
        self._events = Outlet(CappedFile(path).write, self._as_json)

    def event(self, name: str, **fields: object) -> None:
        if self._events:
            kept = {key: v[:FIELD_CHARACTERS] if isinstance(v, str) else v for key, v in fields.items()}
            self._events.put(functools.partial(_format, time.time(), name, kept, self._as_json))

    def announce(self, line: str) -> None:
        """A line for whoever launched us, so it goes to stderr even when there is a log file."""
        self._stderr.put(line, may_drop=False)
        if self._events is not self._stderr:
            self.event("notice", text=line)

    def warn(self, text: str) -> None:
        self.announce(f"needle: warning: {text}")

    def emit(self, record: logging.LogRecord) -> None:
        self.event("error", source=record.name, text=self.format(record))

    def drain(self, seconds: float) -> None:
        for outlet in {self._stderr, self._events or self._stderr}:
            outlet.flush(seconds)


def _format(when: float, name: str, fields: dict[str, object], as_json: bool) -> str:
    now = datetime.datetime.fromtimestamp(when, datetime.UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    if as_json:
        kept = {key: _bounded(value) for key, value in fields.items() if value is not None}
        return json.dumps({"time": now, "event": name} | kept)
    return " ".join(
        [now, name, *(f"{key}={_value(value)}" for key, value in fields.items() if value is not None)]
    )


def _bounded(value: object) -> object:
    text = value if isinstance(value, str) else json.dumps(value)
    return value if len(text) <= FIELD_CHARACTERS else text[:FIELD_CHARACTERS]


def _value(value: object) -> str:
    """Anything but a plain word is quoted and escaped, so no text can start a line or pose as a field."""
    text = str(value)[:FIELD_CHARACTERS]
    return text if re.fullmatch(r"[A-Za-z0-9_./:-]+", text) else json.dumps(text)
