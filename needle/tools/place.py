"""Where in a tools document something stands, for errors and warnings."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from needle.errors import InputError
from needle.tools.positions import Positions

_ENCODER = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Place:
    source: str
    positions: Positions | None = None  # if the document was read from text
    steps: tuple[str | int, ...] = ()
    warnings: list[str] = field(default_factory=list)  # shared by every place in the document

    def __truediv__(self, step: str | int) -> "Place":
        return replace(self, steps=(*self.steps, step))

    def error(self, problem: str) -> InputError:
        return InputError(self._describe(problem))

    def warn(self, problem: str) -> None:
        self.warnings.append(self._describe(problem))

    def _describe(self, problem: str) -> str:
        line = f"{self.positions.describe(self._position(self.positions))}: " if self.positions else ""
        return f"{self.source}: {line}at ${''.join(map(_spell, self.steps))}: {problem}"

    def _position(self, positions: Positions) -> int:
        """Steps lead through the translated schema, so this goes as far as the written one follows them."""
        position = value = positions.root
        for step in self.steps:
            members = positions.members(value)
            if step not in members and (wrapper := members.get("json") or members.get("jsonSchema")):
                members = positions.members(value := wrapper.value)
            if step in members:
                position, value = members[step]
            elif step != "properties":  # which the compact forms leave out
                break
        return position


def _spell(step: str | int) -> str:
    plain = isinstance(step, str) and len(step) <= 80 and step.removeprefix("$").isidentifier()
    return f".{step}" if plain else f"[{show(step)}]"


def show(value: Any) -> str:
    """A value as short, one-line JSON."""
    text = _ENCODER.encode(value)
    return text if len(text) <= 80 else text[:77] + "..."
