"""The OpenAI routes, through OpenAI's own clients and agent framework."""

import asyncio
import json
import shutil
import subprocess
from pathlib import Path

import agents
import openai
import pydantic
import pytest

from benchmarks.launch import Server
from needle import config
from needle.server.openai.messages import read_messages
from tests.support import LAGOS, SLOW, WEATHER, example, needs, tool, wait_until

TOOLS = [{"type": "function", "function": entry} for entry in example("assistant")]
TWO = "weather in Lagos and set a timer for 5 minutes"


def connect(server, key="unused"):
    return openai.OpenAI(base_url=f"http://127.0.0.1:{server.port}/v1", api_key=key, max_retries=0)


@pytest.fixture
def client(server):
    with connect(server) as client:
        yield client


def user(text):
    return {"role": "user", "content": text}


def ask(client, *messages, **options):
    messages = [user(message) if isinstance(message, str) else message for message in messages]
    return client.chat.completions.create(model="any", messages=messages, **{"tools": TOOLS} | options)


def calls(reply):
    made = reply.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in made]


def test_calls_have_ids_and_usage_is_true(client, server):
    reply = ask(client, TWO)
    assert calls(reply) == [("get_weather", {"city": "Lagos"}), ("set_timer", {"minutes": 5})]
    (choice,) = reply.choices
    assert (choice.finish_reason, choice.message.content, reply.model) == ("tool_calls", None, "needle-350m")
    assert len({call.id for call in choice.message.tool_calls}) == 2
    timings, usage = server.complete(TWO)["timings"], reply.usage
    assert (usage.prompt_tokens, usage.completion_tokens) == (timings["prompt_tokens"], timings["new_tokens"])
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens
    server.wait_for(f"reply id={reply.id.removeprefix('chatcmpl-')} status=200 outcome=call", 5)


def test_a_stream_assembles_to_the_same_calls(client):
    options = {"model": "any", "messages": [user(TWO)], "stream_options": {"include_usage": True}}
    chunks = list(client.chat.completions.create(**options, stream=True))
    parts = [part for chunk in chunks[:-1] for part in chunk.choices[0].delta.tool_calls or []]
    assert [(part.index, part.id[:5]) for part in parts] == [(0, "call_"), (1, "call_")]
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].choices) == ("tool_calls", [])
    assert chunks[-1].usage.completion_tokens > 0
    with client.chat.completions.stream(**options) as stream:
        assert calls(stream.get_final_completion()) == calls(ask(client, TWO))


def test_tool_choice_and_parallel_calls_are_enforced(client):
    assert calls(ask(client, "good morning to you")) == []
    named = {"type": "function", "function": {"name": "save_note"}}
    assert [name for name, _ in calls(ask(client, LAGOS, tool_choice=named))] == ["save_note"]
    forced = ask(client, "good morning to you", tool_choice="required")
    assert calls(forced) or forced.needle["suppressed_calls"]
    (silent,) = ask(client, LAGOS, tool_choice="none", max_tokens=200).choices
    assert (silent.message.tool_calls, bool(silent.message.content)) == (None, True)
    assert len(calls(ask(client, TWO, parallel_tool_calls=False))) == 1


def only_the_timer(mode):
    timer = {"type": "function", "function": {"name": "set_timer"}}
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [timer]}}


GIVES_UP = pytest.mark.xfail(
    reason="the model finds no tool if none suits the first clause, on /complete too"
)


@pytest.mark.parametrize("text", ["set a timer for 5 minutes", pytest.param(TWO, marks=GIVES_UP)])
def test_an_allowed_tool_is_called(client, text):
    assert calls(ask(client, text, tool_choice=only_the_timer("auto"))) == [("set_timer", {"minutes": 5})]


def test_allowed_tools_leave_the_others_out(client):
    free, forced = (ask(client, LAGOS, tool_choice=only_the_timer(mode)) for mode in ("auto", "required"))
    assert free.choices[0].message.content == "None of my tools can do that."
    (message,) = [choice.message for choice in forced.choices]
    assert message.content == message.refusal
    assert message.content.startswith("What should the minutes be? (Length in minutes)")


