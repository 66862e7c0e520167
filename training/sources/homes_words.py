"""Fills in request templates: `(a|b)` is a choice, `[a|b]` an optional one and `{slot}` a value."""

import random
import re

from training.sources.homes_hub import load

INNERMOST = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
UNITS = [*SMALL.split(), "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def expand(template: str, chance: random.Random) -> str:
    while match := INNERMOST.search(template):
        is_left_out = match[2] is not None and chance.random() < 0.5
        chosen = "" if is_left_out else chance.choice((match[1] or match[2] or "").split("|"))
        template = template[: match.start()] + chosen + template[match.end() :]
    return " ".join(template.split()).replace(" ,", ",")


def number(value: float, chance: random.Random) -> str:
    if not isinstance(value, int) or value > 99 or chance.random() < 0.7:
        return str(value)
    if value < 20:
        return UNITS[value]
    return TENS[value // 10] + (chance.choice(" -") + UNITS[value % 10] if value % 10 else "")


def dress(text: str, chance: random.Random, is_dictated: bool = False) -> str:
    """Makes a command terse, polite or spoken. A leading `=` marks a whole sentence, `?` a question."""
    words = load("homes_requests")
    mark = "?" if text[0] == "?" else "."
    if text[0] in "=?":
        text = f"{expand(chance.choice(words['before_sentence']), chance)} {text[1:].strip()}".strip()
    else:
        frame = expand(chance.choice(words["frames"]), chance)
        if is_dictated:
            frame = frame[: frame.index("{}") + 2]
        mark = "?" if re.search(r"(can|could|would|will) you", frame) else chance.choice("...!")
        text = frame.replace("{}", text)
    if chance.random() < 0.45:
        text = text[0].upper() + text[1:] + mark * (not is_dictated and chance.random() < 0.8)
    return text
