import asyncio
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import respx
from hypothesis import HealthCheck, settings
from standin import MODEL_KEY, SEARCH_KEY, Services, encode

from deep_research import Brief, complete, prepare
from deep_research.cli.main import main
from deep_research.support import service, tokens
from deep_research.support.settings import NAMES

ROOT = Path(__file__).parents[1]
QUESTION = "How are tide tables made?"
SMALL = [QUESTION, "--breadth", "1", "--depth", "1"]
HANG = "hang", "", {}
# The openai SDK has an HTTP stack of its own, which respx would otherwise let through.
respx.mocks.HTTPCoreMocker.add_targets(
    "httpcore2._async.connection_pool.AsyncConnectionPool"
)
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_room(tmp_path, monkeypatch):
    """An empty folder, none of the developer's settings, and no vocabulary download."""
    monkeypatch.chdir(tmp_path)
    ours = {name for names in NAMES.values() for name in names}
    for name in list(os.environ):
        if name in ours or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(tokens, "load_vocabulary", lambda: None)
    yield
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@pytest.fixture
def mock(monkeypatch, capsys):
    """The stand-ins behind respx, at the real addresses. Waits are only noted."""
    services = Services()
    services.waits, services.hosts, services.events = [], [], []
    services.chats_under_way = services.most_chats = 0
    services.delay = 0

    async def answer(request):
        key = request.headers.get("authorization")
        services.hosts.append((request.url.host, key))
        sent = json.loads(request.content)
        is_chat = "messages" in sent
        services.chats_under_way += is_chat
        services.most_chats = max(services.most_chats, services.chats_under_way)
        try:
            await asyncio.sleep(services.delay)
            status, body, headers = services.respond(sent, key)
            if status == "hang":
                await asyncio.Event().wait()
        finally:
            services.chats_under_way -= is_chat
        content_type, text = encode(sent, status, body)
        headers = headers | {"content-type": content_type}
        return httpx.Response(status, text=text, headers=headers)

    async def wait(seconds):
        services.waits.append(seconds)

    def new_run(journal=None, question=QUESTION, **options):
        brief = Brief(question=question, **options)
        return prepare(brief, journal, lambda *event: services.events.append(event))

    def research(journal=None, question=QUESTION, **options):
        return asyncio.run(complete(new_run(journal, question, **options)))

    def cli(*arguments, typed="", code=0):
        data = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
        capsys.readouterr()
        returned = main(list(arguments))
        out, err = capsys.readouterr()
        assert returned == code, err
        return out, err

    services.new_run, services.research, services.cli = new_run, research, cli
    monkeypatch.setattr(service, "sleep", wait)
    monkeypatch.setattr(
        service, "monotonic", lambda: time.monotonic() + sum(services.waits)
    )
    monkeypatch.setenv("OPENAI_API_KEY", MODEL_KEY)
    monkeypatch.setenv("FIRECRAWL_API_KEY", SEARCH_KEY)
    with respx.mock(assert_all_called=False) as router:
        paths = "/(v2/search|v2/scrape|chat/completions)$"
        router.post(path__regex=paths).mock(side_effect=answer)
        router.route(host="127.0.0.1").pass_through()  # servers that a test starts
        yield services


@pytest.fixture
def live():
    """The stand-ins on loopback, and the program as a process of its own."""
    with Services() as services:
        services.env = dict(os.environ) | services.environment()

        def start(*arguments, module="deep_research", **options):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            command = [sys.executable, "-m", module, *arguments]
            options = pipes | options
            return subprocess.Popen(
                command, env=services.env, encoding="utf-8", **options
            )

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


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def chat(content, finish="stop", **usage):
    choice = {"finish_reason": finish, "message": {"content": content}}
    return 200, {"choices": [choice], "usage": usage}, {}


def assert_cited(markdown, facts):
    """The report holds just these facts, each citing its own page and its quote."""
    assert facts and set(re.findall(r"Fact (\d+)", markdown)) == facts
    for fact, n in re.findall(r"Fact (\d+).*?\[\[(\d+)\]\]", markdown):
        assert (
            f"**[Page {fact}][{n}]** · example.org\n\n- [[{n}]] “Gauge {fact} "
            in markdown
        )
        assert (
            f"\n[{n}]: https://example.org/p{fact}#:~:text=Gauge%20{fact}%20"
            in markdown
        )


def assert_complete(mock, **options):
    report = mock.research(**options)
    assert not report.missing
    assert_cited(report.markdown, mock.facts)
    assert len(mock.facts) == 3 * report.usage["searches"]
    return report


def wait_until(happened):
    deadline = time.monotonic() + 60
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def listening(start):
    """Start a process on a free port, and wait until it listens there."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_up():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with start(port) as process:
        try:
            wait_until(lambda: is_up() or process.poll() is not None)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
