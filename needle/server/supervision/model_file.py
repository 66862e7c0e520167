"""The GGUFs to serve: finds them, has them built in a process of their own, and notices damage."""

import asyncio
import contextlib
import dataclasses
import fcntl
import os
from collections.abc import Callable
from pathlib import Path

from needle import bundle, children
from needle.config import Settings
from needle.errors import ModelError
from needle.model import receipts, sweep
from needle.model.catalogue import EMBEDDER, RECIPES


class HeldFile:
    """Open for as long as a worker uses it, and locked so that no other needle sweeps it away."""

    def __init__(self, path: Path) -> None:
        self.path, self._descriptor = path, os.open(path, os.O_RDONLY)
        self._opened = os.fstat(self._descriptor)
        with contextlib.suppress(OSError):
            fcntl.flock(self._descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)

    @property
    def has_changed(self) -> bool:
        now = os.fstat(self._descriptor)
        return (now.st_size, now.st_mtime_ns) != (self._opened.st_size, self._opened.st_mtime_ns)

    @property
    def is_deleted(self) -> bool:
        return not os.fstat(self._descriptor).st_nlink

    def close(self) -> None:
        os.close(self._descriptor)


class ModelFiles:
    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._settings, self._warn = settings, warn
        self._held: dict[str, HeldFile] = {}
        self._needs_embedder = settings.has_large_catalogue
        carried = bundle.find(settings.model) if settings.model in RECIPES else None
        self.is_built = settings.model in RECIPES and not carried
        if self.is_built:
            self.model = RECIPES[settings.model].path(settings.cache_dir)
        else:
            self.model = carried.path if carried else Path(settings.model)
        self.embedder = bundle.find("embedder")
        self._built_embedder = None if self.embedder else EMBEDDER.path(settings.cache_dir)

    async def prepare(self) -> None:
        """Before each worker: builds what is missing or damaged."""
        self.release()
        sweep.sweep(self._settings.cache_dir)
        if self.is_built and not await self._is_sound(self.model):
            await build(self._settings, again=False)
        self._hold("model", self.model)
        if path := self._built_embedder:
            self.embedder = bundle.Carried(path) if await self._prepare_embedder(path) else None
        if self.embedder:
            self._hold("embedder", self.embedder.path)
        self._note_use()

    async def _prepare_embedder(self, path: Path) -> bool:
        """It is fetched on its own only for a catalogue that needs it, or if the cache has had it."""
        if await self._is_sound(path):
            return True
        if not (self._needs_embedder or os.path.exists(path) or os.path.exists(receipts.of(path))):
            return False
        try:
            await build(dataclasses.replace(self._settings, model="embedder"), again=False)
        except ModelError as error:
            self._warn(f"{error}; tools that do not all fit will be found by their words alone")
            self._needs_embedder = False  # so that a restart does not wait for the network
            return False
        return True

    async def _is_sound(self, path: Path) -> bool:
        is_sound = await asyncio.to_thread(receipts.is_sound, path)
        if not is_sound and os.path.exists(path):
            self._warn(f"{path} is damaged; building it again")
        return is_sound

    def _hold(self, role: str, path: Path) -> None:
        with contextlib.suppress(OSError):  # the worker will say what is wrong with it
            self._held[role] = HeldFile(path)

    def changed(self) -> Path | None:
        """A file that the worker can no longer rely on.

        Deleting the model does no harm to a worker, which has it open, and may be meant to free the disk.
        But it opens the embedder only when a catalogue needs it.
        """
        model, embedder = self._held.get("model"), self._held.get("embedder")
        if model and embedder and embedder.is_deleted and not model.is_deleted:
            return embedder.path
        return next((file.path for file in self._held.values() if file.has_changed), None)

    def release(self) -> None:
        self._note_use()
        while self._held:
            self._held.popitem()[1].close()

    def _note_use(self) -> None:
        """A built model counts as used even if --model names it, perhaps by a link or in another cache."""
        cache = os.path.realpath(self._settings.cache_dir / "models")
        for given in filter(None, (self.model, self._built_embedder)):
            path = Path(os.path.realpath(given))
            is_cached = str(path.parent) == cache or os.path.exists(receipts.of(path))
            if is_cached and sweep.BUILT.fullmatch(path.name) and os.path.exists(path):
                receipts.note_use(path)


async def build(settings: Settings, again: bool) -> None:
    builder = await asyncio.create_subprocess_exec(
        *children.command("build", settings.model, settings.cache_dir, int(again)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=children.environment(),
        start_new_session=True,
    )
    assert builder.stdout
    try:
        complaint = (await builder.stdout.read()).decode(errors="replace").strip()
    except asyncio.CancelledError:
        builder.kill()
        raise
    finally:
        await builder.wait()
    if builder.returncode:
        raise ModelError(
            complaint or f"building the model stopped with code {builder.returncode}; run needle again"
        )
