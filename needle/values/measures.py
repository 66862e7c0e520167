"""Puts a measure that a request gives in one unit into the unit that its parameter asks for."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from needle.tools.shapes import Shape
from needle.values.lazy import regex
from needle.values.numbers import SMALL, TENS, numbers_in
from needle.values.units import SPELLING, Unit, name_words, read_unit, unit_of

ROUGHLY = 0.1  # how far the model's own conversion may be off, and still be known for one
ROUNDING = 0.05  # how much of a measure may be lost to a parameter of whole numbers
DIGITS, LARGEST = 6, 1e15
SUBDIVISIONS = (12, 14, 16, 100, 1000)

_WORD = rf"(?:{SMALL} {TENS} hundred thousand half quarter)\b".replace(" ", "|")
_NUMBER = (
    r"(?:(?:\d{1,3} )?\d{1,3}/[1-9]\d?|\d{1,12}(?:[.,]\d{1,9}){0,4}|\.\d{1,9}"
    rf"|{_WORD}(?:[ -](?:and )?(?:a )?{_WORD}){{0,6}}(?: (?:of )?an?\b)?|an?\b)"
)
NUMBER = regex(_NUMBER)
# In "3 to 5 miles" or "4x6 feet", the numbers share the unit.
MEASURE = regex(
    rf"(?<![\w.,/:$€£])(-|−|minus |negative )?((?:{_NUMBER}(?: ?[-–x×] ?| (?:to|and|or|by) )){{0,2}}?)"
    rf"({_NUMBER})[ -]?(?<!\ba)(?<!\ban)({SPELLING})( and a half)?"
)
_ENDS = r"(?![\w/]|[.,]\d)"
# Short ways of writing a measure, and the same in full.
SHORTHANDS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (regex(r"(?:(?<=\d) ?)?([¼½¾])"), lambda match: f" {unicodedata.numeric(match[1]) * 4:.0f}/4"),
    (
        regex(rf"\b(\d) ?(?:['’′]|ft|foot|feet) ?(1[01]|\d){_ENDS}(?:[\"”″]|''| inch(?:es)?| in\b)?"),
        r"\1 feet \2 inches",
    ),
    (regex(rf"\b(\d\d?) ?st(?:one)? (1[0-3]|\d)(?: ?lbs?| pounds?)?{_ENDS}"), r"\1 stone \2 lb"),
    (regex(rf"\b([12])m(\d\d){_ENDS}"), r"\1 m \2 cm"),
    (regex(r"(?<=\d)(?:[\"”″]| ?in(?= ?(?:$|[,.;)x×]|(?:by|long|wide|high|tall|deep|thick)\b)))"), " inches"),
    (
        regex(r"(?<![\d.,-])(\d{1,3}(?:\.\d)?)((?: ?°[cf]?| degrees)?(?: [cf][a-z]{0,9})?) below zero"),
        r"-\1\2",
    ),
]
# The name and the description of a parameter that takes a change of temperature.
IS_DIFFERENCE = (
    regex(r"\b(?:delta|change|difference|offset|increase|decrease|by)\b"),
    regex(
        r"\b(?:delta|difference|offset|how (?:much|many)|change (?:in|of)"
        r"|temperature change|by(?=[,.]| in |$))"
    ),
)
SAYS_DIFFERENCE = regex(r"\b(?:by|up|down) $"), regex(r" (?:warmer|cooler|colder|hotter|higher|lower)\b")


@dataclass(frozen=True)
class Measure:
    parts: tuple[tuple[float, Unit], ...]  # "6 lb 4 oz" has two
    words: str
    is_difference: bool

    def in_unit(self, unit: Unit, is_difference: bool) -> float:
        if is_difference or self.is_difference:
            return sum(count * own.size for count, own in self.parts) / unit.size
        return sum((count - own.zero) * own.size for count, own in self.parts) / unit.size + unit.zero


class Request:
    """A request's measures and numbers, each read once, and only if a parameter has a unit."""

    def __init__(self, written: str) -> None:
        self._written = written
        self._by_quantity: dict[str, list[Measure]] = {}

    @functools.cached_property
    def _text(self) -> str:
        text = self._written.lower()
        for shorthand, in_full in SHORTHANDS:
            text = shorthand.sub(in_full, text)
        return text

    @functools.cached_property
    def numbers(self) -> set[float]:
        return numbers_in(self._text)

    @functools.cached_property
    def numbers_without_unit(self) -> set[float]:
        return numbers_in(MEASURE.sub(" ", self._text))

    def measures(self, quantity: str) -> list[Measure]:
        if quantity not in self._by_quantity:
            self._by_quantity[quantity] = list(_measures(self._text, quantity))
        return self._by_quantity[quantity]


