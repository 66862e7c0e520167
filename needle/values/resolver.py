"""Puts the dates, times, durations and measures of calls into the forms that their schemas ask for.

A value that cannot be read, or only by guessing, is left for the checks to judge.
"""

import collections
import contextlib
import copy
import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from needle.protocol import Call
from needle.tools.shapes import Shape
from needle.tools.toolset import ToolSet
from needle.values.durations import Duration, read_duration
from needle.values.elapsed import write_length
from needle.values.forms import Form, default_forms, forms_of
from needle.values.layouts import demands_form, is_quoted_in
from needle.values.lazy import regex
from needle.values.measures import Request, converted
from needle.values.phrases import Now, Phrase, before_the_hour, read_phrase
from needle.values.said import Said
from needle.values.units import name_words
from needle.values.zones import Zone, place, read_zone

LONGEST_VALUE = 100
ZONE_KEY = regex(r"(?i)time[ _-]?zone|(?<![a-z])tz(?![a-z])")
ISO_MOMENT = regex(r"(\d{4}-\d\d-\d\d)T(\d\d:[\d:.]+)(Z|[-+][\d:]+)?")
# How the tuned model words a day or a moment for code.
MODELS_PHRASE = regex(
    r"^(?:next|last) [A-Z][a-z]+ \d|[a-z].* \d\d:\d\d$|^(?:start|end) of |\b\d\d minus \d\d?$"
)
WHOLE_ISO_DURATION = regex(r"P\d+W|P\d+D|PT\d+[HMS]")


@dataclass(frozen=True, eq=False)
class Slot:
    """A value, and where it stands in a call."""

    value: Any
    holder: Any
    key: str | int
    shape: Shape
    forms: tuple[Form, ...]
    zones: tuple[str, ...]  # the values of the nearest parameters that name a time zone
    name: str  # of the parameter, or of the list that has the value
    parent: Shape

    @property
    def siblings(self) -> dict[str, Shape]:
        """The other parameters beside it."""
        return {key: field for key, field in (self.parent.fields or {}).items() if key != self.key}


def resolve(calls: list[Call], tools: ToolSet, now: Now, said: Said) -> list[Call]:
    calls = copy.deepcopy(calls)
    slots = [
        slot for call in calls for slot in _slots(call["arguments"], tools.tools[call["name"]].shape, ())
    ]
    slots = [
        replace(slot, forms=default_forms(slot.shape)) if _is_stray(slot, said) else slot for slot in slots
    ]
    for slot, text in _texts(slots, now, said).items():
        try:
            written = _convert(text, slot, now, said)
        except (ValueError, OverflowError):
            written = _unresolved(text, slot, said)
        if written != f"{slot.value}:00" or not any(form.may_omit_seconds for form in slot.forms):
            slot.holder[slot.key] = written
    numbers = [slot for slot in slots if type(slot.value) in (int, float)]
    _convert_measures(numbers, said)
    for slot in numbers:
        _count_back(slot)
    return calls


def hour_beside(minute_key: str | int) -> str | None:
    """The parameter that would hold the hour, if this one holds a clock's minute."""
    if isinstance(minute_key, str) and name_words(minute_key).split()[-1:] == ["minute"]:
        return minute_key.replace("minute", "hour").replace("Minute", "Hour")
    return None


def _count_back(slot: Slot) -> None:
    """For "ten to eight" the model writes an hour of 8 and a minute of -10."""
    if (key := hour_beside(slot.key)) and type(slot.value) is type(slot.holder.get(key)) is int:
        with contextlib.suppress(ValueError):
            time = before_the_hour(slot.holder[key], -slot.value)
            slot.holder[key], slot.holder[slot.key] = time.hour, time.minute


def _convert_measures(numbers: list[Slot], said: Said) -> None:
    counts, request = collections.Counter(slot.value for slot in numbers), Request(said.request)
    for slot in numbers:
        if not (forms_of(slot.shape, slot.name) or said.results_have(slot.value)):
            slot.holder[slot.key] = converted(
                slot.value, slot.name, slot.shape, slot.siblings, request, counts[slot.value] > 1
            )


def _is_stray(slot: Slot, said: Said) -> bool:
    """Whether the model wrote a phrase for code, though the schema names no form that code knows."""
    if slot.forms or not isinstance(slot.value, str) or len(slot.value) > LONGEST_VALUE:
        return False
    return (
        bool(MODELS_PHRASE.search(slot.value))
        and slot.value not in slot.shape.choices
        and not said.has(slot.value)
    )


