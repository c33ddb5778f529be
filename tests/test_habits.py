"""The run adapts to its model's server on evidence, and not to one odd reply."""

import pytest
from conftest import assert_cited, assert_complete, chat
from standin import error

from deep_research import Failure

NOTHING = '{"learnings": []}'


def sizes(mock):
    return [len(call.text) // 4 for call in mock.of("read")]


@pytest.mark.parametrize(
    "refusal, times",
    [
        (error(400, "response_format type is unavailable"), 1),
        (error(422, "Bad field"), 2),
        (chat(""), 2),
    ],
)
def test_a_schema_that_is_always_refused_is_dropped(mock, refusal, times):
    mock.intercept = lambda call: "response_format" in call.body and refusal
    assert_complete(mock, breadth=1, depth=3)
    assert sum("response_format" in call.body for call in mock.calls) == times


@pytest.mark.parametrize(
    "odd",
    [
        error(400, "Something odd"),
        chat(""),
        chat('{"lear', "length", completion_tokens=4096),
        chat(NOTHING, prompt_tokens=2048),
    ],
)
def test_one_odd_reply_changes_nothing_for_later_calls(mock, odd):
    mock.paragraphs = 40
    mock.intercept = lambda call: (call.kind, call.nth) == ("read", 0) and odd
    assert_complete(mock, breadth=1)
    first, _, later = mock.of("read")
    assert later.body.keys() == first.body.keys() and len(later.text) > 0.9 * len(
        first.text
    )


def test_a_change_that_cures_nothing_is_not_kept(mock):
    def refuse_one_page(call):
        first_query = mock.of("search")[0].text if call.kind == "read" else None
        return f"The search was: {first_query}" in call.text and error(400, "Odd")

    mock.intercept = refuse_one_page
    assert len(mock.research(breadth=2).missing) == 1
    assert "response_format" in mock.of("read")[-1].body


def test_a_low_token_count_alone_is_no_evidence(mock):
    mock.paragraphs = 40
    mock.edit = lambda call, reply: reply.get("usage", {}).update(prompt_tokens=1234)
    assert_complete(mock, breadth=1)
    assert len(mock.of("read")) == 2


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "This model's maximum context length is 6000 tokens"),
        error(400, "prompt is too long"),
        error(400, "The input exceeds the maximum number of tokens allowed"),
        error(400, {"type": "exceed_context_size_error"}),
        error(413, "Request too large"),
        error(200, "Context size has been exceeded"),
    ],
)
def test_a_small_window_shrinks_the_prompts_for_the_rest_of_the_run(mock, overflow):
    mock.paragraphs = 40
    mock.intercept = lambda call: len(call.text) > 24_000 and overflow
    assert_complete(mock, breadth=1)
    assert 3000 < sizes(mock)[-1] < 6000 and sizes(mock)[-2] < 6000


def test_prompts_never_shrink_to_nothing(mock):
    mock.paragraphs = 40
    mock.intercept = lambda call: (
        call.kind == "read" and error(400, "prompt is too long")
    )
    with pytest.raises(Failure, match="Check CONTEXT_SIZE"):
        mock.research(breadth=1, depth=1)
    assert min(sizes(mock)) > 1200


@pytest.mark.parametrize("window, read", [(4096, 2050), (16_384, 16_384), (6000, 6000)])
def test_silent_truncation_is_noticed(mock, window, read):
    mock.paragraphs = 40
    mock.intercept = lambda call: (
        len(call.text) > window * 4 and chat(NOTHING, prompt_tokens=read)
    )
    assert_complete(mock, breadth=1, depth=3)
    assert sum(size > window for size in sizes(mock)) == 2
    assert any("CONTEXT_SIZE" in line for _, line in mock.events)


@pytest.mark.parametrize(
    "host, name",
    [("api.openai.com", "max_completion_tokens"), ("other.org", "max_tokens")],
)
def test_an_output_cap_is_met_by_asking_for_more(mock, monkeypatch, host, name):
    monkeypatch.setenv("OPENAI_BASE_URL", f"https://{host}/v1")
    cut = chat("# Harm", "length", completion_tokens=2048)
    mock.intercept = lambda call: call.kind == "write" and name not in call.body and cut
    assert_complete(mock, breadth=1, depth=1)
    first, second = mock.of("write")
    assert second.body[name] == 8192 and second.text == first.text


def test_a_cap_that_is_refused_is_halved(mock):
    faults = {
        None: chat("# Harm", "length", completion_tokens=2048),
        8192: error(400, "No"),
    }
    mock.intercept = lambda call: (
        call.kind == "write" and faults.get(call.body.get("max_completion_tokens"))
    )
    assert_complete(mock, breadth=1, depth=1)


def test_a_reply_that_the_window_cuts_off_gets_a_shorter_prompt(mock):
    mock.paragraphs = 40
    cut = chat('{"lear', "length", completion_tokens=50)
    mock.intercept = lambda call: len(call.text) > 60_000 and cut
    assert_complete(mock, breadth=1, depth=1)


def test_a_report_that_is_always_cut_off_is_partial(mock):
    cut = chat("# Harmonics\n\nSafe unless", "length", completion_tokens=2048)
    mock.intercept = lambda call: call.kind == "write" and cut
    report = mock.research(breadth=1, depth=1)
    assert "cut off" in report.missing["write"] and "unless" not in report.markdown
    assert_cited(report.markdown, mock.facts)
    assert len(mock.of("write")) <= 3


def test_low_credit_is_met_with_a_cap(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://other.org/v1")
    poor = error(402, "You requested 65536 tokens, but can only afford 5000")
    mock.intercept = lambda call: (
        "model" in call.body and "max_tokens" not in call.body and poor
    )
    assert_complete(mock, breadth=1, depth=1)
    assert [call.body["max_tokens"] for call in mock.of("read", "write")] == [
        5000,
        5000,
    ]


def test_slots_that_share_a_window_are_sent_fewer_at_once(mock):
    mock.paragraphs, mock.delay = 40, 0.1
    crowded = error(500, "Context size has been exceeded.")
    mock.intercept = lambda call: (
        call.kind == "read" and mock.chats_under_way > 1 and crowded
    )
    assert_complete(mock, depth=1)
    assert len(mock.of("read")) > 4 and min(sizes(mock)) > 16_000
