"""Turns labels that were worked out from today's date back into phrases, which code resolves."""

import contextlib
import datetime
import re
from collections.abc import Iterator
from typing import Any

from needle.protocol import Turn
from needle.tools.shapes import Shape
from needle.values.clock import read_clock
from needle.values.forms import forms_of
from needle.values.phrases import DAYS_AHEAD, WEEKDAYS, read_phrase
from needle.values.said import Said
from training.corpus import ToolSet
from training.sources.dates_speech import date_label

STAMP = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::00)?)?")


def unresolved(tool_set: ToolSet) -> ToolSet:
    if today := read_clock(tool_set.system).day or tool_set.today:
        for steps, call, shape in tool_set.last_calls():
            text = " ".join(step.text for step in steps).lower()
            call["arguments"] = _rewritten(call["arguments"], shape, text, today)
    return tool_set


def _rewritten(value: Any, shape: Shape, text: str, today: datetime.date) -> Any:
    if isinstance(value, dict):
        return {key: _rewritten(item, shape.child(key), text, today) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewritten(item, shape.child(0), text, today) for item in value]
    stamp = STAMP.fullmatch(value) if isinstance(value, str) and forms_of(shape) else None
    if not stamp:
        return value
    day = datetime.date.fromisoformat(stamp[1])
    for label in _labels(day, text, today):
        with contextlib.suppress(ValueError):
            if read_phrase(label).day(today) == day:
                return f"{label} {stamp[2]}" if stamp[2] else label
    return value


def _labels(day: datetime.date, text: str, today: datetime.date) -> Iterator[str]:
    """What the text may have called the day, likeliest first."""
    weekday = WEEKDAYS.split()[day.weekday()]
    yield from (
        near for near in sorted(DAYS_AHEAD, key=len, reverse=True) if near in text and near != "tonight"
    )
    if str(day.year) in text:
        yield day.isoformat()
    yield from Said([Turn(text)], "").counts
    if re.search(rf"(?<![\d:])0?{day.day}(?![\d:]| ?[ap]m)", text):
        yield date_label(day, day < today)
    if weekday[:3] in text:
        yield from (f"{which} {weekday}" for which in ("this", "next") if f"{which} {weekday[:3]}" in text)
        yield from (weekday, f"last {weekday}", f"{weekday} next week")
    yield from (near for near in DAYS_AHEAD if near != "tonight")
    yield date_label(day, day < today)
