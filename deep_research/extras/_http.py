"""For the serve extension: the HTTP API of dzhng/deep-research, closed to web pages."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from .. import Run, complete
from ..__main__ import explain
from ..failures import Failure
from ..shapes import Brief

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def application(start: Callable[[Brief], Awaitable[Run]], token: str) -> Starlette:
    async def respond(mode: str, request: Request) -> JSONResponse:
        if refusal := refuse(request, token):
            return JSONResponse({"error": refusal[1]}, refusal[0])
        try:
            body = await request.json()
            if not (isinstance(body, dict) and isinstance(body.get("query"), str)):
                raise ValueError("query is required")
            size = {name: body.get(name, 3) for name in ("breadth", "depth")}
            run = await start(Brief(question=body["query"], mode=mode, **size))
        except ValueError as error:
            return JSONResponse({"error": explain(error)}, 400)
        # With the body read, all that can still arrive is the news that the client has left.
        work, left = asyncio.create_task(complete(run)), asyncio.ensure_future(request.receive())
        left.add_done_callback(lambda _: work.cancel())
        try:
            report = await work
        except (Failure, asyncio.CancelledError) as error:
            return JSONResponse({"error": str(error) or "cancelled"}, 500)
        finally:
            left.cancel()
        urls = [page.url for step in run.steps.values() for page in step.passages]
        reply = {
            "success": True,
            mode: report.answer if mode == "answer" else report.markdown,
            "learnings": [learning.claim for learning in report.learnings],
            "visitedUrls": list(dict.fromkeys(urls)),
            "missing": report.missing,
        }
        return JSONResponse(reply)

    paths = {"/api/research": "answer", "/api/generate-report": "report"}
    routes = [Route(path, partial(respond, mode), methods=["POST"]) for path, mode in paths.items()]
    return Starlette(routes=routes, max_body_size=64_000)


def refuse(request: Request, token: str) -> tuple[int, str] | None:
    """A request spends the user's money, and any page in their browser can try to send one."""
    offered = request.headers.get("authorization", "").encode()
    if token and not secrets.compare_digest(offered, f"Bearer {token}".encode()):
        return 401, "send the header Authorization: Bearer TOKEN"
    # A page can point its own name at 127.0.0.1, but then that name is in the Host header.
    if "origin" in request.headers or not (token or request.url.hostname in LOOPBACK):
        return 403, "requests from web pages, or for another host, are refused"
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return 415, "send Content-Type: application/json"
    return None
