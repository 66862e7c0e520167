"""Says days, times and lengths in a language, each with the English phrase that labels it."""

import calendar
import datetime
import random
import re
from dataclasses import dataclass
from typing import Any

from needle.values.phrases import DAYS_AHEAD, MONTHS, STEPS, WEEKDAYS, read_phrase

AHEAD = {"near": 30, "weekday": 14, "this": 5, "next": 11, "next_week": 4, "date": 20, "year": 12, "nth": 6}
AHEAD |= {"count": 9, "edges": 2, "this_week": 2}
BEHIND = {"near": 30, "last": 18, "date": 22, "year": 14, "count": 16, "last_week": 4, "this_week": 2}


@dataclass(frozen=True)
class Day:
    text: str
    label: str
    date: datetime.date
    kind: str


def counted(count: int, unit: str) -> str:
    return f"{count} {unit}{'s' * (count != 1)}"


def date_label(date: datetime.date, is_past: bool = False) -> str:
    return f"{'last' if is_past else 'next'} {MONTHS.split()[date.month - 1].title()} {date.day}"


def clock_label(minutes: int, counts_back: bool = False) -> str:
    hour, minute = divmod(minutes, 60)
    return f"{hour + 1:02} minus {60 - minute}" if counts_back else f"{hour:02}:{minute:02}"


def ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def month_edge(today: datetime.date, months: int, day: int) -> datetime.date:
    """That day, or the last one, of the month so many months on."""
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return datetime.date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


