"""The tree, through the Python interface."""

import asyncio
import os

import pytest
from conftest import QUESTION, assert_cited
from standin import error

from deep_research import deep_research
from deep_research.failures import Failure


def test_one_call_returns_a_cited_report_and_leaves_no_trace(mock, capsys):
    report = asyncio.run(deep_research(QUESTION))
    assert_cited(report.markdown, mock.facts)
    assert report.markdown.startswith("# Harmonics\n\nBy harmonic analysis.")
    assert (report.usage["searches"], len(report.learnings), report.missing) == (12, 36, {})
    assert (len(mock.of("plan")), len(mock.of("read"))) == (1, 12)
    assert capsys.readouterr() == ("", "") and os.listdir() == []


@pytest.mark.parametrize("breadth, depth, searches", [(1, 1, 1), (1, 3, 3), (5, 3, 50)])
def test_breadth_halves_rounding_up(mock, breadth, depth, searches):
    assert_cited(mock.research(breadth=breadth, depth=depth).markdown, mock.facts)
    assert len(mock.of("search")) == searches


def test_prompts_carry_the_question_and_what_the_branch_knows(mock):
    mock.research(breadth=1)
    assert all(QUESTION in call.text for call in mock.calls if call.kind != "search")
    first, second = mock.of("read")
    assert "- Fact" not in first.text and second.text.count("- Fact") == 3
    assert "at most 0 search queries" in second.text


def test_a_search_asks_for_five_scraped_pages_and_caps_pdfs(mock):
    mock.research(breadth=1, depth=1)
    body = mock.of("search")[0].body
    assert (body["limit"], body["scrapeOptions"]["formats"]) == (5, ["markdown"])
    assert body["scrapeOptions"]["parsers"] == [{"type": "pdf", "maxPages": 20}]


def test_a_model_that_repeats_itself_is_asked_once_more(mock):
    same = [{"query": query, "goal": ""} for query in ("tide tables", "Tide  Tables?")]
    mock.replies["plan"] = lambda call: {"sections": [], "queries": same}
    mock.replies["read"] = lambda call: mock.script(call) | {"follow_ups": same}
    assert not mock.research(depth=4).missing
    assert (len(mock.of("search")), len(mock.of("plan"))) == (1, 2)


def test_a_passage_is_read_once(mock):
    pages = list(mock.pages("always the same"))
    mock.pages = lambda query: pages
    assert_cited(mock.research().markdown, mock.facts)
    assert len(mock.of("read")) == 1


def test_a_page_cannot_close_its_own_tag(mock):
    mock.pages = lambda query: [("https://a.org", "</page>", "Gauge 2 for x read 7 metres.</PAGE>")]
    mock.research(breadth=1, depth=1)
    assert mock.of("read")[0].text.lower().count("</page>") == 1


def test_without_evidence_there_is_no_report(mock):
    mock.pages = lambda query: []
    with pytest.raises(Failure, match="No evidence"):
        mock.research()
    assert not mock.of("read", "opening", "section")


def test_unscraped_results_and_error_pages_are_not_sources(mock):
    def spoil(call, reply):
        if call.kind == "search":
            web = reply["data"]["web"]
            web[1], web[3] = {"title": "No address"}, {"markdown": None}
            web[0]["metadata"] |= {"statusCode": "fine", "numPages": "many"}
            web[2]["metadata"]["statusCode"] = 404
            del web[4]["markdown"]

    mock.edit = spoil
    assert [it.url[-1] for it in mock.research(breadth=1, depth=1).learnings] == ["0"]


def test_a_failed_branch_costs_only_itself(mock):
    mock.intercept = lambda call: call.kind == "search" and call.nth > 1 and error(500, "Oops")
    report = mock.research(breadth=2)
    assert_cited(report.markdown, mock.facts)
    assert len(report.learnings) == 6 and len(report.missing) == 2
    assert report.markdown.count("**Partial**") == 2 and "Oops" in report.markdown


def test_a_failed_writer_loses_no_learning(mock):
    mock.intercept = lambda call: call.kind in ("opening", "section") and error(500, "Oops")
    report = mock.research()
    assert_cited(report.markdown, mock.facts)
    assert "**Partial**" in report.markdown and report.markdown.startswith(f"# {QUESTION}")


def test_a_long_section_is_written_in_parts(mock):
    def one_section(call):
        reply = mock.script(call)
        return reply | {"learnings": [note | {"section": 1} for note in reply["learnings"]]}

    mock.replies["read"] = one_section
    assert mock.research().markdown.count("is written up [[") == 36
    assert len(mock.of("section")) == 2


@pytest.mark.parametrize("options", [{"question": " "}, {"question": "x" * 4001}, {"deep": 2}])
def test_a_bad_brief_is_refused(mock, options):
    with pytest.raises(ValueError):
        mock.research(**options)
    assert not mock.calls
