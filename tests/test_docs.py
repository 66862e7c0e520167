"""Runs the README's commands and the examples."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.launch import EXECUTABLE, ROOT, free_port
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, needs

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


@needs("uv", "curl")
def test_the_readmes_commands(tuned_model):
    serve, ask, test = (block.strip() for block in blocks(README, "sh"))
    port = str(free_port())
    env = os.environ | {"NEEDLE_PORT": port, "UV_NO_SYNC": "1"}
    if EXECUTABLE:
        serve = serve.replace("uv run needle", os.path.abspath(EXECUTABLE))
    options = {"shell": True, "cwd": ROOT, "env": env, "text": True}
    with subprocess.Popen(serve, stderr=subprocess.PIPE, start_new_session=True, **options) as server:
        try:
            assert any(
                line.startswith(f"needle serving on http://127.0.0.1:{port} ") for line in server.stderr
            )
            reply = json.loads(subprocess.check_output(ask.replace("8080", port), **options))
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    assert reply.items() >= json.loads(blocks(README, "json")[0].replace(", …", "")).items()
    assert "test_the_readmes_commands" in subprocess.check_output(
        f"{test} --collect-only tests/test_docs.py", **options
    )


@pytest.mark.parametrize(
    "command", [[sys.executable, "sidecar.py"], pytest.param(["node", "sidecar.mjs"], marks=needs("node"))]
)
def test_the_sidecar_examples(command, tuned_model):
    executable = os.path.abspath(EXECUTABLE or Path(sys.executable).with_name("needle"))
    output = subprocess.check_output(
        [*command, executable, WEATHER, LAGOS], cwd=ROOT / "examples", timeout=120
    )
    assert json.loads(output) == LAGOS_CALLS


def test_the_api_pages_example_of_results(server):
    section = (ROOT / "docs/api.md").read_text().partition("## Tool results")[2].partition("\n## ")[0]
    request, calls, results, answer = (
        json.loads(block.replace(", …}", "}")) for block in blocks(section, "json")
    )
    reply = server.send("/complete", request).body
    assert reply["function_calls"] == calls["function_calls"]
    reply = server.send("/complete", results | {"request_id": reply["request_id"]}).body
    assert (reply["type"], reply["function_calls"]) == (answer["type"], [])
    assert all(number in reply["message"] for number in re.findall(r"\d+", answer["message"]))


def test_the_python_pages_example(tuned_model):
    page = (ROOT / "docs/python.md").read_text()
    output = subprocess.check_output(
        [sys.executable, "-c", blocks(page, "python")[0]], text=True, timeout=120
    )
    assert output == blocks(page, "text")[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", path.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
