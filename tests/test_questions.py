"""Questions are in words that an app can show, and come as data too."""

import pytest

from needle.checks import questions
from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.errors import InputError
from needle.tools.toolset import compile_tools
from tests.support import call, example, tool

TEXT = {"type": "string"}


def asked(schema, value, name="x"):
    tools = compile_tools([tool("send_email", **{name: schema})], "tools")
    (fault,) = check([call("send_email", **{name: value})], tools, Evidence("soon"), lambda _: 1.0).faults
    return fault.question()


@pytest.mark.parametrize(
    ("name", "schema", "value", "text"),
    [
        ("dueDate", TEXT, ..., "What should the due date be?"),
        (
            "cc",
            {"type": "array", "items": TEXT | {"maxLength": 3}},
            ["soon"],
            'What should the cc be? "soon" is longer than 3 characters.',
        ),
        ("x", TEXT | {"title": "Delivery Address"}, ..., "What should the delivery address be?"),
        ("to", TEXT | {"description": "Who gets it. Required."}, ..., "What should “to” be? (Who gets it)"),
        ("day", TEXT | {"description": "In the format YYYY-MM-DD"}, ..., "What should the day be?"),
        (
            "room",
            {"enum": ["den", "hall", None], "type": "string"},
            ...,
            "What should the room be? Choose den or hall.",
        ),
        ("x", TEXT | {"x-question": "Wohin?", "maxLength": 1}, "soon", "Wohin?"),
        (
            "rank",
            {"oneOf": [{"const": 1, "title": "Low"}, {"const": 2, "title": "High"}]},
            ...,
            "What should the rank be? Choose 1 or 2.",
        ),
        (
            "items",
            {"type": "array", "items": {"properties": {"size": TEXT}, "required": ["size"]}},
            [{"size": "soon"}, {}],
            "What should the size be for item 2?",
        ),
        (
            "code",
            TEXT | {"pattern": r"^\d{4}$"},
            "soon",
            "What should the code be? That value does not have the right form.",
        ),
        (
            "x",
            {"type": "object", "properties": {"zip": TEXT}, "required": ["zip"], "title": "Home"},
            {},
            "What should the home zip be?",
        ),
    ],
)
def test_wording(name, schema, value, text):
    assert asked(schema, value, name)["text"] == text


def test_the_facts_come_as_data(server):
    reply = server.complete("start a timer")
    assert reply["questions"] == [
        {
            "reason": "missing",
            "tool": "set_timer",
            "argument": "minutes",
            "choices": [],
            "problem": None,
            "text": reply["message"],
        }
    ]
    assert asked({"type": "array", "items": {"enum": [1, 2]}}, [...])["choices"] == [1, 2]


def test_a_confirmation_shows_every_value_as_people_read_it():
    tools = compile_tools(
        [tool("addEvent", at=TEXT, until=TEXT, who=TEXT, allDay=TEXT), tool("x") | {"title": "Ring"}], "t"
    )
    written = call("addEvent", at="tomorrow 15:00", until="in 2 hours", who=["Ana", "Bo"], allDay=False)
    resolved = call(
        "addEvent", **written["arguments"] | {"at": "2026-03-15T15:00:07+01:00", "until": 1773583200}
    )
    assert questions.for_calls([resolved, call("x")], [written, call("x")], tools) == (
        "Shall I do this: add event (at: 2026-03-15 15:00, until: in 2 hours, who: Ana and Bo, all day: no), "
        "and then ring?"
    )


def test_a_parameters_own_question_is_known_again_in_openais_history(server):
    (timer,) = [entry for entry in example("assistant") if entry["name"] == "set_timer"]
    timer["parameters"]["properties"]["minutes"]["x-question"] = 'Für wie "lange"?'
    messages = [{"role": "user", "content": "start a timer"}]
    body = {"messages": messages, "tools": [{"type": "function", "function": timer}]}
    question = server.send("/v1/chat/completions", body).body["choices"][0]["message"]
    assert question["content"] == 'Für wie "lange"?'
    messages += [question, {"role": "user", "content": "12"}]
    (made,) = server.send("/v1/chat/completions", body).body["choices"][0]["message"]["tool_calls"]
    assert made["function"]["arguments"] == '{"minutes": 12}'


@pytest.mark.parametrize("own", [" ", 7, ["Where?"]])
def test_an_own_question_must_be_text(own):
    with pytest.raises(InputError, match="must be the text of a question"):
        compile_tools([tool("f", x=TEXT | {"x-question": own})], "tools")
