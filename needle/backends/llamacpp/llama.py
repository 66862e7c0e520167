"""The one module that calls llama.cpp."""

import collections
import contextlib
import ctypes
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from needle.backends.vocabulary import Vocabulary
from needle.errors import DeviceError, ModelError

if TYPE_CHECKING:
    import llama_cpp.llama_cpp as lib
    import numpy as np
    import numpy.typing as npt
elif "llama_cpp" in sys.modules:
    lib = importlib.import_module("llama_cpp.llama_cpp")
else:
    # The bindings alone: the package's own start-up loads a chat stack, at 0.3 s and 30 MiB.
    sys.modules["llama_cpp"] = importlib.util.module_from_spec(importlib.util.find_spec("llama_cpp"))
    lib = importlib.import_module("llama_cpp.llama_cpp")
    del sys.modules["llama_cpp"]

Logits: TypeAlias = "npt.NDArray[np.float32]"

LIBRARIES = Path(lib._base_path)
BATCH = 512
# Granite's activations overflow the half-precision numbers in which a GPU multiplies more tokens than this.
FLOAT_BATCH = 8
LOG_ERROR = 4
GPU_DEVICE_TYPES = (1, 2)
BACKENDS = {"CUDA": "cuda", "Vulkan": "vulkan", "MTL": "metal", "Metal": "metal"}

_errors: collections.deque[str] = collections.deque(maxlen=3)


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _: object) -> None:
    if level == LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip())


lib.llama_log_set(_log, ctypes.c_void_p())


def _cause() -> str:
    return _errors[0].split(": ", 1)[-1] if _errors else "llama.cpp gave no reason"


def _native(name: str, result: Any) -> Any:
    """A function of llama.cpp, of ggml or of the C library, all of which the first one links to."""
    function = lib._lib[name]
    function.restype = result
    return function


def _ggml(name: str, result: Any, *arguments: Any) -> Any:
    return _native(name, result)(*arguments)


@functools.cache
def _start() -> None:
    if getattr(sys, "frozen", False):  # left alone, llama.cpp would look in the current folder
        _ggml("ggml_backend_load_all_from_path", None, bytes(LIBRARIES))
    lib.llama_backend_init()


@contextlib.contextmanager
def _opened(path: Path, offset: int) -> Iterator[ctypes.c_void_p]:
    """A C stream at the start of a GGUF, which may lie inside a larger file."""
    stream = ctypes.c_void_p(_ggml("fopen", ctypes.c_void_p, bytes(path), b"rb"))
    if not stream:
        raise ModelError(f"{path} cannot be opened; check that it exists and may be read")
    try:
        _ggml("fseek", ctypes.c_int, stream, ctypes.c_long(offset), 0)
        yield stream
    finally:
        _ggml("fclose", ctypes.c_int, stream)


def find_device(wanted: str) -> tuple[str, int | None]:
    """The name and handle of the device to use. The CPU has no handle."""
    _start()
    for index in range(0 if wanted == "cpu" else _ggml("ggml_backend_dev_count", ctypes.c_size_t)):
        handle = _ggml("ggml_backend_dev_get", ctypes.c_void_p, ctypes.c_size_t(index))
        if _ggml("ggml_backend_dev_type", ctypes.c_int, ctypes.c_void_p(handle)) in GPU_DEVICE_TYPES:
            backend = _ggml("ggml_backend_dev_backend_reg", ctypes.c_void_p, ctypes.c_void_p(handle))
            name = _ggml("ggml_backend_reg_name", ctypes.c_char_p, ctypes.c_void_p(backend)).decode()
            if wanted in ("auto", BACKENDS.get(name)):
                return BACKENDS.get(name, name.lower()), handle
    if wanted not in ("auto", "cpu"):
        raise DeviceError(f"no {wanted} device is available to this build; use --device auto or --device cpu")
    return "cpu", None


def idle_backend() -> str | None:
    """The GPU backend that this build carries, for when it has found no device."""
    carried = " ".join(path.name for path in LIBRARIES.iterdir())
    return next((name for name in BACKENDS.values() if f"ggml-{name}" in carried), None)


