"""POST /v1/responses. What it sends is held to the types of OpenAI's own package."""

import json

import openai
import pydantic
import pytest
from openai.types import responses as types

from benchmarks.launch import Server
from needle import limits
from needle.errors import Refusal
from needle.server.openai.items import Store
from needle.server.openai.messages import NO_TOOL_MESSAGE, Message
from tests.support import LAGOS, SHARED, SLOW, WEATHER, example, needs_shared, tool
from tests.test_openai import TWO, Person, connect, user

TEXT = {"type": "string"}
TOOLS = [{"type": "function", **entry} for entry in example("assistant")]
IN_LAGOS, IN_PARIS = ([("get_weather", {"city": city})] for city in ("Lagos", "Paris"))
EVENT = pydantic.TypeAdapter(types.ResponseStreamEvent)


@pytest.fixture
def client(server):
    with connect(server) as client:
        yield client


def function(name, description="", /, **properties):
    return {"type": "function", **tool(name, description, **properties)}


def ask(client, said, **options):
    raw = client.responses.with_raw_response.create(model="any", input=said, **{"tools": TOOLS} | options)
    return types.Response.model_validate_json(raw.content, strict=True)


def calls(response):
    return [
        (item.name, json.loads(item.arguments)) for item in response.output if item.type == "function_call"
    ]


def result(item, output):
    return {"type": "function_call_output", "call_id": item.call_id, "output": output}


def events(server, **body):
    blocks = server.send("/v1/responses", body | {"stream": True}).body.removesuffix("\n\n").split("\n\n")
    lines = [block.splitlines() for block in blocks if not block.startswith(":")]
    found = [EVENT.validate_json(data.removeprefix("data: "), strict=True) for _, data in lines]
    assert [name for name, _ in lines] == [f"event: {event.type}" for event in found]
    assert [event.sequence_number for event in found] == list(range(len(found)))
    return found


def test_calls_usage_and_what_is_repeated(client, server):
    response = ask(client, TWO, instructions="Be brief.", metadata={"job": "7"})
    assert calls(response) == [*IN_LAGOS, ("set_timer", {"minutes": 5})]
    assert len({name for item in response.output for name in (item.id, item.call_id)}) == 4
    assert (response.status, response.instructions, response.metadata) == (
        "completed",
        "Be brief.",
        {"job": "7"},
    )
    assert [each.name for each in response.tools] == [each["name"] for each in TOOLS]
    timings, usage = server.complete(TWO, system="Be brief.")["timings"], response.usage
    assert (usage.input_tokens, usage.output_tokens) == (timings["prompt_tokens"], timings["new_tokens"])


CALL_STEPS = ["output_item.added", "function_call_arguments.delta", "function_call_arguments.done"]


def message_steps(kind):
    return ["output_item.added", "content_part.added", f"{kind}.delta", f"{kind}.done", "content_part.done"]


@pytest.mark.parametrize(
    ("body", "items", "end"),
    [
        ({"input": TWO}, [CALL_STEPS] * 2, "completed"),
        ({"input": "start a timer"}, [message_steps("output_text")], "completed"),
        ({"input": "start a timer", "tool_choice": "required"}, [message_steps("refusal")], "completed"),
        ({"input": TWO, "max_output_tokens": 4}, [], "incomplete"),
    ],
)
def test_a_stream_has_every_event_in_order(server, body, items, end):
    found = events(server, **body)
    steps = [step for item in items for step in [*item, "output_item.done"]]
    assert [event.type for event in found] == [
        f"response.{s}" for s in ["created", "in_progress", *steps, end]
    ]
    first, last = found[0].response, found[-1].response
    assert (first.id, first.status, first.output, last.status) == (last.id, "in_progress", [], end)
    assert [event.item for event in found if event.type.endswith("item.done")] == last.output
    assert (last.incomplete_details is None) == (end == "completed")


def test_openais_client_assembles_a_stream(client):
    with client.responses.stream(model="any", input=TWO) as stream:
        assert calls(stream.get_final_response()) == calls(ask(client, TWO))
    with client.responses.stream(model="any", input="Amara Obi is 34", text_format=Person) as stream:
        assert stream.get_final_response().output_parsed == Person(name="Amara Obi", age=34, email=None)


