"""The writer, and the report that is made of its draft."""

import asyncio
import re
import tomllib
from datetime import date

import pytest
from conftest import QUESTION, ROOT, assert_cited, assert_complete
from standin import error

from deep_research import complete

ONE = {"breadth": 1, "depth": 1}


def test_one_writer_sees_every_claim_with_its_quote_and_page(mock):
    report = mock.research()
    (call,) = mock.of("write")
    for learning in report.learnings:
        assert (
            f"] {learning.claim}\n“{learning.quote}”\nFrom: {learning.title}"
            in call.text
        )


def test_the_question_date_model_and_key_stand_under_the_title(mock):
    top = mock.research(**ONE).markdown.split("\n\n")
    assert top[:2] == ["# Harmonics", f"**Question:** {QUESTION}"]
    assert (
        top[2].startswith(f"*{date.today()} · gpt-6-luna · A number")
        and "†" not in top[2]
    )
    mock.replies["write"] = lambda call: "So [L1]. The moon is far.†"
    assert "† marks the writer's own knowledge" in mock.research(**ONE).markdown


@pytest.mark.parametrize(
    "setting, value, invited",
    [
        ("CONTEXT_SIZE", "128000", True),
        ("CONTEXT_SIZE", "8192", False),
        ("OPENAI_BASE_URL", "http://localhost:11434/v1", False),
    ],
)
def test_a_small_model_is_not_invited_to_add_knowledge(
    mock, monkeypatch, setting, value, invited
):
    monkeypatch.setenv(setting, value)
    mock.research(**ONE)
    assert ("†" in mock.of("write")[0].text) == invited


def test_sources_are_grouped_by_page_and_what_the_writer_left_out_is_not_appended(mock):
    def facts(*numbers):
        return "\n\n".join(f"Gauge {n} for Dover read 7 metres." for n in numbers)

    mock.pages = lambda query: [
        ("https://www.a.org/", "A", facts(1, 2)),
        ("https://b.org/", "B", facts(3, 4)),
    ]
    mock.replies["write"] = lambda call: "```markdown\nSo [L2], so [L3], so [L1].\n```"
    report = mock.research(**ONE)
    assert (
        "So [[1]], so [[3]], so [[2]].\n\n## Sources\n\n**[A][1]** · a.org\n\n"
        "- [[1]] “Gauge 2 for Dover read 7 metres.”\n"
        "- [[2]] “Gauge 1 for Dover read 7 metres.”\n\n**[B][3]** · b.org"
    ) in report.markdown
    assert "Gauge 4" not in report.markdown
    assert [learning.quote[6] for learning in report.learnings] == list("2134")


def test_a_page_keeps_its_date_and_a_cut_pdf_says_so(mock):
    def describe(call, reply):
        for result in reply["data"]["web"] if call.kind == "search" else []:
            result["metadata"] |= {
                "publishedTime": "2014-03-02T09:00:00Z",
                "totalPages": 90,
            }

    mock.edit = describe
    report = mock.research(**ONE)
    for text in mock.of("read")[0].text, mock.of("write")[0].text, report.markdown:
        assert "2014-03-02\n" in text and "only pages 1–20 of 90" in text


def test_a_sentence_copied_across_sites_counts_once(mock):
    copies = ["Gauge 2 for Dover read 7 metres.", "Gauge 2 for “Dover” read 7 metres."]
    mock.pages = lambda query: [
        (f"https://{len(mock.calls)}.org", "News", f"{query}.\n\n{copies.pop()}")
    ]
    assert len(mock.research(breadth=2, depth=1).learnings) == 1


def test_two_claims_from_one_sentence_are_both_kept(mock):
    def twice(call):
        note = mock.script(call)["learnings"][0]
        return {"learnings": [note, note, note | {"claim": "Another point."}]}

    mock.replies["read"] = twice
    (learning,) = mock.research(**ONE).learnings
    assert re.fullmatch("Fact [^F]* Another point.", learning.claim)


@pytest.mark.parametrize(
    "wrapping", ["Here it is:\n\n```markdown \n{}\n```\nEnjoy!", "~~~\n{}\n~~~"]
)
def test_a_fence_around_the_whole_draft_is_removed(mock, wrapping):
    mock.replies["write"] = lambda call: wrapping.format(mock.script(call))
    assert assert_complete(mock, **ONE).answer == "Harmonics"


def test_if_not_all_fit_every_search_gets_its_share_and_the_rest_are_listed(
    mock, monkeypatch
):
    monkeypatch.setenv("CONTEXT_SIZE", "4096")
    report = assert_complete(mock)
    prompt = mock.of("write")[0].text
    assert all(search.text in prompt for search in mock.of("search"))
    listed = re.findall(r"(?m)^- Fact", report.markdown)
    assert listed and len(listed) + prompt.count("] Fact") == 36
    assert max(len(call.text.encode()) for call in mock.calls) < 4096 * 4


@pytest.mark.parametrize("mode", ["report", "answer"])
def test_a_failed_writer_loses_no_learning(mock, mode):
    mock.intercept = lambda call: (
        call.kind in ("write", "answer") and error(500, "Oops")
    )
    report = mock.research(breadth=2, depth=1, mode=mode)
    assert_cited(report.markdown, mock.facts)
    assert (
        report.markdown.startswith(f"# {QUESTION}") and "**Partial" in report.markdown
    )
    assert not report.answer and not report.found


def test_all_are_listed_if_the_writer_cites_none(mock):
    mock.replies["write"] = lambda call: "Tides are complicated [L999]."
    assert "complicated \\[?\\]." in assert_complete(mock, **ONE).markdown


def test_an_answer_says_whether_it_was_found_and_is_never_empty(mock):
    answers = ["0 [L1]", ""]
    mock.replies["answer"] = lambda call: (
        mock.script(call) | {"answer": answers.pop(), "found": False}
    )
    report = mock.research(mode="answer", **ONE)
    assert (report.answer, report.found) == ("0", False)
    assert "†" not in mock.of("answer")[0].text


def test_fixed_words_are_in_the_reports_language(mock):
    mock.replies["plan"] = lambda call: mock.script(call) | {"language": "de-AT"}
    mock.intercept = lambda call: call.kind == "write" and error(402, "No credit")
    markdown = mock.research(**ONE).markdown
    assert all(
        it in markdown for it in ("Frage:", "Unvollständig", "## Befunde", "## Quellen")
    )
    words = tomllib.loads(
        (ROOT / "deep_research/support/words.toml").read_text("utf-8")
    )
    assert all(language.keys() == words["en"].keys() for language in words.values())


@pytest.mark.parametrize("may_stream", [True, False])
def test_a_draft_that_is_watched_comes_out_the_same(mock, may_stream):
    mock.intercept = lambda call: (
        call.body.get("stream") and not may_stream and error(422, "No")
    )
    run = mock.new_run(**ONE)
    drafts = []
    run.show_draft = drafts.append
    report = asyncio.run(complete(run))
    assert_cited(report.markdown, mock.facts)
    assert drafts[:1] == (["# Harmonics\n"] if may_stream else [])
    assert not any(call.body["stream"] for call in mock.of("plan", "read"))


def test_a_stream_that_breaks_off_is_not_a_report(mock):
    half = 200, 'data: {"choices": [{"delta": {"content": "Safe unless"}}]}\n\n', {}
    mock.intercept = lambda call: call.kind == "write" and half
    run = mock.new_run(**ONE)
    run.show_draft = lambda text: None
    report = asyncio.run(complete(run))
    assert "broke off" in report.missing["write"] and "unless" not in report.markdown
