"""The compact notation that the tuned model is trained on and served with. See docs/model.md."""

import contextlib
import datetime
import functools
import itertools
import json
import re
import weakref
from collections.abc import Iterator
from typing import Any

from needle.backends.vocabulary import Vocabulary
from needle.notation.grammar import GrammarBuilder, literal
from needle.notation.interface import Allowed, Answer, Context, date_fact
from needle.notation.syntax import COMPACT, Reader
from needle.protocol import Call, Turn
from needle.tools.shapes import ANYTHING, Shape
from needle.tools.toolset import Tool, ToolSet

# The closing token of a call also says whether another follows, so no pass is spent on an end token.
NEXT, END = ";\n", "\n"
NONE, NEGATED, TEXT = "none\n", "not\n", "> "
TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}
MENTIONS_DATES = re.compile(r"(?i)(?<![a-z])(date|datetime|timestamp|yyyy|iso|rfc ?3339)(?![a-z])")


class CompactNotation:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._plain = vocabulary.plain
        self._opening = functools.lru_cache(8)(self._write_opening)
        self._system = vocabulary.marked("<|start_of_role|>system<|end_of_role|>Tools:\n")
        self._system_end = vocabulary.marked("<|end_of_text|>\n")
        self._user = vocabulary.marked("<|start_of_role|>user<|end_of_role|>")
        self._results = vocabulary.marked("<tool_response>")
        self._answer = vocabulary.marked("<|end_of_role|>")
        self._described: weakref.WeakKeyDictionary[Tool, tuple[list[int], bool]] = weakref.WeakKeyDictionary()

    def _describe(self, tool: Tool) -> tuple[list[int], bool]:
        """A tool's tokens, and whether it mentions dates."""
        if tool not in self._described:
            self._described[tool] = self._plain(text := describe(tool)), bool(MENTIONS_DATES.search(text))
        return self._described[tool]

    def blocks(self, tools: ToolSet) -> list[list[int]]:
        return [self._system, *(self._describe(tool)[0] for tool in tools.tools.values())]

    def _write_opening(self, context: Context) -> list[list[int]]:
        """The two segments before the conversation."""
        prefix = list(itertools.chain(*self.blocks(context.tools)))
        if context.system:
            prefix += self._plain(context.system + "\n")
        dates = _dates(
            context, with_week=any(self._describe(tool)[1] for tool in context.tools.tools.values())
        )
        return [prefix, self._plain(dates) + self._system_end + self._user]

    def prompt(self, context: Context, turns: list[Turn]) -> list[list[int]]:
        segments = list(self._opening(context))
        for before, turn in zip([None, *turns], turns, strict=False):
            tokens = self.answer(context.tools, before) if before else []
            if turn.results is not None:
                tokens += self._results + self._plain(turn.results)
            if turn.input:
                tokens += (self._user if tokens else []) + self._plain(" " + turn.input)
            segments.append(tokens + self._answer)
        return segments

    def answer(self, tools: ToolSet, turn: Turn) -> list[int]:
        if turn.withheld == "negated":
            return self._plain(NEGATED)
        if turn.calls:
            return self._plain(NEXT.join(_write_call(call, tools) for call in turn.calls) + END)
        return self._plain(NONE if turn.message is None else TEXT + _one_line(turn.message) + END)

    def grammar(self, tools: ToolSet, allowed: Allowed) -> str:
        builder = GrammarBuilder(COMPACT, allowed.must_choose)
        calls = [
            f'{literal(COMPACT.name(n) + "(")} {builder.members(tools.tools[n].shape)} ")"'
            for n in allowed.tools
        ]
        options = []
        if calls:
            call = builder.rule(" | ".join(calls))
            more = f"({literal(NEXT)} {call})*" * allowed.several
            options.append(f"{call} {more} {literal(END)}")
        options += [literal(NONE)] * allowed.none + [literal(NEGATED)] * allowed.negated
        options += [rf"/{TEXT}[^\n]+\n/"] * allowed.text
        return builder.finish(" | ".join(options))

    def is_settled(self, output: bytes, allowed: Allowed) -> bool:
        return False

    def read(self, output: str, allowed: Allowed) -> Answer:
        if output in (NONE, NEGATED):
            return Answer(negated=output == NEGATED)
        if output.startswith(TEXT):
            return Answer(text=output.removeprefix(TEXT).strip())
        reader = Reader(COMPACT, output)
        calls: list[Call] = []
        while not calls or reader.take(NEXT):
            name = reader.name()
            reader.take("(")
            calls.append({"name": name, "arguments": reader.members((len(calls),), ")")})
        return Answer(calls, spans=reader.spans)


def describe(tool: Tool) -> str:
    """A tool as the model reads it: a heading, then a line for each parameter."""
    heading = COMPACT.name(tool.name) + (f": {_one_line(tool.description)}" if tool.description else "")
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
        yield f"{line} # {_one_line(description)}" if description else line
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
        form = _one_line(notes.get("format") or notes.get("pattern", ""))
        return f"({form})" if 0 < len(form) <= 60 else ""
    # Generators write the limits of the machine type as bounds; they would only cost tokens.
    low, high = (notes[key] if abs(notes.get(key, 1e9)) < 1e9 else "" for key in ("minimum", "maximum"))
    return f" {low}..{high}" if kind in ("integer", "number") and (low, high) != ("", "") else ""


def _choice(value: Any) -> str:
    reserved = (*TYPE_NAMES.values(), "any", "object", "true", "false")
    bare = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", value)
    return value if bare and value not in reserved else json.dumps(value, ensure_ascii=False)


def _dates(context: Context, with_week: bool) -> str:
    """Today and, for tools that take dates, the week ahead: a small model reads better than it counts."""
    today: datetime.date | None = context.today
    lines = f"date: {date_fact(context.today)}\n"
    if stated := context.stated_date:
        today, lines = None, ""
        with contextlib.suppress(ValueError):
            today = min(datetime.date.fromisoformat(stated[:10]), datetime.date(9999, 1, 1))
    if today and with_week:
        days = [date_fact(today + datetime.timedelta(ahead)).split() for ahead in range(1, 8)]
        lines += "tomorrow " + ", ".join(f"{weekday} {day}" for day, weekday in days) + "\n"
    return lines


def _write_call(call: Call, tools: ToolSet) -> str:
    shape = tools.tools[call["name"]].shape if call["name"] in tools.tools else ANYTHING
    return f"{COMPACT.name(call['name'])}({COMPACT.write_members(call['arguments'], shape)})"


def _one_line(text: str) -> str:
    return " ".join(text.split())
