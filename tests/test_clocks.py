"""Times that count back from an hour, and periods out of order. It is 2026-03-14, 10:05."""

import pytest

from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.tools.toolset import compile_tools
from tests.support import call, faults_of, resolved_call, tool
from training import clocks
from training.corpus import Step, ToolSet

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
CLOCK, MOMENT = TEXT | {"description": "HH:MM"}, TEXT | {"description": "YYYY-MM-DD HH:MM"}


@pytest.mark.parametrize(
    ("schema", "phrase", "text", "value"),
    [
        (CLOCK, "20 minus 25", "25 to 8 pm", "19:35"),
        (CLOCK, "08 minus 30", "um halb acht", "07:30"),
        (CLOCK, "24 minus 15", "a quarter to midnight", "23:45"),
        (MOMENT, "tomorrow 07 minus 10", "ten to seven tomorrow", "2026-03-15 06:50"),
        (MOMENT, "next 09 minus 5", "five to nine", "2026-03-15 08:55"),
        (MOMENT, "next May 5 11 minus 15", "May 5 at quarter to 11", "2026-05-05 10:45"),
        (MOMENT, "2026-05-05 11 minus 15", "2026-05-05 at quarter to 11", "2026-05-05 10:45"),
        (TEXT, "08 minus 15", "quarter to eight", "07:45:00"),
    ],
)
def test_code_counts_back_from_the_hour(schema, phrase, text, value):
    assert resolved_call({"at": schema}, {"at": phrase}, text) == {"at": value}
    assert not faults_of("at", schema, phrase, text)


@pytest.mark.parametrize("phrase", ["25 minus 10", "08 minus 45", "00 minus 5", "08 minus 15 09:00"])
def test_what_is_no_time_is_withheld(phrase):
    assert [fault.reason for fault in faults_of("at", CLOCK, phrase, phrase)] == ["invalid"]


def test_a_sum_in_the_users_text_stays():
    assert resolved_call({"x": TEXT}, {"x": "20 minus 15"}, "what is 20 minus 15") == {"x": "20 minus 15"}


@pytest.mark.parametrize(
    ("names", "written", "values"),
    [
        (("hour", "minute"), (20, -25), (19, 35)),
        (("startHour", "startMinute"), (8, -10), (7, 50)),
        (("hour", "minute"), (20, 25), (20, 25)),
        (("hours", "minutes"), (1, -20), (1, -20)),
        (("start_hour", "end_minute"), (8, -10), (8, -10)),
    ],
)
def test_a_negative_minute_counts_back_from_its_hour(names, written, values):
    arguments = resolved_call(dict.fromkeys(names, WHOLE), dict(zip(names, written, strict=True)), "then")
    assert tuple(arguments.values()) == values


@pytest.mark.parametrize(
    ("text", "value", "label"),
    [
        ("quarter to seven", "06:45", "07 minus 15"),
        ("morgen um halb acht", "tomorrow 07:30", "tomorrow 08 minus 30"),
        ("half past seven, for eight", "07:30", "07:30"),
        ("6:45, or ten to seven at the latest", "06:45", "06:45"),
    ],
)
def test_a_label_leaves_the_counting_to_code(text, value, label):
    step = Step("", text, False, [call("wake", at=value)])
    clocks.uncounted(ToolSet("alarms", [tool("wake", "Wake.", at=CLOCK)], conversations=[[step]]))
    assert step.calls == [call("wake", at=label)]


@pytest.mark.parametrize(
    ("arguments", "faulty"),
    [
        ({"start_date": "2026-03-16", "end_date": "2026-03-15"}, ["f.end_date"]),
        ({"checkIn": "2027-03-12", "checkOut": "2026-03-16"}, ["f.checkOut"]),
        ({"start": "2026-03-16T22:00:00+01:00", "end": "2026-03-16T06:00:00+01:00"}, ["f.end"]),
        ({"start_date": "2026-03-16", "end_date": "2026-03-16"}, []),
        ({"start": "2026-03-16T12:00:00+09:00", "end": "2026-03-15T22:00:00-08:00"}, []),
        ({"start": "2026-03-16T12:00:00", "end": "2026-03-16"}, []),
        ({"start": "22:00", "end": "06:00"}, []),
        ({"from": "2026-03-16", "to": "2026-03-15"}, []),
        ({"trip_start": "2026-03-16", "sale_end": "2026-03-15"}, []),
    ],
)
def test_a_period_that_ends_before_it_starts_is_withheld(arguments, faulty):
    tools = compile_tools([tool("f", **dict.fromkeys(arguments, TEXT))], "tools")
    findings = check([call("f", **arguments)], tools, Evidence(str(arguments)), lambda _: 1.0)
    assert [(fault.name, fault.reason) for fault in findings.faults] == [(name, "invalid") for name in faulty]


@pytest.mark.parametrize(
    ("text", "value"), [("llego a las siete", "19:00"), ("arrivo giovedì", "2026-03-19")]
)
def test_a_moment_may_be_said_in_another_languages_words(text, value):
    tools = compile_tools([tool("f", at=TEXT)], "tools")
    assert not check([call("f", at=value)], tools, Evidence(text), lambda _: 0.5).faults
