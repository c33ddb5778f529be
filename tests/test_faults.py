"""What real model servers and Firecrawl do, and how a run gets past it."""

import json

import pytest
from conftest import assert_cited
from standin import MODEL_KEY, error

from deep_research.failures import Failure


def assert_complete(mock, **options):
    report = mock.research(**options)
    assert not report.missing
    assert_cited(report.markdown, mock.facts)
    assert len(mock.facts) == 3 * report.usage["searches"]
    return report


def chat(content, finish="stop"):
    return 200, {"choices": [{"finish_reason": finish, "message": {"content": content}}]}, {}


@pytest.mark.parametrize(
    "before, after",
    [
        ('<think>Hmm, {"sections": [], "queries": []}</think>', ""),
        ("Hmm, no opening tag.</think>\n", ""),
        ("Here is {the} JSON:\n```json\n", "\n```\nDone {ok}."),
    ],
)
def test_json_amid_other_text(mock, before, after):
    def wrap(call, reply):
        if call.kind != "search" and (call.kind != "section" or not after):
            message = reply["choices"][0]["message"]
            message["content"] = [{"text": before}, {"text": message["content"] + after}]

    mock.edit = wrap
    assert "Hmm" not in assert_complete(mock).markdown
    assert not mock.waits


@pytest.mark.parametrize(
    "refusal",
    [error(400, "response_format type is unavailable"), error(422, "Bad field"), chat("")],
)
def test_a_refused_schema_is_dropped_for_the_rest_of_the_run(mock, refusal):
    mock.intercept = lambda call: "response_format" in call.body and refusal
    assert_complete(mock)
    assert sum("response_format" in call.body for call in mock.calls) == 1


@pytest.mark.parametrize(
    "fault",
    [
        chat('{"learnings": [{"quo'),
        chat("I found nothing."),
        chat("<think>On and on"),
        chat("{", "length"),
        chat(None, "error"),
        (200, {"error": {"code": 502, "message": "Upstream error"}}, {}),
        (200, "<html>A proxy</html>", {}),
        (503, "<h1>Busy</h1>", {}),
        ("hang", "", {}),
    ],
)
@pytest.mark.parametrize("kind", ["plan", "search", "read", "opening"])
def test_a_passing_fault_is_retried(mock, monkeypatch, kind, fault):
    monkeypatch.setenv("REQUEST_TIMEOUT", "1.5")
    mock.intercept = lambda call: (call.kind, call.nth) == (kind, 0) and fault
    assert_complete(mock, breadth=1, depth=1)
    assert len(mock.of(kind)) == 2


def test_small_slips_in_a_reply_cost_nothing(mock):
    def read(call):
        notes = [note | {"section": None} for note in mock.script(call)["learnings"]]
        return json.dumps({"learnings": notes, "follow_ups": []}).replace(" holds", " holds\n")

    mock.replies["read"] = read
    mock.replies["opening"] = lambda call: mock.script(call) | {"answer": 0}
    mock.replies["section"] = lambda call: f"```markdown\n{mock.script(call)} `</think>`\n```"
    report = assert_complete(mock, breadth=1, depth=1)
    assert report.answer == "0" and "## Theme" in report.markdown and "```" not in report.markdown


def test_tokens_are_estimated_where_the_server_gives_none(mock):
    mock.edit = lambda call, reply: reply.pop("usage", None)
    assert assert_complete(mock).usage["tokens"] > 10_000


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "This model's maximum context length is 6000 tokens"),
        error(400, "prompt is too long"),
        error(400, "The input exceeds the maximum number of tokens allowed"),
        error(500, {"type": "exceed_context_size_error"}),
        error(200, "Context size has been exceeded"),
        chat('{"learnings": [', "length"),
    ],
)
def test_a_small_context_shrinks_the_prompts(mock, overflow):
    mock.paragraphs = 40
    mock.intercept = lambda call: len(call.text) > 24_000 and overflow
    assert_complete(mock)
    assert len(mock.of("read")[-1].text) > 12_000  # the four that failed together shrank it once