def _unresolved(text: str, slot: Slot, said: Said) -> str:
    """The value, in a shape that the check of its form does not take for a settled moment."""
    value: str = slot.value
    if "format" not in slot.shape.notes and not demands_form(slot.shape, slot.name):
        return value
    if text not in ("", value):
        return text
    if stamp := ISO_MOMENT.fullmatch(value):
        lacks_offset = not stamp[3] and slot.forms[0].anchor != "none"
        if not text or lacks_offset or (stamp[3] == "Z" and said.gives_hour(int(stamp[2][:2]))):
            return f"{stamp[1]} {stamp[2]}"
    return value


def _slots(holder: Any, shape: Shape, zones: tuple[str, ...], name: str = "") -> Iterator[Slot]:
    items: list[tuple[Any, Any]] = list(holder.items() if isinstance(holder, dict) else enumerate(holder))
    named = (value for key, value in items if isinstance(value, str) and ZONE_KEY.search(str(key)))
    zones = tuple(dict.fromkeys(value for value in named if _names_zone(value))) or zones
    for key, value in items:
        inner, name = shape.child(key), key if isinstance(key, str) else name
        if isinstance(key, int):  # a list's description speaks of its items
            inner = replace(inner, notes=shape.notes | inner.notes)
        if value in inner.choices:
            continue
        if isinstance(value, dict | list):
            yield from _slots(value, inner, zones, name)
        else:
            is_open = isinstance(value, str) and len(value) <= LONGEST_VALUE and not _is_offered(value, inner)
            forms = forms_of(inner, str(key)) if is_open else ()
            yield Slot(value, holder, key, inner, forms, zones, name, shape)


def _names_zone(value: str) -> bool:
    return value.lower() not in ("", "local")


def _is_offered(value: str, shape: Shape) -> bool:
    """Whether the schema itself names this word as a value, as in "YYYY-MM-DD, or 'today'"."""
    described = f"{shape.notes.get('description', '')} {shape.notes.get('default', '')!r}".lower()
    return is_quoted_in(value, described) and "format" not in shape.notes and not value[:1].isdigit()


def _texts(slots: list[Slot], now: Now, said: Said) -> dict[Slot, str]:
    """What to read for each value that has a form.

    The model cannot count from the clock: for "in 20 minutes" it writes 20:00. So where a request gives its
    time in that way alone, code reads the request, or nothing if it cannot tell which value is meant.
    """
    texts = {slot: slot.value for slot in slots if slot.forms}
    moments = [
        slot for slot in texts if slot.forms[0].kind != "duration" and _is_worked_out(slot.value, said)
    ]
    kinds = sorted(slot.forms[0].kind for slot in moments)
    if set(kinds) <= {"date"}:
        return texts
    others = [slot.value for slot in slots if slot not in moments]
    counts = [text for text in said.counts if not any(_carries(value, text) for value in others)]
    if len(counts) == 1 and (len(kinds) == 1 or kinds == ["date", "time"]) and said.is_only_time(counts[0]):
        return texts | dict.fromkeys(moments, counts[0])
    if all(_is_heeded(count, moments, now, said) for count in counts):
        return texts
    return texts | dict.fromkeys(moments, "")


def _is_heeded(count: str, moments: list[Slot], now: Now, said: Said) -> bool:
    """Whether the model counted right, or took every time from elsewhere in the request."""
    with contextlib.suppress(ValueError, OverflowError):
        counted, written = read_phrase(count), [read_phrase(slot.value) for slot in moments]
        if not (counted.count and counted.count.seconds):
            return any(each.day(now.day) == counted.day(now.day) for each in written)
        if all(said.gives_hour(each.time.hour) for each in written if each.time):
            return True
        return any(_convert(s.value, s, now, said) == _convert(count, s, now, said) for s in moments)
    return False


def _is_worked_out(text: str, said: Said) -> bool:
    """Whether the model wrote a moment of its own, or a bare length in the place of one."""
    with contextlib.suppress(ValueError):
        phrase = read_phrase(text)
        return not phrase.count and not (phrase.time and said.results_give(phrase.time))
    with contextlib.suppress(ValueError):
        return bool(read_duration(text))
    return False


def _carries(value: Any, count: str) -> bool:
    """Whether the phrase went into this value: a day, a message, or how long something took."""
    with contextlib.suppress(ValueError):
        length = read_duration(count)
        if isinstance(value, int | float):
            return value in {length.seconds / size for size in (1, 60, 3600)} - {0} | {length.days} - {0}
        if read_duration(str(value)) == length:
            return True
    with contextlib.suppress(ValueError):
        if read_phrase(str(value)).count == read_phrase(count).count:
            return True
    return isinstance(value, str) and count.lower() in value.lower()


