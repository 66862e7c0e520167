import datetime
import json
import time

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from needle.cases import same
from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.errors import InputError
from needle.notation.compact import CompactNotation
from needle.notation.interface import Preamble
from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.values.clock import read_clock
from needle.values.durations import Duration, read_duration
from tests.support import WEATHER, assert_refused, call, example, faults_of, resolved_call, run, tool

DAY = datetime.date(2026, 3, 14)
TEXT = {"type": "string"}
STAMP, DATE, TIME, LENGTH = (TEXT | {"format": kind} for kind in ("date-time", "date", "time", "duration"))
ONLY_Z = STAMP | {"pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z)$"}


@pytest.fixture
def in_new_york(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()
    read_clock.cache_clear()
    yield
    monkeypatch.undo()
    time.tzset()
    read_clock.cache_clear()


def described(text):
    return TEXT | {"description": text}


def resolved(schema, value, *context, **more):
    return resolved_call({"x": schema}, {"x": value}, *context, **more)["x"]


@pytest.mark.parametrize(
    ("system", "clock"),
    [
        ("date: 2026-03-14 Sat 10:05", "10:05"),
        ("locale: de; date: 2026-03-14 Sat; time: 10:05", "10:05"),
        ("Today is 2026-03-14.", None),
        ("title: Planner; date: 2026-03-14 Sat", None),
        ("When you answer, remember that today is 2026-03-14.", None),
        ("It's Saturday, March 14, 2026.", None),
        ("date: 2026-03-14 Sat 24:00", None),
        ("Date: March 14, 2026", None),
        ("Be brief.\r\nDate: 14.03.2026\r\nTime: 3:05 PM\r\n", "15:05"),
        ("Current time is 10:05:00. Today's date is 2026-03-14.", "10:05"),
        ("The current date and time is Saturday, March 14th, 2026 at 10:05 am.", "10:05"),
        ("You help Ana. Today is Saturday, 14 March 2026, and the time is 10:05.", "10:05"),
        ("It is now Sat Mar 14 10:05:00 CET 2026", "10:05"),
        ("Now: Sat Mar 14 2026 10:05:00 GMT+0100 (Central European Standard Time)", "10:05"),
        ("Context:\n- **Date:** 03/14/2026\n- User: Ana", None),
        ("user: Ana, date: 2026-03-14, time: 10:05", "10:05"),
        ('{"current_date": "2026-03-14", "current_time": "10:05"}', "10:05"),
        ("<env>\nToday’s date: 14/3/2026\n</env>", None),
        ("Current time: 2026-03-13T23:30:00.000Z\nTime zone: Europe/Berlin", "00:30"),
        ("Today is 2026-03-14.\ndate: 2026-03-14 Sat", None),
        ("date: 2026-03-14 Sat\nbirthday: 03/04/1990\ndue date: 2026-05-01", None),
        ("date: 2026-03-14\n\nEvent: Dentist\nDate: 03/04/2026\nTime: 09:00", None),
        ("date: 2026-03-14\nname: A; date: 2026-05-01\nname: B; date: 2026-05-02", None),
        ("date: 2026-03-14\nEvents:\n- what: A\n  date: 2026-05-01", None),
        ("Today is 2026-03-14.\nYour booking\nDate: 2026-05-01\nTime: 19:00", None),
        ("Today is 2026-03-14. If today is 2026-12-25, send greetings.", None),
        ("Today is 2026-03-14.\nToday: 10:00 dentist\nToday: 12:00 lunch", None),
    ],
)
def test_the_system_text_gives_the_present_as_people_write_it(system, clock):
    stated = read_clock(system)
    assert (stated.day, stated.time and f"{stated.time:%H:%M}") == (DAY, clock)


@pytest.mark.parametrize(
    "system",
    [
        "Date: use ISO format",
        "date: YYYY-MM-DD; time: HH:MM; timezone: ask the user",
        "Ana's birthday is 03/04/1990. Start date: 2026-01-01; due date: 03/04/2026",
        "The launch date is 2026-05-01, and the lap time is 1:30.",
        "From: bob@example.com\nDate: Mon, 2 Mar 2026 09:00:00 +0100\nSubject: hello",
        "Dentist\nDate: 03/04/2026\n\nGym\nDate: 05/04/2026",
        "Date: 2026-05-01\nWhat: dentist\n\nDate: 2026-05-02\nWhat: gym",
        "Date: 2026-05-01 dentist\nDate: 2026-05-02 gym",
        "- date: 2026-05-01\n- date: 2026-05-02",
        "name: Ana; timezone: Europe/Rome\nname: Bo; timezone: Asia/Tokyo",
        "Ana:\n  timezone: Europe/Rome\nBo:\n  timezone: Asia/Tokyo",
        "Sale ends today: 2026-05-01\nNext bus now: 10:15",
        "Today is a holiday. Today is Saturday.",
    ],
)
def test_other_dates_are_not_the_clock(system):
    stated = read_clock(system)
    assert (stated.day, stated.time, stated.zone, stated.rest) == (None, None, None, system)


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        ("date: 03/04/2026", "could be 2026-03-04 or 2026-04-03"),
        ("Today is 03/04/2026.", "could be 2026-03-04 or 2026-04-03"),
        ("date: 2026-03-14\ndate: 2026-03-15", '"2026-03-14" and "2026-03-15" are both given'),
        ("Today is March 14, 2026.\ndate: 2026-03-15", '"March 14, 2026" and "2026-03-15" are both given'),
        ("Current time: 10:05. It is now 11:00.", '"10:05" and "11:00" are both given'),
        ("Time: 09:00\nTime: 10:00", "are both given"),
        ("date: 2026-02-30", "does not exist"),
        ("date: 2026-03-14 Mon", "another weekday"),
        ("Today is March 14.", "has no year"),
        ("date: 03/04/26", '"03/04/26" is unclear'),
        ("time zone: Europe/Atlantis", "Europe/Atlantis is unknown"),
        ("time zone: IST", "several meanings"),
        ("time zone: Europe/Rome; tz: Asia/Tokyo", "are both given"),
    ],
)
def test_an_unclear_present_names_its_cause(in_new_york, system, cause):
    with pytest.raises(InputError, match=cause):
        read_clock(system)


