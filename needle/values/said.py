"""What a conversation says of a moment: its time zone, and whether it counts from now."""

import contextlib
import datetime
import functools
import json
import re

from needle.protocol import Turn
from needle.values.durations import PART, Duration
from needle.values.lazy import regex
from needle.values.numbers import numbers_in
from needle.values.phrases import CLOCK, DAYS_AHEAD, MONTHS, WEEKDAYS, scan_phrase
from needle.values.zones import NAME, OFFSET, Zone, read_zone

STAMP = regex(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)")
NAMED_ZONE = regex(rf"(?i)\b(?=UTC|GMT){OFFSET}|(?<![a-z])(?!z\b|wet\b|(?-i:est\b)(?<!m est)){NAME}")
# "Tokyo time", "3pm eastern", "their time": a zone, but not one that code can look up.
VAGUE_ZONE = regex(
    r"(?i)(?:\d|[ap]\.?m\.?|noon|midnight) \(?(?:in )?(?:eastern|central|mountain|pacific"
    r"|(?!(?:my|our|local|the|on|this|that|next|every|each|for|to|at|about|and|it|is|in)\b)"
    r"[a-z']+(?: (?-i:[A-Z])[a-z]+)? time)\b"
)
COUNT = regex(r"(?i)\bin (?=\S)|\b(?<![.,:-])(?=\w(?:\S{0,12} ){2,8}(?:ago|from now)\b)")
PART_OF_DAY = regex(r"(?i)(?:morning|noon|evening|night)\b")
OTHER_TIMES = regex(
    rf"(?i)\b(?:{'|'.join([*DAYS_AHEAD, *MONTHS.split(), *WEEKDAYS.split()])}|morning|afternoon|evening"
    rf"|midnight|at \d+|\d+(?:st|nd|rd|th)|\d{{4}}-\d\d-\d\d)\b|\b(?:{CLOCK})"
    r"|\b(?:second|minute|min|hour|day|week)s? (?:before|after|earlier|later)\b"
)


class Said:
    def __init__(self, turns: list[Turn], system: str) -> None:
        self._turns, self._system = turns, system
        self.request = next((turn.input for turn in reversed(turns) if turn.input), "")

    @functools.cached_property
    def counts(self) -> list[str]:
        """The request's phrases that count from now, such as "in two hours"."""
        request, end, found = self.request, 0, []
        for start in COUNT.finditer(request):
            text = request[start.start() : start.start() + 100]
            if start.start() >= end and (phrase := scan_phrase(text)).count not in (None, Duration()):
                found.append(text[: phrase.end])
                end = start.start() + phrase.end
        return found

    @functools.cached_property
    def _numbers_in_results(self) -> set[float]:
        return numbers_in(self._turns[-1].results or "")

    def has(self, words: str) -> bool:
        return any(words.casefold() in text.casefold() for text, _ in self._texts())

    def gives_hour(self, hour: int) -> bool:
        return _has_hour(self.request, hour)

    def results_give(self, time: datetime.time) -> bool:
        return f"{time:%H:%M}" in (self._turns[-1].results or "")

    def results_have(self, number: float) -> bool:
        return abs(number) in self._numbers_in_results

    def is_only_time(self, phrase: str) -> bool:
        return not OTHER_TIMES.search(self.request.replace(phrase, " "))

    def zone_of(self, wall: datetime.datetime, written: tuple[str, ...], home: Zone, is_named: bool) -> Zone:
        """The zone that `wall` is meant in. Raises ValueError if that is unclear.

        `home` is the user's zone or, if `is_named`, one that the call names.
        The model adds and drops a Z as it likes, so the zone is that of the newest text that has the time.
        """
        own = wall.replace(tzinfo=read_zone(written[0])) if written else None
        request, has_foreign_times = self.request, False
        for text, is_users in self._texts():
            stamps = _stamps(text)
            has_foreign_times |= any(s.utcoffset() != s.astimezone(home).utcoffset() for s in stamps)
            same = [stamp for stamp in stamps if stamp.replace(tzinfo=None) == wall]
            if own and own.tzinfo and own in stamps:
                return own.tzinfo
            if same:
                return same[0].tzinfo
            if is_users and _has_hour(text, wall.hour):
                return _spoken_zone(text, home, is_named)
            if is_users and own and _has_hour(text, own.astimezone(home).hour):  # the model converted it
                return own.tzinfo
        if has_foreign_times and not PART_OF_DAY.search(request):
            raise ValueError("it may follow a time that was given in another zone")
        return _spoken_zone(request, home, is_named)

    def _texts(self) -> list[tuple[str, bool]]:
        """Newest first, each with whether the user wrote it."""
        texts = [(self._system, False)]
        for turn in self._turns:
            texts += [(turn.results or "", False), (turn.input, True), (json.dumps(turn.calls), False)]
        return texts[::-1]


def _stamps(text: str) -> list[datetime.datetime]:
    stamps = []
    for stamp in STAMP.findall(text):
        with contextlib.suppress(ValueError):
            stamps.append(datetime.datetime.fromisoformat(stamp))
    return stamps


def _has_hour(text: str, hour: int) -> bool:
    return not numbers_in(PART.sub(" ", text).lower()).isdisjoint({hour, hour % 12 or 12})


def _spoken_zone(text: str, home: Zone, is_named: bool) -> Zone:
    names = {name[0] for name in NAMED_ZONE.finditer(text)}
    if len(names) > 1 or (not names and not is_named and VAGUE_ZONE.search(text)):
        raise ValueError("the request's time zone is unclear")
    if not names:
        return home
    name = names.pop()
    # People say EST all year round, and mean the clocks of the east.
    return read_zone(f"{name[0]}T".upper() if re.fullmatch(r"(?i)[EP]ST", name) else name)