def test_a_deadline_ends_a_stream_with_an_error():
    with Server("--tools", WEATHER, "--timeout", 1.5) as server, connect(server.ready()) as client:
        stream = client.responses.create(model="any", input=SLOW, stream=True)
        with stream, pytest.raises(openai.APIError, match="deadline"):
            list(stream)
        *_, error, failed = events(server, input=SLOW.replace("Save", "Keep"))
        assert (error.code, failed.response.status) == ("timeout", "failed")
        assert failed.response.error.message == error.message


@pytest.mark.parametrize("way", ["items", "references", "previous"])
def test_a_conversation_goes_on_in_each_way(client, way):
    history, previous = [], None

    def say(item):
        nonlocal previous
        history.append(item)
        if way == "previous":
            response = ask(client, [item], previous_response_id=previous)
        else:
            response = ask(client, history, store=way == "references")
        previous = response.id
        history.append({"type": "reasoning", "id": "rs_1", "summary": []})
        history.extend(each.to_dict() if way == "items" else {"id": each.id} for each in response.output)
        return response

    (item,) = say(user([{"type": "input_text", "text": LAGOS}])).output
    assert "31" in say(result(item, [{"type": "input_text", "text": '{"celsius": 31}'}])).output_text
    assert calls(say(user("and in Paris?"))) == IN_PARIS
    assert say(user("start a timer")).output_text == "What should the minutes be? (Length in minutes)"
    assert calls(say(user("12"))) == [("set_timer", {"minutes": 12})]


def test_a_response_can_be_continued_twice_and_its_instructions_lapse(client):
    question = ask(client, "start a timer")
    assert calls(ask(client, "12", previous_response_id=question.id)) == [("set_timer", {"minutes": 12})]
    assert calls(ask(client, LAGOS, previous_response_id=question.id)) == IN_LAGOS
    starts = [ask(client, LAGOS, instructions=text) for text in (None, "Be brief.")]
    plain, instructed = (ask(client, "and in Paris?", previous_response_id=start.id) for start in starts)
    assert plain.usage.input_tokens == instructed.usage.input_tokens


def test_neither_the_log_nor_a_header_gives_away_what_is_kept(server):
    first = server.send("/v1/responses", {"input": LAGOS})
    second = server.send(
        "/v1/responses", {"input": "and in Paris?", "previous_response_id": first.body["id"]}
    )
    server.wait_for(f"reply id={second.headers['X-Request-Id']} status=200 outcome=call", 5)
    for name in (first.body["id"], first.body["output"][0]["id"]):
        secret = name.partition("_")[2]
        assert len(secret) == 32
        assert secret[:12] not in server.log + str(first.headers)


def test_what_is_not_kept_gets_a_clear_error(client):
    unstored = ask(client, LAGOS, store=False)
    with pytest.raises(openai.BadRequestError, match="no longer kept") as caught:
        ask(client, "and in Paris?", previous_response_id=unstored.id)
    assert (caught.value.code, caught.value.param) == ("previous_response_not_found", "previous_response_id")
    with pytest.raises(openai.NotFoundError, match="no longer kept") as caught:
        ask(client, [user(LAGOS), {"type": "item_reference", "id": unstored.output[0].id}, user("again")])
    assert caught.value.param == "input[1].id"


