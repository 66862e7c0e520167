"""Months, weeks, and lengths that are written as a clock is. The day is 2026-03-14."""

import pytest

from tests.support import faults_of, resolved_call


def returned(name, notes, value, request):
    """The value that an app gets, or None if the call is withheld."""
    schema = {"type": "string"} | ({"description": notes} if isinstance(notes, str) else notes)
    if faults_of(name, schema, value, request):
        return None
    return resolved_call({name: schema}, {name: value}, request)[name]


@pytest.mark.parametrize(
    ("notes", "value", "request_", "expected"),
    [
        ("Month, YYYY-MM", "end of last month", "report for last month", "2026-02"),
        ("Month, YYYY-MM", "this month", "report for this month", "2026-03"),
        ("Month, YYYY-MM", "2025-11", "report for 2025-11", "2025-11"),
        ("MM/YYYY", "November 2025", "report for November 2025", "11/2025"),
        ("MM/YYYY", "2025-11", "report for 2025-11", "11/2025"),
        ("MM/YY", "start of next month", "it expires next month", "04/26"),
        ("MM/YY", "03/27", "it expires 03/27", "03/27"),
        ("MM/YY", "next March 27", "it expires 03/27", None),
        ("YYYY-MM", "the harvest", "report for the harvest", None),
        ("YYYY-MM, or a season", "spring", "report for spring", "spring"),
        ("YYYY-MM or YYYY-MM-DD", "tomorrow", "report for tomorrow", "2026-03-15"),
        ({"pattern": r"^\d{4}-\d{2}$"}, "end of last month", "report for last month", "2026-02"),
        ({"pattern": r"^\d{4}-\d{2}$"}, "2023-24", "season 2023-24", "2023-24"),
    ],
)
def test_a_month_gets_its_layout(notes, value, request_, expected):
    assert returned("month", notes, value, request_) == expected


@pytest.mark.parametrize(("value", "expected"), [("2026-W07", "2026-W07"), ("2026-07-07", None)])
def test_a_day_is_no_week(value, expected):
    assert returned("week", "ISO 8601 week, e.g. 2026-W05", value, "week 7 of 2026") == expected


@pytest.mark.parametrize(
    ("name", "notes", "value", "request_", "expected"),
    [
        ("position", "HH:MM:SS", "2 minutes 10 seconds", "jump to 2 minutes 10 seconds in", "00:02:10"),
        ("position", "HH:MM:SS", "in 130 seconds", "jump to 130 seconds", "00:02:10"),
        ("position", "HH:MM:SS", "13:05:30", "jump to 1:05:30", "01:05:30"),
        ("position", "HH:MM:SS", "13:05:30", "jump to 13:05:30", "13:05:30"),
        ("position", "HH:MM:SS", "02:10", "jump to 2:10", None),
        ("x", "How long, as HH:MM", "90 minutes", "for 90 minutes", "01:30"),
        ("duration", "HH:MM:SS", "30 hours", "for 30 hours", "30:00:00"),
        ("x", "Elapsed time, MM:SS", "90 seconds", "it took 90 seconds", "01:30"),
        ("start", "HH:MM, when the duration begins", "15:00", "at 3:00 pm", "15:00"),
        ("time", "HH:MM:SS", "in 20 minutes", "wake me in 20 minutes", "10:25:00"),
    ],
)
def test_a_length_is_not_counted_from_the_clock(name, notes, value, request_, expected):
    assert returned(name, notes, value, request_) == expected
