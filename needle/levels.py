"""What each level of `--min-confidence` would make of some scored replies."""

from collections.abc import Sequence
from typing import NamedTuple

LEVELS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Mark(NamedTuple):
    """A reply as it is when nothing is withheld for doubt."""

    confidence: float
    has_calls: bool
    is_right: bool


def table(marks: Sequence[Mark]) -> str:
    rows = ["| level | calls returned | of those, wrong | asked | of those, right |", "|---|---|---|---|---|"]
    for level in LEVELS:
        returned = [mark for mark in marks if mark.has_calls and mark.confidence >= level]
        asked = [mark for mark in marks if mark.has_calls and mark.confidence < level]
        wrong = sum(not mark.is_right for mark in returned)
        share = f" ({wrong / len(returned):.0%})" if returned else ""
        right = sum(mark.is_right for mark in asked)
        rows.append(f"| {level:g} | {len(returned)} | {wrong}{share} | {len(asked)} | {right} |")
    return "\n".join(rows)
