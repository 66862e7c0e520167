"""Tools as the tuned model reads them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from needle.notation.syntax import COMPACT
from needle.tools.shapes import Shape
from needle.tools.toolset import Tool

TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}


def describe(tool: Tool, name: str | None = None) -> str:
    """A heading, then a line for each parameter. A namespace that `name` lacks follows the description."""
    name = name or tool.short_name
    namespace = tool.name.removesuffix(name).removesuffix("__")
    about = one_line(tool.description + f" ({namespace})" * bool(namespace))
    heading = COMPACT.name(name) + (f": {about}" if tool.description or namespace else "")
    return "".join(f"{line}\n" for line in [heading, *_field_lines(tool.shape, " ")])


def _field_lines(shape: Shape, indent: str) -> Iterator[str]:
    if shape.items:
        yield from _field_lines(shape.items, indent)
    for name in COMPACT.order(shape):
        item = shape.child(name)
        line = f"{indent}{COMPACT.name(name)}{'' if name in shape.required else '?'}: {_type(item)}"
        if "default" in item.notes:
            line += f" = {_choice(item.notes['default'])}"
        description = item.notes.get("description") or (item.items and item.items.notes.get("description"))
        yield f"{line} # {one_line(description)}" if description else line
        yield from _field_lines(item, indent + "  ")
    if shape.extra and shape.extra.fields:
        yield f"{indent}*: object"
        yield from _field_lines(shape.extra, indent + "  ")


def _type(shape: Shape) -> str:
    if shape.anything:
        return "any"
    options = [_choice(choice) for choice in shape.choices]
    if shape.items:
        options.append(f"[{_type(shape.items)}]")
    if shape.fields is not None:
        is_map = shape.extra and not shape.fields
        options.append(
            f"map({_type(shape.extra)})" if shape.extra and is_map and not shape.extra.anything else "object"
        )
    return " | ".join(options + [TYPE_NAMES[kind] + _hint(kind, shape.notes) for kind in shape.scalars])


def _hint(kind: str, notes: dict[str, Any]) -> str:
    if kind == "string":
        form = one_line(notes.get("format") or notes.get("pattern", ""))
        return f"({form})" if 0 < len(form) <= 60 else ""
    # Generators write the limits of the machine type as bounds; they would only cost tokens.
    low, high = (notes[key] if abs(notes.get(key, 1e9)) < 1e9 else "" for key in ("minimum", "maximum"))
    return f" {low}..{high}" if kind in ("integer", "number") and (low, high) != ("", "") else ""


def _choice(value: Any) -> str:
    reserved = (*TYPE_NAMES.values(), "any", "object", "true", "false")
    bare = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", value)
    return value if bare and value not in reserved else json.dumps(value, ensure_ascii=False)


def one_line(text: str) -> str:
    return " ".join(text.split())
