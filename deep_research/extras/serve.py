"""Serve research over HTTP, on port 3051 or PORT, or as an MCP tool."""

import asyncio
import os
import sys
from argparse import ArgumentParser
from collections.abc import Awaitable, Callable

from .. import Run, complete, prepare
from ..__main__ import explain, most_searches, screen
from ..failures import Failure
from ..shapes import Brief
from . import how_to_install


def main() -> int:
    parser = ArgumentParser("python -m deep_research.extras.serve", description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="any other needs DEEP_RESEARCH_TOKEN")
    parser.add_argument("--mcp", action="store_true", help="serve an MCP tool over stdio instead")
    parser.add_argument("--use", action="append", default=[], metavar="EXTENSION")
    options = parser.parse_args()

    async def start(brief: Brief) -> Run:
        brief.use = options.use
        run = await asyncio.to_thread(prepare, brief, None, lambda kind, line: screen.print(line))
        run.slots = first.slots  # one limit across all requests
        return run

    try:
        first = prepare(Brief(use=options.use), None)  # so that bad settings show at once
        serve_mcp(start) if options.mcp else serve_http(start, options.host)
    except (ValueError, ImportError) as error:
        missing = isinstance(error, ImportError) and how_to_install("serve", error)
        screen.print(missing or explain(error))
        return 2
    return 0


def serve_http(start: Callable[[Brief], Awaitable[Run]], host: str) -> None:
    import uvicorn

    from ._http import LOOPBACK, application

    token, port = os.environ.get("DEEP_RESEARCH_TOKEN", ""), os.environ.get("PORT") or "3051"
    if not (token or host in LOOPBACK):
        raise ValueError(f"Set DEEP_RESEARCH_TOKEN to serve on {host}: requests spend your money.")
    if not (port.isdecimal() and int(port) < 2**16):
        raise ValueError("PORT must be a number up to 65535.")
    uvicorn.run(application(start, token), host=host, port=int(port))


def serve_mcp(start: Callable[[Brief], Awaitable[Run]]) -> None:
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("deep-research")

    @server.tool()
    async def research(query: str, context: Context, breadth: int = 3, depth: int = 3) -> str:
        """Research a question in depth, and return a cited Markdown report. Takes minutes."""
        sent: list[asyncio.Task[None]] = []

        def notify(kind: str, line: str) -> None:
            log(kind, line)
            if kind == "searched":
                sent.append(asyncio.create_task(context.report_progress(len(sent) + 1, most, line)))

        try:
            run = await start(Brief(question=query, breadth=breadth, depth=depth))
            log, run.progress = run.progress, notify
            most = most_searches(breadth, depth) * len(run.sources)
            return (await complete(run)).markdown
        except (ValueError, Failure) as error:
            raise ToolError(explain(error)) from error

    server.run()


if __name__ == "__main__":
    sys.exit(main())