def test_parts_nulls_and_the_loop_by_hand(client):
    nulls = dict.fromkeys(
        ["tool_choice", "max_tokens", "stream", "response_format", "n", "stop", "temperature"]
    )
    question = user([{"type": "text", "text": LAGOS}])
    first = (
        ask(client, {"role": "developer", "content": "Be brief."}, question, extra_body=nulls)
        .choices[0]
        .message
    )
    result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": '{"celsius": 31}'}
    (last,) = ask(client, question, first, result).choices
    assert (last.finish_reason, "31" in last.message.content) == ("stop", True)
    assert calls(ask(client, question, first, result, last.message, "and in Paris?")) == [
        ("get_weather", {"city": "Paris"})
    ]


def test_a_withheld_call_is_a_question_that_can_be_answered(client):
    (choice,) = ask(client, "start a timer").choices
    assert (choice.finish_reason, choice.message.content) == (
        "stop",
        "What should the minutes be? (Length in minutes)",
    )
    assert calls(ask(client, "start a timer", choice.message, "12")) == [("set_timer", {"minutes": 12})]


def test_a_cut_off_has_no_partial_call(client):
    (choice,) = ask(client, TWO, max_completion_tokens=4).choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("length", None)


class Person(pydantic.BaseModel):
    name: str
    age: int
    email: str | None


def test_a_response_format_extracts(client):
    def parse(text):
        return (
            client.chat.completions.parse(model="any", messages=[user(text)], response_format=Person)
            .choices[0]
            .message
        )

    assert parse("Amara Obi is 34, amara@example.com").parsed == Person(
        name="Amara Obi", age=34, email="amara@example.com"
    )
    assert parse("Amara Obi is 34").parsed == Person(name="Amara Obi", age=34, email=None)
    assert "age" in parse("Her name is Amara Obi").refusal
    schema = {"type": "array", "items": {"$ref": "#/$defs/city"}, "$defs": {"city": {"type": "string"}}}
    form = {
        "type": "json_schema",
        "json_schema": {"name": "cities", "description": "List the cities.", "schema": schema},
    }
    reply = ask(client, "We flew from Lagos to Accra", response_format=form, tools=None)
    assert json.loads(reply.choices[0].message.content) == ["Lagos", "Accra"]


def test_a_request_of_3000_tokens(client):
    story = " ".join(f"On day {day} the walkers followed the river and slept early." for day in range(235))
    reply = ask(client, f"{story} Anyway, {LAGOS}?")
    assert reply.usage.prompt_tokens > 3000
    assert calls(reply) == [("get_weather", {"city": "Lagos"})]


ASKS_FIRST = pytest.mark.xfail(reason="the model copies the code rightly, but is unsure of it")


@pytest.mark.parametrize("level", [pytest.param({}, marks=ASKS_FIRST), {"min_confidence": 0}])
def test_an_array_of_code_lines_with_quotes(client, level):
    lines = {"type": "array", "items": {"type": "string"}, "description": "The lines of code"}
    tools = [{"type": "function", "function": tool("run_code", "Run Python code.", lines=lines)}]
    code = ['name = "Ada"', "print('hello', name)", 'print("bye")']
    reply = ask(client, "Run this code:\n" + "\n".join(code), tools=tools, extra_body=level)
    assert calls(reply) == [("run_code", {"lines": code})]


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [user(LAGOS), {"role": "assistant", "content": "It is"}]}, "messages"),
        ({"messages": [{"role": "tool", "tool_call_id": "x", "content": "1"}]}, "messages[0].tool_call_id"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "x"}}])]}, "messages[0].content[0]"),
        ({"messages": [{"role": ["user"], "content": "hi"}]}, "messages[0].role"),
        ({"n": 2}, "n"),
        ({"tool_choice": "always"}, "tool_choice"),
        ({"tool_choice": "required", "tools": []}, "tool_choice"),
        ({"tool_choice": {"type": "function", "function": {"name": "absent"}}}, None),
        ({"tools": [{"type": "function", "function": {"parameters": {}}}]}, None),
        ({"response_format": {"type": "json_schema"}}, "response_format"),
        ({"stream": "yes"}, "stream"),
    ],
)
def test_errors_have_openais_shape(client, body, param):
    with pytest.raises(openai.BadRequestError) as caught:
        ask(client, LAGOS, extra_body=body)
    assert (caught.value.param, caught.value.type, caught.value.code) == (
        param,
        "invalid_request_error",
        "bad_request",
    )


