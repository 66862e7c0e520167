"""How argument values are spelled, in JSON and in the compact notation."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from needle.tools.shapes import ANYTHING, Shape

MISSING = "..."  # stands for a value that the request does not give; read as Python's `...`
BARE_NAME = r"[A-Za-z0-9_.$@/-]+"
BARE = re.compile(BARE_NAME)
ArgumentPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Syntax:
    compact: bool

    def name(self, name: str) -> str:
        bare = self.compact and BARE.fullmatch(name)
        return name if bare else json.dumps(name, ensure_ascii=False)

    def key(self, name: str) -> str:
        return self.name(name) + ("=" if self.compact else ": ")

    def order(self, shape: Shape) -> list[str]:
        """Compact calls give the required fields first, so that the optional ones are a single choice."""
        names = list(shape.fields or ())
        return sorted(names, key=lambda name: name not in shape.required) if self.compact else names

    def write(self, value: Any, shape: Shape = ANYTHING) -> str:
        if value is ...:
            return MISSING
        if isinstance(value, dict):
            return "{" + self.write_members(value, shape) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.write(item, shape.child(0)) for item in value) + "]"
        if self.compact and isinstance(value, str) and (value[:1].isalpha() or value[:1] == " "):
            # With a space in front, a copied word is the very token that it was in the request.
            value = " " + value
        return json.dumps(value, ensure_ascii=False)

    def write_members(self, members: dict[str, Any], shape: Shape) -> str:
        declared = [name for name in self.order(shape) if name in members or name in shape.required]
        names = dict.fromkeys([*declared, *members])
        return ", ".join(
            self.key(name) + self.write(members.get(name, ...), shape.child(name)) for name in names
        )


JSON = Syntax(compact=False)
COMPACT = Syntax(compact=True)
DECODER = json.JSONDecoder()


@dataclass
class Reader:
    """Reads text that a grammar produced, noting where each value stood."""

    syntax: Syntax
    text: str
    at: int = 0
    spans: dict[ArgumentPath, tuple[int, int]] = field(default_factory=dict)

    def take(self, literal: str) -> bool:
        found = self.text.startswith(literal, self.at)
        self.at += len(literal) if found else 0
        return found

    def name(self) -> str:
        bare = BARE.match(self.text, self.at)
        return bare[0] if bare and self.take(bare[0]) else str(self._scalar())

    def value(self, path: ArgumentPath) -> Any:
        start = self.at
        value: Any
        if self.take(MISSING):
            value = ...
        elif self.take("{"):
            value = self.members(path, "}")
        elif self.take("["):
            value = []
            while not self.take("]"):
                self.take(", ")
                value.append(self.value((*path, len(value))))
        else:
            value = self._scalar()
            if self.syntax.compact and isinstance(value, str):
                value = value.removeprefix(" ")
        self.spans[path] = (start, self.at)
        return value

    def members(self, path: ArgumentPath, closing: str) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while not self.take(closing):
            self.take(", ")
            name = self.name()
            self.take("=" if self.syntax.compact else ": ")
            members[name] = self.value((*path, name))
        return members

    def _scalar(self) -> Any:
        value, self.at = DECODER.raw_decode(self.text, self.at)
        return value
