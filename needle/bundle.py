"""What a frozen executable carries beside its code. A source install carries nothing."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

# Set by the launcher of a one-file build: the offset of the models, a colon, and the file's own path.
LAUNCHER_VARIABLE = "_NEEDLE_FILE"


@dataclass(frozen=True)
class Carried:
    path: Path
    offset: int = 0


def find(name: str) -> Carried | None:
    """A model by the name of its recipe."""
    if not getattr(sys, "frozen", False):
        return None
    folder = Path(__file__).parent.parent / "models"
    offsets = json.loads((folder / "offsets.json").read_bytes())  # of those that lie in the file itself
    if name in offsets and LAUNCHER_VARIABLE in os.environ:
        start, file = os.environ[LAUNCHER_VARIABLE].split(":", 1)
        return Carried(Path(file), int(start) + offsets[name])
    return Carried(path) if (path := folder / f"{name}.gguf").exists() else None


def model_offset(path: Path) -> int:
    """Where the GGUF starts in the file that is to be served."""
    carried = find("tuned")
    return carried.offset if carried and carried.path == path else 0
