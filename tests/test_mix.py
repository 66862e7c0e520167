"""The training mix: its labels must be what the server would return."""

import copy
import datetime
import itertools
import random

import pytest

from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.tools.validators import violations
from needle.values.phrases import Now
from needle.values.resolver import resolve
from needle.values.said import Said
from tests.support import SHARED, needs_shared, tool
from training import augment, lengths, mix
from training.corpus import Step, ToolSet
from training.sources import dates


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
