"""The worker process: it owns the native model and answers jobs from its pipe."""

import collections
import contextlib
import gc
import json
import os
import queue
import resource
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from needle import limits, protocol
from needle.answering.answerer import Engine
from needle.backends.llamacpp import llama
from needle.errors import ModelError, NeedleError, Refusal
from needle.worker import loading
from needle.worker.scheduler import Scheduler, Task

QUIET_SECONDS = 0.05  # spare-time work waits this long for another request
EXIT_SECONDS = 1.0


class Closed(BaseException):
    """The server has closed the pipe."""


class Pipe:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._inbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self.waiting: collections.deque[dict[str, Any]] = collections.deque()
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
        return self.waiting.popleft()

    def wait(self, seconds: float | None = None) -> None:
        """Returns when there is work, or after so long a silence."""
        with contextlib.suppress(queue.Empty):
            while not self.waiting:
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
            self.waiting.append(message)


def main(descriptor: int) -> None:
    # A crash must not leave the model and users' text on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe = Pipe(descriptor)

    def notify(text: str, is_warning: bool) -> None:
        pipe.send("notice", text=text, is_warning=is_warning)

    with contextlib.ExitStack() as native, contextlib.suppress(Closed):
        try:
            setup = protocol.Setup(**pipe.next_work()["setup"])
            device, gpu = llama.find_device(setup.device)
            pipe.send("device", name=device)
            if device == "cpu" and setup.device == "auto" and (absent := llama.idle_backend()):
                notify(f"this build found no {absent} device or driver; using the CPU", True)
            model, backend = loading.load(setup, gpu, pipe.attend, native)
            engine = Engine(model, backend, setup, pipe.attend, notify)
            engine.warm_up()
            gc.freeze()  # so that no request pays for looking through what start-up made
            name = model.metadata("general.name") or Path(setup.model).stem
            pipe.send("ready", name=name, engine=backend.name)
            _serve(engine, pipe)
        except NeedleError as error:
            pipe.send("failed", exit_code=error.exit_code, sentence=str(error))
        except Exception as error:
            pipe.send("failed", exit_code=ModelError.exit_code, sentence=f"the engine cannot run: {error!r}")
    os._exit(0)  # the libraries' exit handlers can throw on a lost GPU


def _serve(engine: Engine, pipe: Pipe) -> None:
    def enter(task: Task) -> None:
        pipe.current = task.id
        pipe.attend()

    scheduler, spare_time = Scheduler(engine.backend, enter), Scheduler(engine.backend, enter)
    spare_time.add(0, engine.spare_time_work())
    must_prove_itself = False
    while True:
        pipe.current = None
        pipe.attend()
        while pipe.waiting and len(scheduler) < limits.BATCHED_REQUESTS:
            message = pipe.waiting.popleft()
            scheduler.add(message["id"], engine.work(protocol.decode_job(message["job"])))
        if scheduler:
            for task in scheduler.turn():
                must_prove_itself |= _report(task, pipe)
            if not scheduler and not must_prove_itself:
                pipe.wait(QUIET_SECONDS)
        elif must_prove_itself:
            # If this fails too, the worker is broken, and ends rather than pass for healthy.
            engine.warm_up()
            must_prove_itself = False
        elif spare_time:
            for task in spare_time.turn():
                if task.error:
                    raise task.error
        else:
            pipe.cancelled.clear()
            pipe.wait()


def _report(task: Task, pipe: Pipe) -> bool:
    """Sends what became of a job. True if it failed through a fault of ours."""
    pipe.cancelled.discard(task.id)
    match task.error:
        case None:
            outcome: protocol.Outcome = task.result
            outcome.company = task.company / max(task.passes, 1)
            outcome.reply["peak_ram_mb"] = _peak_megabytes()
            outcome.reply["timings"] |= {"passes": task.passes, "passes_ms": round(1000 * task.seconds, 1)}
            pipe.send("outcome", id=task.id, outcome=outcome)
        case Refusal() as refusal:
            pipe.send("refusal", id=task.id, code=refusal.code, sentence=str(refusal))
        case NeedleError() as error:  # the native state is in doubt, so this worker ends
            raise error
        case error:
            # The exception's own message may quote users' text, which is not to be logged.
            kind, where = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            print(f"{kind} at\n{where}", file=sys.stderr)
            sentence = f"needle failed ({kind}); its log has the details."
            pipe.send("refusal", id=task.id, code="internal", sentence=sentence)
            return True
    return False


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20, 1)
