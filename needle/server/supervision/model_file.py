"""Finds the GGUF to serve, having it built in a process of its own on the first run."""

import asyncio
import dataclasses
import os
from collections.abc import Callable
from pathlib import Path

from needle import bundle, children
from needle.config import Settings
from needle.errors import ModelError
from needle.model.catalogue import EMBEDDER, RECIPES


async def locate(settings: Settings) -> Path:
    if settings.model not in RECIPES:
        return Path(settings.model)
    if carried := bundle.find(settings.model):
        return carried.path
    path = RECIPES[settings.model].path(settings.cache_dir)
    if not os.path.exists(path):
        await build(settings, again=False)
    return path


async def locate_embedder(settings: Settings, warn: Callable[[str], None]) -> bundle.Carried | None:
    """It is fetched on its own only for a server whose catalogue needs it."""
    if carried := bundle.find("embedder"):
        return carried
    path = EMBEDDER.path(settings.cache_dir)
    if not os.path.exists(path) and settings.has_large_catalogue:
        try:
            await build(dataclasses.replace(settings, model="embedder"), again=False)
        except ModelError as error:
            warn(f"{error}; tools that do not all fit will be found by their words alone")
    return bundle.Carried(path) if os.path.exists(path) else None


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