def test_silent_truncation_is_noticed(mock):
    def truncate(call):
        if len(call.text) > 4096 * 4:
            _, reply, _ = chat('{"learnings": [], "follow_ups": []}')
            return 200, reply | {"usage": {"prompt_tokens": 2050, "completion_tokens": 9}}, {}

    mock.paragraphs, mock.intercept = 40, truncate
    assert_complete(mock)
    assert any("CONTEXT_SIZE" in line for _, line in mock.events)


def test_more_learnings_than_one_prompt_holds(mock, monkeypatch):
    monkeypatch.setenv("CONTEXT_SIZE", "4096")
    assert_complete(mock, breadth=6, depth=3)
    assert max(len(call.text.encode()) for call in mock.calls) < 4096 * 4


def test_a_section_that_is_cut_off_makes_the_report_partial(mock):
    def cut(call, reply):
        if call.kind == "section":
            reply["choices"][0]["finish_reason"] = "length"

    mock.edit = cut
    report = mock.research()
    assert "cut off" in report.markdown and "is written up" not in report.markdown
    assert_cited(report.markdown, mock.facts)


@pytest.mark.parametrize(
    "limit, seconds",
    [
        (error(429, "Slow down, retry after 9s", {"retry-after": "57"}), 57),
        (error(429, "Slow down", retry_after_seconds=12), 12),
        (error(429, "Remaining (req/min): 0. Please retry after 41s, resets at noon"), 41),
        (error(429, "Please try again in 250ms."), 0.25),
    ],
)
def test_a_rate_limit_is_waited_out_and_shown(mock, limit, seconds):
    mock.intercept = lambda call: call.kind == "search" and call.nth < 5 and limit
    assert_complete(mock, breadth=1, depth=1)
    assert mock.waits == [seconds] * 5
    assert any(f"again in {seconds:.0f} s" in line for _, line in mock.events)


def test_a_rate_limit_without_a_time_backs_off_past_a_minute(mock):
    mock.intercept = lambda call: call.kind == "search" and sum(mock.waits) < 60 and error(429, "")
    assert_complete(mock, breadth=1, depth=1)
    assert mock.waits == [1, 2, 4, 8, 16, 32]


@pytest.mark.parametrize(
    "kind, fault, setting",
    [
        ("search", error(401, "Unauthorized: Invalid token"), "FIRECRAWL_API_KEY"),
        ("search", error(402, "Insufficient credits"), "FIRECRAWL_API_KEY"),
        ("search", error(429, "Limit", retry_after_seconds=50_000), "FIRECRAWL_API_KEY"),
        ("plan", error(401, f"Incorrect API key {MODEL_KEY}"), "OPENAI_API_KEY"),
        ("plan", error(429, {"type": "insufficient_quota"}), "OPENAI_API_KEY"),
        ("plan", error(400, "Your credit balance is too low"), "OPENAI_API_KEY"),
        ("plan", error(429, "insufficient_quota", {"retry-after": "1"}), "OPENAI_API_KEY"),
        ("plan", error(200, {"code": 402, "message": "Add credit"}), "OPENAI_API_KEY"),
        ("plan", error(404, "No such model"), "OPENAI_MODEL"),
    ],
)
def test_a_hopeless_service_is_not_asked_again(mock, monkeypatch, kind, fault, setting):
    monkeypatch.setenv("CONCURRENCY_LIMIT", "1")
    mock.intercept = lambda call: call.kind == kind and fault
    with pytest.raises(Failure, match=setting) as caught:
        mock.research()
    assert len(mock.of(kind)) == 1 and MODEL_KEY not in str(caught.value)


@pytest.mark.parametrize(
    "junk",
    [
        "<|endoftext|>",
        " " * 10**6,
        "\ud83d \0",
        "[" * 10**5 + "](/" * 10**5,
        "**a" * 10**5,
        "x" * 10**7,
    ],
    ids=lambda junk: json.dumps(junk[:6]),
)
def test_no_page_text_breaks_a_run(mock, junk):
    pages = mock.pages
    mock.pages = lambda query: [*pages(query), ("https://junk.org", junk[:9999], f"A {junk} z")]
    assert_complete(mock, breadth=1, depth=1)
