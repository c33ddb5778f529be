import asyncio
import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import httpx
from conftest import QUESTION, assert_cited, listening, wait_until
from mcp import Client, StdioServerParameters
from standin import error

from deep_research import Brief
from deep_research.extras.serve.runs import Runs

SERVE = "deep_research.extras.serve"
BODY = {"query": QUESTION, "breadth": 2, "depth": 1}


def serving(live, **settings):
    def start(port):
        live.env |= settings | {"PORT": str(port)}
        return live.start(module=SERVE)

    return listening(start)


def test_both_routes_at_once_share_one_search_limit(live):
    live.pace = 0.02
    with serving(live, CONCURRENCY_LIMIT="1") as url, ThreadPoolExecutor() as pool:
        answer, report = pool.map(
            lambda path: httpx.post(f"{url}/api/{path}", json=BODY, timeout=60).json(),
            ["research", "generate-report"],
        )
    assert (answer["success"], answer["answer"]) == (True, "Harmonics")
    assert (len(answer["learnings"]), len(answer["visitedUrls"])) == (6, 10)
    assert report["report"].count("is written up") > 6 and live.peak == 1


def test_requests_share_the_models_limit_too(mock):
    runs = Runs([])
    first, second = (asyncio.run(runs.start(Brief(question=QUESTION))) for _ in "12")
    assert first.model().slots is second.model().slots


def test_bad_requests_and_web_pages_are_refused(live):
    with serving(live) as url:
        for status, request in [
            (400, {"json": {}}),
            (400, {"json": []}),
            (400, {"json": BODY | {"breadth": 99}}),
            (400, {"json": BODY | {"breadth": 20, "depth": 6}}),
            (400, {"content": "{", "headers": {"content-type": "application/json"}}),
            (403, {"json": BODY, "headers": {"origin": "https://evil.example"}}),
            (403, {"json": BODY, "headers": {"host": "evil.example"}}),
            (415, {"json": BODY, "headers": {"content-type": "text/plain"}}),
            (413, {"json": BODY | {"padding": "x" * 70_000}}),
        ]:
            reply = httpx.post(f"{url}/api/research", **request)
            assert reply.status_code == status and (
                status == 413 or reply.json()["error"]
            )
            assert "access-control-allow-origin" not in reply.headers
    assert not live.calls


def test_another_address_needs_a_token_and_a_token_is_checked(live):
    with live.start("--host", "127.0.0.2", module=SERVE) as process:
        assert "DEEP_RESEARCH_TOKEN" in process.communicate(timeout=60)[1]
    with serving(live, DEEP_RESEARCH_TOKEN="t0ken") as url:
        for token, status in ("wrong", 401), ("t0ken", 200):
            headers = {"authorization": f"Bearer {token}"}
            reply = httpx.post(
                f"{url}/api/research", json=BODY, headers=headers, timeout=60
            )
            assert reply.status_code == status


def test_an_answer_that_could_not_be_written_is_no_success(live):
    live.intercept = lambda call: call.kind == "answer" and error(402, "No credit")
    with serving(live) as url:
        reply = httpx.post(f"{url}/api/research", json=BODY, timeout=60)
    body = reply.json()
    assert (reply.status_code, body["success"], len(body["learnings"])) == (
        500,
        False,
        6,
    )
    assert "No credit" in body["error"]


def test_work_stops_when_the_client_leaves(live):
    left = threading.Event()
    live.intercept = lambda call: call.kind == "search" and left.wait(60) and None
    with serving(live) as url:
        client = HTTPConnection(url.removeprefix("http://"))
        headers = {"content-type": "application/json"}
        client.request("POST", "/api/research", json.dumps(BODY), headers)
        wait_until(lambda: live.of("search"))
        client.close()
        time.sleep(0.3)
        left.set()
        time.sleep(0.3)
    assert live.of("plan") and not live.of("read")


def test_research_as_an_mcp_tool_reports_progress(live):
    seen = []

    async def note(done, total, message):
        seen.append((done, total))

    async def call():
        arguments = ["-m", SERVE, "--mcp"]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, env=live.env
        )
        async with Client(server) as client:
            return await client.call_tool("research", BODY, progress_callback=note)

    assert_cited(asyncio.run(call()).content[0].text, live.facts)
    assert seen == [(1, 2), (2, 2)]
