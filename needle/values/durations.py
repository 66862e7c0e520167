"""Lengths of time, as people write them and as ISO 8601 does."""

import re
from dataclasses import dataclass
from fractions import Fraction

from needle.values.lazy import regex
from needle.values.numbers import SMALL, TENS, UNITS

# Each unit's spellings, and its size in months, days and seconds.
SIZES = {
    "years?|yrs?|y": (12, 0, 0),
    "months?": (1, 0, 0),
    "weeks?|wks?|w": (0, 7, 0),
    "days?|d": (0, 1, 0),
    "hours?|hrs?|h": (0, 0, 3600),
    "minutes?|mins?|m": (0, 0, 60),
    "seconds?|secs?|s": (0, 0, 1),
}
FRACTIONS = {"half": Fraction(1, 2), "quarter": Fraction(1, 4)}
_SMALL, _DIGITS = SMALL.replace(" ", "|"), r"\d{1,9}(?:\.\d{1,9})?"
_SPELLED = rf"(?:(?:{TENS.replace(' ', '|')})(?:[ -](?:{_SMALL}))?|{_SMALL}|an?|(?:an? )?(?:half|quarter))\b"
PART = regex(
    rf"(?i)(?:,? and |,? )?({_DIGITS}|{_SPELLED})(?:(?<=[fr])(?: of)? an?\b)?( and a half)?[ -]?"
    rf"({'|'.join(SIZES)})(?![a-z])( and a half)?",
    re.ASCII,
)
ISO = regex(r"P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", f"({_DIGITS})"))
STOPWATCH = regex(r"(\d{1,4}):([0-5]\d):([0-5]\d)")


@dataclass(frozen=True)
class Duration:
    """Months and days vary in length, so they are kept apart."""

    months: int = 0
    days: int = 0
    seconds: int = 0

    def isoformat(self) -> str:
        years, months = divmod(self.months, 12)
        hours, minutes, seconds = self.seconds // 3600, self.seconds // 60 % 60, self.seconds % 60
        day, clock = _run((years, months, self.days), "YMD"), _run((hours, minutes, seconds), "HMS")
        return f"P{day}{'T' * bool(clock)}{clock}" if day or clock else "PT0S"


def read_duration(text: str) -> Duration:
    """Raises ValueError unless the whole text is one."""
    text = re.sub(r"(?i)^(for|in) ", "", text.strip())
    if (iso := ISO.fullmatch(text.upper())) and any(iso.groups()):
        return _total([Fraction(count or 0) for count in iso.groups()])
    if watch := STOPWATCH.fullmatch(text):
        return _total([Fraction(count) for count in (0, 0, 0, 0, *watch.groups())])
    duration, end = scan_duration(text, 0)
    if end < len(text):
        raise ValueError(f"{text} is no duration")
    return duration


def scan_duration(text: str, at: int) -> tuple[Duration, int]:
    """The duration in words that starts at `at`, and where it ends."""
    counts, last = [Fraction(0)] * len(SIZES), -1
    while part := PART.match(text, at):
        unit = next(index for index, names in enumerate(SIZES) if re.fullmatch(names, part[3].lower()))
        if unit <= last:
            break
        counts[unit] = _count(part[1].lower()) + FRACTIONS["half"] * bool(part[2] or part[4])
        at, last = part.end(), unit
    if last < 0:
        raise ValueError("no duration starts here")
    return _total(counts), at


def _count(text: str) -> Fraction:
    words = re.split("[ -]", text)
    if text[0].isdigit():
        return Fraction(text)
    return FRACTIONS.get(words[-1]) or Fraction(sum(UNITS.get(word, 1) for word in words))


def _total(counts: list[Fraction]) -> Duration:
    months, days, seconds = (
        sum(count * size for count, size in zip(counts, sizes, strict=True))
        for sizes in zip(*SIZES.values(), strict=True)
    )
    seconds += days % 1 * 86_400
    if months % 1 or seconds % 1:
        raise ValueError("a part of a month or of a second cannot be written")
    return Duration(int(months), int(days), int(seconds))


def _run(counts: tuple[int, int, int], letters: str) -> str:
    """RFC 3339 allows no gap between the first unit and the last."""
    used = [index for index, count in enumerate(counts) if count]
    return "".join(f"{counts[i]}{letters[i]}" for i in range(used[0], used[-1] + 1)) if used else ""
