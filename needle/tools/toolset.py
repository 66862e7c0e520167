"""A tools document, checked and compiled."""

import collections
import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema_rs

from needle import limits, strictjson
from needle.tools.dialects import Declaration, Manner, declarations, parse_document
from needle.tools.patterns import Pattern, time_limit
from needle.tools.place import Place, show
from needle.tools.positions import Positions
from needle.tools.references import Budget
from needle.tools.schema import translate
from needle.tools.shapes import Shape, ShapeBuilder
from needle.tools.validators import check_schema, compile_schema

NAMESPACED = re.compile(r".+__([^\W\d_].*)")


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    short_name: str  # without its `namespace__`, unless another tool's name ends alike
    description: str
    schema: dict[str, Any]  # the original schema, which calls must satisfy
    shape: Shape
    validator: jsonschema_rs.Validator
    triggers: tuple[Pattern, ...]
    manner: Manner
    characters: int = 0  # at least this much text goes into a prompt


@dataclass(frozen=True, eq=False)
class ToolSet:
    tools: dict[str, Tool]
    warnings: list[str]
    characters: int  # at least this much text goes into a prompt

    def subset(self, names: Iterable[str]) -> "ToolSet":
        tools = {name: self.tools[name] for name in names}
        return ToolSet(tools, self.warnings, sum(tool.characters for tool in tools.values()))

    def triggered_by(self, text: str) -> tuple[str, ...]:
        """Raises TimeoutError if the triggers are too slow on this text."""
        if not self._with_triggers:
            return ()
        start = text[: limits.TRIGGER_CHARACTERS]
        with time_limit():
            return tuple(t.name for t in self._with_triggers if any(p.found_in(start) for p in t.triggers))

    @functools.cached_property
    def _with_triggers(self) -> list[Tool]:
        return [tool for tool in self.tools.values() if tool.triggers]


def read_document(path: Path) -> Any:
    return parse_document(strictjson.read_text(path), str(path))


def compile_text(text: str, source: str) -> ToolSet:
    """Every error and warning then has its line and column."""
    return compile_tools(parse_document(text, source), source, positions=Positions(text))


def compile_tools(
    document: Any, source: str, pause: Callable[[], None] = lambda: None, positions: Positions | None = None
) -> ToolSet:
    place, budget = Place(source, positions), Budget(pause)
    found = list(itertools.islice(declarations(document, place), limits.TOOLS + 1))
    if not found and place.warnings:
        raise place.error("declares no tools that needle can call; add a function, or write []")
    if len(found) > limits.TOOLS:
        raise place.error(f"declares more than the limit of {limits.TOOLS:,} tools; split them up")
    tools: dict[str, Tool] = {}
    endings = collections.Counter(ending(declared.name) for declared in found)
    for declared in found:
        if declared.name in tools:
            raise (declared.place / "name").error(f"duplicate tool name {show(declared.name)}; rename one")
        short = ending(declared.name)
        tools[declared.name] = _compile(declared, short if endings[short] == 1 else declared.name, budget)
    return ToolSet(tools, list(dict.fromkeys(place.warnings)), budget.characters)


def ending(name: str) -> str:
    """What follows the last `namespace__`."""
    found = NAMESPACED.fullmatch(name)
    return found[1] if found else name


def _compile(declared: Declaration, short_name: str, budget: Budget) -> Tool:
    place, before = declared.schema_place, budget.characters
    if len(json.dumps(declared.schema, ensure_ascii=False).encode()) > limits.SCHEMA_BYTES:
        raise place.error(f"larger than the limit of {limits.SCHEMA_BYTES:,} bytes for one schema; trim it")
    schema = translate({"type": "object"} | declared.schema, place)
    assert isinstance(schema, dict)
    if "object" not in schema.get("type", "object"):
        raise (place / "type").error('must be "object"; list each parameter under "properties"')
    check_schema(schema, place)
    shape = ShapeBuilder(schema, place, budget).parameters()
    where = declared.place / "triggers"
    triggers = tuple(
        budget.pattern(p, where / index, is_trigger=True) for index, p in enumerate(declared.triggers)
    )
    validator, characters = (
        compile_schema(schema, place),
        budget.characters - before + len(declared.description),
    )
    name, description, manner = declared.name, declared.description, declared.manner
    return Tool(name, short_name, description, schema, shape, validator, triggers, manner, characters)
