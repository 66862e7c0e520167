"""Periods that end before they start."""

import contextlib
import datetime
from collections.abc import Iterator
from typing import Any

from needle.notation.syntax import ArgumentPath
from needle.values.units import name_words

# The words by which a parameter's name says that it ends a period, with those of its start.
STARTS = {
    "end": ("start", "begin"),
    "ends": ("starts", "begins"),
    "until": ("since", "from"),
    "max": ("min",),
    "out": ("in",),
    "checkout": ("checkin",),
}


def early_ends(values: dict[ArgumentPath, Any]) -> Iterator[ArgumentPath]:
    """Only dates count: a time of day may be on the next day. `from` and `to` may move a thing back."""
    named = {
        (path[:-1], *name_words(str(path[-1])).split()): (path, value)
        for path, value in values.items()
        if isinstance(value, str) and value[4:5] == "-"
    }
    for name, (path, end) in named.items():
        for at, word in enumerate(name[1:], 1):
            starts = (named.get((*name[:at], other, *name[at + 1 :])) for other in STARTS.get(str(word), ()))
            if any(start and _is_before(end, start[1]) for start in starts):
                yield path


def _is_before(end: str, start: str) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        last, first = map(datetime.datetime.fromisoformat, (end, start))
        if first.tzinfo and last.tzinfo:
            return last < first
        return last.date() < first.date()  # two local times may be in different zones
    return False
