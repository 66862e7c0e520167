"""The training mix: its labels must be what the server would return."""

import copy
import datetime
import itertools
import random

import pytest

from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.tools.validators import violations
from needle.tuning.packing import Pack
from needle.values.phrases import Now
from needle.values.resolver import resolve
from needle.values.said import Said
from tests.support import SHARED, needs_shared, tool
from training import augment, clocks, lengths, mix
from training.corpus import Step, ToolSet
from training.sources import dates, dates_phrases


def test_code_resolves_every_generated_date_to_a_valid_value():
    chance = random.Random(1)
    for tool_set in itertools.islice(dates.tool_sets(SHARED, chance), 150):
        tools, now = (
            compile_tools(tool_set.tools, "tools"),
            Now(tool_set.today, datetime.time(9), datetime.UTC),
        )
        for (step,) in tool_set.conversations:
            (call,) = resolve(step.calls, tools, now, Said([Turn(step.text)], ""))
            given = {name: value for name, value in call["arguments"].items() if value is not ...}
            found = violations(tools.tools[call["name"]].validator, given)
            assert all(violation.is_missing for violation in found), (step.text, step.calls, call)


@pytest.mark.parametrize(
    ("text", "name", "value", "label"),
    [
        ("6 minutes", "seconds", 360, "6 minutes"),
        ("90 minutes", "wait_ms", 5_400_000, "90 minutes"),
        ("an hour and a half", "minutes", 90, "1 hour 30 minutes"),
        ("zwei Wochen", "days", 14, "2 weeks"),
        ("half an hour", "minutes", 30, 30),
        ("120 seconds", "seconds", 120, 120),
        ("ten dozen", "count", 120, 120),
    ],
)
def test_a_length_in_another_unit_is_left_for_code_to_convert(text, name, value, label):
    tools = [tool("wait", "Wait.", **{name: {"type": "integer"}})]
    calls = [{"name": "wait", "arguments": {name: value}}]
    step = Step("", text, False, copy.deepcopy(calls))
    lengths.unconverted(ToolSet("waits", tools, conversations=[[step]]))
    assert step.calls[0]["arguments"] == {name: label}
    now = Now(datetime.date(2026, 3, 14), None, datetime.UTC)
    assert resolve(step.calls, compile_tools(tools, "tools"), now, Said([Turn(text)], "")) == calls


@pytest.mark.parametrize(
    ("text", "clock", "label"),
    [
        ("ten to six", (5, 50), (6, -10)),
        ("um halb sieben", (6, 30), (7, -30)),
        ("quarter to twelve at night", (23, 45), (24, -15)),
        ("half past seven", (7, 30), (7, 30)),
    ],
)
def test_a_time_before_the_hour_is_left_for_code_to_count(text, clock, label):
    tools = [tool("wake", "Wake.", hour={"type": "integer"}, minute={"type": "integer"})]
    calls = [{"name": "wake", "arguments": {"hour": clock[0], "minute": clock[1]}}]
    step = Step("", text, False, copy.deepcopy(calls))
    clocks.uncounted(ToolSet("alarms", tools, conversations=[[step]]))
    assert tuple(step.calls[0]["arguments"].values()) == label
    now = Now(datetime.date(2026, 3, 14), None, datetime.UTC)
    assert resolve(step.calls, compile_tools(tools, "tools"), now, Said([Turn(text)], "")) == calls


def test_a_name_is_lowered_in_request_and_label_alike_unless_the_tools_spell_it():
    tools = [tool("play", "Play.", song={"type": "string"}, room={"enum": ["Den", "Attic"]})]
    calls = [{"name": "play", "arguments": {"song": "Salt of the Road", "room": "Den"}}]
    original = ToolSet(
        "music", tools, conversations=[[Step("", "Salt of the Road in the Den", False, calls)]]
    )
    steps = [augment.vary(original, random.Random(seed)).conversations[0][0] for seed in range(60)]
    assert {(step.text, *step.calls[0]["arguments"].values()) for step in steps} == {
        ("Salt of the Road in the Den", "Salt of the Road", "Den"),
        ("salt of the road in the Den", "salt of the road", "Den"),
    }


def test_a_gap_moves_all_that_follows_the_first_segment():
    pack = Pack()
    for request in (4, 5):
        pack.teach([[1, 2], [3], [request]], [6, 7], gap=100)
    assert pack.tokens == [1, 2, 3, 4, 6, 5, 6]
    assert pack.positions == [0, 1, 102, 103, 104, 103, 104]


@needs_shared
@pytest.mark.parametrize("name", mix.SOURCES)
def test_a_source_is_seeded_and_calls_only_the_tools_that_it_shows(name):
    def draw():
        chance = random.Random(1)
        sets = itertools.islice(mix.SOURCES[name][0](SHARED, chance), 8)
        return [augment.vary(tool_set, chance) for tool_set in sets]

    sets = draw()
    assert sets == draw()
    for tool_set in sets:
        called = {call["name"] for steps in tool_set.conversations for step in steps for call in step.calls}
        assert called <= compile_tools(tool_set.tools, "tools").tools.keys()


@pytest.mark.parametrize(
    ("text", "day", "label"),
    [
        ("am Freitag", "2026-03-13", "friday"),
        ("vr", "2026-03-13", "friday"),
        ("下周一", "2026-03-16", "monday next week"),
        ("domani", "2026-03-11", "tomorrow"),
        ("il 27", "2026-03-27", "the 27th"),
        ("on the twenty seventh", "2026-03-27", "the 27th"),
        ("il 27 marzo", "2026-03-27", "next March 27"),
        ("in zwei Wochen", "2026-03-24", "in 2 weeks"),
    ],
)
def test_a_written_date_becomes_the_phrase_for_what_was_said(text, day, label):
    step = Step("", text, False, [{"name": "book", "arguments": {"day": day}}])
    tools = [tool("book", day={"type": "string", "format": "date"})]
    dates_phrases.unresolved(ToolSet("", tools, today=datetime.date(2026, 3, 10), conversations=[[step]]))
    assert step.calls[0]["arguments"] == {"day": label}
