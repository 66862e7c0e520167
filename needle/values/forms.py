"""The form in which a parameter's schema asks for a date, a time or a duration."""

import datetime
import functools
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from needle.tools.patterns import Pattern
from needle.tools.place import Place
from needle.tools.shapes import Shape
from needle.values.lazy import regex
from needle.values.units import name_words

FORMATS = ("date-time", "date", "time", "duration")
# How a moment is tied to UTC: by an offset, by conversion, not at all, or only if it is not the user's time.
Anchor = Literal["offset", "utc", "none", "if needed"]

_DATE = r"yyyy([-/.]?)mm\2dd|(?:dd[-/.]mm|mm[-/.]dd)[-/.]yyyy"
_TIME = r"hh:mm(?::ss(?:\.(?:sss|fff))?)?(?:z|(?:±|\+/-|[-+])hh:?mm)?"
LAYOUT = regex(rf"\b(?:({_DATE})(?:([t ])({_TIME}))?|({_TIME}))(?!\w)")
MONTH_LAYOUT = regex(r"(?<![\w/.-])(?:yyyy[-/.]mm|mm[-/.]yy(?:yy)?)(?![\w/-]|\.\w)")
LENGTH_LAYOUT = regex(r"(?<![\w:])(?<!dd )(?:hh:mm(?::ss)?|mm:ss)(?![\w:]|\.\w)")
IS_LENGTH = regex(r"\b(?:duration|length|elapsed|position|timecode|how long)\b")
NAMES_A_MOMENT = regex(r"time|\b(?:start|begin|end|at|from|until|when)")
EXAMPLE = regex(r"\b\d{4}-\d\d-\d\d([t ])\d\d:\d\d(:\d\d)?(\.\d{3})?(z|[-+]\d\d:\d\d)?")
CODES = {
    "yyyy": "%Y",
    "dd": "%d",
    "hh:mm": "%H:%M",
    "mm": "%m",
    "yy": "%y",
    ":ss": ":%S",
    "sss": "%f",
    "fff": "%f",
}
STANDARD = regex(r"\biso\b(?![ -]?\d)|\biso[ -]?8601|\brfc[ -]?3339")
OWN_WORDS = regex(
    r"own words|verbatim|natural[ -]language|plain (?:english|words)|free[ -](?:form|text)|relative|phrase"
    r"|as (?:the user |they )?(?:said|says|spoken|written|wrote|typed|given|stated)"
)
OTHER_CLOCKS = regex(r"\b(?:am/pm|[ap]m\b(?!.*24)|12[ -]?h|duration|length|elapsed|offset from|how long)")
NO_OFFSET = regex(r"\blocal\b|\bnaive\b|\b(?:no|without)(?: an?| any| the)? (?:utc )?(?:offset|time ?zone)")
IN_UTC = regex(r"\b(?:utc|gmt|zulu)\b(?! ?offset| ?[-+])")
UNIX = regex(
    r"\b(?:unix|posix) ?(?:time|timestamp|epoch|seconds|milli\w+|ms)\b"
    r"|\bepoch (?:time|sec|m[is])|since (?:the )?epoch|^timestamp\b"
)
UNITS = {
    "ms|millis|milliseconds": Fraction(1, 1000),
    "secs?|seconds": Fraction(1),
    "mins|minutes": Fraction(60),
}
UNITS |= {"hours": Fraction(3600), "days": Fraction(86_400)}
SAMPLE = datetime.datetime(2001, 11, 22, 10, 30, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))


@dataclass(frozen=True)
class Form:
    kind: str  # one of FORMATS
    layout: str = ""  # for strftime, with %f in milliseconds; a Z at its end is written as it stands
    # A duration's layout is hh:mm:ss, or two of those parts.
    anchor: Anchor = "none"
    may_omit_seconds: bool = False
    unit: Fraction | None = None  # in seconds, if the value is a number

    @property
    def is_month(self) -> bool:
        return self.kind == "date" and "%d" not in self.layout

    def count(self, seconds: int) -> float:
        assert self.unit
        count = seconds / self.unit
        return int(count) if count.denominator == 1 else float(count)

    def write(self, moment: datetime.datetime) -> str | float:
        """`moment` is naive, or in the zone to be written."""
        if self.unit:
            return self.count(int(moment.timestamp()))
        if self.anchor == "utc":
            moment = moment.astimezone(datetime.UTC)
        part = f"{moment.microsecond:06}"
        layout = self.layout.replace("%Y", f"{moment.year:04}").replace("%f", part[:3])
        if moment.microsecond and self.anchor != "none" and "%f" not in self.layout:
            layout = layout.replace("%S", f"%S.{part.rstrip('0')}")
        offset = moment.isoformat(timespec="seconds")[19:] * (self.anchor in ("offset", "if needed"))
        if len(offset) > len("+00:00"):
            raise ValueError("the zone had no standard time then")
        return moment.strftime(layout) + offset


def forms_of(shape: Shape, name: str = "") -> tuple[Form, ...]:
    """The forms that a parameter takes, the fullest first. Empty if it asks for no form."""
    if "string" not in shape.scalars:
        is_number = "integer" in shape.scalars or "number" in shape.scalars
        return _number_forms(name, str(shape.notes.get("description", ""))) if is_number else ()
    if not shape.notes:
        return ()
    kind, pattern, description = (
        str(shape.notes.get(key, "")) for key in ("format", "pattern", "description")
    )
    if not kind and (length := _length_forms(name, description)):
        return length
    try:
        return _forms(kind, pattern, description)
    except TimeoutError:  # the checks will say so
        return ()


