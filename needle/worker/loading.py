"""Loads a model, with needle's own kernel where that can run it and with llama.cpp elsewhere."""

import concurrent.futures
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from needle.backends.interface import Backend
from needle.backends.kernel import binding
from needle.backends.kernel.backend import KernelBackend
from needle.backends.llamacpp.layout import read_layout
from needle.backends.llamacpp.model import Model
from needle.backends.store import Quota, Store
from needle.errors import ModelError
from needle.model.catalogue import KNOWN_NOTATIONS, NOTATION_KEY
from needle.notation.compact import CompactNotation
from needle.notation.interface import Notation
from needle.protocol import Setup
from needle.worker.scheduler import MOST_SEQUENCES


def load(
    setup: Setup, gpu: int | None, on_progress: Callable[[], None], native: contextlib.ExitStack
) -> tuple[Model, Backend]:
    """What must be freed goes on `native`."""
    path, offset = Path(setup.model), setup.model_offset
    layout = read_layout(path, offset) if setup.kernel and not gpu else None
    if not (layout and NOTATION_KEY in layout.keys and (plan := binding.plan(layout))):
        # These bring numpy, which the kernel does without.
        from needle.backends.llamacpp.backend import LlamaBackend
        from needle.backends.llamacpp.context import Context

        model = native.enter_context(contextlib.closing(Model(path, gpu, on_progress, offset)))
        context = Context(model, setup.context, setup.threads, MOST_SEQUENCES + 1)
        native.callback(context.close)
        prefixes, _ = _stores(setup, context.build)
        return model, LlamaBackend(context, prefixes)

    with concurrent.futures.ThreadPoolExecutor(1) as pool:  # the weights load beside the vocabulary
        opening = pool.submit(binding.Kernel, path, *plan, setup.threads)
        model = Model(path, None, on_progress, offset, with_weights=False)
        native.callback(model.close)
        assert model.vocabulary.guidance
    kernel = native.enter_context(contextlib.closing(opening.result()))
    return model, KernelBackend(kernel, setup.context, *_stores(setup, kernel.build))


def notation(model: Model) -> Notation:
    version = model.metadata(NOTATION_KEY)
    if version in KNOWN_NOTATIONS:
        return CompactNotation(model.vocabulary, version)
    if version is not None:
        raise ModelError(
            f"the model was tuned for notation {version}, which this needle does not know; upgrade needle"
        )
    template = model.metadata("tokenizer.chat_template.tool_use") or model.metadata("tokenizer.chat_template")
    if not template:
        raise ModelError("the model has no chat template; choose a tool-calling model")
    from needle.notation.template import TemplateNotation  # jinja2 is slow to load, and only this needs it

    return TemplateNotation(model.vocabulary, template, model.bos if model.adds_bos else None, model.eos)


def _stores(setup: Setup, build: str) -> tuple[Store | None, Store | None]:
    """For whole tool sets, and for a catalogue's single tools."""
    if setup.cache_dir is None:
        return None, None
    file = os.stat(setup.model)  # any change to the file changes one of these; hashing it would take a second
    maker = f"{file.st_ino} {file.st_size} {file.st_mtime_ns} {file.st_ctime_ns} {build}"
    prefixes, blocks = Path(setup.cache_dir, "prefixes"), Path(setup.cache_dir, "blocks")
    quota = Quota([prefixes, blocks], setup.cache_limit)
    quota.trim()
    return Store(prefixes, maker, quota), Store(blocks, maker, quota)
