"""What a system text says of the present: the date, the time and the time zone. See docs/dates.md."""

import collections
import datetime
import functools
import itertools
import operator
import re
from dataclasses import dataclass
from typing import TypeVar

from needle.errors import InputError
from needle.values.lazy import regex
from needle.values.phrases import Now, Phrase, scan_phrase
from needle.values.zones import Zone, read_zone

T = TypeVar("T")
NEAR = 200  # characters around a label that say what it belongs to

_WHAT = r"(?:date|time|day)(?:(?: and | & |[ _/]?)(?:date|time))?"
# A firm label can only mean the present. A bare one may also be a field of an event or a mail.
LABEL = regex(
    r"(?i)\b(?=[cdilnt])(?:"
    rf"(?P<firm>(?:current[ _]?(?:local )?|today(?:['’]?s)?[ _]){_WHAT}|{_WHAT} (?:now|today)|today|now)"
    r"|(?P<bare>(?:local )?(?:date(?:(?: and |[ _/]?)time)?|time))"
    r"|(?P<zone>(?:(?:current|local)[ _])?time[ _-]?zone|tz)"
    r")(?:[*\"]{0,2}[ \t]*(?P<colon>[:=])|,? (?:it )?is\b:?)[ \t*\"']*"
    r"|\bit(?: is|['’]s) (?:now |currently |(?=\w+day, ))"
)
TRAINED_FORM = regex(r"date: \d{4}-\d\d-\d\d [A-Z][a-z]{2}\b")
FIELD_END = regex(r"[;\n]+")
FIELD_START = regex(r"(?:[;|]|[.,] )[ \t]*$|^[-*•#\s]*$")
SENTENCE_START = regex(r"(?i)(?:^|\. |\band )the $")
ZONE_START = regex(r"(?i)(?:^|[;|.,(\"]|\b(?:the|my|your|user['’]?s?|default|and))[-*•#\s]*$")
SUPPOSED = regex(r"(?i)\b(?:if|when|unless|whether)\b[^.;,:]*$|\b(?:suppose\b|example\b|e\.g\.)[^.;]*$")
WORDS = "(words)"  # stands for the key of a field that has none
KEY = regex(r"[-*•\s]*([^\W\d][\w ]{0,30}?)\**\s*[:=]")
RECORD_KEYS = {"event", "title", "subject", "from", "summary", "meeting", "appointment", "invoice", "order"}
LOOKS_LIKE_A_DATE = regex(r"(?:\w+,? )?(?:\d\d?\.? (?:de )?\w+\.? (?:de )?\d{4}|\d\d?[-/.]\d\d?[-/.]\d\d)\b")
HOW = "write it as YYYY-MM-DD"


@dataclass(frozen=True)
class Stated:
    day: datetime.date | None = None
    time: datetime.time | None = None
    zone: Zone = None
    has_date_fact: bool = False  # the day is written as the tuned model was trained on it
    rest: str = ""  # the text without its date and time

    def now(self) -> Now:
        """The machine's clock supplies what is not stated."""
        clock = datetime.datetime.now(self.zone).replace(microsecond=0)
        day = self.day or clock.date()
        return Now(day, self.time or (clock.time() if day == clock.date() else None), self.zone)


@dataclass(frozen=True, eq=False)
class Fact:
    """A label, and the date, time or zone that follows it."""

    kind: str
    label: re.Match[str]
    phrase: Phrase
    text: str
    is_firm: bool
    is_loose: bool  # it is in a list, or other words follow it
    before: str  # the keys of the fields beside it
    after: str


@functools.lru_cache(8)
def read_clock(system: str) -> Stated:
    try:
        return _read(system)
    except (ValueError, OverflowError) as error:
        raise InputError(f"in the system text, {error}") from error


def _read(system: str) -> Stated:
    found = [fact for label in LABEL.finditer(system) if (fact := _fact(label))]
    dates = _of_the_present([fact for fact in found if fact.kind == "date"])
    named = _of_the_present([fact for fact in found if fact.kind == "zone"])
    other_days = {fact for fact in found if fact.kind == "date"}.difference(dates)
    times = [
        fact
        for last, fact in zip([None, *found], found, strict=False)
        if fact.kind == "time" and (fact.is_firm or fact.before != "date" or last not in other_days)
    ]
    facts = sorted(dates + _of_the_present(times), key=lambda fact: fact.label.start())

    day = _only("dates", {_day(fact): fact.text for fact in dates})
    clocks = {fact.phrase.time: fact.text for fact in facts if fact.phrase.time}
    _only("times", {(time.hour, time.minute): text for time, text in clocks.items()})
    time = max(clocks, default=None)
    attached = [fact.phrase.zones for fact in facts if fact.phrase.zones]
    # Programs write the present with a Z wherever their user is.
    spellings = [fact.phrase.zones for fact in named] or [zones for zones in attached if zones != ("Z",)]
    zone = _only("time zones", {_zone(zones): zones[0] for zones in spellings})
    if day and time and attached and (attached[0] == ("Z",) or (named and attached[0][0][:1] in "+-UG")):
        moment = datetime.datetime.combine(day, time, _zone(attached[0])).astimezone(zone)
        day, time = moment.date(), moment.time()

    starts, ends = [fact.label.start() for fact in facts], [fact.phrase.end for fact in facts]
    kept = [system[end:start] for end, start in zip([0, *ends], [*starts, len(system)], strict=True)]
    rest = " ".join([*kept, *(name for zones in attached for name in zones if name[0].isalpha())])
    return Stated(day, time, zone, any(_is_date_fact(fact, day) for fact in dates), rest)


