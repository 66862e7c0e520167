"""The flags, and the checks that turn them into settings."""

import math
import os
import re
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from needle import config, strictjson
from needle.config import Settings
from needle.errors import InputError, ModelError, UsageError
from needle.model.catalogue import RECIPES
from needle.server.http.guards import is_loopback

STOCK_CACTS = ("needle2.cact", "needle3.cact")
FILE = click.Path(path_type=Path, readable=False)
SECONDS = click.FloatRange(0, 86_400, min_open=True)


class Command(click.types.StringParamType):
    name = "command"
    envvar_list_splitter = "\n"  # a command has spaces of its own


def _flag(name: str, text: str, variable: str = "", **details: Any) -> click.Option:
    variable = variable or "NEEDLE_" + name.removeprefix("--").replace("-", "_").upper()
    return click.Option([name], help=text, envvar=variable, show_default=True, **details)


FLAGS: list[click.Parameter] = [
    _flag("--serve", "Serve POST /complete.", is_flag=True),
    _flag("--prompt", "Print the reply to this request and exit."),
    _flag("--check", "Check the tools file and exit; needs no model.", is_flag=True),
    _flag("--eval", "Score a file of cases and list the misses.", type=FILE),
    _flag("--finetune", "Train on a file of cases and write a GGUF.", type=FILE),
    _flag("--tools", "The tools file.", type=FILE),
    _flag(
        "--mcp",
        "Take tools from MCP servers: a command, a URL or an mcpServers file; may be repeated.",
        multiple=True,
        type=Command(),
        metavar="SERVER",
    ),
    _flag("--system", "A text file of facts or instructions.", type=FILE),
    _flag("--forced", 'Always choose a tool, never "none fits".', is_flag=True),
    _flag(
        "--min-confidence",
        "Ask before making calls of less confidence; 0 never asks.",
        type=click.FloatRange(0, 1),
    ),
    _flag("--fallback", "An OpenAI-compatible server for what needle is unsure of.", metavar="URL"),
    _flag("--fallback-model", "The model to ask the fallback for.", metavar="NAME"),
    _flag("--fallback-key", "The fallback's bearer key.", metavar="KEY"),
    _flag("--model", "tuned, stock, or the path of a GGUF.", default=Settings.model),
    _flag(
        "--device",
        "Where the model runs.",
        type=click.Choice(["auto", "cpu", "cuda", "vulkan", "metal"]),
        default="auto",
    ),
    _flag("--threads", "CPU threads; by default, the usable cores.", type=click.IntRange(1, 512)),
    _flag("--no-kernel", "Run needle's model with llama.cpp, where its own kernel could.", is_flag=True),
    _flag(
        "--context",
        "Tokens of tools, conversation and answer.",
        type=click.IntRange(128, 2**20),
        default=Settings.context,
    ),
    _flag(
        "--max", "New tokens for each request, at most.", type=click.IntRange(1), default=Settings.max_tokens
    ),
    _flag(
        "--timeout", "Seconds for each request, queueing included.", type=SECONDS, default=Settings.timeout
    ),
    _flag(
        "--stall-timeout",
        "Seconds without progress after which the worker is replaced.",
        type=SECONDS,
        default=Settings.stall_timeout,
    ),
    _flag("--cache-dir", "Where built models and evaluated tools are kept.", type=FILE),
    _flag(
        "--cache-limit",
        "MiB of evaluated tools to keep in the cache, at most.",
        type=click.IntRange(0),
        default=Settings.cache_limit // 2**20,
    ),
    _flag("--host", "The address to listen on; beyond loopback it needs --api-key.", default=Settings.host),
    _flag("--port", "0 picks a free one.", type=click.IntRange(0, 65535), default=Settings.port),
    _flag("--api-key", "Require this bearer key.", "NEEDLE_SERVER_KEY"),
    _flag("--allow-origin", "Let pages from this origin call; may be repeated.", multiple=True),
    _flag("--stateful", "Keep one conversation for requests without a session.", is_flag=True),
    _flag("--parent-pid", "Exit when this process ends.", type=click.IntRange(1, 2**31 - 1)),
    _flag("--log-file", "Append the log here instead of to stderr.", type=FILE),
    _flag("--log-text", "Log requests' text and their calls too.", is_flag=True),
    _flag("--log-json", "Write the log as JSON lines.", is_flag=True),
    _flag(
        "--completion",
        "Print the completion script for this shell.",
        type=click.Choice(["bash", "zsh", "fish"]),
    ),
    _flag("--output", "Where --finetune writes; by default, beside the cases.", type=FILE),
    _flag("--epochs", "Passes of --finetune over the cases.", type=click.IntRange(1, 100), default=3),
    _flag("--tool-index", "Where a large catalogue's index is kept; by default, in the cache.", type=FILE),
    _flag("--depth", "Accepted for Cactus Needle's launch lines; no effect.", type=int),
    _flag("--fail-input-overflow", "Always on: input is never cut.", is_flag=True),
]


