import asyncio
import json

import pytest

from benchmarks.launch import Server
from needle import limits
from needle.errors import Refusal
from needle.protocol import Turn
from needle.server.sessions import Conversation, Sessions
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, assert_refused, call, tool

PARIS = [call("get_weather", city="Paris")]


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
    assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    reply = server.send("/complete", body).body
    assert (reply["type"], reply["function_calls"]) == ("respond", [])
    assert "31" in reply["message"]


def test_a_result_feeds_the_next_call(server):
    text = {"type": "string"}
    tools = [
        tool("find_contact", "Look up a contact's id by name.", name=text),
        tool("start_call", "Call a contact by id.", contact_id=text),
    ]
    fields = {"tools": tools, "session": "chain"}
    assert server.complete("Look up Amara and call her", **fields)["function_calls"] == [
        call("find_contact", name="Amara")
    ]
    reply = server.complete(json.dumps({"contact_id": "c-77"}), **fields)
    assert reply["function_calls"] == [call("start_call", contact_id="c-77")]


def test_results_need_calls_before_them(server):
    assert_refused(server.send("/complete", {"results": [1]}), 400, "bad_request")


def test_stateful_keeps_a_conversation_and_says_when_turns_no_longer_fit():
    with Server("--tools", WEATHER, "--stateful", "--context", 160, "--max", 40) as server:
        server.ready().complete(LAGOS)
        assert server.complete("and in Paris?")["function_calls"] == PARIS
        replies = [server.complete(LAGOS) for _ in range(4)]
        assert replies[-1]["session"] == {"new": False, "dropped_turns": 1}
        assert [reply["function_calls"] for reply in replies] == 4 * [LAGOS_CALLS]  # no echo of Paris
        server.send("/reset", b"")
        assert server.complete(LAGOS)["session"]["new"]


def test_a_conversation_is_bounded_and_never_starts_with_results():
    conversation = Conversation()
    turns = [Turn("a", calls=LAGOS_CALLS), Turn(results="1"), *[Turn("b")] * (limits.SESSION_TURNS - 1)]
    assert conversation.remember(turns) == 2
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
