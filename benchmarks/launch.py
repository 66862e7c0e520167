"""Runs a real needle server on loopback, for the benchmarks and the tests."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil

ROOT = Path(__file__).parent.parent
# Naming a frozen file here runs the tests and the benchmarks against it.
EXECUTABLE = os.environ.get("NEEDLE_EXECUTABLE")
NEEDLE = [os.path.abspath(EXECUTABLE)] if EXECUTABLE else [sys.executable, "-m", "needle"]


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: Any


def send(
    port: int, path: str, body: Any = None, headers: dict[str, str] | None = None, timeout: float = 600
) -> Response:
    """POSTs `body`, as it is if bytes and otherwise as JSON, or GETs without one."""
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
    try:
        connection.request("GET" if body is None else "POST", path, data, headers or {})
        response = connection.getresponse()
        content, is_json = response.read(), response.headers.get_content_type() == "application/json"
        return Response(
            response.status, response.headers, json.loads(content) if is_json else content.decode()
        )
    finally:
        connection.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def megabytes(process: psutil.Process) -> float:
    """Proportional set size where the system reports it, and resident size elsewhere."""
    memory = process.memory_full_info()
    return float(getattr(memory, "pss", memory.rss)) / 2**20


class Server:
    def __init__(self, *flags: object, program: list[str] | None = None, **popen: Any) -> None:
        self._stderr = tempfile.NamedTemporaryFile()  # noqa: SIM115 (closed in __exit__)
        command = [*(program or NEEDLE), "--serve", "--port", "0", *map(str, flags)]
        popen.setdefault("stderr", self._stderr)
        self.process = subprocess.Popen(command, **popen)
        self.port = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(10)
        self._stderr.close()

    @property
    def log(self) -> str:
        return Path(self._stderr.name).read_text(encoding="utf-8", errors="replace")

    @property
    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def wait_for(self, pattern: str, timeout: float = 900) -> re.Match[str]:
        deadline = time.monotonic() + timeout
        while True:
            ended = self.process.poll() is not None or time.monotonic() > deadline
            if match := re.search(pattern, self.log, re.MULTILINE):
                return match
            if ended:
                raise RuntimeError(f"the log never showed {pattern!r}:\n{self.log[-3000:]}")
            time.sleep(0.01)

    def ready(self) -> Self:
        self.port = int(self.wait_for(r"^needle serving on http://\S+:(\d+) ")[1])
        return self

    def send(self, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Response:
        return send(self.port, path, body, headers)

    def complete(self, text: str, **fields: Any) -> Any:
        return self.send("/complete", {"input": text, **fields}).body
