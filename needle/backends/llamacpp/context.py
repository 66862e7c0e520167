"""llama.cpp's KV cache and forward pass."""

import ctypes
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.ctypeslib import as_array

from needle.backends.interface import HEADROOM_KEY, Chunk
from needle.backends.llamacpp.library import call, last_error, lib, put
from needle.backends.llamacpp.model import Model
from needle.errors import DeviceError, ModelError

BATCH = 512
# A GPU multiplies more tokens than this in half precision, which a Granite without headroom overflows.
FLOAT_BATCH = 8
VULKAN_FLOAT_BATCH = 4  # the limit with coopmat2, and llama.cpp does not say whether a driver has that
SHORT_REQUEST_CELLS = 1280  # beyond the context, so that a long prompt leaves room for a short one

Floats = npt.NDArray[np.float32]


class Context:
    """A KV cache, with numbered sequences in it."""

    def __init__(self, model: Model, size: int, threads: int, sequences: int = 1) -> None:
        self.on_gpu = model.on_gpu
        self.can_rewind = not any(
            is_kind(model.handle) for is_kind in (lib.llama_model_is_recurrent, lib.llama_model_is_hybrid)
        )
        self.sequences = sequences if self.can_rewind else 1
        self.size, self.cells = size, size + (min(size, SHORT_REQUEST_CELLS) if self.sequences > 1 else 0)
        parameters = lib.llama_context_default_params()
        parameters.n_ctx, parameters.n_seq_max, parameters.kv_unified = self.cells, self.sequences, True
        parameters.n_batch = parameters.n_ubatch = BATCH if model.on_gpu else 64
        is_granite = model.metadata("general.architecture") == "granite"
        needs_floats = model.on_gpu and is_granite and not model.metadata(HEADROOM_KEY)
        if needs_floats:
            parameters.n_ubatch = VULKAN_FLOAT_BATCH if model.device == "vulkan" else FLOAT_BATCH
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.op_offload = model.on_gpu
        if not model.on_gpu:
            parameters.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        handle = lib.llama_init_from_model(model.handle, parameters)
        if not handle:
            raise DeviceError(f"cannot make a context of {size:,} tokens ({last_error()}); lower --context")
        self._handle, self._memory = handle, lib.llama_get_memory(handle)
        self._batch = lib.llama_batch_init(BATCH, 0, 1)
        self._width = len(model.vocabulary.pieces)
        # A pass cannot be interrupted, so its size bounds how long a cancellation waits.
        on_cpu = 32 if lib.llama_model_n_params(model.handle) < 1e9 else 8
        self.pass_tokens = min(size, BATCH if model.on_gpu and not needs_floats else on_cpu)
        self.batch_tokens = min(size, BATCH, 2 * self.pass_tokens)
        commit, features = call("ggml_commit", ctypes.c_char_p), lib.llama_print_system_info()
        self.build = f"llama.cpp {commit!r} {features!r} {size} {model.device}"

    def length(self, sequence: int) -> int:
        return int(lib.llama_memory_seq_pos_max(self._memory, sequence)) + 1

    def run(self, steps: list[tuple[int, int, Chunk | list[int], int]]) -> list[list[Floats]]:
        """One pass. A step is a sequence, a position, tokens, and how many of the last get logits."""
        batch, rows = self._batch, []
        batch.n_tokens = 0
        for sequence, position, tokens, outputs in steps:
            first, end = batch.n_tokens, batch.n_tokens + len(tokens)
            assert first < end <= self.batch_tokens and position + len(tokens) <= self.size
            for index, token in enumerate(tokens, first):
                put(batch, index, token, position + index - first, sequence, index >= end - outputs)
            batch.n_tokens = end
            rows.append(range(end - outputs, end))
        if status := lib.llama_decode(self._handle, batch):
            raise ModelError(f"llama.cpp failed to decode (status {status}: {last_error()})")
        return [
            [as_array(lib.llama_get_logits_ith(self._handle, i), (self._width,)) for i in row] for row in rows
        ]

    def forget(self, sequence: int, position: int) -> None:
        """Drops the tokens from `position` on. Unless the model `can_rewind`, that is all of them or none."""
        if position < self.length(sequence):
            lib.llama_memory_seq_rm(self._memory, sequence, position or -1, -1)

    def copy(self, source: int, target: int, length: int) -> None:
        """Starts a sequence with the first `length` tokens of another, which the two then share."""
        lib.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def state_bytes(self, sequence: int) -> int:
        return int(lib.llama_state_seq_get_size(self._handle, sequence))

    def save(self, sequence: int) -> bytes:
        size = self.state_bytes(sequence)
        buffer = (ctypes.c_uint8 * size)()
        lib.llama_state_seq_get_data(self._handle, buffer, size, sequence)
        return bytes(buffer)

    def restore(self, sequence: int, state: bytes) -> None:
        data: Any = ctypes.cast(state, ctypes.POINTER(ctypes.c_uint8))  # type: ignore[arg-type]
        if not lib.llama_state_seq_set_data(self._handle, data, len(state), sequence):
            raise ModelError(f"llama.cpp failed to restore a prefix ({last_error()})")

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._handle)
