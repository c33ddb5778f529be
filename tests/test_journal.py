"""Paid work is kept: the journal, resuming, and following up."""

import asyncio
import json
import re
import signal
from pathlib import Path

import pytest
from conftest import QUESTION, ROOT, SMALL, assert_cited, save, wait_until
from hypothesis import given, settings
from hypothesis import strategies as st
from standin import MODEL_KEY, SEARCH_KEY, error

from deep_research import Failure, complete

JOURNAL = Path("report.jsonl")


def test_each_step_is_a_line_with_its_tokens_and_no_key(mock):
    mock.research(JOURNAL, breadth=1, depth=1)
    text = JOURNAL.read_text("utf-8")
    first, *steps = map(json.loads, text.split("\n"))
    assert (first["version"], first["question"]) == (1, QUESTION)
    assert [step["key"].split()[0] for step in steps] == ["plan", "search", "read"]
    assert steps[2]["tokens"] > steps[0]["tokens"] > 0
    assert MODEL_KEY not in text and SEARCH_KEY not in text


def test_a_run_cut_at_any_point_resumes_to_the_same_learnings(mock):
    question = "潮汐表是如何编制的？"
    whole = mock.research(JOURNAL, question, breadth=2)
    saved = JOURNAL.read_bytes()
    ends = [at for at, byte in enumerate(saved + b"\n") if byte == ord("\n")]

    @settings(max_examples=20)
    @given(st.integers(ends[0], len(saved)) | st.sampled_from(ends))
    def check(cut):
        JOURNAL.write_bytes(saved[:cut])
        mock.calls.clear()
        assert set(mock.research(JOURNAL, question).learnings) == set(whole.learnings)
        assert len(mock.of("plan", "search", "read")) == sum(end > cut for end in ends)
        mock.calls.clear()
        assert mock.research(JOURNAL, question).markdown == whole.markdown
        assert not mock.of("plan", "search", "read")

    check()


def test_format_1_opens_whole_even_after_a_windows_editor(mock):
    saved = (ROOT / "tests/format-1.jsonl").read_text("utf-8")
    JOURNAL.write_text(saved, "utf-8-sig", newline="\r\n")
    assert_cited(mock.research(JOURNAL).markdown, {"20", "21", "22", "40", "41", "42"})
    assert not mock.of("plan", "search", "read")
    mock.replies["plan"] = lambda call: {"queries": ["one level deeper"]}
    assert len(mock.research(JOURNAL, depth=3).learnings) == 9


@pytest.mark.parametrize(
    "text", ["", "my notes", "{}", '{"version": 2, "question": "Why?"}']
)
def test_a_file_that_is_not_our_journal_is_refused_and_left_alone(mock, text):
    JOURNAL.write_text(text)
    assert "not a journal" in mock.cli("--resume", str(JOURNAL), code=2)[1]
    assert JOURNAL.read_text() == text and not mock.calls


@pytest.mark.parametrize(
    "change, words",
    [
        ({"question": "Why?"}, r"has question 'How.*not 'Why\?'.*--from"),
        ({"breadth": 3}, "has breadth 1, not 3"),
        ({"depth": 1}, "has depth 2, not 1"),
    ],
)
def test_a_refusal_to_resume_says_what_differs(mock, change, words):
    mock.research(JOURNAL, breadth=1)
    with pytest.raises(ValueError, match=words):
        mock.research(JOURNAL, **change)


def test_resume_goes_deeper_or_changes_mode_and_pays_only_for_what_is_new(mock):
    mock.cli(QUESTION, "--breadth", "2", "--depth", "1")
    assert_cited(mock.cli("--resume", "report.jsonl", "--depth", "2")[0], mock.facts)
    assert mock.cli("--resume", "report.jsonl", "--answer")[0] == "Harmonics\n"
    assert (
        Path("answer.md").exists() and mock.of("answer")[0].text.count("] Fact") == 12
    )
    assert_cited(mock.cli("--resume", "report.jsonl", "--report")[0], mock.facts)
    assert len(mock.of("search")) == len(mock.of("read")) == 4


