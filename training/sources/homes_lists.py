"""Assistants whose system text lists contacts, projects or page elements, from which values are taken."""

import json
import random
import re
from typing import Any

from needle.protocol import Call
from training.corpus import Step, ToolSet
from training.sources.homes_hub import load
from training.sources.homes_words import dress, expand

Record = dict[str, Any]


def list_set(chance: random.Random, seen: set[str]) -> ToolSet:
    data = load("homes_lists")
    world = chance.choice(data["worlds"])
    records = _records(world, chance)
    specs = chance.sample(world["tools"], chance.randint(2, len(world["tools"])))
    keys = {slot: chance.choice(spec["names"]) for slot, spec in world["slots"].items()}
    tools = [_tool(spec, world["slots"], keys, records, chance) for spec in specs]
    system = f"{expand(world['opening'], chance)}\n{_listing(records, list(world['fields']), chance)}"
    tool_set = ToolSet(world["title"], tools, system)
    for _ in range(10 + 2 * len(tools) + len(records) // 2):
        spec = chance.choice(world["tools"] if chance.random() < 0.3 else specs)
        tool = tools[specs.index(spec)] if spec in specs else None
        if not tool and any(other["names"][0] in spec.get("like", []) for other in specs):
            continue
        text, values = _request(spec, world, records, chance)
        calls: list[Call] = [
            {"name": tool["name"], "arguments": {keys[slot]: value for slot, value in one.items()}}
            for one in values
            if tool
        ]
        if chance.random() < 0.06:
            text, calls = expand(chance.choice(data["idle"]), chance), []
        text = dress(text, chance, is_dictated=spec.get("dictated", False))
        if text not in seen:
            seen.add(text)
            tool_set.conversations.append([Step("homes", text, False, calls)])
    return tool_set


def _records(world: dict[str, Any], chance: random.Random) -> list[Record]:
    entries = chance.sample(world["entries"], chance.randint(9, min(16, len(world["entries"]))))
    patterns = {field: chance.choice(choices) for field, choices in world["fields"].items()}
    surnames = chance.sample(load("homes_lists")["surnames"], len(entries))
    numbers = chance.sample(range(2, chance.choice([60, 999])), len(entries))
    records = []
    for entry, surname, serial in zip(entries, surnames, numbers, strict=True):
        name, note, *loose = entry.split("|")
        parts = {"name": name, "note": note, "surname": surname, "n": serial}
        parts |= {"slug": re.sub(r"\W+", "-", name.lower()), "last": surname.lower()}
        parts |= {"hex": f"{chance.getrandbits(24):06x}", "digits": chance.randint(1000, 9999)}
        record: Record = {field: pattern.format(**parts) for field, pattern in patterns.items()}
        record = {field: int(value) if value.isdigit() else value for field, value in record.items()}
        said = [words.format(**parts) for words in world["said"] if note or "{note}" not in words]
        records.append(record | {"said": [*said, said[0].lower(), *loose], "sort": note})
    return records


def _listing(records: list[Record], fields: list[str], chance: random.Random) -> str:
    rows = [{field: record[field] for field in fields if record[field]} for record in records]
    form = chance.choice(["yaml", "json", "table", "table", "bullets", "bullets"])
    if form == "json":
        return json.dumps(rows)
    if form == "yaml":
        return "\n".join("- " + "\n  ".join(f"{key}: {value}" for key, value in row.items()) for row in rows)
    if form == "table":
        cells = [fields, *([str(record[field]) for field in fields] for record in records)]
        return "\n".join(map(chance.choice([",", " | "]).join, cells))
    lines = []
    for row in rows:
        first, *rest = row.items()
        lines.append(f"- {first[1]} " + " ".join(f"[{key}={value}]" for key, value in rest))
    return "\n".join(lines)


def _tool(
    spec: dict[str, Any],
    slots: dict[str, Any],
    keys: dict[str, str],
    records: list[Record],
    chance: random.Random,
) -> dict[str, Any]:
    properties = {}
    for slot in spec["slots"]:
        about = slots[slot.rstrip("?")]
        is_number = "field" in about and isinstance(records[0][about["field"]], int)
        schema: dict[str, Any] = {"type": "integer" if is_number else "string"}
        if "enum" in about:
            schema["enum"] = about["enum"]
        if "about" in about:
            schema["description"] = expand(about["about"], chance)
        properties[keys[slot.rstrip("?")]] = schema
    required = [keys[slot] for slot in spec["slots"] if not slot.endswith("?")]
    parameters = {"type": "object", "properties": properties, "required": required}
    description = expand(spec["about"], chance)
    return {"name": chance.choice(spec["names"]), "description": description, "parameters": parameters}


def _request(
    spec: dict[str, Any], world: dict[str, Any], records: list[Record], chance: random.Random
) -> tuple[str, list[Record]]:
    """A request, and the values of each of its calls."""
    fitting = [record for record in records if record["sort"] in spec.get("sorts", [record["sort"]])]
    if not fitting:
        return expand(chance.choice(load("homes_lists")["idle"]), chance), []
    template = expand(chance.choice(spec["say"]), chance)
    is_pair = len(fitting) > 1 and spec.get("pairs") and template.endswith("{it}") and chance.random() < 0.25
    chosen = chance.sample(fitting, 2 if is_pair else 1)
    words = {"it": " and ".join(chance.choice(record["said"]) for record in chosen)}
    calls: list[Record] = [{} for _ in chosen]
    for slot in (slot.rstrip("?") for slot in spec["slots"]):
        about = world["slots"][slot]
        if f"{{{slot}}}" in template:
            pool = (
                about.get("by_entry", {}).get(chosen[0].get("label")) or about.get("enum") or about["values"]
            )
            words[slot] = expand(chance.choice(pool), chance)
        for record, values in zip(chosen, calls, strict=True):
            if "field" in about:
                values[slot] = record[about["field"]]
            elif slot in words:
                values[slot] = words[slot]
    return template.format(**words), calls
