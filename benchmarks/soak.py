"""Mixed requests from many clients on loopback, with worker kills and disconnects: `scripts/soak`."""

import collections
import concurrent.futures
import contextlib
import http.client
import itertools
import json
import random
import re
import socket
import sys
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import click
import psutil

from benchmarks.launch import ROOT, Server, send
from needle import limits

SEED, DEADLINE, FIRST_MARK = 1, 30, 31_000
GROWTH_ALLOWED = 1.05
# Memory is read at rest: a long prompt holds tens of megabytes while it is read, which would hide a leak.
RESTS = (0.2, 0.65, 1.0)
MIX = {
    "note": 17, "session": 3, "own tools": 3, "no call": 8, "truncated": 2, "short deadline": 6,
    "disconnect": 6, "health": 20, "reset": 8, "bad JSON": 10, "bad field": 8, "too large": 3,
    "no route": 6, "results": 3, "stray results": 3, "bare number": 4, "long": 1,
}  # fmt: skip
OWN_TOOLS = [
    {
        "name": "open_locker",
        "description": "Open a locker.",
        "parameters": {"number": {"type": "integer", "required": True}},
    }
]
# The statuses that a kind of request may get. Those not named here go to the engine.
STATUSES = {
    "health": {200, 503},
    "reset": {200},
    "bad JSON": {400},
    "bad field": {400},
    "too large": {413},
    "no route": {404},
    "stray results": {400, 429},
}
SPOKEN = ("function_calls", "suppressed_calls", "message", "reasoning", "error")
ENGINE_STATUSES = {200, 429, 503, 504}


@dataclass
class Tally:
    outcomes: collections.Counter[str] = field(default_factory=collections.Counter)
    faults: collections.Counter[str] = field(default_factory=collections.Counter)
    memory: list[tuple[float, float]] = field(default_factory=list)  # the server and the worker, at each rest
    workers: set[psutil.Process] = field(default_factory=set)
    kills: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


def _request(kind: str, mark: int) -> tuple[str, Any]:
    """Each request carries a number of its own, which must appear in no other's reply."""
    note = {"input": f"note: box {mark}"}
    others: dict[str, tuple[str, Any]] = {
        "health": ("/health", None),
        "reset": ("/reset", {"session": f"session {mark - 100}"}),
        "no route": (f"/{mark}", None),
    }
    bodies: dict[str, Any] = {
        "session": note | {"session": f"session {mark}"},
        "own tools": {"input": f"open locker {mark}", "tools": OWN_TOOLS},
        "no call": {"input": "thanks, bye"},
        "stray results": {"results": {"saved": mark}},
        "bare number": {"input": str(mark)},
        "long": {
            "input": f"Parcel {mark} is on its way. " * (40 + mark % 200) + "Is it raining in Oslo?",
            "max_tokens": 32,
        },
        "truncated": note | {"max_tokens": 2},
        "short deadline": note | {"timeout": 0.2},
        "bad JSON": f'{{"input": "{mark}",}}'.encode(),
        "bad field": {"input": mark},
        "too large": b" " * (limits.BODY_BYTES + 1),
    }
    return others.get(kind, ("/complete", bodies.get(kind, note)))


def _exchange(port: int, kind: str, mark: int, marks: range) -> tuple[str, str | None]:
    """The outcome, and what was wrong with it."""
    path, body = _request(kind, mark)
    if kind == "disconnect":
        with socket.create_connection(("127.0.0.1", port)) as client:
            data = json.dumps(body).encode()
            client.sendall(
                b"POST /complete HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                % (len(data), data)
            )
            time.sleep(mark % 7 / 10)
        return "disconnected", None
    deadline, started = 0.2 if kind == "short deadline" else DEADLINE, time.monotonic()
    try:
        response = send(port, path, body, timeout=DEADLINE + 5)
        if kind == "results" and response.body["function_calls"]:
            body, started = (
                {"results": {"saved": True}, "request_id": response.body["request_id"]},
                time.monotonic(),
            )
            response = send(port, path, body, timeout=DEADLINE + 5)
    except (OSError, ValueError, http.client.HTTPException):
        return "no reply", "unanswered"
    reply = response.body
    outcome = (
        f"{response.status} {reply.get('error_code') or ('calls' if reply.get('function_calls') else 'ok')}"
    )
    said = json.dumps([reply.get(key) for key in SPOKEN])
    own_id = response.headers["X-Request-Id"]
    fault = None
    if time.monotonic() - started > deadline + 1:
        fault = "late"
    elif reply.get("request_id", own_id) != own_id or any(
        int(n) in marks and int(n) != mark for n in re.findall(r"\d+", said)
    ):
        fault = "mixed up"
    elif kind == "bare number" and reply["type"] == "respond":
        fault = "swallowed"
    elif response.status not in STATUSES.get(kind, ENGINE_STATUSES):
        fault = "unexpected status"
    if response.status == 503:
        time.sleep(float(response.headers["Retry-After"]))
    return outcome, fault


