import asyncio
import json

import pytest

from benchmarks.launch import Server
from needle import limits
from needle.errors import Refusal
from needle.protocol import Turn
from needle.server.conversations import Conversation, Exchanges, Sessions
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, assert_refused, call, example, tool

PARIS = [call("get_weather", city="Paris")]
OTHER_CITIES = (
    "Oslo Paris Rome Lima Cairo Tokyo Delhi Madrid Berlin Dublin Vienna Sydney "
    "Seoul Boston Lisbon Prague Athens Nairobi Toronto Chicago Warsaw Geneva Denver Manila"
)


def test_requests_are_independent_without_a_session(server):
    alone = server.complete("and in Paris?")
    server.complete(LAGOS)
    after = server.complete("and in Paris?")
    assert after["timings"]["prompt_tokens"] == alone["timings"]["prompt_tokens"]
    assert (after["confidence"], after["session"]) == (alone["confidence"], None)


def test_a_session_follows_up_until_it_is_reset(server):
    assert server.complete(LAGOS, session="trip")["session"] == {"new": True, "dropped_turns": 0}
    reply = server.complete("and in Paris?", session="trip")
    assert (reply["function_calls"], reply["session"]["new"]) == (PARIS, False)
    assert server.send("/reset", {"session": "trip"}).body == {}
    assert server.complete(LAGOS, session="trip")["session"]["new"]
    assert "trip" not in server.log


def test_an_answer_completes_a_withheld_call(server):
    assert server.complete("what's the weather?", session="ask")["reason"] == "missing"
    assert server.complete("Paris", session="ask")["function_calls"] == PARIS


def test_a_failed_request_leaves_its_session_unchanged(server):
    sizes = []
    for session, fails in (("steady", False), ("shaken", True)):
        server.complete(LAGOS, session=session)
        if fails:
            assert not server.complete("set a timer for 5 minutes", session=session, max_tokens=1)["success"]
            assert not server.complete("set a timer for 5 minutes", session=session, timeout=0.001)["success"]
        sizes.append(server.complete("and in Paris?", session=session)["timings"]["prompt_tokens"])
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("which", ["server", "stock_server"])
@pytest.mark.parametrize("body", [{"results": {"celsius": 31}}, {"input": '{"celsius": 31}'}])
def test_results_get_a_plain_answer(request, which, body):
    server = request.getfixturevalue(which)
    session = {"session": f"plain {body}"}
    assert server.complete(LAGOS, **session)["function_calls"] == LAGOS_CALLS
    reply = server.send("/complete", body | session).body
    assert (reply["type"], reply["function_calls"]) == ("respond", [])
    assert "31" in reply["message"]


@pytest.mark.parametrize(
    "words",
    [
        "Look up Amara and call her",
        "call Amara",
        "find Amara's id and then call that id",
        "look up Amara so that I can call her",
    ],
)
def test_a_result_feeds_the_next_call(server, words):
    text = {"type": "string"}
    tools = [
        tool("find_contact", "Look up a contact's id by name.", name=text),
        tool("start_call", "Call a contact by id.", contact_id=text),
    ]
    fields = {"tools": tools, "session": words}
    assert server.complete(words, **fields)["function_calls"] == [call("find_contact", name="Amara")]
    reply = server.complete(json.dumps({"contact_id": "c-77"}), **fields)
    assert reply["function_calls"] == [call("start_call", contact_id="c-77")]


def test_a_name_is_asked_about_where_an_id_belongs_and_stands_as_the_answer(server, request):
    fields = {"tools": [tool("start_call", "Call a contact by id.", contact_id={"type": "string"})]}
    fields |= {"session": "name for id", "min_confidence": 0}
    reply = server.complete("call Amara", **fields)
    assert (reply["function_calls"], reply["questions"][0]["argument"]) == ([], "contact_id")
    request.applymarker(pytest.mark.xfail(reason="the model asks again when the answer is the same name"))
    reply = server.complete("amara", **fields)
    assert [made["arguments"]["contact_id"].lower() for made in reply["function_calls"]] == ["amara"]


def test_each_of_several_bare_results_is_reported(server):
    asked = server.complete("get the weather in Lagos and in Oslo")
    body = {"request_id": asked["request_id"], "results": [{"celsius": 31}, {"celsius": 4}]}
    message = server.send("/complete", body).body["message"]
    assert "31" in message and "4" in message


def test_results_need_calls_before_them(server):
    assert_refused(server.send("/complete", {"results": [1]}), 400, "bad_request")
    assert_refused(server.send("/complete", {"results": [1], "session": "unused"}), 400, "bad_request")
    for text in ("thanks, bye", "start a timer"):
        body = {"results": [1], "request_id": server.complete(text)["request_id"]}
        assert_refused(server.send("/complete", body), 400, "bad_request")


@pytest.mark.parametrize("text", ["72", "true", '"done"', '{"saved": true}', "[1]"])
def test_nothing_carries_over_outside_a_conversation(server, text):
    def answer():
        reply = server.complete(text)
        return [reply[key] for key in ("type", "function_calls", "message")], reply["timings"][
            "prompt_tokens"
        ]

    alone = answer()
    assert server.complete("save a note: the door code is 4821")["function_calls"]
    assert answer() == alone
    response = server.send("/complete", {"results": json.loads(text)})
    assert_refused(response, 400, "bad_request")
    assert all(way in response.body["error"] for way in ('"session"', "--stateful", '"request_id"'))


