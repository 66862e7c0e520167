"""The receipt beside each built model: what the file held when it was built, and when it was last used.

The model's own times are left alone, since evaluated tools are keyed on them.
"""

import contextlib
import hashlib
import os
from pathlib import Path

SUFFIX = ".receipt"


def of(model: Path) -> Path:
    return model.with_name(model.name + SUFFIX)


def is_sound(model: Path) -> bool:
    """The model is read only if it may have changed. One without a receipt is given one, on trust."""
    checksum = stamp = None
    with contextlib.suppress(OSError, ValueError):
        checksum, stamp = of(model).read_text(encoding="ascii").splitlines()
    try:
        found = _stamp(model)
        if found == stamp or not (checksum or os.access(model.parent, os.W_OK)):
            return True
        with model.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        if checksum not in (None, content) or _stamp(model) != found:
            return False
    except OSError:
        return False
    with contextlib.suppress(OSError):
        of(model).write_text(f"{content}\n{found}\n", encoding="ascii")
    return True


def note_use(model: Path) -> None:
    with contextlib.suppress(OSError):
        of(model).touch()


def _stamp(model: Path) -> str:
    facts = model.stat()
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