def read_settings(flags: dict[str, Any], warn: Callable[[str], None]) -> Settings:
    for name in ("timeout", "stall_timeout"):
        if math.isnan(flags[name]):
            raise UsageError(f"--{name.replace('_', '-')} must be a number of seconds")
    if math.isnan(flags["min_confidence"] or 0):
        raise UsageError("--min-confidence must be a number from 0 to 1")
    for name in ("api_key", "fallback_key"):
        if flags[name] is not None and not re.fullmatch(r"[!-~]+", flags[name]):
            raise UsageError(
                f"--{name.replace('_', '-')} must be printable ASCII without spaces, and not empty"
            )
    if flags["fallback"] is None and (flags["fallback_model"] or flags["fallback_key"]):
        raise UsageError("--fallback-model and --fallback-key need --fallback URL")
    if flags["serve"] and not flags["api_key"] and not is_loopback(flags["host"]):
        raise UsageError(f"--host {flags['host']} is open to other machines, so it needs --api-key")
    if flags["depth"] is not None:
        warn("--depth has no effect")
    cores = config.usable_cores()
    if (flags["threads"] or 0) > cores:
        warn(f"--threads {flags['threads']} is more than the {cores} usable cores, which can be far slower")
    as_given = (
        *("device", "context", "forced", "timeout", "stall_timeout", "host", "port", "api_key", "stateful"),
        *(
            "parent_pid",
            "log_file",
            "log_text",
            "tool_index",
            "min_confidence",
            "fallback_model",
            "fallback_key",
        ),
    )
    return Settings(
        model=_model(flags["model"], warn, must_exist=not flags["check"]),
        cache_dir=flags["cache_dir"] or config.default_cache_dir(),
        cache_limit=flags["cache_limit"] * 2**20,
        threads=flags["threads"] or cores,
        max_tokens=flags["max"],
        system=_system(flags["system"]) if flags["system"] else "",
        allow_origins=tuple(map(_origin, flags["allow_origin"])),
        **{name: flags[name] for name in as_given},
        fallback=None if flags["fallback"] is None else _base_url(flags["fallback"]),
        kernel=not flags["no_kernel"],
    )


def _system(path: Path) -> str:
    from needle.values.clock import read_clock  # most launches have no system text

    text = strictjson.read_text(path).replace("\r\n", "\n")
    try:
        read_clock(text.strip())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return text


def _model(name: str, warn: Callable[[str], None], must_exist: bool) -> str:
    if Path(name).name in STOCK_CACTS:
        warn(f"{name} is Cactus Needle's stock model; using needle's own")
        return Settings.model
    if name.lower().endswith(".cact"):
        raise ModelError(
            f"{name} is a Cactus model, which needle cannot load; make a GGUF from your cases with --finetune"
        )
    if must_exist and name not in RECIPES and not os.path.isfile(name):
        raise ModelError(f"--model: there is no file {name}; give a GGUF, or one of: {', '.join(RECIPES)}")
    return name


def _base_url(text: str) -> str:
    """A bare address stands for its /v1. The text is never quoted back, since it may hold a password."""
    problem = UsageError(
        "--fallback must be a URL such as http://127.0.0.1:11434/v1; a key goes in --fallback-key"
    )
    try:
        url = urllib.parse.urlsplit(text.strip())
        is_plain = url.port != 0 and not (url.query or url.fragment or "@" in url.netloc)
    except ValueError:
        raise problem from None
    if (
        url.scheme not in ("http", "https")
        or not url.hostname
        or not is_plain
        or re.search(r"[^!-~]", url.geturl())
    ):
        raise problem
    return url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1").geturl()


def _origin(text: str) -> str:
    origin = text.lower().rstrip("/") if text != "file://" else text
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]*|null", origin):
        raise UsageError(
            f"--allow-origin {text}: write an origin such as http://localhost:5173 or tauri://localhost"
        )
    return origin
