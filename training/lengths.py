"""Turns labels that were converted to a parameter's unit of time back into lengths, which code converts.

Public and written labels give 360 for "6 minutes". A model that is taught both ways does its own sums, badly.
"""

from fractions import Fraction
from typing import Any

from needle.tools.shapes import Shape
from needle.values.forms import forms_of
from needle.values.numbers import numbers_in
from training.corpus import ToolSet
from training.sources.dates_speech import counted

UNITS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def unconverted(tool_set: ToolSet) -> ToolSet:
    for steps, call, shape in tool_set.last_calls():
        if not steps[-1].is_result:
            said = numbers_in(" ".join(step.text for step in steps).lower())
            call["arguments"] = _rewritten(call["arguments"], shape, "", said)
    return tool_set


def _rewritten(value: Any, shape: Shape, name: str, said: set[float]) -> Any:
    if isinstance(value, dict):
        return {key: _rewritten(item, shape.child(key), key, said) for key, item in value.items()}
    if type(value) not in (int, float) or value <= 0 or value in said or shape.choices:
        return value
    unit = next((form.unit for form in forms_of(shape, name) if form.kind == "duration"), None)
    if not unit or (seconds := Fraction(str(value)) * unit).denominator > 1:
        return value
    parts = _parts(int(seconds), said)
    if [UNITS[each] for each in parts] == [unit]:
        return value
    return " ".join(counted(count, each) for each, count in parts.items())


def _parts(seconds: int, said: set[float]) -> dict[str, int]:
    """In one unit if the text has that count, and otherwise in the largest units that make it up."""
    for unit, size in UNITS.items():
        if seconds % size == 0 and seconds // size in said:
            return {unit: seconds // size}
    parts = {}
    for unit, size in UNITS.items():
        parts[unit], seconds = divmod(seconds, size)
    return {unit: count for unit, count in parts.items() if count}
