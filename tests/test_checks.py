import pytest

from needle.checks import negation
from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.tools.toolset import compile_tools
from tests.support import call, example, tool

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def reasons(text, schema, value, certainty):
    tools = compile_tools([tool("f", x=schema)], "tools")
    return [
        fault.reason
        for fault in check([call("f", x=value)], tools, Evidence(text), lambda _: certainty).faults
    ]


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("spent $1,200.00", NUMBER, 1200.0),
        ("kostet 1.200,50 €", NUMBER, 1200.5),
        ("three eggs", NUMBER, 3),
        ("two hundred and forty-five", NUMBER, 245),
        ("about 1.5k", NUMBER, 1500),
        ("pay $1,200", TEXT, "1200.00"),
        ("on March 5 2026", TEXT, "20260305"),
        ("at 5%", NUMBER, 0.05),
        ("minus 4", NUMBER, -4),
        ("on March 3rd", TEXT, "2027-03-03"),
        ("tomorrow", TEXT, "2026-12-26"),
        ("at 7pm", TEXT, "19:00"),
        ("ring (202) 555-0147", TEXT, "+12025550147"),
        ("five five five oh one four seven", TEXT, "5550147"),
        ("ana at example dot com", TEXT, "ana@example.com"),
        ("weather in sao paulo", TEXT, "São Paulo, Brazil"),
    ],
)
def test_a_converted_value_stands_however_unsure_the_model_is(text, schema, value):
    assert reasons(text, schema, value, certainty=0.0) == []


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("call my dentist", TEXT, "555-123-4567"),
        ("call 555-0147", TEXT, "555-0174"),
        ("email my boss", TEXT, "boss@example.com"),
        ("open my bank", TEXT, "https://www.example.com/login"),
        ("call 415 555 0123", TEXT, "212-555-0123"),
        ("mail bob@corp.example", TEXT, "bob@corp.test"),
    ],
)
def test_an_invented_value_is_withheld_however_sure_the_model_is(text, schema, value):
    assert reasons(text, schema, value, certainty=1.0) == ["ungrounded"]


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("zwanzig Minuten", NUMBER, 20),
        ("half an hour", NUMBER, 30),
        ("time in Boston", TEXT | {"description": "Zone, e.g. America/New_York"}, "America/New_York"),
        ("open stack overflow", TEXT, "https://stackoverflow.example"),
        ("list the files", TEXT, "ls -la"),
        ("the lounge", {"enum": ["den", "hall"]}, "den"),
    ],
)
def test_a_value_without_visible_support_needs_the_models_certainty(text, schema, value):
    assert reasons(text, schema, value, certainty=0.99) == []
    assert reasons(text, schema, value, certainty=0.05) == ["ungrounded"]


@pytest.mark.parametrize("value", ["San Francisco", ["San Francisco"]])
def test_an_example_from_the_description_is_not_a_source(value):
    schema = {"type": ["string", "array"], "items": TEXT, "description": "City, e.g. San Francisco"}
    assert reasons("what's the weather", schema, value, certainty=0.95) == ["ungrounded"]
    assert reasons("weather in SF", schema, value, certainty=0.5) == []


def test_a_fault_under_a_union_is_explained_by_its_own_branch():
    tools = compile_tools(
        [tool("f", x={"anyOf": [{"type": "integer", "maximum": 30}, {"type": "null"}]})], "tools"
    )
    (fault,) = check([call("f", x=150)], tools, Evidence("150"), lambda _: 1.0).faults
    assert "greater than the maximum of 30" in fault.question


@pytest.mark.parametrize(("value", "reason"), [(150, "invalid"), (21.5, "invalid"), (..., "missing")])
def test_a_value_outside_the_schema_is_withheld(value, reason):
    assert reasons("150 or 21.5", {"type": "integer", "maximum": 100}, value, certainty=1.0) == [reason]


def test_an_optional_marked_as_missing_is_left_out_unless_it_is_an_enum():
    tools = compile_tools(
        [{"name": "f", "parameters": {"properties": {"a": TEXT, "b": {"enum": [1, 2]}}}}], "tools"
    )
    findings = check([call("f", a=..., b=...)], tools, Evidence(""), lambda _: 1.0)
    assert ([fault.name for fault in findings.faults], findings.calls) == (["f.b"], [call("f")])


def test_a_nested_fault_is_named_and_left_for_the_next_turn():
    order = call(
        "place_order", items=[{"product": "tea", "quantity": 2.0}], address={"street": ..., "city": "Leeds"}
    )
    findings = check(
        [order], compile_tools(example("orders"), "tools"), Evidence("2 tea to Leeds"), lambda _: 1.0
    )
    assert [(fault.name, fault.reason) for fault in findings.faults] == [
        ("place_order.address.street", "missing")
    ]
    arguments = findings.calls_to_complete()[0]["arguments"]
    assert repr(arguments) == "{'items': [{'product': 'tea', 'quantity': 2}], 'address': {'city': 'Leeds'}}"


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("don't play any music", True),
        ("Please do not play that.", True),
        ("don't forget to play music", False),
        ("don't stop the music", False),
        ("don't like this music", False),
        ("don't play jazz and play rock", False),
        ("don't play jazz, play rock", False),
        ("I don't mind, play music", False),
        ("Never Play Alone", False),
    ],
)
def test_only_a_plain_prohibition_is_negation(text, forbidden):
    player = compile_tools([tool("play", "Play music.", title=TEXT)], "tools").tools["play"]
    assert negation.forbids(text, call("play", title="Never Play Alone"), player) is forbidden
