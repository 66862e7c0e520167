"""Real MCP servers. The greenhouse's tools leave a file behind if they are ever run."""

import json
import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import MCPServer, Server
from mcp.server.stdio import stdio_server
from starlette.responses import PlainTextResponse

server = MCPServer("greenhouse")


@server.tool()
def water_bed(bed: str, litres: int) -> str:
    """Water a plant bed."""
    Path(os.environ["RAN_FILE"]).touch()
    return "done"


@server.tool()
def open_vents(percent: int) -> str:
    """Open the roof vents."""
    Path(os.environ["RAN_FILE"]).touch()
    return "done"


def serve_http():
    """Prints its port. Under /locked it wants a key, and repeats a wrong one."""
    streamable, sse = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        path, chosen = scope.get("path", ""), streamable
        if path.startswith("/locked"):
            scope["path"] = path = path.removeprefix("/locked")
            if (key := dict(scope["headers"]).get(b"authorization", b"")) != b"Bearer right-key":
                return await PlainTextResponse(key, 401)(scope, receive, send)
        if path.startswith(("/sse", "/messages")):
            chosen = sse
        await chosen(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


async def serve_pages(pages):
    """`pages` maps a cursor, or "start", to names and the next cursor. With none, it offers no tools."""

    async def list_tools(_, params):
        cursor = "start" if params is None or params.cursor is None else params.cursor
        if cursor not in pages:
            raise MCPError(types.INVALID_PARAMS, f"no such page for {os.environ.get('PAGES_LOGIN')}")
        names, following = pages[cursor]
        about = f"{os.getcwd()} {os.environ.get('ZONE')}"
        tools = [types.Tool(name=name, description=about, input_schema={"type": "object"}) for name in names]
        return types.ListToolsResult(tools=tools, next_cursor=following)

    paged = Server("paged server", on_list_tools=list_tools if pages else None)
    async with stdio_server() as streams:
        await paged.run(*streams, paged.create_initialization_options())


if __name__ == "__main__" and sys.argv[1:] == ["http"]:
    serve_http()
elif __name__ == "__main__" and sys.argv[1:]:
    anyio.run(serve_pages, json.loads(sys.argv[1]))
elif __name__ == "__main__":
    assert "RAN_FILE" in os.environ and "NEEDLE_SERVER_KEY" not in os.environ
    server.run()
