import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
import respx
from hypothesis import HealthCheck, settings
from standin import MODEL_KEY, SEARCH_KEY, Services

from deep_research import complete, passages, prepare
from deep_research.shapes import Brief

QUESTION = "How are tide tables made?"
SMALL = [QUESTION, "--breadth", "1", "--depth", "1"]
# The openai SDK has an HTTP stack of its own, which respx would otherwise let through.
respx.mocks.HTTPCoreMocker.add_targets("httpcore2._async.connection_pool.AsyncConnectionPool")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_room(tmp_path, monkeypatch):
    """An empty folder, none of the developer's settings, and no download of a vocabulary."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if re.match("(?i)OPENAI|FIRE|CUSTOM_MODEL|CONCURRENCY|CONTEXT_|REQUEST_|.*_PROXY", name):
            monkeypatch.delenv(name)
    monkeypatch.setattr(passages, "load_vocabulary", lambda: None)


@pytest.fixture
def mock(monkeypatch):
    """The stand-ins behind respx, at the real addresses. Waits are noted, not waited."""
    services = Services()
    services.waits, services.hosts, services.events = [], [], []

    async def answer(request):
        key = request.headers.get("authorization")
        services.hosts.append((request.url.host, key))
        status, body, headers = services.respond(json.loads(request.content), key)
        if status == "hang":
            await asyncio.Event().wait()
        if isinstance(body, str):
            return httpx.Response(status, html=body)
        headers = headers | {"content-type": "application/json"}
        return httpx.Response(status, text=json.dumps(body), headers=headers)

    async def wait(seconds):
        services.waits.append(seconds)

    def research(journal=None, question=QUESTION, **options):
        brief = Brief(question=question, **options)
        run = prepare(brief, journal, lambda *event: services.events.append(event))
        return asyncio.run(complete(run))

    services.research = research
    monkeypatch.setattr("deep_research.run.sleep", wait)
    monkeypatch.setenv("OPENAI_API_KEY", MODEL_KEY)
    monkeypatch.setenv("FIRECRAWL_API_KEY", SEARCH_KEY)
    with respx.mock(assert_all_called=False) as router:
        router.post(path__regex="/(v2/search|chat/completions)$").mock(side_effect=answer)
        yield services


@pytest.fixture
def live():
    """The stand-ins on loopback, and the program as a process of its own."""
    with Services() as services:
        services.env = dict(os.environ) | services.environment()

        def start(*arguments, module="deep_research"):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            command = [sys.executable, "-m", module, *arguments]
            return subprocess.Popen(command, env=services.env, encoding="utf-8", **pipes)

        def cli(*arguments, typed="", code=0):
            with start(*arguments) as process:
                try:
                    out, err = process.communicate(typed, timeout=120)
                finally:
                    process.kill()
            assert "Traceback" not in err
            assert process.returncode == code, err
            return out, err

        services.start, services.cli = start, cli
        yield services


def assert_cited(markdown, facts):
    """The report holds just these facts, each citing its own page, with the quote to check."""
    assert facts and set(re.findall(r"Fact (\d+)", markdown)) == facts
    for fact, n in re.findall(r"Fact (\d+).*?\[\[(\d+)\]\]", markdown):
        assert f"\n{n}. [Page {fact}][{n}]: “Gauge {fact} for" in markdown
        assert f"\n[{n}]: https://example.org/p{fact}#:~:text=Gauge%20{fact}%20for" in markdown


@contextmanager
def listening(start):
    """Start a process on a free port, and wait until it listens there."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with start(port) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
