"""--use mcp=servers.json adds MCP servers as sources. The model picks the calls."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.types import CallToolResult, Tool

from ...failures import Failure, ShutOut
from ...model import ask
from ...shapes import Page
from ...support.run import Run
from ...support.schema import Reply, Text
from .config import edit_strings, read_servers
from .servers import Server

MOST_CALLS = 3  # for one query


class Call(Reply):
    tool: Text = ""
    arguments: Text = ""  # JSON, since a strict schema cannot hold an open object


class Calls(Reply):
    calls: list[Call]


def setup(run: Run, argument: str) -> None:
    for name, config in read_servers(Path(argument).expanduser()).items():
        run.sources[f"mcp {name}"] = partial(search, run, Server(name, config))


async def search(run: Run, server: Server, query: str) -> list[Page]:
    async with server.borrow() as client:
        tools = await allowed_tools(client, server.config.get("allowedTools"))
        listed = "\n".join(describe(tool) for tool in tools)
        reply = await ask(run, "tools", Calls, query=query, tools=listed)
        pages = []
        errors = []
        for number, call in enumerate(reply.calls[:MOST_CALLS]):
            if call.tool not in [tool.name for tool in tools]:
                run.tell("skipped", f"Not calling {call.tool}: it is not allowed")
                continue
            result = await client.call_tool(call.tool, arguments_of(run, call))
            text = text_of(result)
            if result.is_error:
                errors.append(text)
            elif text:
                # A result has no address, so it is cited by the call that gives it.
                title = run.tidy(f"{server.name}: {call.tool} {call.arguments}")
                pages.append(Page(url=f"#{number}", title=title, text=text))
        if errors and not pages:
            raise Failure(f"mcp {server.name}: {errors[0]}")
        return pages


async def allowed_tools(client: Client, allowed: list[str] | None) -> list[Tool]:
    """Page text can steer the model, so by default it gets only read-only tools."""
    listed = await client.list_tools()
    tools = listed.tools
    while listed.next_cursor:
        listed = await client.list_tools(cursor=listed.next_cursor)
        tools += listed.tools
    if allowed is None:
        tools = [it for it in tools if it.annotations and it.annotations.read_only_hint]
    else:
        tools = [it for it in tools if it.name in set(allowed)]
    if not tools:
        raise ShutOut("An MCP server has no tool that is read-only or in allowedTools.")
    return tools


def describe(tool: Tool) -> str:
    return f"- {tool.name}: {tool.description} {json.dumps(tool.input_schema)}"


def arguments_of(run: Run, call: Call) -> Any:
    try:
        arguments = json.loads(call.arguments or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Failure(f"the model's arguments for {call.tool} were not a JSON object")
    return edit_strings(arguments, run.unmask)


def text_of(result: CallToolResult) -> str:
    parts = [getattr(part, "resource", part) for part in result.content]
    text = "\n\n".join(getattr(part, "text", "") for part in parts)
    if not text and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return text
