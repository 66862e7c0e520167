"""Reads the labelled text files that `training/README.md` describes."""

import ast
import datetime
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from needle.protocol import Call
from needle.tools.shapes import Shape
from needle.tools.toolset import compile_tools

ROOT = Path(__file__).parent
shared_option = click.option(
    "--shared",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=ROOT.parent.parent / "shared",
    help="The folder of outside data.  [default: ../shared]",
)
PARAMETER = re.compile(r"( +)([^\s:?]+)(\??): (.+?)(?: = (\"[^\"]*\"|[^\s:]+))?(?:: (.*)|:)?")
SCALAR = re.compile(r"(string|integer|number|boolean|null|object)(?:/([\w-]+))?(?:\[(.*),(.*)\])?")


class CorpusError(ValueError):
    """A line that does not follow the format."""


@dataclass
class Step:
    """One request, or one tool result, with its label."""

    where: str
    text: str
    is_result: bool
    calls: list[Call] = field(default_factory=list)  # `...` marks a missing value
    negated: bool = False
    say: str | None = None
    is_name_only: bool = False  # its one call names the right tool, and the arguments are not labelled


@dataclass
class ToolSet:
    title: str
    tools: list[dict[str, Any]] = field(default_factory=list)
    system: str = ""
    today: datetime.date | None = None
    conversations: list[list[Step]] = field(default_factory=list)
    asks: dict[str, list[str]] = field(default_factory=dict)  # requests labelled by a tool's name alone

    def last_calls(self) -> Iterator[tuple[list[Step], Call, Shape]]:
        """The calls that may be rewritten as phrases: a prompt shows earlier calls as they were resolved."""
        tools = compile_tools(self.tools, self.title).tools
        for steps in self.conversations:
            for call in steps[-1].calls:
                yield steps, call, tools[call["name"]].shape


def read_folder(folder: Path) -> list[ToolSet]:
    return [tool_set for path in sorted(folder.rglob("*.txt")) for tool_set in read_file(path)]


def read_file(path: Path) -> list[ToolSet]:
    sets: list[ToolSet] = []
    parents: list[dict[str, Any]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        where = f"{path.name}:{number}"
        head, _, rest = line.partition(" ")
        try:
            if not line.strip():
                continue
            if head == "#":
                sets.append(ToolSet(rest))
            elif head == "system:":
                sets[-1].system = rest.replace("⏎", "\n")
            elif head == "today:":
                sets[-1].today = datetime.date.fromisoformat(rest)
            elif head == "tool":
                name, _, description = rest.partition(": ")
                parents = [{"type": "object", "properties": {}, "required": []}]
                tool = {"name": name.rstrip(":"), "description": description, "parameters": parents[0]}
                sets[-1].tools.append(tool)
            elif head == ">":
                sets[-1].conversations.append([_step(where, rest, is_result=False)])
            elif head == "?":
                sets[-1].asks.setdefault(sets[-1].tools[-1]["name"], []).append(rest)
            elif head in ("+", "<"):
                sets[-1].conversations[-1].append(_step(where, rest, is_result=head == "<"))
            else:
                _add_parameter(line, parents)
        except (ValueError, SyntaxError, IndexError) as error:
            raise CorpusError(f"{where}: {error}") from error
    return sets


def _add_parameter(line: str, parents: list[dict[str, Any]]) -> None:
    match = PARAMETER.fullmatch(line)
    if not match:
        raise ValueError("not a line of this format")
    indent, name, optional, kind, default, description = match.groups()
    depth = len(indent) // 2
    parent = parents[depth - 1]
    schema = _schema(kind)
    if default:
        schema["default"] = ast.literal_eval(default)
    if description:
        schema["description"] = description
    parent.setdefault("properties", {})[name] = schema
    if not optional:
        parent.setdefault("required", []).append(name)
    holder = schema.get("anyOf", [schema])[0]
    parents[depth:] = [holder.get("items", holder)]


def _schema(kind: str) -> dict[str, Any]:
    options = re.split(r" or (?![^(]*\))", kind)
    if len(options) > 1:
        return {"anyOf": [_schema(option) for option in options]}
    if kind == "any":
        return {}
    if match := re.fullmatch(r"enum\((.*)\)", kind):
        return {"type": "string", "enum": match[1].split("|")}
    if match := re.fullmatch(r"ints\((.*)\)", kind):
        return {"type": "integer", "enum": [int(value) for value in match[1].split("|")]}
    if match := re.fullmatch(r"list\((.*)\)", kind):
        return {"type": "array", "items": _schema(match[1])}
    if not (match := SCALAR.fullmatch(kind)):
        raise ValueError(f"unknown type {kind!r}")
    schema: dict[str, Any] = {"type": match[1]}
    if match[2]:
        schema["format"] = match[2]
    for keyword, bound in (("minimum", match[3]), ("maximum", match[4])):
        if bound:
            schema[keyword] = json.loads(bound)
    return schema


def _step(where: str, line: str, is_result: bool) -> Step:
    text, arrow, label = line.partition(" => ")
    if not arrow:
        raise ValueError("no ' => ' between the request and its label")
    if is_result:
        text = json.dumps(json.loads(text), ensure_ascii=False)
    step = Step(where, text.replace("⏎", "\n"), is_result)
    label = label.strip().replace("⏎", "\\n")
    if label == "negated":
        step.negated = True
    elif label.startswith("say "):
        step.say = label.removeprefix("say ")
    elif label != "none":
        step.calls = _calls(label)
    return step


def _calls(label: str) -> list[Call]:
    """Parses `a.b-c(x=1); d()`. Names need not be Python's, so each call becomes a dict display."""
    calls: list[Call] = []
    pieces = re.findall(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.$/@-]+[=(]|.""", label)
    name, body = "", ""
    for piece in pieces:
        if not name:
            name = piece[:-1] if piece.endswith("(") else ""
            if not name and piece not in "; ":
                raise ValueError(f"expected a call, found {piece!r}")
        elif piece == ")":
            calls.append({"name": name, "arguments": ast.literal_eval("{" + body + "}")})
            name, body = "", ""
        else:
            body += f"{piece[:-1]!r}:" if piece.endswith("=") and len(piece) > 1 else piece
    if name or not calls:
        raise ValueError("unfinished call")
    return calls
