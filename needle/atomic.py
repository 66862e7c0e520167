"""Writes a file whole or not at all."""

import tempfile
from collections.abc import Iterable
from pathlib import Path


def write(path: Path, parts: Iterable[bytes | memoryview]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(parts)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
