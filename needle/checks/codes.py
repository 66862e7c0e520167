"""Numbers that a description gives a meaning, as in "1 for economy, 2 for business"."""

import collections
from typing import Any

from needle.values.lazy import regex

NUMBER = regex(r"(?<![\w.-])(\d{1,9})(?![\w-]|\.\d)")
LEADS = regex(r"""['"`]?\s*(?:[=:(]|- |(?:for|is|to|means|represents|stands for|corresponds to)\b)""")
FOLLOWS = regex(r"""(?:[=:(]|\bis)\s*['"`]?$""")
ENTRY_END, WORD = regex(r"[,;\n]|\. "), regex(r"[a-z]{3,}")
LINKS = {"for", "and", "the", "mean", "repr", "stan", "corr"}


def is_listed_for(value: Any, description: str, said: set[str]) -> bool:
    """Whether the description gives this number to something that was said, and no other number fits better.

    `description` is folded, and `said` has the first four letters of each word.
    """
    if not str(value).isdecimal() or len(meanings := _meanings(description)) < 2:
        return False
    counts = collections.Counter(stem for stems in meanings.values() for stem in stems)
    fits = {
        number: sum(1 / counts[stem] for stem in stems & said if counts[stem] < len(meanings))
        for number, stems in meanings.items()
    }
    return fits.get(str(value), 0) == max(fits.values()) > 0


def _meanings(description: str) -> dict[str, set[str]]:
    """The words stand after each number or before it, whichever way more of the list has them."""
    texts, after, before = NUMBER.split(description), {}, {}
    for earlier, number, later in zip(texts[::2], texts[1::2], texts[2::2], strict=False):
        if LEADS.match(later):
            after[number] = ENTRY_END.split(later)[0]
        if FOLLOWS.search(earlier[-20:]):
            before[number] = ENTRY_END.split(earlier)[-1]
    entries = max(after, before, key=len)
    return {number: {word[:4] for word in WORD.findall(text)} - LINKS for number, text in entries.items()}