def test_what_is_kept_is_bounded_in_size_and_time(monkeypatch):
    store, long = Store(), Message("user", "a" * (limits.KEPT_RESPONSE_BYTES // 3))
    said = Message("assistant", calls=[("call_1", {"name": "f", "arguments": {"n": 10**30}})])
    for name in "abc":
        store.keep(name, [long], {name: said})
    assert [store.conversation(name) for name in "bc"] == [[long, said]] * 2
    assert store.item("a", "id") == [said]
    store.keep("d", [], {"d": long, "e": long})
    monkeypatch.setattr(limits, "KEPT_RESPONSE_SECONDS", 0)
    (expired := Store()).keep("a", [], {"a": said})
    for each in (store, expired):
        with pytest.raises(Refusal, match="no longer kept"):
            each.conversation("a")
        with pytest.raises(Refusal, match="no longer kept"):
            each.item("a", "id")


def allowing(mode, *names):
    return {"type": "allowed_tools", "mode": mode, "tools": [{"type": "function", "name": n} for n in names]}


def test_tool_choice_and_parallel_calls_are_enforced(client):
    named = ask(client, LAGOS, tool_choice={"type": "function", "name": "save_note"})
    assert [name for name, _ in calls(named)] == ["save_note"]
    for choice in ("none", allowing("auto")):
        assert [item.type for item in ask(client, LAGOS, tool_choice=choice).output] == ["message"]
    assert len(calls(ask(client, TWO, parallel_tool_calls=False))) == 1


@pytest.mark.parametrize(("tools", "also_allowed"), [(0, 0), (40, 0), (40, 30)])
def test_allowed_tools_in_both_modes(client, tools, also_allowed):
    others = [function(f"open_valve_{n}", f"Open valve {n} of the pipeline.") for n in range(tools)]
    names = [each["name"] for each in others[:also_allowed]]

    def within(text, mode, name):
        return ask(client, text, tools=TOOLS + others, tool_choice=allowing(mode, name, *names))

    for mode in ("auto", "required"):
        assert calls(within(LAGOS, mode, "get_weather")) == IN_LAGOS
    assert within(LAGOS, "auto", "set_timer").output_text == NO_TOOL_MESSAGE
    assert within("don't start a timer", "auto", "set_timer").needle["reason"] == "negated"
    forced = within(LAGOS, "required", "set_timer")
    tried = [name for name, _ in calls(forced)] + [call["name"] for call in forced.needle["suppressed_calls"]]
    assert tried and set(tried) <= {"set_timer", *names}


def test_a_strict_tool_gets_null_for_what_was_not_said(client):
    unit = {"type": ["string", "null"], "enum": ["celsius", "fahrenheit", None]}
    days = {"type": ["integer", "null"], "description": "Days of forecast"}
    tools = [function("get_weather", "Get the weather.", city=TEXT, unit=unit, days=days) | {"strict": True}]
    assert calls(ask(client, LAGOS, tools=tools)) == [
        ("get_weather", {"city": "Lagos", "unit": None, "days": None})
    ]
    assert calls(ask(client, f"{LAGOS} in fahrenheit", tools=tools))[0][1]["unit"] == "fahrenheit"


ORDERS = [function("find_order", "Look up an order.", order_id=TEXT), *TOOLS]
SHIPPED = '{"status": "shipped", "carrier": "DHL", "city": "Leeds"}'


def after_the_order(client, text, *last_tools):
    found = {
        "type": "function_call",
        "call_id": "c",
        "name": "find_order",
        "arguments": '{"order_id": "A17"}',
    }
    said = [user(text), found, {"type": "function_call_output", "call_id": "c", "output": SHIPPED}]
    return calls(ask(client, said, tools=[*ORDERS, *last_tools], tool_choice="required"))


def test_a_required_call_after_results_is_the_next_step_or_the_last_tool(client):
    status = function("order_report_status", "An order's status.", status=TEXT, carrier=TEXT)
    refund = function("order_report_refund", "A refund.", amount={"type": "number"})
    for last_tools in ([status], [status, refund]):
        assert after_the_order(client, "where is order A17", *last_tools) == [
            (status["name"], {"status": "shipped", "carrier": "DHL"})
        ]
    assert after_the_order(client, "what's the weather where order A17 is", status) == [
        ("get_weather", {"city": "Leeds"})
    ]


def test_a_record_can_hold_an_answer_in_words(client):
    ((_, arguments),) = after_the_order(client, "where is order A17", function("reply", answer=TEXT))
    assert "shipped" in arguments["answer"]


@pytest.mark.xfail(reason="the model fills in a name, where it should mark it as missing")
def test_a_pronoun_is_not_a_name(client):
    schema = tool("", name=TEXT, age={"type": "integer"})["parameters"]
    form = {"type": "json_schema", "name": "person", "schema": schema}
    assert ask(client, "She is 34", tools=[], text={"format": form}).needle["reason"] == "missing"


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({"input": None}, "input"),
        ({"input": " "}, "input"),
        ({"input": 7}, "input"),
        ({"input": ["hi"]}, "input[0]"),
        ({"input": [{"role": "tool", "content": "1"}]}, "input[0].role"),
        ({"input": [{"type": "web_search_call"}]}, "input[0].type"),
        ({"input": [{"type": "item_reference"}]}, "input[0].id"),
        ({"input": [user([{"type": "input_image", "file_id": "x"}])]}, "input[0].content[0]"),
        ({"input": [{"type": "function_call", "name": "f"}]}, "input[0].call_id"),
        ({"input": [{"type": "function_call", "name": "f", "arguments": "{"}]}, "input[0].arguments"),
        ({"input": [{"type": "function_call_output", "call_id": "x", "output": "1"}]}, "input[0].call_id"),
        ({"background": True}, "background"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"max_output_tokens": 0}, "max_output_tokens"),
        ({"text": {"format": {"type": "json_schema"}}}, "text.format"),
        ({"tools": [{"type": "custom", "name": "f"}]}, "tools[0].type"),
        ({"tool_choice": {"type": "web_search"}}, "tool_choice"),
        ({"tool_choice": allowing("required")}, "tool_choice"),
        ({"tool_choice": allowing("sometimes", "set_timer")}, "tool_choice"),
        ({"tool_choice": allowing("auto", "absent")}, None),
    ],
)
def test_errors_have_openais_shape(client, body, param):
    with pytest.raises(openai.BadRequestError) as caught:
        ask(client, LAGOS, extra_body=body)
    assert (caught.value.param, caught.value.code) == (param, "bad_request")