def converted(
    value: float, name: str, shape: Shape, siblings: dict[str, Shape], request: Request, is_repeated: bool
) -> float | str:
    """The value as it is, unless the model took it from a measure of the request.

    Where it could be from several, their words take its place, which the schema's check refuses.
    `is_repeated` says that another argument has the same value.
    """
    unit = _unit(name, shape)
    if not unit or abs(value) > LARGEST or any(re.search(r"\bunits?\b", name_words(s)) for s in siblings):
        return value
    described = name_words(name), str(shape.notes.get("description", "")).lower()
    is_difference = any(sign.search(words) for sign, words in zip(IS_DIFFERENCE, described, strict=True))
    exact = {measure: measure.in_unit(unit, is_difference) for measure in request.measures(unit.quantity)}
    if not exact or (not is_repeated and abs(value) in request.numbers_without_unit):
        return value  # the request also has the number without a unit
    sources = _sources(value, exact, abs(value) in request.numbers or value == shape.notes.get("default"))
    taken = {unit, *(_unit(*sibling) for sibling in siblings.items())}
    if all(own in taken for source in sources for _, own in source.parts):  # such as both feet and inches
        return value
    source, rivals = sources[0], set(sources)
    if any(exact[other] != exact[source] for other in sources):
        return " or ".join(list(dict.fromkeys(each.words for each in exact if each in rivals))[:3])
    is_turned = value < 0 < source.parts[0][0] and (unit.quantity != "temperature" or source.is_difference)
    return _rounded(-exact[source] if is_turned else exact[source], unit, shape)


def _sources(value: float, exact: dict[Measure, float], has_other_source: bool) -> list[Measure]:
    """The measures that the model converted rightly, or else copied, or else converted badly."""
    right = [each for each in exact if math.isclose(value, exact[each])]
    copied = [each for each in exact if any(abs(count) == abs(value) for count, _ in each.parts)]
    if right:  # "1.250 g" has two readings, and the model has chosen
        return right + [each for each in copied if each.words != right[0].words]
    return copied or [
        each for each in exact if not has_other_source and _is_attempt(value, each, exact[each])
    ]


def _unit(name: str, shape: Shape) -> Unit | None:
    return unit_of(name, str(shape.notes.get("description", "")))


def _is_attempt(value: float, measure: Measure, exact: float) -> bool:
    if len(measure.parts) > 1 or math.isclose(value, exact, rel_tol=ROUGHLY):
        return True
    return any(math.isclose(value, measure.parts[0][0] * 10.0**power) for power in range(-6, 7))


def _rounded(value: float, unit: Unit, shape: Shape) -> float:
    """A fraction that matters is kept even for whole numbers, so that the schema's check refuses it."""
    is_near = unit.quantity == "temperature" or math.isclose(round(value), value, rel_tol=ROUNDING)
    if is_near and "number" not in shape.scalars:
        return round(value)
    short = float(f"{round(value, 9):.{DIGITS}g}") if abs(value) < 10**DIGITS else float(round(value))
    return int(short) if short.is_integer() else short


def _measures(text: str, quantity: str) -> Iterator[Measure]:
    """One for each reading of each number."""
    found = [(match, read_unit(match[4], quantity)) for match in MEASURE.finditer(text)]
    found = [(match, unit) for match, unit in found if unit.quantity == quantity]
    while found:
        match, unit = found.pop(0)
        rest: tuple[tuple[float, Unit], ...] = ()
        if found and _is_rest(*found[0], unit, text[match.end() : found[0][0].start()]):
            small, small_unit = found.pop(0)
            rest = ((max(_readings(small[3]), default=0), small_unit),)
        before, after = SAYS_DIFFERENCE
        is_difference = bool(
            before.search(text, max(0, match.start() - 6), match.start()) or after.match(text, match.end())
        )
        for index, written in enumerate([*NUMBER.findall(match[2]), match[3]]):
            sign = -1 if match[1] and not index else 1
            for count in _readings(written):
                yield Measure(((sign * (count + 0.5 * bool(match[5])), unit), *rest), match[0], is_difference)


def _is_rest(match: re.Match[str], unit: Unit, larger: Unit, between: str) -> bool:
    """Whether it completes the measure before it, as ounces do pounds."""
    ratio = round(larger.size / unit.size, 6)
    if match[2] or ratio not in SUBDIVISIONS or max(_readings(match[3]), default=ratio) >= ratio:
        return False
    return between in ("", " ", " and ") or (between == ", " and ratio < 100)


def _readings(written: str) -> set[float]:
    if fraction := re.fullmatch(r"(\d+ )?(\d+)/(\d+)", written):
        return {int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])}
    if written[0].isalpha():
        return {max(numbers_in(written), default=1)}
    return numbers_in(written)
