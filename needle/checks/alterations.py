"""Values that are a damaged copy of something that was said: a number, a name, a time or a dictated text.

Each function takes folded text, and a value that is not in that text as it stands.
"""

import difflib
import itertools
import os
import re
from collections.abc import Callable

from needle.tools.shapes import Shape
from needle.values.lazy import regex
from needle.values.measures import IS_DIFFERENCE
from needle.values.numbers import DECIMAL, GROUPED, WRITTEN, numbers_in

STEM = 4  # letters that two forms of one word share
LEAST_DICTATED, COPIED_SHARE = 5, 0.7  # a text of so many words, so much of it copied, was meant as a copy

# A dash that opens a line of words is a bullet, and one after a number is a range or a subtraction.
NEGATIVE = regex(
    r"(?<!\d )(?:(?<![\w)/.%-])(?!(?<![^\n])-\d+ [a-z])[-−]|\b(?:negative|minus) )"
    r"[$€£]?\d+(?:[.,]\d+)*(?![\d%])"
)
DASH_THAT_IS_NO_SIGN = regex(r"(?m)^ *- (?!\d)|\d{4}-\d\d-\d\d|(?<=[a-z])-(?=[a-z]{2})")
PAUSE = regex(r"(?<=\S) [-–—]+ (?![$€£.]?\d)|(?<=[a-z]{3}) [-–—]+ ")  # a dash between two parts of a text
MAY_BE_A_SIGN = regex(r"[-−–]|\b(?:negative|minus|below)\b")
TAKES_A_SIGN = regex(
    r"negative|positive|minus|\bsign|(?<!\w)[-−]\d|±|\b(?:steps?|relative|lat|lon|lng)\b|(?:lat|long)itude"
)
SMALL_UNIT = regex(
    r"\b(?:cents?|pence|paise|minor|smallest|basis|grams?|met(?:er|re)s?|[cm]m|m[sl]|mg|100)\b"
    r"|\b(?:centi|milli|per ?cent)|%"
)
CLOCK = regex(r"(?<![\d:+-])(\d\d?):(\d\d)")
OFF_THE_HOUR = regex(
    r"\b(?:(\d\d?)|quarter|viertel|kwart) (?:min\w* )?(?:(to|till|before|vor|voor)|past|after|nach|over)"
    r" (\d\d?)(?![\d:])"
)
CLOCK_OR_COUNT = regex(r"(?<![\d:+-])(\d\d?)(?::|( minus ))(\d\d?)")
NAMES_AN_HOUR = regex(r"\bat \d\d?\b|\d ?[ap]\.?m\b|\d:\d\d|o.clock")
HALF_OF_DAY = regex(r"(?<![\d:.])(\d\d?)(?:[:.]\d\d)? ?([ap])\.?m\b")
NAMES_A_LENGTH = regex(r"minut|hour|second|\bmins?\b|\bhrs?\b|\dh\b|noon|night")
IS_DERIVED = regex(
    r"\d(?:z|\+00:?00)$|\b(?:utc|gmt|ends?|until|finish)\b"
)  # from a zone, or from a usual length
# A message that is passed on rightly changes these.
PERSONS = {"you", "your", "yours", "yourself", "are", "were", "have", "our", "mine"}
NEGATIONS = {"not", "t", "never", "no", "cannot"}


def loses_sign(value: float, text: str) -> bool:
    """Unlike the others, this is for a value whose digits are in the text."""
    if value <= 0 or not (negatives := NEGATIVE.findall(text)):
        return False
    return value in numbers_in(" ".join(negatives)) and value not in numbers_in(NEGATIVE.sub(" ", text))


def _speaks_of_a_sign(text: str, described: str) -> bool:
    is_offered = TAKES_A_SIGN.search(described) or IS_DIFFERENCE[0].search(described)
    return bool(is_offered or MAY_BE_A_SIGN.search(DASH_THAT_IS_NO_SIGN.sub(" ", text)))


def takes_pause_for_sign(value: float, text: str, described: str) -> bool:
    """-21 for "bedroom - set it to 21"."""
    return value < 0 and bool(PAUSE.search(text)) and not _speaks_of_a_sign(PAUSE.sub(" ", text), described)


def adds_sign(value: float, text: str, described: str, shape: Shape) -> bool:
    """Whether nothing that code can read speaks for a negative. Words such as "south" or "owes" may still."""
    if value >= 0 or _speaks_of_a_sign(text, described):
        return False
    bounds = (shape.notes.get(key) for key in ("minimum", "maximum", "default"))
    return not any(isinstance(bound, int | float) and bound < 0 for bound in bounds)


