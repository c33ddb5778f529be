"""Paid work is kept: the journal, resuming, and the caps."""

import json
import signal
import time
from pathlib import Path

import pytest
from conftest import QUESTION, assert_cited
from hypothesis import given, settings
from hypothesis import strategies as st
from standin import MODEL_KEY, SEARCH_KEY, error

JOURNAL = Path("report.jsonl")


def test_each_step_is_a_line_with_its_time_and_tokens_and_no_key(mock):
    mock.research(JOURNAL, breadth=1, depth=1)
    first, *steps = map(json.loads, JOURNAL.read_text("utf-8").split("\n"))
    assert (first["version"], first["question"]) == (1, QUESTION)
    assert [step["key"].split()[0] for step in steps] == ["plan", "search", "read"]
    assert all("seconds" in step for step in steps) and steps[2]["tokens"] > steps[0]["tokens"] > 0
    assert MODEL_KEY not in str(steps) + str(first) and SEARCH_KEY not in str(steps) + str(first)


def test_a_run_cut_at_any_point_resumes_to_the_same_learnings(mock):
    question = "潮汐表是如何编制的？"
    whole = mock.research(JOURNAL, question, breadth=3)
    saved = JOURNAL.read_bytes()
    ends = [at for at, byte in enumerate(saved + b"\n") if byte == ord("\n")]

    @settings(max_examples=60)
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
    saved = (Path(__file__).parent / "format-1.jsonl").read_text("utf-8")
    JOURNAL.write_text(saved, "utf-8-sig", newline="\r\n")
    assert len(mock.research(JOURNAL).learnings) == 6
    assert not mock.of("plan", "search", "read")


@pytest.mark.parametrize("text", ["", "my notes", "{}", '{"version": 2, "question": "Why?"}'])
def test_a_file_that_is_not_our_journal_is_refused_and_left_alone(live, text):
    JOURNAL.write_text(text)
    live.cli("--resume", str(JOURNAL), code=2)
    assert JOURNAL.read_text() == text and not live.calls


@pytest.mark.parametrize("change", [{"question": "Something else?"}, {"depth": 2}])
def test_a_journal_of_another_brief_is_refused(mock, change):
    mock.research(JOURNAL, breadth=1, depth=1)
    with pytest.raises(ValueError, match="change no topic or option"):
        mock.research(JOURNAL, **change)


def test_resume_loads_no_code_and_needs_the_runs_extensions(live):
    Path("hook.py").write_text("open('loaded', 'w')\ndef setup(run, argument): pass")
    JOURNAL.write_text(json.dumps({"version": 1, "question": QUESTION, "use": ["hook.py"]}))
    _, err = live.cli("--resume", str(JOURNAL), code=2)
    assert "hook.py" in err and not Path("loaded").exists() and not live.calls
    live.cli("--resume", str(JOURNAL), "--use", "hook.py")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_is_finished_without_paying_twice(live, how):
    live.intercept = lambda call: call.kind == "search" and call.nth > 3 and live.closed.wait()
    # A shell's background jobs ignore SIGINT, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with live.start(QUESTION) as process:
        for _ in range(5):  # the first line, then one for each finished search
            process.stderr.readline()
        time.sleep(0.5)
        process.send_signal(how)
        _, err = process.communicate(timeout=60)
    if how == signal.SIGINT:
        assert process.returncode == 130 and "deep-research --resume report.jsonl" in err
    live.intercept = lambda call: None
    out, _ = live.cli("--resume", "report.jsonl")
    assert_cited(out, live.facts)
    assert sum(call.status == 200 for call in live.of("search", "read")) == 24


def test_lost_credit_gives_a_partial_report_that_resume_does_not_overwrite(live):
    live.intercept = lambda call: call.kind == "search" and call.nth > 3 and error(402, "No credit")
    partial, err = live.cli(QUESTION, code=3)
    assert "No credit" in err and "--resume report.jsonl" in err and len(live.facts) == 12
    live.intercept = lambda call: None
    live.cli("--resume", "report.jsonl")
    assert Path("report.md").read_text("utf-8") == partial
    assert_cited(Path("report-2.md").read_text("utf-8"), live.facts)
    assert len(live.facts) == 36


def test_the_token_cap_counts_per_invocation(mock):
    first = mock.research(JOURNAL, breadth=1, depth=6, max_tokens=5000)
    assert "--max-tokens" in first.markdown and 0 < len(first.learnings) < 18
    second = mock.research(JOURNAL, max_tokens=5000)
    assert len(second.learnings) > len(first.learnings)


def test_the_deadline_interrupts_a_hung_call(mock):
    mock.intercept = lambda call: (call.kind, call.nth) == ("search", 1) and ("hang", "", {})
    report = mock.research(breadth=1, max_seconds=3)
    assert "--max-seconds" in report.markdown and report.markdown.count("is written up [[") == 3
