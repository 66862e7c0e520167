"""`--mcp`, against a server made with the official SDK."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from benchmarks.launch import Server
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, call, run

COMMAND = shlex.join([sys.executable, str(Path(__file__).with_name("mcp_server.py"))])


def test_calls_are_chosen_and_never_run(tmp_path):
    env = os.environ | {"RAN_FILE": str(tmp_path / "ran"), "NEEDLE_SERVER_KEY": "k"}
    with Server("--mcp", COMMAND, "--tools", WEATHER, env=env) as server:
        server.ready()

        def calls(text):
            return server.send("/complete", {"input": text}, {"Authorization": "Bearer k"}).body[
                "function_calls"
            ]

        assert calls("open the vents to 40 percent") == [call("open_vents", percent=40)]
        assert calls(LAGOS) == LAGOS_CALLS
        assert len(server.workers) == 1  # the MCP server has ended
    assert not (tmp_path / "ran").exists()


def test_the_variable_holds_a_command_with_spaces(tmp_path):
    result = run("--check", env=os.environ | {"RAN_FILE": str(tmp_path / "ran"), "NEEDLE_MCP": COMMAND})
    assert result.stdout == "--mcp: OK, 2 tools with 3 parameters\n"


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("no-such-program-anywhere", 3, "No such file"),
        (shlex.join([sys.executable, "-c", "raise SystemExit('no token given')"]), 3, "no token given"),
        (
            shlex.join([sys.executable, "-c", f"print({json.dumps('not JSON')}); input(); input(); input()"]),
            3,
            "no answer within 3 s",
        ),
        ("server 'unclosed", 2, "quotes"),
    ],
)
def test_a_server_that_fails_is_named_with_its_cause(command, code, cause):
    result = run("--mcp", command, "--check", "--timeout", 3)
    assert (result.returncode, result.stderr.count("\n")) == (code, 1)
    assert cause in result.stderr
