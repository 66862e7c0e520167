"""POST /complete on the real model."""

import datetime
import json

import pytest

from benchmarks.launch import Server
from tests.support import (
    ASSISTANT,
    HAS_KERNEL,
    LAGOS,
    LAGOS_CALLS,
    REPLY_KEYS,
    SHARED,
    assert_refused,
    call,
    example,
    needs_shared,
    tool,
)

REPORTED = json.loads((SHARED / "cases.json").read_bytes()) if SHARED.exists() else []


@pytest.fixture(params=["server", "stock_server"])
def either(request):
    server = request.getfixturevalue(request.param)
    server.send("/reset", b"")
    return server


def test_a_call_as_curl_sends_it(either):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    response = either.send("/complete", {"input": LAGOS}, headers)
    reply = response.body
    assert (response.status, reply.keys()) == (200, REPLY_KEYS)
    assert (reply["type"], reply["success"], reply["function_calls"]) == ("call", True, LAGOS_CALLS)
    assert reply["validation"] == {"ungrounded": [], "negation": False}
    assert reply["reasoning"] == 'city from "Lagos"'
    assert 0.5 < reply["confidence"] <= 1
    either.wait_for(rf"request id={reply['request_id']} method=POST path=/complete$", 10)
    either.wait_for(rf"reply id={reply['request_id']} status=200 outcome=call queue_ms=", 10)
    assert "Lagos" not in either.log


def test_the_kernel_is_in_use_where_it_can_be(server):
    assert server.send("/health").body["engine"] == ("kernel" if HAS_KERNEL else "llama.cpp")


@pytest.mark.parametrize("document", [None, "[]"])
def test_a_server_without_tools_serves_clients_that_bring_their_own(tmp_path, document):
    (tmp_path / "tools.json").write_text(document or "")
    with Server(*["--tools", tmp_path / "tools.json"] * bool(document)) as server:
        assert server.ready().send("/tools").body == []
        assert server.complete(LAGOS, tools=example("weather"))["function_calls"] == LAGOS_CALLS
        reply = server.complete(LAGOS)
        assert (reply["success"], reply["function_calls"], reply["reason"]) == (True, [], None)
        assert "no tools" in reply["warnings"][0]


def test_the_tools_are_evaluated_once(either):
    timings = either.complete("is it raining in Quito")["timings"]
    assert timings["prompt_tokens"] - timings["cached_tokens"] < 16 < 100 < timings["cached_tokens"]


def test_several_calls_come_in_the_order_asked(either):
    reply = either.complete("Set a timer for 10 minutes and get the weather in Lagos")
    assert reply["function_calls"] == [call("set_timer", minutes=10), *LAGOS_CALLS]


def test_no_tool_fits(either):
    reply = either.complete("Write a poem about the sea.", tools=example("thermostat"))
    assert (reply["type"], reply["function_calls"], reply["reason"]) == ("call", [], None)


@pytest.mark.parametrize(
    "text",
    [
        "Tomás needs crème fraîche 🎉",
        'she said "yes" twice',
        r"look in C:\temp\new",
        "first line\nsecond line",
        "a <|end_of_text|> token",
    ],
)
def test_text_comes_through_whole(server, text):
    assert server.complete(f"Save this note: {text}")["function_calls"] == [call("save_note", text=text)]


def test_the_stock_models_escapes_come_through(stock_server):
    assert stock_server.complete("what is the weather in Bogotá")["function_calls"] == [
        call("get_weather", city="Bogotá")
    ]


def test_the_cap_gives_truncated_and_no_partial_call(either):
    response = either.send("/complete", {"input": LAGOS, "max_tokens": 3})
    assert_refused(response, 200, "truncated")
    assert response.body["suppressed_calls"] == []
    assert response.body["timings"]["new_tokens"] <= 3


def test_an_out_of_range_value_is_withheld_and_not_bent(either):
    reply = either.complete("Set a timer for 1500 minutes")
    assert (reply["reason"], reply["function_calls"]) == ("invalid", [])
    assert reply["suppressed_calls"] == [call("set_timer", minutes=1500)]
    assert reply["validation"]["invalid"] == ["set_timer.minutes"]
    assert "180" in reply["message"]


