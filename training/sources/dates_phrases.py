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
from needle.values.numbers import in_each_language, numbers_in
from needle.values.phrases import DAYS_AHEAD, STEPS, WEEKDAYS, read_phrase
from needle.values.said import Said
from training.corpus import ToolSet
from training.sources.dates import load
from training.sources.dates_speech import counted, date_label, ordinal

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
    """What the text, in any of the generator's languages, may have called the day, likeliest first."""
    languages, ahead = load("wordings").values(), (day - today).days
    weekday, numbers = WEEKDAYS.split()[day.weekday()], numbers_in(" ".join(in_each_language(text)))
    for words in languages:
        yield from (label for label, names in words["near"].items() if any(name in text for name in names))
    if str(day.year) in text:
        yield day.isoformat()
    yield from Said([Turn(text)], "").counts
    ordinals = load("wordings")["en"]["ordinals"].split()
    if re.search(rf"(?<![\d:])0?{day.day}(?![\d:]| ?[ap]m)|{ordinals[day.day - 1].replace('-', '.')}", text):
        months = "|".join(words["months"].split()[day.month - 1][:3].lower() for words in languages)
        if not re.search(rf"\b(?:{months})|月|\d[-/.] ?\d", text):
            yield f"the {ordinal(day.day)}"
        yield date_label(day, day < today)
    if _names_weekday(text, [words["weekdays"].split()[day.weekday()].lower() for words in languages]):
        for week in (f"{which} week" for which in STEPS):
            if any(words["periods"].get(week, week).lower() in text for words in languages):
                yield f"{weekday} {week}"
        yield from (f"{which} {weekday}" for which in ("this", "next") if f"{which} {weekday[:3]}" in text)
        yield from (weekday, f"last {weekday}", f"{weekday} next week", f"{weekday} last week")
    for unit, size in ("week", 7), ("day", 1):
        is_named = any(name.lower() in text for words in languages for name in words["units"][unit])
        if is_named and ahead % size == 0 and (count := abs(ahead) // size) in numbers:
            yield f"in {counted(count, unit)}" if ahead > 0 else f"{counted(count, unit)} ago"
    yield from (near for near in DAYS_AHEAD if near != "tonight")
    yield date_label(day, day < today)


def _names_weekday(text: str, names: list[str]) -> bool:
    """In full or cut short. Chinese numbers its weekdays."""
    patterns = (rf"[周期拜]{name}" if len(name) == 1 else rf"\b(?:{name[:3]}|{name[:2]}\b)" for name in names)
    return any(re.search(pattern, text) for pattern in patterns)
