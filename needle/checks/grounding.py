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
from collections.abc import Collection, Sequence
from typing import Any

from needle.checks import alterations, codes, pieces
from needle.tools.shapes import Shape
from needle.values.numbers import digits_in, in_each_language, numbers_in
from needle.values.units import name_words

# Decimal prefixes and percentages; minutes, hours, days, weeks and years in one another.
FACTORS = [10.0**power for power in (1, 2, 3, 6, 9)] + [7, 12, 24, 60, 365, 1024, 1440, 3600, 60_000, 86_400]
MOMENT = re.compile(
    r"\d{4}-\d\d(-\d\d)?([t ]\d\d:.*)?|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m|z|[-+]\d\d:\d\d)?"
    r"|(\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[/.]\d\d[/.]\d\d)( \d\d:.*)?|(19|20)\d\d[01]\d[0-3]\d"
    r"|p(?=.*\d)(\d+[ymwd])*(t(\d+[hms])+)?"
)
# In English, German, Dutch, Spanish, Italian, French and Chinese, without accents.
TIME_WORDS = re.compile(
    r"day\b|tomorrow|night|morning|afternoon|evening|minut|hour|week|month|year|\bnow\b"
    r"|tag\b|heute|morgen|gestern|abend|mittag|stunde|woche|monat|dag(?:en)?\b|avond|\buur\b|maand"
    r"|\b(?:dias?|hoy|ayer|horas?|or[ae]|oggi|ieri|jours?)\b|manana|noche|semana|domani|giorn|settiman"
    r"|\b(?:lun(?:es|edi|di)|mar(?:tes|tedi|di)|miercoles|merc(?:oledi|redi)|jueves|giovedi|jeudi|viernes"
    r"|ven(?:erdi|dredi)|saba[dt]o|samedi|domingo|domenica|dimanche|mittwoch)\b"
    r"|demain|aujourd|heure|semaine|[天日点點时時周月]"
)
EXAMPLES = re.compile(
    r"(?:\be\.?g\b|\bfor (?:example|instance)|\bsuch as|\bexamples?\b|[(,] ?like\b).*", re.DOTALL
)
EMAIL = re.compile(r"([^\s@]+)@([\w-]+)(?:\.[\w-]+)+")
URL = re.compile(r"\w+://(?:www\.)?([\w.-]+)(?:[/:?#]\S*)?")
LONG_NUMBER = re.compile(r"[a-z]{0,4}[-+()\d\s]+[a-z]{0,4}")
WORD = re.compile(r"[^\W\d_]+|\d+")
QUANTITY = re.compile(r"(\d{1,15}(?:\.\d+)?) ?[a-z%]{0,4}")
FILLERS = {"the", "and", "for", "you", "this", "that", "with"}
# The names of parameters, as words.
IS_ID = re.compile(r"(?<!zone )(?<!locale )(?<!language )\b(?:uu|gu)?ids?$")
IS_DEVICE = re.compile(r"\b(?:devices?|entity|entities)(?: names?)?$")
TAKES_NAMES = re.compile(r"name|slug|handle|title|alias|login")  # in a description
RANGE = re.compile(r"(?<!\d)(\d{1,9}) ?(?:-|–|to|through) ?(\d{1,9})(?!\d)")
# What would make a copy part of something longer, before it and after it.
WORD_EDGES = re.compile(r"[a-z0-9]{2}$"), re.compile(r"[a-z0-9]{2}")
ID_EDGES = re.compile(r"[a-z0-9_].$|[a-z0-9]\..$"), re.compile(r".[a-z0-9_]|.[-@][a-z0-9]|.\.\d")
ADDRESS_EDGES = re.compile(r"[a-z0-9_].$|[a-z0-9][-.+].$"), re.compile(r".[a-z0-9_]|.[-.][a-z0-9]")


class Support(enum.Enum):
    """Each value is the certainty that the model must have for the argument to stand."""

    STATED = 0.0
    CONVERTED = 0.1
    INDIRECT = 0.3
    ADAPTED = 0.75  # a copy with a change that may have been meant: a sign, or a file's folder
    ABSENT = 0.8
    EXAMPLE = 0.98  # all that speaks for it is an example in the description
    ALTERED = 2.0  # it is a damaged copy, so the user did ask for some value
    NAME = 3.0  # it is what the user calls the thing, where its id or number belongs
    INVENTED = math.inf


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def words_in(text: str) -> list[str]:
    return WORD.findall(text)


