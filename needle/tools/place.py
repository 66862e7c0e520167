"""Where in a tools document something stands, for errors and warnings."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from needle.errors import InputError

_ENCODER = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Place:
    source: str
    path: str = "$"
    warnings: list[str] = field(default_factory=list)  # shared by every place in the document

    def __truediv__(self, step: str | int) -> "Place":
        plain = isinstance(step, str) and len(step) <= 80 and step.removeprefix("$").isidentifier()
        return replace(self, path=self.path + (f".{step}" if plain else f"[{show(step)}]"))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}: at {self.path}: {problem}")

    def warn(self, problem: str) -> None:
        self.warnings.append(f"{self.source}: at {self.path}: {problem}")


def show(value: Any) -> str:
    """A value as short, one-line JSON."""
    text = _ENCODER.encode(value)
    return text if len(text) <= 80 else text[:77] + "..."
