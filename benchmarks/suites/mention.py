"""A text that mentions one date, time, moment, duration or range of days."""

import datetime
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mention:
    text: str
    language: str
    now: datetime.datetime
    kind: str  # date, time, datetime, duration or range
    values: tuple[Any, ...]  # its right readings
