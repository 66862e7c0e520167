"""Recognizers-Text (microsoft/Recognizers-Text, MIT): its contributors' tests of dates and times."""

import datetime
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.suites.mention import Mention
from training import kept_out

_READERS: dict[str, Callable[[str], Any]] = {
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "duration": lambda seconds: datetime.timedelta(seconds=float(seconds)),
}


def read(shared: Path) -> Iterator[Mention]:
    """The kept-out tests with one mention. Where they list two readings, either is right."""
    for language, folder in kept_out.RECOGNIZERS_LANGUAGES.items():
        path = shared / f"public_data/recognizers/DateTime/{folder}/DateTimeModel.json"
        for test in json.loads(path.read_bytes()):
            # A test that the reference implementation skips is often untranslated or unchecked.
            skipped = (
                "dotnet" in (test.get("NotSupported", "") + test.get("NotSupportedByDesign", "")).lower()
            )
            if skipped or len(test["Results"]) != 1 or not kept_out.recognizers(language, test["Input"]):
                continue
            readings = (test["Results"][0].get("Resolution") or {}).get("values", [])
            if readings and all(map(_is_definite, readings)) and "Context" in test:
                now = datetime.datetime.fromisoformat(test["Context"]["ReferenceDateTime"][:16])
                values = tuple(_READERS[each["type"]](each["value"]) for each in readings)
                mention = Mention(test["Input"], language, now, readings[0]["type"], values)
                if not _is_convention(mention, readings[0]["timex"]):
                    yield mention


def _is_convention(mention: Mention, timex: str) -> bool:
    """Whether the value may rest on that library's habits, and not on the words alone."""
    if re.search(r"(?<![\d/-])(0?\d|1[0-2])[/-](0?\d|1[0-2])(?!\d)", mention.text):
        return True  # the day and the month could change places
    if re.search(r"T\d\d:\d\d:(?!00)|\.\d+S|\dT00|PRESENT_REF", timex):
        return True  # seconds, which few forms hold, and the end of a day
    if re.search(r"\d", mention.text):
        return False
    if mention.kind == "date":  # a far day without a digit is mostly a holiday
        return any(abs(day - mention.now.date()).days > 31 for day in mention.values)
    return bool(re.fullmatch(r"PT[23][A-Z]|P[^T]*", timex))  # its values for "a few", "all day" and "a night"


def _is_definite(reading: dict[str, str]) -> bool:
    """Not a bound, a day that does not exist, or months and years, which have no one length."""
    return (
        reading["type"] in _READERS
        and "Mod" not in reading
        and reading.get("value", "")[:1].isdigit()
        and not re.match(r"P[^T]*[YM]", reading["timex"])
    )
