"""`--mcp`, against a server made with the official SDK."""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.launch import Server
from needle.errors import InputError
from needle.tools import mcp
from needle.tools.mcp_servers import read_servers
from needle.tools.toolset import compile_tools
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, assert_refused, call, run

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))
COMMAND = shlex.join([sys.executable, SCRIPT])
GREENHOUSE = ["water_bed", "open_vents"]
SECRET = "hush9f3a7c"


@pytest.fixture(scope="module")
def origin():
    with subprocess.Popen([sys.executable, SCRIPT, "http"], stdout=subprocess.PIPE, text=True) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        process.kill()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def paged(pages):
    return {"command": sys.executable, "args": [SCRIPT, json.dumps(pages)]}


def python(code, *arguments):
    return {"command": sys.executable, "args": ["-c", code, *arguments]}


def write(folder, **servers):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return folder / "mcp.json"


def listed(*given, own=()):
    """The tools by name, and the warnings."""
    warnings = []
    servers = [server for value in given for server in read_servers(str(value), warnings.append)]
    tools = mcp.read_tools(servers, set(own), 60, warnings.append)
    assert len({tool["name"] for tool in tools}) == len(tools)
    return {tool["name"]: tool for tool in tools}, warnings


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


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/sse"])
def test_a_url(origin, path):
    result = run("--check", "--mcp", origin + path)
    assert result.stdout == "--mcp: OK, 2 tools with 3 parameters\n"
    assert result.stderr.count("\n") == 1 and "the tools take" in result.stderr


@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse"), (None, "mcp")])
def test_headers_are_sent(origin, tmp_path, monkeypatch, kind, path):
    monkeypatch.setenv("SHOP", "right-key\n")
    entry = {"type": kind, "url": f"{origin}/locked/{path}", "headers": {"Authorization": "Bearer ${SHOP}"}}
    assert list(listed(write(tmp_path, shop=entry))[0]) == GREENHOUSE


def test_a_file_as_vs_code_saves_it(tmp_path):
    folder = tmp_path / "my project/.vscode"
    folder.mkdir(parents=True)
    zone = "${env:NOT_SET_HERE:-a//b,]} ${workspaceFolderBasename}"
    entry = paged({"start": [["a"], None]}) | {"type": "stdio", "cwd": ".vscode", "env": {"ZONE": zone}}
    off = {"command": "no-such-program", "args": ["${input:key}"], "disabled": True}
    text = (
        f'\ufeff// mine\r\n{{"servers": {{"x": {json.dumps(entry)}, /* " */ "y": {json.dumps(off)},\r\n}}}}'
    )
    (folder / "mcp.json").write_bytes(text.encode())
    (folder / "mcp.json").chmod(0o755)  # as on a FAT drive
    tools, warnings = listed(folder / "mcp.json")
    assert (tools["a"]["description"], warnings) == (f"{folder.resolve()} a//b,] my project", [])


def test_a_command_is_not_taken_for_a_file(tmp_path):
    script = tmp_path / "serve"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    for words in ([str(script)], [str(script), "--config", str(write(tmp_path))]):
        assert [server.command for server in read_servers(shlex.join(words), print)] == [words]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (SECRET, "must be an object"),
        ({"env": {"A": SECRET}}, "needs either"),
        ({"command": "x", "type": "http"}, "needs either"),
        ({"command": "x", "type": "ws"}, "type: must be"),
        ({"command": "x", "args": SECRET}, "args: must be a list"),
        ({"command": "x", "env": {"A": [SECRET]}}, "env.A: must be a string"),
        ({"command": "x", "cwd": "no-such-folder"}, "cwd: there is no such folder"),
        ({"command": "x", "disabled": "true"}, "true or false"),
        ({"command": "x", "args": [SECRET + "${NOT_SET_HERE}"]}, "NOT_SET_HERE is not set"),
        ({"command": "x", "args": ["${NEEDLE_SERVER_KEY}"]}, "NEEDLE_SERVER_KEY is not set"),
        ({"command": "x", "env": {"A": "${input:key}"}}, "only an editor"),
        ({"url": f"http://127.0.0.1:{SECRET}/"}, "url: must be a URL"),
        ({"url": "http://127.0.0.1/", "headers": {"A": f"a\n{SECRET}"}}, "one line of ASCII"),
    ],
)
def test_a_bad_entry_is_named_and_not_quoted(tmp_path, monkeypatch, entry, cause):
    monkeypatch.setenv("NEEDLE_SERVER_KEY", SECRET)
    with pytest.raises(InputError, match=rf"at \$.mcpServers.shop.*{cause}") as caught:
        read_servers(str(write(tmp_path, shop=entry)), print)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(("flag", "cause"), [("--mcp", "line 1, column"), ("--tools", "--mcp FILE")])
def test_a_syntax_error_quotes_no_secret(tmp_path, flag, cause):
    (tmp_path / "mcp.json").write_text(f'{{"servers": {{"a": {{"command": "x", "env": {{"A": "{SECRET}" "B"')
    result = run("--check", flag, tmp_path / "mcp.json")
    assert (result.returncode, cause in result.stderr, SECRET in result.stderr) == (3, True, False)


