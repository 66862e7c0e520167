"""Calls that needle is unsure of are asked about, and a yes makes them."""

import json

import pytest

from benchmarks.launch import Server
from needle.answering import doubt
from needle.errors import InputError
from needle.protocol import DECLINED_MESSAGE, Verdict
from needle.server.confirmation import agrees
from needle.tools.toolset import compile_tools
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, assert_refused, call, example, run, tool

QUESTION = "Shall I do this: get weather (city: Lagos)?"
TOOLS = [{"type": "function", "function": entry} for entry in example("assistant")]


def chat(server, *texts, **fields):
    messages = [
        text if isinstance(text, dict) else {"role": ("user", "assistant")[number % 2], "content": text}
        for number, text in enumerate(texts)
    ]
    body = {"messages": messages, "tools": TOOLS, "min_confidence": 1} | fields
    return server.send("/v1/chat/completions", body).body["choices"][0]["message"]


def made(message):
    functions = [entry["function"] for entry in message.get("tool_calls", [])]
    return [call(each["name"], **json.loads(each["arguments"])) for each in functions]


def test_doubt_is_withheld_with_a_question(server):
    sure, unsure = server.complete(LAGOS), server.complete(LAGOS, min_confidence=1)
    assert (unsure["reason"], unsure["function_calls"], unsure["message"]) == ("unsure", [], QUESTION)
    assert (unsure["suppressed_calls"], unsure["confidence"]) == (LAGOS_CALLS, sure["confidence"])
    assert unsure["questions"] == [
        {
            "reason": "unsure",
            "tool": "get_weather",
            "argument": None,
            "choices": ["yes", "no"],
            "problem": None,
            "text": QUESTION,
        }
    ]


def test_calls_below_a_half_are_asked_about_by_default(server):
    text = {"type": "string"}
    tools = [
        tool("find_contact", "Look up a contact's id by name.", name=text),
        tool("start_call", "Call a contact by id.", contact_id=text),
    ]
    below = []
    plain = "look up Amara", "call Amara", "Look up Amara and call her", "Find Tom and call him"
    garbled = "kitchen off bedroom 20 and 5 more", "bedroom 30 kitchen on timer 2 more 7 Lagos off"
    for words, offered in [*((words, tools) for words in plain), *((words, None) for words in garbled)]:
        guess, reply = (server.complete(words, tools=offered, min_confidence=level) for level in (0, None))
        below.append(bool(guess["function_calls"]) and guess["confidence"] < 0.5)
        expected = ("unsure", []) if below[-1] else (guess["reason"], guess["function_calls"])
        assert (reply["reason"], reply["function_calls"]) == expected
    assert set(below) == {True, False}


@pytest.mark.xfail(reason="the model is sure of the first of several identical tools")
def test_a_coin_toss_is_asked_about_by_default(server):
    twins = [tool(name, "Get the weather in a city.", city={"type": "string"}) for name in "abcdef"]
    assert server.complete(LAGOS, tools=twins)["reason"] == "unsure"
    assert server.complete(LAGOS, tools=twins, min_confidence=0)["function_calls"]


def test_yes_makes_the_calls_once_and_their_results_follow(server):
    server.complete(LAGOS, session="agrees", min_confidence=1)
    assert_refused(server.send("/complete", {"session": "agrees", "results": {}}), 400, "bad_request")
    assert server.complete("Yes, please.", session="agrees")["function_calls"] == LAGOS_CALLS
    assert "31" in server.complete("", session="agrees", results={"celsius": 31})["message"]
    assert server.complete("yes", session="agrees")["function_calls"] == []


def test_no_ends_it(server):
    server.complete(LAGOS, session="declines", min_confidence=1)
    reply = server.complete("no thanks", session="declines")
    assert (reply["function_calls"], reply["reason"], reply["message"]) == ([], None, DECLINED_MESSAGE)
    assert server.complete("yes", session="declines")["function_calls"] == []


def test_a_yes_is_for_its_own_session_and_the_latest_question(server):
    server.complete(LAGOS, session="moves on", min_confidence=1)
    assert server.complete("yes")["function_calls"] == []
    assert server.complete("yes", session="another")["function_calls"] == []
    timer = server.complete("set a timer for 5 minutes", session="moves on")
    assert timer["function_calls"] == [call("set_timer", minutes=5)]
    assert LAGOS_CALLS[0] not in server.complete("yes", session="moves on")["function_calls"]


