"""Keeps one worker alive, and replaces it when it fails."""

import asyncio
import time

from needle import bundle, limits
from needle.config import Settings
from needle.errors import InputError, ModelError, Refusal, RestartLimitError
from needle.protocol import Setup
from needle.server.log import Log
from needle.server.supervision import model_file
from needle.server.supervision.worker_process import WorkerProcess

FIRST_BACK_OFF = 0.25
STEADY_SECONDS = 60


class Supervisor:
    def __init__(self, settings: Settings, tools: str, log: Log) -> None:
        self._settings, self.tools, self._log = settings, tools, log
        self._device = settings.device
        self._worker: WorkerProcess | None = None  # the latest that became ready
        self._changed = asyncio.Event()
        self._failures = self.workers_lost = 0
        self._files = model_file.ModelFiles(settings, log.warn)
        self._may_rebuild = self._files.is_built
        self._closed = False

    @property
    def worker(self) -> WorkerProcess:
        assert self._worker
        return self._worker

    async def keep_running(self) -> None:
        """Runs until it is cancelled, or raises why the engine cannot go on."""
        try:
            while True:
                await self._files.prepare()
                worker = WorkerProcess(self._log, self._settings.stall_timeout)
                if await worker.spawn(self._setup()):
                    await self._run_worker(worker)
                    if worker is not self._worker and await self._remedy(worker):
                        continue
                await self._back_off(worker)
        finally:
            self._files.release()
            self._closed = True
            self._changed.set()

    def _setup(self) -> Setup:
        settings, path, embedder = self._settings, self._files.model, self._files.embedder
        return Setup(
            str(path),
            self._device,
            settings.context,
            settings.threads,
            self.tools,
            settings.system,
            settings.forced,
            bundle.model_offset(path),
            str(settings.cache_dir),
            settings.cache_limit,
            str(settings.tool_index) if settings.tool_index else None,
            settings.kernel,
            embedder=str(embedder.path) if embedder else None,
            embedder_offset=embedder.offset if embedder else 0,
            min_confidence=settings.min_confidence,
            has_fallback=bool(settings.fallback),
        )

    async def _run_worker(self, worker: WorkerProcess) -> None:
        try:
            self._log.event("worker", pid=worker.pid, state="started")
            if await worker.wait_until_ready():
                self._log.event("worker", pid=worker.pid, state="ready", device=worker.device)
                self._worker, ready_at = worker, time.monotonic()
                self._changed.set()
                await asyncio.shield(worker.ended)
                if time.monotonic() - ready_at > STEADY_SECONDS:
                    self.note_success()
            self.workers_lost += 1
            self._log.event("worker", pid=worker.pid, state="lost", cause=worker.ended.result())
        finally:
            await worker.stop()

    async def _remedy(self, worker: WorkerProcess) -> bool:
        """Changes what may have kept a worker from starting. False if there is nothing to change."""
        if self._device == "auto" and worker.device != "cpu" and not isinstance(worker.failure, InputError):
            what = f"on the {worker.device} device" if worker.device else "before it had chosen a device"
            self._log.warn(f"{what}, the engine {worker.ended.result()}; using the CPU")
            self._device = "cpu"
            return True
        if self._may_rebuild and not self._worker and isinstance(worker.failure, ModelError):
            self._log.warn(f"{worker.failure}; building it again")
            self._may_rebuild = False
            await model_file.build(self._settings, again=True)
            return True
        if worker.failure and not self._worker:
            raise worker.failure
        return False

    async def _back_off(self, worker: WorkerProcess) -> None:
        self._failures += 1
        if self._failures > limits.RESTARTS:
            history = f"failed {self._failures} times in a row; the last time it {worker.ended.result()}"
            if not self._worker:
                causes = "the file may be damaged or too large for this machine"
                raise ModelError(f"loading {self._files.model} {history}; {causes}")
            raise RestartLimitError(f"giving up, because the engine {history}")
        delay = FIRST_BACK_OFF * 2 ** (self._failures - 1)
        self._log.event("worker", state="restarting", failures=self._failures, after_seconds=delay)
        await asyncio.sleep(delay)

    def note_success(self) -> None:
        self._failures = 0

    def check_files(self) -> bool:
        """False if a model was written to. Its worker may answer wrongly with no sign, so it is ended."""
        path = self._files.changed()
        if path and self._worker and not self._worker.ended.done():
            self._worker.give_up(f"was stopped, because {path.name} changed on disk")
        return not path

    def require_running(self) -> None:
        if self._closed or not self._worker or self._worker.ended.done():
            state = "shutting down" if self._closed else "restarting"
            raise Refusal("engine_unavailable", f"The engine is {state}. Try again.", retry_after=2)

    async def idle_worker(self) -> WorkerProcess:
        """Waits for a worker that can take a job, through a restart if need be."""
        while True:
            self._changed.clear()
            if self._closed:
                self.require_running()
            if (worker := self._worker) and not worker.ended.done():
                await worker.wait_until_idle()
                self.check_files()
                if not worker.ended.done():
                    return worker
            else:
                await self._changed.wait()

    async def is_healthy(self) -> bool:
        self.check_files()
        return not self._closed and await self.worker.responds()

    async def require_health(self) -> None:
        if not await self.is_healthy():
            raise Refusal(
                "engine_unavailable", "The engine cannot complete a request at present.", retry_after=2
            )
