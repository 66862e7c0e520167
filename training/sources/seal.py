"""Seal-Tools: the requests whose labels can be read off their text, among tools of the same field."""

import datetime
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from needle.protocol import Call
from training.corpus import Step, ToolSet

Tool = dict[str, Any]
TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
MOST_TOOLS = 8
KEPT_OUT = re.compile(
    r"weather|music|song|playlist|audio|podcast|radio\b|news|recipe|cook|ingredient|culinary|alarm|timer"
    r"|traffic|transport|transit|taxi|\btrain (?:ticket|sched)|definition|meaning|exchange.?rate|currency"
    r"|tire.?pressure|italian|arithmetic",
    re.IGNORECASE,
)
GENERIC = frozenset(
    {"get", "retri", "check", "calcu", "analy", "perfo", "searc", "find", "creat", "gener", "info", "infor"}
    | {"detai", "data", "by", "of", "for", "and", "to", "list", "statu", "stat", "stati"}
)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
VAGUE = re.compile(r"\b(?:random\w*|specifi(?:c|ed)|given|certain|particular|provided|any|some)\b", re.I)


@dataclass
class Request:
    where: str
    text: str
    calls: list[Call]

    @property
    def names(self) -> list[str]:
        return [call["name"] for call in self.calls]


def tool_sets(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    folder = shared / "public_data" / "seal_tools"
    tools = {
        tool["api_name"]: tool
        for tool in _rows(folder / "tool.jsonl")
        if not KEPT_OUT.search(f"{tool['api_name']} {tool['api_description']} {tool['field']}")
    }
    siblings = _siblings(tools)
    rows = [row for path in sorted(folder.glob("[dt]e*.jsonl")) for row in _rows(path)]
    requests = [request for row in rows if (request := _request(row, tools))]
    while True:
        pool = chance.sample(requests, len(requests))
        while len(pool) > 20:
            names, steps = _draw(pool, siblings, chance)
            if len(names) >= 3 and len(steps) >= 3:
                shown = [_schema(tools[name]) for name in names]
                yield ToolSet("seal", shown, conversations=[[step] for step in steps])


def _siblings(tools: dict[str, Tool]) -> dict[str, list[str]]:
    """The tools of each tool's subfield, or of its whole field where the subfield is small."""
    groups: dict[str, list[str]] = {}
    for name, tool in tools.items():
        groups.setdefault(tool["field"], []).append(name)
        groups.setdefault(tool["field"].split("/")[0], []).append(name)
    return {
        name: groups[tool["field"] if len(groups[tool["field"]]) > 5 else tool["field"].split("/")[0]]
        for name, tool in tools.items()
    }


def _draw(
    pool: list[Request], siblings: dict[str, list[str]], chance: random.Random
) -> tuple[list[str], list[Step]]:
    """Takes one set's requests out of the pool. A request for an absent tool is shown a sibling of it."""
    names: list[str] = []
    taken: list[Request] = []
    steps: list[Step] = []

    def is_harmless(name: str) -> bool:
        return name in names or not any(_might_serve(name, request) for request in taken)

    size = chance.randint(4, 6)
    for request in list(pool):
        wanted, calls = request.names, request.calls
        if len(calls) == 1 and chance.random() < 0.42:
            others = [n for n in siblings[wanted[0]] if n != wanted[0] and not _might_serve(n, request)]
            if not others or wanted[0] in names:
                continue
            wanted, calls = [chance.choice(others)], []
        merged = list(dict.fromkeys(names + wanted))
        rivals = [name for name in names if name not in request.names and _might_serve(name, request)]
        if len(merged) >= MOST_TOOLS or rivals or not all(map(is_harmless, wanted)):
            continue
        names = merged
        taken.append(request)
        pool.remove(request)
        steps.append(Step(request.where, request.text, is_result=False, calls=calls))
        if len(steps) == size or len(names) == MOST_TOOLS - 1:
            break
    alike = list(dict.fromkeys(n for name in names for n in siblings[name] if n not in names))
    alike = [name for name in alike if is_harmless(name)]
    return names + chance.sample(alike, min(len(alike), 2, MOST_TOOLS - len(names))), steps


def _might_serve(name: str, request: Request) -> bool:
    """The collection has many near-duplicates, so a name that mostly echoes the request is not shown."""
    words = _stems(name) - GENERIC
    echoed = words & _stems(" ".join([request.text, *request.names]))
    return 2 * len(echoed) >= len(words)


def _stems(text: str) -> set[str]:
    return {
        word.lower().removesuffix("s")[:5] for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", text)
    }


def _request(row: dict[str, Any], tools: dict[str, Tool]) -> Request | None:
    text = row["query"].strip()
    if text.count('"') % 2:  # the collection strips a closing quote from the end
        text = text + '"' if text.rfind('"') > 0 and text[text.rfind('"') - 1] == " " else ""
    if not text or len(text) > 600 or KEPT_OUT.search(text) or VAGUE.search(text):
        return None
    calls: list[Call] = []
    rest = text
    for call in row["calling"]:
        tool, given = tools.get(call["api"]), call["parameters"]
        if not tool or not set(tool["required"]) <= set(given) <= set(tool["parameters"]):
            return None
        arguments = {}
        for name, parameter in tool["parameters"].items():
            if name in given:
                if not (found := _find(given[name], parameter, text)):
                    return None
                arguments[name] = found[0]
                rest = re.sub(rf"(?<!\w){re.escape(found[1])}(?!\d)", " ", rest)
            elif _is_mentioned(name, parameter, text):
                return None
        calls.append({"name": call["api"], "arguments": arguments})
    has_unlabelled_value = re.search(r'\d|"\w[^"]*\w"', rest)
    return None if has_unlabelled_value else Request(row["id"], text, calls)


def _find(value: Any, parameter: dict[str, str], text: str) -> tuple[Any, str] | None:
    """The value to label and the span that states it."""
    kind, description = parameter["type"], parameter["description"]
    if kind in ("int", "float") and type(value) in (int, float):
        if kind == "int" and value != int(value):
            return None
        spans = [span for span in NUMBER.findall(text) if float(span.replace(",", "")) == value]
        return (int(value) if value == int(value) else value, spans[0]) if spans else None
    if kind != "str" or not isinstance(value, str) or not value or "API_call" in value:
        return None
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value) and value not in text and "YYYY-MM-DD" in description.upper():
        day = datetime.date.fromisoformat(value)
        match = re.search(rf"{day:%B} {day.day}(?:st|nd|rd|th)?,? {day.year}", text)
        return (value, match[0]) if match else None
    is_placeholder = value.lower() in description.lower().partition("e.g")[0] or value.endswith(".")
    is_misplaced = ("@" in value and not re.search("address|contact", description)) or (
        "date" in description.split() and not re.search(r"\d{4}", value)
    )
    if is_placeholder or is_misplaced or not re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text):
        return None
    return value, value


def _is_mentioned(name: str, parameter: dict[str, str], text: str) -> bool:
    """Whether the request seems to state a parameter that its label leaves out."""
    examples = re.findall(r"\w[\w -]+\w", parameter["description"].partition("e.g")[2])
    return _stems(name) <= _stems(text) or any(example.lower() in text.lower() for example in examples)


def _schema(tool: Tool) -> Tool:
    properties = {
        name: {"type": TYPES[parameter["type"]], "description": parameter["description"]}
        for name, parameter in tool["parameters"].items()
    }
    required = [name for name in tool["required"] if name in properties]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": tool["api_name"], "description": tool["api_description"], "parameters": parameters}


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
