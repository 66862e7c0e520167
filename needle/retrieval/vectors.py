"""Tools' embeddings, and the index file that keeps them between launches."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

from needle.engine.llama import Embedder
from needle.model.catalogue import EMBEDDER

MAGIC = b"needle tool index\n"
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
            self._read(file)
        new = [(key, text) for key, text in zip(keys, texts, strict=True) if key not in self._known]
        for key, text in new:  # one at a time, so that a vector does not depend on its neighbours
            between_passes()
            self._known[key] = self.embed([text]).astype(np.float16).tobytes()
        for key in keys:  # the newest go last
            self._known[key] = self._known.pop(key)
        self._known = dict(list(self._known.items())[-KEPT:])
        if file and new:
            self._write(file)
        halves = np.frombuffer(b"".join(self._known[key] for key in keys), np.float16)
        return halves.reshape(len(keys), -1).astype(np.float32)

    def _read(self, file: Path) -> None:
        """A damaged file counts as an empty one."""
        try:
            content = file.read_bytes().removeprefix(MAGIC)
        except OSError:
            return
        size, records = KEY_BYTES + 2 * self._embedder.width, content[4:]
        if content[:4] == zlib.crc32(records).to_bytes(4):
            for at in range(0, len(records), size):
                self._known[records[at : at + KEY_BYTES]] = records[at + KEY_BYTES : at + size]

    def _write(self, file: Path) -> None:
        records = b"".join(key + vector for key, vector in self._known.items())
        target = Path(os.path.realpath(file))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, "index")
            partial.write_bytes(MAGIC + zlib.crc32(records).to_bytes(4) + records)
            partial.replace(target)


def is_ours(file: Path) -> bool:
    """Whether `file` is absent or one of our indexes, and so may be written."""
    if not os.path.isfile(file):
        return not os.path.lexists(file)
    try:
        with file.open("rb") as content:
            return content.read(len(MAGIC)) == MAGIC
    except OSError:
        return False
