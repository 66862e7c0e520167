"""The command: parse, call, print."""

import asyncio
import dataclasses
import importlib.util
import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import click.shell_completion

from needle import costs, limits, oneshot, options, strictjson
from needle.cases import Case, read_cases
from needle.config import Settings
from needle.errors import NeedleError, UsageError
from needle.server.log import Log
from needle.server.serve import serve
from needle.tools.dialects import declarations
from needle.tools.mcp_servers import read_servers
from needle.tools.place import Place
from needle.tools.toolset import ToolSet, compile_text, compile_tools, read_document

MODES = ("serve", "prompt", "check", "eval", "finetune")
INTERRUPTED = 130
WARNINGS_SHOWN = 100


@click.command(
    "needle",
    params=options.FLAGS,
    epilog="Each flag has a variable too, such as NEEDLE_PORT; the key's is NEEDLE_SERVER_KEY.",
)
@click.version_option(package_name="needle-server", prog_name="needle", message="%(prog)s %(version)s")
def main(**flags: Any) -> None:
    """A local tool-calling server: text in, function calls out."""
    if shell := flags["completion"]:
        click.shell_completion.shell_complete(main, {}, "needle", "_NEEDLE_COMPLETE", f"{shell}_source")
        return
    log = Log(events=bool(flags["serve"]), as_json=flags["log_json"])
    try:
        code = _run(flags, log)
    except NeedleError as error:
        log.announce(f"needle: error: {error}")
        code = error.exit_code
    except KeyboardInterrupt:
        code = INTERRUPTED
    log.drain(0.2)
    os._exit(code)  # an orderly exit would wait on threads, and on a stderr that nobody reads


def _run(flags: dict[str, Any], log: Log) -> int:
    mode = _mode(flags)
    if flags["log_file"]:
        log.open_file(flags["log_file"])
    settings = options.read_settings(flags, log.warn)
    document, toolset = "[]", None
    source = " and ".join([str(flags["tools"])] * bool(flags["tools"]) + ["--mcp"] * bool(flags["mcp"]))
    if flags["mcp"]:
        parsed = _read_tools(flags, settings, log.warn)
        document, toolset = json.dumps(parsed), compile_tools(parsed, source)
    elif source:
        text = strictjson.read_text(flags["tools"])
        toolset, document = compile_text(text, source), json.dumps(json.loads(text))
    if toolset:
        _warn_of(toolset.warnings, log)
        settings = dataclasses.replace(
            settings, has_large_catalogue=len(toolset.tools) > limits.TOOLS_IN_PROMPT
        )
    match mode:
        case "check":
            assert toolset
            _check(toolset, source, settings, log)
        case "serve":
            # Not asyncio.run, whose clean-up would wait for stuck connections and threads.
            asyncio.new_event_loop().run_until_complete(serve(settings, document, log))
        case "prompt":
            text = strictjson.decode(os.fsencode(flags["prompt"]), "--prompt")
            return asyncio.run(oneshot.prompt(settings, document, log, text))
        case "eval":
            cases = read_cases(flags["eval"], toolset, log.warn)
            return asyncio.run(oneshot.evaluate(settings, document, log, cases))
        case "finetune":
            _finetune(flags, settings, read_cases(flags["finetune"], toolset, log.warn))
    return 0


def _read_tools(flags: dict[str, Any], settings: Settings, warn: Callable[[str], None]) -> Any:
    from needle.tools import mcp  # the SDK takes most of a second to load

    document = read_document(flags["tools"]) if flags["tools"] else []
    own = {tool.name for tool in declarations(document, Place(str(flags["tools"])))}
    servers = [server for given in flags["mcp"] for server in read_servers(given, warn)]
    return [{"tools": document}] * bool(flags["tools"]) + mcp.read_tools(servers, own, settings.timeout, warn)


def _warn_of(warnings: list[str], log: Log) -> None:
    for warning in warnings[:WARNINGS_SHOWN]:
        log.warn(warning)
    if warnings[WARNINGS_SHOWN:]:
        log.warn(f"and {len(warnings) - WARNINGS_SHOWN:,} more")


def _check(toolset: ToolSet, source: str, settings: Settings, log: Log) -> None:
    from needle.notation.grammar import check_grammars  # a server leaves llguidance to its worker

    check_grammars(toolset, source)
    _, cost, warnings = costs.assess(toolset, settings)
    _warn_of([f"{source}: {warning}" for warning in warnings], log)
    log.announce(f"needle: {source}: {cost}")
    log.drain(1)
    parameters = sum(len(tool.shape.fields or ()) for tool in toolset.tools.values())
    click.echo(f"{source}: OK, {_count(len(toolset.tools), 'tool')} with {_count(parameters, 'parameter')}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _mode(flags: dict[str, Any]) -> str:
    modes = [mode for mode in MODES if flags[mode] not in (None, False)]
    if "check" in modes:  # so that it can be added to any launch line
        modes = ["check"]
    if len(modes) != 1:
        raise UsageError("give one of --serve, --prompt, --check, --eval and --finetune; see --help")
    if not (flags["tools"] or flags["mcp"]) and modes[0] in ("prompt", "check"):
        raise UsageError(f"--{modes[0]} needs --tools FILE or --mcp COMMAND")
    if modes == ["prompt"] and not flags["prompt"].strip():
        raise UsageError("--prompt is empty")
    return modes[0]


def _finetune(flags: dict[str, Any], settings: Settings, cases: list[Case]) -> None:
    source: Path = flags["finetune"]
    names = (source.with_name(f"{source.stem}{f'-{n}' if n > 1 else ''}.gguf") for n in itertools.count(1))
    output: Path = flags["output"] or next(name for name in names if not os.path.lexists(name))
    if os.path.lexists(output):
        raise UsageError(f"--output: {output} exists already, and is never overwritten; choose another name")
    if not os.access(output.parent, os.W_OK):
        raise UsageError(f"cannot write in {output.parent}; choose another --output")
    if settings.model != Settings.model:
        raise UsageError("--finetune starts from needle's tuned model, so it takes no --model")
    if not importlib.util.find_spec("torch"):  # nor does any executable have it
        raise UsageError(
            "--finetune needs the tuning extra: run `uv run --extra tuning needle …` in a checkout"
        )
    from needle.tuning.finetune import finetune

    finetune(cases, settings, flags["epochs"], output)
    click.echo(f"Wrote {output}. Serve it with --model {output}")