def is_broken_number(value: float, text: str, described: str) -> bool:
    """200 for "1,200", or 1250 for "12.50" unless the parameter is `described` in a smaller unit."""
    for written, _ in WRITTEN.findall(text):
        if len(written) > 20:
            continue
        if GROUPED.fullmatch(written):
            groups = written.partition(".")[0].split(",")
            if value and value in {int("".join(groups[start:])) for start in range(1, len(groups))}:
                return True
        if DECIMAL.search(written) and "e" not in written and not SMALL_UNIT.search(described):
            digits = re.sub(r"\D", "", written)
            if value in (int(digits), int(digits.removesuffix("0"))):
                return True
    return False


def is_other_name(word: str, said: set[str]) -> bool:
    """It begins as a word of the text and then goes its own way, further than a spelling or an ending."""
    related = [other for other in said if other[:STEM] == word[:STEM]] if len(word) >= STEM else []
    return bool(related) and not any(is_form_of(word, other) for other in related)


def is_form_of(word: str, other: str) -> bool:
    shared = len(os.path.commonprefix([word, other]))  # noqa: RUF071 (these are words, not paths)
    if shared < STEM:
        return word == other or word + "s" == other or other + "s" == word
    return (
        min(len(word), len(other)) - shared < 3 or difflib.SequenceMatcher(None, word, other).ratio() >= 0.8
    )


def is_other_time(value: str, text: str, described: str, numbers: Callable[[], set[float]]) -> bool:
    """The text names an hour, and the value follows from none of its `numbers`."""
    if not (clock := CLOCK.search(value)) or clock[0] in ("00:00", "23:59") or not NAMES_AN_HOUR.search(text):
        return False
    if NAMES_A_LENGTH.search(text) or IS_DERIVED.search(f"{described} {value}"):
        return False
    hour, minute = int(clock[1]), int(clock[2])
    written = {int(run) for run in re.findall(r"(?<!\d)\d{1,4}(?!\d)", text)}
    parts = {part for number in written if number >= 100 for part in divmod(number, 100)}  # as in 0730
    said = {number for number in written | parts | set(map(int, numbers())) if number < 100}
    meant = {int(h) % 12 + 12 * (half == "p") for h, half in HALF_OF_DAY.findall(text)}
    if len(said - {minute}) == 1 and meant == {(hour + 12) % 24} and not HALF_OF_DAY.search(value):
        return True
    if (
        minute % 15
        and minute not in {sign * number % 60 for number in said for sign in (1, -1)}
        and len(said) < 3
    ):
        return True
    hours = {number for number in said if number <= 24}
    near = {one + sign * other for one in hours for other in hours - {one} | {0} for sign in (1, -1)}
    return not {hour % 12, (hour + bool(minute)) % 12} & {number % 12 for number in near}


def written_clock(value: str) -> tuple[int, int] | None:
    """The hour, and the minutes past it, which are negative in the model's `20 minus 25`."""
    clock = CLOCK_OR_COUNT.search(value)
    return (int(clock[1]), int(clock[3]) * (-1 if clock[2] else 1)) if clock else None


def is_on_wrong_side(hour: int, minutes: int, text: str) -> bool:
    """25 minutes past 20 for "25 to 8", or -15 for "quarter past 8"."""
    said = {(int(h) % 12, int(m or 15) * (-1 if to else 1)) for m, to, h in OFF_THE_HOUR.findall(text)}
    return (hour % 12, -minutes) in said and (hour % 12, minutes) not in said


def changes_words(words: list[str], said: list[str]) -> bool:
    """Most of it is copied in order, but a word stands in for another, or a "not" or a passage is gone."""
    if len(words) < LEAST_DICTATED:
        return False
    matcher, new = difflib.SequenceMatcher(None, words, said), set(words).difference(said, PERSONS)
    if sum(block.size for block in matcher.get_matching_blocks()) < COPIED_SHARE * len(words):
        return False
    if _skips_passage(matcher.get_matching_blocks()[:-1]):
        return True
    for kind, start, end, first, last in matcher.get_opcodes():
        was = said[first:last]
        if kind == "insert" and 0 < start < len(words) and len(was) == 1 and was[0] in NEGATIONS:
            return True
        if kind == "replace" and any(_stands_in(word, was) for word in words[start:end] if word in new):
            return True
    return False


def _skips_passage(copied: list[difflib.Match]) -> bool:
    """A copy leaps over a sentence or so. One that leaves out much more is taken as an excerpt."""
    runs = [run for run in copied if run.size >= LEAST_DICTATED]
    leaps = any(
        one.a + one.size == other.a and other.b - one.b - one.size >= LEAST_DICTATED
        for one, other in itertools.pairwise(runs)
    )
    return leaps and sum(run.size for run in runs) >= COPIED_SHARE * (runs[-1].b + runs[-1].size - runs[0].b)


def _stands_in(word: str, was: list[str]) -> bool:
    """As against a mended spelling, a code, or digits for a number in words."""
    if word.isdigit():
        return any(other.isdigit() and len(other) == len(word) for other in was[:1] + was[-1:])
    return len(word) > 2 and not difflib.get_close_matches(word, was, 1, 0.8)
