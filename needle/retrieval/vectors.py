"""Tools' embeddings, kept between requests and launches."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

from needle.engine.llama import Embedder
from needle.model.catalogue import EMBEDDER
from needle.retrieval import index_file

KEY_BYTES, KEPT = 16, 16_384

Vectors = npt.NDArray[np.float32]


class VectorIndex:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._known: dict[bytes, bytes] = {}  # half-precision vectors by the digest of their text

    def embed(self, texts: list[str]) -> Vectors:
        vectors = np.frombuffer(self._embedder.embed(texts), np.float32).reshape(len(texts), -1)
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    def of_tools(self, texts: list[str], between_passes: Callable[[], None], file: Path | None) -> Vectors:
        """Embeds only what neither memory nor `file` has."""
        keys = [hashlib.sha256(f"{EMBEDDER.revision} {text}".encode()).digest()[:KEY_BYTES] for text in texts]
        if file:
            records, size = index_file.read(file), KEY_BYTES + 2 * self._embedder.width
            for at in range(0, len(records), size):
                self._known[records[at : at + KEY_BYTES]] = records[at + KEY_BYTES : at + size]
        new = [(key, text) for key, text in zip(keys, texts, strict=True) if key not in self._known]
        for key, text in new:  # one at a time, so that a vector does not depend on its neighbours
            between_passes()
            self._known[key] = self.embed([text]).astype(np.float16).tobytes()
        for key in keys:  # the newest go last
            self._known[key] = self._known.pop(key)
        self._known = dict(list(self._known.items())[-KEPT:])
        if file and new:
            index_file.write(file, b"".join(key + vector for key, vector in self._known.items()))
        halves = np.frombuffer(b"".join(self._known[key] for key in keys), np.float16)
        return halves.reshape(len(keys), -1).astype(np.float32)
