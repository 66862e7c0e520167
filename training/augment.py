"""Rewrites a tool set as another developer might have written it, with its labels still right."""

import copy
import json
import random
import re
from collections.abc import Callable
from typing import Any

from training.corpus import Step, ToolSet

PREFIXES = ("app_", "do_", "tool_", "api.", "mcp__main__", "client.", "server__", "v2_")
GROUPS = ("core", "base", "actions", "plugin", "local", "extra", "system", "skills", "common", "service")
STYLES: tuple[Callable[[list[str]], str], ...] = (
    lambda words: words[0] + "".join(map(str.title, words[1:])),
    lambda words: "".join(map(str.title, words)),
    "-".join,
)
SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
NAME = re.compile(r"[A-Z][a-z]+( [A-Za-z][a-z]*)*")


def vary(original: ToolSet, chance: random.Random) -> ToolSet:
    tool_set = copy.deepcopy(original)
    tool_set.tools = [copy.deepcopy(tool) for tool in chance.sample(tool_set.tools, len(tool_set.tools))]
    if len(tool_set.tools) > 3 and chance.random() < 0.15:
        mark = chance.choice(("__", "__", "."))
        _rename_tools(tool_set, [group + mark for group in chance.sample(GROUPS, 3)], chance)
    elif chance.random() < 0.25:
        _rename_tools(tool_set, [chance.choice(PREFIXES) * (chance.random() < 0.4)], chance)
    declared = json.dumps(tool_set.tools, ensure_ascii=False) + tool_set.system
    for step, *rest in tool_set.conversations:
        if not rest and chance.random() < 0.12:
            _lower_names(step, declared)
    are_nullable, are_shuffled = chance.random() < 0.15, chance.random() < 0.5
    for tool in tool_set.tools:
        parameters = tool["parameters"]
        fields = list(parameters.get("properties", {}).items())
        if are_nullable:
            required = parameters.get("required", [])
            fields = [(name, schema if name in required else _nullable(schema)) for name, schema in fields]
        parameters["properties"] = dict(chance.sample(fields, len(fields)) if are_shuffled else fields)
    return tool_set


def add_unused_optionals(tool_set: ToolSet, others: list[ToolSet], chance: random.Random) -> None:
    """Gives some tools an optional enum or flag from another domain, which no request here states."""
    for tool in tool_set.tools:
        foreign = chance.choice(chance.choice(others).tools)["parameters"]
        for name, schema in foreign["properties"].items():
            if name not in foreign["required"] and ("enum" in schema or schema.get("type") == "boolean"):
                tool["parameters"]["properties"].setdefault(name, schema)
                break


def _lower_names(step: Step, declared: str) -> None:
    """As dictation writes them, so that no capital shows where a name begins or ends."""
    for call in step.calls:
        for key, value in call["arguments"].items():
            is_name = isinstance(value, str) and NAME.fullmatch(value) and value not in declared
            if is_name and step.text.count(value) == 1 == str(step.calls).count(value):
                step.text, call["arguments"][key] = step.text.replace(value, value.lower()), value.lower()


def _rename_tools(tool_set: ToolSet, prefixes: list[str], chance: random.Random) -> None:
    """With one prefix, the choice of tool falls on a later token of the name.

    With several, it falls on a token that says nothing of the tool, so the model must find the tool first.
    """
    style = chance.choice(("_".join, STYLES[1])) if any(prefixes) else chance.choice(STYLES)
    old = [tool["name"] for tool in tool_set.tools]
    if not all(map(SNAKE_CASE.fullmatch, old)):
        return
    new = {name: chance.choice(prefixes) + style(name.split("_")) for name in old}

    def mention(text: str) -> str:
        return re.sub(r"\w+_\w+", lambda word: new.get(word[0], word[0]), text)

    tool_set.system = mention(tool_set.system)
    for tool in tool_set.tools:
        tool["name"] = new[tool["name"]]
        for described in (tool, *tool["parameters"].get("properties", {}).values()):
            if "description" in described:
                described["description"] = mention(described["description"])
    for step in (step for steps in tool_set.conversations for step in steps):
        step.calls = [{**call, "name": new.get(call["name"], call["name"])} for call in step.calls]


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    """As Pydantic writes `X | None = None`."""
    if "default" in schema or "anyOf" in schema:
        return schema
    notes = {key: schema[key] for key in ("description",) if key in schema}
    return {"anyOf": [schema, {"type": "null"}], "default": None, **notes}
