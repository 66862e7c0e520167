import enum
import time
from typing import Literal

import pydantic
import pytest

from needle import limits
from needle.errors import InputError
from needle.notation.compact import describe
from needle.notation.grammar import check_grammars
from needle.tools import patterns
from needle.tools.toolset import compile_tools, read_document
from tests.support import EXAMPLES, SHARED, needs_shared, tool

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
PLAIN = {"name": "f", "parameters": SCHEMA}
GEMINI = {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}, "required": ["city"]}
TEXT = {"type": "string"}


def load(document):
    tools = compile_tools(document, "tools.json")
    check_grammars(tools, "tools.json")
    return tools


def only(schema):
    return load([{"name": "f", "parameters": schema}]).tools["f"]


@pytest.mark.parametrize(
    "wrap", [lambda x: [x], lambda x: {"tools": [x]}, lambda x: {"jsonrpc": "2.0", "result": {"tools": [x]}}]
)
@pytest.mark.parametrize(
    "entry",
    [
        PLAIN,
        {"type": "function", "function": PLAIN},
        {"type": "function", "strict": True, **PLAIN},
        {"name": "f", "inputSchema": SCHEMA},
        {"name": "f", "input_schema": SCHEMA},
        {"name": "f", "inputSchema": {"json": SCHEMA}},
        {"functionDeclarations": [{"name": "f", "parameters": GEMINI}]},
        {"name": "f", "parameters": {"city": {"type": "string", "required": True}}},
        {"name": "f", "arguments": [{"name": "city", "type": "string"}]},
    ],
)
def test_every_dialect_gives_the_same_schema(entry, wrap):
    tools = load(wrap(entry))
    assert (tools.tools["f"].schema, tools.warnings) == (SCHEMA, [])


@pytest.mark.parametrize("name", ["type", "properties", "description", "required", "title", "items"])
def test_a_compact_parameter_may_be_named_like_a_keyword(name):
    assert list(only({name: {"type": "string", "required": True}}).shape.fields) == [name]
    assert list(only({name: "string", "$top": "integer"}).shape.fields) == [name, "$top"]
    assert list(only({"properties": {name: TEXT}}).shape.fields) == [name]


@pytest.mark.parametrize(
    "entry", [{}, {"parameters": None}, {"parameters": {}}, {"parameters": {"type": "object"}}]
)
def test_a_tool_without_parameters_takes_none(entry):
    shape = load([{"name": "f", **entry}]).tools["f"].shape
    assert (shape.fields, shape.extra) == ({}, None)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer", "nullable": True, "maximum": 5}, [None, 5], [6, "a"]),
        ({"type": "STRING", "enum": ["a"], "nullable": True}, [None, "a"], ["b"]),
        ({"anyOf": [TEXT], "nullable": True}, [None, "a"], [1]),
        ({"type": "ARRAY", "items": {"type": "STRING"}, "maxItems": "1"}, [["a"]], [["a", "b"], [1]]),
        ({"type": "INTEGER", "format": "enum", "enum": ["1", "-2"]}, [1, -2], [3, "1"]),
        ({"type": "string", "pattern": "^[\\w-.]+\\Z"}, ["a-b.c"], ["a b"]),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, [0.1], [0]),
        ({"type": "array", "items": [TEXT], "additionalItems": False}, [["a"]], [[1], ["a", "b"]]),
        ({"type": "array", "uniqueItems": True}, [[1, 2]], [[1, 1]]),
        ({"type": "string", "pattern": "^(?!admin)\\w+$"}, ["ana"], ["admin"]),
        ({"type": "string", "format": "date"}, ["2026-02-28"], ["2026-02-30", "tomorrow"]),
        (
            {"type": "string", "format": "date-time"},
            ["2026-02-28T09:00:00", "2026-02-28T09:00:00Z"],
            ["9 am"],
        ),
        ({"type": "dict", "dependencies": {"a": ["b"]}}, [{"a": 1, "b": 2}], [{"a": 1}]),
    ],
)
def test_constraints_survive_translation(schema, good, bad):
    validator = only({"type": "object", "properties": {"x": schema}}).validator
    assert [validator.is_valid({"x": value}) for value in good + bad] == [True] * len(good) + [False] * len(
        bad
    )


