"""Guesses of the rest of a call, which drafts are made from."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.decoding.guesses import Guesser
from needle.tools.toolset import compile_tools
from tests.support import tool

TOOLS = [
    tool("get_weather", "The weather.", city={"type": "string"}),
    tool("set_lights", "Dim lights.", room={"enum": ["hall", "den"]}, level={"type": "integer"}),
    tool("set timer", "A timer.", length={"type": "object"}, labels={"type": "array"}),
]


def guesser(request):
    return Guesser(compile_tools(TOOLS, "tools").tools, request, frozenset({"in", "the", "to"}))


@pytest.mark.parametrize(
    ("text", "output", "rest"),
    [
        ("weather in New York", "get_weather(city", '=" New York")\n'),
        ("weather in New York", 'get_weather(city=" New', ' York")\n'),
        ("weather in New York", 'get_weather(city=" Boston', ""),
        ("den lights to 40", "set", '_lights(room=" den", level=40)\n'),
        ("den lights to 40", 'set_lights(room=" hall",', " level=40)\n"),
        (
            "den to 40, hall to 5",
            'set_lights(room=" den", level=40);\nset_lights(room=" hall", level=',
            "5)\n",
        ),
        ("hello", "> Hello", ""),
        ("den lights to forty", "set_l", 'ights(room=" den", level=40)\n'),
        ("dim the den", "set_l", 'ights(room=" den", level='),
        ("shall I dim the den to 5", "set_l", 'ights(room=" den", level=5)\n'),
        ('weather in "the big apple" today', "get_weather(city", '=" the big apple")\n'),
        ("weather in New York right now", "get_weather(city", '=" New York")\n'),
        ("weather in two hours", 'get_weather(city="2', ' hours")\n'),
    ],
)
def test_a_guess_takes_its_values_from_the_request(text, output, rest):
    assert guesser(text).rest(output) == rest


PIECES = [
    "get_weather(",
    "set_lights(",
    "city",
    "level",
    "room",
    "=",
    '"',
    ", ",
    ",",
    " den",
    "4",
    "\\",
    "\n",
    "é",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(max_size=40), st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_beginning_gets_a_guess_of_bounded_length(text, output):
    assert len(guesser(text).rest(output)) < 6 * len(text) + 60