def _convert(text: str, slot: Slot, now: Now, said: Said) -> str | float:
    if slot.forms[0].kind == "duration":
        form = slot.forms[0]
        return write_length(text, form.layout, said.request) if form.layout else _length(text, form)
    if slot.forms[0].is_month and not slot.forms[1:]:
        return _month(text, slot.forms[0], now, said)
    phrase = read_phrase(text)
    moment = _counted(phrase, now)
    day, time = (moment.date(), moment.time()) if moment else (phrase.day(now.day), phrase.time)
    if time and phrase.which and not day:
        day = _nearest_day(time, phrase.which, now)
    if phrase.is_twelve_hour and day and not phrase.year:
        time = None
    form = _form_for(slot.forms, phrase, day, time, now)
    wall = datetime.datetime.combine(day or now.day, time or datetime.time())
    if form.kind == "date" or (form.anchor == "none" and not phrase.zones and not moment):
        return form.write(wall)

    home = _home(slot, now)
    if not moment:
        if form.kind == "time" and not day and now.time and wall.time() < now.time:
            wall += datetime.timedelta(1)  # the offset is that of the next such time
        moment = place(wall, said.zone_of(wall, phrase.zones, home, bool(slot.zones)))
    is_home = moment.utcoffset() == moment.astimezone(home).utcoffset()
    if form.anchor == "none" or (form.anchor == "if needed" and is_home):
        return form.write(moment.astimezone(home).replace(tzinfo=None))
    return form.write(moment)


def _length(text: str, form: Form) -> str | float:
    length = read_duration(text)
    if not form.unit:
        return text if WHOLE_ISO_DURATION.fullmatch(text) else length.isoformat()
    if length.months:
        raise ValueError("months have no one length")
    return form.count(length.days * 86_400 + length.seconds)


def _month(text: str, form: Form, now: Now, said: Said) -> str | float:
    """That of a day, of "last month" or "March 2026", or of 2026-03."""
    for reading in text, f"start of {text}", f"{text}-01":
        with contextlib.suppress(ValueError):
            if day := read_phrase(reading).day(now.day):
                month = str(form.write(datetime.datetime.combine(day, datetime.time())))
                alike = re.sub(r"\d", r"\\d", re.escape(month))
                given = re.findall(rf"(?<![\d/.-]){alike}(?![\d/-]|\.\d)", said.request)
                if month in (given or [month]):  # or else the model took the user's 03/27 for a day
                    return month
    raise ValueError("it names no month")


def _nearest_day(time: datetime.time, which: str, now: Now) -> datetime.date:
    """The day of the "next" or the "last" such time. It is today if the present time is unknown."""
    if which == "next":
        return now.day + datetime.timedelta(time < (now.time or time))
    return now.day - datetime.timedelta(time > (now.time or time))


def _counted(phrase: Phrase, now: Now) -> datetime.datetime | None:
    """The moment of a phrase that counts from now and names no time of day, if the present one is known."""
    day = phrase.day(now.day)
    if phrase.count and phrase.count.seconds and (phrase.time or not now.time):
        raise ValueError("there is no time to count from")
    if not (phrase.count and day and now.time) or phrase.time:
        return None
    start = place(datetime.datetime.combine(day, now.time), now.zone).astimezone(datetime.UTC)
    return (start + datetime.timedelta(seconds=phrase.count.seconds)).astimezone(now.zone)


def _form_for(
    forms: tuple[Form, ...], phrase: Phrase, day: datetime.date | None, time: datetime.time | None, now: Now
) -> Form:
    """The form that needs nothing that the phrase lacks, and drops no day but today."""
    is_soon = (
        phrase.count and not (phrase.count.months or phrase.count.days) and phrase.count.seconds < 86_400
    )
    is_whole_days = phrase.count and not phrase.count.seconds and phrase.count != Duration()
    fits = {
        "date-time": time and day and (phrase.time or not is_whole_days or len(forms) == 1),
        "date": day and not (phrase.time and len(forms) > 1),
        "time": time and (day in (None, now.day) or is_soon or not phrase.day(now.day)),
    }
    for form in forms:
        if fits[form.kind]:
            return form
    raise ValueError("the form needs more than the phrase says")


def _home(slot: Slot, now: Now) -> Zone:
    """The zone that the call names, or else the user's."""
    if not slot.zones:
        return now.zone
    (name,) = slot.zones
    return read_zone(name)
