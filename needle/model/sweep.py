"""Deletes what nothing will use again: old models, and the remains of builds and downloads.

It runs at each launch, so it is light, leaves what another process has locked, and never fails.
"""

import contextlib
import fcntl
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import constants

from needle import limits
from needle.model import receipts
from needle.model.catalogue import BASE, EMBEDDER, RECIPES

NAMES = "|".join(map(re.escape, [EMBEDDER.name, *(recipe.name for recipe in RECIPES.values())]))
BUILT = re.compile(rf"({NAMES})-[0-9a-f]{{16}}\.(gguf|embedder)")


def sweep(cache_dir: Path) -> None:
    models = cache_dir / "models"
    for name in {name.removesuffix(receipts.SUFFIX) for name in _listing(models)}:
        if BUILT.fullmatch(name):
            _sweep_model(models / name)
    if os.path.exists(models / "building"):
        _unless_locked(models / "building.lock", lambda: shutil.rmtree(models / "building"))
    for repository in (BASE, EMBEDDER.repository):
        for name in _listing(blobs(repository)):
            if name.endswith(".incomplete"):
                _sweep_download(repository, name)


def blobs(repository: str) -> Path:
    """Where the Hugging Face cache has a repository's files, each named by its checksum."""
    return Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")


def blob_lock(blob: Path) -> Path:
    """The lock under which the Hub's client downloads it."""
    return Path(constants.HF_HUB_CACHE, ".locks", blob.parent.parent.name, f"{blob.name}.lock")


def _sweep_model(model: Path) -> None:
    def delete() -> None:
        model.unlink(missing_ok=True)
        receipts.of(model).unlink(missing_ok=True)

    if _is_old(model) and _is_old(receipts.of(model)):
        _unless_locked(model, delete)


def _sweep_download(repository: str, name: str) -> None:
    """Ours is kept for as long as it may be resumed. The Hub's client never resumes its own."""
    partial, blob = blobs(repository) / name, blobs(repository) / name.split(".")[0]
    if partial.stem != blob.name or os.path.exists(blob) or _is_old(partial):
        _unless_locked(blob_lock(blob), partial.unlink)


def _is_old(path: Path) -> bool:
    """Older releases leave no sign of use but the time of reading."""
    with contextlib.suppress(OSError):
        facts = path.stat()
        return max(facts.st_atime, facts.st_mtime) < time.time() - limits.UNUSED_DAYS * 86_400
    return True


def _unless_locked(lock: Path, delete: Callable[[], None]) -> None:
    with contextlib.suppress(OSError), contextlib.ExitStack() as held:
        with contextlib.suppress(FileNotFoundError):
            fcntl.flock(held.enter_context(lock.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        delete()


def _listing(folder: Path) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(folder)
    return []
