"""Catalogues too large for the prompt."""

import json
import math
import os
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import suites
from benchmarks.launch import EXECUTABLE, Server, free_port
from needle.retrieval.ranking import Place, crowding
from needle.retrieval.shortlist import Candidate
from needle.worker.scheduler import finish
from tests.support import (
    LAGOS,
    LAGOS_CALLS,
    SHARED,
    ZOO,
    call,
    example,
    needs_kernel,
    needs_shared,
    run,
    tool,
)

SMALL = ZOO + example("assistant")


def write(folder, tools):
    (folder / "tools.json").write_text(json.dumps(tools))
    return folder / "tools.json"


@pytest.fixture(scope="module")
def large(tmp_path_factory, tuned_model):
    """Several times larger than its context."""
    tools = {entry["name"]: entry for question in suites.held_out("dev") for entry in question.tools}
    unlike = [
        entry
        for name, entry in tools.items()
        if "light" not in name.lower() and "weather" not in name.lower()
    ]
    path = write(
        tmp_path_factory.mktemp("large"), list({entry["name"]: entry for entry in unlike + SMALL}.values())
    )
    with Server("--tools", path, "--context", 1024) as server:
        yield server.ready()


def test_a_catalogue_larger_than_the_context(large):
    assert large.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    assert large.complete("is it raining in Oslo?")["function_calls"] == [call("get_weather", city="Oslo")]
    assert large.complete("thanks, that was all")["function_calls"] == []


def test_a_request_for_two_things_finds_both(large):
    reply = large.complete("feed the otter and tell me the weather in Lagos")
    assert reply["function_calls"] == [call("feed_otter"), *LAGOS_CALLS]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("feed the lion and zebra", ["feed_lion", "feed_zebra"]),
        ("weigh the lion and the camel", ["weigh_lion", "weigh_camel"]),
        ("feed the lion, zebra and otter", ["feed_lion", "feed_zebra", "feed_otter"]),
        pytest.param(
            "feed the otter before you weigh the camel",
            ["feed_otter", "weigh_camel"],
            marks=pytest.mark.xfail(reason='the model drops what follows "before"'),
        ),
    ],
)
def test_each_part_of_a_request_gets_its_own_tool_with_the_right_verb(server, text, names):
    assert server.complete(text, tools=SMALL)["function_calls"] == list(map(call, names))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("take a picture of the gecko and jot down buy hay", ["photograph_gecko", "save_note"]),
        ("snap the otter and jot down buy hay", ["photograph_otter", "save_note"]),
        ("dim the kitchen, put the camel on the scales", ["set_lights", "weigh_camel"]),
    ],
)
def test_a_surer_answer_outweighs_a_doubtful_one_with_likelier_tools(server, text, names):
    assert [each["name"] for each in server.complete(text, tools=SMALL)["function_calls"]] == names


@pytest.mark.parametrize(("text", "level"), [("sound to 20", 20), ("turn the sound down to 10", 10)])
def test_a_crowd_of_look_alikes_does_not_bury_a_lone_tool(server, text, level):
    crowd = [
        tool(f"{verb}_{quantity}", f"{verb.title()} the {quantity} of a sound wave.")
        for verb in ("get", "set", "plot")
        for quantity in ("frequency", "amplitude", "phase", "wavelength")
    ]
    lone = tool("set_tv_volume", "Set the speaker volume of the TV.", level={"type": "integer"})
    reply = server.complete(text, tools=[*SMALL, *crowd, lone])
    assert reply["function_calls"] == [call("set_tv_volume", level=level)]


def test_crowding_is_a_mean_over_the_other_tools_and_is_bounded():
    def of(vectors):
        return list(finish(crowding(np.array(vectors, np.float32)), SimpleNamespace(name="", step_tokens=1)))

    assert of([[1, 0], [0.6, 0.8]]) == pytest.approx([0.6, 0.6])
    assert of([[1, 0]] * 200 + [[0, 1]]) == pytest.approx([0.7] * 200 + [0.4])


def test_one_call_must_suit_the_whole_request_and_several_are_as_likely_as_the_least():
    ranked = {"whole": Place(0, "whole", 0), "part": Place(0, "part", 2), "far": Place(5, "part", 7)}
    odds_of = Candidate(None, "part", ranked=ranked).odds_of
    assert [odds_of(["whole"]), odds_of(["part"])] == [1, math.exp(-2)]
    assert [odds_of(["whole", "part"]), odds_of(["whole", "far"])] == [1, math.exp(-5)]


@pytest.mark.parametrize("text", ["now the zebra", "same for the zebra"])
def test_a_follow_up_keeps_the_verb_and_changes_the_tool(server, text):
    server.complete("feed the lion", tools=SMALL, session=text)
    assert server.complete(text, tools=SMALL, session=text)["function_calls"] == [call("feed_zebra")]


