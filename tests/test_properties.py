"""Seeded properties over generated schemas, inputs and damaged files."""

import json
import random

import jsonschema_rs
import llguidance
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle import strictjson
from needle.cases import same
from needle.errors import InputError
from needle.notation.compact import CompactNotation
from needle.notation.descriptions import describe
from needle.notation.grammar import check_grammars
from needle.notation.interface import Allowed
from needle.protocol import Turn
from needle.tools.schema import KEYWORDS
from needle.tools.toolset import compile_tools
from tests.support import EXAMPLES, REPLY_KEYS, call, tool

NAMES = st.sampled_from(
    ["city", "n", "from", "a b", "é", 'q"', "none", "...", "a=b", "<tool_call>"]
) | st.text(min_size=1, max_size=4)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30).map(lambda x: round(x, 9)) | st.text()
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
LEAVES = st.sampled_from(
    [
        *({"type": kind} for kind in ("string", "integer", "number", "boolean", "object", "array")),
        {},
        {"type": ["string", "null"]},
        {"type": "integer", "minimum": 3, "maximum": 9},
        {"type": "string", "pattern": "^[A-Z]{2}$"},
        {"type": "string", "maxLength": 3},
    ]
) | st.lists(SCALARS, min_size=1, max_size=3).map(lambda values: {"enum": values})


def objects(inner):
    def build(properties, count):
        return {"type": "object", "properties": properties, "required": list(properties)[:count]}

    return st.builds(build, st.dictionaries(NAMES, inner, max_size=3), st.integers(0, 3))


SCHEMAS = objects(
    st.recursive(
        LEAVES,
        lambda inner: (
            objects(inner)
            | inner.map(lambda items: {"type": "array", "items": items})
            | st.lists(inner, min_size=1, max_size=2).map(lambda options: {"anyOf": options})
        ),
        max_leaves=4,
    )
)
FILES = st.sampled_from([path.read_bytes() for path in sorted(EXAMPLES.glob("*.json"))])


@pytest.mark.parametrize("which", ["shared_server", "stock_server"])
def test_any_schema_and_input_gives_valid_calls_or_a_structured_refusal(request, which):
    server = request.getfixturevalue(which)

    @settings(max_examples=15)
    @given(NAMES.filter(str.strip), SCHEMAS, st.text(max_size=20))
    def holds(name, schema, text):
        tools = [{"name": name, "parameters": schema, "triggers": ["use"]}]
        response = server.send(
            "/complete", {"input": f"use 5, Oslo {text}", "tools": tools, "max_tokens": 48}
        )
        reply = response.body
        assert (response.status, reply.keys()) == (200, REPLY_KEYS)
        assert reply["function_calls"] or reply["reason"] or reply["error_code"] == "truncated"
        assert all(
            c["name"] == name and jsonschema_rs.is_valid(schema, c["arguments"])
            for c in reply["function_calls"]
        )

    holds()


def matcher_for(vocabulary, tools):
    grammar = CompactNotation(vocabulary).grammar(
        tools, Allowed(tuple(tools.tools), none=False, negated=False)
    )
    return llguidance.LLMatcher(vocabulary.guidance, grammar, log_level=0)


@settings(max_examples=150)
@given(NAMES.filter(str.strip), NAMES, VALUES)
def test_any_value_survives_the_compact_notation(vocabulary, name, key, value):
    tools, notation = compile_tools([tool(name, **{key: {}})], "tools"), CompactNotation(vocabulary)
    calls = [call(name, **{key: value})] * 2
    tokens, matcher = notation.answer(tools, Turn(calls=calls)), matcher_for(vocabulary, tools)
    assert matcher.consume_tokens(tokens) and matcher.is_accepting()
    text = b"".join(vocabulary.pieces[token] for token in tokens).decode()
    assert same(notation.read(text, Allowed((name,))).calls, calls)


@settings(max_examples=60)
@given(SCHEMAS, st.integers())
def test_whatever_the_grammar_admits_can_be_read(vocabulary, schema, seed):
    tools, chance, output = (
        compile_tools([{"name": "f", "parameters": schema}], "tools"),
        random.Random(seed),
        b"",
    )
    matcher = matcher_for(vocabulary, tools)
    closers = [vocabulary.plain(character)[0] for character in '\n)}]"=,']
    while not matcher.is_stopped():
        allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
        closing = [token for token in closers if token in allowed]
        token = closing[0] if closing and chance.random() < 0.6 else int(chance.choice(allowed))
        matcher.consume_token(token)
        output += vocabulary.pieces[token]
    assert not matcher.is_error()
    assert {c["name"] for c in CompactNotation(vocabulary).read(output.decode(), Allowed(("f",))).calls} == {
        "f"
    }


def assert_tools_or_a_located_error(raw):
    try:
        tools = compile_tools(strictjson.parse(strictjson.decode(raw, "f.json"), "f.json"), "f.json")
    except InputError as error:
        assert str(error).startswith(("f.json: line ", "f.json: at $"))
    else:
        check_grammars(tools, "f.json")
        assert all(map(describe, tools.tools.values()))


@settings(max_examples=400)
@given(FILES, st.integers(0), st.integers(0, 12), st.binary(max_size=3))
def test_any_damaged_bytes_give_tools_or_a_located_error(raw, position, removed, inserted):
    position %= len(raw)
    assert_tools_or_a_located_error(raw[:position] + inserted + raw[position + removed :])


def containers(node):
    if isinstance(node, dict):
        yield node
    for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from containers(item)


KEYS = st.sampled_from(
    sorted({*KEYWORDS, "name", "parameters", "function", "tools", "triggers", "dependencies"})
)
REFERENCES = st.sampled_from(["#", "#/properties", "#/required/0", "#x", "", "#/properties/city"])


@settings(max_examples=1200)
@given(
    FILES,
    st.lists(
        st.tuples(st.integers(0), KEYS, VALUES | SCHEMAS | REFERENCES | st.lists(LEAVES)),
        min_size=1,
        max_size=2,
    ),
)
def test_any_changed_member_gives_tools_or_a_located_error(raw, changes):
    document = json.loads(raw)
    places = list(containers(document))
    for index, key, value in changes:
        places[index % len(places)][key] = value
    assert_tools_or_a_located_error(json.dumps(document).encode())