@pytest.mark.parametrize(
    ("system", "offset"),
    [
        ("", "-04:00"),
        ("Current time: 2026-03-14T10:05:00Z", "-04:00"),
        ("timezone: Europe/Berlin", "+02:00"),
        ("The user's time zone is Asia/Kolkata (IST).", "+05:30"),
        ("Time zone: Pacific Time", "-07:00"),
        ("Time zone: UTC+5:45", "+05:45"),
        ("tz=-03:00", "-03:00"),
        ("Current time: 10:05 UTC", "+00:00"),
        ("date: 2026-03-14T10:05:00+09:00", "+09:00"),
    ],
)
def test_the_offset_is_that_of_the_stated_or_local_zone_on_the_day(in_new_york, system, offset):
    assert resolved(STAMP, "2026-07-01 15:00", "July 1 at 3pm", system) == f"2026-07-01T15:00:00{offset}"


def test_the_model_gets_the_date_as_it_was_trained_on_it(vocabulary):
    def after_the_tools(system):
        preamble = Preamble(compile_tools(example("calendar"), "tools"), system, datetime.date(2030, 1, 2))
        tokens = CompactNotation(vocabulary).prompt(preamble, [Turn("hello")])[1]
        return b"".join(vocabulary.pieces[token] for token in tokens).decode()

    week = after_the_tools("date: 2026-03-14 Sat 10:05")
    assert week.startswith("tomorrow Sun 2026-03-15")
    for system in ("Today is 2026-03-14.", "Date: March 14, 2026"):
        assert after_the_tools(system) == "date: 2026-03-14 Sat\n" + week
    assert after_the_tools("Date: use ISO format").startswith("date: 2030-01-02 Wed\ntomorrow Thu")


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (STAMP, "2026-03-15 15:00", "2026-03-15T15:00:00+01:00"),
        (STAMP, "2026-04-02, 12:00", "2026-04-02T12:00:00+02:00"),
        ({"anyOf": [STAMP, {"type": "null"}]}, "2026-03-15T15:00", "2026-03-15T15:00:00+01:00"),
        ({"type": "array", "items": STAMP}, ["2026-03-15 15:00"], ["2026-03-15T15:00:00+01:00"]),
        (ONLY_Z, "2026-03-15 00:30", "2026-03-14T23:30:00Z"),
        (STAMP | {"description": "Start, in UTC"}, "2026-03-15 15:00", "2026-03-15T14:00:00Z"),
        (STAMP | {"description": "Without an offset"}, "2026-03-15 15:00", "2026-03-15T15:00:00"),
        (STAMP | {"description": "As YYYY-MM-DDTHH:MM:SS"}, "2026-03-15 15:00", "2026-03-15T15:00:00"),
        (described("RFC3339 timestamp"), "2026-03-15 15:00", "2026-03-15T15:00:00+01:00"),
        (described("ISO 8601"), "2026-03-15 15:00", "2026-03-15T15:00:00"),
        (described("ISO 8601"), "2026-03-15T15:00", "2026-03-15T15:00"),
        (described("ISO 8601"), "tomorrow", "2026-03-15"),
        (described("Like 2024-01-31T18:00:00.000Z"), "2026-03-15 15:00", "2026-03-15T14:00:00.000Z"),
        (described("YYYY-MM-DD HH:MM"), "2026-03-15T15:00:00", "2026-03-15 15:00"),
        (described("DD/MM/YYYY"), "2026-04-03", "03/04/2026"),
        (described("24-hour HH:MM"), "6:45 pm", "18:45"),
        (TEXT | {"pattern": r"^\d{2}:\d{2}$"}, "7:00", "07:00"),
        (TIME, "18:45", "18:45:00+01:00"),
        (TIME | {"description": "HH:MM"}, "18:45", "18:45"),
        (TIME | {"pattern": r"^\d\d:\d\d:\d\d$"}, "noon", "12:00:00"),
        (DATE, "2026-03-15T00:00:00Z", "2026-03-15"),
        (DATE, "May 5th", "2026-05-05"),
        (DATE, "next friday", "2026-03-20"),
        (DATE, "last saturday", "2026-03-07"),
        (DATE, "in two weeks", "2026-03-28"),
        (DATE, "3 days ago", "2026-03-11"),
        (STAMP, "tomorrow at 3pm", "2026-03-15T15:00:00+01:00"),
        (STAMP, "next friday 15:30", "2026-03-20T15:30:00+01:00"),
        (STAMP, "in 20 minutes", "2026-03-14T10:25:00+01:00"),
        (STAMP, "in 360 hours", "2026-03-29T11:05:00+02:00"),
        (STAMP, "in 15 days", "2026-03-29T10:05:00+02:00"),
        (LENGTH, "20 minutes", "PT20M"),
        (LENGTH, "an hour and a half", "PT1H30M"),
        (LENGTH, "half an hour", "PT30M"),
        (LENGTH, "twenty-five minutes", "PT25M"),
        (LENGTH, "1h 5s", "PT1H0M5S"),
        (LENGTH, "PT1.5H", "PT1H30M"),
        (LENGTH, "PT90M", "PT90M"),
        (described("ISO 8601 duration"), "2 days", "P2D"),
        (described("ISO 8601"), "5 weeks ago", "2026-02-07"),
        (DATE, "next March 1", "2027-03-01"),
        (DATE, "last May 5", "2025-05-05"),
        (DATE, "the 3rd", "2026-04-03"),
        (DATE, "tuesday next week", "2026-03-17"),
        (DATE, "start of last week", "2026-03-02"),
        (DATE, "end of this quarter", "2026-03-31"),
        (DATE, "end of last month", "2026-02-28"),
        (STAMP, "next 18:00", "2026-03-14T18:00:00+01:00"),
        (STAMP, "next 07:00", "2026-03-15T07:00:00+01:00"),
        (STAMP, "last 18:00", "2026-03-13T18:00:00+01:00"),
        (STAMP, "end of this week 23:59", "2026-03-15T23:59:00+01:00"),
        (TEXT, "next May 5", "2026-05-05"),
        (TEXT, "tomorrow 15:00", "2026-03-15T15:00:00"),
    ],
)
def test_a_value_takes_the_form_that_its_schema_asks_for(schema, value, expected):
    assert resolved(schema, value) == expected
    tools = compile_tools([tool("f", x=schema)], "tools")
    assert not check([call("f", x=expected)], tools, Evidence("tomorrow"), lambda _: 0.0).faults


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (TEXT, "tomorrow at 3pm"),
        (described("When, in the user's own words, not ISO 8601"), "tomorrow"),
        (described("YYYY-MM-DD, or 'today'"), "today"),
        (described("ISO 639 code"), "mar"),
        (described("Time as hh:mm AM/PM"), "6:45 PM"),
        (described("DD/MM/YYYY"), "03/04/2026"),
        (TEXT | {"pattern": r"^[\w -]+$"}, "tomorrow"),
        (STAMP, "2026-03-15"),
        (STAMP, "tomorrow at 3"),
        (STAMP, "tomorrow at 3:30"),
        (STAMP, "tonight at 1am"),
        (STAMP, "6pm"),
        (STAMP, "2026-03-29 02:30"),
        (STAMP, "2026-10-25 02:30"),
        (STAMP, "2026-02-30 10:00"),
        (STAMP, "every friday at 3pm"),
        (DATE, "03/04/2026"),
        (DATE, "saturday"),
        (DATE, "March 1"),
        (DATE, "tomorrow friday"),
        (DATE, "friday tomorrow"),
        (DATE, "next week"),
        (TIME, "2026-03-20 07:00"),
        (LENGTH, "20"),
        (LENGTH, "1:30"),
        (LENGTH, "half a month"),
    ],
)
def test_own_words_and_what_needs_a_guess_stay_as_they_are(schema, value):
    assert resolved(schema, value) == value


