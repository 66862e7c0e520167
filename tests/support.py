"""What the tests share."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest

from benchmarks.launch import NEEDLE, ROOT
from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.values.clock import read_clock
from needle.values.resolver import resolve
from needle.values.said import Said

EXAMPLES = ROOT / "tools_examples"
WEATHER, ASSISTANT = EXAMPLES / "weather.json", EXAMPLES / "assistant.json"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the outside data in ../shared")


def _instruction_sets():
    """Asked of the system and not of needle, so a kernel that is missing or will not load fails the tests."""
    ask = ["sysctl", "machdep.cpu", "hw.optional"] if sys.platform == "darwin" else ["cat", "/proc/cpuinfo"]
    features = subprocess.check_output(ask, text=True).lower()
    if sys.maxsize < 2**32:
        return []
    if platform.machine() == "x86_64":
        more = {"avx512-vnni": "avx512f avx512bw avx512vl avx512_vnni", "avx-vnni": "avx_vnni", "avx2": ""}
        return [name for name in more if {"avx2", "fma", "f16c", *more[name].split()} <= {*features.split()}]
    return ["neon"] if "asimddp" in features or "feat_dotprod: 1" in features else []


INSTRUCTION_SETS = _instruction_sets()  # fastest first
INSTRUCTION_SET = next(iter(INSTRUCTION_SETS), None)
HAS_KERNEL = INSTRUCTION_SET is not None
needs_kernel = pytest.mark.skipif(not HAS_KERNEL, reason="the kernel needs AVX2, or NEON with dot products")

MAC_CC = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-macos.13.3"]

BERLIN = "date: 2026-03-14 Sat 10:05; time zone: Europe/Berlin"
LAGOS = "what is the weather in Lagos"
LAGOS_CALLS = [{"name": "get_weather", "arguments": {"city": "Lagos"}}]
SLOW = "Save this note: " + "the tide came in and the tide went out, " * 400  # many seconds of prefill
REPLY_KEYS = {
    *("type", "success", "error", "error_code", "reason", "function_calls", "suppressed_calls", "reasoning"),
    *("confidence", "prefill_tps", "decode_tps", "peak_ram_mb", "validation", "message", "request_id"),
    *("timings", "session", "warnings", "questions", "answered_by"),
}


def needs(*programs):
    """CI installs every program, so there a missing one fails."""
    is_missing = not all(map(shutil.which, programs)) and "CI" not in os.environ
    return pytest.mark.skipif(is_missing, reason=f"needs {' and '.join(programs)}")


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def tool(name, description="", /, **properties):
    """A tool whose parameters are all required."""
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "parameters": schema}


def resolved_call(schemas, arguments, request="", system=BERLIN, earlier=(), results=None):
    """The arguments after code has put them into their forms. `results` follow the request."""
    tools, clock = compile_tools([tool("f", **schemas)], "tools"), read_clock(system)
    turns = [*earlier, Turn(request), *([Turn(results=results)] if results else [])]
    return resolve([call("f", **arguments)], tools, clock.now(), Said(turns, clock.rest))[0]["arguments"]


def faults_of(name, schema, value, request):
    """What the checks find in a value that a sure model wrote, once code has put it into its form."""
    tools, written = compile_tools([tool("f", **{name: schema})], "tools"), [call("f", **{name: value})]
    calls = [call("f", **resolved_call({name: schema}, {name: value}, request))]
    return check(calls, tools, Evidence(request), lambda _: 1.0, written=written).faults


def example(name):
    return json.loads((EXAMPLES / f"{name}.json").read_bytes())


def run(*flags, **options):
    return subprocess.run([*NEEDLE, *map(str, flags)], capture_output=True, text=True, timeout=300, **options)


def assert_refused(response, status, code):
    assert (response.status, response.body["error_code"]) == (status, code)
    assert response.body.keys() >= REPLY_KEYS
    assert (response.body["type"], response.body["success"], response.body["function_calls"]) == (
        "refuse",
        False,
        [],
    )
    assert response.body["error"]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def cpu_seconds(*processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def connect(server, data=b""):
    client = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    client.sendall(data)
    return client


def post_bytes(text):
    body = json.dumps({"input": text}).encode()
    return b"POST /complete HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def read_to_end(client):
    """The status and the JSON body of a reply after which the server closes."""
    with client, client.makefile("rb") as stream:
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)


def keep_busy(server):
    """A connection whose request the worker is working on."""
    (worker,) = server.workers
    before = cpu_seconds(worker)
    client = connect(server, post_bytes(SLOW))
    wait_until(lambda: cpu_seconds(worker) > before + 0.3)
    return client


ANIMALS = ("lion", "zebra", "otter", "camel", "tapir", "heron", "gecko", "bison", "lemur", "panda", "koala")
ANIMALS += ("sloth", "llama", "moose", "hyena", "rhino", "okapi")
ZOO = [  # too many to show at once
    tool(f"{verb}_{animal}", f"{verb.title()} the zoo's {animal}.")
    for verb in ("feed", "weigh", "photograph")
    for animal in ANIMALS
]
