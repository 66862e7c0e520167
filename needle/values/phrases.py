"""Dates and times as people write them, read strictly: what is not understood is not guessed at."""

import calendar
import contextlib
import datetime
import re
from dataclasses import dataclass

from needle.values.durations import Duration, scan_duration
from needle.values.lazy import regex
from needle.values.zones import ZONE

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1}
DAYS_AHEAD |= {"day after tomorrow": 2, "day before yesterday": -2}
STEPS = {"last": -1, "this": 0, "next": 1}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def _names(names: str, *others: str) -> str:
    return "|".join([*names.split(), *others, *(name[:3] for name in names.split())])


_MONTH, _DAY = rf"(?P<m>{_names(MONTHS, 'sept')})\b\.?", r"(?P<d>\d\d?)(?:st|nd|rd|th)?(?![\d:])"
_YEAR = r"(?:,?[ -](?P<y>\d{4})(?![\d:]))?"
_WHICH, _WEEKDAY = "(?P<which>this|next|last)", rf"(?P<weekday>{_names(WEEKDAYS, 'tues', 'thurs')})\b"
_EDGE = r"(?P<edge>start|beginning|end) of"
DATES = (
    r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)(?!\d)日?",
    r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
    r"(?P<either>(?P<d>\d\d?)[-/](?P<m>\d\d?))[-/](?P<y>\d{4})(?!\d)",
    r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})(?!\d)",
    rf"(?:{_WHICH} )?{_MONTH} (?:the )?{_DAY}{_YEAR}",
    rf"{_DAY}\.?[ -](?:of )?{_MONTH}{_YEAR}",
)
CLOCK = (
    r"(?P<h>\d\d?)(?=:\d\d|\s?[ap]\.?m\b)(?::(?P<min>\d\d)(?::(?P<s>\d\d)(?P<part>\.\d{1,9})?)?)?(?!\d)"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?|(?P<noon>noon|midday)\b"
)
BEFORE_THE_HOUR = r"(?P<h>\d\d) minus (?P<less>\d\d?)\b"  # the model's words for "ten to eight"
# In the order in which they are tried.
PARTS = [
    (kind, regex(pattern, re.IGNORECASE))
    for kind, pattern in (
        *(("date", date) for date in DATES),
        ("time", rf"(?:(?P<which>next|last) )?(?:{CLOCK})"),
        ("time", rf"(?:(?P<which>next|last) )?{BEFORE_THE_HOUR}"),
        ("period", rf"{_EDGE} (?:the |{_WHICH} )?(?P<unit>week|month|quarter|year)\b"),
        ("period", rf"{_WEEKDAY} (?:of )?{_WHICH} (?P<unit>week)\b"),
        ("period", rf"{_WHICH} (?P<unit>week),? (?:on )?{_WEEKDAY}"),
        ("month", rf"{_EDGE} (?:{_WHICH} )?{_MONTH}{_YEAR}"),
        ("nth", r"(\d\d?)(?:st|nd|rd|th)\b"),
        ("weekday", rf"(?:{_WHICH} )?{_WEEKDAY}(?:\.(?= \w))?"),
        ("near", rf"({'|'.join(DAYS_AHEAD)})\b"),
        ("now", r"(?:right )?now\b"),
        ("zone", ZONE),
        ("year", r"\d{4}(?![\d:-])"),  # after the time, as `date` prints it
    )
]
DAY_PARTS = {"date", "near", "now", "period", "month", "nth"}
BETWEEN = regex(r"(?i)(?:[ \t,()\[\]]|(?<=\d)T(?=\d)|(?:at|on|the)\b|(?<= )[-–] ){0,12}")
AHEAD, BEHIND = regex(r"(?i)in "), regex(r"(?i) (ago|from now)\b")


@dataclass(frozen=True)
class Now:
    day: datetime.date
    time: datetime.time | None  # unknown if the system text gives some other day, and no time
    zone: datetime.tzinfo | None  # None is this machine's


