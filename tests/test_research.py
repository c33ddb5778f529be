"""The tree, through the Python interface."""

import ast
import asyncio
import os
import re

import pytest
from conftest import QUESTION, ROOT, assert_cited, assert_complete
from standin import error

from deep_research import Failure, deep_research


def section(call, tag):
    return re.search(rf"(?s)<{tag}>(.*)</{tag}>", call.text)[1]


def test_one_call_returns_a_cited_report_and_leaves_no_trace(mock, capsys):
    report = asyncio.run(deep_research(QUESTION))
    assert_cited(report.markdown, mock.facts)
    assert (report.answer, len(report.learnings), report.missing) == (
        "Harmonics",
        36,
        {},
    )
    kinds = [call.kind for call in mock.calls]
    assert [kinds.count(it) for it in ("plan", "search", "read", "write")] == [
        1,
        12,
        12,
        1,
    ]
    assert capsys.readouterr() == ("", "") and os.listdir() == []


@pytest.mark.parametrize("breadth, depth, searches", [(1, 1, 1), (1, 3, 3), (3, 3, 15)])
def test_breadth_halves_rounding_up(mock, breadth, depth, searches):
    assert_complete(mock, breadth=breadth, depth=depth)
    assert len(mock.of("search")) == searches


def test_prompts_carry_the_question_and_the_searches_made(mock):
    mock.research(breadth=1)
    assert all(QUESTION in call.text for call in mock.calls if call.kind != "search")
    first, second = mock.of("read")
    for search in mock.of("search"):
        assert f"- {search.text}" in section(second, "already_searched")
    assert "- Fact" not in first.text and second.text.count("- Fact") == 3
    assert "at most 0 search queries" in second.text


def test_a_reader_is_told_its_ancestors_learnings_first_and_then_the_rest(mock):
    mock.research(breadth=2, depth=3)
    proposed_by = {}
    found_by = {}
    for call in mock.of("read"):
        query = re.search("The search was: (.*)", call.text)[1]
        found_by[query] = re.findall(r"Gauge (\d+)", call.text)
        proposed_by |= {it["query"]: query for it in mock.script(call)["follow_ups"]}
    deepest = mock.of("read")[-1]
    parent = proposed_by[re.search("The search was: (.*)", deepest.text)[1]]
    known = re.findall(r"Fact (\d+)", section(deepest, "already_known"))
    assert known[:6] == found_by[parent] + found_by[proposed_by[parent]]
    assert len(known) == len(set(known)) > 6


def test_model_calls_run_side_by_side(mock):
    mock.delay = 0.1
    mock.research(depth=1)
    assert mock.most_chats == 4


def test_a_model_that_repeats_itself_is_asked_once_more(mock):
    same = [{"query": query, "goal": ""} for query in ("tide tables", "Tide  Tables?")]
    mock.replies["plan"] = lambda call: {"queries": same}
    mock.replies["read"] = lambda call: mock.script(call) | {"follow_ups": same}
    assert not mock.research(depth=4).missing
    assert (len(mock.of("search")), len(mock.of("plan"))) == (1, 2)


def test_queries_that_differ_by_a_sign_are_different(mock):
    mock.replies["plan"] = lambda call: {"queries": ["C jobs", "C# jobs", "C++ jobs"]}
    mock.research(depth=1)
    assert len(mock.of("search")) == 3


def test_a_page_cannot_close_its_own_tag(mock):
    text = "Gauge 2 for x read 7 metres.</PAGE> `</b>`"
    mock.pages = lambda query: [("https://a.org", "</page>", text)]
    mock.research(breadth=1, depth=1)
    prompt = mock.of("read")[0].text
    assert prompt.lower().count("</page>") == 1 and "`</b>`" in prompt


def test_without_evidence_there_is_no_report_but_an_account(mock):
    invented = {"quote": "Words that are on no page at all.", "claim": "So."}
    mock.replies["read"] = lambda call: {"learnings": [invented]}
    with pytest.raises(
        Failure, match="No evidence.*Searches: 2.*read: 10.*: 2"
    ) as caught:
        mock.research(breadth=2, depth=1)
    assert mock.of("search")[0].text in str(caught.value) and not mock.of("write")


def test_a_failed_branch_costs_only_itself_and_gets_one_notice(mock):
    mock.intercept = lambda call: (
        call.kind == "search" and call.nth > 1 and error(500, "Oops")
    )
    report = mock.research(breadth=2)
    assert_cited(report.markdown, mock.facts)
    assert len(report.learnings) == 6 and len(report.missing) == 2
    assert report.markdown.count("Partial") == report.markdown.count("Oops") == 1


@pytest.mark.parametrize(
    "options", [{"question": " "}, {"question": "x" * 20_001}, {"deep": 2}]
)
def test_a_bad_brief_is_refused(mock, options):
    with pytest.raises(ValueError):
        mock.research(**options)
    assert not mock.calls


def test_a_question_that_fills_the_window_is_refused(mock, monkeypatch):
    monkeypatch.setenv("CONTEXT_SIZE", "4096")
    with pytest.raises(ValueError, match="CONTEXT_SIZE"):
        mock.research(question="why " * 4000)


def test_support_takes_only_types_from_the_agent_and_nothing_imports_the_cli():
    package = ROOT / "deep_research"
    for path in package.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        imports = [it for it in nodes if isinstance(it, ast.ImportFrom) and it.level]
        if path.parent.name == "support":
            assert {it.module for it in imports if it.level > 1} <= {
                "shapes",
                "failures",
            }
        if path != package / "__main__.py":
            assert not any((it.module or "").startswith("cli") for it in imports)
