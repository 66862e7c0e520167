"""Whether an argument has a source in what the user, the tools and the system text said.

Code can see that a value was copied or plainly converted, and that an address or a long number was
made up. Between the two it cannot tell a translation from an invention, so there it asks for the
model's own certainty: the less support a value has, the more is needed.
"""

import enum
import functools
import math
import re
import unicodedata
from typing import Any

from needle.tools.shapes import Shape
from needle.values.numbers import digits_in, numbers_in

# Decimal prefixes and percentages; minutes, hours, days, weeks and years in one another.
FACTORS = [10.0**power for power in (1, 2, 3, 6, 9)] + [7, 12, 24, 60, 365, 1024, 1440, 3600, 60_000, 86_400]
MOMENT = re.compile(
    r"\d{4}-\d\d(-\d\d)?([t ]\d\d:.*)?|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m|z|[-+]\d\d:\d\d)?"
    r"|(\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[/.]\d\d[/.]\d\d)( \d\d:.*)?|(19|20)\d\d[01]\d[0-3]\d"
    r"|p(?=.*\d)(\d+[ymwd])*(t(\d+[hms])+)?"
)
TIME_WORDS = re.compile(r"day\b|tomorrow|night|morning|afternoon|evening|minute|hour|week|month|year|\bnow\b")
EXAMPLES = re.compile(
    r"(?:\be\.?g\b|\bfor (?:example|instance)|\bsuch as|\bexamples?\b|[(,] ?like\b).*", re.DOTALL
)
EMAIL = re.compile(r"([^\s@]+)@([\w-]+)(?:\.[\w-]+)+")
URL = re.compile(r"\w+://(?:www\.)?([\w.-]+)(?:[/:?#]\S*)?")
LONG_NUMBER = re.compile(r"[a-z]{0,4}[-+()\d\s]+[a-z]{0,4}")
WORD = re.compile(r"[^\W\d_]+|\d+")
FILLERS = {"the", "and", "for", "you", "this", "that", "with"}


class Support(enum.Enum):
    """Each value is the certainty that the model must have for the argument to stand."""

    STATED = 0.0
    CONVERTED = 0.1
    INDIRECT = 0.3
    ABSENT = 0.8
    EXAMPLE = 0.98  # all that speaks for it is an example in the description
    INVENTED = math.inf


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def words_in(text: str) -> list[str]:
    return WORD.findall(text)


class Evidence:
    def __init__(self, text: str) -> None:
        self._text = fold(text)
        self._words, self._letters = set(words := words_in(self._text)), "".join(words)

    @functools.cached_property
    def _stems(self) -> set[str]:
        return {word[:4] for word in self._words - FILLERS}

    @functools.cached_property
    def _numbers(self) -> set[float]:
        return numbers_in(self._text)

    @functools.cached_property
    def _mentions_time(self) -> bool:
        return bool(TIME_WORDS.search(self._text))

    def support(self, value: Any, shape: Shape) -> Support:
        if value is None or isinstance(value, bool) or value == shape.notes.get("default"):
            return Support.STATED
        if value in shape.choices:
            named = len(shape.choices) == 1 or set(words_in(fold(str(value)))) <= self._words
            return Support.STATED if named else Support.INDIRECT
        if self._is_copied(value):
            return Support.STATED
        description = fold(shape.notes.get("description", ""))
        rules = EXAMPLES.sub("", description)
        examples = description.removeprefix(rules) + fold(str(shape.notes.get("examples", "")))
        if isinstance(value, str):
            return self._string(fold(value).strip(), rules, examples)
        return self._number(value, shape, numbers_in(rules))

    def _is_copied(self, value: str | float) -> bool:
        if not isinstance(value, str):
            return any(math.isclose(number, abs(value)) for number in self._numbers)
        text = fold(value).strip()
        return bool(text) and text in self._text and (len(text) > 3 or self._words.issuperset(words_in(text)))

    def _string(self, value: str, rules: str, examples: str) -> Support:
        words = words_in(value)
        if not value:
            return Support.ABSENT
        if MOMENT.fullmatch(value):
            return Support.STATED if self._numbers or self._mentions_time else Support.ABSENT
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", value) and abs(float(value)) in self._numbers:
            return Support.STATED
        if value in rules:  # the description maps something to it
            return Support.INDIRECT
        if (identifier := self._identifier(value)) is not None:
            return identifier
        if any(word[:4] in self._stems for word in words if len(word) > 2 or word.isdigit()):
            return Support.STATED
        initials = "".join(word[0] for word in words)
        if len(value) <= 4 or {initials[:2], initials[:3]} & {w for w in self._words if len(w) > 1}:
            return Support.INDIRECT  # a code for a name, or a name for its initials
        return Support.EXAMPLE if value in examples else Support.ABSENT

    def _identifier(self, value: str) -> Support | None:
        """Judges an address or a long number that is not in the text as it stands. None for other values."""
        if email := EMAIL.fullmatch(value):
            parts = words_in(f"{email[1]} {email[2]}")
            spoken = "@" not in self._text and re.search(rf"\bat {re.escape(email[2])}", self._text)
            return (
                Support.STATED
                if spoken and all(part in self._letters for part in parts)
                else Support.INVENTED
            )
        if url := URL.fullmatch(value):
            if url[1] in self._text:
                return Support.STATED
            name = max(url[1].split(".")[:-1] or [url[1]], key=len)
            named = "".join(words_in(name)) in self._letters and not re.search(
                rf"{re.escape(name)}\.\w", self._text
            )
            return Support.INDIRECT if named else Support.INVENTED
        digits = re.sub(r"\D", "", value)
        if len(digits) >= 5 and LONG_NUMBER.fullmatch(value):
            # A phone number may have gained a country code, of up to three digits.
            endings = [digits[cut:] for cut in range(4 if value.startswith("+") else 1)]
            if any(ending in digits_in(self._text) for ending in endings):
                return Support.STATED
            return Support.ABSENT if value.startswith("0") and len(digits) < 9 else Support.INVENTED
        return None

    def _number(self, value: float, shape: Shape, described: set[float]) -> Support:
        size = abs(value)
        scaled = [size * factor for factor in FACTORS] + [size / factor for factor in FACTORS]
        if any(math.isclose(number, candidate) for number in self._numbers for candidate in scaled):
            return Support.CONVERTED
        if size in {0, 1, *described} or value in (shape.notes.get("minimum"), shape.notes.get("maximum")):
            return Support.INDIRECT
        could_be_derived = (self._numbers or self._mentions_time) and size < 100_000
        return Support.INDIRECT if could_be_derived else Support.ABSENT
