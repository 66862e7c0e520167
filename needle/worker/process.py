"""The worker process: it owns the native model and answers jobs from its pipe."""

import contextlib
import dataclasses
import os
import resource
import sys
import time
import traceback
from pathlib import Path

from needle import heap, protocol
from needle.answering.answerer import Answerer
from needle.backends.interface import Backend
from needle.backends.llamacpp import library
from needle.errors import InputError, ModelError, NeedleError, Refusal
from needle.worker import loading, proof
from needle.worker.pipe import Closed, Pipe
from needle.worker.scheduler import Scheduler, finish
from needle.worker.task import Task

QUIET_SECONDS = 0.05  # spare-time work waits this long for another request
PROGRESS_SECONDS = 3.0


class Notifier:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._progress_due: float | None = None

    def __call__(self, text: str, level: protocol.NoticeLevel) -> None:
        """Progress is passed on only now and then, so a quick start shows none."""
        if level == "progress":
            now = time.monotonic()
            self._progress_due = self._progress_due or now + PROGRESS_SECONDS
            if now < self._progress_due:
                return
            self._progress_due = now + PROGRESS_SECONDS
        self._pipe.send("notice", text=text, level=level)


def main(descriptor: int) -> None:
    # A crash must not leave the model and users' text on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe = Pipe(descriptor)
    notify = Notifier(pipe)
    with contextlib.ExitStack() as native, contextlib.suppress(Closed):
        try:
            setup = protocol.Setup(**pipe.next_work()["setup"])
            device, gpu = library.find_device(setup.device)
            pipe.send("device", name=device)
            if device == "cpu" and setup.device == "auto" and (absent := library.idle_backend()):
                notify(f"this build found no {absent} device or driver; using the CPU", "warning")
            model, backend = loading.load(setup, gpu, pipe.attend, native)
            if device != "cpu":
                proof.prove(model, backend, pipe.attend)
            answerer = Answerer(
                backend, model.vocabulary, loading.notation(model), setup, pipe.attend, notify
            )
            _warm_up(answerer, backend, pipe, notify)
            heap.settle()
            name = model.metadata("general.name") or Path(setup.model).stem
            pipe.send("ready", name=name, engine=backend.name, instruction_set=backend.instruction_set)
            _serve(answerer, backend, pipe, notify)
        except NeedleError as error:
            pipe.send("failed", exit_code=error.exit_code, sentence=str(error))
        except Exception as error:
            pipe.send("failed", exit_code=ModelError.exit_code, sentence=f"the engine cannot run: {error!r}")
    os._exit(0)  # the libraries' exit handlers can throw on a lost GPU


def _warm_up(answerer: Answerer, backend: Backend, pipe: Pipe, notify: Notifier) -> None:
    """Whatever is wrong with the model or the tools shows here, before any request can fail."""

    def enter(task: Task) -> None:
        pipe.attend()
        if task.is_long and task.backlog:
            done = task.uncached - task.backlog
            notify(f"evaluating the tools: {done:,} of {task.uncached:,} tokens", "progress")

    try:
        finish(answerer.warm_up(), backend, enter)
    except Refusal as refusal:
        raise (ModelError if refusal.code == "internal" else InputError)(str(refusal)) from refusal


def _serve(answerer: Answerer, backend: Backend, pipe: Pipe, notify: Notifier) -> None:
    def enter(task: Task) -> None:
        pipe.current = task.id
        pipe.attend()

    jobs, spare_time = Scheduler(backend, enter), Scheduler(backend, enter)
    spare_time.tasks.append(Task(0, answerer.spare_time_work()))
    must_prove_itself, said_waiting = False, list[int]()
    while True:
        pipe.current = None
        pipe.attend()
        while pipe.received:
            message = pipe.received.popleft()
            job = protocol.decode_job(message["job"])
            jobs.tasks.append(Task(message["id"], answerer.answer(job), job.deadline))
        if jobs.tasks:
            for task in jobs.turn():
                must_prove_itself |= _report(task, pipe)
            if (waiting := [task.id for task in jobs.tasks if task.is_waiting]) != said_waiting:
                pipe.send("waiting", ids=(said_waiting := waiting))
            if not jobs.tasks and not must_prove_itself:
                pipe.wait(QUIET_SECONDS)
        elif must_prove_itself:
            # If this fails too, the worker is broken, and ends rather than pass for healthy.
            _warm_up(answerer, backend, pipe, notify)
            must_prove_itself = False
        elif spare_time.tasks:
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
            timings = task.result.timings + task.timings
            outcome = dataclasses.replace(task.result, timings=timings, peak_ram_mb=_peak_megabytes())
            pipe.send("outcome", id=task.id, outcome=outcome)
        case Refusal() as refusal:
            fields = {"code": refusal.code, "sentence": str(refusal), "retry_after": refusal.retry_after}
            pipe.send("refusal", id=task.id, **fields)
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
