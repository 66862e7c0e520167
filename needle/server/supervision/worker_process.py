"""One worker process, seen from the server: its pipe, its signs of life and its end."""

import asyncio
import contextlib
import itertools
import json
import math
import os
import signal
import socket
from typing import Any

from needle import children, protocol
from needle.errors import NeedleError, Refusal
from needle.protocol import Job, Outcome, Setup
from needle.server.log import Log

# As multiples of --stall-timeout.
LOAD_PATIENCE, CANCEL_PATIENCE, HEALTH_PATIENCE, PING_INTERVAL = 6.0, 0.3, 0.15, 0.1
EXIT_SECONDS = 1.2
TICK_SECONDS = 0.1


class WorkerLost(Refusal):
    def __init__(self, cause: str, was_first: bool, was_waiting: bool) -> None:
        """`was_first` if no job had been in the worker longer, and `was_waiting` if it had no room there."""
        super().__init__("engine_unavailable", f"The engine {cause}. Try again.", retry_after=2)
        self.was_first, self.was_waiting = was_first, was_waiting


class WorkerProcess:
    def __init__(self, log: Log, stall_timeout: float) -> None:
        self._log, self._stall_timeout = log, stall_timeout
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count(1)
        self._jobs: dict[int, asyncio.Future[Outcome | Refusal]] = {}
        self._abandoned: set[asyncio.Future[Outcome | Refusal]] = set()
        self._waiting: list[int] = []
        self._ready: asyncio.Future[None] = self._loop.create_future()
        self._pong: asyncio.Future[None] | None = None
        self._pinger: asyncio.TimerHandle | None = None
        self._last_words = ""
        self.ended: asyncio.Future[str] = self._loop.create_future()  # with the cause
        self.failure: NeedleError | None = None  # what the worker itself reported
        self.device: str | None = None
        self.model_name = self.engine = ""
        self.instruction_set: str | None = None

    async def spawn(self, setup: Setup) -> bool:
        """False if the system would not start a process; the worker has then ended already."""
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                pipe, self._writer = await asyncio.open_unix_connection(sock=ours, limit=protocol.LINE_BYTES)
                self._process = await asyncio.create_subprocess_exec(
                    *children.command("worker", theirs.fileno()),
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.STDOUT,
                    pass_fds=[theirs.fileno()],
                    env=children.environment(setup.device),
                    start_new_session=True,  # Ctrl-C is for the server, which then ends the worker in order
                )
        except OSError as error:
            self._end(f"could not be started ({error.strerror})")
            return False
        self.pid = self._process.pid
        self._readers = [asyncio.create_task(self._read(pipe)), asyncio.create_task(self._relay_output())]
        self._send("start", setup=setup)
        return True

    async def wait_until_ready(self) -> bool:
        await self._watch(self._ready)
        return not self.ended.done()

    async def wait_until_idle(self) -> None:
        """Waits out cancelled jobs, so that the next one is not lost with a stuck worker."""
        for result in list(self._abandoned):
            await self._watch(result)

    async def run(self, job: Job) -> Outcome:
        if self.ended.done():
            raise WorkerLost(self.ended.result(), was_first=not self._jobs, was_waiting=False)
        job_id = next(self._ids)
        self._send("job", id=job_id, job=job)
        self._jobs[job_id] = self._loop.create_future()
        self._pinger = self._pinger or self._ping_later()
        try:
            outcome = await self._jobs[job_id]
        except asyncio.CancelledError:
            if job_id in self._jobs:
                self._abandon(job_id)
            raise
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    def _abandon(self, job_id: int) -> None:
        self._send("cancel", id=job_id)
        result = self._jobs[job_id] = self._loop.create_future()
        self._abandoned.add(result)
        result.add_done_callback(self._abandoned.discard)
        self._kill_unless(result, CANCEL_PATIENCE, "ignored a cancellation")

    def _ping_later(self) -> asyncio.TimerHandle:
        return self._loop.call_later(PING_INTERVAL * self._stall_timeout, self._ping_while_busy)

    def _ping_while_busy(self) -> None:
        self._pinger = None
        if self._jobs and not self.ended.done():
            self._ping()
            self._pinger = self._ping_later()

    async def responds(self) -> bool:
        pong = self._ping()
        await self._first_of(pong, HEALTH_PATIENCE)
        return pong.done() and not self.ended.done()

    def give_up(self, cause: str) -> None:
        self._kill(cause)

    async def stop(self) -> None:
        """Closes the pipe, on which the worker frees its model and exits; kills it if it does not."""
        self._writer.close()
        self._end("is shutting down")
        try:
            await asyncio.wait_for(self._process.wait(), EXIT_SECONDS)
        except TimeoutError:
            self._log.event("worker", pid=self.pid, state="killed", cause="did not exit when asked")
            self._kill("did not exit")
            with contextlib.suppress(TimeoutError):  # a process stuck in a driver cannot even be reaped
                await asyncio.wait_for(self._process.wait(), EXIT_SECONDS / 2)

    async def _watch(self, awaited: asyncio.Future[Any]) -> None:
        while not await self._first_of(awaited, PING_INTERVAL):
            self._ping()

    async def _first_of(self, awaited: asyncio.Future[Any], patience: float) -> bool:
        """Waits for `awaited` or the worker's end. False if neither came in time.

        The time is counted in ticks, so that however long we are suspended, it costs the worker one.
        """
        seconds = patience * self._stall_timeout
        ticks = math.ceil(seconds / TICK_SECONDS)
        for _tick in range(ticks):
            done, _ = await asyncio.wait(
                [awaited, self.ended], timeout=seconds / ticks, return_when=asyncio.FIRST_COMPLETED
            )
            if done:
                return True
        return False

    def _ping(self) -> asyncio.Future[None]:
        if self._pong is None or self._pong.done():
            self._pong = self._loop.create_future()
            self._send("ping")
            self._kill_unless(self._pong, 1.0 if self._ready.done() else LOAD_PATIENCE, "made no progress")
        return self._pong

    def _kill_unless(self, awaited: asyncio.Future[Any], patience: float, cause: str) -> None:
        async def wait() -> None:
            if not await self._first_of(awaited, patience):
                self._kill(f"{cause} for {patience * self._stall_timeout:g} s and was killed")

        timer = asyncio.create_task(wait())
        awaited.add_done_callback(lambda _: timer.cancel())

    def _kill(self, cause: str) -> None:
        self._end(cause)
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    def _end(self, cause: str) -> None:
        if not self.ended.done():
            self.ended.set_result(cause)
            for place, (job_id, result) in enumerate(self._jobs.items()):  # the oldest first
                _settle(result, WorkerLost(cause, not place, job_id in self._waiting))

    def _send(self, kind: str, **fields: Any) -> None:
        if not self._writer.is_closing():
            self._writer.write(protocol.encode(kind, **fields))

    async def _read(self, pipe: asyncio.StreamReader) -> None:
        try:
            while (line := await pipe.readline()).endswith(b"\n"):
                self._receive(json.loads(line))
        except OSError:
            pass
        except Exception:  # whatever is wrong with the message, its sender cannot be trusted
            self._kill("wrote something that is not a message and was killed")
        if self.ended.done():
            return
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 0.2)
        self._kill(
            _describe_exit(self._process.returncode) + (f" ({self._last_words})" if self._last_words else "")
        )

    def _receive(self, message: dict[str, Any]) -> None:
        match message:
            case {"kind": "pong"} if self._pong:
                self._pong.set_result(None)
            case {"kind": "device", "name": str(name)}:
                self.device = name
            case {"kind": "ready", "name": str(name), "engine": str(engine)}:
                self.model_name, self.engine = name, engine
                self.instruction_set = message["instruction_set"]
                self._ready.set_result(None)
            case {"kind": "notice", "text": str(text), "level": "warning"}:
                self._log.warn(text)
            case {"kind": "notice", "text": str(text), "level": "progress"}:
                self._log.announce(f"needle: {text}")
            case {"kind": "notice", "text": str(text)}:
                self._log.event("worker", pid=self.pid, notice=text)
            case {"kind": "failed", "exit_code": int(code), "sentence": str(sentence)}:
                self.failure = next(kind for kind in NeedleError.__subclasses__() if kind.exit_code == code)(
                    sentence
                )
                self._end(f"failed: {sentence}")
            case {"kind": "outcome", "id": int(job_id), "outcome": dict(fields)}:
                self._finish(job_id, protocol.decode_outcome(fields))
            case {"kind": "refusal", "id": int(job_id), "code": str(code), "sentence": str(sentence)}:
                self._finish(job_id, Refusal(code, sentence, message.get("retry_after")))
            case {"kind": "waiting", "ids": list(ids)}:
                self._waiting = ids
            case _:
                raise ValueError("unknown message")

    def _finish(self, job_id: int, result: Outcome | Refusal) -> None:
        _settle(self._jobs.pop(job_id), result)

    async def _relay_output(self) -> None:
        """The worker's own output goes through our log, so that it can never block on a full pipe."""
        assert self._process.stdout
        while chunk := await self._process.stdout.read(2000):
            text = chunk.decode(errors="replace").strip()
            self._log.event("worker", pid=self.pid, output=text)
            self._last_words = text.rsplit("\n", 1)[-1][:200] if not self._ready.done() else ""
            await asyncio.sleep(0)


def _settle(awaited: asyncio.Future[Outcome | Refusal], result: Outcome | Refusal) -> None:
    if not awaited.done():  # its request may just have been cancelled, or its worker given up
        awaited.set_result(result)


def _describe_exit(code: int | None) -> str:
    if code is None:
        return "closed its pipe and was killed"
    return f"exited with code {code}" if code >= 0 else f"died of signal {-code}, {signal.strsignal(-code)}"