class Assist:
    """Sends what Home Assistant's OpenAI integration does, and reads the same events of the stream."""

    def __init__(self, client):
        folder = SHARED / "real_tools"
        entries = json.loads((folder / "home-assistant-assist.json").read_bytes())
        self._client, self._said = client, []
        self._tools = [{"type": "function", **entry["function"], "strict": False} for entry in entries]
        self._add("developer", (folder / "home-assistant-assist.system.txt").read_text())

    def _add(self, role, content):
        self._said.append({"type": "message", "role": role, "content": content})

    def _send(self, **options):
        settings = {
            "max_output_tokens": 3000,
            "top_p": 1.0,
            "temperature": 1.0,
            "user": "01J",
            "store": False,
        }
        stream = self._client.responses.create(
            model="gpt-4o-mini", input=self._said, stream=True, **settings, **options
        )
        words, items = "", []
        for event in stream:
            match event:
                case types.ResponseOutputItemAddedEvent(item=types.ResponseFunctionToolCall() as item):
                    items.append(item)
                case types.ResponseFunctionCallArgumentsDeltaEvent():
                    items[-1].arguments += event.delta
                case types.ResponseTextDeltaEvent():
                    words += event.delta
        assert isinstance(event, types.ResponseCompletedEvent)
        return words, items

    def converse(self, text, outcome):
        """The calls that were made, each with this outcome, and the words that ended the loop."""
        self._add("user", text)
        made = []
        for _ in range(10):
            words, items = self._send(tools=self._tools)
            if not items:
                self._add("assistant", words)
                return made, words
            made += [(item.name, json.loads(item.arguments)) for item in items]
            self._said += [
                item.model_dump(include={"type", "name", "arguments", "call_id"}) for item in items
            ]
            self._said += [result(item, json.dumps(outcome)) for item in items]
        pytest.fail("the loop did not end")

    def fill(self, text, schema):
        self._add("user", text)
        return json.loads(
            self._send(text={"format": {"type": "json_schema", "name": "task", "schema": schema}})[0]
        )


DONE = {"speech": {}, "response_type": "action_done", "data": {"success": [{"type": "entity"}], "failed": []}}


@needs_shared
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add rye bread too", ("todo__HassListAddItem", {"item": "rye bread", "name": "Groceries"})),
        ("set a timer for 5 minutes", ("intent__HassStartTimer", {"minutes": 5})),
    ],
)
def test_home_assistants_conversation(client, text, expected):
    assist = Assist(client)
    made, words = assist.converse("add oat milk to the Groceries list", DONE)
    assert made == [("todo__HassListAddItem", {"item": "oat milk", "name": "Groceries"})]
    assert words and words != NO_TOOL_MESSAGE
    assert assist.converse(text, DONE)[0] == [expected]


@needs_shared
@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("turn on the Porch Light", "intent__HassTurnOn", "Porch Light"),
        ("turn off the Kettle", "intent__HassTurnOff", "Kettle"),
        ("set the Reading Lamp to 40% brightness", "light__HassLightSet", "Reading Lamp"),
        ("lock the Side Door", "intent__HassTurnOn", "Side Door"),
        ("is the Side Door locked?", "homeassistant__GetLiveContext", "Side Door"),
    ],
)
def test_home_assistants_devices(client, text, name, value):
    made, _ = Assist(client).converse(text, DONE)
    assert [(called, arguments.get("name")) for called, arguments in made] == [(name, value)]


@needs_shared
def test_home_assistants_task_with_a_structure(client):
    schema = tool("", room=TEXT, degrees={"type": "number"}, humidity={"type": ["number", "null"]})[
        "parameters"
    ]
    filled = Assist(client).fill(
        "It is 19 degrees in the hall", schema | {"strict": True, "additionalProperties": False}
    )
    assert (filled.pop("room").lower(), filled) == ("hall", {"degrees": 19, "humidity": None})
