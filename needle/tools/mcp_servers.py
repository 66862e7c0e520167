"""Reads what `--mcp` names: a command, a URL, or another MCP client's file of servers."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from needle import children, strictjson
from needle.errors import InputError, UsageError
from needle.tools.dialects import server_table
from needle.tools.place import Place, show

HTTP_TYPES = ("http", "streamable-http", "streamable_http", "streamableHttp")
KEYS = {
    *("type", "command", "args", "env", "cwd", "url", "headers", "disabled", "enabled"),
    *("description", "autoApprove", "alwaysAllow", "timeout", "gallery", "version"),  # no bearing on a list
}
STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'


@dataclass(frozen=True, repr=False)
class Server:
    """Only `label` and `name` may be shown: the rest can hold secrets."""

    label: str
    name: str = ""  # its key in a file
    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    is_sse: bool = False
    substituted: list[str] = field(default_factory=list)  # the values of its ${VAR}s


def read_servers(given: str, warn: Callable[[str], None]) -> list[Server]:
    if re.match(r"\s*[A-Za-z]+://", given):
        if not (origin := _origin(url := given.strip())):
            raise UsageError("--mcp needs a URL such as http://localhost:8000/mcp")
        return [Server(f"--mcp {origin}", url=url, is_sse=_looks_like_sse(url))]
    if given.lstrip().startswith("{"):
        raise UsageError("--mcp takes a command, a URL or a file; save this JSON in a file")
    path = os.path.expanduser(given)
    is_json = path.lower().endswith((".json", ".jsonc"))
    if (is_json and " " not in path) or (os.path.exists(path) and (is_json or not shutil.which(path))):
        return _read_file(Path(path), warn)
    try:
        words, env = shlex.split(given), {}
        while setting := re.fullmatch(r"(?s)(\w+)=(.*)", words[0]):
            env[setting[1]], words = setting[2], words[1:]
    except (ValueError, IndexError) as error:
        raise UsageError("--mcp needs a command, with its quotes closed") from error
    program = re.sub(r"^[^/]*@|(?<=[0-9a-z])[:?].*", "", words[0])  # it may be a URL without its scheme
    return [Server(f"--mcp {program}", command=words, env=env)]


def _read_file(path: Path, warn: Callable[[str], None]) -> list[Server]:
    try:
        text = _without_comments(strictjson.read_text(path))
        document = strictjson.parse(text, str(path)) if text.lstrip().startswith("{") else None
    except InputError as error:  # its later lines quote the file
        raise InputError(str(error).partition("\n")[0]) from None
    place = Place(str(path))
    if not (found := server_table(document, place)):
        raise InputError(
            f'{path}: it is neither a program nor JSON with "mcpServers" or "servers"; '
            "a script needs its interpreter in front, and a tools file goes to --tools"
        )
    table, place = found
    servers = [_server(name, entry, place / name, _workspace(path)) for name, entry in table.items()]
    for warning in place.warnings:
        warn(warning)
    if not any(servers):
        warn(f"{path}: no server in it is enabled")
    return [server for server in servers if server]


def _without_comments(text: str) -> str:
    """VS Code allows comments and trailing commas. Spaces take their place, so that positions hold."""
    for extra in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[\]}])"):
        text = re.sub(f"({STRING})|{extra}", lambda match: match[1] or re.sub(".", " ", match[0]), text)
    return text


def _workspace(path: Path) -> Path:
    """The project that the file belongs to, or else the current folder."""
    folder = Path(os.path.abspath(path)).parent
    if folder.name in (".vscode", ".cursor") and folder.parent != Path.home():
        return folder.parent
    return folder if path.name == ".mcp.json" else Path.cwd()


def _server(name: str, entry: Any, place: Place, workspace: Path) -> Server | None:
    if not isinstance(entry, dict):
        raise place.error('must be an object with a "command" or a "url"')
    entry = {key: value for key, value in entry.items() if value not in (None, "")}
    for key in ("disabled", "enabled"):
        if not isinstance(entry.get(key, False), bool):
            raise (place / key).error("must be true or false, without quotes")
    if entry.get("disabled") or entry.get("enabled") is False:
        return None
    for key in sorted(entry.keys() - KEYS):
        (place / key).warn("unknown key, ignored")
    kind = entry.get("type", "stdio" if "command" in entry else None)
    if kind not in (None, "stdio", "sse", *HTTP_TYPES):
        raise (place / "type").error('must be "stdio", "http" or "sse"')
    if ("command" in entry) == ("url" in entry) or ("command" in entry) != (kind == "stdio"):
        raise place.error('needs either a "command", for the type "stdio", or a "url", for "http" or "sse"')

    label, values = f"{place.source}: server {show(name)}", _Values(entry, place, workspace)
    if kind == "stdio":
        env = values.table("env")
        values.variables |= env
        command = [os.path.expanduser(values.text("command")), *values.items("args")]
        cwd = workspace / os.path.expanduser(values.text("cwd"))
        if not os.path.isdir(cwd):
            raise (place / "cwd").error("there is no such folder")
        return Server(label, name, command, env, cwd, substituted=values.substituted)
    if not _origin(url := values.text("url").strip()):
        raise (place / "url").error("must be a URL such as http://localhost:8000/mcp")
    headers = {key: value.strip() for key, value in values.table("headers").items()}
    if not all(re.fullmatch(r"[!-9;-~]+:[ -~]*", f"{key}:{value}") for key, value in headers.items()):
        raise (place / "headers").error("each name and value must be one line of ASCII")
    is_sse = kind == "sse" if kind else _looks_like_sse(url)
    return Server(label, name, url=url, headers=headers, is_sse=is_sse, substituted=values.substituted)


class _Values:
    """An entry's values with their variables filled in. No error quotes a value."""

    def __init__(self, entry: dict[str, Any], place: Place, workspace: Path) -> None:
        self._entry, self._place = entry, place
        self._built_in = {"workspaceFolder": str(workspace), "workspaceFolderBasename": workspace.name}
        self._built_in |= {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        self.variables = children.foreign_environment()
        self.substituted: list[str] = []

    def text(self, key: str) -> str:
        return self._fill(self._entry.get(key, ""), self._place / key)

    def items(self, key: str) -> list[str]:
        if not isinstance(items := self._entry.get(key, []), list):
            raise (self._place / key).error("must be a list of strings")
        return [self._fill(item, self._place / key / index) for index, item in enumerate(items)]

    def table(self, key: str) -> dict[str, str]:
        if not isinstance(table := self._entry.get(key, {}), dict):
            raise (self._place / key).error('must be an object such as {"NAME": "value"}')
        return {k: self._fill(v, self._place / key / k) for k, v in table.items() if v is not None}

    def _fill(self, value: Any, place: Place) -> str:
        def variable(match: re.Match[str]) -> str:
            name, has_default, default = match[1].removeprefix("env:").partition(":-")
            if name in self._built_in:
                return self._built_in[name]
            if not name.isidentifier():
                raise place.error("only an editor can fill in this variable; write ${NAME}, and set NAME")
            if name not in self.variables and not has_default:
                raise place.error(f"the variable {name} is not set; set it, or write ${{{name}:-default}}")
            self.substituted.append(self.variables.get(name) or default)
            return self.substituted[-1]

        if isinstance(value, int | float):
            return show(value)
        if not isinstance(value, str):
            raise place.error("must be a string")
        return re.sub(r"\$\{([^{}]+)\}", variable, value)


def _origin(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if is_valid else None


def _looks_like_sse(url: str) -> bool:
    return urlsplit(url).path.rstrip("/").endswith("/sse")