def quantize(source: Path, target: Path, kind: str) -> None:
    _start()
    parameters = lib.llama_model_quantize_default_params()
    parameters.ftype = getattr(lib, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if lib.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(parameters)):
        raise ModelError(f"cannot write {target}: {_cause()}")


@dataclass(frozen=True)
class Layout:
    """What a GGUF holds, without loading it."""

    keys: set[str]
    numbers: dict[str, float]
    tensors: dict[str, tuple[int, int, int, int]]  # offset in the file, ggml type, columns, rows


class _GgufOptions(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def read_layout(path: Path, offset: int = 0) -> Layout:
    with _opened(path, offset) as stream:
        file = ctypes.c_void_p(_ggml("gguf_init_from_file_ptr", ctypes.c_void_p, stream, _GgufOptions(True)))
    layout = Layout(set(), {}, {})
    if not file:  # loading it will say what is wrong
        return layout

    def get(name: str, result: Any, index: int = 0) -> Any:
        return _ggml(f"gguf_get_{name}", result, file, ctypes.c_int64(index))

    readers = {4: ("val_u32", ctypes.c_uint32), 6: ("val_f32", ctypes.c_float)}
    for index in range(get("n_kv", ctypes.c_int64)):
        layout.keys.add(key := get("key", ctypes.c_char_p, index).decode(errors="replace"))
        if reader := readers.get(get("kv_type", ctypes.c_int, index)):
            layout.numbers[key] = get(*reader, index)
    start = get("data_offset", ctypes.c_size_t)
    for index in range(get("n_tensors", ctypes.c_int64)):
        layout.tensors[get("tensor_name", ctypes.c_char_p, index).decode(errors="replace")] = (
            start + get("tensor_offset", ctypes.c_size_t, index),
            get("tensor_type", ctypes.c_int, index),
            *get("tensor_ne", ctypes.POINTER(ctypes.c_int64), index)[:2],
        )
    _ggml("gguf_free", None, file)
    return layout


class Model:
    """Loaded weights and their vocabulary."""

    def __init__(
        self,
        path: Path,
        gpu: int | None = None,
        on_progress: Callable[[], None] = lambda: None,
        offset: int = 0,
        with_weights: bool = True,
    ) -> None:
        _start()

        def progress(_fraction: float, _data: object) -> bool:
            on_progress()
            return True

        devices, callback = (ctypes.c_void_p * 2)(gpu, None), lib.llama_progress_callback(progress)
        parameters = lib.llama_model_default_params()
        parameters.devices = ctypes.cast(devices, ctypes.c_void_p)
        parameters.n_gpu_layers = -1 if gpu else 0
        parameters.progress_callback = callback
        parameters.vocab_only = not with_weights
        if offset:
            with _opened(path, offset) as stream:
                handle = lib.llama_model_load_from_file_ptr(stream, parameters)
        else:  # by name, so that a model in several files is found whole
            handle = lib.llama_model_load_from_file(bytes(path), parameters)
        if not handle:
            raise ModelError(
                f"{path} cannot be loaded ({_cause()}); it may be damaged, cut short or not a GGUF"
            )
        self.handle, self.on_gpu = handle, gpu is not None
        vocab = lib.llama_model_get_vocab(handle)
        assert vocab is not None
        self._vocab, self.bos, self.eos = vocab, lib.llama_vocab_bos(vocab), lib.llama_vocab_eos(vocab)
        self.adds_bos = lib.llama_vocab_get_add_bos(vocab)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return _read_vocabulary(self._vocab)

    def metadata(self, key: str) -> str | None:
        size = lib.llama_model_meta_val_str(self.handle, key.encode(), ctypes.create_string_buffer(1), 1)
        if size < 0:
            return None
        buffer = ctypes.create_string_buffer(size + 1)
        lib.llama_model_meta_val_str(self.handle, key.encode(), buffer, size + 1)
        return buffer.value.decode()

    def close(self) -> None:
        lib.llama_model_free(self.handle)
        lib.llama_backend_free()


def _read_vocabulary(vocab: Any) -> Vocabulary:
    short = (lib.llama_token * 1024)()  # a new length of array is a new class, which is slow to make

    def tokenize(text: bytes) -> list[int]:
        tokens = short if len(text) + 4 <= len(short) else (lib.llama_token * (len(text) + 4))()
        return tokens[: lib.llama_tokenize(vocab, text, len(text), tokens, len(tokens), False, False)]

    # These run once for each token, so they go without the bindings' conversion of arguments.
    spell, attributes = (
        _native("llama_token_to_piece", ctypes.c_int),
        _native("llama_vocab_get_attr", ctypes.c_int),
    )
    handle, tokens = ctypes.c_void_p(vocab), range(lib.llama_vocab_n_tokens(vocab))
    buffer: Any = ctypes.create_string_buffer(4096)
    pieces = [buffer[: spell(handle, token, buffer, 4096, 0, 1)] for token in tokens]
    special = lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_USER_DEFINED | lib.LLAMA_TOKEN_ATTR_UNKNOWN
    markers = {token for token in tokens if attributes(handle, token) & special}
    ends = [lib.llama_vocab_eos(vocab), *(token for token in markers if lib.llama_vocab_is_eog(vocab, token))]
    return Vocabulary(pieces, markers, list(dict.fromkeys(ends)), tokenize)


class Context:
    """Sequences of evaluated tokens. The methods that name no sequence work on the first."""

    def __init__(self, model: Model, size: int, threads: int, sequences: int = 1) -> None:
        self.on_gpu = model.on_gpu
        self.can_rewind = not any(
            is_kind(model.handle) for is_kind in (lib.llama_model_is_recurrent, lib.llama_model_is_hybrid)
        )
        self.sequences = sequences if self.can_rewind else 1
        parameters = lib.llama_context_default_params()
        parameters.n_ctx, parameters.n_seq_max, parameters.kv_unified = size, self.sequences, True
        parameters.n_batch = parameters.n_ubatch = BATCH if model.on_gpu else 64
        needs_floats = model.on_gpu and model.metadata("general.architecture") == "granite"
        if needs_floats:
            parameters.n_ubatch = FLOAT_BATCH
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.op_offload = model.on_gpu
        if not model.on_gpu:
            parameters.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        handle = lib.llama_init_from_model(model.handle, parameters)
        if not handle:
            raise DeviceError(f"cannot make a context of {size:,} tokens ({_cause()}); lower --context")
        self._handle, self._memory = handle, lib.llama_get_memory(handle)
        self._batch = lib.llama_batch_init(BATCH, 0, 1)
        self._width = len(model.vocabulary.pieces)
        self.size = size
        # A pass cannot be interrupted, so its size bounds how long a cancellation waits.
        on_cpu = 32 if lib.llama_model_n_params(model.handle) < 1e9 else 8
        self.pass_tokens = min(size, BATCH if model.on_gpu and not needs_floats else on_cpu)
        self.batch_tokens = min(size, BATCH, 2 * self.pass_tokens)
        commit, features = _ggml("ggml_commit", ctypes.c_char_p), lib.llama_print_system_info()
        self.build = f"llama.cpp {commit!r} {features!r} {size} {self.on_gpu}"

    @property
    def length(self) -> int:
        return int(lib.llama_memory_seq_pos_max(self._memory, 0)) + 1

    def predict(self, tokens: Sequence[int]) -> Logits:
        """One pass, with logits for the last token only. They hold until the next pass."""
        return self.run([(0, self.length, tokens, 1)])[0][0]

    def advance(self, tokens: Sequence[int], want_logits: bool = False) -> None:
        self.run([(0, self.length, tokens, int(want_logits))])

    def run(self, steps: list[tuple[int, int, Sequence[int], int]]) -> list[list[Logits]]:
        """One pass. A step is a sequence, a position, tokens, and how many of the last get logits."""
        from numpy.ctypeslib import as_array  # a worker that only tokenises here does without numpy

        batch, rows = self._batch, []
        batch.n_tokens = 0
        for sequence, position, tokens, outputs in steps:
            start, end = batch.n_tokens, batch.n_tokens + len(tokens)
            assert start < end <= self.batch_tokens and position + len(tokens) <= self.size
            for index, token in enumerate(tokens, start):
                _put(batch, index, token, position + index - start, sequence, index >= end - outputs)
            batch.n_tokens = end
            rows.append(range(end - outputs, end))
        if status := lib.llama_decode(self._handle, batch):
            raise ModelError(f"llama.cpp failed to decode (status {status}: {_cause()})")
        return [
            [as_array(lib.llama_get_logits_ith(self._handle, i), (self._width,)) for i in row] for row in rows
        ]

    def rewind(self, length: int) -> bool:
        """Keeps the first `length` tokens. A recurrent model cannot: it is emptied, and this is false."""
        if length != self.length and not (length > 0 and self.forget(0, length)):
            lib.llama_memory_clear(self._memory, False)
        return self.length == length

    def forget(self, sequence: int, position: int) -> bool:
        return bool(lib.llama_memory_seq_rm(self._memory, sequence, position, -1))

    def branch(self, sequence: int, length: int) -> None:
        """Starts a sequence with the first `length` tokens of the first, which the two then share."""
        lib.llama_memory_seq_cp(self._memory, 0, sequence, 0, length)

    def state_bytes(self) -> int:
        return int(lib.llama_state_seq_get_size(self._handle, 0))

    def save(self) -> bytes:
        size = self.state_bytes()
        buffer = (ctypes.c_uint8 * size)()
        lib.llama_state_seq_get_data(self._handle, buffer, size, 0)
        return bytes(buffer)

    def restore(self, state: bytes, length: int) -> None:
        self.rewind(0)
        data: Any = ctypes.cast(state, ctypes.POINTER(ctypes.c_uint8))  # type: ignore[arg-type]
        if not lib.llama_state_seq_set_data(self._handle, data, len(state), 0):
            raise ModelError(f"llama.cpp failed to restore a prefix ({_cause()})")
        assert self.length == length

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._handle)


