"""What needle asks a user, in the words of the schema's titles and descriptions."""

import json
import re
from collections.abc import Iterator
from typing import Any

from needle.checks.gaps import shape_at
from needle.notation.syntax import ArgumentPath
from needle.protocol import CONFIRMATION, Call
from needle.tools.shapes import Shape
from needle.tools.toolset import Tool, ToolSet
from needle.values.lazy import regex

CHOICES_LISTED, LONGEST_HINT = 12, 80
BREAK = regex(r"[\s_.-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
NO_NOUN = regex(r"(?:to|from|at|on|in|by|for|when|where|who|what|until|since)$|(?:is|has|should) ")
FOR_PROGRAMMERS = regex(r"(?i)format|\biso\b|\brfc|yyyy|hh:|regex|pattern|unix|epoch|null|json|[\\`{_]")
SENTENCE_END = regex(r"(?<!e\.g)(?<!i\.e)\.(?:\s|$)|\n")
MOMENT = regex(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::[\d.]+)?(?:(Z|\+00:00)|[-+][\d:]+)?")


def spoken(name: str) -> str:
    """`dueDate`, `due_date` and "Due Date" as "due date". Other capitals stay, as in "GitHub URL"."""
    words = name.split() if " " in name else filter(None, BREAK.split(name))
    return " ".join(word.lower() if word.istitle() else word for word in words) or name


def for_value(tool: Tool, path: ArgumentPath, problem: str, names_tool: bool) -> str:
    """The parameter's own question, or one made from its title, description and choices."""
    keys = [(key, shape_at(tool.shape, path[:at])) for at, key in enumerate(path, 1) if isinstance(key, str)]
    notes = keys[-1][1].notes if keys else {}
    if "x-question" in notes:
        return str(notes["x-question"])
    names = [spoken(shape.notes.get("title", key)) for key, shape in keys[-2:]] or ["details"]
    whose = f" for {spoken(tool.manner.title)}" * names_tool
    if len(path) > 2 and isinstance(item := path[-2], int):
        names, whose = names[-1:], f" for item {item + 1}"
    label = " ".join(names)
    question = f"What should {f'“{label}”' if NO_NOUN.match(label) else f'the {label}'} be{whose}?"
    return " ".join(filter(None, [question, _hint(label, notes, choices(tool, path)), problem]))


def _hint(label: str, notes: dict[str, Any], options: list[Any]) -> str:
    if 1 < len(options) <= CHOICES_LISTED:
        *first, last = map(_word, options)
        return f"Choose {', '.join(first)} or {last}."
    hint = SENTENCE_END.split(notes.get("description", "").strip())[0]
    adds_to_label = not set(re.findall(r"\w+", hint.lower())) <= {"the", "a", "an", *label.lower().split()}
    is_plain = adds_to_label and len(hint) <= LONGEST_HINT and not FOR_PROGRAMMERS.search(hint)
    return f"({hint})" if is_plain else ""


def choices(tool: Tool, path: ArgumentPath) -> list[Any]:
    shape = shape_at(tool.shape, path)
    return [choice for choice in (shape.items or shape).choices if choice is not None]


def for_calls(calls: list[Call], written: list[Call], tools: ToolSet) -> str:
    """Asks whether to make the calls. `written` has their values from before code resolved them."""
    parts = []
    for call, before in zip(calls, written, strict=True):
        tool = tools.tools[call["name"]]
        values = ", ".join(_members(call["arguments"], before["arguments"], tool.shape))
        parts.append(spoken(tool.manner.title) + f" ({values})" * bool(values))
    return CONFIRMATION.format(", and then ".join(parts))


def _members(values: dict[str, Any], written: Any, shape: Shape) -> Iterator[str]:
    for key, value in values.items():
        inner, before = shape.child(key), written.get(key) if isinstance(written, dict) else None
        if value is not None:
            yield f"{spoken(inner.notes.get('title', key))}: {_value(value, before, inner)}"


def _value(value: Any, written: Any, shape: Shape) -> str:
    if isinstance(value, dict):
        return f"({', '.join(_members(value, written, shape))})"
    if isinstance(value, list):
        return " and ".join(_value(item, None, shape.child(0)) for item in value) or "none"
    if isinstance(written, str) and not isinstance(value, str):  # words say more than Unix time does
        return written
    if isinstance(value, str) and (moment := MOMENT.fullmatch(value)):
        return f"{moment[1]} {moment[2]}{' UTC' * bool(moment[3])}"
    return _word(value)


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