def _observe(server: Server, tally: Tally, kill: bool) -> None:
    with contextlib.suppress(psutil.Error, IndexError):
        worker = server.workers[0]
        tally.workers.add(worker)
        if kill:
            worker.kill()
            tally.kills += 1


def _memory_at_rest(server: Server) -> tuple[float, float]:
    deadline = time.monotonic() + DEADLINE
    while server.send("/complete", {"input": "thanks, bye"}).status != 200 and time.monotonic() < deadline:
        time.sleep(0.1)
    ours = psutil.Process(server.process.pid)
    return ours.memory_info().rss / 2**20, sum(worker.memory_info().rss for worker in server.workers) / 2**20


def soak(requests: int, clients: int, kills: int) -> Tally:
    tally, marks = Tally(), range(FIRST_MARK, FIRST_MARK + requests)
    kinds = random.Random(SEED).choices(list(MIX), list(MIX.values()), k=requests)
    # All in the first half, so that a leak in the last worker has time to show.
    kill_at = {requests * turn // (2 * kills) for turn in range(1, kills + 1)}
    with Server("--tools", ROOT / "tools_examples/assistant.json", "--timeout", DEADLINE) as server:
        server.ready()

        def act(number: int) -> None:
            with tally.lock:
                if number in kill_at or number % 10 == 0:
                    _observe(server, tally, number in kill_at)
            outcome, fault = _exchange(server.port, kinds[number], marks[number], marks)
            with tally.lock:
                tally.outcomes[outcome] += 1
                tally.faults.update([fault] if fault else [])

        with concurrent.futures.ThreadPoolExecutor(clients) as pool:
            for start, end in itertools.pairwise((0, *RESTS)):
                list(pool.map(act, range(round(start * requests), round(end * requests))))
                tally.memory.append(_memory_at_rest(server))
        tally.faults["unhealthy at the end"] += server.send("/health").status != 200
    tally.faults["processes left"] += sum(worker.is_running() for worker in tally.workers)
    tally.faults["bad exit"] += server.process.returncode != 0
    return tally


@click.command()
@click.option("--requests", default=5000, type=click.IntRange(100), show_default=True)
@click.option("--clients", default=32, type=click.IntRange(1, 256), show_default=True)
@click.option("--kills", default=8, show_default=True)
def main(requests: int, clients: int, kills: int) -> None:
    started = time.monotonic()
    tally = soak(requests, clients, kills)
    seconds = time.monotonic() - started
    click.echo(f"{requests:,} requests from {clients} clients, {tally.kills} worker kills, {seconds:.0f} s")
    for outcome, count in sorted(tally.outcomes.items()):
        click.echo(f"  {outcome}: {count:,}")
    for index, name in enumerate(("server", "last worker")):
        since, early, late = RESTS[index], tally.memory[index][index], tally.memory[-1][index]
        click.echo(f"{name}: {early:.1f} MiB resident at {since:.0%} of the run, {late:.1f} MiB at the end")
        tally.faults["memory grew"] += late > early * GROWTH_ALLOWED
    for fault in dict.fromkeys(
        ("unanswered", "late", "mixed up", "swallowed", "unexpected status", *tally.faults)
    ):
        click.echo(f"{fault}: {tally.faults[fault]}")
    sys.exit(bool(tally.faults.total()))


if __name__ == "__main__":
    main()