@pytest.mark.parametrize(
    ("request_", "value", "expected"),
    [
        ("tomorrow at 3pm", "2026-03-15T15:00:00Z", "2026-03-15T14:00:00Z"),
        ("tomorrow afternoon", "2026-03-15T15:00:00Z", "2026-03-15T14:00:00Z"),
        ("tomorrow at 3pm", "2026-03-15T14:00:00Z", "2026-03-15T14:00:00Z"),
        ("tomorrow at 3pm local time", "2026-03-15 15:00", "2026-03-15T14:00:00Z"),
        ("tomorrow at 15:00 UTC", "2026-03-15 15:00", "2026-03-15T15:00:00Z"),
        ("tomorrow at 15:00 UTC+9", "2026-03-15 15:00 UTC", "2026-03-15T06:00:00Z"),
        ("tomorrow at 3pm EST", "2026-03-15 15:00", "2026-03-15T19:00:00Z"),
        ("c'est demain à 15h", "2026-03-15 15:00", "2026-03-15T14:00:00Z"),
        ("at 2026-03-15T15:00:00-05:00", "2026-03-15 15:00", "2026-03-15T20:00:00Z"),
    ],
)
def test_the_zone_is_the_one_that_the_user_meant(request_, value, expected):
    assert resolved(ONLY_Z, value, request_) == expected