def test_pydantic_output():
    class Size(enum.StrEnum):
        small = "small"
        large = "large"

    class Cat(pydantic.BaseModel):
        kind: Literal["cat"]
        lives: int = pydantic.Field(9, ge=1, le=9)

    class Dog(pydantic.BaseModel):
        kind: Literal["dog"]
        size: Size

    class Home(pydantic.BaseModel):
        pet: Cat | Dog = pydantic.Field(discriminator="kind", description="Who lives here")
        spot: tuple[float, float] | None = None
        ages: dict[str, int] = {}

    assert describe(only(Home.model_json_schema())).splitlines() == [
        "f",
        " pet: object # Who lives here",
        "   kind: cat | dog",
        "   lives?: int 1..9 = 9",
        "   size?: small | large",
        " spot?: [float] | null",
        " ages?: map(int) = {}",
    ]


def test_a_recursive_model_keeps_its_constraints_at_any_depth():
    class Node(pydantic.BaseModel):
        name: str
        children: list["Node"] = []

    compiled = only(Node.model_json_schema())
    assert list(compiled.shape.child("children").items.fields) == ["name", "children"]
    deep = {"name": "a", "children": [{"name": "b", "children": [{"name": "c", "children": [{"name": 4}]}]}]}
    assert not compiled.validator.is_valid(deep)


def test_many_models_that_refer_to_one_another_stay_small():
    links = {f"m{n}": {"$ref": f"#/$defs/M[{n}]"} for n in range(12)}
    models = {f"M[{n}]": {"type": "object", "properties": links} for n in range(12)}
    assert len(describe(only({"$ref": "#/$defs/M[0]", "$defs": models})).splitlines()) == 1 + 12 + 12 * 12


def test_no_parameter_is_lost_in_a_combination():
    def having(name):
        return {"properties": {name: TEXT}}

    either = [{"anyOf": [having(first), having(second)]} for first, second in ("ab", "cd")]
    schema = {
        "type": "object",
        "allOf": either,
        "if": having("a"),
        "then": having("e"),
        "dependencies": {"a": having("f")},
    }
    assert sorted(only(schema).shape.fields) == list("abcdef")


def test_described_constants_keep_their_meanings():
    levels = {"oneOf": [{"const": "p1", "description": "urgent"}, {"const": "p2", "title": "low"}]}
    assert describe(only({"properties": {"x": levels}})) == "f\n x?: p1 | p2 # p1: urgent; p2: low\n"


def test_zod_output():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {
            "from": {"type": "object", "properties": {"city": TEXT}, "additionalProperties": False},
            "to": {"$ref": "#/properties/from"},
            "note": {"anyOf": [{"anyOf": [{"not": {}}, TEXT]}, {"type": "null"}]},
            "seats": {"type": "integer", "exclusiveMinimum": 0, "maximum": 9007199254740991},
        },
        "additionalProperties": False,
    }
    lines = [
        "f",
        " from?: object",
        "   city?: str",
        " to?: object",
        "   city?: str",
        " note?: str | null",
        " seats?: int",
    ]
    assert describe(only(schema)).splitlines() == lines


def test_each_tool_has_its_own_definitions():
    def with_target(name, key):
        definitions = {"$defs": {"T": {"type": "object", "properties": {key: TEXT}}}}
        return {"name": name, "parameters": {"properties": {"t": {"$ref": "#/$defs/T"}}} | definitions}

    tools = load([with_target("a", "page"), with_target("b", "city")]).tools
    assert [list(tools[name].shape.child("t").fields) for name in "ab"] == [["page"], ["city"]]


