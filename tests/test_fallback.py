"""`--fallback`, against real servers and against one that is made to fail."""

import datetime
import http.server
import json
import os
import shutil
import subprocess
import threading
import time

import pytest

from benchmarks.launch import Server, free_port, send
from needle.answering import offers
from needle.notation.interface import Preamble
from needle.protocol import Job, Turn
from needle.tools.toolset import compile_tools
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, call, example, run, tool, wait_until

KEY = "the-fallbacks-key"
UNSURE = "Shall I do this: get weather (city: Lagos)?"


def completion(*calls, content=None, finish_reason="stop"):
    made = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return {
        "choices": [{"message": {"content": content, "tool_calls": made}, "finish_reason": finish_reason}]
    }


class Scripted(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((self.path, self.headers["Authorization"], body))
        if (reply := self.server.reply) == "hang":
            self.rfile.read(1)
        elif reply != "close":
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def pair():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        flags = ["--fallback", f"http://127.0.0.1:{other.server_port}", "--fallback-model", "large"]
        env = os.environ | {"NEEDLE_FALLBACK_KEY": KEY, "http_proxy": f"http://127.0.0.1:{free_port()}"}
        with Server("--tools", WEATHER, *flags, env=env) as server:
            yield server.ready(), other
        other.shutdown()


@pytest.fixture
def ask(pair):
    server, other = pair
    other.heard = []

    def ask(reply, text=LAGOS, **fields):
        other.reply = reply
        return server.complete(text, **{"min_confidence": 1} | fields)

    return ask


def test_a_sure_request_is_sent_nowhere(pair, ask):
    reply = ask(500, min_confidence=None)
    assert (reply["function_calls"], reply["answered_by"], pair[1].heard) == (LAGOS_CALLS, "needle", [])


def test_it_answers_what_needle_is_unsure_of_and_that_is_said(pair, ask):
    server, other = pair
    reply = ask(completion(("get_weather", '{"city": "Lagos, Nigeria"}')), system="Be exact.")
    assert reply["function_calls"] == [call("get_weather", city="Lagos, Nigeria")]
    assert (reply["answered_by"], reply["confidence"], reply["reason"]) == ("fallback", None, None)
    ((path, key, body),) = other.heard
    assert (path, key, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "large")
    system, user = body["messages"]
    assert (system["content"].startswith("Be exact.\nIt is "), user["content"]) == (True, LAGOS)
    assert [tool["function"]["name"] for tool in body["tools"]] == ["get_weather"]
    server.wait_for(rf"id={reply['request_id']} .*answered_by=fallback")
    assert 'needle_fallback_total{outcome="answered"} 0' not in server.send("/metrics").body
    assert KEY not in server.log + str([worker.environ() for worker in server.workers])


def test_it_may_say_that_no_tool_fits(ask):
    reply = ask(completion(content="I cannot."))
    assert (reply["function_calls"], reply["reason"], reply["answered_by"]) == ([], None, "fallback")


def test_if_it_has_a_question_too_needles_stands(ask):
    assert ask(completion(content="Which Lagos?"))["message"] == UNSURE


def test_a_tool_that_always_asks_does_so_for_its_calls_too(ask):
    careful = [example("weather")[0] | {"min_confidence": 1}]
    reply = ask(completion(("get_weather", {"city": "Lagos, Nigeria"})), tools=careful, session="careful")
    assert (reply["reason"], reply["answered_by"]) == ("unsure", "fallback")
    assert ask(500, "yes", session="careful")["function_calls"] == [
        call("get_weather", city="Lagos, Nigeria")
    ]


def test_an_id_may_open_a_line_of_a_result():
    tools = [tool("open_note", "Open a note.", note_id={"type": "string"})]
    results = {"text": "Notes:\nab12cd Shopping\nef34gh Holiday"}
    job = Job(
        [Turn("open Holiday"), Turn(results=json.dumps(results))],
        1,
        given=[call("open_note", note_id="ef34gh")],
    )
    assert (
        offers.check(job, Preamble(compile_tools(tools, "tools"), "", datetime.date.today())).calls
        == job.given
    )


def test_it_gets_the_conversation_with_its_results(pair, ask):
    ask(completion(("get_weather", {"city": "Lagos"})), session="long")
    ask(500, "", session="long", results={"celsius": 31})
    reply = ask(completion(("get_weather", {"city": "Oslo"})), "and in Oslo?", session="long")
    assert reply["function_calls"] == [call("get_weather", city="Oslo")]
    messages = pair[1].heard[-1][2]["messages"]
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert messages[2]["tool_calls"][0]["id"] == messages[3]["tool_call_id"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (401, "HTTP 401"),
        (307, "HTTP 307"),
        ("close", "cannot be reached"),
        ("hang", "within the deadline"),
        (b"<html>\xff", "not a chat completion"),
        (b" " * 2**21, "larger than"),
        ({"choices": []}, "not a chat completion"),
        (completion(("get_weather", "{")), "not a chat completion"),
        (completion(("get_weather", "[]")), "not a chat completion"),
        (completion(content="It is", finish_reason="length"), "cut off"),
        (completion(("wipe", "{}")), "not offered"),
        (completion(("get_weather", "{}")), "missing"),
        (completion(("get_weather", '{"city": 7}')), "invalid"),
        (completion(("get_weather", '{"city": "Lagos", "admin": true}')), "invalid"),
        (completion(("get_weather", '{"city": "boss@example.com"}')), "ungrounded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_if_it_fails_needles_question_stands(pair, ask, fault, cause):
    reply = ask(fault, timeout=3)
    assert (reply["reason"], reply["message"], reply["answered_by"]) == ("unsure", UNSURE, "needle")
    assert (cause in reply["warnings"][0], len(pair[1].heard)) == (True, 1)


def test_a_yes_is_not_put_to_it(pair, ask):
    ask(500, session="agrees")
    assert ask(500, "yes", session="agrees")["function_calls"] == LAGOS_CALLS
    roles = zip(["user", "assistant", "user"], [LAGOS, UNSURE, "yes"], strict=True)
    body = {"messages": [{"role": role, "content": text} for role, text in roles], "min_confidence": 1}
    assert pair[0].send("/v1/chat/completions", body).body["choices"][0]["finish_reason"] == "tool_calls"
    assert len(pair[1].heard) == 1


@pytest.mark.parametrize(
    "url", ["", "localhost:11434", "ftp://a", "http://me:secret@a/v1", "http://a:x", "http://["]
)
def test_a_bad_address_is_an_error(url):
    result = run("--serve", "--fallback", url)
    assert (result.returncode, "must be a URL" in result.stderr, "secret" in result.stderr) == (
        2,
        True,
        False,
    )


def through(port):
    flags = ["--fallback", f"http://127.0.0.1:{port}/v1", "--min-confidence", 1, "--timeout", 300]
    reply = json.loads(run("--tools", WEATHER, "--prompt", LAGOS, *flags).stdout)
    return reply["function_calls"], reply["answered_by"], reply["warnings"]


def test_another_needle_as_the_fallback(server):
    assert through(server.port) == (LAGOS_CALLS, "fallback", [])


@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server")
def test_llama_server_as_the_fallback(stock_model):
    def is_up():
        time.sleep(0.2)
        try:
            return send(port, "/health").status == 200
        except ConnectionError:
            return False

    port = free_port()
    command = ["llama-server", "--jinja", "-m", stock_model, "-c", "2048", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as peer:
        try:
            wait_until(is_up)
            assert through(port) == (LAGOS_CALLS, "fallback", [])
        finally:
            peer.kill()
