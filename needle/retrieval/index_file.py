"""The file at `--tool-index`: a first line that says whose it is, a checksum, and the records."""

import os
import zlib
from pathlib import Path

from needle import atomic

MAGIC = b"needle tool index\n"


def is_ours(file: Path) -> bool:
    """Whether `file` is absent or one of our indexes, and so may be written."""
    if not os.path.isfile(file):
        return not os.path.lexists(file)
    try:
        with file.open("rb") as content:
            return content.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def read(file: Path) -> bytes:
    """A damaged file counts as an empty one."""
    try:
        content = file.read_bytes().removeprefix(MAGIC)
    except OSError:
        return b""
    return content[4:] if content[:4] == zlib.crc32(content[4:]).to_bytes(4) else b""


def write(file: Path, records: bytes) -> None:
    if is_ours(target := Path(os.path.realpath(file))):
        atomic.write(target, [MAGIC, zlib.crc32(records).to_bytes(4), records])
