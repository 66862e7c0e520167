"""Loads llama.cpp, and finds its devices."""

import collections
import contextlib
import ctypes
import functools
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from needle.errors import DeviceError, ModelError

if TYPE_CHECKING:
    import llama_cpp.llama_cpp as lib
elif "llama_cpp" in sys.modules:
    lib = importlib.import_module("llama_cpp.llama_cpp")
else:
    # The bindings alone: the package's own start-up loads a chat stack, at 0.3 s and 30 MiB.
    sys.modules["llama_cpp"] = importlib.util.module_from_spec(importlib.util.find_spec("llama_cpp"))
    lib = importlib.import_module("llama_cpp.llama_cpp")
    del sys.modules["llama_cpp"]


__all__ = ["lib"]

LIBRARIES = Path(lib._base_path)
LOG_ERROR = 4
GPU_DEVICE_TYPES = (1, 2)
BACKENDS = {"CUDA": "cuda", "Vulkan": "vulkan", "MTL": "metal", "Metal": "metal"}

_errors: collections.deque[str] = collections.deque(maxlen=3)


class _ArenaOptions(ctypes.Structure):
    _fields_ = (("mem_size", ctypes.c_size_t), ("mem_buffer", ctypes.c_void_p), ("no_alloc", ctypes.c_bool))


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _: object) -> None:
    if level == LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip())


lib.llama_log_set(_log, ctypes.c_void_p())


def last_error() -> str:
    return _errors[0].split(": ", 1)[-1] if _errors else "llama.cpp gave no reason"


def function(name: str, result: Any) -> Any:
    """A function of llama.cpp, of ggml or of the C library, all of which the first one links to."""
    found = lib._lib[name]
    found.restype = result
    return found


def call(name: str, result: Any, *arguments: Any) -> Any:
    return function(name, result)(*arguments)


@functools.cache
def start() -> None:
    if getattr(sys, "frozen", False):  # left alone, llama.cpp would look in the current folder
        call("ggml_backend_load_all_from_path", None, bytes(LIBRARIES))
    lib.llama_backend_init()


@contextlib.contextmanager
def opened(path: Path, offset: int) -> Iterator[ctypes.c_void_p]:
    """A C stream at the start of a GGUF, which may lie inside a larger file."""
    stream = ctypes.c_void_p(call("fopen", ctypes.c_void_p, bytes(path), b"rb"))
    if not stream:
        raise ModelError(f"{path} cannot be opened; check that it exists and may be read")
    try:
        call("fseek", ctypes.c_int, stream, ctypes.c_long(offset), 0)
        yield stream
    finally:
        call("fclose", ctypes.c_int, stream)


def find_device(wanted: str) -> tuple[str, int | None]:
    """The name and handle of the device to use. The CPU has no handle."""
    start()
    for index in range(0 if wanted == "cpu" else call("ggml_backend_dev_count", ctypes.c_size_t)):
        handle = call("ggml_backend_dev_get", ctypes.c_void_p, ctypes.c_size_t(index))
        if call("ggml_backend_dev_type", ctypes.c_int, ctypes.c_void_p(handle)) in GPU_DEVICE_TYPES:
            name = device_name(handle)
            if wanted in ("auto", name) and can_multiply(handle):
                return name, handle
    if wanted not in ("auto", "cpu"):
        raise DeviceError(f"no {wanted} device is available to this build; use --device auto or --device cpu")
    return "cpu", None


def device_name(handle: int) -> str:
    backend = call("ggml_backend_dev_backend_reg", ctypes.c_void_p, ctypes.c_void_p(handle))
    name: str = call("ggml_backend_reg_name", ctypes.c_char_p, ctypes.c_void_p(backend)).decode()
    return BACKENDS.get(name, name.lower())


def can_multiply(handle: int) -> bool:
    """llama.cpp silently leaves to the CPU what a device cannot do. For a virtual Mac's GPU, that is this."""
    arena = ctypes.c_void_p(call("ggml_init", ctypes.c_void_p, _ArenaOptions(2**16, None, True)))
    side = ctypes.c_int64(256)
    weights, inputs = (
        ctypes.c_void_p(call("ggml_new_tensor_2d", ctypes.c_void_p, arena, kind, side, side))
        for kind in (lib.GGML_TYPE_Q5_0, lib.GGML_TYPE_F32)
    )
    product = ctypes.c_void_p(call("ggml_mul_mat", ctypes.c_void_p, arena, weights, inputs))
    is_supported: bool = call("ggml_backend_dev_supports_op", ctypes.c_bool, ctypes.c_void_p(handle), product)
    call("ggml_free", None, arena)
    return is_supported


def idle_backend() -> str | None:
    """The GPU backend that this build carries, for when it has found no device."""
    carried = " ".join(path.name for path in LIBRARIES.iterdir())
    return next((name for name in BACKENDS.values() if f"ggml-{name}" in carried), None)


def quantize(source: Path, target: Path, types: tuple[str, str], costs: dict[str, list[float]]) -> None:
    """`types` are the layers' and the embedding's. `costs` weigh the errors in each column of a tensor."""
    start()
    parameters = lib.llama_model_quantize_default_params()
    if costs:
        entry = lib.llama_model_imatrix_data
        entries = [entry(name.encode(), (ctypes.c_float * len(c))(*c), len(c)) for name, c in costs.items()]
        parameters.imatrix = (entry * (len(entries) + 1))(*entries)  # an empty one ends them
    parameters.ftype = getattr(lib, f"LLAMA_FTYPE_MOSTLY_{types[0]}")
    parameters.token_embedding_type, parameters.pure = getattr(lib, f"GGML_TYPE_{types[1]}"), True
    if lib.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(parameters)):
        raise ModelError(f"cannot write {target}: {last_error()}")


def put(batch: Any, index: int, token: int, position: int, sequence: int, wants_output: bool) -> None:
    batch.token[index], batch.pos[index], batch.logits[index] = token, position, wants_output
    batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
