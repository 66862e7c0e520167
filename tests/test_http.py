"""Bad requests, limits and guards."""

import concurrent.futures
import contextlib
import http.client
import re

import pytest

from benchmarks.launch import ROOT, Server
from needle import limits
from tests.support import (
    LAGOS,
    LAGOS_CALLS,
    SLOW,
    WEATHER,
    assert_refused,
    connect,
    keep_busy,
    post_bytes,
    read_to_end,
    tool,
    wait_until,
)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b'{"input": "a",}', "trailing comma"),
        (b'{"input": "\xff"}', "not UTF-8"),
        (b'{"input": "a", "input": "b"}', "duplicate key"),
        (b'{"input": "a", "results": ' + b"[" * 99 + b"]" * 99 + b"}", "nested deeper"),
        (["a"], "must be a JSON object"),
        ({"query": "a"}, '"input" is missing'),
        ({"input": 5}, '"input" must be a string'),
        ({"input": "a", "max_tokens": True}, '"max_tokens"'),
        ({"input": "a", "timeout": 0}, '"timeout"'),
        ({"input": "a", "session": ""}, '"session"'),
        ({"results": 1, "request_id": 7}, '"request_id" must be a string'),
        ({"input": "a", "tools": [tool("f", x={"type": "text"})]}, "properties.x.type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(server, body, cause):
    response = server.send("/complete", body)
    assert_refused(response, 400, "bad_request")
    assert cause in response.body["error"]


@pytest.mark.parametrize(
    "body",
    [
        {"input": "a" * 8 * limits.BODY_BYTES},
        {"input": "word " * 9000},
        {"input": "1,2," * 9000},
        {"input": "a", "tools": [tool("wordy", "Does one of very many things. " * 1500)]},
    ],
    ids=["body", "words", "tokens", "tools"],
)
def test_what_is_too_long_is_refused_and_not_cut(server, body):
    assert_refused(server.send("/complete", body, {"Connection": "close"}), 413, "input_too_long")


def test_a_body_at_the_limit_is_accepted(server):
    body = f'{{"input": "{LAGOS}"}}'.encode().ljust(limits.BODY_BYTES)
    assert server.send("/complete", body).body["function_calls"] == LAGOS_CALLS


def test_a_chunked_body_has_the_same_limit(server):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
        client.request("POST", "/complete", iter([b" " * 65536] * 20))
        assert client.getresponse().status == 413


def test_a_wrong_route_is_refused_and_logged_on_one_line(server):
    response = server.send("/x%0Aneedle%20serving?session=secret")
    assert_refused(response, 404, "not_found")
    server.wait_for(rf"reply id={response.body['request_id']} status=404 outcome=not_found", 10)
    assert r'path="/x\nneedle serving"' in server.log
    assert "secret" not in server.log
    response = server.send("/complete")
    assert_refused(response, 405, "method_not_allowed")
    assert response.headers["Allow"] == "POST"


def test_what_is_not_http_is_refused_and_logged(server):
    status, reply = read_to_end(connect(server, b"\x16\x03\x01 hello\r\n\r\n"))
    assert (status, reply["error_code"]) == (400, "bad_request")
    server.wait_for(rf"reply id={reply['request_id']} status=400", 10)


def test_slow_senders_are_cut_off_and_keep_nobody_out(server):
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(connect(server)) for _ in range(limits.CONNECTIONS)]
        slow = [connect(server, b"POST /complete HTTP/1.1\r\nHo"), connect(server, post_bytes(LAGOS)[:-5])]
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert read_to_end(silent[0])[0] == 429
        assert [read_to_end(client)[1]["error_code"] for client in slow] == ["request_timeout"] * 2
        assert silent[-1].recv(1) == b""


def test_the_queue_is_bounded(server):
    with contextlib.ExitStack() as stack:
        stack.enter_context(keep_busy(server))
        (worker,), seen = server.workers, server.log.count(" request id=")
        worker.suspend()  # or the short requests would pass the long one, and leave the queue
        stack.callback(worker.resume)
        for _ in range(limits.QUEUE):
            stack.enter_context(connect(server, post_bytes("hello")))
        wait_until(lambda: server.log.count(" request id=") == seen + limits.QUEUE)
        response = server.send("/complete", {"input": LAGOS})
        assert_refused(response, 429, "overloaded")
        assert int(response.headers["Retry-After"]) >= 1
        worker.resume()
        assert server.send("/health").status == 200
    assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS


def test_what_cannot_meet_its_deadline_is_refused_early(server):
    server.complete(LAGOS)
    with keep_busy(server):
        response = server.send("/complete", {"input": SLOW, "timeout": 0.5})
    assert_refused(response, 429, "overloaded")
    assert "miss its deadline" in response.body["error"]


def test_concurrent_requests_get_their_own_answers(server):
    cities = ["Lagos", "Paris", "Tokyo", "Lima", "Cairo", "Oslo"]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(server.complete, [f"what is the weather in {city}" for city in cities]))
    assert [reply["function_calls"][0]["arguments"]["city"] for reply in replies] == cities


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "site.example:8080"},
        {"Host": "127.0.0.1.site.example"},
    ],
)
def test_a_web_page_cannot_drive_the_server(server, headers):
    response = server.send("/complete", {"input": LAGOS}, headers)
    assert_refused(response, 403, "forbidden")
    assert "Access-Control-Allow-Origin" not in response.headers


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "[::1]:8080", "[::1]", "127.0.0.2:1"])
def test_loopback_has_several_names(server, host):
    assert server.send("/health", headers={"Host": host}).body["status"] == "ok"


def test_a_key_and_an_allowed_origin():
    key, origin = {"Authorization": "Bearer s3cret"}, {"Origin": "tauri://localhost"}
    with Server("--tools", WEATHER, "--api-key", "s3cret", "--allow-origin", "tauri://localhost") as server:
        assert server.ready().send("/health").status == 200
        for path, headers in (("/complete", {}), ("/reset", {"Authorization": "Bearer é"}), ("/none", {})):
            assert_refused(server.send(path, {"input": LAGOS}, headers), 401, "unauthorized")
        assert (
            server.send("/tools", headers=origin).headers["Access-Control-Allow-Origin"] == origin["Origin"]
        )
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
            asked = {
                "Access-Control-Request-Method": "POST",
                "Access-Control-Request-Headers": "Authorization",
            }
            client.request("OPTIONS", "/complete", headers=origin | asked)
            assert "Authorization" in client.getresponse().headers["Access-Control-Allow-Headers"]
        response = server.send("/complete", {"input": LAGOS}, key | origin)
        assert response.body["function_calls"] == LAGOS_CALLS
        assert response.headers["Access-Control-Allow-Origin"] == "tauri://localhost"
        # With a key, one client's results cannot continue another's calls.
        assert_refused(server.send("/complete", {"results": {"celsius": 31}}, key), 400, "bad_request")
        assert "s3cret" not in server.log


def test_the_docs_state_every_limit():
    table = re.findall(
        r"\| ([\d,]+) \| `(\w+)` \|", (ROOT / "docs/reliability.md").read_text(encoding="utf-8")
    )
    stated = {name: int(value.replace(",", "")) for value, name in table}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