@pytest.mark.parametrize("value", ["2026-03-15 15:00", "2026-03-15T15:00:00", "2026-03-15T15:00:00Z"])
@pytest.mark.parametrize(
    "request_", ["tomorrow at 3pm Tokyo time", "3pm IST tomorrow", "in 2 hours or in 3 hours"]
)
def test_an_unsettled_moment_is_withheld(in_new_york, request_, value):
    calls, tools = (
        [call("f", x=resolved(STAMP, value, request_))],
        compile_tools([tool("f", x=STAMP)], "tools"),
    )
    assert [fault.reason for fault in check(calls, tools, Evidence(request_), lambda _: 1.0).faults] == [
        "invalid"
    ]


@pytest.mark.parametrize(
    ("description", "right", "wrong"),
    [
        ("YYYY-MM-DD", "next friday", "next week"),
        ("The day, in ISO format (YYYY-MM-DD).", "2026-02-28", "2026-02-30"),
        ("The day of the visit. Format: 'YYYY-MM-DD'.", "May 5", "around Easter"),
        ("The day, as 'YYYY-MM-DD'.", "May 5", "YYYY-MM-DD"),
        ("YYYY-MM-DD", "2026-04-03", "03/04/2026"),
        ("DD/MM/YYYY", "03/04/2026", "saturday"),
        ("YYYY-MM-DD. Give 'all' for no limit.", "all", "soon"),
        ("YYYY-MM-DD HH:MM", "tomorrow 15:00", "2026-03-15"),
        ("YYYY-MM-DD or YYYY-MM-DDTHH:MM", "2026-03-15", "some evening"),
        ("24-hour HH:MM", "24:00", "after lunch"),
        ("RFC 3339", "tomorrow at 3pm", "tomorrow at 3"),
        ("An ISO 8601 date", "2026-03", "next spring"),
        ("ISO 8601", "2026-03-15/P2D", "03/04/2026"),
        ("ISO 8601 duration", "20 minutes", "a while"),
    ],
)
def test_a_value_without_its_described_form_is_asked_about(description, right, wrong):
    assert not faults_of("x", described(description), right, right)
    for schema, value in ((TEXT, wrong), ({"type": "array", "items": TEXT}, [wrong])):
        (fault,) = faults_of("x", schema | {"description": description}, value, wrong)
        assert fault.reason == "invalid"
        assert fault.question()["text"].endswith("That value does not have the right form.")