@functools.lru_cache(256)
def _length_forms(name: str, description: str) -> tuple[Form, ...]:
    """For a length of time that is written as a clock is."""
    name, words = name_words(name), description.lower()
    layouts = LENGTH_LAYOUT.findall(words)
    is_length = IS_LENGTH.search(name) or (IS_LENGTH.search(words) and not NAMES_A_MOMENT.search(name))
    return (Form("duration", layouts[0]),) if len(layouts) == 1 and is_length else ()


@functools.lru_cache(256)
def _number_forms(name: str, description: str) -> tuple[Form, ...]:
    words = f"{name_words(name)} {description}".lower()
    units = [size for spellings, size in UNITS.items() if re.search(rf"\b(?:{spellings})\b(?! per)", words)]
    if UNIX.search(words):
        return (Form("date-time", anchor="utc", unit=min([*units, Fraction(1)])),)
    return (Form("duration", unit=units[0]),) if len(units) == 1 else ()


@functools.lru_cache(256)
def _forms(kind: str, pattern: str, description: str) -> tuple[Form, ...]:
    words = description.lower()
    if kind and kind not in FORMATS:
        return ()
    if kind == "duration" or (not kind and STANDARD.search(words) and re.search(r"duration|\bpt\d", words)):
        return (Form("duration"),)
    if not kind and not pattern and OWN_WORDS.search(words):
        return ()
    forms = described_forms(words)
    if kind:  # the format's check takes ISO 8601 alone
        forms = [form for form in forms if form.kind == kind and re.match(r"%Y-%m-%d(?! )|%H", form.layout)]
    if kind or pattern or (not forms and STANDARD.search(words)):
        forms += _standard(kind, words)
    if pattern:
        fits = Pattern(pattern, Place("schema")).found_in
        if not kind and (fits("some words") or fits("word") or fits("1")):
            return ()
        forms = [form for form in forms if fits(str(form.write(SAMPLE)))]
    short = {form.layout + ":%S" for form in forms if not kind}
    firsts = {form.kind: replace(form, may_omit_seconds=form.layout in short) for form in reversed(forms)}
    return tuple(firsts[each] for each in FORMATS if each in firsts)


def described_forms(words: str) -> list[Form]:
    """From layouts such as DD/MM/YYYY, and from examples."""

    def as_layout(example: re.Match[str]) -> str:
        zone = "z" if example[4] == "z" else "+hh:mm" * bool(example[4])
        return f"yyyy-mm-dd{example[1]}hh:mm{':ss' * bool(example[2])}{'.sss' * bool(example[3])}{zone}"

    forms = []
    for date, _, between, time, alone in LAYOUT.findall(EXAMPLE.sub(as_layout, words)):
        if (time or alone) and OTHER_CLOCKS.search(words):
            continue
        clock, offsets = re.subn(r"(?:±|\+/-|[-+])hh:?mm$", "", time or alone)
        layout = _for_strftime(date + between + clock)
        layout = layout.replace("t", "T").replace("z", "Z")
        is_utc = layout.endswith("Z") or (clock and IN_UTC.search(words) and not NO_OFFSET.search(words))
        anchor: Anchor = "offset" if offsets else "utc" if is_utc else "none"
        forms.append(Form("time" if alone else "date-time" if time else "date", layout, anchor))
    return forms or [Form("date", _for_strftime(month)) for month in MONTH_LAYOUT.findall(words)]


def _for_strftime(layout: str) -> str:
    return re.sub("|".join(CODES), lambda code: CODES[code[0]], layout)


def _standard(kind: str, words: str) -> list[Form]:
    """The forms of ISO 8601 in order of preference, for a pattern to choose from."""
    anchors: list[Anchor] = ["offset", "utc", "none"]
    if NO_OFFSET.search(words) and not re.search(r"\bwith (?:\w+ ){0,2}offset", words):
        anchors.reverse()
    elif IN_UTC.search(words):
        anchors.insert(0, "utc")
    elif not kind and not re.search("rfc|offset|time ?zone", words):
        anchors = ["if needed", "none", "utc"] if STANDARD.search(words) else ["none", "offset", "utc"]
    forms = [Form("date", "%Y-%m-%d")]
    for each, day in (("date-time", "%Y-%m-%dT"), ("time", ""), ("date-time", "%Y-%m-%d ")):
        forms += [
            Form(each, day + clock + "Z" * (anchor == "utc"), anchor)
            for anchor in anchors
            for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f")
        ]
    return [form for form in forms if kind in ("", form.kind)] + [Form("date", "%Y-%m")] * (not kind)


def default_forms(shape: Shape) -> tuple[Form, ...]:
    """ISO 8601, for a parameter that asks neither for a form nor for the user's words."""
    is_open = shape.notes.keys().isdisjoint({"format", "pattern"})
    wants_words = OWN_WORDS.search(str(shape.notes.get("description", "")).lower())
    return _forms("", "", "iso 8601") if is_open and not wants_words else ()


def adds_offset(full: str, local: str) -> bool:
    """Whether `full` is the local time `local` with an offset, and with seconds if it had none."""
    return (
        ":" in local
        and bool(re.fullmatch(r"(:00)?[-+]\d\d:\d\d", full.removeprefix(local)))
        and full != local
    )