def test_a_conversation_that_does_not_fit_is_refused_and_not_cut(client):
    chatter = [user("1a2b3c4d5e" * 300), {"role": "assistant", "content": "I see."}] * 3
    with pytest.raises(openai.BadRequestError) as caught:
        ask(client, *chatter, LAGOS)
    assert caught.value.code == "context_length_exceeded"


def test_a_key_a_deadline_in_a_stream_and_a_dead_engine():
    with Server("--tools", WEATHER, "--api-key", "k", "--timeout", 2) as server:
        with connect(server.ready(), "wrong") as client, pytest.raises(openai.AuthenticationError):
            client.models.list()
        with connect(server, "k") as client:
            assert [model.id for model in client.models.list()] == [client.models.retrieve("needle-350m").id]
            with ask(client, SLOW, stream=True) as stream, pytest.raises(openai.APIError, match="deadline"):
                list(stream)
            ask(client, SLOW, stream=True).close()
            wait_until(lambda: "outcome=timeout" in server.log and "outcome=cancelled" in server.log)
            server.workers[0].suspend()
            with pytest.raises(openai.InternalServerError):
                client.models.list()


def test_a_full_loop_in_the_agents_sdk(server):
    asked = []

    @agents.function_tool
    def get_weather(city: str) -> str:
        """Get the current weather for a city."""
        asked.append(city)
        return "31 degrees and sunny"

    async def converse():
        async with openai.AsyncOpenAI(
            base_url=f"http://127.0.0.1:{server.port}/v1", api_key="unused"
        ) as client:
            model = agents.OpenAIChatCompletionsModel("needle-350m", client)
            agent = agents.Agent(
                "assistant", instructions="You help with the weather.", tools=[get_weather], model=model
            )
            return await agents.Runner.run(agent, LAGOS)

    agents.set_tracing_disabled(True)
    assert "31" in asyncio.run(converse()).final_output
    assert asked == ["Lagos"]


@pytest.fixture(scope="module")
def node(shared_server):
    """Runs a script of tests/node against the server, and gives what it printed."""
    folder = shutil.copytree(
        Path(__file__).with_name("node"), config.default_cache_dir() / "tests/node", dirs_exist_ok=True
    )
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund"], cwd=folder, check=True)
    address = f"http://127.0.0.1:{shared_server.port}/v1"
    return lambda script: json.loads(subprocess.check_output(["node", script, address], cwd=folder))


@needs("npm")
def test_vercels_ai_sdk(node):
    whole, streamed = node("vercel.js")
    assert whole == streamed
    assert "31" in whole.pop("answer")
    assert whole == {
        "question": "What should the minutes be?",
        "made": [{"city": "Lagos"}, {"minutes": 12}],
        "person": {"name": "Amara Obi", "age": 34, "email": None},
        "report": {"city": "Lagos", "celsius": 31},
        "lacking": ["AI_NoObjectGeneratedError", "What should the age be?"],
    }


@needs("npm")
def test_the_node_client(node):
    seen = node("chat.js")
    assert seen["plain"] == seen["streamed"] == [["get_weather", {"city": "Lagos"}]]
    assert ("31" in seen["answer"], seen["error"]) == (True, [400, "messages"])


def test_the_user_may_move_on_instead_of_answering(client):
    question = ask(client, "start a timer").choices[0].message
    assert calls(ask(client, "start a timer", question, LAGOS)) == [("get_weather", {"city": "Lagos"})]


def test_a_question_in_an_extraction_can_be_answered(client):
    options = {"model": "any", "response_format": Person}
    first = user("Her name is Amara Obi")
    question = client.chat.completions.parse(messages=[first], **options).choices[0].message
    reply = client.chat.completions.parse(messages=[first, question, user("She is 34")], **options)
    assert reply.choices[0].message.parsed == Person(name="Amara Obi", age=34, email=None)


def test_histories_as_frameworks_trim_them():
    def calling(*ids):
        entries = [{"id": name, "function": {"name": "look", "arguments": "{}"}} for name in ids]
        return {"role": "assistant", "content": None, "tool_calls": entries}

    def result(name, text):
        return {"role": "tool", "tool_call_id": name, "content": text}

    asking = {"role": "assistant", "content": "What should the time be?"}
    messages = [
        calling("a"),
        calling("a"),
        result("a", "1"),
        result("a", "sun"),
        asking,
        user(""),
        user("7am"),
    ]
    first, second = read_messages(messages).turns
    assert (len(first.calls), second.results, second.input) == (2, '[1, "sun"]', "7am")