def test_a_failure_shows_no_secret(origin, tmp_path, monkeypatch):
    monkeypatch.setenv("INHERITED_TOKEN", f"x{SECRET}")
    echo = "import os, sys; sys.exit('.' * 280 + ' '.join([*sys.argv[1:], os.environ.get('%s', '')]))"
    login = origin.replace("//", f"//me:{SECRET}@")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for entry, cause in [
            ({"url": f"{origin}/locked/mcp", "headers": {"Authorization": SECRET}}, "HTTP 401"),
            ({"url": f"{login}/{SECRET}?key={SECRET}"}, "HTTP 404"),
            ({"url": f"{login}/{SECRET}/sse?key={SECRET}"}, "HTTP 404"),
            ({"url": f"http://127.0.0.1:{closed.getsockname()[1]}/{SECRET}"}, "connect"),
            (paged({"other": []}) | {"env": {"PAGES_LOGIN": SECRET}}, r"no such page for \*\*\*"),
            (python(echo % "A") | {"env": {"A": SECRET * 3}}, r"\.\*\*\*"),
            (python(echo % "INHERITED_TOKEN"), r"\.\*\*\*"),
            (python(echo % "A", "--api-key", SECRET), r"--api-key \*\*\*"),
            (python(echo % "A", f"db://me:{SECRET}@h/d"), "last words"),
        ]:
            with pytest.raises(InputError, match=f'server "shop": .*{cause}') as caught:
                listed(write(tmp_path, shop=entry))
            assert SECRET[:4] not in str(caught.value)
    result = run("--serve", "--mcp", f"{login}/{SECRET}?key={SECRET}")
    assert (result.returncode, origin in result.stderr, SECRET in result.stderr) == (3, True, False)


@pytest.mark.parametrize("keys", [["mcpServers"], ["servers"], ["servers", "mcp"], []])
def test_servers_given_as_tools_are_not_started(tmp_path, keys):
    document = {"a": {"env": {"A": SECRET}} | python(f"open({str(tmp_path / 'ran')!r}, 'w')")}
    for key in keys:
        document = {key: document}
    (tmp_path / "mcp.json").write_text(json.dumps(document))
    result = run("--check", "--tools", tmp_path / "mcp.json")
    assert (result.returncode, "--mcp FILE" in result.stderr, SECRET in result.stderr) == (3, True, False)
    assert not (tmp_path / "ran").exists()


def test_a_server_with_shared_names_answers_and_starts_nothing_for_a_request(origin, tmp_path):
    entry = {"url": f"{origin}/mcp"}
    with Server(
        "--mcp", write(tmp_path, roof=entry, shed=paged({"start": [["open_vents"], None]}))
    ) as server:
        server.ready()
        reply = server.send("/complete", {"input": "open the vents to 40 percent"})
        assert reply.body["function_calls"] == [call("roof__open_vents", percent=40)]
        tools = {"mcpServers": {"a": python(f"open({str(tmp_path / 'ran')!r}, 'w')")}}
        reply = server.send("/complete", {"input": LAGOS, "tools": tools})
        assert_refused(reply, 400, "bad_request")
        assert "--mcp FILE" in reply.body["error"]
    assert not (tmp_path / "ran").exists()


def test_only_shared_names_change(origin, tmp_path):
    other = paged({"start": [["open_vents", "sweep"], None]})
    tools, warnings = listed(write(tmp_path, **{"my__shed": other}), f"{origin}/mcp")
    assert list(tools) == ["my-shed__open_vents", "sweep", "water_bed", "greenhouse__open_vents"]
    assert (
        warnings[1]
        == f'--mcp {origin}: its tools whose names are shared are served as "greenhouse__open_vents"'
    )


def test_a_new_name_is_never_one_in_use(origin):
    tools, _ = listed(f"{origin}/mcp", f"{origin}/sse", own=["greenhouse__water_bed"])
    assert list(tools) == [f"greenhouse-{number}__{name}" for number in (2, 3) for name in GREENHOUSE]


def test_the_apps_own_tool_keeps_its_name(origin, tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "water_bed"}]')
    result = run("--check", "--tools", tmp_path / "tools.json", "--mcp", f"{origin}/mcp")
    assert "OK, 3 tools" in result.stdout
    assert 'served as "greenhouse__water_bed"\n' in result.stderr


@pytest.mark.parametrize(
    ("pages", "names", "warning"),
    [
        ({"start": [["a"], ""], "": [[], "2"], "2": [["b"], None]}, ["a", "b"], None),
        ({"start": [["a"], ""], "": [["a"], ""]}, ["a"], None),
        ({"start": [["a"], "1"], "1": [["b"], ""], "": [["a"], "1"]}, ["a", "b"], None),
        ({"start": [["a"], ""]}, ["a"], "refused the empty cursor"),
        ({"start": [["a"], "1"], "1": [["b"], "2"], "2": [[], "1"]}, ["a", "b"], "repeats a cursor"),
        ({}, [], "has no tools"),
    ],
)
def test_pages(tmp_path, pages, names, warning):
    tools, warnings = listed(write(tmp_path, shop=paged(pages)))
    assert list(tools) == names
    assert [warning in text for text in warnings] == [True] * bool(warning)


def test_a_saved_page_with_an_empty_cursor_is_known_as_one():
    (warning,) = compile_tools({"tools": [{"name": "a"}], "nextCursor": ""}, "tools").warnings
    assert "one page of a longer list" in warning


def test_a_file_that_does_not_exist_is_not_taken_for_a_command(tmp_path):
    result = run("--check", "--mcp", tmp_path / "missing.json")
    assert result.returncode and "missing.json" in result.stderr and "list its tools" not in result.stderr
