"""NLU++ (PolyAI-LDN/task-specific-datasets, CC BY 4.0): banking and hotel requests, with their dates."""

import datetime
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.suites.mention import Mention
from training import kept_out

NOW = datetime.datetime(2022, 3, 15, 9)  # what its values are relative to
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = rf"(the )?(\d\d?\w* (of )?{_MONTH}|{_MONTH} (the )?\d\d?(st|nd|rd|th)?)"
# Its values were worked out by a program, which guesses at "the 3rd", "last week" and "at 5".
_FIXED = rf"today|tomorrow|yesterday|\w+ (days?|weeks?) ago|in \w+ (days?|weeks?)|{_DAY},? \d{{4}}"
_AHEAD = rf"{_DAY}|(mon|wednes|thurs|fri|satur|sun)day"
_CLOCK = r"\d.*([ap]\.?m\.?|morning|afternoon|evening)|(1[3-9]|2\d)[:.]\d\d|.* (minutes|hours) ago"
_PLANS = {"appointment", "make_open_apply_setup_get_activate"}


def read(shared: Path) -> Iterator[Mention]:
    """The kept-out requests whose dates and times all have one reading."""
    for domain in ("banking", "hotels"):
        for fold in kept_out.NLUPP_FOLDS:
            for row in json.loads((shared / f"public_data/nlupp/{domain}/fold{fold}.json").read_bytes()):
                is_plan = domain == "hotels" or not _PLANS.isdisjoint(row.get("intents", ()))
                slots = sorted(row.get("slots", {}).items())
                found = {name: _value(slot, is_plan) for name, slot in slots if name[:4] in ("date", "time")}
                if None not in found.values() and (whole := _combine(list(found.values()), list(found))):
                    yield Mention(row["text"], "en", NOW, whole[0], (whole[1],))


def _value(slot: dict[str, Any], is_plan: bool) -> datetime.date | datetime.time | None:
    words, value = slot["text"].lower(), slot.get("value") or {}
    if "hour" in value:
        return datetime.time(**value) if re.fullmatch(_CLOCK, words) else None
    if "day" not in value:
        return None
    day = datetime.date(**value)
    is_ahead = is_plan and day > NOW.date() and day.year == NOW.year and re.fullmatch(_AHEAD, words)
    return day if is_ahead or re.fullmatch(_FIXED, words) else None


def _combine(values: list[Any], names: list[str]) -> tuple[str, Any] | None:
    kinds = [name[:4] for name in names]
    if len(kinds) == 1:
        return kinds[0], values[0]
    if kinds == ["date", "time"]:
        return "datetime", datetime.datetime.combine(*values)
    if names == ["date_from", "date_to"] and values[0] < values[1]:
        return "range", tuple(values)
    return None
