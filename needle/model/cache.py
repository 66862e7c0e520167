"""Builds a model into the cache, whole or not at all."""

import contextlib
import os
import shutil
import sys
import threading
from pathlib import Path

import filelock

from needle import children
from needle.errors import ModelError
from needle.model import embedder, receipts
from needle.model.catalogue import EMBEDDER, RECIPES, EmbedderRecipe, Recipe
from needle.model.convert import convert


def ensure(recipe: Recipe | EmbedderRecipe, cache_dir: Path, again: bool = False) -> Path:
    """With `again`, even a file that seems sound is replaced, but only once its successor is whole."""
    path = recipe.path(cache_dir)
    workshop = path.with_name("building")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name("building.lock")):
            if not receipts.is_sound(path):
                path.unlink(missing_ok=True)
                receipts.of(path).unlink(missing_ok=True)
            if again or not path.exists():
                print(f"Preparing {recipe.name} in {path.parent}; this happens once.", file=sys.stderr)
                _build(recipe, workshop, path)
    except OSError as error:
        raise ModelError(
            f"cannot build the model in {path.parent} ({error}); try another --cache-dir"
        ) from error
    receipts.note_use(path)
    return path


def _build(recipe: Recipe | EmbedderRecipe, workshop: Path, path: Path) -> None:
    workshop.mkdir(exist_ok=True)  # an interrupted build may have left it
    try:
        if isinstance(recipe, Recipe):
            convert(recipe, workshop / "model.gguf")
        else:
            embedder.convert(workshop / "model.gguf", recipe)
        with (workshop / "model.gguf").open("rb") as file:
            os.fsync(file.fileno())
        receipts.of(path).unlink(missing_ok=True)
        (workshop / "model.gguf").replace(path)
        receipts.is_sound(path)  # which writes its receipt
    finally:
        shutil.rmtree(workshop, ignore_errors=True)


def main(recipe: str, cache_dir: str, again: bool) -> None:
    """The builder process. It reports a failure on stdout, and ends when its stdin closes."""
    children.die_with_parent()
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    try:
        ensure(RECIPES.get(recipe, EMBEDDER), Path(cache_dir), again)
        if not again:  # fetched while there is a network, though it may never be needed
            with contextlib.suppress(ModelError):
                ensure(EMBEDDER, Path(cache_dir))
    except ModelError as error:
        print(error)
        sys.exit(error.exit_code)
