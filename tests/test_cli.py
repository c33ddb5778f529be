"""The program as people and scripts run it."""

import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import QUESTION, SMALL, assert_cited, save
from standin import error

from deep_research.cli.arguments import make_parser
from deep_research.extras.loader import NAMES


def test_stdout_is_the_report_and_stderr_the_plan_and_the_progress(mock):
    out, err = mock.cli(QUESTION)
    assert out == Path("report.md").read_text("utf-8")
    assert_cited(out, mock.facts)
    assert err.startswith(f"At most 12 searches\n1. {mock.of('search')[0].text}\n")
    assert err.count("✓") == 12
    assert re.search(
        r"12 searches · 84 credits · .* 36 .* 0 dropped · report.md\n$", err
    )


def test_answer_mode(mock):
    out, _ = mock.cli(*SMALL, "--answer")
    assert out == "Harmonics\n" and sorted(os.listdir()) == [
        "answer.jsonl",
        "answer.md",
    ]
    assert "- [[1]] “Gauge" in Path("answer.md").read_text("utf-8")


def test_a_piped_interview_asks_again_after_a_typo_and_not_about_the_plan(mock):
    typed = (
        f"\n{'x' * 20_001}\n{QUESTION}\nwide\n99\n2\n\nrepot\n\nBaltic\n19th\nMore\n"
    )
    mock.cli(typed=typed)
    (plan,) = mock.of("plan")
    assert "Which coast? Baltic\nWhich century? 19th" in plan.text
    assert len(mock.of("search")) == 4


def test_an_interactive_answer_needs_no_clarifying(mock):
    out, _ = mock.cli("--depth", "1", typed=f"{QUESTION}\n1\n\nAnswer\n")
    assert (
        out == "Harmonics\n" and len(mock.of("search")) == 1 and not mock.of("clarify")
    )


