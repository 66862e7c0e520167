"""Signals, parents, and a log that cannot be written."""

import concurrent.futures
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from benchmarks.launch import NEEDLE, Server, free_port, send
from needle import limits
from needle.server.log import CappedFile
from tests.support import (
    LAGOS,
    LAGOS_CALLS,
    WEATHER,
    connect,
    is_gone,
    keep_busy,
    post_bytes,
    read_to_end,
    wait_until,
)


@pytest.fixture(autouse=True)
def hang_up_is_not_ignored():
    """Servers inherit the setting, and the tests may themselves be run under nohup."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_drains_frees_the_model_and_exits_0(faults, number):
    faults.arm("shutdown", "note")
    with Server("--tools", WEATHER, env=faults.env, start_new_session=True) as server:
        (worker,) = server.ready().workers
        client = connect(server, post_bytes(LAGOS))
        server.wait_for(" request id=")
        os.killpg(server.process.pid, number)  # the whole group, as a terminal does
        assert read_to_end(client)[1]["function_calls"] == LAGOS_CALLS
        assert server.process.wait(5) == 0
        assert is_gone(worker)
        assert "teardown reached" in server.log and "Traceback" not in server.log
        assert f"stopping cause={number.name}" in server.log


def test_under_nohup_a_hang_up_is_ignored():
    with Server("--tools", WEATHER, program=["nohup", *NEEDLE], stdout=subprocess.DEVNULL) as server:
        server.wait_for("state=started")
        server.process.send_signal(signal.SIGHUP)
        server.ready().process.send_signal(signal.SIGHUP)
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert "stopping" not in server.log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_before_the_tools_are_read(tmp_path, number):
    os.mkfifo(tmp_path / "tools.json")
    with Server("--tools", tmp_path / "tools.json") as server, open(tmp_path / "tools.json", "w"):
        server.process.send_signal(number)
        assert server.process.wait(5) == 0


@pytest.mark.parametrize("fault", ["hold the interpreter", "abort", "throw"])
def test_exit_is_0_in_five_seconds_though_a_request_is_long_and_teardown_fails(faults, fault):
    faults.arm("shutdown", fault)
    with Server("--tools", WEATHER, env=faults.env) as server:
        (worker,) = server.ready().workers
        client, sending = keep_busy(server), connect(server, post_bytes(LAGOS)[:-5])
        wait_until(lambda: server.log.count(" request id=") == 2)
        server.process.terminate()
        assert server.process.wait(5) == 0
        assert [read_to_end(each)[1]["error_code"] for each in (client, sending)] == [
            "engine_unavailable"
        ] * 2
        assert is_gone(worker)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_the_load(faults, number):
    faults.arm("load", "spin")
    with Server("--tools", WEATHER, env=faults.env) as server:
        server.wait_for("state=started")
        (worker,) = server.workers
        server.process.send_signal(number)
        assert server.process.wait(5) == 0
        assert is_gone(worker) and f"stopping cause={number.name}" in server.log


@pytest.mark.parametrize("first", ["server", "worker"])
def test_a_suspension_costs_no_worker_no_request_and_no_health_check(faults, first):
    faults.arm("load", "spin", times=0)  # an earlier server may have stopped short of its fault
    with (
        Server("--tools", WEATHER, "--stall-timeout", 6, env=faults.env) as server,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        (worker,), process = server.ready().workers, psutil.Process(server.process.pid)
        faults.arm("decode", "stop")
        reply = pool.submit(server.complete, LAGOS)
        wait_until(lambda: worker.status() == psutil.STATUS_STOPPED)
        cancelled = connect(server, post_bytes(LAGOS))
        wait_until(lambda: server.log.count(" request id=") == 2)
        cancelled.close()  # so that a cancellation is awaited, as well as a pong
        server.wait_for("outcome=cancelled", 10)
        health = pool.submit(server.send, "/health")
        server.wait_for("path=/health", 10)
        process.suspend()
        time.sleep(6.5)
        for each in (process, worker) if first == "server" else (worker, process):
            each.resume()
            time.sleep(0.1)
        assert (health.result().status, reply.result()["function_calls"]) == (200, LAGOS_CALLS)
        assert server.workers == [worker] and "state=lost" not in server.log


@pytest.mark.parametrize("stopped", [False, True] if sys.platform == "linux" else [False])
def test_a_killed_server_leaves_no_worker(stopped):
    with Server("--tools", WEATHER) as server, keep_busy(server.ready()):
        (worker,) = server.workers
        if stopped:
            worker.suspend()
        server.process.kill()
        wait_until(lambda: is_gone(worker), 5)


def test_a_sidecar_exits_with_its_app():
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as app,
        Server("--tools", WEATHER, "--parent-pid", app.pid) as server,
    ):
        (worker,) = server.ready().workers
        app.kill()
        assert server.process.wait(6) == 0
        assert is_gone(worker)


def test_an_unread_stderr_does_not_stop_replies():
    port = free_port()
    with (
        Server("--tools", WEATHER, "--port", port, stderr=subprocess.PIPE) as server,
        server.process.stderr as stderr,
    ):
        assert any(line.startswith(b"needle serving on ") for line in stderr)
        assert {send(port, "/" + "x" * 200).status for _ in range(600)} == {404}  # more than a pipe holds
        assert send(port, "/complete", {"input": LAGOS}).body["function_calls"] == LAGOS_CALLS
        server.process.terminate()
        assert server.process.wait(5) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_does_not_stop_replies():
    with Server("--tools", WEATHER, "--log-file", "/dev/full") as server:
        assert server.ready().complete(LAGOS)["function_calls"] == LAGOS_CALLS


def test_the_log_file_appends_and_holds_text_only_on_request(tmp_path):
    path = tmp_path / "needle.log"
    path.write_text("earlier\n")
    with Server("--tools", WEATHER, "--log-file", path, "--log-text") as server:
        server.ready().complete("hello\nforged line")
        wait_until(lambda: " reply id=" in path.read_text())
        assert " request id=" not in server.log
    assert path.read_text().startswith("earlier\n")
    assert r'input="hello\nforged line"' in path.read_text()


def test_the_log_file_is_capped(tmp_path):
    log = CappedFile(tmp_path / "needle.log")
    for _ in range(5):
        log.write(b"x" * (limits.LOG_BYTES // 2))
    log.close()
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert sizes == {"needle.log": limits.LOG_BYTES // 2, "needle.log.1": limits.LOG_BYTES}
