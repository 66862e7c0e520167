import json
import os
import socket
import sys

import psutil
import pytest

from benchmarks.launch import ROOT
from needle import config, options
from needle.notation.descriptions import describe
from needle.tools.toolset import compile_tools
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, call, example, run, tool


def assert_fails(result, code, cause):
    errors = [
        line for line in result.stderr.splitlines() if line.lower().startswith(("needle: error:", "error:"))
    ]
    assert (result.returncode, len(errors), result.stdout) == (code, 1, "")
    assert cause in errors[0]
    assert "Traceback" not in result.stderr


def test_check_needs_no_model(tmp_path):
    result = run("--tools", WEATHER, "--check", "--cache-dir", tmp_path)
    assert (result.returncode, result.stdout) == (0, f"{WEATHER}: OK, 1 tool with 1 parameter\n")
    assert list(tmp_path.iterdir()) == []


def test_check_says_what_tools_will_cost_and_what_is_doubtful(tmp_path, server):
    codes = tool("pick", "Pick a code.", code={"enum": [f"K{number}" for number in range(2000)]})
    typo = {"name": "mail", "parameters": {"properties": {"to": {"type": "string"}}, "required": ["too"]}}
    (tmp_path / "tools.json").write_text(json.dumps([codes, typo]))
    result, checked = (
        run("--tools", tmp_path / "tools.json", "--check"),
        server.send("/check", [codes, typo]).body,
    )
    for doubt in ("an enum of 2,000 values", '"too" is required but is not a property', '"pick" takes about'):
        assert doubt in result.stderr and doubt in " ".join(checked["warnings"])
    assert (result.returncode, f"about {checked['cost']['tokens']:,} tokens" in result.stderr) == (0, True)


def test_check_counts_the_system_text(tmp_path):
    (tmp_path / "system.txt").write_text("a fact " * 5000)
    assert "cannot start" in run("--tools", WEATHER, "--system", tmp_path / "system.txt", "--check").stderr


@pytest.mark.parametrize("name", ["assistant", "calendar", "orders", "receipt"])
def test_the_estimate_of_tokens_is_near_the_count(server, vocabulary, name):
    tools = compile_tools(example(name), name).tools.values()
    checked = server.send("/check", example(name)).body
    assert checked["cost"]["tokens"] == pytest.approx(
        sum(len(vocabulary.plain(describe(t))) for t in tools), 0.2
    )
    assert checked["warnings"] == []


def test_a_cactus_launch_line_prints_one_reply(tmp_path):
    (tmp_path / "system.txt").write_text("")
    flags = [
        "--model",
        "needle3.cact",
        "--depth",
        4,
        "--fail-input-overflow",
        "--tool-index",
        tmp_path / "system.txt",
    ]
    result = run("--tools", WEATHER, "--system", tmp_path / "system.txt", *flags, "--prompt", LAGOS)
    assert (result.returncode, json.loads(result.stdout)["function_calls"]) == (0, LAGOS_CALLS)
    assert [line.startswith("needle: warning: ") for line in result.stderr.splitlines()] == [True] * 3


def test_variables_stand_in_for_flags():
    variables = {"NEEDLE_TOOLS": str(WEATHER), "NEEDLE_MAX": "2"}
    result = run("--prompt", LAGOS, env=os.environ | variables)
    assert (result.returncode, json.loads(result.stdout)["error_code"]) == (1, "truncated")


def test_system_facts_fill_arguments(tmp_path):
    (tmp_path / "system.txt").write_bytes(b"\xef\xbb\xbflocation: Accra\r\n")
    result = run(
        "--tools", WEATHER, "--system", tmp_path / "system.txt", "--prompt", "what's the weather here?"
    )
    assert json.loads(result.stdout)["function_calls"] == [call("get_weather", city="Accra")]


@pytest.mark.parametrize("model", ["tuned", "stock"])
def test_forced_always_chooses(tmp_path, model):
    classifier = tool(
        "classify", "Classify the sentiment of a review.", label={"enum": ["positive", "negative"]}
    )
    (tmp_path / "tools.json").write_text(json.dumps([classifier]))
    result = run(
        "--tools",
        tmp_path / "tools.json",
        "--model",
        model,
        "--forced",
        "--prompt",
        "Don't buy it, it is awful",
    )
    assert json.loads(result.stdout)["function_calls"] == [call("classify", label="negative")]


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ([], 2, "give one of"),
        (["--serve", "--port", "x"], 2, "--port"),
        (["--serve", "--timeout", "nan"], 2, "--timeout"),
        (["--serve", "--host", "0.0.0.0"], 2, "needs --api-key"),
        (["--serve", "--allow-origin", "*"], 2, "--allow-origin"),
        (["--serve", "--log-file", "no/such/folder.log"], 2, "--log-file"),
        (["--serve", "--parent-pid", 2**30], 2, "no process"),
        (["--serve", "--tools", "absent.json"], 3, "absent.json: cannot read it"),
        (["--serve", "--tools", ROOT / "LICENSE"], 3, "LICENSE: line "),
        (
            ["--serve", "--port", 0, "--context", 128, "--tools", ROOT / "tools_examples/assistant.json"],
            3,
            "raise --context",
        ),
        (["--serve", "--model", "mine.cact"], 4, "--finetune"),
        (["--serve", "--port", 0, "--cache-dir", "x" * 300], 4, "--cache-dir"),
        (["--serve", "--model", "absent.gguf"], 4, "no file absent.gguf"),
        (["--serve", "--port", 0, "--model", ROOT / "LICENSE"], 4, "not a GGUF"),
        (
            ["--serve", "--port", 0, "--device", "metal" if sys.platform == "linux" else "cuda"],
            6,
            "device is available",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_start_gives_one_message_and_its_exit_code(flags, code, cause):
    # Cactus's cloud key must not count as ours.
    assert_fails(run("--tools", WEATHER, *flags, env=os.environ | {"NEEDLE_API_KEY": "x"}), code, cause)


def test_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_fails(run("--serve", "--tools", WEATHER, "--port", taken.getsockname()[1]), 5, "in use")


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_damaged_model(tmp_path, tuned_model, damage):
    content = tuned_model.read_bytes()
    half = len(content) // 2
    (tmp_path / "m.gguf").write_bytes(
        content[:half] + (b"" if damage == "cut short" else b"\xff" * (len(content) - half))
    )
    assert_fails(run("--tools", WEATHER, "--model", tmp_path / "m.gguf", "--prompt", LAGOS), 4, "damaged")
    (tmp_path / "m.gguf").unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory map")
def test_the_server_process_holds_no_model_code(server):
    def libraries(process):
        return {
            name for name in ("libllama", "numpy") if any(name in part.path for part in process.memory_maps())
        }

    catalogue = [tool(f"tool_{number}", f"Does job {number}.") for number in range(50)]
    assert server.complete("do job 7", tools=catalogue)["success"]  # ranking them needs numpy
    assert libraries(psutil.Process(server.process.pid)) == set()
    assert libraries(server.workers[0]) == {"libllama", "numpy"}


def test_threads_follow_the_cgroup_quota(tmp_path):
    (tmp_path / "app/inner").mkdir(parents=True)
    (tmp_path / "membership").write_text("0::/app/inner\n")
    (tmp_path / "app/cpu.max").write_text("250000 100000\n")
    (tmp_path / "app/inner/cpu.max").write_text("max 100000\n")
    assert config.cgroup_quotas(tmp_path, tmp_path / "membership") == [2]


def test_the_docs_name_every_flag():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert [flag.opts[0] for flag in options.FLAGS if f"`{flag.opts[0]}" not in page] == []