@pytest.mark.parametrize("go_on", [["--resume"], ["And then?", "--from"]])
def test_a_journal_loads_no_code_and_needs_its_extensions(mock, go_on):
    save("hook.py", "open('loaded', 'w').close()\ndef setup(run, argument): pass")
    save(
        JOURNAL,
        json.dumps(
            {"version": 1, "question": QUESTION, "depth": 1, "use": ["hook.py"]}
        ),
    )
    _, err = mock.cli(*go_on, str(JOURNAL), code=2)
    assert "--use hook.py" in err and not Path("loaded").exists() and not mock.calls
    mock.cli(*go_on, str(JOURNAL), "--use", "hook.py")


def test_a_plan_that_was_rejected_is_not_taken_up_on_resuming_nor_are_urls_fetched(
    mock,
):
    run = mock.new_run(JOURNAL, breadth=1, depth=1, use=["urls=https://a.org"])

    def reject(key, plan):
        assert len(mock.calls) == 1
        mock.intercept = lambda call: error(402, "No credit")
        return False

    run.accept = reject
    with pytest.raises(Failure):
        asyncio.run(complete(run))
    mock.intercept = lambda call: None
    mock.research(JOURNAL, use=["urls=https://a.org"])
    assert len(mock.of("plan")) == 3


def test_a_follow_up_builds_on_the_research_and_its_journal_stands_alone(mock):
    mock.cli(*SMALL)
    first = JOURNAL.read_bytes()
    mock.cli("And the Baltic?", *SMALL[1:], "--from", "report.jsonl")
    plan = mock.of("plan")[1].text
    assert (
        plan.count("- Fact") == 3
        and QUESTION in plan
        and mock.of("search")[0].text in plan
    )
    assert JOURNAL.read_bytes() == first
    JOURNAL.unlink()
    assert_cited(mock.cli("--resume", "report-2.jsonl")[0], mock.facts)
    assert len(mock.of("search")) == 2


def test_a_follow_up_of_a_follow_up_may_need_no_search(mock):
    mock.research(JOURNAL, breadth=1, depth=1)
    mock.replies["plan"] = lambda call: {"queries": []}
    mock.research(Path("second.jsonl"), "And then?", from_journal=JOURNAL)
    report = mock.research(
        None, "So?", from_journal=Path("second.jsonl"), mode="answer"
    )
    assert len(report.learnings) == 3 and len(mock.of("search")) == 1


@pytest.mark.parametrize(
    "how, code", [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_an_interrupted_run_is_finished_without_paying_twice(live, mock, how, code):
    live.intercept = lambda call: (
        call.kind == "search" and call.nth > 1 and live.closed.wait()
    )
    # A shell's background jobs ignore SIGINT, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with live.start(QUESTION, "--breadth", "2") as process:
        wait_until(lambda: len(live.of("search")) == 4)
        process.send_signal(how)
        _, err = process.communicate(timeout=60)
    assert process.returncode == code and "Traceback" not in err
    assert code < 0 or err.endswith("research --resume report.jsonl\n")
    out, _ = mock.cli("--resume", "report.jsonl")
    assert len(set(re.findall(r"Fact \d+", out))) == 12
    assert len(mock.of("search")) == len(mock.of("read")) == 2


def test_lost_credit_gives_a_partial_report_that_resume_does_not_overwrite(mock):
    mock.intercept = lambda call: (
        call.kind == "search" and call.nth > 1 and error(402, "No credit")
    )
    partial, err = mock.cli(QUESTION, "--breadth", "2", code=3)
    assert (
        "No credit" in err and "--resume report.jsonl" in err and len(mock.facts) == 6
    )
    mock.intercept = lambda call: None
    mock.cli("--resume", "report.jsonl")
    assert Path("report.md").read_text("utf-8") == partial
    assert_cited(Path("report-2.md").read_text("utf-8"), mock.facts)
    assert len(mock.facts) == 12


def test_a_journal_that_cannot_be_written_stops_the_spending(mock):
    def take_the_disk_away(call):
        if call.kind == "search":
            JOURNAL.unlink()
            JOURNAL.mkdir()

    mock.intercept = take_the_disk_away
    _, err = mock.cli(*SMALL, code=1)
    assert (
        "Cannot write report.jsonl" in err
        and "--resume" in err
        and "Traceback" not in err
    )
    assert not mock.of("read")
