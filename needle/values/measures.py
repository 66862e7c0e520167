"""Puts a measure that a request gives in one unit into the unit that its parameter asks for."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from needle.tools.shapes import Shape
from needle.values.lazy import regex
from needle.values.numbers import SMALL, TENS, numbers_in
from needle.values.units import SPELLING, Unit, name_words, read_unit, unit_of

ROUGHLY = 0.1  # how far the model's own conversion may be off, and still be known for one
ROUNDING = 0.05  # how much of a measure may be lost to a parameter of whole numbers
DIGITS, LARGEST = 6, 1e15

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
FEET_AND_INCHES = regex(
    r"\b(\d) ?(?:['’′]|ft|foot|feet) ?(1[01]|\d)(?![\w.,/])(?:[\"”″]|''| inch(?:es)?| in\b)?"
)
JOINS = ("", " ", ", ", " and ")
IS_DIFFERENCE = regex(r"\b(?:delta|change|difference|offset|increase|decrease|by)\b")
SAYS_DIFFERENCE = regex(r"\b(?:by|up|down) $"), regex(r" (?:warmer|cooler|colder|hotter|higher|lower)\b")


@dataclass(frozen=True)
class Measure:
    parts: tuple[tuple[float, Unit], ...]  # "6 lb 4 oz" has two
    is_difference: bool = False

    def in_unit(self, unit: Unit, is_difference: bool) -> float:
        if is_difference or self.is_difference:
            return sum(count * own.size for count, own in self.parts) / unit.size
        return sum((count - own.zero) * own.size for count, own in self.parts) / unit.size + unit.zero


def converted(value: float, name: str, shape: Shape, siblings: dict[str, Shape], request: str) -> float:
    """The value as it is, unless the model took it from just one measure of the request.

    The model may have copied the number, moved its point, or converted it roughly.
    """
    unit = _unit(name, shape)
    if (
        not unit
        or abs(value) > LARGEST
        or any(re.search(r"\bunits?\b", name_words(sibling)) for sibling in siblings)
    ):
        return value
    described = f"{name_words(name)} {shape.notes.get('description', '')}".lower()
    text = FEET_AND_INCHES.sub(r"\1 feet \2 inches", request.lower())
    measures = list(_measures(text, unit.quantity))
    exact = {measure: measure.in_unit(unit, bool(IS_DIFFERENCE.search(described))) for measure in measures}
    sources = [each for each in measures if any(abs(count) == abs(value) for count, _ in each.parts)]
    if not sources and abs(value) not in numbers_in(text) and value != shape.notes.get("default"):
        sources = [each for each in measures if _is_attempt(value, each, exact[each])]
    if len({exact[source] for source in sources}) != 1:
        return value
    source, others = sources[0], {_unit(*sibling) for sibling in siblings.items()}
    if all(own in others | {unit} for _, own in source.parts):  # as with parameters for feet and for inches
        return value
    is_turned = value < 0 < source.parts[0][0] and (unit.quantity != "temperature" or source.is_difference)
    return _rounded(-exact[source] if is_turned else exact[source], unit, shape)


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
        if found and text[match.end() : found[0][0].start()] in JOINS and _is_rest(*found[0], unit):
            small, small_unit = found.pop(0)
            rest = ((max(_readings(small[3]), default=0), small_unit),)
        before, after = SAYS_DIFFERENCE
        is_difference = bool(
            before.search(text, max(0, match.start() - 6), match.start()) or after.match(text, match.end())
        )
        for index, written in enumerate([*NUMBER.findall(match[2]), match[3]]):
            sign = -1 if match[1] and not index else 1
            for count in _readings(written):
                yield Measure(((sign * (count + 0.5 * bool(match[5])), unit), *rest), is_difference)


def _is_rest(match: re.Match[str], unit: Unit, larger: Unit) -> bool:
    is_less = max(_readings(match[3]), default=math.inf) * unit.size < larger.size
    return is_less and not match[2] and unit.size < larger.size and unit.quantity != "temperature"


def _readings(written: str) -> set[float]:
    if fraction := re.fullmatch(r"(\d+ )?(\d+)/(\d+)", written):
        return {int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])}
    if written[0].isalpha():
        return {max(numbers_in(written), default=1)}
    return numbers_in(written)
