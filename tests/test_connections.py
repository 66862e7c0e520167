"""Clients that half-close, leave, pipeline or send stray line ends."""

import contextlib
import http.client
import io
import json
import socket
import time

import pytest

from benchmarks.launch import Server
from needle import limits
from tests.support import (
    LAGOS,
    LAGOS_CALLS,
    SLOW,
    WEATHER,
    connect,
    example,
    post_bytes,
    read_to_end,
    wait_until,
)

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


class Received(io.BytesIO):
    """A socket, to the standard client, that gives one response after another."""

    def makefile(self, _):
        return self

    def close(self):
        pass


def half_close(client):
    client.shutdown(socket.SHUT_WR)
    return client


def responses(client, start=b""):
    """The status and the body of each response until the server closes."""
    with client, client.makefile("rb") as stream:
        received = Received(start + stream.read())
    found = []
    while received.tell() < len(received.getvalue()):
        response = http.client.HTTPResponse(received)
        response.begin()
        found.append((response.status, response.read()))
    return found


def calls(client):
    return [(status, json.loads(body).get("function_calls")) for status, body in responses(client)]


def stream_bytes(text, version=b"1.1"):
    tools = [{"type": "function", "function": each} for each in example("weather")]
    chat = {"messages": [{"role": "user", "content": text}], "tools": tools, "stream": True}
    body = json.dumps(chat).encode()
    head = b"POST /v1/chat/completions HTTP/%s\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    return head % (version, len(body)) + body


def read_until(client, ending):
    data = b""
    while ending not in data:
        data += (more := client.recv(4096))
        assert more
    return data


@pytest.fixture(scope="module")
def patient():
    """Its worker can be stopped, to hold a request in hand."""
    with Server("--tools", WEATHER, "--stall-timeout", 300, "--timeout", 300) as server:
        yield server.ready()


@contextlib.contextmanager
def held(server):
    (worker,) = server.workers
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


@contextlib.contextmanager
def cancelling(server):
    """Sooner than a stream's own comments, or the connection's timer, would find it out."""
    before = server.log.count("outcome=cancelled")
    yield
    wait_until(lambda: server.log.count("outcome=cancelled") > before, 4)


@pytest.mark.parametrize(
    "sent",
    [
        post_bytes(LAGOS),
        post_bytes(LAGOS).replace(b"HTTP/1.1", b"HTTP/1.0"),
        post_bytes(LAGOS).replace(b"Host:", b"Connection: close\r\nHost:") + b"\r\n",
        post_bytes(LAGOS).replace(b"Host:", b"Expect: 100-continue\r\nHost:"),
        post_bytes(LAGOS) + post_bytes(LAGOS)[:-5],
    ],
    ids=["plain", "1.0", "close", "expect", "and a part of another"],
)
def test_a_client_that_half_closes_gets_its_reply(patient, sent):
    assert calls(half_close(connect(patient, sent))) == [(200, LAGOS_CALLS)]


def test_a_half_closed_client_gets_each_pipelined_reply_with_its_own_status(patient):
    with held(patient):
        client = half_close(connect(patient, post_bytes(LAGOS) + post_bytes(5) + HEALTH + post_bytes(LAGOS)))
        wait_until(lambda: len(client.recv(9, socket.MSG_PEEK)) > 1)
    assert calls(client) == [(200, LAGOS_CALLS), (400, []), (200, None), (200, LAGOS_CALLS)]


@pytest.mark.parametrize("version", [b"1.1", b"1.0"])
@pytest.mark.parametrize("is_late", [False, True], ids=["at once", "once it has begun"])
def test_a_half_closed_client_gets_its_stream(patient, version, is_late):
    with held(patient):
        client = connect(patient, stream_bytes(LAGOS, version))
        start = read_until(client, b"assistant") if is_late else b""
        start += read_until(half_close(client), b":\n\n")
    ((status, body),) = responses(client, start)
    *events, last = [line[6:] for line in body.splitlines() if line and not line.startswith(b":")]
    assert (status, last) == (200, b"[DONE]")
    assert "get_weather" in json.dumps([json.loads(event) for event in events])


@pytest.mark.parametrize(
    "sent",
    [post_bytes(SLOW), post_bytes(SLOW) + b"\r\n", post_bytes(SLOW) + HEALTH, stream_bytes(SLOW)],
    ids=["plain", "stray line", "pipelined", "stream"],
)
def test_a_client_that_has_gone_cancels_its_work(patient, sent):
    with held(patient), cancelling(patient):
        connect(patient, sent).close()


@pytest.mark.parametrize("has_read", [False, True])
def test_a_client_that_half_closes_and_then_goes_cancels_its_work(patient, has_read):
    with held(patient), cancelling(patient), half_close(connect(patient, post_bytes(SLOW))) as client:
        assert client.recv(9, 0 if has_read else socket.MSG_PEEK).startswith(b"H")


def test_a_client_that_goes_in_the_middle_of_a_stream_cancels_its_work(patient):
    with held(patient), cancelling(patient), connect(patient, stream_bytes(SLOW)) as client:
        read_until(client, b"}\n\n")


def test_half_a_body_is_not_waited_for(patient):
    with cancelling(patient):
        assert responses(half_close(connect(patient, post_bytes(LAGOS)[:-5]))) == []


@pytest.mark.parametrize(
    "packets",
    [
        [b"\r\n" + post_bytes(LAGOS) + b"\r\n\r\n" + post_bytes(LAGOS) + b"\n"],
        [post_bytes(LAGOS) + b"\r\n", post_bytes(LAGOS)],
        [post_bytes(LAGOS), b"\r", b"\n", b"\r\n" + post_bytes(LAGOS), b"\r\n"],
    ],
    ids=["one packet", "after the body", "later packets"],
)
def test_stray_line_ends_between_requests_are_skipped(patient, packets):
    client = connect(patient)
    for packet in packets:
        client.sendall(packet)
        time.sleep(0.2)
    assert calls(half_close(client)) == [(200, LAGOS_CALLS)] * 2


def test_line_ends_that_open_a_body_are_a_part_of_it(patient):
    head, body = post_bytes(LAGOS).split(b"\r\n\r\n")
    client = connect(patient, head.replace(b"%d" % len(body), b"%d" % (len(body) + 2)) + b"\r\n\r\n")
    time.sleep(0.2)
    client.sendall(b"\r\n" + body)
    assert calls(half_close(client)) == [(200, LAGOS_CALLS)]


def test_endless_headers_are_refused(patient):
    status, reply = read_to_end(connect(patient, b"GET / HTTP/1.1\r\nX: " + b"x" * limits.HEADER_BYTES))
    assert (status, reply["error_code"]) == (400, "bad_request")
