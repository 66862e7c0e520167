"""Real processes, with faults injected into the worker."""

import concurrent.futures
import re
import socket
import time

import psutil
import pytest

from benchmarks import soak
from benchmarks.launch import Server, free_port
from needle import limits
from needle.errors import DeviceError
from tests.support import (
    LAGOS,
    LAGOS_CALLS,
    SLOW,
    WEATHER,
    assert_refused,
    call,
    cpu_seconds,
    is_gone,
    keep_busy,
    wait_until,
)

CAUSES = {
    "spin": "made no progress",
    "stop": "made no progress",
    "kill": "signal 9",
    "abort": "signal 6",
    "rubbish": "not a message",
    "wrong message": "not a message",
}


@pytest.fixture(scope="module")
def fragile(faults):
    with Server("--tools", WEATHER, "--stall-timeout", 3, env=faults.env) as server:
        yield server.ready()


def assert_replaced(server, worker, cause):
    server.wait_for(rf"worker pid={worker.pid} state=lost cause=.*{cause}", 60)
    wait_until(lambda: server.send("/health").status == 200)
    assert is_gone(worker)
    assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS


@pytest.mark.parametrize("stage", ["prefill", "decode"])
@pytest.mark.parametrize("fault", CAUSES)
def test_a_request_is_answered_whatever_the_worker_does(fragile, faults, stage, fault):
    (worker,) = fragile.workers
    faults.arm(stage, fault)
    response = fragile.send("/complete", {"input": LAGOS})
    assert_refused(response, 503, "engine_unavailable")
    assert response.headers["Retry-After"]
    assert fragile.send("/health").status == 503
    assert_replaced(fragile, worker, CAUSES[fault])


@pytest.mark.parametrize("fault", ["spin", "kill", "abort", "rubbish"])
def test_a_fault_while_the_replacement_loads(fragile, faults, fault):
    (worker,) = fragile.workers
    faults.arm("load", fault, pause=True)
    worker.kill()
    wait_until(lambda: is_gone(worker) and fragile.workers and fragile.workers != [worker])
    (replacement,) = fragile.workers
    wait_until(lambda: replacement.status() == psutil.STATUS_STOPPED)
    replacement.resume()
    assert fragile.send("/health").status == 503
    assert_refused(fragile.send("/complete", {"input": LAGOS}), 503, "engine_unavailable")
    assert_replaced(fragile, replacement, CAUSES[fault])


def test_the_deadline_is_kept_and_a_worker_that_ignores_it_is_killed(fragile, faults):
    (worker,) = fragile.workers
    faults.arm("prefill", "hold the interpreter")
    started = time.monotonic()
    assert_refused(fragile.send("/complete", {"input": LAGOS, "timeout": 0.5}), 504, "timeout")
    assert time.monotonic() - started < 1.5
    assert_replaced(fragile, worker, "ignored a cancellation")


def test_health_notices_a_stopped_idle_worker(fragile):
    (worker,) = fragile.workers
    worker.suspend()
    response = fragile.send("/health")
    assert (response.status, response.body["status"], response.body["device"]) == (503, "unavailable", "cpu")
    assert_replaced(fragile, worker, "made no progress")


def test_sessions_and_queued_requests_outlast_a_worker(fragile):
    fragile.complete(LAGOS, session="kept")
    (worker,) = fragile.workers
    with keep_busy(fragile), concurrent.futures.ThreadPoolExecutor() as pool:
        worker.suspend()  # or it would answer the short request between the long one's passes
        seen = fragile.log.count(" request id=")
        queued = pool.submit(fragile.complete, "and in Paris?", session="kept")
        wait_until(lambda: fragile.log.count(" request id=") > seen)
        fragile.send("/health")
        assert not queued.done()
        worker.kill()
        assert queued.result()["function_calls"] == [call("get_weather", city="Paris")]
    assert_replaced(fragile, worker, "signal 9")


@pytest.mark.parametrize(("stage", "path"), [("decode", "/complete"), ("server", "/reset")])
def test_our_own_bug_is_a_500_and_the_next_request_works(fragile, faults, stage, path):
    workers = fragile.workers
    faults.arm(stage, "throw")
    assert_refused(fragile.send(path, {"input": LAGOS}), 500, "internal")
    assert fragile.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    assert fragile.workers == workers
    assert "RuntimeError" in fragile.log


