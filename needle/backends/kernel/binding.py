"""The one module that calls the kernel. The structures and sizes here mirror its headers."""

import ctypes
import functools
import hashlib
import math
import os
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int32, c_int64, c_void_p
from pathlib import Path

from needle.backends.interface import TopK, not_numbers
from needle.backends.llamacpp.layout import Layout
from needle.errors import ModelError

INSTRUCTION_SETS = ("avx512-vnni", "avx-vnni", "avx2", "neon")  # fastest first
HEAD, QUERIES, PAGE_TOKENS, TOP_K = 64, 4, 16, 32
MAX_WIDTH, MAX_VOCABULARY, MAX_TOKENS, MAX_OUTPUTS = 4096, 2**18, 128, 16
F32, Q5_0, Q8_0, Q6_K = 0, 6, 8, 14
TYPES = ((Q5_0, Q6_K), (Q8_0, Q8_0))  # of the layers and of the embedding


class Shape(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("layers", "width", "hidden", "vocabulary", "body", "table")),
        *((name, c_float) for name in ("epsilon", "base", "attention", "embedding", "residual", "logit")),
    )


class PageEntry(ctypes.Structure):
    _fields_ = (("heads", c_void_p), ("count", c_int32))


class Step(ctypes.Structure):
    _fields_ = (
        ("pages", POINTER(PageEntry)),
        *((name, c_int32) for name in ("page_count", "position", "tokens", "outputs")),
    )


class Top(ctypes.Structure):
    _fields_ = (
        ("count", c_int32),
        ("tokens", c_int32 * TOP_K),
        ("logits", c_float * TOP_K),
        ("rest", c_float),
    )


class Argmax(ctypes.Structure):
    _fields_ = (("token", c_int32), ("probability", c_float))


@functools.cache
def _library() -> ctypes.CDLL | None:
    """The fastest that was built and that this processor can run."""
    libraries = (_load(path) for name in INSTRUCTION_SETS if (path := _path(name)).exists())
    return next((library for library in libraries if library.kernel_instruction_set()), None)


def _path(instruction_set: str) -> Path:
    return Path(__file__).with_name(f"libkernel-{instruction_set}.so")


def _load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    for name, result, *arguments in (
        ("instruction_set", c_char_p),
        ("open", c_void_p, c_int, POINTER(Shape), POINTER(c_int64), c_int),
        ("close", None, c_void_p),
        ("run", c_bool, c_void_p, POINTER(Step), c_int, POINTER(c_int32), POINTER(Argmax)),
        ("top_k", c_bool, c_void_p, c_int, c_char_p, POINTER(Top)),
    ):
        function = getattr(library, f"kernel_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def plan(layout: Layout) -> tuple[Shape, list[int]] | None:
    """The model's shape and its tensors' offsets, or None if the kernel cannot run it here."""
    numbers = {key.removeprefix("granite."): value for key, value in layout.numbers.items()}
    try:
        sizes = [numbers[key] for key in ("block_count", "embedding_length", "feed_forward_length")]
        layers, width, hidden, vocabulary = map(int, [*sizes, numbers["vocab_size"]])
        keys = ["attention.layer_norm_rms_epsilon", "rope.freq_base", "attention.scale"]
        scales = [numbers[key] for key in (*keys, "embedding_scale", "residual_scale", "logit_scale")]
        heads = numbers["attention.head_count"], numbers["attention.head_count_kv"] * QUERIES
        body, table = (layout.tensors[f"{name}.weight"][1] for name in ("blk.0.attn_q", "token_embd"))
    except KeyError:
        return None
    if (
        not _library()
        or (body, table) not in TYPES
        or heads != (width / HEAD, width / HEAD)
        or any(size % 256 for size in (width, hidden, vocabulary))
        or max(width, hidden) > MAX_WIDTH
        or vocabulary > MAX_VOCABULARY
        or len(layout.tensors) != 2 + 9 * layers
    ):
        return None
    norm, square, narrow = (F32, width, 1), (body, width, width), (body, width, width // QUERIES)
    layer = {"attn_norm": norm, "ffn_norm": norm, "attn_q": square, "attn_k": narrow, "attn_v": narrow}
    layer |= {"attn_output": square, "ffn_gate": (body, width, hidden), "ffn_up": (body, width, hidden)}
    layer |= {"ffn_down": (body, hidden, width)}
    forms = {"token_embd": (table, width, vocabulary), "output_norm": norm}
    forms |= {f"blk.{index}.{name}": form for index in range(layers) for name, form in layer.items()}
    tensors = [layout.tensors.get(f"{name}.weight") for name in forms]
    if [tensor and tensor[1:] for tensor in tensors] != list(forms.values()):
        return None
    shape = Shape(layers, width, hidden, vocabulary, body, table, *scales)
    return shape, [tensor[0] for tensor in tensors if tensor]


class Kernel:
    def __init__(self, path: Path, shape: Shape, offsets: list[int], threads: int) -> None:
        library = _library()
        assert library
        self._library, self._path, self._file = library, path, os.open(path, os.O_RDONLY)
        self._handle = library.kernel_open(self._file, shape, (c_int64 * len(offsets))(*offsets), threads)
        if not self._handle:
            os.close(self._file)
            raise ModelError(f"{path} cannot be loaded; it may be cut short, or too large for this machine")
        self.page_bytes: int = shape.layers * (shape.width // QUERIES) * PAGE_TOKENS * 4
        self.instruction_set: str = library.kernel_instruction_set().decode()
        self.build = "kernel " + hashlib.sha256(_path(self.instruction_set).read_bytes()).hexdigest()
        self._steps, self._tokens = (Step * MAX_TOKENS)(), (c_int32 * MAX_TOKENS)()
        self._tops, self.argmaxes = (Top * 2)(), (Argmax * MAX_OUTPUTS)()

    def run(self, steps: list[Step], tokens: list[int]) -> None:
        assert len(tokens) <= MAX_TOKENS and sum(step.outputs for step in steps) <= MAX_OUTPUTS
        self._steps[: len(steps)], self._tokens[: len(tokens)] = steps, [*tokens]
        self._check(
            self._library.kernel_run(self._handle, self._steps, len(steps), self._tokens, self.argmaxes)
        )

    def top_k(self, output: int, mask: bytes) -> TopK:
        self._check(self._library.kernel_top_k(self._handle, output, mask, self._tops))
        allowed, others = ([*top.logits[: top.count], top.rest] for top in self._tops)
        if not math.isfinite(best := allowed[0]) or math.isnan(sum(allowed)):
            raise not_numbers()
        weights = [math.exp(min(logit - best, 80)) for logit in allowed]
        total, barred = sum(weights), sum(math.exp(min(logit - best, 80)) for logit in others)
        tokens = self._tops[0].tokens[: len(allowed) - 1]
        return TopK(tokens, [weight / total for weight in weights[:-1]], total / (total + barred))

    def _check(self, succeeded: bool) -> None:
        if not succeeded:
            raise ModelError(f"{self._path} can no longer be read, or memory has run out")

    def close(self) -> None:
        self._library.kernel_close(self._handle)
        os.close(self._file)
