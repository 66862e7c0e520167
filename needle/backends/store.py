"""Evaluated tools on disk. Losing one costs time and nothing else, so no failure here is an error."""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from needle import atomic

CHECKSUM_BYTES = 4
RECOUNTS = 64  # while it fills, since other servers may write there too


class Quota:
    """One size limit over several folders. Past it, the files used longest ago go."""

    def __init__(self, folders: list[Path], limit: int) -> None:
        self._folders, self.limit = folders, limit
        self._room = 0  # that may be filled before the files are counted again

    def take(self, needed: int) -> None:
        if needed > self._room:
            self.trim(needed)
        self._room -= needed

    def trim(self, needed: int = 0) -> None:
        files = []
        for folder in self._folders:
            with contextlib.suppress(OSError):
                for entry in os.scandir(folder):
                    with contextlib.suppress(OSError):
                        files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        free = self.limit - sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            if free >= needed:
                break
            with contextlib.suppress(OSError):
                os.unlink(path)
            free += size
        self._room = min(free, needed + self.limit // RECOUNTS)


class Store:
    """A folder of files, each with a checksum."""

    def __init__(self, folder: Path, maker: str, quota: Quota) -> None:
        """`maker` names the model and the build, since only they can use what they computed."""
        self._folder, self._maker, self.quota = folder, maker.encode(errors="surrogateescape"), quota

    def __contains__(self, key: bytes) -> bool:
        return os.path.exists(self._path(key))

    def get(self, key: bytes) -> memoryview | None:
        try:
            content = memoryview((path := self._path(key)).read_bytes())
        except OSError:
            return None
        self.touch(key)
        data = content[CHECKSUM_BYTES:]
        return data if content[:CHECKSUM_BYTES] == _checksum(path, [data]) else None

    def touch(self, key: bytes) -> None:
        with contextlib.suppress(OSError):
            os.utime(self._path(key))

    def put(self, key: bytes, parts: list[memoryview]) -> bool:
        path, size = self._path(key), CHECKSUM_BYTES + sum(part.nbytes for part in parts)
        if size > self.quota.limit:
            return False
        self.quota.take(size)
        try:
            atomic.write(path, [_checksum(path, parts), *parts])
        except OSError:
            return False
        return True

    def _path(self, key: bytes) -> Path:
        return self._folder / hashlib.sha256(self._maker + key).hexdigest()[:32]


def _checksum(path: Path, parts: Iterable[memoryview]) -> bytes:
    value = zlib.crc32(path.name.encode())
    for part in parts:
        value = zlib.crc32(part, value)
    return value.to_bytes(CHECKSUM_BYTES)
