"""Evaluated prompts on disk. Losing one costs time and nothing else, so no failure here is an error."""

import contextlib
import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path

CHECKSUM_BYTES = 4


class Store:
    """A folder of files, each with a checksum. Past its size, those used longest ago go."""

    def __init__(self, folder: Path, maker: str, limit: int) -> None:
        """`maker` names the model and the build, since only they can use what they computed."""
        self._folder, self._maker, self.limit = folder, maker.encode(errors="surrogateescape"), limit
        self._size: int | None = None

    def __contains__(self, key: bytes) -> bool:
        return os.path.exists(self._path(key))

    def get(self, key: bytes) -> memoryview | None:
        path = self._path(key)
        try:
            content = memoryview(path.read_bytes())
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        data = content[CHECKSUM_BYTES:]
        return data if content[:CHECKSUM_BYTES] == _checksum(path, [data]) else None

    def put(self, key: bytes, parts: list[memoryview]) -> bool:
        path, size = self._path(key), CHECKSUM_BYTES + sum(part.nbytes for part in parts)
        if size > self.limit:
            return False
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._make_room(size)
            descriptor, partial = tempfile.mkstemp(dir=self._folder)  # if abandoned, it ages out
            try:
                with open(descriptor, "wb") as file:
                    file.writelines([_checksum(path, parts), *parts])
                os.replace(partial, path)
            except OSError:
                os.unlink(partial)
                raise
        except OSError:
            return False
        return True

    def _path(self, key: bytes) -> Path:
        return self._folder / hashlib.sha256(self._maker + key).hexdigest()[:32]

    def _make_room(self, needed: int) -> None:
        if self._size is None or self._size + needed > self.limit:
            files = sorted((e.stat().st_mtime, e.stat().st_size, e.path) for e in os.scandir(self._folder))
            self._size = sum(size for _, size, _ in files)
            for _, size, path in files:
                if self._size + needed <= self.limit:
                    break
                Path(path).unlink(missing_ok=True)
                self._size -= size
        self._size += needed


def _checksum(path: Path, parts: Iterable[memoryview]) -> bytes:
    value = zlib.crc32(path.name.encode())
    for part in parts:
        value = zlib.crc32(part, value)
    return value.to_bytes(CHECKSUM_BYTES)
