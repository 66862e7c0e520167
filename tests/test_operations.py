"""Metrics, the OpenAPI description, JSON logs, completion, and replicas behind nginx."""

import contextlib
import json
import os
import shlex
import socket
import subprocess

import jsonschema_rs
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.launch import NEEDLE, ROOT, Server, free_port, send
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, call, needs, run, wait_until

CHAT = {"messages": [{"role": "user", "content": LAGOS}]}


def samples(server):
    families = text_string_to_metric_families(server.send("/metrics").body)
    return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def test_metrics_count_requests_tokens_and_workers():
    with Server("--tools", WEATHER) as server:
        timings = server.ready().complete(LAGOS)["timings"]
        server.send('/made-up"route')
        found = samples(server)
        assert found["needle_requests_total", "/complete", "200", "call"] == 1
        assert found["needle_requests_total", "404", "not_found", "other"] == 1
        assert found["needle_tokens_total", "new"] == timings["new_tokens"]
        assert found["needle_request_seconds_count", "/complete"] == found["needle_engine_up",] == 1
        server.workers[0].kill()
        server.wait_for("state=lost")
        found = samples(server)
        assert (found["needle_engine_up",], found["needle_workers_lost_total",]) == (0, 1)


def closed(node):
    """The schema with no room for keys that it does not name."""
    if not isinstance(node, dict):
        return [closed(item) for item in node] if isinstance(node, list) else node
    return {key: closed(item) for key, item in node.items()} | (
        {"additionalProperties": False} if "properties" in node else {}
    )


EXCHANGES = [
    *(("/complete", {"input": text}, 200) for text in (LAGOS, "start a timer", "don't call 555 0100", "hi")),
    ("/complete", {"input": "timer for 900 minutes", "session": "described"}, 200),
    ("/complete", {"input": LAGOS, "max_tokens": 2}, 200),
    ("/complete", {"input": LAGOS, "timeout": 0.001}, 504),
    ("/complete", {}, 400),
    ("/reset", {"session": "described"}, 200),
    ("/check", [{"name": "wave"}], 200),
    ("/check", [{}], 400),
    ("/playground/outline", [{"name": "wave"}], 200),
    ("/playground/case", {"query": "hi", "answers": []}, 200),
    ("/v1/chat/completions", CHAT, 200),
    ("/v1/chat/completions", CHAT | {"max_tokens": 2}, 200),
    ("/v1/chat/completions", CHAT | {"stream": True}, 200),
    ("/v1/chat/completions", {}, 400),
    *(("/v1/responses", {"input": text}, 200) for text in (LAGOS, "start a timer")),
    ("/v1/responses", {"input": "start a timer", "tool_choice": "required"}, 200),
    ("/v1/responses", {"input": LAGOS, "max_output_tokens": 2}, 200),
    ("/v1/responses", {"input": LAGOS, "stream": True}, 200),
    ("/v1/responses", {"input": [{"id": "msg_0"}]}, 404),
    ("/v1/responses", {}, 400),
    ("/v1/models/needle-350m", None, 200),
    ("/v1/models/other", None, 404),
    *((path, None, 200) for path in ("/", "/health", "/tools", "/metrics", "/openapi.json", "/v1/models")),
]


def test_the_description_fits_real_replies_on_every_route(server):
    document, seen = server.send("/openapi.json").body, set()

    def check(schema, value):
        jsonschema_rs.validate(closed(schema | {"components": document["components"]}), value)

    for path, body, status in EXCHANGES:
        response = server.send(path, body)
        seen.add(route := "/v1/models/{name}" if path.startswith("/v1/models/") else path)
        operation = document["paths"][route]["get" if body is None else "post"]
        assert response.status == status
        check(
            operation["responses"][str(status)]["content"][response.headers.get_content_type()]["schema"],
            response.body,
        )
        if body is not None and status == 200 and not path.startswith("/v1/"):
            check(operation["requestBody"]["content"]["application/json"]["schema"], body)
    assert seen == document["paths"].keys()


def test_json_log_lines(tmp_path):
    path = tmp_path / "log"
    with Server("--tools", WEATHER, "--log-json", "--log-text", "--log-file", path) as server:
        reply = server.ready().complete(f"{LAGOS}\n\u2028")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    (end,) = [line for line in lines if line["event"] == "reply"]
    assert (end["id"], end["status"], end["calls"]) == (reply["request_id"], 200, LAGOS_CALLS)
    assert end["input"] == f"{LAGOS}\n\u2028"


@pytest.mark.parametrize(("typed", "offered"), [("--to", "--tools --tool-index"), ("--device v", "vulkan")])
def test_bash_completes_flags_and_values(tmp_path, typed, offered):
    (tmp_path / "needle").write_text(f'#!/bin/sh\nexec {shlex.join(NEEDLE)} "$@"\n')
    (tmp_path / "needle").chmod(0o755)
    script = f"""eval "$(needle --completion bash)"
    COMP_WORDS=(needle {typed}); COMP_CWORD={len(typed.split())}
    _needle_completion needle; echo "${{COMPREPLY[@]}}" """
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).strip() == offered
    assert all("_NEEDLE_COMPLETE" in run("--completion", shell).stdout for shell in ("zsh", "fish"))


@contextlib.contextmanager
def nginx(folder, replicas):
    port, site = free_port(), (ROOT / "examples/nginx.conf").read_text()
    for stated, real in zip((8080, 8081, 8082), (port, *(replica.port for replica in replicas)), strict=True):
        site = site.replace(f":{stated}", f":{real}")
    paths = " ".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    with subprocess.Popen(["nginx", "-e", folder / "errors", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_until(lambda: is_listening(port), 10)
            yield lambda text, **fields: send(port, "/complete", {"input": text, **fields}).body
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@needs("nginx")
def test_replicas_keep_their_sessions_and_cover_for_each_other(tmp_path):
    with (
        Server("--tools", WEATHER) as one,
        Server("--tools", WEATHER) as two,
        nginx(tmp_path, [one.ready(), two.ready()]) as ask,
    ):
        sessions = [f'user "{number}"' for number in range(24)]
        first = {session: ask(LAGOS, session=session)["request_id"] for session in sessions}
        for session in sessions:
            assert ask("and in Paris?", session=session)["function_calls"] == [
                call("get_weather", city="Paris")
            ]
        lost = {session for session in sessions if first[session] in one.log}
        assert 0 < len(lost) < len(sessions)
        one.process.kill()
        replies = {session: ask(LAGOS, session=session) for session in sessions}
        assert all(reply["function_calls"] == LAGOS_CALLS for reply in [*replies.values(), ask(LAGOS)])
        assert {session for session, reply in replies.items() if reply["session"]["new"]} == lost
