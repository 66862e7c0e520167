"""The requests that accuracy is measured on. None is trained on: `training.kept_out` says what to leave."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.suites import assist, dates, hard_cases, languages, phone
from benchmarks.suites.commands import from_file, held_out
from benchmarks.suites.leaderboard import BFCL_CATEGORIES, BFCL_LIVE, bfcl, bfcl_tools
from benchmarks.suites.question import Question, spread

__all__ = [
    "BFCL_CATEGORIES",
    "BFCL_LIVE",
    "SHARED_SETS",
    "Question",
    "bfcl",
    "bfcl_tools",
    "from_file",
    "held_out",
    "spread",
]

# The sets that are read from a folder of outside data.
SHARED_SETS: dict[str, Callable[[Path], list[Question]]] = {
    "phone": phone.phone,
    "five_tools": phone.five_tools,
    "languages": languages.languages,
    "dates": dates.dates,
    "home_assistant": assist.assist,
    "hard_cases": hard_cases.hard_cases,
}
