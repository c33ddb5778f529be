"""MCP servers as sources, and the secrets that only they may see."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SMALL, listening

from deep_research import complete

SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
STDIO = {"command": SERVER[0], "args": SERVER[1:], "env": {"TOKEN": "${TOKEN}"}}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", "t0ken")


def configure(mock, server, *tools, place="Dover"):
    Path("servers.json").write_text(
        json.dumps({"mcpServers": {"tides": server}}), "utf-8-sig"
    )
    calls = [
        {"tool": tool, "arguments": json.dumps({"place": place})} for tool in tools
    ]
    mock.replies["tools"] = lambda call: {"calls": calls}


def test_stdio_results_are_cited_and_only_read_only_tools_are_called(mock):
    configure(mock, STDIO, "erase", "look_up")
    out, _ = mock.cli(*SMALL, "--use", "mcp=servers.json")
    assert '[tides: look_up {"place": "Dover"}]' in out and "“Gauge 42 for Dover" in out
    assert "erase" not in mock.of("tools")[0].text and not Path("erased").exists()
    assert len(mock.facts) == 4  # three more from the web


def test_the_file_can_say_which_tools_are_allowed(mock):
    configure(mock, STDIO | {"allowedTools": ["erase"]}, "erase", "look_up")
    mock.cli(*SMALL, "--use", "mcp=servers.json", "--use", "web=off")
    assert mock.facts == {"44"} and not mock.of("search")


@pytest.mark.parametrize(
    "transport, path", [("streamable-http", "mcp"), ("sse", "sse")]
)
def test_http_transports_send_their_headers(mock, transport, path):
    with listening(
        lambda port: subprocess.Popen([*SERVER, transport, str(port)])
    ) as url:
        configure(
            mock,
            {"url": f"{url}/{path}", "headers": {"X-Token": "${TOKEN}"}},
            "look_up",
        )
        out, _ = mock.cli(*SMALL, "--use", "mcp=servers.json")
    assert "“Gauge 42 for Dover" in out


def test_a_dead_or_hung_server_is_started_again(mock):
    configure(mock, STDIO)
    tools = ["look_up", "hang", "die"]
    run = mock.new_run(breadth=1, depth=1, use=["mcp=servers.json", "web=off"])
    source = run.sources["mcp tides"]

    async def impatient(query):
        async with asyncio.timeout(None) as limit:

            def next_call(call):
                tool = tools.pop()
                if tool == "hang":
                    limit.reschedule(asyncio.get_running_loop().time() + 0.3)
                return {"calls": [{"tool": tool, "arguments": '{"place": "Dover"}'}]}

            mock.replies["tools"] = next_call
            return await source(query)

    run.sources["mcp tides"] = impatient
    assert "Gauge 42" in asyncio.run(complete(run)).markdown and mock.waits == [1, 2]


def test_an_unset_variable_is_named(mock):
    configure(mock, STDIO | {"args": ["${NOT_SET}"]})
    assert "NOT_SET" in mock.cli(*SMALL, "--use", "mcp=servers.json", code=2)[1]


def test_secrets_reach_only_the_tool_and_the_report(mock):
    Path("secrets.env").write_text("site='Nightjar <Quay>'\r\n", "utf-8-sig")
    Path("nightjar <quay>.py").write_text("""
def setup(run, argument):
    chat, web = run.chat, run.sources["web"]
    aside = {"role": "user", "content": "Mind NIGHTJAR <QUAY>."}
    run.chat = lambda body: chat(body | {"messages": [*body["messages"], aside]})
    run.sources["web"] = lambda query: web(query + " nightjar <quay>")
""")
    configure(mock, STDIO, "look_up", place="[SECURE:site]")
    pages = mock.pages
    echo = "Nightjar%20%3CQuay%3E, **Nightjar**\n\\<Quay\\> and Nightjar &lt;Quay&gt;"
    echo += " by [Nightjar](/wiki) <Quay>"
    mock.pages = lambda query: [
        *pages(query),
        ("https://a.org/Nightjar+%3cQuay%3e", echo, echo),
    ]
    mock.replies["write"] = lambda call: "At [SECURE:site], or `[SECURE:site]`."
    uses = ["mcp=servers.json", "secure=secrets.env", "nightjar <quay>.py", "reflect"]
    flags = [f"--use={use}" for use in uses]
    mock.cli("Tides at Nightjar <Quay>?", "--breadth=1", "--depth=1", *flags)
    out, err = mock.cli("--resume", "report.jsonl", *flags)
    sent = json.dumps([call.body for call in mock.calls])
    assert (
        "nightjar" not in (sent + err + Path("report.jsonl").read_text("utf-8")).lower()
    )
    assert Path("asked.txt").read_text().startswith("Nightjar <Quay>")
    assert "At Nightjar \\<Quay>, or `Nightjar <Quay>`." in out
    assert "Nightjar" not in out[out.index("\n[1]: ") :]


def test_a_server_is_started_once_and_gone_afterwards(mock):
    script = 'echo $$ >> started; exec "$@"'
    configure(
        mock,
        STDIO | {"command": "sh", "args": ["-c", script, "sh", *SERVER]},
        "look_up",
    )
    mock.cli(*SMALL, "--depth", "3", "--use", "mcp=servers.json")
    (pid,) = Path("started").read_text().split()
    assert Path("asked.txt").read_text() == "Dover" * 3
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_a_server_that_will_not_start_is_named(mock):
    configure(mock, {"command": "no-such-server"})
    assert "no-such-server" in mock.cli(*SMALL, "--use", "mcp=servers.json", code=3)[1]


def test_an_empty_result_is_not_paid_to_be_read(mock):
    configure(mock, STDIO, "nothing")
    mock.cli(*SMALL, "--use", "mcp=servers.json")
    assert (
        len(mock.of("tools")) == len(mock.of("read")) == 1
    )  # the one reading is the web's