def chain(length, width=1):
    """A schema whose definitions each refer `width` times to the next."""
    links = {
        f"d{n}": {"properties": {f"p{i}": {"$ref": f"#/$defs/d{n + 1}"} for i in range(width)}}
        for n in range(1, length)
    }
    return [
        {
            "name": "f",
            "parameters": {
                "properties": {"x": {"$ref": "#/$defs/d1"}},
                "$defs": links | {f"d{length}": TEXT},
            },
        }
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([{"googleSearch": {}}], "declares no tools"),
        ([PLAIN, PLAIN], r'\$\[1\].name: duplicate tool name "f"'),
        ([{"description": "x"}], 'needs a "name"'),
        ([PLAIN | {"required": ["city"]}], "move it into"),
        ([{"name": "f", "parameters": {"city": "string", "unit": ["c", "f"]}}], "unit: expected a schema"),
        (["f"], r"\$\[0\]: expected a tool"),
        ([{"name": "f", "params": SCHEMA}], 'under "params" would be lost'),
        ([{"name": "f", "parameters": {"type": "object", "city": TEXT}}], 'under "city" would be lost'),
        ([{"name": "f", "parameters": [{"name": "city"}]}], "must be a schema"),
        ([{"name": "f", "parameters": TEXT}], 'must be "object"'),
        ([PLAIN | {"inputSchema": SCHEMA}], "keep one"),
        ([PLAIN | {"triggers": ["("]}], r"triggers\[0\].*regular expression"),
        ([tool("f", x={"type": "text"})], r'properties.x.type: "text" is not a type'),
        ([tool("f", x={"minimum": "1"})], r"properties.x.minimum: invalid schema"),
        ([tool("f", x={"pattern": "("})], r"properties.x.pattern: .*not a usable"),
        ([tool("f", x={"$ref": "other.json#/a"})], "outside this schema"),
        ([tool("f", x={"$ref": "#/$defs/none"})], "points at no schema"),
        ([tool("f", x={"anyOf": [{"$ref": "#/properties/x"}]})], "leads back to itself"),
        (chain(limits.REF_DEPTH + 1), "references go deeper"),
        (chain(12, width=8), "expand past the limit"),
        ([tool("f", x={"description": "x" * limits.SCHEMA_BYTES})], "for one schema"),
        ([{"name": f"f{n}"} for n in range(limits.TOOLS + 1)], "limit of 4,096 tools"),
        (
            [tool("f", **{f"p{n}": {"pattern": "a"} for n in range(limits.PATTERNS + 1)})],
            "regular expressions",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document_is_refused_by_place_and_cause(document, message):
    with pytest.raises(InputError, match=f"^tools.json: at .*{message}" if "$" not in message else message):
        load(document)


def test_the_limits_themselves_are_accepted():
    assert len(load(chain(limits.REF_DEPTH)).tools) == 1
    assert len(compile_tools([{"name": f"f{n}"} for n in range(limits.TOOLS)], "f").tools) == limits.TOOLS


def test_a_doubtful_parameter_warns_and_the_rest_works():
    properties = {"a": {"type": "string", "descripton": "x"}, "b": {"enum": []}}
    properties["c"] = {"type": "integer", "minimum": 5, "maximum": 1}
    tools = load([{"name": "f", "parameters": {"type": "object", "properties": properties}}])
    assert list(tools.tools["f"].shape.fields) == ["a"]
    assert 'a.descripton: unknown keyword, ignored; did you mean "description"?' in tools.warnings[0]
    assert ["no value can satisfy" in warning for warning in tools.warnings] == [False, True, True]


def test_triggers_ignore_case_and_may_look_ahead():
    tools = load(
        [{"name": "a", "triggers": [r"^(?!.*\blamp\b).*\bswitch\b"]}, {"name": "b", "triggers": ["fan"]}]
    )
    assert [tools.triggered_by(text) for text in ("Switch the FAN", "switch the lamp")] == [("a", "b"), ()]


def test_a_backtracking_regex_gives_up():
    evil, text = r"^(?=(a+)+\1$)(a|a?)+$", "a" * 3000 + "!"
    tools = load([tool("f", x={"type": "string", "pattern": evil}) | {"triggers": [evil]}])
    assert not tools.tools["f"].validator.is_valid({"x": text})
    assert tools.triggered_by(text) == ()


def test_many_slow_regexes_give_up_together():
    slow = [f"(?=.*a)(?=.*never{n} )" for n in range(300)]
    tools = load([tool("f", x={"anyOf": [{"pattern": source} for source in slow]}) | {"triggers": slow}])
    with pytest.raises(TimeoutError):
        tools.triggered_by("a " * 60_000)
    with patterns.time_limit():
        assert not tools.tools["f"].validator.is_valid({"x": "a " * 2000 + "\nnever299 a"})


def test_other_work_does_not_use_up_the_regexes_time():
    tools = load([tool("f", x={"type": "string", "pattern": "^a+$"})])
    with patterns.time_limit():
        started = time.thread_time()
        while time.thread_time() < started + 1.1 * limits.REGEX_MILLISECONDS / 1000:
            pass
        assert tools.tools["f"].validator.is_valid({"x": "aaa"})


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.name)
def test_the_examples_are_clean(path):
    assert load(read_document(path)).warnings == []


def declared_parameters(node):
    """Each tool's parameter names, found without the loader."""
    if isinstance(node, dict) and "server_info" in node:
        yield from declared_parameters(node["tools"])
    elif isinstance(node, dict) and "name" in node:
        schema = node.get("inputSchema") or node.get("input_schema") or node.get("parameters") or {}
        listed = [argument["name"] for argument in node.get("arguments", [])]
        yield (
            node["name"],
            listed or list(schema.get("properties", {} if isinstance(schema.get("type"), str) else schema)),
        )
    elif isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from declared_parameters(item)


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("real_tools/*.json")), ids=lambda path: path.name)
def test_real_files_keep_every_parameter(path):
    document = read_document(path)
    loaded = {name: list(compiled.shape.fields) for name, compiled in load(document).tools.items()}
    assert loaded == dict(declared_parameters(document))