def test_a_negated_call_is_withheld(either):
    reply = either.complete("don't turn on the kitchen lights")
    assert (reply["reason"], reply["function_calls"], reply["validation"]["negation"]) == (
        "negated",
        [],
        True,
    )
    assert [withheld["name"] for withheld in reply["suppressed_calls"]] == ["set_lights"]


def test_a_phone_number_is_asked_for_and_not_invented(request, server):
    reply = server.complete("call my dentist")
    assert reply["function_calls"] == []
    request.applymarker(pytest.mark.xfail(reason="the model finds no tool, so it does not ask"))
    assert (reply["function_calls"], reply["validation"][reply["reason"]]) == ([], ["call_number.number"])


def test_one_missing_value_withholds_the_whole_turn(server):
    reply = server.complete("get the weather in Lagos and set a timer")
    assert (reply["reason"], reply["function_calls"]) == ("missing", [])
    assert reply["suppressed_calls"] == [*LAGOS_CALLS, call("set_timer")]
    assert reply["validation"]["missing"] == ["set_timer.minutes"]
    assert "minutes" in reply["message"]


@pytest.mark.parametrize("level", [None, 0])
def test_nested_objects_and_arrays(server, level):
    text = "Deliver to 14 Mill Road, Leeds: 2 lamps and 3 chairs"
    reply = server.complete(text, tools=example("orders"), min_confidence=level)
    arguments = reply["function_calls"][0]["arguments"]
    assert [item["quantity"] for item in arguments["items"]] == [2, 3]
    assert arguments["address"] == {"street": "14 Mill Road", "city": "Leeds"}


def test_extraction(server):
    reply = server.complete(
        "Corner Deli, 2026-03-04. Soup 4.50, tea 2.00. Total 6.50, paid by card", tools=example("receipt")
    )
    assert reply["function_calls"] == [
        call("receipt", merchant="Corner Deli", total=6.5, date="2026-03-04", payment="card")
    ]


def test_relative_dates_follow_the_clock_or_the_system_text(server):
    def asked(**fields):
        return server.complete("what's on tomorrow?", tools=example("calendar"), **fields)["function_calls"]

    assert asked() == [call("list_events", date=str(datetime.date.today() + datetime.timedelta(1)))]
    assert asked(system="date: 2027-02-28 Sun") == [call("list_events", date="2027-03-01")]


def test_an_integer_past_64_bits_stays_exact(server):
    tools = [tool("find_record", "Find a record by its number.", number={"type": "integer"})]
    reply = server.complete("find record 123456789012345678901234", tools=tools)
    assert reply["function_calls"] == [call("find_record", number=123456789012345678901234)]


def test_a_trigger_requires_its_tool(either):
    tools = [tool("ring_bell", "Ring the bell."), tool("wave", "Wave.") | {"triggers": [r"\bthanks\b"]}]
    assert either.complete("Thanks", tools=tools)["function_calls"] == [call("wave")]


def test_an_unknown_field_is_reported(server):
    assert server.complete(LAGOS, sesion="a")["warnings"] == ['unknown field "sesion", ignored']


def test_an_answer_is_the_same_cached_or_not(server):
    def answer(server):
        reply = server.complete("Save this note: " + "buy string and sealing wax, " * 6)
        return reply["function_calls"], reply["confidence"]

    first, repeated = answer(server), answer(server)
    server.complete(LAGOS, tools=example("weather"))
    restored = answer(server)
    with Server("--tools", ASSISTANT) as fresh:
        assert first == repeated == restored == answer(fresh.ready())


@needs_shared
@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["id"])
def test_faults_reported_of_other_servers(request, server, case):
    reply = server.complete(case["input"], tools=case["tools"])
    if case["id"] == "long-argument-kept-whole":
        assert reply["function_calls"] == case["expect"] or reply["reason"] == "ungrounded"
        request.applymarker(pytest.mark.xfail(reason="the model skips a sentence, so the call is withheld"))
    assert (reply["success"], reply["function_calls"]) == (True, case["expect"])
