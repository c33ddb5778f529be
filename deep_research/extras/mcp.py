"""--use mcp=servers.json adds MCP servers as sources. For each query, the model picks the calls."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client

from ..failures import Failure
from ..model import ask
from ..run import Run
from ..shapes import Page, Reply, Text
from ._servers import borrow, edit_strings, read_servers


class Call(Reply):
    tool: Text
    arguments: Text  # JSON, since a strict schema cannot hold an open object


class Calls(Reply):
    calls: list[Call]


def setup(run: Run, argument: str) -> None:
    for name, server in read_servers(Path(argument).expanduser()).items():
        run.sources[f"mcp {name}"] = partial(search, run, name, server, [])


async def search(run: Run, name: str, server: Any, idle: list[Any], query: str) -> list[Page]:
    async with borrow(server, idle) as client:
        tools = await allowed_tools(client, server.get("allowedTools"))
        async with run.slots["model"]:
            reply = await ask(run, "tools", Calls, query=query, tools="\n".join(tools.values()))
        pages, errors = [], []
        for n, call in enumerate(reply.calls[:3]):
            if call.tool not in tools:
                run.progress("skipped", run.tidy(f"Not calling {call.tool}: it is not allowed"))
                continue
            arguments = edit_strings(json.loads(call.arguments or "{}"), run.unmask)
            result = await client.call_tool(call.tool, arguments)
            parts = [getattr(part, "resource", part) for part in result.content]
            text = "\n\n".join(getattr(part, "text", "") for part in parts)
            if result.is_error:
                errors.append(text)
            elif text or result.structured_content is not None:
                text = text or json.dumps(result.structured_content, ensure_ascii=False)
                # A result has no address, so it is cited by the call that gives it.
                title = run.tidy(f"{name}: {call.tool} {call.arguments}")
                pages.append(Page(url=f"#{n}", title=title, text=text))
        if errors and not pages:
            raise Failure(errors[0])
        return pages


async def allowed_tools(client: Client, allowed: list[str] | None) -> dict[str, str]:
    """By name, as the model sees them. Page text can steer it, so the default is read-only."""
    listed = await client.list_tools()
    tools = listed.tools
    while listed.next_cursor:
        listed = await client.list_tools(cursor=listed.next_cursor)
        tools += listed.tools
    if allowed is None:
        allowed = [it.name for it in tools if it.annotations and it.annotations.read_only_hint]
    if not (tools := [tool for tool in tools if tool.name in set(allowed)]):
        raise Failure("it has no tool that is marked read-only or named in allowedTools")
    return {it.name: f"- {it.name}: {it.description} {json.dumps(it.input_schema)}" for it in tools}
