"""The intents of `crowd_intents.yaml`, and the tools that are worded from them."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True)
class Parameter:
    slots: list[str]  # the first names it
    names: list[str]
    descriptions: list[str]


@dataclass(frozen=True, eq=False)
class Intent:
    key: str
    sources: list[str]
    groups: list[str]  # look-alikes share a group
    clashes: list[str]  # intents whose tools might serve the same requests
    names: list[str]
    about: list[str]
    params: dict[str, Parameter]
    required: list[str]  # slots that a tool may require
    numbers: list[str]
    ignored: list[str]  # slots that only repeat what the tool is
    enums: dict[str, list[str]]
    marks: list[re.Pattern[str]]
    must: str  # a request is used only if it matches `must` and not `never`
    never: str
    doubt: str  # a match leaves the arguments unlabelled

    def clashes_with(self, other: "Intent") -> bool:
        return self is other or self.key in other.clashes or other.key in self.clashes


@dataclass(frozen=True)
class Catalogue:
    intents: list[Intent]
    strays: re.Pattern[str]
    telling: re.Pattern[str]
    unclear: re.Pattern[str]
    plain: frozenset[str]
    chat: list[str]


@dataclass(frozen=True)
class Tool:
    intent: Intent
    schema: dict[str, Any]
    names: dict[str, str]  # slot to parameter


def read_catalogue() -> Catalogue:
    data = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    intents = [_intent(key, entry, data["patterns"]) for key, entry in data["intents"].items()]
    strays, telling, unclear = (re.compile(data[name], re.I) for name in ("strays", "telling", "unclear"))
    return Catalogue(intents, strays, telling, unclear, frozenset(data["plain"].split()), data["chat"])


def _intent(key: str, entry: dict[str, Any], patterns: dict[str, str]) -> Intent:
    params = {}
    for slots, line in entry.get("params", {}).items():
        names, *descriptions = line.split(" | ")
        params[slots.split("+")[0]] = Parameter(slots.split("+"), names.split(), descriptions)
    lists = ("sources", "groups", "clashes", "names", "required", "numbers", "ignored")
    return Intent(
        key=key,
        about=entry["about"],
        params=params,
        enums=entry.get("enums", {}),
        marks=[re.compile(_expand(mark, patterns)) for mark in entry.get("marks", [])],
        must=entry.get("must", ""),
        never=entry.get("never", "(?!)"),
        doubt=entry.get("doubt", "(?!)"),
        **{name: entry.get(name, "").split() for name in lists},
    )


def _expand(pattern: str, patterns: dict[str, str]) -> str:
    return re.sub(r"(?<!\?P)<(\w+)>", lambda match: _expand(patterns[match[1]], patterns), pattern)


def word_tool(intent: Intent, chance: random.Random) -> Tool:
    """One developer's version of the intent's tool."""
    slots = list(intent.params)
    if chance.random() < 0.6:
        chance.shuffle(slots)
    if len(slots) > 6:
        kept = [*intent.required, *chance.sample(slots, chance.randint(8, 12))]
        slots = [slot for slot in slots if slot in kept]
    is_terse = len(slots) <= 3 and chance.random() < 0.15
    has_enums = chance.random() < 0.35
    names = {slot: chance.choice(intent.params[slot].names) for slot in slots}
    properties: dict[str, Any] = {}
    for slot, name in names.items():
        properties[name] = {"type": "integer" if slot in intent.numbers else "string"}
        if has_enums and slot in intent.enums:
            properties[name]["enum"] = list(intent.enums[slot])
        if not is_terse:
            properties[name]["description"] = chance.choice(intent.params[slot].descriptions)
    required = [names[slot] for slot in slots if slot in intent.required and chance.random() < 0.4]
    schema = {
        "name": chance.choice(intent.names),
        "description": chance.choice(intent.about),
        "parameters": {"type": "object", "properties": properties, "required": required},
    }
    return Tool(intent, schema, names)