@pytest.mark.parametrize("value", ["2026-03-15 15:00", "2026-03-15T15:00:00", "2026-03-15T15:00:00Z"])
def test_an_unsettled_moment_is_withheld_without_a_format_too(value):
    (fault,) = faults_of("x", described("RFC 3339"), value, "tomorrow at 3pm Tokyo time")
    assert fault.reason == "invalid"


@pytest.mark.parametrize(
    ("name", "description", "value"),
    [
        ("when", "", "around Easter"),
        ("when", "In the user's own words, not YYYY-MM-DD", "around Easter"),
        ("when", "YYYY-MM-DD, or a season", "spring"),
        ("when", "A season or a date (YYYY-MM-DD)", "spring"),
        ("when", "Preferably YYYY-MM-DD", "spring"),
        ("when", "For example 2026-01-31 18:00", "spring"),
        ("when", "YYYY, YYYY-MM, YYYY-MM-DD", "2026-03"),
        ("hours", "HH:MM-HH:MM", "09:00-17:00"),
        ("days", "Comma-separated, each YYYY-MM-DD", "2026-03-15,2026-03-16"),
        ("query", "Words to find, with dates as YYYY-MM-DD", "cats"),
        ("remark", "What to tell the driver. Write dates as YYYY-MM-DD.", "ring twice"),
        ("country", "An ISO country code, for its dates", "DE"),
        ("zone", "An ISO time zone", "Europe/Berlin"),
    ],
)
def test_a_description_that_allows_more_than_a_form_keeps_the_words(name, description, value):
    assert resolved_call({name: described(description)}, {name: value}, value) == {name: value}
    assert not faults_of(name, described(description), value, value)