def _fact(label: re.Match[str]) -> Fact | None:
    system, at = label.string, label.end()
    paragraph = system[max(0, label.start() - NEAR) : label.start()].rpartition("\n\n")[2]
    lead = paragraph.rpartition("\n")[2]
    keys = [_key(field) for field in FIELD_END.split(paragraph)[::-1] if field.strip("-*•# \t")]
    is_in_record = not RECORD_KEYS.isdisjoint(itertools.takewhile(lambda key: key != WORDS, keys))
    if not _speaks_of_now(label, lead, is_in_record and not TRAINED_FORM.match(system, label.start())):
        return None
    prefix = "UTC" * bool(label["zone"] and system.startswith(("+", "-"), at))
    phrase = scan_phrase(prefix + system[at : at + NEAR])
    phrase.end += at - len(prefix)
    unread = None if phrase.dates else LOOKS_LIKE_A_DATE.match(system, at)
    kind = "zone" if label["zone"] else "date" if phrase.dates or unread else "time"
    if not {"zone": phrase.zones, "date": True, "time": phrase.time}[kind]:
        return None
    end = unread.end() if unread else phrase.end
    tail, following, *_ = [*FIELD_END.split(system[end : end + NEAR]), ""]
    has_words = bool(re.match(r"[-–:,(\s]+\w", tail))
    if has_words and phrase.year is None and re.fullmatch(r"(?i)(today|now)\W+", label[0]):
        return None  # "Today: 10:00 dentist"
    is_firm = not label["bare"] and not (label["zone"] and label["colon"])
    is_loose = has_words or is_in_record or bool(re.match(r"\s|[-*•]\s|.*, $", lead))
    return Fact(kind, label, phrase, system[at:end], is_firm, is_loose, "".join(keys[:1]), _key(following))


def _speaks_of_now(label: re.Match[str], lead: str, is_in_record: bool) -> bool:
    """`lead` is the line up to the label."""
    if SUPPOSED.search(lead):
        return False
    if not label["bare"] and not label["zone"]:
        ends_a_key = label["colon"] and (label["firm"] or "").lower().endswith(("today", "now"))
        return not ends_a_key or bool(FIELD_START.search(lead))  # as in "Next bus now: 10:15"
    opening = ZONE_START if label["zone"] else FIELD_START if label["colon"] else SENTENCE_START
    return not is_in_record and bool(opening.search(lead))


def _key(field: str) -> str:
    key = KEY.match(field)
    return key[1].lower() if key else WORDS * bool(field.strip())


def _of_the_present(facts: list[Fact]) -> list[Fact]:
    """Leaves out the bare facts that repeat as the entries of a list do, or that a firm one outranks."""
    firm, bare = [fact for fact in facts if fact.is_firm], [fact for fact in facts if not fact.is_firm]
    if len({fact.text for fact in bare}) > 1:
        for neighbour in map(operator.attrgetter, ("before", "after")):
            counts = collections.Counter(map(neighbour, bare))
            bare = [
                fact for fact in bare if neighbour(fact) in ("", fact.kind) or counts[neighbour(fact)] == 1
            ]
    plain = [fact for fact in bare if not fact.is_loose]
    if firm:
        return firm + [fact for fact in plain if fact.label[0].islower()]
    return plain or [fact for fact in bare if len(bare) == 1 and _is_clear(fact)]


def _is_clear(fact: Fact) -> bool:
    return fact.kind != "date" or len(fact.phrase.days(fact.phrase.year or 0)) == 1


def _day(fact: Fact) -> datetime.date:
    phrase = fact.phrase
    if phrase.year is None:
        raise ValueError(f'the date "{fact.text}" {"has no year" if phrase.dates else "is unclear"}; {HOW}')
    days = phrase.days(phrase.year)
    if len(days) > 1:
        raise ValueError(f'the date "{fact.text}" could be {days[0]} or {days[1]}; {HOW}')
    if not days:
        problem = "does not exist" + ", or falls on another weekday" * (phrase.weekday is not None)
        raise ValueError(f'the date "{fact.text}" {problem}; correct it')
    return days[0]


def _zone(spellings: tuple[str, ...]) -> Zone:
    """Of several spellings of one zone, a place says the most, and an abbreviation the least."""
    return read_zone(max(spellings, key=lambda text: ("/" in text, text[-1].isdigit())))


def _only(what: str, readings: dict[T, str]) -> T | None:
    if len(readings) > 1:
        first, second, *_ = readings.values()
        raise ValueError(f'the {what} "{first}" and "{second}" are both given as the present one; keep one')
    return next(iter(readings), None)


def _is_date_fact(fact: Fact, day: datetime.date | None) -> bool:
    start = fact.label.start()
    opens_field = fact.label.string[max(0, start - NEAR) : start].rstrip(" \t")[-1:] in ";\n"
    is_date_label = re.fullmatch(r"(?i)(?:current |today's )?date[ \t]*[:=][ \t]*", fact.label[0])
    return opens_field and bool(is_date_label) and fact.text.startswith(str(day))
