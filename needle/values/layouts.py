"""Holds a date, a time or a duration to the form that only its description asks for.

A schema's `format` or `pattern` has a validator. A description counts only if it leaves no other choice.
"""

import contextlib
import datetime
import functools
import itertools
import re

from needle.tools.shapes import Shape
from needle.values.forms import LAYOUT, MONTH_LAYOUT, described_forms, forms_of
from needle.values.lazy import regex
from needle.values.units import name_words

NAMED_STANDARD = regex(r"\biso[ -]?8601|\brfc[ -]?3339|\biso[ -](?=date|time(?! ?zone)|duration)")
# In these two, § stands for a layout or a standard.
CHOICE_OF_FORMS = regex(r"§\W*or\W*(?=§)")
ALLOWS_MORE = regex(
    r"(?s)§.*\b(?:or|also|otherwise)\b|\bor\b(?: \w+){0,3}\W*§|prefer|ideally|if possible|separated"
    r"|\b(?:yy|yyyy|mm|mmm|dd|hh|ss)\b|§ ?(?:[-–/,]|\.\.|to|and)? ?§|[:=<>_/-]§|§[_/]"
)
NAMES_A_TIME = regex(r"date|time|\b(?:day|when|due|deadline|start|end|since|until|before|after|duration)\b")
# The name of a parameter whose text may have a date in it.
HOLDS_MORE = regex(
    r"\b(?:q|query|filter|expression|text|message|body|content|title|notes?|description|(?:file)?name"
    r"|path|url|range|period|interval|schedule)$"
)
# What ISO 8601 has beside days and times: years, months, weeks, durations, offsets and repeats.
OTHER_ISO = regex(r"\d{4}(?:-\d\d\d?|-?W\d\d)?|-?P[\d.,YMWDT]*\d[\d.,YMWDTHS]+|[-+]\d\d:\d\d|R\d*")
WEEK_LAYOUT, WEEK = regex(r"\b(?:yyyy|\d{4})-w(?:ww|nn|\d\d)\b"), regex(r"\d{4}-W\d\d")


def demands_form(shape: Shape, name: str) -> bool:
    if not shape.notes.keys().isdisjoint({"format", "pattern"}) or "string" not in shape.scalars:
        return False
    return bool(forms_of(shape, name)) and _is_plain(name, _description(shape))


def lacks_form(value: str, shape: Shape, name: str) -> bool:
    if not value or value in (*shape.choices, shape.notes.get("default")):
        return False
    words = _description(shape)
    if WEEK_LAYOUT.search(words) and name_words(name).endswith("week") and " or " not in words:
        return not WEEK.fullmatch(value)
    if not demands_form(shape, name):
        return False
    if is_quoted_in(value, LAYOUT.sub("§", words)):
        return False  # the description offers it
    if (length := forms_of(shape, name)[0]).kind == "duration" and length.layout:
        return not re.fullmatch(r"\d+" + r":[0-5]\d" * length.layout.count(":"), value)
    if any(_has_layout(value, form.layout) for form in described_forms(words)):
        return False
    return bool(LAYOUT.search(words) or MONTH_LAYOUT.search(words)) or not all(map(_is_iso, value.split("/")))


def is_quoted_in(value: str, words: str) -> bool:
    return any(f"{mark}{value.lower()}{mark}" in words for mark in "'\"`")


def _description(shape: Shape) -> str:
    return str(shape.notes.get("description", "")).lower()


@functools.lru_cache(256)
def _is_plain(name: str, description: str) -> bool:
    """Whether the whole value must have the form, and nothing else is allowed beside it."""
    if LAYOUT.search(description):
        marked = LAYOUT.sub("§", description) if described_forms(description) else ""
    elif MONTH_LAYOUT.search(description):
        marked = MONTH_LAYOUT.sub("§", description)
    else:
        marked = NAMED_STANDARD.sub("§", description)
    marked, words = CHOICE_OF_FORMS.sub("", marked), name_words(name)
    if "§" not in marked or ALLOWS_MORE.search(marked) or HOLDS_MORE.search(words):
        return False
    first = marked.partition(". ")[0]
    return "§" in first or bool(NAMES_A_TIME.search(f"{words} {first}"))


def _has_layout(value: str, layout: str) -> bool:
    value = value.replace("24:00", "00:00")  # the end of a day
    layouts = [layout, f"{layout}:%S"] if layout.endswith("%M") else [layout]
    for each, offset in itertools.product(layouts, ("", "%z")):
        with contextlib.suppress(ValueError):
            datetime.datetime.strptime(value, each + offset)
            return True
    return False


def _is_iso(value: str) -> bool:
    if " " in value:  # the resolver leaves an unsettled moment so
        return False
    with contextlib.suppress(ValueError):
        (datetime.time if value[2:3] == ":" else datetime.datetime).fromisoformat(value)
        return True
    return bool(OTHER_ISO.fullmatch(value))
