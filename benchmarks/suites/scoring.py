"""Compares calls with a label: strings without case, times to the minute, and calls in any order."""

import contextlib
import datetime
import functools
import itertools
import re
from typing import Any

import pydantic

from benchmarks.suites.question import Question
from needle.cases import same
from needle.protocol import Call

_DURATION = pydantic.TypeAdapter(datetime.timedelta)


def labelled(case: dict[str, Any]) -> Question:
    """A case is {input, tools, expect}, and perhaps `system`, `kind`, `may_add` and `or_no_call`.

    `may_add` gives other right values for an argument, or "any". Among them, None lets it be absent.
    """
    rule = functools.partial(_is_right, case)
    return Question(
        case["input"], case["tools"], case["expect"], rule, case.get("system", ""), case.get("kind", "")
    )


def _is_right(case: dict[str, Any], calls: list[Call]) -> bool:
    if len(calls) != len(case["expect"]):
        return not calls and case.get("or_no_call", False)
    return any(
        all(_call_fits(call, expected, case) for call, expected in zip(order, case["expect"], strict=True))
        for order in itertools.permutations(calls)
    )


def _call_fits(call: Call, expected: Call, case: dict[str, Any]) -> bool:
    if call["name"] != expected["name"]:
        return False
    tools = (entry.get("function", entry) for entry in case["tools"])
    properties = next(t for t in tools if t["name"] == call["name"])["parameters"].get("properties", {})
    for key in call["arguments"].keys() | expected["arguments"].keys():
        default, others = properties.get(key, {}).get("default"), case.get("may_add", {}).get(key, [])
        given, wanted = (plain(each["arguments"].get(key, default)) for each in (call, expected))
        if others != "any" and not any(same(given, value) for value in (wanted, *map(plain, others))):
            return False
    return True


def plain(value: Any) -> Any:
    """The value without the differences that do not count. The scored server's local time is UTC."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, str):
        return value
    with contextlib.suppress(ValueError):
        if re.match(r"(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d", value):
            day = "2000-01-01T" if value[2] == ":" else ""
            moment = datetime.datetime.fromisoformat(day + value)
            return moment.replace(second=0, microsecond=0, tzinfo=moment.tzinfo or datetime.UTC)
        if re.match(r"PT?\d", value):
            return _DURATION.validate_python(value)
    return value.casefold()
