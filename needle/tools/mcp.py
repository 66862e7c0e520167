"""Reads the tools of MCP servers. needle only lists them: each server is left before any request."""

import asyncio
import collections
import contextlib
import itertools
import logging
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, METHOD_NOT_FOUND, REQUEST_TIMEOUT

from needle import children, limits
from needle.errors import InputError
from needle.tools.mcp_secrets import redact
from needle.tools.mcp_servers import Server
from needle.tools.place import show

Tools = dict[str, dict[str, Any]]  # by name
Warn = Callable[[str], None]


def read_tools(servers: list[Server], own: set[str], seconds: float, warn: Warn) -> list[Any]:
    """A name that two servers have, or that is among the app's `own`, becomes `server__name`."""
    logging.getLogger("mcp").propagate = False
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # it logs tracebacks for what it then raises
    listings = [_read(server, seconds, warn) for server in servers]
    uses = collections.Counter(itertools.chain(own, *(tools for _, tools in listings)))
    prefixes: set[str] = set()
    for server, (title, tools) in zip(servers, listings, strict=True):
        shared = [name for name in tools if uses[name] > 1]
        stem = re.sub(r"[^\w-]+|__+", "-", server.name or title).strip("_-") or "server"
        numbered = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        prefix = next(p for p in numbered if p not in prefixes and not any(uses[f"{p}__{n}"] for n in shared))
        prefixes.add(prefix)
        for name in shared:
            tools[name]["name"] = f"{prefix}__{name}"
        if shared:
            renamed = ", ".join(show(tools[name]["name"]) for name in shared)
            warn(f"{server.label}: its tools whose names are shared are served as {renamed}")
    return [tool for _, tools in listings for tool in tools.values()]


def _read(server: Server, seconds: float, warn: Warn) -> tuple[str, Tools]:
    """The name that the server gives itself, and its tools."""

    async def read() -> tuple[str, Tools]:
        async with asyncio.timeout(seconds), _connect(server, stderr, statuses) as client:
            tools = await _list(client, lambda problem: warn(f"{server.label}: {problem}"))
            return client.server_info.name if client.server_info else "", tools

    statuses = [200]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            return asyncio.run(read())
        except Exception as error:  # the SDK raises its own errors, pydantic's and the system's
            cause = _cause(error, server, statuses[-1], seconds)
            stderr.seek(0)
            said = "".join(
                f"; its last words were {redact(line, server)[:300]!r}"
                for line in stderr.read().strip().splitlines()[-1:]
            )
            advice = '; to go without it, add "disabled": true' * bool(server.name)
            raise InputError(f"{server.label}: cannot list its tools ({cause}){said}{advice}") from None


@contextlib.asynccontextmanager
async def _connect(server: Server, stderr: TextIO, statuses: list[int]) -> AsyncIterator[Client]:
    async def note(response: httpx2.Response) -> None:  # the SDK's errors leave the status out
        if server.is_sse or response.request.method == "POST":
            statuses.append(response.status_code)

    def http(*_: Any, **__: Any) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(headers=server.headers, timeout=None, event_hooks={"response": [note]})

    async with contextlib.AsyncExitStack() as stack:
        size = limits.FILE_BYTES
        if server.is_sse:
            transport = sse_client(server.url, httpx_client_factory=http, max_sse_event_size=size)
        elif server.url:
            session = await stack.enter_async_context(http())
            transport = streamable_http_client(server.url, http_client=session, max_sse_event_size=size)
        else:
            (program, *arguments), env = server.command, children.foreign_environment() | server.env
            process = StdioServerParameters(command=program, args=arguments, env=env, cwd=server.cwd)
            transport = stdio_client(process, stderr)
        yield await stack.enter_async_context(Client(transport, cache=None))


async def _list(client: Client, warn: Warn) -> Tools:
    tools: Tools = {}
    cursor: str | None = None
    followed = set()
    while len(tools) <= limits.TOOLS:
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor == "" and error.code not in (CONNECTION_CLOSED, REQUEST_TIMEOUT):
                warn("it refused the empty cursor that it gave, so that is taken as the end of its list")
            elif cursor is not None or client.server_capabilities.tools or error.code != METHOD_NOT_FOUND:
                raise
            break
        known = len(tools)
        for tool in page.tools:
            fields = tool.model_dump(mode="json", by_alias=True, exclude_unset=True)
            if tools.setdefault(tool.name, fields) != fields:
                raise ValueError(f"it has two tools called {show(tool.name)}")
        if cursor == "" and page.tools and len(tools) == known:  # it took the empty cursor for none
            break
        if (cursor := page.next_cursor) is None:
            break
        if cursor in followed and len(tools) == known:
            if cursor:  # some servers end every list with an empty one
                warn(f"it repeats a cursor, so its list ends after {len(tools):,} tools; it may have more")
            break
        followed.add(cursor)
    if not tools:
        warn("it has no tools")
    return tools


def _cause(error: BaseException, server: Server, status: int, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {seconds:g} s; raise --timeout if it is slow to start"
    if status in (401, 403):
        return f'HTTP {status}; it needs a valid key under "headers" in an mcpServers file'
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if server.name and getattr(error, "filename", None):
        text += f": {server.command[0]}"
    return f"HTTP {status}: " * (status >= 300) + redact(text, server).partition("\n")[0][:300]