def test_a_bare_number_is_a_request_even_in_a_conversation(server):
    fields = {"tools": example("thermostat"), "session": "warmer"}
    (first,) = server.complete("set the thermostat to 21", **fields)["function_calls"]
    (second,) = server.complete("22", **fields)["function_calls"]
    assert (second["name"], 22 in second["arguments"].values()) == (first["name"], True)


def test_results_go_to_the_reply_that_they_name(server):
    lagos, paris = (server.complete(text)["request_id"] for text in (LAGOS, "is it warm in Paris?"))
    assert len(lagos) >= 32
    for request_id, city, other in ((lagos, "Lagos", "Paris"), (paris, "Paris", "Lagos")):
        reply = server.send("/complete", {"results": {"celsius": 31}, "request_id": request_id}).body
        assert (city in reply["message"], other in reply["message"], reply["session"]) == (True, False, None)
    assert_refused(server.send("/complete", {"results": 1, "request_id": "0" * 32}), 400, "bad_request")
    assert server.complete(LAGOS, request_id=paris)["warnings"] == [
        '"request_id" is ignored without "results"'
    ]


def test_results_for_an_earlier_reply_of_a_session_are_refused(server):
    first, latest = (server.complete(text, session="late")["request_id"] for text in (LAGOS, "and in Paris?"))
    body = {"results": {"celsius": 31}, "session": "late"}
    assert_refused(server.send("/complete", body | {"request_id": first}), 400, "bad_request")
    assert "31" in server.send("/complete", body | {"request_id": latest}).body["message"]


def test_what_replies_keep_is_bounded_in_size_and_time(monkeypatch):
    exchanges, text = Exchanges(), "a" * (limits.KEPT_REPLY_BYTES // 3)
    for reply_id in "abc":
        exchanges.keep(Conversation([Turn(text, calls=LAGOS_CALLS)], reply_id))
    assert [exchanges.find(reply_id).turns[0].input for reply_id in "bc"] == [text, text]
    monkeypatch.setattr(limits, "KEPT_REPLY_SECONDS", 0)
    (expired := Exchanges()).keep(Conversation([Turn("a", calls=LAGOS_CALLS)], "a"))
    for kept in (exchanges, expired):
        with pytest.raises(Refusal, match="no longer kept"):
            kept.find("a")


@pytest.mark.parametrize("context", [8192, 768], ids=["by the limit of turns", "by the context"])
def test_a_long_session_seldom_has_to_be_evaluated_again(context):
    with Server("--tools", WEATHER, "--context", context) as server:
        server.ready()
        cities = [city for other in OTHER_CITIES.split() for city in ("Lagos", other)]  # no stretch repeats
        replies = [server.complete(f"weather in {city}", session="long") for city in cities]
    assert [reply["function_calls"] for reply in replies[::2]] == [LAGOS_CALLS] * 24
    evaluated = [reply["timings"]["prompt_tokens"] - reply["timings"]["cached_tokens"] for reply in replies]
    assert 0 < sum(count > 64 for count in evaluated) <= 2
    assert sum(reply["session"]["dropped_turns"] > 0 for reply in replies) <= 2


def test_stateful_keeps_a_conversation_and_says_when_turns_no_longer_fit():
    with Server("--tools", WEATHER, "--stateful", "--context", 160, "--max", 40) as server:
        server.ready().complete(LAGOS)
        assert server.complete("and in Paris?")["function_calls"] == PARIS
        replies = [server.complete(LAGOS) for _ in range(4)]
        assert replies[-1]["session"] == {"new": False, "dropped_turns": 1}
        assert [reply["function_calls"] for reply in replies] == 4 * [LAGOS_CALLS]  # no echo of Paris
        assert (
            "31" in server.complete('{"celsius": 31}')["message"]
        )  # as Cactus Needle's clients send results
        server.send("/reset", b"")
        assert server.complete(LAGOS)["session"]["new"]


def test_a_conversation_is_bounded_and_never_starts_with_results():
    conversation = Conversation()
    turns = [Turn("a", calls=LAGOS_CALLS), Turn(results="1"), *[Turn("b")] * (limits.SESSION_TURNS - 1)]
    assert conversation.remember(turns) == 17  # two that must go, and half of the rest
    assert conversation.remember(turns[:2] + turns[:2] * 16) == 16
    assert conversation.turns[0].results is None
    assert conversation.remember([Turn("a" * limits.SESSION_CHARACTERS), Turn("b")]) == 1
    assert conversation.turns == [Turn("b")]


def test_sessions_past_the_limit_are_refused_until_one_is_idle(monkeypatch):
    async def use(sessions, key):
        async with sessions.open(key) as conversation:
            was_new = not conversation.turns
            conversation.remember([Turn("a")])
            return was_new

    async def scenario(sessions):
        assert all([await use(sessions, str(n)) for n in range(limits.SESSIONS)])
        with pytest.raises(Refusal, match="sessions are in use"):
            await use(sessions, "one more")
        monkeypatch.setattr(limits, "SESSION_IDLE_SECONDS", 0)
        assert [await use(sessions, key) for key in ("one more", "1", "0")] == [True, False, True]

    asyncio.run(scenario(Sessions()))
