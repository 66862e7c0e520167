"""The servers that are compared, behind one interface."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import psutil

from benchmarks.launch import Server, free_port, megabytes, send
from needle import config

CONTEXT, MAX_TOKENS = 4096, 256
REST_SECONDS = 0.05


@dataclass(frozen=True)
class Answer:
    calls: list[Any] | None  # None if there was no usable reply
    seconds: float
    reply: dict[str, Any] = field(default_factory=dict)  # needle's alone


class Contender(Protocol):
    pid: int

    def ask(self, text: str, tools: list[Any] | None = None, system: str | None = None) -> Answer: ...


def rest() -> None:
    """A server's threads spin for a while after its reply, and would slow the next server's."""
    time.sleep(REST_SECONDS)


def memory(contender: Contender) -> float:
    process = psutil.Process(contender.pid)
    return sum(map(megabytes, [process, *process.children(recursive=True)]))


class Needle:
    def __init__(self, server: Server) -> None:
        self.server, self.pid = server, server.process.pid

    def ask(self, text: str, tools: list[Any] | None = None, system: str | None = None) -> Answer:
        started = time.perf_counter()
        reply = self.server.complete(text, tools=tools, system=system)
        return Answer(
            reply["function_calls"] if reply["success"] else None, time.perf_counter() - started, reply
        )

    def own_seconds(self, answer: Answer) -> float:
        """By the server's log: from the request's headers being read to its reply being written."""
        line = rf"reply id={answer.reply['request_id']} .* total_ms=([\d.]+)$"
        return float(self.server.wait_for(line, 10)[1]) / 1000


@contextlib.contextmanager
def needle(tools: list[Any], *flags: object, program: list[str] | None = None) -> Iterator[Needle]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tools.json")
        path.write_text(json.dumps(tools), encoding="utf-8")
        with Server(
            "--tools", path, "--context", CONTEXT, "--max", MAX_TOKENS, *flags, program=program
        ) as server:
            yield Needle(server.ready())


class Peer:
    def __init__(self, pid: int, port: int, tools: list[Any]) -> None:
        self.pid, self._port, self._tools = pid, port, tools

    def ask(self, text: str, tools: list[Any] | None = None, system: str | None = None) -> Answer:
        started, said = time.perf_counter(), {"system": system, "user": text}
        body = {
            "messages": [{"role": role, "content": content} for role, content in said.items() if content],
            "tools": [{"type": "function", "function": t.get("function", t)} for t in tools or self._tools],
            "parallel_tool_calls": True,
            "temperature": 0,
            "max_tokens": MAX_TOKENS,
            "cache_prompt": True,
        }
        response = send(self._port, "/v1/chat/completions", body)
        seconds, calls = time.perf_counter() - started, None
        if response.status != 200:  # its time would pass for an answer's
            raise SystemExit(f"llama-server refused a request: {str(response.body)[:300]}")
        with contextlib.suppress(KeyError, ValueError):
            functions = [
                call["function"] for call in response.body["choices"][0]["message"].get("tool_calls", [])
            ]
            calls = [{"name": f["name"], "arguments": json.loads(f["arguments"])} for f in functions]
        return Answer(calls, seconds)

    def is_up(self) -> bool:
        try:
            return send(self._port, "/health").status == 200
        except OSError:
            return False


@contextlib.contextmanager
def peer(
    tools: list[Any], program: Path, weights: Path, slots: int = 1, context: int = CONTEXT
) -> Iterator[Peer]:
    port = free_port()
    flags = [
        "--jinja",
        "-m",
        weights,
        "-c",
        context * slots,
        "-np",
        slots,
        "-t",
        config.usable_cores(),
        "--port",
        port,
    ]
    with subprocess.Popen(
        [program, *map(str, flags)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            server = Peer(process.pid, port, tools)
            while not server.is_up():
                if process.poll() is not None:
                    raise SystemExit("llama-server did not start")
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()
