"""Checks every label: `python -m training.validate [FILE ...]`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema_rs

from training.corpus import ROOT, CorpusError, Step, ToolSet, read_file

# An out-of-range number is labelled as asked, so that the server can refuse it.
RANGES = {"minimum", "maximum"}


def label_faults(tool_set: ToolSet) -> Iterator[str]:
    schemas = {tool["name"]: tool["parameters"] for tool in tool_set.tools}
    if len(schemas) != len(tool_set.tools):
        yield f"{tool_set.title}: two tools share a name"
    for conversation in tool_set.conversations:
        for before, step in zip([None, *conversation], conversation, strict=False):
            for fault in _step_faults(step, before, schemas):
                yield f"{step.where}: {fault}"


def _step_faults(step: Step, before: Step | None, schemas: dict[str, Any]) -> Iterator[str]:
    if step.is_result and not (before and before.calls):
        yield "a result must follow calls"
    if step.say is not None and not step.is_result:
        yield "only a result is answered with `say`"
    for call in step.calls:
        if call["name"] not in schemas:
            yield f"no tool is named {call['name']}"
        elif not step.is_name_only:
            yield from _value_faults(call["arguments"], schemas[call["name"]], call["name"])


def _value_faults(value: Any, schema: dict[str, Any], path: str) -> Iterator[str]:
    if value is ...:
        return
    if isinstance(value, dict) and "properties" in schema:
        for name in set(schema.get("required", [])) - set(value):
            yield f"{path}.{name} is required: give a value or `...`"
        for name, item in value.items():
            if name in schema["properties"]:
                yield from _value_faults(item, schema["properties"][name], f"{path}.{name}")
            else:
                yield f"{path} has no parameter {name}"
    elif isinstance(value, list) and "items" in schema:
        for item in value:
            yield from _value_faults(item, schema["items"], path)
    elif "anyOf" in schema:
        if all(list(_value_faults(value, option, path)) for option in schema["anyOf"]):
            yield f"{path}: {value!r} fits none of its types"
    elif not jsonschema_rs.is_valid({k: v for k, v in schema.items() if k not in RANGES}, value):
        yield f"{path}: {value!r} does not fit its type"


def main(paths: list[Path]) -> int:
    faults: list[str] = []
    sets: list[ToolSet] = []
    for path in paths:
        try:
            sets += read_file(path)
        except CorpusError as error:
            faults.append(str(error))
    faults += [fault for tool_set in sets for fault in label_faults(tool_set)]
    steps = sum(len(conversation) for tool_set in sets for conversation in tool_set.conversations)
    steps += sum(len(requests) for tool_set in sets for requests in tool_set.asks.values())
    print(*faults, f"{len(sets)} tool sets, {steps} labels, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]] or sorted(ROOT.rglob("*.txt"))))
