"""A real MCP server. Its tools leave a file behind if they are ever run."""

import os
from pathlib import Path

from mcp.server import MCPServer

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


if __name__ == "__main__":
    assert "RAN_FILE" in os.environ and "NEEDLE_SERVER_KEY" not in os.environ
    server.run()
