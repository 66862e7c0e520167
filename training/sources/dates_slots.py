"""The parameters that take one kind of time, and the words and labels that fill them."""

import datetime
import functools
import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from training.sources.dates_speech import Day, Speaker, clock_label, counted, ordinal, part_of_day

Labels = tuple[str, list[Any]]  # the words, and a label for each parameter
LENGTHS = {
    "second": [10, 20, 30, 45, 90],
    "minute": [1, 2, 3, 5, 8, 10, 12, 15, 20, 25, 30, 30, 40, 45, 50, 75, 90, 90, 100, 135, 150],
    "hour": [1, 1, 2, 2, 3, 4, 6, 8, 12, 24, 36, 48],
    "day": [1, 2, 3, 5, 7, 10, 14],
    "week": [1, 2, 3, 4, 6, 8],
}
NAMED_MINUTES = (15, 30, 30, 30, 45, 90, 150)  # as in "half an hour"


@dataclass(frozen=True)
class Filling:
    text: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Slot:
    fields: dict[str, Any]
    say: Callable[[Speaker], Labels]

    def fill(self, speaker: Speaker) -> Filling:
        text, labels = self.say(speaker)
        return Filling(text, dict(zip(self.fields, labels, strict=True)))


def slot(kind: str, ways: dict[str, Any], is_past: bool, chance: random.Random) -> Slot:
    def one(form: str) -> dict[str, Any]:
        return {chance.choice(ways["names"][form]): chance.choice(ways[form])}

    def two(form: str) -> dict[str, Any]:
        names = chance.choice(ways["names"]["days" if form == "date" else "moments"])
        return dict.fromkeys(names, chance.choice(ways[form]))

    name, schema, unit = chance.choice(ways["length"])
    options: dict[str, tuple[dict[str, Any], Callable[..., Labels]]] = {
        "date": (one("date"), _date),
        "time": (one("time"), _time),
        "moment": (one("moment"), _moment),
        "apart": (one("date") | one("time"), _apart),
        "days": (two("date"), _days),
        "period": (two("date"), _period),
        "whole_day": (two("moment"), _whole_day),
        "span": (two("moment"), _span),
        "length": ({name: schema}, functools.partial(_length, unit=unit)),
        "lasting": (one("moment") | {name: schema}, functools.partial(_lasting, unit=unit)),
    }
    fields, say = options[kind]
    if kind in ("date", "moment") and chance.random() < 0.15:
        return Slot(
            dict.fromkeys(fields, chance.choice(ways["own_words"])), lambda s: _own(s, say(s, is_past))
        )
    if kind == "time" and chance.random() < 0.35:
        hour, minute = ({"type": "integer", "minimum": 0, "maximum": most} for most in (23, 59))
        return Slot({"hour": hour, "minute": minute}, _hour_and_minute)
    return Slot(fields, lambda speaker: say(speaker, is_past))


def _own(speaker: Speaker, labels: Labels) -> Labels:
    return labels[0], [speaker.unled(labels[0])]


def _minutes(speaker: Speaker) -> int:
    chance = speaker.chance
    if chance.random() < 0.04:
        return chance.choice([0, 0, 720])  # midnight and noon have names
    minute: int = chance.choice([0] * 7 + [15, 30, 45] * 3 + [*range(5, 60, 5), 35, chance.randrange(60)])
    hour: int = chance.choice([*range(24), *range(5, 23)])
    return hour * 60 + minute


def _at(speaker: Speaker, minutes: int) -> tuple[str, str]:
    """An hour without its half of the day is taken to lie between seven and seven."""
    text, label = speaker.clock(minutes, may_be_bare=420 <= minutes < 1140)
    if speaker.chance.random() < 0.06:
        text = speaker.say("correction", a=speaker.clock(_minutes(speaker), False)[0], b=text)
    return speaker.say("at", t=text), label


def _date(speaker: Speaker, is_past: bool) -> Labels:
    day = speaker.day(is_past)
    if speaker.chance.random() < 0.05:
        return speaker.say("correction", a=speaker.day(is_past).text, b=day.text), [day.label]
    return day.text, [day.label]


def _time(speaker: Speaker, is_past: bool) -> Labels:
    if speaker.chance.random() < 0.15:
        return _soon(speaker, is_past)
    text, label = _at(speaker, _minutes(speaker))
    return text, [label]


def _hour_and_minute(speaker: Speaker) -> Labels:
    text, label = _at(speaker, _minutes(speaker))
    return text, [int(part) for part in label.replace(" minus ", ":-").split(":")]


def _soon(speaker: Speaker, is_past: bool) -> Labels:
    unit = speaker.chance.choice(["minute", "minute", "hour"])
    counts = [count for count in LENGTHS[unit] if unit == "minute" or count < 24]  # a time alone has no day
    text, label = speaker.from_now(speaker.chance.choice(counts), unit, is_past)
    return text, [label]


def _both(speaker: Speaker, day: Day, at: str) -> str:
    return speaker.fixed(
        speaker.chance.choice(speaker.words.get("moment", ["{day} {at}"])).format(day=day.text, at=at)
    )


