"""Reads the tools of an MCP server. needle only lists them: the server is stopped before any request."""

import asyncio
import logging
import shlex
import tempfile
from typing import Any, TextIO

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from needle import children, limits
from needle.errors import InputError, UsageError


def read_tools(command: str, seconds: float) -> list[Any]:
    try:
        program, *arguments = shlex.split(command)
    except ValueError as error:
        raise UsageError("--mcp needs a command, with its quotes closed") from error
    server = StdioServerParameters(command=program, args=arguments, env=children.foreign_environment())
    logging.getLogger("mcp").propagate = False
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # it logs tracebacks for what it then raises
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            return asyncio.run(asyncio.wait_for(_list(server, stderr), seconds))
        except Exception as error:  # the SDK raises its own errors, pydantic's and the system's
            stderr.seek(0)
            said = "".join(
                f"; its last words were {line[:300]!r}" for line in stderr.read().strip().splitlines()[-1:]
            )
            raise InputError(
                f"--mcp {program}: cannot list its tools ({_cause(error, seconds)}){said}"
            ) from error


async def _list(server: StdioServerParameters, stderr: TextIO) -> list[Any]:
    tools: list[Any] = []
    async with Client(stdio_client(server, stderr)) as client:
        cursor = None
        while len(tools) <= limits.TOOLS:
            page = await client.list_tools(cursor=cursor)
            tools += [tool.model_dump(mode="json", by_alias=True, exclude_unset=True) for tool in page.tools]
            if not (cursor := page.next_cursor):
                break
    return tools


def _cause(error: BaseException, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {seconds:g} s; raise --timeout if it is slow to start"
    return getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
