"""The numbers in a text, however people write them."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator

SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
UNITS = {word: value for value, word in enumerate(SMALL.split())}
UNITS |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)}
UNITS |= {word: value for value, word in enumerate(ORDINALS.split(), 1)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
OTHERS = {
    "half": 0.5,
    "quarter": 0.25,
    "once": 1,
    "single": 1,
    "twice": 2,
    "double": 2,
    "couple": 2,
    "pair": 2,
}
OTHERS |= {"both": 2, "triple": 3, "noon": 12, "fortnight": 14, "decade": 10, "century": 100}
SUFFIXES = {
    "k": 1e3,
    "thousand": 1e3,
    "m": 1e6,
    "million": 1e6,
    "bn": 1e9,
    "billion": 1e9,
    "%": 0.01,
    "percent": 0.01,
}
WRITTEN = re.compile(
    rf"(\d+(?:[.,'\u00a0\u202f]\d+)*(?:e[-+]?\d+)?|\.\d+) ?(?:({'|'.join(SUFFIXES)})(?![a-z]))?"
)
SEPARATORS = re.compile("['\u00a0\u202f]")
GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
DECIMAL = re.compile(r"\d[.,]\d\d?$")
LANGUAGES = ("en", "es", "de", "fr", "it", "nl", "pt")  # not Danish, in which "to" is 2
WORD_OR_DIGIT = re.compile(r"[a-z]+|\d")


def numbers_in(text: str) -> set[float]:
    """Every reading of every number, without its sign: "1,200" is 1200 or 1.2."""
    found: set[float] = set()
    for written, suffix in WRITTEN.findall(text):
        for reading in _readings(SEPARATORS.sub("", written)):
            with contextlib.suppress(ValueError):
                found |= {float(reading), float(reading) * SUFFIXES.get(suffix, 1)}
    return found | _spelled(WORD_OR_DIGIT.findall(text))


def _readings(written: str) -> Iterator[str]:
    yield written.replace(",", ".")
    if GROUPED_BY_POINTS.fullmatch(written):
        yield written.replace(".", "").replace(",", ".")
    if is_grouped := GROUPED.fullmatch(written):
        yield written.replace(",", "")
    items = written.split("," if "," in written or written.count(".") < 2 else ".")
    if not is_grouped or all(len(item) == 3 and item[0] != "0" for item in items):  # a list, or a date
        yield from items


def digits_in(text: str) -> Iterator[str]:
    """The text's digits in order, spoken ones included, as each language would hear them."""
    spoken = {word: str(value) for word, value in UNITS.items()} | {"oh": "0"}
    yield "".join(word if word.isdigit() else spoken.get(word, "") for word in WORD_OR_DIGIT.findall(text))
    yield "".join(str(int(value)) for c in text if (value := unicodedata.numeric(c, 10)) < 10)
    yield from (re.sub(r"\D", "", heard) for heard in in_each_language(text))


def in_each_language(text: str) -> Iterator[str]:
    """The text with one language's number words as digits."""
    from text_to_num import alpha2digit  # few requests get this far

    for language in LANGUAGES:
        yield alpha2digit(text, language, threshold=0)


def _spelled(words: list[str]) -> set[float]:
    found: set[float] = set()
    total = group = 0.0  # "two thousand | three hundred": the finished part, and the one being read
    for word in words:
        if word in UNITS:
            group += UNITS[word]
            found.add(UNITS[word])
        elif word in SCALES:
            group = min((group or 1) * SCALES[word], 1e15)
            total, group = (total + group, 0) if SCALES[word] >= 1e3 else (total, group)
        elif word in OTHERS:
            found |= {OTHERS[word], total + group + OTHERS[word]}
        elif word not in ("and", "a"):
            total = group = 0
        if total + group:
            found.add(total + group)
    return found
