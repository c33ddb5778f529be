"""For the mcp extension: read an mcpServers file, and connect to the servers that it describes."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from dotenv import dotenv_values
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..failures import Failure

IDLE_SECONDS = 60


def read_servers(path: Path) -> dict[str, dict[str, Any]]:
    listed = json.loads(path.read_bytes()).get("mcpServers", {})
    servers = {name: it for name, it in listed.items() if not it.get("disabled")}
    if not (servers and all(it.get("command") or it.get("url") for it in servers.values())):
        raise ValueError(f"{path} must have mcpServers, each with a command or a url")
    return {name: edit_strings(server, expand) for name, server in servers.items()}


def edit_strings(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: edit_strings(item, edit) for key, item in value.items()}
    if isinstance(value, list):
        return [edit_strings(item, edit) for item in value]
    return edit(value) if isinstance(value, str) else value


def expand(text: str) -> str:
    def look_up(found: re.Match[str]) -> str:
        known = {**dotenv_values(".env"), **dotenv_values(".env.local"), **os.environ}
        if (value := known.get(found[1]) or found[2]) is None:
            raise ValueError(f"{found[1]} is not set")
        return value

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", look_up, text)


@asynccontextmanager
async def connect(server: dict[str, Any]) -> AsyncIterator[Client]:
    url, headers = server.get("url", ""), server.get("headers")
    try:
        async with AsyncExitStack() as stack:
            if not url:  # its stderr would garble the display, and may echo secrets
                quiet = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
                transport = stdio_client(StdioServerParameters.model_validate(server), quiet)
            elif server.get("type", "sse" if url.endswith("/sse") else "http") == "sse":
                transport = sse_client(url, headers)
            else:
                http = httpx2.AsyncClient(headers=headers, timeout=None)  # the run has its own
                await stack.enter_async_context(http)
                transport = streamable_http_client(url, http_client=http)
            yield await stack.enter_async_context(Client(transport))
    except Exception as error:
        while isinstance(error, ExceptionGroup):  # the SDK wraps every error, ours too
            error = error.exceptions[0]
        if isinstance(error, httpx2.HTTPStatusError):  # its text has the URL, and so maybe a token
            raise Failure(f"HTTP {error.response.status_code}") from None
        if isinstance(error, FileNotFoundError):
            raise Failure(f"the command {server['command']} was not found") from None
        raise error from None


@asynccontextmanager
async def borrow(server: dict[str, Any], idle: list[Any]) -> AsyncIterator[Client]:
    """Lend a connection to one search. Starting a server is slow, so a good one is used again."""

    async def hold() -> None:  # the SDK must close a connection in the task that opened it
        async with connect(server) as client:
            ready.set_result(client)
            await asyncio.Event().wait()

    loop = asyncio.get_running_loop()
    idle[:] = [it for it in idle if not (it[0].done() or it[0].cancelling())]
    if idle:
        holder, ready, closing = idle.pop()
        closing.cancel()
    else:
        holder, ready = loop.create_task(hold()), loop.create_future()
    try:
        await asyncio.wait([holder, ready], return_when=asyncio.FIRST_COMPLETED)
        yield (ready if ready.done() else holder).result()  # or the reason why it did not start
    except BaseException:  # a timeout too: the next search gets a server that is not hung
        holder.cancel()
        await asyncio.gather(holder, return_exceptions=True)
        raise
    idle.append((holder, ready, loop.call_later(IDLE_SECONDS, holder.cancel)))