@pytest.mark.parametrize(
    ("name", "description", "value", "expected"),
    [
        ("at", "Unix timestamp", "tomorrow 15:00", 1_773_583_200),
        ("at", "Milliseconds since the epoch", "in 20 minutes", 1_773_480_300_000),
        ("seconds", "", "2 days", 172_800),
        ("timeoutMs", "", "30 seconds", 30_000),
        ("length", "In hours", "90 minutes", 1.5),
        ("duration_minutes", "", "2 hours", 120),
        ("duration_minutes", "", 2, 2),
        ("days", "", "1 month", "1 month"),
        ("length", "Hours or minutes", "2 hours", "2 hours"),
        ("epochs", "Passes over the data in each epoch", "tomorrow", "tomorrow"),
    ],
)
def test_a_number_takes_the_unit_that_its_schema_names(name, description, value, expected):
    schema = {"type": "number", "description": description}
    assert resolved_call({name: schema}, {name: value}) == {name: expected}


def test_a_number_that_code_worked_out_is_grounded_by_its_phrase():
    tools = compile_tools([tool("f", at={"type": "integer", "description": "Unix time"})], "tools")
    calls, written = [call("f", at=1_773_583_200)], [call("f", at="tomorrow 15:00")]
    assert not check(calls, tools, Evidence("tomorrow at 3pm"), lambda _: 0.0, written=written).faults
    assert check(calls, tools, Evidence("hello"), lambda _: 0.0, written=written).faults


def test_a_phrase_that_the_user_wrote_stays_in_a_parameter_without_a_form():
    assert resolved(TEXT, "tomorrow 15:00", "note: Tomorrow 15:00") == "tomorrow 15:00"
    assert resolved(described("In natural language"), "tomorrow 15:00") == "tomorrow 15:00"


def test_a_count_of_days_leaves_the_time_beside_it_alone():
    apart = {"day": "in 12 days", "at": "19:00"}
    result = resolved_call({"day": DATE, "at": described("HH:MM")}, apart, "in 12 days at 7p.m.")
    assert result == {"day": "2026-03-26", "at": "19:00"}


def test_a_time_from_a_result_keeps_its_zone():
    earlier = [Turn("find my flight"), Turn(results=json.dumps({"leaves": "2026-03-15T14:00:00Z"}))]
    assert resolved(ONLY_Z, "2026-03-15 14:00", "remind me then", earlier=earlier) == "2026-03-15T14:00:00Z"
    assert resolved(ONLY_Z, "2026-03-15T14:00Z", "make it 2pm", earlier=earlier) == "2026-03-15T13:00:00Z"
    assert resolved(ONLY_Z, "2026-03-15T13:00:00Z", "1 hour before", earlier=earlier).endswith("13:00:00Z")


def test_a_parameter_for_the_zone_decides_the_offset():
    arguments = {"at": "2026-03-15 15:00", "timeZone": "Asia/Tokyo"}
    result = resolved_call({"at": STAMP, "timeZone": TEXT}, arguments, "tomorrow at 3pm Tokyo time")
    assert result == arguments | {"at": "2026-03-15T15:00:00+09:00"}


def test_code_counts_from_now_where_the_request_gives_no_other_time():
    wrong, request = "2026-03-14 20:00", "remind me in 20 minutes"
    assert resolved(STAMP, wrong, request) == "2026-03-14T10:25:00+01:00"
    assert resolved(described("HH:MM"), "20 minutes", request) == "10:25"
    assert resolved(STAMP, wrong, "what happened two hours ago") == "2026-03-14T08:05:00+01:00"
    assert resolved(STAMP, wrong, "in 3 days at 8pm") == "2026-03-17T20:00:00+01:00"
    assert resolved(STAMP, wrong, "at 8pm say that we go in 20 minutes") == "2026-03-14T20:00:00+01:00"
    assert resolved(STAMP, wrong, request, "date: 2001-03-14") == "in 20 minutes"

    apart = {"day": "2026-03-14", "at": "15:00"}
    result = resolved_call({"day": DATE, "at": described("HH:MM")}, apart, "in 15 hours")
    assert result == {"day": "2026-03-15", "at": "01:05"}
    assert resolved(STAMP, wrong, "10 minutes before my call in 2 hours") == wrong
    assert resolved(STAMP, wrong, "in 3 days remind me to call at 8pm") == wrong
    both, pair = {"start": STAMP, "end": STAMP}, {"start": wrong, "end": wrong}
    assert resolved_call(both, pair, request) == pair
    right = resolved_call(both, {"start": "2026-03-14 10:25", "end": "2026-03-14 11:25"}, request)
    assert right == {"start": "2026-03-14T10:25:00+01:00", "end": "2026-03-14T11:25:00+01:00"}
    run_ = {"at": "2026-03-14 10:05", "minutes": 25}
    result = resolved_call({"at": STAMP, "minutes": {"type": "integer"}}, run_, "ran 5k in 25 minutes")
    assert result["at"] == "2026-03-14T10:05:00+01:00"


