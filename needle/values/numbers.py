"""The numbers in a text, however people write them."""

import contextlib
import re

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
WORD_OR_DIGIT = re.compile(r"[a-z]+|\d")


def numbers_in(text: str) -> set[float]:
    """Every reading of every number, without its sign: "1,200" is 1200, 1.2, 1 and 200."""
    found: set[float] = set()
    for written, suffix in WRITTEN.findall(text):
        plain = SEPARATORS.sub("", written)
        readings = [plain.replace(",", ""), plain.replace(".", "").replace(",", "."), *plain.split(",")]
        for reading in readings:
            with contextlib.suppress(ValueError):
                found |= {float(reading), float(reading) * SUFFIXES.get(suffix, 1)}
    return found | _spelled(WORD_OR_DIGIT.findall(text))


def digits_in(text: str) -> str:
    """The text's digits in order, spoken ones included."""
    spoken = {word: str(value) for word, value in UNITS.items()} | {"oh": "0"}
    return "".join(word if word.isdigit() else spoken.get(word, "") for word in WORD_OR_DIGIT.findall(text))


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