def test_follow_ups_and_results_keep_their_tool(large):
    large.complete(LAGOS, session="s")
    assert "31" in large.send("/complete", {"results": {"celsius": 31}, "session": "s"}).body["message"]
    assert large.complete("and in Paris?", session="s")["function_calls"] == [
        call("get_weather", city="Paris")
    ]


def test_a_missing_value_is_asked_for_and_no_further_tool_is_tried_on_the_user(large):
    reply = large.complete("what is the weather like")
    assert (reply["function_calls"], reply["reason"]) == ([], "missing")
    assert [withheld["name"] for withheld in reply["suppressed_calls"]] == ["get_weather"]


def test_a_look_alike_that_cannot_take_the_request_gives_way(server):
    by_number = tool("feed_animal", "Feed an animal.", tag_number={"type": "integer"})
    by_name = tool("give_food", "Give an animal its food.", name={"type": "string"})
    tools = [by_number, by_name, *(entry for entry in SMALL if not entry["name"].startswith("feed"))]
    reply = server.complete("feed the animal named Bruno", tools=tools)
    assert reply["function_calls"] == [call("give_food", name="Bruno")]
    cut_short = server.complete(
        "feed the animal named Bruno", tools=tools, max_tokens=reply["timings"]["new_tokens"] - 1
    )
    assert cut_short["error_code"] == "truncated"


def test_two_tools_that_do_the_same_share_the_confidence(server):
    twin = tool("camel_weigh", "Weigh the zoo's camel.")
    alone, shared = (server.complete("weigh the camel", tools=SMALL + more) for more in ([], [twin]))
    assert len(shared["function_calls"]) == 1
    assert shared["confidence"] < 0.9 * alone["confidence"]


def test_a_requests_own_catalogue_with_a_trigger(server):
    tools = [*SMALL, tool("sound_alarm", "Start it.") | {"triggers": ["mayday"]}]
    assert server.complete("weigh the camel", tools=tools)["function_calls"] == [call("weigh_camel")]
    assert server.complete("the camel is out, mayday", tools=tools)["function_calls"] == [call("sound_alarm")]


def test_another_model_gets_a_shortlist_too(stock_server):
    reply = stock_server.complete(LAGOS, tools=SMALL)
    assert (reply["function_calls"], reply["timings"]["prompt_tokens"] < 1000) == (LAGOS_CALLS, True)


@needs_shared
def test_a_real_catalogue(server):
    tools = json.loads((SHARED / "real_tools/github-github-mcp-server.json").read_bytes())
    reply = server.complete("list the branches of the repo web owned by acme", tools=tools)
    assert reply["function_calls"] == [call("list_branches", owner="acme", repo="web")]


@needs_kernel
def test_each_tool_is_evaluated_in_spare_time(tmp_path):
    with Server("--tools", write(tmp_path, SMALL)) as server:
        server.ready().wait_for(f"{len(SMALL)} of {len(SMALL)} tools are evaluated and on disk")
        reply = server.complete("save a note: buy hay")
    assert reply["function_calls"] == [call("save_note", text="buy hay")]
    assert reply["timings"]["cached_tokens"] > 20  # the opening, and the tool


def test_the_index_is_reused_rebuilt_and_never_written_over_another_file(tmp_path):
    index, tools = tmp_path / "index", write(tmp_path, SMALL)

    def launch():
        result = run("--tools", tools, "--tool-index", index, "--prompt", "weigh the tapir")
        assert json.loads(result.stdout)["function_calls"] == [call("weigh_tapir")]
        return result.stderr

    launch()
    whole, written = index.read_bytes(), index.stat().st_mtime_ns
    assert (launch(), index.stat().st_mtime_ns) == ("", written)
    os.truncate(index, len(whole) // 2)
    assert (launch(), index.read_bytes()) == ("", whole)
    index.write_text("my notes")
    assert ("left alone" in launch(), index.read_text()) == (True, "my notes")


@pytest.mark.skipif(bool(EXECUTABLE), reason="an executable carries the embedding model")
def test_words_alone_serve_where_the_embedding_model_cannot_be_had(tmp_path, tuned_model):
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    flags = ["--tools", write(tmp_path, SMALL), "--model", tuned_model, "--cache-dir", tmp_path]
    result = run(*flags, "--context", 300, "--prompt", "weigh the tapir", env=os.environ | hub)
    assert json.loads(result.stdout)["function_calls"] == [call("weigh_tapir")]
    assert "by their words alone" in result.stderr


def test_a_cache_that_cannot_be_searched_for_one_does_not_stop_a_model_file(tmp_path, tuned_model):
    flags = ["--tools", write(tmp_path, example("weather")), "--model", tuned_model]
    result = run(*flags, "--cache-dir", tmp_path / ("x" * 300), "--prompt", LAGOS)
    assert json.loads(result.stdout)["function_calls"] == LAGOS_CALLS
