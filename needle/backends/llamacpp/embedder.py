"""Sentence embeddings from llama.cpp."""

import ctypes
from pathlib import Path

from needle.backends.llamacpp.library import last_error, lib, put
from needle.backends.llamacpp.model import Model
from needle.errors import ModelError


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
            raise ModelError(f"{path} cannot be run ({last_error()})")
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
                put(batch, index, token, position, number, True)
                index += 1
        batch.n_tokens = index
        if status := lib.llama_encode(self._handle, batch):
            raise ModelError(f"llama.cpp failed to embed (status {status}: {last_error()})")
        rows = (lib.llama_get_embeddings_seq(self._handle, number) for number in range(len(texts)))
        return b"".join(ctypes.string_at(row, 4 * self.width) for row in rows)
