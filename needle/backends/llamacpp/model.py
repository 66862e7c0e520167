"""A GGUF, loaded by llama.cpp."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from needle.backends.llamacpp.library import device_name, function, last_error, lib, opened, start
from needle.backends.vocabulary import Vocabulary
from needle.errors import ModelError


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
        start()

        def progress(_fraction: float, _data: object) -> bool:
            on_progress()
            return True

        devices, callback = (ctypes.c_void_p * 2)(gpu, None), lib.llama_progress_callback(progress)
        parameters = lib.llama_model_default_params()
        parameters.devices = ctypes.cast(devices, ctypes.c_void_p)
        parameters.n_gpu_layers = -1 if gpu else 0
        parameters.progress_callback = callback
        parameters.vocab_only = not with_weights
        # GCC 12 compiles llama.cpp's AMX code without its tiles' shapes, and the first batch then crashes.
        parameters.use_extra_bufts = b"AMX_INT8 = 1" not in lib.llama_print_system_info()
        if offset:
            with opened(path, offset) as stream:
                handle = lib.llama_model_load_from_file_ptr(stream, parameters)
        else:  # by name, so that a model in several files is found whole
            handle = lib.llama_model_load_from_file(bytes(path), parameters)
        if not handle:
            raise ModelError(
                f"{path} cannot be loaded ({last_error()}); it may be damaged, cut short or not a GGUF"
            )
        self.handle, self.on_gpu = handle, gpu is not None
        self.device = device_name(gpu) if gpu else "cpu"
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


class _Pieces:
    """Asks llama.cpp for each token's bytes, since a list of them all would take 5 MiB."""

    def __init__(self, vocab: Any) -> None:
        self._handle, self._count = ctypes.c_void_p(vocab), lib.llama_vocab_n_tokens(vocab)
        self._spell = function("llama_token_to_piece", ctypes.c_int)
        self._buffer: Any = ctypes.create_string_buffer(4096)

    def __len__(self) -> int:
        return int(self._count)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(self._count))

    def __getitem__(self, token: int) -> bytes:
        if not 0 <= token < self._count:  # llama.cpp would abort
            raise IndexError(token)
        piece: bytes = self._buffer[: self._spell(self._handle, token, self._buffer, 4096, 0, 1)]
        return piece


def _read_vocabulary(vocab: Any) -> Vocabulary:
    short = (lib.llama_token * 1024)()  # a new length of array is a new class, which is slow to make

    def tokenize(text: bytes) -> list[int]:
        tokens = short if len(text) + 4 <= len(short) else (lib.llama_token * (len(text) + 4))()
        return tokens[: lib.llama_tokenize(vocab, text, len(text), tokens, len(tokens), False, False)]

    # It runs once for each token, so it goes without the bindings' conversion of arguments.
    attributes = function("llama_vocab_get_attr", ctypes.c_int)
    handle, tokens = ctypes.c_void_p(vocab), range(lib.llama_vocab_n_tokens(vocab))
    special = lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_USER_DEFINED | lib.LLAMA_TOKEN_ATTR_UNKNOWN
    markers = {token for token in tokens if attributes(handle, token) & special}
    ends = [lib.llama_vocab_eos(vocab), *(token for token in markers if lib.llama_vocab_is_eog(vocab, token))]
    return Vocabulary(_Pieces(vocab), markers, list(dict.fromkeys(ends)), tokenize)
