"""Requests side by side, and evaluated tools kept between requests and launches, on both engines."""

import concurrent.futures
import json
import os

import pytest

from benchmarks.launch import Server
from needle.backends.kernel.pages import TRIAL_TOKENS, PageCache, pages_for
from needle.backends.store import Quota, Store
from tests.support import (
    ASSISTANT,
    LAGOS,
    LAGOS_CALLS,
    SLOW,
    assert_refused,
    call,
    example,
    keep_busy,
    needs_kernel,
    run,
    tool,
)

CITIES = [
    "Lagos",
    "Oslo",
    "Lima",
    "Hanoi",
    "Accra",
    "Quito",
    "Perth",
    "Turin",
    "Osaka",
    "Cairo",
    "Dakar",
    "Porto",
]
ENGINES = pytest.mark.parametrize("flags", [[], ["--no-kernel"]], ids=["default", "llama.cpp"])


@ENGINES
def test_concurrent_requests_share_passes_and_keep_their_own_answers_and_deadlines(flags):
    with Server("--tools", ASSISTANT, *flags) as server, concurrent.futures.ThreadPoolExecutor(16) as pool:
        workers = server.ready().workers
        doomed = pool.submit(server.send, "/complete", {"input": SLOW[:2000], "timeout": 0.2})
        other_tools = pool.submit(server.complete, LAGOS, tools=example("weather"))
        replies = list(pool.map(lambda city: server.complete(f"what is the weather in {city}"), CITIES))
        assert [reply["function_calls"] for reply in replies] == [
            [call("get_weather", city=city)] for city in CITIES
        ]
        assert other_tools.result()["function_calls"] == LAGOS_CALLS
        assert_refused(doomed.result(), 504, "timeout")
        assert server.workers == workers
        with keep_busy(server):  # it outlasts this deadline many times over, and holds nothing up
            assert server.complete(LAGOS, timeout=8)["function_calls"] == LAGOS_CALLS


@ENGINES
def test_the_tools_are_evaluated_once_and_a_damaged_file_is_rebuilt(flags, tmp_path, tuned_model):
    def launch():
        with Server("--tools", ASSISTANT, "--model", tuned_model, "--cache-dir", tmp_path, *flags) as server:
            reply = server.ready().complete(LAGOS)
        files = {path: path.stat().st_ino for path in (tmp_path / "prefixes").iterdir()}
        return (reply["function_calls"], reply["confidence"]), files

    answer, files = launch()
    assert (answer[0], len(files) > 0) == (LAGOS_CALLS, True)
    for path in files:  # a link keeps the file's number from being used again
        os.link(path, tmp_path / path.name)
    assert launch() == (answer, files)
    for path in files:
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 2)
            file.write(b"\x7f" * 4096)
    again, rebuilt = launch()
    assert (again, rebuilt.keys()) == (answer, files.keys())
    assert all(rebuilt[path] != files[path] for path in files)


@ENGINES
def test_evaluated_tools_stay_within_the_cache_limit(flags, tmp_path, tuned_model):
    def megabytes():
        return (
            sum(path.stat().st_size for name in ("prefixes", "blocks") for path in tmp_path.glob(f"{name}/*"))
            / 2**20
        )

    (tmp_path / "blocks").mkdir()
    with (tmp_path / "blocks" / "left by an earlier run").open("wb") as file:
        file.truncate(2**30 + 1)
    options = ["--model", tuned_model, "--cache-dir", tmp_path, *flags]
    assert run("--tools", ASSISTANT, *options, "--prompt", LAGOS).returncode == 0
    assert 3 < megabytes() < 20
    many = [tool(f"press_{number}", f"Press button {number} of the panel.") for number in range(40)]
    (tmp_path / "many.json").write_text(json.dumps(many + example("weather")))
    with Server("--tools", tmp_path / "many.json", *options, "--cache-limit", 3) as server:
        if server.ready().send("/health").body["engine"] == "kernel":
            server.wait_for(r"[1-9] of 41 tools are evaluated and on disk.*--cache-limit")
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    assert megabytes() <= 3


@ENGINES
def test_sessions_stay_cached_side_by_side_and_no_client_finds_anothers_text_there(flags):
    def evaluated(text, **fields):
        timings = server.complete(text, **fields)["timings"]
        return timings["prompt_tokens"] - timings["cached_tokens"]

    with Server("--tools", ASSISTANT, *flags) as server:
        secret = "The door code is 4821. " + "The parcel is by the gate. " * 12 + "Is it raining in Oslo?"
        server.ready()
        assert (
            evaluated(secret)
            == evaluated(secret)
            == evaluated(secret, session="a")
            == evaluated(secret, session="b")
        )
        counts = [evaluated(f"set a timer for {n} minutes", session=s) for n in range(2, 10) for s in "ab"]
        assert counts[::2] == counts[1::2]
        assert max(counts[2:]) < 48


def test_several_tool_sets_stay_warm(server):
    sets = [example(name) for name in ("calendar", "orders", "thermostat")]
    for tools in sets:
        server.complete("hello", tools=tools)
    for tools in sets:
        timings = server.complete("hi there", tools=tools)["timings"]
        assert timings["prompt_tokens"] - timings["cached_tokens"] == 3


@needs_kernel
def test_texts_that_come_once_do_not_push_out_tools():
    with Server("--context", 1024) as server:
        server.ready().complete("hello", tools=example("calendar"))
        for number in range(6):  # more than the whole cache holds
            text = f"Parcel {number} is on its way. " * 90
            assert (
                server.complete(text, tools=example("weather"), max_tokens=2)["timings"]["prompt_tokens"]
                > 700
            )
        timings = server.complete("hi there", tools=example("calendar"))["timings"]
        assert timings["prompt_tokens"] - timings["cached_tokens"] == 3


def test_a_turn_stays_cached_while_it_is_the_latest_or_once_it_has_come_twice():
    cache, share = PageCache(1, 10 * TRIAL_TOKENS), pages_for(TRIAL_TOKENS)

    def evaluate(name, pages):
        for index in range(pages):
            cache.keep_on_trial((name, index), [None], index + 1)

    def held(name):
        return sum((name, index) in cache for index in range(2 * share))

    evaluate("found", 1)
    cache.find(("found", 0))
    evaluate("long", 2 * share)
    assert held("long") == 2 * share
    evaluate("once", share)
    assert (held("found"), held("long"), held("once")) == (1, 0, share)
    evaluate("long", 2 * share)
    evaluate("later", share)
    assert (held("found"), held("long"), held("once"), held("later")) == (1, 2 * share, 0, share)


def test_the_store_is_bounded_and_keyed_by_its_maker(tmp_path):
    store = Store(tmp_path / "store", "one build", quota := Quota([tmp_path / "store"], 3100))
    for number, key in enumerate([b"a", b"b", b"c"]):
        assert store.put(key, [memoryview(key * 1000)])
        os.utime(store._path(key), (number, number))
    assert store.get(b"a") == b"a" * 1000  # which makes it the newest
    store.put(b"d", [memoryview(b"d" * 1000)])
    assert [key in store for key in (b"a", b"b", b"c", b"d")] == [True, False, True, True]
    assert not store.put(b"e", [memoryview(b"e" * 4000)])
    assert Store(tmp_path / "store", "another build", quota).get(b"a") is None
    (tmp_path / "file").touch()
    assert not Store(tmp_path / "file", "", quota).put(b"a", [memoryview(b"a")])