@dataclass
class Phrase:
    """The parts that a text has."""

    end: int = 0
    dates: tuple[tuple[int, int], ...] = ()  # each reading, as month and day
    year: int | None = None
    weekday: int | None = None
    which: str = ""  # "this", "next" or "last"
    nth: int | None = None  # a day of the month, with no month
    period: str = ""  # "week", "month", "quarter" or "year", of which it names an edge or a weekday
    edge: str = ""  # "start" or "end"
    days_ahead: int | None = None
    count: Duration | None = None  # from now; negative for the past
    time: datetime.time | None = None
    is_twelve_hour: bool = False  # the time may be in either half of the day
    zones: tuple[str, ...] = ()

    def days(self, year: int) -> list[datetime.date]:
        """The readings of its date that exist, and that fall on its weekday."""
        days = set()
        for month, day in self.dates:
            with contextlib.suppress(ValueError):
                first = datetime.date(year, month, 1)
                days.add(_months_on(first, 0, day) if self.edge else first.replace(day=day))
        return sorted(day for day in days if self.weekday in (None, day.weekday()))

    def day(self, today: datetime.date) -> datetime.date | None:
        """The day that it names, if any. Raises ValueError unless that is one day."""
        if self.dates and (self.year is not None or self.which in ("", "this")):
            (day,) = self.days(today.year if self.year is None else self.year)
            if self.year is None and day < today and not self.which:
                raise ValueError("it may be this year's or the next")
            return day
        if self.dates or self.nth:
            return self._nearest(today)
        if self.period:
            return self._in_period(today)
        if self.count:
            return _months_on(today, self.count.months, today.day) + datetime.timedelta(self.count.days)
        if self.days_ahead is not None:
            day = today + datetime.timedelta(self.days_ahead)
            if self.weekday not in (None, day.weekday()):
                raise ValueError("it falls on another weekday")
            return day
        if self.weekday is None:
            return None
        ahead = (self.weekday - today.weekday()) % 7
        if not ahead and not self.which:
            raise ValueError("it may be today or in a week")
        return today + datetime.timedelta({"last": ahead - 7, "next": ahead or 7}.get(self.which, ahead))

    def _nearest(self, today: datetime.date) -> datetime.date:
        """The next such day, or for "last" the latest."""
        if self.nth:
            days = [_months_on(today, months, self.nth) for months in range(-2, 3)]
            days = [day for day in days if day.day == self.nth and self.weekday in (None, day.weekday())]
        else:
            days = [day for year in range(today.year - 1, today.year + 2) for day in self.days(year)]
        if self.which == "last":
            return max(day for day in days if day <= today)
        return min(day for day in days if day >= today)

    def _in_period(self, today: datetime.date) -> datetime.date:
        step, is_end = STEPS.get(self.which, 0), self.edge == "end"
        if self.period == "week":
            return today + datetime.timedelta(7 * step - today.weekday() + (self.weekday or 6 * is_end))
        size = MONTHS_IN[self.period]
        first = size * step - (today.month - 1) % size
        return _months_on(today, first + size - 1, 31) if is_end else _months_on(today, first, 1)


def _months_on(today: datetime.date, months: int, day: int) -> datetime.date:
    """That day of the month so many months on, or its last."""
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return datetime.date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


def read_phrase(text: str) -> Phrase:
    """Raises ValueError unless the whole text is a date, a time or both."""
    phrase = scan_phrase(text := text.strip())
    if not phrase.end or text[phrase.end :].strip(".)]"):
        raise ValueError(f"{text} is no date or time")
    return phrase


