"""Turns labels that were counted back from an hour into phrases such as `08 minus 15`, which code counts."""

import re
from typing import Any

from needle.tools.shapes import Shape
from needle.values.forms import forms_of
from needle.values.numbers import in_each_language, numbers_in
from training.corpus import ToolSet
from training.sources.dates_speech import clock_label

# A time alone, or after a day in words.
TIME = re.compile(r"((?:[a-z].* )?)(\d\d):(\d\d)")
COUNTS_BACK = re.compile(
    r"\b(?:(?:quarter|five|ten|twenty|5|10|20|25) (?:to|till|of)"
    r"|vor|voor|menos|para [al]+s?|meno|(?:quarto|minuti) alle|moins|halb|halv|half|dreiviertel)\b|差"
)


def uncounted(tool_set: ToolSet) -> ToolSet:
    for (*_, step), call, shape in tool_set.last_calls():
        if not step.is_result and COUNTS_BACK.search(text := step.text.lower()):
            said = numbers_in(" ".join(in_each_language(text)))
            call["arguments"] = _rewritten(call["arguments"], shape, said)
    return tool_set


def _rewritten(value: Any, shape: Shape, said: set[float]) -> Any:
    if isinstance(value, dict):
        value = {key: _rewritten(item, shape.child(key), said) for key, item in value.items()}
        hour, minute = value.get("hour"), value.get("minute")
        if type(hour) is int and type(minute) is int and _is_counted(hour, minute, said):
            return value | {"hour": hour + 1, "minute": minute - 60}
    time = TIME.fullmatch(value) if isinstance(value, str) and forms_of(shape) else None
    if time and _is_counted(hour := int(time[2]), minute := int(time[3]), said):
        return time[1] + clock_label(hour * 60 + minute, counts_back=True)
    return value


def _is_counted(hour: int, minute: int, said: set[float]) -> bool:
    """Whether the text names the next hour, and neither number of the label."""
    return minute in range(30, 60, 5) and hour % 12 + 1 in said and not said & {minute, hour, hour % 12 or 12}