def spelled_out(name: str) -> str:
    """An identifier's words."""
    return " ".join(words_in(fold(name_words(name))))


def is_id(key: str, shape: Shape) -> bool:
    return bool(IS_ID.search(spelled_out(key))) or shape.notes.get("format") == "uuid"


class Evidence:
    def __init__(
        self, text: str, has_list: bool = False, requests: Sequence[str] = (), latest: str | None = None
    ) -> None:
        """`has_list` says that the system text lists things, from which a `name` must then be taken.

        `requests` are the parts of the text that the user said unasked, and `latest` is what they said last.
        """
        self._requests = [fold(request) for request in requests]
        self._original, self._text, self._has_list = text, fold(text), has_list
        self._latest = self._text if latest is None else fold(latest)
        self._sequence = words_in(self._text)
        self._words, self._letters = set(self._sequence), "".join(self._sequence)

    @functools.cached_property
    def _stems(self) -> set[str]:
        return {word[:4] for word in self._words - FILLERS}

    @functools.cached_property
    def _numbers(self) -> set[float]:
        return numbers_in(self._text)

    @functools.cached_property
    def _numbers_in_any_language(self) -> set[float]:
        heard = " ".join(in_each_language(self._original.lower()))
        return {number for number in self._numbers | numbers_in(heard) if math.isfinite(number)}

    @functools.cached_property
    def _may_give_number(self) -> bool:
        """Whether a time or a number might be worked out from it. A 1 is often just an article."""
        return bool(self._numbers or TIME_WORDS.search(self._text) or self._numbers_in_any_language - {1})

    def support(self, value: Any, shape: Shape, key: str = "", others: Collection[str] = ()) -> Support:
        """`key` is the name of the parameter, and `others` are the turn's other values and keys, folded."""
        if value is None or isinstance(value, bool) or value == shape.notes.get("default"):
            return Support.STATED
        if value in shape.choices:
            named = len(shape.choices) == 1 or set(words_in(fold(str(value)))) <= self._words
            return Support.STATED if named else Support.INDIRECT
        name, description = spelled_out(key), fold(shape.notes.get("description", ""))
        rules = EXAMPLES.sub("", description)
        examples = description.removeprefix(rules) + fold(str(shape.notes.get("examples", "")))
        wants_code = is_id(key, shape) or name.endswith("number") or rules.endswith("phone number")
        if wants_code and isinstance(value, str) and self._is_name(value.strip(), rules, examples):
            return Support.NAME
        if codes.is_listed_for(value, description, self._stems):
            return Support.CONVERTED
        if is_id(key, shape):
            return self._id(fold(str(value)).strip(), rules, examples)
        if isinstance(value, str):
            value = value.strip()
            return self._piece(value, name, rules, others) or self._string(value, name, rules, examples)
        described = f"{name} {description}"
        if alterations.takes_pause_for_sign(value, self._text, described):
            return Support.ALTERED
        support = self._amount(value, described) or self._number(value, shape, numbers_in(rules))
        if support.value < Support.ADAPTED.value and alterations.adds_sign(
            value, self._text, described, shape
        ):
            return Support.ADAPTED
        return support

    def has_other_side_of(self, hour: int, minutes: int) -> bool:
        return alterations.is_on_wrong_side(hour, minutes, self._text)

    def hints_at(self, value: Any, key: str) -> bool:
        """Whether the text may have asked for this parameter, whatever the model made of it."""
        name = spelled_out(key)
        words = {word for word in words_in(f"{fold(str(value))} {name}") if len(word) > 1} - FILLERS - {"id"}
        return (
            name == "name" or bool(IS_DEVICE.search(name)) or any(word[:4] in self._stems for word in words)
        )

    def _has(self, part: str, edges: tuple[re.Pattern[str], re.Pattern[str]]) -> bool:
        """Whether `part` is in the text, and not only as a piece of something longer."""
        text, at = self._text, -1
        while part and (at := text.find(part, at + 1)) >= 0:
            if not (
                edges[0].search(text, max(0, at - 2), at + 1) or edges[1].match(text, at + len(part) - 1)
            ):
                return True
        return False

    def _has_digits(self, *wanted: str) -> bool:
        return any(each in digits for digits in digits_in(self._original.lower()) for each in wanted)

    def _is_name(self, written: str, rules: str, examples: str) -> bool:
        """Whether these are plain words of a request, which nothing says are an id."""
        value = fold(written)
        if not value.replace(" ", "").isalpha() or written.isupper() or numbers_in(value):
            return False
        if value in rules or TAKES_NAMES.search(rules) or (examples and not re.search(r"\d", examples)):
            return False
        if re.search(rf"(?:(?:(?<![a-z])ids?|number|code)\W+(?:is |of )?|['\"`“]){value}", self._text):
            return False
        return 0 < self._text.count(value) == sum(request.count(value) for request in self._requests)

    def _id(self, value: str, rules: str, examples: str) -> Support:
        """An id cannot be translated or guessed. It may be respelled, or padded to its form."""
        words, digits = words_in(value), re.sub(r"\D", "", value)
        if self._has(value, ID_EDGES):
            return Support.STATED
        if padded := re.fullmatch(r"([^\d\s]{0,12})(\d{1,15})", value):
            number, prefix = int(digits), "".join(words_in(padded[1]))
            prefixes = set(re.findall(rf"([a-z]+)[-_]0*{number}(?!\d)", self._text))
            if prefix and prefixes - {prefix}:  # it was said with another
                return Support.ALTERED
            if number in self._numbers or any(word.lstrip("0") == str(number) for word in self._words):
                return Support.CONVERTED
            is_in_range = any(int(low) < number < int(high) for low, high in RANGE.findall(self._text))
            is_spoken = len(digits) >= 4 and not any(digits in word for word in self._words)
            if (
                is_in_range
                or number in self._numbers_in_any_language
                or (is_spoken and self._has_digits(digits))
            ):
                return Support.INDIRECT
        if value not in self._text and words and f" {' '.join(words)} " in f" {' '.join(self._sequence)} ":
            return Support.CONVERTED
        if words and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", rules):
            return Support.INDIRECT  # such as "primary" for the user's own calendar
        if value.isalpha() and value in words_in(examples):
            return Support.EXAMPLE
        return Support.INVENTED

    def _amount(self, value: float, described: str) -> Support | None:
        """Judges a number whose digits are in the text."""
        if any(math.isclose(number, abs(value)) for number in self._numbers):
            return Support.ALTERED if alterations.loses_sign(value, self._text) else Support.STATED
        return Support.ALTERED if alterations.is_broken_number(abs(value), self._text, described) else None

    def _piece(self, written: str, name: str, rules: str, others: Collection[str]) -> Support | None:
        """Judges a value that the text has only as a piece of a longer name or path. None for others."""
        if (value := fold(written)) in rules:
            return None
        is_said = self._words.issuperset(words_in(value))
        if not is_said and pieces.is_piece_of_name(written, self._original, name, rules):
            return Support.ALTERED
        if not pieces.cut_of_path(value, self._text, name, rules, others):
            return None
        # A path from a result or an earlier turn may be what the user now starts from.
        is_wrong = pieces.cut_of_path(value, self._latest, name, rules, others) is pieces.Cut.WRONG
        return Support.ALTERED if is_wrong else Support.ADAPTED

    def _string(self, written: str, name: str, rules: str, examples: str) -> Support:
        words = words_in(value := fold(written))
        if not value:
            return Support.ABSENT
        is_number = re.fullmatch(r"-?\d{1,15}(\.\d+)?", value)
        if is_number and (support := self._amount(float(value), f"{name} {rules}")):
            return support
        if self._has(value, ADDRESS_EDGES if EMAIL.fullmatch(value) else WORD_EDGES):
            return Support.STATED
        if (clock := alterations.written_clock(value)) and self.has_other_side_of(*clock):
            return Support.ALTERED
        if value not in rules and alterations.is_other_time(
            value, self._text, f"{name} {rules}", lambda: self._numbers_in_any_language
        ):
            return Support.ALTERED
        if MOMENT.fullmatch(value):
            return Support.STATED if self._may_give_number else Support.ABSENT
        if value in rules:  # the description maps something to it
            return Support.INDIRECT
        if support := self._quantity(value) or self._identifier(value):
            return support
        names = [fold(word) for word in words_in(written) if word.istitle()]
        if any(alterations.is_other_name(word, self._words) for word in names if word not in self._words):
            return Support.ALTERED
        if alterations.changes_words(words, self._sequence):
            return Support.ALTERED
        must_be_known = IS_DEVICE.search(name) or (name == "name" and self._has_list)
        if must_be_known and not all(map(self._has_form_of, words)):
            return Support.INVENTED
        if any(word[:4] in self._stems for word in words if len(word) > 2 or word.isdigit()):
            return Support.STATED
        initials = "".join(word[0] for word in words)
        if len(value) <= 4 or {initials[:2], initials[:3]} & {w for w in self._words if len(w) > 1}:
            return Support.INDIRECT  # a code for a name, or a name for its initials
        if value in self._text:  # a part of a compound word
            return Support.INDIRECT
        return Support.EXAMPLE if value in examples else Support.ABSENT

    def _has_form_of(self, word: str) -> bool:
        if word in self._words or word in FILLERS or (len(word) > 3 and word in self._letters):
            return True
        if word.isdecimal():
            return len(word) < 16 and int(word) in self._numbers
        related = (other for other in self._words if other[:2] == word[:2])
        return (not word.isascii() and word in self._text) or any(
            alterations.is_form_of(word, other) for other in related
        )

    def _quantity(self, value: str) -> Support | None:
        """Judges a number with a unit that the text has in another."""
        match = QUANTITY.fullmatch(value)
        return (
            Support.CONVERTED if match and match[1] != value and self._has_scaled(float(match[1])) else None
        )

    def _identifier(self, value: str) -> Support | None:
        """Judges an address or a long number that is not in the text as it stands. None for other values."""
        if email := EMAIL.fullmatch(value):
            spoken = "@" not in self._text and re.search(rf"\bat {re.escape(email[2])}", self._text)
            spelled = "".join(word for word in self._sequence if word not in ("dot", "underscore", "dash"))
            starts = any(word.startswith(w) for word in words_in(email[1])[:1] for w in self._words)
            if spoken and starts and "".join(words_in(f"{email[1]} at {email[2]}")) in spelled:
                return Support.STATED
            return Support.ALTERED if "@" in self._text else Support.INVENTED
        if url := URL.fullmatch(value):
            if self._has(url[1], WORD_EDGES):
                return Support.STATED
            name = max(url[1].split(".")[:-1] or [url[1]], key=len)
            named = "".join(words_in(name)) in self._letters and not re.search(
                rf"{re.escape(name)}\.\w", self._text
            )
            return Support.INDIRECT if named else Support.INVENTED
        digits = re.sub(r"\D", "", value)
        if len(digits) >= 5 and LONG_NUMBER.fullmatch(value):
            if digits.startswith("0") and digits.lstrip("0") in self._words:  # padded to its form
                return Support.CONVERTED
            if any(word.startswith(digits) and word != digits for word in self._words):
                return Support.ALTERED
            # A phone number may have gained a country code, of up to three digits.
            if self._has_digits(*(digits[cut:] for cut in range(4 if value.startswith("+") else 1))):
                return Support.STATED
            return Support.ABSENT if value.startswith("0") and len(digits) < 9 else Support.INVENTED
        return None

    def _has_scaled(self, size: float) -> bool:
        scaled = [size, *(size * factor for factor in FACTORS), *(size / factor for factor in FACTORS)]
        return any(math.isclose(number, candidate) for number in self._numbers for candidate in scaled)

    def _number(self, value: float, shape: Shape, described: set[float]) -> Support:
        if self._has_scaled(size := abs(value)):
            return Support.CONVERTED
        if size in {0, 1, *described} or value in (shape.notes.get("minimum"), shape.notes.get("maximum")):
            return Support.INDIRECT
        return Support.INDIRECT if size < 100_000 and self._may_give_number else Support.ABSENT
