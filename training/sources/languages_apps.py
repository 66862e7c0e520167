"""Draws app-style tool sets from families of look-alike tools.

A family's file holds several wordings of it, each a tool set titled with the family's name. A line such as
`> light.on area => lights_on(room=...)` says which call does an action, and which of a request's values fill
its `...`, in order.
"""

import copy
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from needle.protocol import Call
from training.corpus import Step, ToolSet, read_file
from training.sources.languages_requests import SECONDS, Request

Pools = dict[str, Iterator[Request]]
Families = dict[str, list[ToolSet]]


def read_families(name: str) -> Families:
    families: Families = defaultdict(list)
    for wording in read_file(Path(__file__).with_name(name)):
        families[wording.title].append(wording)
    return families


def draw_tools(families: Families, order: list[str], size: int, chance: random.Random) -> ToolSet:
    """At least `size` tools, with the lines that map actions to them as its conversations."""
    drawn = ToolSet("")
    for family in order:
        wording = chance.choice(families[family])
        if len(drawn.tools) < size and len(drawn.tools) + len(wording.tools) <= 16:
            drawn.title += f" {family}"
            drawn.tools += copy.deepcopy(wording.tools)
            drawn.conversations += wording.conversations
    return drawn


def action_of(mapping: Step) -> str:
    return mapping.text.split()[0]


def label(request: Request, mapping: Step, tools: list[dict[str, Any]]) -> Step:
    name = mapping.calls[0]["name"]
    schema = next(tool["parameters"] for tool in tools if tool["name"] == name)
    arguments = _arguments(request, mapping, schema) if schema["properties"] else {}
    call = Call(name=name, arguments=arguments or {})
    return Step(request.action, request.text, False, [call], is_name_only=arguments is None)


def _arguments(request: Request, mapping: Step, schema: dict[str, Any]) -> dict[str, Any] | None:
    """None unless every stated value has a parameter and every required parameter a value."""
    if request.values is None:
        return None
    slots = mapping.text.split()[1:]
    values = _converted(request.values, slots)
    if not set(values) <= set(slots):
        return None
    arguments = {}
    for parameter, value in mapping.calls[0]["arguments"].items():
        if value is ...:
            value = values.get(slots.pop(0))
        if value is not None:
            arguments[parameter] = value
    return arguments if set(schema["required"]) <= set(arguments) else None


def _converted(stated: dict[str, Any], slots: list[str]) -> dict[str, Any]:
    values = dict(stated)
    if "target" in slots and ("name" in values) != ("area" in values):
        values["target"] = values.pop("name", None) or values.pop("area")
    for slot, unit in (("in_seconds", 1), ("in_minutes", 60)):
        total = sum(stated.get(part, 0) * length for part, length in SECONDS.items())
        if slot in slots and total and total % unit == 0:
            values = {name: value for name, value in values.items() if name not in SECONDS}
            values[slot] = total // unit
    return values
