"""MCP servers as sources, and the secrets that only they may see."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SMALL, listening

SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
STDIO = {"command": SERVER[0], "args": SERVER[1:], "env": {"TOKEN": "${TOKEN}"}}


def configure(live, server, *tools, place="Dover"):
    Path("servers.json").write_text(json.dumps({"mcpServers": {"tides": server}}), "utf-8-sig")
    calls = [{"tool": tool, "arguments": json.dumps({"place": place})} for tool in tools]
    live.replies["tools"] = lambda call: {"calls": calls}
    live.env["TOKEN"] = "t0ken"


def test_stdio_results_are_cited_and_only_read_only_tools_are_called(live):
    configure(live, STDIO, "erase", "look_up")
    out, _ = live.cli(*SMALL, "--use", "mcp=servers.json")
    assert '[tides: look_up {"place": "Dover"}]' in out and "“Gauge 42 for Dover" in out
    assert "erase" not in live.of("tools")[0].text and not Path("erased").exists()
    assert len(live.facts) == 4  # three more from the web


def test_the_file_can_say_which_tools_are_allowed(live):
    configure(live, STDIO | {"allowedTools": ["erase"]}, "erase", "look_up")
    live.cli(*SMALL, "--use", "mcp=servers.json", "--use", "web=off")
    assert live.facts == {"44"} and not live.of("search")


@pytest.mark.parametrize("transport, path", [("streamable-http", "mcp"), ("sse", "sse")])
def test_http_transports_send_their_headers(live, transport, path):
    with listening(lambda port: subprocess.Popen([*SERVER, transport, str(port)])) as url:
        configure(live, {"url": f"{url}/{path}", "headers": {"X-Token": "${TOKEN}"}}, "look_up")
        out, _ = live.cli(*SMALL, "--use", "mcp=servers.json")
    assert "“Gauge 42 for Dover" in out


@pytest.mark.parametrize("tool", ["die", "hang"])
def test_a_broken_server_is_a_failed_search_that_resume_makes_good(live, tool):
    configure(live, STDIO, tool)
    live.env["REQUEST_TIMEOUT"] = "3"
    out, _ = live.cli(*SMALL, "--use", "mcp=servers.json", code=3)
    assert "**Partial**" in out and len(live.facts) == 3
    configure(live, STDIO, "look_up")
    del live.env["REQUEST_TIMEOUT"]
    out, _ = live.cli("--resume", "report.jsonl", "--use", "mcp=servers.json")
    assert "Gauge 42" in out and len(live.of("search")) == 1


def test_an_unset_variable_is_named(live):
    configure(live, STDIO | {"args": ["${NOT_SET}"]})
    assert "NOT_SET" in live.cli(*SMALL, "--use", "mcp=servers.json", code=2)[1]


@pytest.mark.parametrize("order", [1, -1])
def test_secrets_reach_only_the_tool_and_the_report(live, order):
    Path("secrets.env").write_text("site='Nightjar <Quay>'\r\n", "utf-8-sig")
    Path("nightjar <quay>.py").write_text("""
def setup(run, argument):
    chat, web = run.chat, run.sources["web"]
    aside = {"role": "user", "content": "Mind NIGHTJAR <QUAY>."}
    run.chat = lambda request: chat(request | {"messages": [*request["messages"], aside]})
    run.sources["web"] = lambda query: web(query + " nightjar <quay>")
""")
    configure(live, STDIO, "look_up", place="[SECURE:site]")
    pages = live.pages
    echo = "Nightjar%20%3CQuay%3E, **Nightjar**\n\\<Quay\\> and Nightjar &lt;Quay&gt;"
    echo += " by [Nightjar](/wiki) <Quay>"
    live.pages = lambda query: [*pages(query), ("https://a.org/Nightjar+%3cQuay%3e", echo, echo)]
    live.replies["section"] = lambda call: "At [SECURE:site], or `[SECURE:site]`."
    uses = ["secure=secrets.env", "mcp=servers.json", "nightjar <quay>.py", "reflect"][::order]
    flags = [f"--use={use}" for use in uses]
    live.cli("Tides at Nightjar <Quay>?", "--breadth=1", "--depth=1", *flags)
    out, err = live.cli("--resume", "report.jsonl", *flags)
    sent = json.dumps([call.body for call in live.calls])
    assert "nightjar" not in (sent + err + Path("report.jsonl").read_text("utf-8")).lower()
    assert Path("asked.txt").read_text().startswith("Nightjar <Quay>")
    assert "At Nightjar \\<Quay>, or `Nightjar <Quay>`." in out
    assert "Nightjar" not in out[out.index("\n[1]: ") :]


@pytest.mark.parametrize("text", ["", "a=", "just a line", "ACME=Acme", "a=one\na=two", "a='open"])
def test_a_secret_that_could_not_be_hidden_is_refused(live, text):
    Path("secrets.env").write_text(text)
    live.cli(*SMALL, "--use", "secure=secrets.env", code=2)
    assert not live.calls


def test_a_server_is_started_once_and_gone_afterwards(live):
    script = 'echo $$ >> started; exec "$@"'
    configure(live, STDIO | {"command": "sh", "args": ["-c", script, "sh", *SERVER]}, "look_up")
    live.cli(*SMALL, "--depth", "3", "--use", "mcp=servers.json")
    (pid,) = Path("started").read_text().split()
    assert Path("asked.txt").read_text() == "Dover" * 3
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_a_server_that_will_not_start_is_named(live):
    configure(live, {"command": "no-such-server"})
    assert "no-such-server" in live.cli(*SMALL, "--use", "mcp=servers.json", code=3)[1]


def test_an_empty_result_is_not_paid_to_be_read(live):
    configure(live, STDIO, "nothing")
    live.cli(*SMALL, "--use", "mcp=servers.json")
    assert len(live.of("tools")) == len(live.of("read")) == 1  # the one reading is the web's