def scan_phrase(text: str, at: int = 0) -> Phrase:
    """As much as can be read from `at` on."""
    phrase, seen = Phrase(end=at), set[str]()
    while between := BETWEEN.match(text, phrase.end):
        at, names_day = between.end(), bool(seen & {*DAY_PARTS, "count"})
        if not names_day and "weekday" not in seen and _scan_count(phrase, text, at):
            seen.add("count")
            continue
        ruled_out = (seen - {"zone"}) | (DAY_PARTS if names_day else set())
        if seen & {"count", "period"}:
            ruled_out.add("weekday")
        if not phrase.dates or phrase.year is not None:
            ruled_out.add("year")
        if len(phrase.zones) > 2 or (phrase.time is None and text[at : at + 1] in "+-"):
            ruled_out.add("zone")
        found = ((kind, pattern.match(text, at)) for kind, pattern in PARTS if kind not in ruled_out)
        kind, match = next((each for each in found if each[1]), ("", None))
        if not match:
            break
        try:
            _take(phrase, kind, match)
        except ValueError:  # such as 25:61
            break
        phrase.end = match.end()
        seen.add(kind)
    if phrase.time and phrase.time.hour < 12 and re.search(r"(?i)tonight", text[: phrase.end]):
        phrase.is_twelve_hour = True  # or else it is tomorrow already
    return phrase


def _scan_count(phrase: Phrase, text: str, at: int) -> bool:
    ahead = AHEAD.match(text, at)
    try:
        count, end = scan_duration(text, ahead.end() if ahead else at)
    except ValueError:
        return False
    behind = BEHIND.match(text, end)
    if behind and behind[1].lower() == "ago":
        count = Duration(-count.months, -count.days, -count.seconds)
    if ahead or behind:
        phrase.count, phrase.end = count, behind.end() if behind else end
    return bool(ahead or behind)


def _take(phrase: Phrase, kind: str, match: re.Match[str]) -> None:
    named = {name: text.lower() for name, text in match.groupdict().items() if text}
    phrase.which = named.get("which", phrase.which)
    phrase.edge = named.get("edge", phrase.edge).replace("beginning", "start")
    if "weekday" in named:
        phrase.weekday = _index(WEEKDAYS, named["weekday"])
    match kind:
        case "period":
            phrase.period = named["unit"]
        case "month":
            phrase.dates = ((_index(MONTHS, match["m"]) + 1, 31 if phrase.edge == "end" else 1),)
            phrase.year = int(match["y"]) if match["y"] else None
        case "nth":
            phrase.nth = datetime.date(2000, 1, int(match[1])).day
        case "date":
            month = int(match["m"]) if match["m"].isdigit() else _index(MONTHS, match["m"]) + 1
            date = month, int(match["d"])
            phrase.dates = (date, date[::-1]) if match.groupdict().get("either") else (date,)
            phrase.year = int(match["y"]) if match["y"] else None
        case "time" if "less" in named:
            phrase.time = before_the_hour(int(match["h"]), int(match["less"]))
        case "time":
            hour = int(match["h"] or 12)
            if match["half"] and hour <= 12:
                hour = hour % 12 + 12 * (match["half"].lower() == "p")
            part = int(f"{(match['part'] or '.')[1:7]:0<6}")
            phrase.time = datetime.time(hour, int(match["min"] or 0), int(match["s"] or 0), part)
            phrase.is_twelve_hour = len(match["h"] or "") == 1 and not match["half"] and hour > 0
        case "near":
            phrase.days_ahead = DAYS_AHEAD.get(match[1].casefold())
        case "now":
            phrase.count = Duration()
        case "zone":
            phrase.zones += (match[0].strip(),)
        case "year":
            phrase.year = int(match[0])


def before_the_hour(hour: int, minutes: int) -> datetime.time:
    """Raises ValueError unless it is at most half an hour before an hour of the day."""
    if not (0 < hour <= 24 and 0 < minutes <= 30):
        raise ValueError(f"{minutes} minutes before {hour} is no time of day")
    return datetime.time(hour - 1, 60 - minutes)


def _index(names: str, name: str) -> int:
    return [each[:3] for each in names.split()].index(name[:3].casefold())
