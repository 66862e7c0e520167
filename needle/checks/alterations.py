"""Values that are a damaged copy of something that was said: a number, a name, a time or a dictated text.

Each function takes folded text, and a value that is not in that text as it stands.
"""

import difflib
import os
import re

from needle.values.lazy import regex
from needle.values.numbers import DECIMAL, GROUPED, WRITTEN, numbers_in

STEM = 4  # letters that two forms of one word share
LEAST_DICTATED, COPIED_SHARE = 5, 0.7  # a text of so many words, so much of it copied, was meant as a copy

# A dash that opens a line of words is a bullet, and one after a number is a range or a subtraction.
NEGATIVE = regex(
    r"(?:(?<![\w)/.%-])(?<!\d )(?!(?<![^\n])-\d+ [a-z])[-−]|\b(?:negative|(?:to|at|is|of) minus) )"
    r"[$€£]?\d+(?:[.,]\d+)*"
)
SMALL_UNIT = regex(
    r"\bcents?\b|centi|pence|minor|smallest|milli|per ?cent|%|basis|gram|met(?:er|re)|\b(?:[cm]m|m[sl]|m?g)\b"
)
CLOCK = regex(r"(?<![\d:+-])(\d\d?):(\d\d)")
NAMES_AN_HOUR = regex(r"\bat \d\d?\b|\d ?[ap]\.?m\b|\d:\d\d|o.clock")
NAMES_A_LENGTH = regex(r"minut|hour|second|\bmins?\b|\bhrs?\b|\dh\b|noon|night")
IS_UTC = regex(r"\d(?:z|\+00:?00)$")


def loses_sign(value: float, text: str) -> bool:
    """Unlike the others, this is for a value whose digits are in the text."""
    if value <= 0 or not (negatives := NEGATIVE.findall(text)):
        return False
    return value in numbers_in(" ".join(negatives)) and value not in numbers_in(NEGATIVE.sub(" ", text))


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


def is_other_time(value: str, text: str) -> bool:
    """The text names an hour, and no sum of its numbers comes near the value's."""
    if not (clock := CLOCK.search(value)) or clock[0] in ("00:00", "23:59") or IS_UTC.search(value):
        return False
    if not NAMES_AN_HOUR.search(text) or NAMES_A_LENGTH.search(text):
        return False
    numbers = {int(number) for number in numbers_in(text) if number <= 2400}
    hours = {number if number <= 24 else number // 100 for number in numbers if not 24 < number < 100}
    near = {hour + step for hour in hours for step in {-1, 0, 1, *hours - {hour}}}
    return int(clock[1]) % 12 not in {hour % 12 for hour in near}


def changes_words(words: list[str], said: list[str]) -> bool:
    """Most of it is copied in order, but a word that nobody said stands in for another."""
    if len(words) < LEAST_DICTATED or not (new := set(words).difference(said)):
        return False
    matcher = difflib.SequenceMatcher(None, words, said)
    if sum(block.size for block in matcher.get_matching_blocks()) < COPIED_SHARE * len(words):
        return False
    return any(
        word in new and len(word) > 2 and not word.isdigit()  # a number or a code may be a conversion
        for kind, start, end, _, _ in matcher.get_opcodes()
        if kind == "replace"
        for word in words[start:end]
    )
