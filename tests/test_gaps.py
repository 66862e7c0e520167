"""What becomes of a value that the text lacks, in a call and in an extraction."""

import pytest

from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.notation.descriptions import describe
from needle.tools.toolset import compile_tools
from tests.support import call, tool

TEXT, MADE_UP = {"type": "string"}, "boss@example.com"
ROOM = {"enum": ["den", "hall"]}


def nullable(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def record(**fields):
    return tool("", **fields)["parameters"] | {"additionalProperties": False}


def optional(**fields):
    return {"type": "object", "properties": fields}


def listed(schema, **bounds):
    return {"type": "array", "items": schema, **bounds}


def outcome(schema, written, extracts):
    """The arguments, or the reasons for which they are withheld."""
    tools = compile_tools([{"name": "f", "parameters": schema}], "tools")
    findings = check([call("f", **written)], tools, Evidence("Ana of Leeds, 150"), lambda _: 1.0, extracts)
    return [fault.reason for fault in findings.faults] or findings.calls[0]["arguments"]


PERSON = record(name=TEXT, email=TEXT)
PET = {"anyOf": [record(cat=TEXT, toy=nullable(TEXT)), record(dog=TEXT, lead=nullable(TEXT))]}


@pytest.mark.parametrize("extracts", [False, True])
@pytest.mark.parametrize(
    ("schema", "written", "expected"),
    [
        *((record(x=nullable(TEXT)), gap, {"x": None}) for gap in ({}, {"x": ...}, {"x": MADE_UP})),
        (record(x={"type": ["string", "null"], "format": "date"}), {"x": MADE_UP}, {"x": None}),
        (record(x={"enum": ["den", None]}), {}, {"x": None}),
        (record(x=listed(record(y=nullable(TEXT)))), {"x": [{}]}, {"x": [{"y": None}]}),
        (record(x=PET), {"x": {"dog": "Ana"}}, {"x": {"dog": "Ana", "lead": None}}),
        *(
            (record(x=TEXT | {"default": "all"}), gap, {"x": "all"})
            for gap in ({}, {"x": ...}, {"x": MADE_UP})
        ),
        *((record(x={"default": value}), {}, {"x": value}) for value in ("", 0, False, [], {"a": 1})),
        (record(x=nullable({"type": "integer"}) | {"default": 5}), {}, {"x": 5}),
        (record(x={"type": "integer", "default": 5}), {"x": 150}, {"x": 150}),
        (record(x={"type": "integer", "default": "five"}), {}, ["invalid"]),
        (
            record(x={"anyOf": [record(a=TEXT, n={"default": 1}), PERSON]}),
            {"x": {"a": "Ana"}},
            {"x": {"a": "Ana", "n": 1}},
        ),
        (optional(x=TEXT), {"x": MADE_UP}, {}),
        (record(x=TEXT), {"x": ...}, ["missing"]),
        (record(x={}), {"x": ...}, ["missing"]),
        (record(x=TEXT, y=nullable(TEXT)), {"x": MADE_UP, "y": MADE_UP}, ["ungrounded"]),
        (record(x=nullable({"type": "integer", "maximum": 100})), {"x": 150}, ["invalid"]),
        (record(x=listed(PERSON)), {"x": [{"name": "Ana", "email": ...}]}, ["missing"]),
    ],
)
def test_calls_and_extractions_alike(schema, written, expected, extracts):
    assert outcome(schema, written, extracts) == expected


@pytest.mark.parametrize(
    ("schema", "written", "extracted", "reason"),
    [
        (optional(x=ROOM), {"x": ...}, {}, "missing"),
        (record(x=nullable(ROOM)), {"x": ...}, {"x": None}, "missing"),
        (record(x=nullable(PERSON)), {"x": {"name": "Ana", "email": ...}}, {"x": None}, "missing"),
        (optional(x=PERSON), {"x": {"name": "Ana", "email": MADE_UP}}, {}, "ungrounded"),
        (record(x=listed(TEXT)), {"x": ...}, {"x": []}, "missing"),
        (record(x=listed(TEXT)), {"x": [MADE_UP, "Ana"]}, {"x": ["Ana"]}, "ungrounded"),
        (record(x=listed(TEXT, minItems=1)), {"x": [MADE_UP]}, ["invalid"], "ungrounded"),
    ],
)
def test_only_an_extraction_does_without(schema, written, extracted, reason):
    assert outcome(schema, written, extracts=True) == extracted
    assert outcome(schema, written, extracts=False) == [reason]


def test_the_model_reads_a_required_nullable_field_as_optional():
    tools = compile_tools([tool("f", x=nullable(TEXT), y=TEXT)], "tools")
    assert describe(tools.tools["f"]) == "f\n y: str\n x?: str | null\n"
