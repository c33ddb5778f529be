"""Research as an MCP tool, over stdio."""

import asyncio

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ...api import complete
from ...failures import Failure
from ...support.brief import Brief
from ...support.run import Run
from ...support.schema import explain
from .runs import Runs


def serve_tool(runs: Runs) -> None:
    server = MCPServer("deep-research")

    @server.tool()
    async def research(
        query: str, context: Context, breadth: int = 3, depth: int = 3
    ) -> str:
        """Research a question in depth, and return a cited report. Takes minutes."""
        try:
            run = await runs.start(Brief(question=query, breadth=breadth, depth=depth))
            report_progress(run, context)
            report = await complete(run)
        except (ValueError, Failure) as error:
            raise ToolError(explain(error)) from error
        return report.markdown

    server.run()


def report_progress(run: Run, context: Context) -> None:
    log = run.progress
    sent: list[asyncio.Task[None]] = []  # kept, or the loop could drop them unsent

    def log_and_send(kind: str, line: str) -> None:
        log(kind, line)
        if kind == "searched":
            sending = context.report_progress(len(sent) + 1, run.most_searches(), line)
            sent.append(asyncio.create_task(sending))

    run.progress = log_and_send
