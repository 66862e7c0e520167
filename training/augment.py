"""Rewrites a tool set as another developer might have written it, with its labels still right."""

import copy
import random
import re
from collections.abc import Callable
from typing import Any

from training.corpus import ToolSet

PREFIXES = ("app_", "do_", "tool_", "api.", "mcp__main__", "client.", "server__", "v2_")
STYLES: tuple[Callable[[list[str]], str], ...] = (
    lambda words: words[0] + "".join(map(str.title, words[1:])),
    lambda words: "".join(map(str.title, words)),
    "-".join,
)
SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


def vary(original: ToolSet, chance: random.Random) -> ToolSet:
    tool_set = copy.deepcopy(original)
    tool_set.tools = [copy.deepcopy(tool) for tool in chance.sample(tool_set.tools, len(tool_set.tools))]
    if chance.random() < 0.3:
        _rename_tools(tool_set, chance.choice(PREFIXES) * (chance.random() < 0.4), chance)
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


def _rename_tools(tool_set: ToolSet, prefix: str, chance: random.Random) -> None:
    """With one beginning for all, the choice of tool falls on a later token of the name."""
    style = "_".join if prefix else chance.choice(STYLES)
    old = [tool["name"] for tool in tool_set.tools]
    if not all(map(SNAKE_CASE.fullmatch, old)):
        return
    new = {name: prefix + style(name.split("_")) for name in old}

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