def test_yes_and_no_in_openais_history(server):
    assert chat(server, LAGOS)["content"] == QUESTION
    assert chat(server, LAGOS, QUESTION, "no")["content"] == DECLINED_MESSAGE
    assert made(chat(server, LAGOS, QUESTION, "no", DECLINED_MESSAGE, "yes", min_confidence=0)) == []
    message = chat(server, LAGOS, QUESTION, "yes")
    assert made(message) == LAGOS_CALLS
    result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": '{"celsius": 31}'}
    assert "31" in chat(server, LAGOS, QUESTION, "yes", message, result)["content"]


def test_a_yes_to_other_calls_gets_the_question_again(server):
    assert chat(server, LAGOS, QUESTION.replace("Lagos", "Oslo"), "yes")["content"] == QUESTION


def test_a_yes_after_an_answered_question(server):
    asked = chat(server, "start a timer")["content"]
    confirmation = chat(server, "start a timer", asked, "12")["content"]
    assert confirmation == "Shall I do this: set timer (minutes: 12)?"
    assert made(chat(server, "start a timer", asked, "12", confirmation, "ok")) == [
        call("set_timer", minutes=12)
    ]


def test_yes_in_responses(server):
    first = server.send("/v1/responses", {"input": LAGOS, "min_confidence": 1}).body
    assert first["output"][0]["content"][0]["text"] == QUESTION
    body = {"input": "yes", "previous_response_id": first["id"], "min_confidence": 1}
    (item,) = server.send("/v1/responses", body).body["output"]
    assert [call(item["name"], **json.loads(item["arguments"]))] == LAGOS_CALLS


def test_a_caller_that_demands_a_call_gets_one(server):
    assert made(chat(server, LAGOS, tool_choice="required")) == LAGOS_CALLS


def test_the_flag_sets_the_level_and_a_request_or_a_tool_overrules_it():
    with Server("--tools", WEATHER, "--min-confidence", 1) as server:
        assert server.ready().complete(LAGOS)["reason"] == "unsure"
        assert server.complete(LAGOS, min_confidence=0.5)["function_calls"] == LAGOS_CALLS
        lenient = [example("weather")[0] | {"min_confidence": 0}]
        assert server.complete(LAGOS, tools=lenient, min_confidence=1)["function_calls"] == LAGOS_CALLS


@pytest.mark.parametrize(
    ("hints", "usual", "is_returned"),
    [
        ({}, 0.5, True),
        ({"destructiveHint": True}, 0.5, False),
        ({"destructiveHint": True}, 0, True),
        ({"destructiveHint": True, "readOnlyHint": True}, 0.5, True),
    ],
)
def test_a_destructive_tool_needs_more(hints, usual, is_returned):
    tools = compile_tools([tool("look"), tool("wipe") | {"annotations": hints}], "tools")
    verdict = Verdict(calls=[call("look"), call("wipe")], confidence=0.6)
    assert bool(doubt.applied(verdict, tools, usual).calls) is is_returned


@pytest.mark.parametrize("level", [-0.1, 90, "high", True])
def test_a_bad_level_is_an_error(server, level):
    assert_refused(server.send("/complete", {"input": LAGOS, "min_confidence": level}), 400, "bad_request")
    with pytest.raises(InputError, match="from 0 to 1"):
        compile_tools([tool("f") | {"min_confidence": level}], "tools")
    assert "--min-confidence" in run("--serve", "--min-confidence", level).stderr


@pytest.mark.parametrize(
    ("answer", "texts"),
    [
        (
            True,
            [
                "yes",
                "Yes!",
                "ok, go ahead",
                "That's right.",
                "ja bitte",
                "yes, delete it",
                "👍🏽",
                "Sí, gracias",
                "好的",
            ],
        ),
        (False, ["no", "No, thanks", "don't", "nein"]),
        (
            None,
            [
                "",
                "ok?",
                "yes but in Oslo",
                "no, Oslo",
                "yes no",
                "yes, cancel it",
                "please",
                "yesterday",
                "not sure",
            ],
        ),
    ],
)
def test_only_a_plain_yes_agrees(answer, texts):
    assert [agrees(text) for text in texts] == [answer] * len(texts)


def test_eval_shows_what_each_level_would_do(tmp_path):
    cases = [{"query": LAGOS, "answers": LAGOS_CALLS}, {"query": "weather in Oslo", "answers": []}]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    lines = run("--eval", tmp_path / "cases.jsonl", "--tools", WEATHER, "--min-confidence", 1).stdout
    assert "| 0.5 | 2 | 1 (50%) | 0 | 0 |" in lines