class Speaker:
    def __init__(self, words: dict[str, Any], today: datetime.date, chance: random.Random) -> None:
        self.words, self.today, self.chance = words, today, chance

    def say(self, key: str, **parts: Any) -> str:
        return self.fixed(self.chance.choice(self.words[key]).format(**parts))

    def fixed(self, text: str) -> str:
        for wrong, right in self.words["fixes"].items():
            text = text.replace(wrong, right)
        return text

    def unled(self, text: str) -> str:
        return re.sub(self.words.get("lead", "^$"), "", text)

    def day(self, is_past: bool = False, only: tuple[str, ...] = ()) -> Day:
        weights = BEHIND if is_past else AHEAD
        kinds = [k for k in weights if (k in self.words or k == "count") and k in (only or weights)]
        day = self._day(self.chance.choices(kinds, [weights[k] for k in kinds])[0], is_past)
        return self.checked(day) if day else self.day(is_past, only)

    def checked(self, day: Day) -> Day:
        if read_phrase(day.label).day(self.today) != day.date:
            raise ValueError(f"on {self.today}, {day.label} does not resolve to {day.date}")
        return day

    def _day(self, kind: str, is_past: bool) -> Day | None:
        chance, today, sign = self.chance, self.today, -1 if is_past else 1
        if kind == "near":
            near = ["yesterday"] * 4 + ["day before yesterday"] if is_past else ["tomorrow"] * 5
            label = chance.choice(near + ["today"] * 2 + ["day after tomorrow"] * (not is_past))
            text = chance.choice(self.words["near"][label][: 1 if is_past else None])
            return Day(text, label, today + datetime.timedelta(DAYS_AHEAD[label]), kind)
        if kind == "count":
            unit = chance.choice(["day", "day", "week", "week", "month"])
            count = chance.randint(2, 14) if unit == "day" else chance.randint(1, 6)
            date = today + datetime.timedelta(sign * count * (7 if unit == "week" else 1))
            date = month_edge(today, sign * count, today.day) if unit == "month" else date
            return Day(*self.from_now(count, unit, is_past), date, kind)
        if kind == "edges":
            label = chance.choice(list(self.words[kind]))
            months = 12 - today.month if "year" in label else int("next" in label)
            date = month_edge(today, months, 31 if "end" in label else 1)
            return Day(chance.choice(self.words[kind][label]), label, date, kind)
        if kind in ("date", "year", "nth"):
            furthest = chance.choice([500, 500, 4000, 15_000 if is_past else 500])
            ahead = chance.randint(2, {"date": 200, "year": furthest, "nth": 25}[kind])
            return self.on(today + datetime.timedelta(sign * ahead), kind)
        if kind.endswith("_week"):
            ahead = 7 * STEPS[kind.removesuffix("_week")] + chance.randrange(7) - today.weekday()
            return self.on(today + datetime.timedelta(ahead), kind) if sign * ahead > 0 else None
        date = today + datetime.timedelta(sign * chance.randint(1, 6))
        return None if kind == "this" and date.weekday() < today.weekday() else self.on(date, kind)

    def on(self, date: datetime.date, kind: str) -> Day:
        weekday = WEEKDAYS.split()[date.weekday()]
        labels = {"date": date_label(date, date < self.today), "year": str(date), "weekday": weekday}
        labels |= {"nth": f"the {ordinal(date.day)}"}
        labels |= {f"{which}_week": f"{weekday} {which} week" for which in STEPS}
        return Day(self.say(kind, **self.fields(date)), labels.get(kind, f"{kind} {weekday}"), date, kind)

    def fields(self, date: datetime.date) -> dict[str, Any]:
        weekday = self.words["weekdays"].split()[date.weekday()]
        month = self.words["months"].split()[date.month - 1]
        ordinals = self.words.get("ordinals", "- " * 31).split()
        names = {"w": weekday, "w3": weekday[:3], "M": month, "M3": month[:3], "dw": ordinals[date.day - 1]}
        numbers = {"y": date.year, "m": date.month, "d": date.day, "th": ordinal(date.day)}
        return {**names, **numbers, "mm": f"{date:%m}", "dd": f"{date:%d}"}

    def from_now(self, count: int, unit: str, is_past: bool = False) -> tuple[str, str]:
        text, label = self.length(count, unit)
        return self.say("ago" if is_past else "ahead", x=text), f"{label} ago" if is_past else f"in {label}"

    def length(self, count: int, unit: str) -> tuple[str, str]:
        """The words and the label."""
        words, chance, label = self.words, self.chance, counted(count, unit)
        if label in words["lengths"] and chance.random() < 0.6:
            return chance.choice(words["lengths"][label]), label
        if unit == "minute" and count > 60 and count % 60 and chance.random() < 0.6:
            parts = self.length(count // 60, "hour"), (f"{count % 60} {words['units'][unit][1]}", "")
            text = chance.choice(words["and"]).join(part[0] for part in parts)
            return self.fixed(text), f"{parts[0][1]} {counted(count % 60, unit)}"
        if count == 1 and unit in words["one"] and chance.random() < 0.8:
            return words["one"][unit], label
        if unit in words.get("short", {}) and count > 1 and chance.random() < 0.2:
            return f"{count}{chance.choice(words['short'][unit])}", label
        number = self.spelled(count) if count > 1 and chance.random() < 0.35 else count
        return self.fixed(f"{number} {words['units'][unit][count > 1]}"), label

    def spelled(self, number: int) -> str:
        small = self.words["numbers"].split()
        return str(small[number] if number < len(small) else self.words.get("tens", {}).get(number, number))

    def clock(
        self, minutes: int, may_be_bare: bool, must_be_bare: bool = False, is_plain: bool = False
    ) -> tuple[str, str]:
        """The words and the label of a time. A bare one does not say which half of the day it is in."""
        hour, minute = divmod(minutes, 60)
        name = {0: "midnight", 720: "noon"}.get(minutes, "")
        if name in self.words and not must_be_bare and self.chance.random() < 0.6:
            return self.say(name), clock_label(minutes)
        clocks = self.words["clock"]
        patterns = clocks.get(minute, []) + clocks["any"] * bool(minute)
        if minute in (5, 10, 20, 25, 35, 40, 50, 55):
            patterns = patterns + clocks.get("past" if minute < 30 else "to", [])

        def fits(pattern: str) -> bool:
            says_half = bool(re.search("{(ap|part)}", pattern))
            is_clear = says_half or ("{H}" in pattern and hour > 11) or "{HH}" in pattern
            is_odd = (hour % 12 == 0 and "{part}" in pattern) or (
                hour % 12 == 11 and "{n" in pattern and says_half
            )
            is_odd |= (minute < 10 and "w} {mw}" in pattern) or (is_plain and "{n" in pattern)
            is_odd |= is_plain and bool(re.search("past|after|nach|over|{part}$", pattern))
            return not is_odd and (not says_half if must_be_bare else is_clear or may_be_bare)

        twelve, following = hour % 12 or 12, (hour + 1) % 12 or 12
        numbers = {"h": twelve, "n": following, "m": minute, "r": 60 - minute}
        half = self.chance.choice(["{}m"] * 5 + ["{}M", "{}.m."]).format("ap"[hour > 11])
        pattern: str = self.chance.choice([each for each in patterns if fits(each)] or ["{HH}:{MM}"])
        text = pattern.format(
            **numbers,
            **{f"{name}w": self.spelled(number) for name, number in numbers.items()},
            H=hour,
            HH=f"{hour:02}",
            MM=f"{minute:02}",
            ap=half.upper() if "M" in half else half,
            part=self.words["parts"][part_of_day(minutes)],
        )
        return text, clock_label(minutes, counts_back="{n" in pattern)


def part_of_day(minutes: int) -> int:
    return sum(minutes >= hour * 60 for hour in (12, 18, 21))