@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 10**6))
def test_every_duration_is_written_as_rfc_3339_and_read_back(months, days, seconds):
    text = Duration(months, days, seconds).isoformat()
    assert jsonschema_rs.is_valid(LENGTH, text, validate_formats=True)
    assert read_duration(text) == Duration(months, days, seconds)


PIECES = [
    *(
        "date: ",
        "time: ",
        "Today is ",
        "tz: ",
        "9999-12-31",
        "0001-01-01",
        "03/04/2026",
        "23:59",
        "99:99",
        "T",
    ),
    *("Z", "+14:00", "-99", "Etc/..", "Europe/", "CST", "in ", "999999999 ", "years", "hours", " ago", "now"),
    *("ſat", "aprİl 3", "frıday", "٣", "tomorrow", "3pm", "P", " ", "\n", "; "),
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=6).map("".join)] * 3)
def test_odd_text_gives_a_value_or_a_named_error(system, request_, value):
    for schema in (STAMP, ONLY_Z, DATE, TIME, LENGTH):
        try:
            assert isinstance(resolved(schema, value, request_, system), str)
        except InputError as error:
            assert str(error).startswith("in the system text, the ")


def test_a_case_may_leave_out_the_offset():
    assert same("2026-03-15T15:00:00+01:00", "2026-03-15T15:00")
    assert not same("2026-03-15T15:00:00+01:00", "2026-03-15T16:00")
    assert not same("2026-03-15T15:00:00+01:00", "2026-03-15T15:00:00+02:00")


def test_an_unclear_date_stops_start_up(tmp_path):
    (system := tmp_path / "system.txt").write_text("date: 03/04/2026\n")
    ended = run("--serve", "--port", 0, "--tools", WEATHER, "--system", system)
    assert ended.returncode == 3
    assert "system.txt" in ended.stderr and "could be 2026-03-04 or 2026-04-03" in ended.stderr


def test_served_an_unclear_date_is_a_bad_request(server):
    response = server.send("/complete", {"input": "hello", "system": "Today is 03/04/2026."})
    assert_refused(response, 400, "bad_request")
    assert "could be 2026-03-04 or 2026-04-03" in response.body["error"]


@pytest.mark.parametrize(
    ("text", "schema", "expected"),
    [
        ("remind me to call mum tomorrow at 3pm", STAMP, "2026-03-15T15:00:00+01:00"),
        ("remind me to call mum tomorrow at 3pm", ONLY_Z, "2026-03-15T14:00:00Z"),
        ("remind me in 20 minutes to check the oven", STAMP, "2026-03-14T10:25:00+01:00"),
    ],
)
def test_served_a_date_time_is_rfc_3339(server, text, schema, expected):
    tools = [tool("create_reminder", "Create a reminder", text=TEXT, when=schema)]
    system = "Current time is 10:05:00. Today's date is 2026-03-14. Time zone: Europe/Berlin"
    (made,) = server.complete(text, tools=tools, system=system)["function_calls"]
    assert made["arguments"]["when"] == expected


def test_served_a_duration_is_iso_8601(server):
    reply = server.complete("timer for 20 minutes", tools=[tool("set_timer", "Start a timer", length=LENGTH)])
    assert reply["function_calls"] == [call("set_timer", length="PT20M")]