def _apart(speaker: Speaker, is_past: bool) -> Labels:
    day, minutes, words = speaker.day(is_past), _minutes(speaker), speaker.words
    at, label = _at(speaker, minutes)
    text = _both(speaker, day, at)
    if (
        "joined" in words
        and day.kind in ("near", "weekday")
        and minutes >= 300
        and speaker.chance.random() < 0.3
    ):
        part = words["day_parts"][part_of_day(minutes)]
        clock, label = speaker.clock(minutes, True, must_be_bare=True)
        text = speaker.fixed(words["joined"].format(day=day.text, dp=part, t=clock))
    return text, [day.label, label]


def _moment(speaker: Speaker, is_past: bool) -> Labels:
    draw, minutes = speaker.chance.random(), _minutes(speaker)
    if draw < 0.18:
        return _soon(speaker, is_past)
    if draw < 0.33:
        text, label = _at(speaker, minutes)
        return text, [f"{'last' if is_past else 'next'} {label}"]
    text, labels = _apart(speaker, is_past)
    return text, [" ".join(labels)]


def _days(speaker: Speaker, is_past: bool) -> Labels:
    chance, kind = speaker.chance, speaker.chance.choice(["date", "date", "date", "year"])
    first = speaker.today + datetime.timedelta(chance.randint(25, 180) * (-1 if is_past else 1))
    start, end = speaker.on(first, kind), speaker.on(first + datetime.timedelta(chance.randint(1, 16)), kind)
    if kind == "date" and start.date.month == end.date.month and chance.random() < 0.6:
        last = {"e": end.date.day, "eth": ordinal(end.date.day)}
        return speaker.say("same_month", **speaker.fields(first), **last), [start.label, end.label]
    if not is_past and chance.random() < 0.25:
        start = speaker.day(only=("near",))
        end = speaker.on(speaker.today + datetime.timedelta(chance.randint(3, 6)), "weekday")
    text = speaker.say("days", a=speaker.unled(start.text), b=speaker.unled(end.text))
    return text, [start.label, end.label]


def _period(speaker: Speaker, is_past: bool) -> Labels:
    words, chance = speaker.words, speaker.chance
    if is_past and "recent" in words and chance.random() < 0.3:
        text, label = speaker.length(chance.choice([2, 3, 7, 14, 30]), chance.choice(["day", "day", "week"]))
        return speaker.say("recent", x=text), [f"{label} ago", "today"]
    period = chance.choice([each for each in words["periods"] if ("next" if is_past else "last") not in each])
    return words["periods"][period], [f"start of {period}", f"end of {period}"]


def _whole_day(speaker: Speaker, is_past: bool) -> Labels:
    text, labels = (_period if speaker.chance.random() < 0.3 else _date)(speaker, is_past)
    return text, [f"{labels[0]} 00:00", f"{labels[-1]} 23:59"]


def _span(speaker: Speaker, is_past: bool) -> Labels:
    chance, day = speaker.chance, speaker.day(is_past)
    start, draw = chance.randint(16, 40) * 30, chance.random()
    length = chance.choice([30, 60, 60, 90, 120, 180]) if draw < 0.8 else 60
    labels = [clock_label(at) for at in (start, start + length)]
    if draw < 0.5:
        first, last = (speaker.clock(t, 420 <= t < 1140, is_plain=True)[0] for t in (start, start + length))
        text = _both(speaker, day, speaker.say("between", a=first, b=last))
    else:
        at, labels[0] = _at(speaker, start)
        text = _both(speaker, day, at)
    if 0.5 <= draw < 0.8:
        words, _ = speaker.length(length, "minute") if length % 60 else speaker.length(length // 60, "hour")
        text += " " + speaker.say("for", x=words)
    return text, [f"{day.label} {label}" for label in labels]


def _length(speaker: Speaker, is_past: bool, unit: str, among: str = "") -> Labels:
    """A number in the parameter's own unit stays a number. Code converts any other."""
    units = among or "minute minute minute hour hour day week" + " second" * ("second" in unit)
    spoken = speaker.chance.choice(units.split())
    count = speaker.chance.choice(
        [n for n in LENGTHS[spoken] if unit != "hour" or spoken != "minute" or n % 15 == 0]
    )
    if spoken == "minute" and speaker.chance.random() < 0.4:
        count = speaker.chance.choice(NAMED_MINUTES)
    text, label = speaker.length(count, spoken)
    smaller = [each for each in itertools.takewhile(spoken.__ne__, LENGTHS) if each in units]
    if smaller and count < 10 and speaker.chance.random() < 0.25:
        words, more = speaker.length(speaker.chance.randint(2, 6), speaker.chance.choice(smaller))
        text, label = speaker.chance.choice(speaker.words["and"]).join([text, words]), f"{label} {more}"
    return speaker.say("for", x=text), [count if label == counted(count, unit) else label]


def _lasting(speaker: Speaker, is_past: bool, unit: str) -> Labels:
    (text, start), (words, length) = _apart(speaker, is_past), _length(speaker, is_past, unit, "minute hour")
    return f"{text} {words}", [" ".join(start), *length]
