"""Reads a GGUF's header."""

import ctypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from needle.backends.llamacpp.library import call, opened


@dataclass(frozen=True)
class Layout:
    """What a GGUF holds, without loading it."""

    keys: set[str]
    numbers: dict[str, float]
    tensors: dict[str, tuple[int, int, int, int]]  # offset in the file, ggml type, columns, rows


class _GgufOptions(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def read_layout(path: Path, offset: int = 0) -> Layout:
    with opened(path, offset) as stream:
        file = ctypes.c_void_p(call("gguf_init_from_file_ptr", ctypes.c_void_p, stream, _GgufOptions(True)))
    layout = Layout(set(), {}, {})
    if not file:  # loading it will say what is wrong
        return layout

    def get(name: str, result: Any, index: int = 0) -> Any:
        return call(f"gguf_get_{name}", result, file, ctypes.c_int64(index))

    readers = {4: ("val_u32", ctypes.c_uint32), 6: ("val_f32", ctypes.c_float)}
    for index in range(get("n_kv", ctypes.c_int64)):
        layout.keys.add(key := get("key", ctypes.c_char_p, index).decode(errors="replace"))
        if reader := readers.get(get("kv_type", ctypes.c_int, index)):
            layout.numbers[key] = get(*reader, index)
    data = get("data_offset", ctypes.c_size_t)
    for index in range(get("n_tensors", ctypes.c_int64)):
        layout.tensors[get("tensor_name", ctypes.c_char_p, index).decode(errors="replace")] = (
            data + get("tensor_offset", ctypes.c_size_t, index),
            get("tensor_type", ctypes.c_int, index),
            *get("tensor_ne", ctypes.POINTER(ctypes.c_int64), index)[:2],
        )
    call("gguf_free", None, file)
    return layout