def test_a_worker_that_fails_every_request_does_not_pass_for_healthy(fragile, faults):
    (worker,) = fragile.workers
    faults.arm("prefill", "throw", times=2)
    assert_refused(fragile.send("/complete", {"input": LAGOS}), 500, "internal")
    assert_replaced(fragile, worker, "cannot run")


def test_noise_on_the_workers_stdout_harms_nothing(fragile, faults):
    faults.arm("decode", "chatter")
    assert fragile.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    assert "\nneedle serving on nothing" not in fragile.log


def test_no_client_can_force_a_restart_and_the_cpu_goes_idle(server):
    processes = [psutil.Process(server.process.pid), *server.workers]
    assert_refused(server.send("/complete", {"input": SLOW, "timeout": 0.3}), 504, "timeout")
    cancelled = server.log.count("outcome=cancelled")
    keep_busy(server).close()
    wait_until(lambda: server.log.count("outcome=cancelled") > cancelled)
    assert server.send("/health").status == 200  # answered at the end of the pass in hand
    time.sleep(0.3)
    before = cpu_seconds(*processes)
    time.sleep(1.5)
    assert cpu_seconds(*processes) - before < 0.05
    assert server.workers == processes[1:]


def test_the_server_gives_up_at_the_restart_limit(faults):
    with Server("--tools", WEATHER, env=faults.env) as server:
        (worker,) = server.ready().workers
        faults.arm("load", "abort", times=limits.RESTARTS)
        worker.kill()
        assert server.process.wait(120) == 7
        assert "after_seconds=0.25" in server.log and "after_seconds=4.0" in server.log
        assert server.log.splitlines()[-1].startswith("needle: error: giving up")


def test_a_gpu_that_fails_to_start_gives_way_to_the_cpu(faults):
    faults.arm("device", "abort")
    with Server("--tools", WEATHER, "--device", "auto", env=faults.env) as server:
        assert server.ready().send("/health").body["device"] == "cpu"
        assert "; using the CPU" in server.log


@pytest.mark.parametrize("model", ["tuned", "stock"])
def test_a_gpu_that_proves_itself_is_used(faults, model, stock_model):
    faults.arm("device", "sound GPU")
    flags = ["--device", "vulkan", "--model", stock_model if model == "stock" else model]
    with Server("--tools", WEATHER, *flags, env=faults.env) as server:
        assert server.ready().send("/health").body["device"] == "vulkan"
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS


@pytest.mark.parametrize("batch", ["large", "small"])
def test_a_gpu_that_computes_wrongly_is_left_for_the_cpu_or_is_an_error_if_named(faults, batch):
    faults.arm("device", f"wrong in {batch} batches")
    with Server("--tools", WEATHER, "--device", "auto", env=faults.env) as server:
        assert server.ready().send("/health").body["device"] == "cpu"
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert re.search(f"warning: .*wrong answer in a {batch} batch.*using the CPU", server.log)
    faults.arm("device", f"wrong in {batch} batches")
    with Server("--tools", WEATHER, "--device", "vulkan", env=faults.env) as server:
        assert server.process.wait(120) == DeviceError.exit_code
        assert f"wrong answer in a {batch} batch" in server.log


def test_the_port_is_closed_until_the_engine_is_ready(faults):
    port = free_port()
    faults.arm("prefill", "stop")
    with Server("--tools", WEATHER, "--port", port, env=faults.env) as server:
        wait_until(lambda: any(worker.status() == psutil.STATUS_STOPPED for worker in server.workers))
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
        server.workers[0].resume()
        assert server.ready().port == port


def test_the_port_is_not_held_while_the_model_loads_and_losing_it_is_reported(faults):
    """macOS would leave a connection to a held port unanswered."""
    port = free_port()
    faults.arm("load", "stop")
    with Server("--tools", WEATHER, "--port", port, env=faults.env) as server, socket.socket() as rival:
        wait_until(lambda: any(worker.status() == psutil.STATUS_STOPPED for worker in server.workers))
        rival.bind(("127.0.0.1", port))
        rival.listen()
        server.workers[0].resume()
        assert server.process.wait(60) == 5
        assert "in use; choose another --port" in server.log.splitlines()[-1]


def test_a_short_soak(tuned_model):
    tally = soak.soak(requests=240, clients=16, kills=2)
    assert +tally.faults == {}
    assert (tally.outcomes.total(), tally.kills > 0, tally.outcomes["200 calls"] > 0) == (240, True, True)
