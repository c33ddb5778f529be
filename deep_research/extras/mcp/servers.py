"""Connections to one MCP server. Starting one is slow, so a good one is used again."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ...failures import Failure
from ...support.proxies import is_loopback
from ...support.replies import Barred, classify

IDLE_SECONDS = 60


class Connection:
    """The SDK must close a client in the task that opened it, so each has a task."""

    def __init__(self, config: dict[str, Any]):
        self.ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self.holder = asyncio.create_task(self.hold(config))
        self.idle_timer: asyncio.TimerHandle | None = None

    async def hold(self, config: dict[str, Any]) -> None:
        async with AsyncExitStack() as stack:
            transport = await open_transport(config, stack)
            self.ready.set_result(await stack.enter_async_context(Client(transport)))
            await asyncio.Event().wait()  # until this task is cancelled

    async def client(self) -> Client:
        if self.idle_timer:
            self.idle_timer.cancel()
        either: list[asyncio.Future[Any]] = [self.holder, self.ready]
        await asyncio.wait(either, return_when="FIRST_COMPLETED")
        if not self.ready.done():
            self.holder.result()  # raises the reason why it did not start
        return self.ready.result()

    def is_open(self) -> bool:
        return not (self.holder.done() or self.holder.cancelling())

    def close_if_left_idle(self) -> None:
        loop = asyncio.get_running_loop()
        self.idle_timer = loop.call_later(IDLE_SECONDS, self.holder.cancel)

    async def close(self) -> None:
        self.holder.cancel()
        await asyncio.gather(self.holder, return_exceptions=True)


class Server:
    def __init__(self, name: str, config: dict[str, Any]):
        self.name = name
        self.config = config
        self.idle: list[Connection] = []

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Client]:
        """Lend a client to one search."""
        self.idle = [connection for connection in self.idle if connection.is_open()]
        connection = self.idle.pop() if self.idle else Connection(self.config)
        try:
            yield await connection.client()
        except BaseException as error:
            # After a timeout too, so that the next search gets one that is not hung.
            await connection.close()
            raise self.as_failure(error) from None
        connection.close_if_left_idle()
        self.idle.append(connection)

    def as_failure(self, error: BaseException) -> BaseException:
        while isinstance(error, ExceptionGroup):  # the SDK wraps its errors
            error = error.exceptions[0]
        if isinstance(error, httpx2.HTTPStatusError):  # its text may show a token
            return classify(error.response.status_code, "")
        if isinstance(error, FileNotFoundError | PermissionError):
            return Barred(f"the command {self.config['command']} could not be started")
        library = type(error).__module__.partition(".")[0]
        if library in ("mcp", "mcp_types", "anyio", "pydantic_core"):
            return Failure(f"mcp {self.name}: {str(error) or 'the connection closed'}")
        return error


async def open_transport(config: dict[str, Any], stack: AsyncExitStack) -> Any:
    url = config.get("url")
    if not url:
        # Its stderr would garble the display, and may echo secrets.
        quiet = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
        return stdio_client(StdioServerParameters.model_validate(config), quiet)

    def http_client(*_: Any, **__: Any) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=config.get("headers"),
            timeout=None,  # the run has its own
            trust_env=not is_loopback(url),
        )

    usual_type = "sse" if url.endswith("/sse") else "http"
    if config.get("type", usual_type) == "sse":
        return sse_client(url, httpx_client_factory=http_client)
    http = await stack.enter_async_context(http_client())
    return streamable_http_client(url, http_client=http)
