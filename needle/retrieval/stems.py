"""A text's words, without their endings."""

import re

STEM_LETTERS = 7
# Scripts that are written without spaces count a character as a word.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]+")
ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|s|e)$")


def stems(text: str) -> list[str]:
    return [ENDING.sub("", word)[:STEM_LETTERS] for word in WORD.findall(text.lower())]