def test_on_a_terminal_keys_edit_the_plan_is_corrected_and_the_end_is_the_opening(live):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    live.env |= {"TERM": "xterm", "COLUMNS": "100", "PROMPT_TOOLKIT_NO_CPR": "1"}
    left = "\x1b[D"
    dialogue = [
        ("Topic to research", f"Why tids?{left}{left}e"),
        ("Breadth", "1"),
        ("Depth", "1"),
        ("Report or answer", ""),
        ("Which coast?", ""),
        ("Which century?", ""),
        ("Enter starts", "Only neaps"),
    ]
    screen = ""

    def read_until(text, start):
        nonlocal screen
        while text not in screen[start:]:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 65536).decode(errors="replace")

    with live.start(stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for prompt, typed in dialogue:
                read_until(prompt, 0)
                os.write(ours, f"{typed}\r".encode())
            read_until("1. ", len(screen))
            read_until("Enter starts", screen.rindex("1. "))
            assert not live.of("search")
            os.write(ours, b"\r")
            read_until("report.md", 0)
            assert process.wait(60) == 0
        finally:
            process.kill()
    first, second = live.of("plan")
    assert "Why tides?" in first.text and "Only neaps" in second.text
    assert live.of("search")[0].text in screen[screen.index("Only neaps") :]
    assert live.of("write")[0].body["stream"]
    assert "By harmonic analysis." in screen and "Sources" not in screen


def test_a_brief_on_stdin_is_read_whole_as_windows_saves_it(mock):
    brief = "\ufeff" + "Étudiez les marées.\r\n" * 900 + "Sans la Baltique."
    out, _ = mock.cli("-", *SMALL[1:], typed=brief)
    assert "<question>\nÉtudiez les marées.\nÉtudiez" in mock.of("plan")[0].text
    assert "Sans la Baltique." in mock.of("plan")[0].text and len(out) < 5000


@pytest.mark.parametrize(
    "typed, named",
    [(b"", "question"), (b"x" * 10**6, "20,000"), ("Why?".encode("utf-16"), "UTF-8")],
    ids=["empty", "long", "utf-16"],
)
def test_a_bad_brief_on_stdin_is_refused(mock, typed, named):
    assert named in mock.cli("-", typed=typed, code=2)[1] and not mock.calls


def test_a_topic_that_is_a_file_name_gets_a_hint(mock):
    save("brief.txt", QUESTION)
    assert "deep-research - < brief.txt" in mock.cli("brief.txt", code=2)[1]


@pytest.mark.parametrize(
    "arguments, settings, named",
    [
        ([QUESTION, "--breadth", "21"], {}, "breadth"),
        ([QUESTION, "--depth", "two"], {}, "depth"),
        ([QUESTION, "--max-seconds", "0"], {}, "max_seconds"),
        ([QUESTION, "--breadth", "20", "--depth", "6"], {}, "16,220"),
        (["x" * 20_001], {}, "20000"),
        (["--resume", "gone.jsonl"], {}, "gone.jsonl"),
        ([QUESTION, "--from", "gone.jsonl"], {}, "gone.jsonl"),
        ([QUESTION, "-o", "report.jsonl"], {}, "journal"),
        ([QUESTION, "-o", "report.docx"], {}, "html"),
        ([QUESTION, "-o", "."], {}, "file"),
        ([QUESTION, "--use", "nonsense"], {}, "nonsense"),
        ([QUESTION], {"CONCURRENCY_LIMIT": "0"}, "CONCURRENCY_LIMIT"),
        ([QUESTION], {"OPENAI_API_KEY": "“hush”"}, "OPENAI_API_KEY"),
        ([QUESTION], {"OPENAI_BASE_URL": "localhost:1"}, "OPENAI_BASE_URL"),
        ([QUESTION], {"OPENAI_BASE_URL": "http://localhost:port"}, "OPENAI_BASE_URL"),
        ([], {"OPENAI_API_KEY": ""}, "OPENAI_API_KEY"),
    ],
)
def test_bad_usage_is_one_line_and_costs_nothing(
    mock, monkeypatch, arguments, settings, named
):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    out, err = mock.cli(*arguments, code=2)
    assert named in err and "hush" not in err and err.count("\n") == 1
    assert not (out or mock.calls or os.listdir())


def test_a_huge_tree_starts_with_a_cap(mock):
    mock.cli(
        QUESTION, "--breadth", "20", "--depth", "6", "--max-tokens", "9000", code=3
    )
    assert len(mock.of("search")) <= 20


def test_runs_in_one_folder_overwrite_nothing(mock):
    save("report.md", "mine")
    mock.cli(*SMALL)
    mock.cli(*SMALL)
    assert Path("report.md").read_text() == "mine"
    names = [
        "report-2.jsonl",
        "report-2.md",
        "report-3.jsonl",
        "report-3.md",
        "report.md",
    ]
    assert sorted(os.listdir()) == names


def test_a_named_output_is_replaced_by_fresh_research_and_journals_are_kept(mock):
    for _ in range(2):
        mock.facts.clear()
        assert mock.cli(*SMALL, "-o", "out/weekly.md", "--quiet")[1] == ""
        assert_cited(Path("out/weekly.md").read_text("utf-8"), mock.facts)
    assert sorted(os.listdir("out")) == ["weekly-2.jsonl", "weekly.jsonl", "weekly.md"]


def test_a_web_page_has_each_quote_at_its_citation_and_loads_nothing(mock):
    mock.cli("Is <b>x</b> so?", *SMALL[1:], "-o", "report.html")
    html = Path("report.html").read_text("utf-8")
    cited = re.findall(r'Fact (\d+)[^<]*<span class="cite".*?“Gauge (\d+)', html)
    assert len(cited) == 3 and all(fact == quoted for fact, quoted in cited)
    assert "Is &lt;b&gt;x&lt;/b&gt; so?" in html and '"sources">\n<h2>Sources' in html
    assert not re.search(r"<script|<link|src=|url\(|@import", html)


def test_json_is_one_object_with_or_without_evidence(mock):
    result = json.loads(mock.cli(*SMALL, "--answer", "--json")[0])
    assert (result["answer"], result["found"], result["missing"]) == (
        "Harmonics",
        True,
        {},
    )
    assert result["markdown"] == Path(result["report_path"]).read_text("utf-8")
    assert result["journal_path"] == "answer.jsonl" and result["learnings"][0]["quote"]
    mock.pages = lambda query: []
    result = json.loads(mock.cli(*SMALL, "--json", code=1)[0])
    assert result["found"] is False and "No evidence" in result["error"]


def test_a_failed_run_writes_no_report_and_quiet_still_says_why(mock):
    mock.intercept = lambda call: call.kind == "search" and error(401, "Invalid token")
    out, err = mock.cli(QUESTION, "--quiet", code=1)
    assert not out and err.count("FIRECRAWL_API_KEY") == 1
    assert os.listdir() == ["report.jsonl"]


@pytest.mark.parametrize("output", [[], ["-o", "old.md"]])
def test_a_full_disk_leaves_no_report_that_is_cut_short(mock, monkeypatch, output):
    def half(path, text, encoding):
        path.write_bytes(text[:50].encode())
        raise OSError(28, "No space left on device")

    save("old.md", "Last week's")
    monkeypatch.setattr(Path, "write_text", half)
    out, err = mock.cli(*SMALL, *output, code=1)
    assert_cited(out, mock.facts)
    assert "No space left" in err and "--resume" in err and len(os.listdir()) == 2
    assert Path("old.md").read_text() == "Last week's"


def test_a_closed_pipe_does_not_lose_the_report(live):
    with live.start(*SMALL, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        assert process.wait(60) == 0
    assert_cited(Path("report.md").read_text("utf-8"), live.facts)


def test_model_text_stays_text_on_any_console_and_no_extension_is_imported(live):
    live.env |= {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    live.replies["plan"] = lambda call: {"queries": ["潮汐 [/bold] \x1b]0;title\x07"]}
    out, err = live.cli(*SMALL)
    assert "潮汐" in out and "[/bold]" in err and "\x1b" not in out + err
    assert "deep_research.research" in err and "deep_research.extras" not in err


def test_the_version_waits_for_no_sdk_and_help_names_the_extensions():
    command = [sys.executable, "-X", "importtime", "-m", "deep_research", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.fullmatch(r"deep-research \d+\.\d+\.\d+\n", done.stdout)
    assert not re.search(r"(?m)\| +(openai|firecrawl)$", done.stderr)
    assert all(name in make_parser().epilog for name in NAMES)
