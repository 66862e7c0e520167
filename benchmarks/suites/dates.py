"""Dates, times and durations as people wrote them, asked for in the forms that schemas use."""

import datetime
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.suites import nlupp, recognizers
from benchmarks.suites.mention import Mention
from benchmarks.suites.question import Question, balanced, field, tool
from benchmarks.suites.scoring import labelled

# A form's parameters, and their arguments for a value.
Form = tuple[dict[str, Any], Callable[[Any], list[Any]]]
_DATE = {"type": "string", "format": "date"}
FORMS: dict[str, list[Form]] = {
    "date": [
        ({"date": _DATE}, lambda day: [day.isoformat()]),
        ({"date": field("string", "YYYY-MM-DD")}, lambda day: [day.isoformat()]),
        ({"date": field("string", "DD/MM/YYYY")}, lambda day: [f"{day:%d/%m/%Y}"]),
    ],
    "time": [
        ({"time": field("string", "24-hour HH:MM", pattern=r"^\d{2}:\d{2}$")}, lambda at: [f"{at:%H:%M}"]),
        ({"time": {"type": "string", "format": "time"}}, lambda at: [at.isoformat()]),
        (
            {"hour": field("integer", "0 to 23"), "minute": field("integer", "0 to 59")},
            lambda at: [at.hour, at.minute],
        ),
    ],
    "datetime": [
        ({"at": {"type": "string", "format": "date-time"}}, lambda at: [at.isoformat()]),
        (
            {"at": {"type": "string", "pattern": r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}(:\d{2})?Z?$"}},
            lambda at: [at.isoformat()],
        ),
        (
            {"at": field("integer", "Unix time in seconds")},
            lambda at: [int(at.replace(tzinfo=datetime.UTC).timestamp())],
        ),
    ],
    "duration": [
        ({"seconds": {"type": "integer"}}, lambda span: [span.total_seconds()]),
        ({"minutes": {"type": "number"}}, lambda span: [span.total_seconds() / 60]),
        (
            {"duration": field("string", "ISO 8601 duration", format="duration")},
            lambda span: [f"PT{span.total_seconds():.0f}S"],
        ),
    ],
    "range": [({"start_date": _DATE, "end_date": _DATE}, lambda days: [day.isoformat() for day in days])],
}
_NOUNS = {"time": "time of day", "datetime": "date and time", "range": "first and last day"}


def dates(shared: Path) -> list[Question]:
    """Sixty in English and sixty in other languages, as even among the kinds as the data allows."""
    mentions = []
    for source in (nlupp, recognizers):
        distinct = {each.text: each for each in source.read(shared)}.values()
        mentions += balanced(distinct, 60, lambda each: (each.kind, each.language))
    forms = {kind: itertools.cycle(each) for kind, each in FORMS.items()}
    return [_question(mention, next(forms[mention.kind])) for mention in mentions]


def _question(mention: Mention, form: Form) -> Question:
    properties, write = form
    name, noun = f"save_{mention.kind}", _NOUNS.get(mention.kind, mention.kind)
    schema = tool(name, f"Save the {noun} that the message mentions.", *properties, **properties)
    readings = [dict(zip(properties, write(value), strict=True)) for value in mention.values]
    return labelled(
        {
            "input": mention.text,
            "tools": [schema | {"triggers": ["."]}],  # most texts ask for nothing, so a call is required
            "system": f"date: {mention.now:%Y-%m-%d %a}; time: {mention.now:%H:%M}",
            "expect": [{"name": name, "arguments": readings[0]}],
            "may_add": {key: [reading[key] for reading in readings] for key in properties},
            "kind": mention.kind,
        }
    )
