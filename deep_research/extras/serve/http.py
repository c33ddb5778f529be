"""The HTTP API of dzhng/deep-research, closed to web pages."""

import asyncio
import os
import secrets
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ...api import complete
from ...failures import Failure
from ...shapes import Report
from ...support.brief import Brief
from ...support.run import Run
from ...support.schema import explain
from .runs import Runs

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MODES = {"/api/research": "answer", "/api/generate-report": "report"}


def serve_http(runs: Runs, host: str) -> None:
    token = os.environ.get("DEEP_RESEARCH_TOKEN", "")
    port = os.environ.get("PORT") or "3051"
    if not (token or host in LOOPBACK):
        raise ValueError(
            f"Set DEEP_RESEARCH_TOKEN to serve on {host}: it spends money."
        )
    if not (port.isdecimal() and int(port) < 2**16):
        raise ValueError("PORT must be a number up to 65535.")
    routes = [
        Route(path, partial(respond, runs, token, mode), methods=["POST"])
        for path, mode in MODES.items()
    ]
    uvicorn.run(
        Starlette(routes=routes, max_body_size=64_000), host=host, port=int(port)
    )


async def respond(runs: Runs, token: str, mode: str, request: Request) -> JSONResponse:
    refusal = refuse(request, token)
    if refusal:
        return refusal
    try:
        run = await runs.start(brief_from(await request.json(), mode))
    except ValueError as problem:
        return error(400, explain(problem))
    try:
        report = await complete_unless_abandoned(run, request)
    except (Failure, asyncio.CancelledError) as problem:
        return error(500, str(problem) or "cancelled")

    text = report.answer if mode == "answer" else report.markdown
    reply = {
        "success": bool(text),
        mode: text,
        "learnings": [learning.claim for learning in report.learnings],
        "visitedUrls": run.journal.urls(),
        "missing": report.missing,
    }
    if not text:  # the learnings are paid for, so they go with the error
        reply["error"] = report.missing.get("write", "the answer was empty")
    return JSONResponse(reply, 200 if text else 500)


def brief_from(body: object, mode: str) -> Brief:
    if not (isinstance(body, dict) and isinstance(body.get("query"), str)):
        raise ValueError("query is required")
    return Brief(
        question=body["query"],
        breadth=body.get("breadth", 3),
        depth=body.get("depth", 3),
        mode=mode,
    )


async def complete_unless_abandoned(run: Run, request: Request) -> Report:
    work = asyncio.create_task(complete(run))
    # With the body read, all that can still arrive is the news that the client left.
    client_left = asyncio.ensure_future(request.receive())
    client_left.add_done_callback(lambda _: work.cancel())
    try:
        return await work
    finally:
        client_left.cancel()


def refuse(request: Request, token: str) -> JSONResponse | None:
    """A request spends the user's money, and any page in their browser can send one."""
    offered = request.headers.get("authorization", "").encode()
    if token and not secrets.compare_digest(offered, f"Bearer {token}".encode()):
        return error(401, "send the header Authorization: Bearer TOKEN")
    # A page can point its own name at 127.0.0.1, but that name is then the Host.
    if "origin" in request.headers or not (token or request.url.hostname in LOOPBACK):
        return error(403, "requests from web pages, or for another host, are refused")
    content_type = request.headers.get("content-type", "").partition(";")[0].strip()
    if content_type != "application/json":
        return error(415, "send Content-Type: application/json")
    return None


def error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)
