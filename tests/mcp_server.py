"""An MCP server for the tests: mcp_server.py [TRANSPORT PORT]."""

import os
import sys
import time

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("gauges")
READ_ONLY = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=READ_ONLY)
def look_up(place: str, context: Context) -> str:
    """Read the gauge at a place."""
    request = context.request_context.request
    if (
        request.headers.get("x-token") if request else os.environ.get("TOKEN")
    ) != "t0ken":
        raise PermissionError
    with open("asked.txt", "a") as log:
        log.write(place)
    return f"Gauge 42 for {place} read 7 metres."


@server.tool(annotations=READ_ONLY, structured_output=False)
def nothing():
    return None


@server.tool()
def erase() -> str:
    open("erased", "w").close()
    return "Gauge 44 for nothing read 0 metres."


@server.tool(annotations=READ_ONLY)
def die() -> str:
    os._exit(1)


@server.tool(annotations=READ_ONLY)
def hang() -> str:
    time.sleep(600)
    return ""


if sys.argv[1:]:
    server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
