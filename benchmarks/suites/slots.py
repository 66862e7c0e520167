"""A request as the public sets label it, and the rule for when its slots can be trusted."""

import collections
import re
from dataclasses import dataclass

COMMON = 4  # a word outside the slots is in this many requests, and this many times as often as in slots


@dataclass(frozen=True)
class Utterance:
    text: str
    intent: str
    slots: tuple[tuple[str, str], ...] = ()  # each a name, and words of the text

    def frame(self) -> set[str]:
        """The words outside the slots."""
        text = self.text.casefold()
        for _, value in self.slots:
            text = text.replace(value.casefold(), " ", 1)
        return _words(text)


def trusted(utterances: list[Utterance]) -> list[Utterance]:
    """Those of one intent in which no value seems to have been left unlabelled.

    Every word outside the slots must be common there, and seldom be found inside a slot.
    """
    outside = collections.Counter(word for each in utterances for word in each.frame())
    inside = collections.Counter(w for each in utterances for _, value in each.slots for w in _words(value))
    return [
        each
        for each in utterances
        if not re.search(r"[\[(<]", each.text)  # a placeholder, or a labeller's mark
        and all(value.casefold() in each.text.casefold() for _, value in each.slots)
        and all(
            outside[word] >= COMMON * max(1, inside[word]) and not word.isdigit() for word in each.frame()
        )
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
