"""Tools' embeddings, kept between requests and launches."""

import collections
import hashlib
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from needle.backends.llamacpp.embedder import Embedder
from needle.model.catalogue import EMBEDDER
from needle.retrieval import index_file

KEY_BYTES, KEPT = 16, 16_384

Vectors = npt.NDArray[np.float32]


class VectorIndex:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        # Half-precision vectors by the digest of their text, the latest used last.
        self._known: collections.OrderedDict[bytes, bytes] = collections.OrderedDict()

    def embed(self, texts: list[str]) -> Vectors:
        vectors = np.frombuffer(self._embedder.embed(texts), np.float32).reshape(len(texts), -1)
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    def of_tools(self, texts: list[str], file: Path | None) -> Generator[None, Any, Vectors]:
        """Embeds only what neither memory nor `file` has, and yields before each."""
        if file:
            records, size = index_file.read(file), KEY_BYTES + 2 * self._embedder.width
            for at in range(0, len(records), size):
                self._known[records[at : at + KEY_BYTES]] = records[at + KEY_BYTES : at + size]
        rows, has_grown = [], False
        for text in texts:
            key = hashlib.sha256(f"{EMBEDDER.digest} {text}".encode()).digest()[:KEY_BYTES]
            if key not in self._known:  # one at a time, so that a vector does not depend on its neighbours
                yield
                self._known[key], has_grown = self.embed([text]).astype(np.float16).tobytes(), True
            self._known.move_to_end(key)
            rows.append(self._known[key])
            while len(self._known) > KEPT:
                self._known.popitem(last=False)
        if file and has_grown:
            index_file.write(file, b"".join(key + vector for key, vector in self._known.items()))
        return np.frombuffer(b"".join(rows), np.float16).reshape(len(rows), -1).astype(np.float32)
