"""Short requests beside long ones, on both engines. The order of replies counts, and not their speed."""

import concurrent.futures
import contextlib
import json
import re
import select

import pytest

from benchmarks.launch import Server
from needle import limits
from tests.support import (
    ASSISTANT,
    LAGOS,
    LAGOS_CALLS,
    assert_refused,
    call,
    connect,
    cpu_seconds,
    example,
    post_bytes,
    tool,
    wait_until,
)


def story(number, sentences):
    """It has about 13 tokens a sentence, and shares no beginning with another number's."""
    return " ".join(
        f"On day {number + day} the walkers followed the river and slept early." for day in range(sentences)
    )


@pytest.fixture(scope="module", params=[[], ["--no-kernel"]], ids=["default", "llama.cpp"])
def patient(request):
    with Server("--tools", ASSISTANT, "--threads", 1, "--timeout", 3000, *request.param) as server:
        yield server.ready()


@contextlib.contextmanager
def reading(server, texts):
    """Connections whose long requests the worker has begun on."""
    (worker,), seen = server.workers, server.log.count(" request id=")
    with contextlib.ExitStack() as stack:
        before = cpu_seconds(worker)
        clients = [stack.enter_context(connect(server, post_bytes(text))) for text in texts]
        wait_until(lambda: server.log.count(" request id=") == seen + len(texts))
        wait_until(lambda: cpu_seconds(worker) > before + 1)
        yield clients


@pytest.mark.parametrize(("count", "sentences"), [(2, 360), (1, 590), (limits.BATCHED_REQUESTS + 2, 60)])
def test_a_short_request_is_answered_before_long_ones_that_came_first(patient, count, sentences):
    with reading(patient, [story(sentences + number, sentences) for number in range(count)]) as clients:
        assert patient.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert patient.complete(LAGOS, tools=example("weather"))["function_calls"] == LAGOS_CALLS
        assert select.select(clients, [], [], 0)[0] == []


def test_a_request_with_sizeable_tools_passes_longer_ones_too(patient):
    known, new = (
        [*(tool(f"walk_{n}", story(first + n, 6)) for n in range(5)), *example("weather")]
        for first in (10, 20)
    )
    patient.complete("hello", tools=known)
    with reading(
        patient, [story(30 + number, 450) for number in range(limits.BATCHED_REQUESTS + 1)]
    ) as clients:
        for tools in (known, new):
            assert patient.complete(LAGOS, tools=tools)["function_calls"] == LAGOS_CALLS
        assert select.select(clients, [], [], 0)[0] == []


def test_a_burst_is_not_refused_for_what_earlier_requests_cost(server):
    for number in range(3):
        server.complete(f"Save this note: {story(number, 8)}")
    with concurrent.futures.ThreadPoolExecutor(40) as pool:
        replies = pool.map(lambda _: server.complete(LAGOS, timeout=8), range(40))
        assert "overloaded" not in [reply["error_code"] for reply in replies]


def test_answers_that_outgrow_their_room_in_llama_cpp_wait_for_more():
    notes = [story(10 * number, 12) for number in range(3)]
    with Server("--tools", ASSISTANT, "--no-kernel", "--context", 512, "--timeout", 300) as server:
        server.ready()
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            replies = list(pool.map(server.complete, [f"Save this note: {note}" for note in notes]))
    assert [reply["function_calls"] for reply in replies] == [
        [call("save_note", text=note)] for note in notes
    ]


def test_waiting_counts_as_waiting(patient):
    with reading(patient, [story(1, 360)]):
        reply = patient.complete(f"{story(2, 22)} Anyway, {LAGOS}?")  # long enough to take turns with it
    timings = reply["timings"]
    total = float(patient.wait_for(rf"reply id={reply['request_id']} .* total_ms=([\d.]+)$")[1])
    assert timings["queue_ms"] + timings["prefill_ms"] + timings["decode_ms"] == pytest.approx(total, 0.05)
    assert timings["prefill_ms"] + timings["decode_ms"] == pytest.approx(timings["passes_ms"], 0.1)
    assert (reply["function_calls"], timings["queue_ms"] > timings["passes_ms"] / 3) == (LAGOS_CALLS, True)


def test_short_requests_do_not_starve_a_long_one(patient):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        long = pool.submit(patient.complete, f"{story(3, 22)} Anyway, {LAGOS}?", timeout=120)

        def chatter():
            while not long.done():
                assert patient.complete(LAGOS)["function_calls"] == LAGOS_CALLS

        for future in [pool.submit(chatter) for _ in range(3)]:
            future.result()
    assert long.result()["function_calls"] == LAGOS_CALLS


def test_what_cannot_meet_its_deadline_is_refused_before_it(patient):
    hopeless = {"input": story(4, 590), "timeout": 12}
    with reading(patient, [story(5, 360)]):
        behind = patient.send("/complete", hopeless)
    assert_refused(behind, 429, "overloaded")
    assert int(behind.headers["Retry-After"]) >= 1
    alone = patient.send("/complete", hopeless)
    assert_refused(alone, 504, "timeout")
    assert "Reading the request needs about" in alone.body["error"]


def test_a_slow_start_shows_its_progress(tmp_path, tuned_model):
    tools = [tool(f"walk_{number}", story(number, 30)) for number in range(20)]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    flags = ["--tools", tmp_path / "tools.json", "--model", tuned_model, "--cache-dir", tmp_path]
    with Server(*flags, "--threads", 1, "--context", 9000, "--log-file", tmp_path / "log") as server:
        progress = server.wait_for(r"^needle: evaluating the tools: ([\d,]+) of ([\d,]+) tokens$", 120)
    done, total = (int(re.sub(",", "", number)) for number in progress.groups())
    assert 0 < done < total > 7000