class Embedder:
    """A sentence embedding model, on the CPU."""

    TEXTS, TOKENS = 8, 96  # in a pass, and in a text

    def __init__(self, path: Path, threads: int, offset: int = 0) -> None:
        self._model = Model(path, offset=offset)
        self._vocab = lib.llama_model_get_vocab(self._model.handle)
        self.width: int = lib.llama_model_n_embd(self._model.handle)
        parameters = lib.llama_context_default_params()
        parameters.n_ctx = parameters.n_batch = parameters.n_ubatch = self.TEXTS * self.TOKENS
        parameters.n_seq_max, parameters.kv_unified, parameters.embeddings = self.TEXTS, True, True
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.op_offload, parameters.flash_attn_type = False, lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        handle = lib.llama_init_from_model(self._model.handle, parameters)
        if not handle:
            raise ModelError(f"{path} cannot be run ({_cause()})")
        self._handle, self._batch = handle, lib.llama_batch_init(parameters.n_batch, 0, 1)

    def tokens(self, text: str) -> list[int]:
        """A long text is cut short, and keeps its closing token."""
        assert self._vocab
        data = text.encode()
        buffer = (lib.llama_token * (2 * len(data) + 4))()
        count = lib.llama_tokenize(self._vocab, data, len(data), buffer, len(buffer), True, False)
        return [*buffer[: min(count, self.TOKENS) - 1], buffer[count - 1]]

    def embed(self, texts: list[str]) -> bytes:
        """A row of floats for each text."""
        assert 0 < len(texts) <= self.TEXTS
        batch, index = self._batch, 0
        for number, text in enumerate(texts):
            for position, token in enumerate(self.tokens(text)):
                _put(batch, index, token, position, number, True)
                index += 1
        batch.n_tokens = index
        if status := lib.llama_encode(self._handle, batch):
            raise ModelError(f"llama.cpp failed to embed (status {status}: {_cause()})")
        rows = (lib.llama_get_embeddings_seq(self._handle, number) for number in range(len(texts)))
        return b"".join(ctypes.string_at(row, 4 * self.width) for row in rows)


def _put(batch: Any, index: int, token: int, position: int, sequence: int, wants_output: bool) -> None:
    batch.token[index], batch.pos[index], batch.logits[index] = token, position, wants_output
    batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
