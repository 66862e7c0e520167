"""Loads a model, with needle's own kernel where that can run it and with llama.cpp elsewhere."""

import concurrent.futures
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from needle import limits
from needle.backends.interface import Backend
from needle.backends.kernel import binding
from needle.backends.kernel.backend import PagedBackend
from needle.backends.llamacpp import llama
from needle.backends.store import Store
from needle.model.catalogue import NOTATION_KEY
from needle.protocol import Setup


def load(
    setup: Setup, gpu: int | None, on_progress: Callable[[], None], native: contextlib.ExitStack
) -> tuple[llama.Model, Backend]:
    """What must be freed goes on `native`."""
    path, offset = Path(setup.model), setup.model_offset
    layout = llama.read_layout(path, offset) if setup.kernel and not gpu else None
    if not (layout and NOTATION_KEY in layout.keys and (plan := binding.plan(layout))):
        from needle.backends.llamacpp.backend import (
            PromptCache,  # it brings numpy, which the kernel does without
        )

        model = native.enter_context(contextlib.closing(llama.Model(path, gpu, on_progress, offset)))
        context = llama.Context(model, setup.context, setup.threads, limits.BATCHED_REQUESTS + 1)
        native.callback(context.close)
        return model, PromptCache(context, _store(setup, "prefixes", context.build, limits.PREFIXES_BYTES))

    with concurrent.futures.ThreadPoolExecutor(1) as pool:  # the weights load beside the vocabulary
        opening = pool.submit(binding.Kernel, path, *plan, setup.threads)
        model = llama.Model(path, None, on_progress, offset, with_weights=False)
        native.callback(model.close)
        assert model.vocabulary.guidance
    kernel = native.enter_context(contextlib.closing(opening.result()))
    prefixes = _store(setup, "prefixes", kernel.build, limits.PREFIXES_BYTES)
    blocks = _store(setup, "blocks", kernel.build, limits.BLOCKS_BYTES)
    return model, PagedBackend(kernel, setup.context, prefixes, blocks)


def _store(setup: Setup, name: str, build: str, limit: int) -> Store | None:
    if setup.cache_dir is None:
        return None
    file = os.stat(setup.model)  # any change to the file changes one of these; hashing it would take a second
    model = f"{file.st_ino} {file.st_size} {file.st_mtime_ns} {file.st_ctime_ns}"
    return Store(Path(setup.cache_dir, name), f"{model} {build}", limit)
