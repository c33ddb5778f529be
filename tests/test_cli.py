"""The program as people run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import QUESTION, SMALL, assert_cited
from standin import error


def test_stdout_is_the_report_and_stderr_the_progress(live):
    out, err = live.cli(QUESTION)
    assert out == Path("report.md").read_text("utf-8")
    assert_cited(out, live.facts)
    assert err.startswith("At most 12 searches\n") and err.count("✓") == 12
    assert re.search(r"s · 12 searches · [\d,]+ tokens · 36 .* 0 dropped · report.md\n$", err)


def test_answer_mode(live):
    out, _ = live.cli(*SMALL, "--answer")
    assert out == "Harmonics\n" and sorted(os.listdir()) == ["answer.jsonl", "answer.md"]
    assert_cited(Path("answer.md").read_text("utf-8"), live.facts)


def test_interactive_asks_again_after_a_typo(live):
    live.cli(typed=f"\n{QUESTION}\nwide\n99\n2\n\nrepot\n\nBaltic\n19th\n")
    assert len(live.of("search")) == 4
    assert "Which coast? Baltic\nWhich century? 19th" in live.of("plan")[0].text


def test_an_interactive_answer_needs_no_clarifying(live):
    out, _ = live.cli("--depth", "1", typed=f"{QUESTION}\n1\n\nAnswer\n")
    assert out == "Harmonics\n" and len(live.of("search")) == 1 and not live.of("clarify")


def test_one_limit_for_the_whole_tree(live):
    live.pace, live.env["FIRECRAWL_CONCURRENCY"] = 0.01, "2"
    live.cli(QUESTION)
    assert live.peak == 2


def test_runs_in_one_folder_overwrite_nothing(live):
    Path("report.md").write_text("mine")
    for process in [live.start(*SMALL) for _ in range(2)]:
        process.communicate(timeout=120)
    assert Path("report.md").read_text() == "mine"
    names = ["report-2.jsonl", "report-2.md", "report-3.jsonl", "report-3.md", "report.md"]
    assert sorted(os.listdir()) == names


@pytest.mark.parametrize(
    "arguments, settings, named",
    [
        ([QUESTION, "--breadth", "21"], {}, "breadth"),
        ([QUESTION, "--depth", "two"], {}, "depth"),
        ([QUESTION, "--max-seconds", "0"], {}, "max_seconds"),
        (["x" * 4001], {}, "4000"),
        (["--resume", "gone.jsonl"], {}, "gone.jsonl"),
        ([QUESTION, "--use", "nonsense"], {}, "nonsense"),
        ([QUESTION], {"CONCURRENCY_LIMIT": "0"}, "CONCURRENCY_LIMIT"),
        ([QUESTION], {"OPENAI_API_KEY": "“hush”"}, "OPENAI_API_KEY"),
        ([QUESTION], {"OPENAI_BASE_URL": "localhost:1"}, "OPENAI_BASE_URL"),
        ([], {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}, "OPENAI_API_KEY"),
    ],
)
def test_bad_usage_is_one_line_and_costs_nothing(live, arguments, settings, named):
    live.env |= settings
    out, err = live.cli(*arguments, code=2)
    assert named in err and "hush" not in err and err.count("\n") == 1
    assert not (out or live.calls or os.listdir())


def test_a_failed_run_writes_no_report(live):
    live.intercept = lambda call: call.kind == "search" and error(401, "Invalid token")
    out, err = live.cli(QUESTION, code=1)
    assert not out and err.count("FIRECRAWL_API_KEY") == 1 and os.listdir() == ["report.jsonl"]


def test_model_text_stays_text_on_any_console(live):
    live.env["PYTHONIOENCODING"] = "ascii"
    query = {"query": "潮汐 [/bold] \x1b]0;title\x07", "goal": ""}
    live.replies["plan"] = lambda call: {"sections": [], "queries": [query]}
    out, err = live.cli(*SMALL)
    assert "潮汐" in out and "[/bold]" in err and "\x1b" not in out + err


def test_a_default_run_imports_no_extension_and_help_no_sdk(live):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "deep_research", *arguments]
        return subprocess.run(command, env=live.env, capture_output=True, check=True).stderr

    assert b"deep_research.extras" not in imports(*SMALL)
    assert not re.search(rb"openai|firecrawl", imports("--help"))
