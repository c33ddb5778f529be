"""What is counted, what is capped, and what is not paid for."""

import json
import re
from pathlib import Path

import pytest
from conftest import HANG, SMALL, assert_cited, assert_complete

ONE = {"breadth": 1, "depth": 1}


def test_thinking_is_counted_where_only_the_total_has_it(mock):
    usage = {"prompt_tokens": 1234, "completion_tokens": 10, "total_tokens": 1534}
    mock.edit = lambda call, reply: reply.update(usage=usage)
    counted = mock.research(**ONE).usage
    assert (counted["tokens_in"], counted["tokens_out"]) == (3 * 1234, 3 * 300)
    assert (counted["tokens"], counted["credits"]) == (3 * 1534, 7)


def test_without_usage_tokens_are_estimated_but_no_price_is(mock):
    mock.edit = lambda call, reply: reply.pop("usage", None)
    out, err = mock.cli(*SMALL, "--json")
    usage = json.loads(out)["usage"]
    assert usage["tokens"] > 2000 and usage["dollars"] is None and "$" not in err


@pytest.mark.parametrize(
    "settings, cost, closing",
    [
        ({}, None, r"tokens \(\$0.045\)"),
        ({"OPENAI_BASE_URL": "https://other.org/v1"}, 0.5, r"tokens \(\$1.500\)"),
        ({"OPENAI_BASE_URL": "https://other.org/v1"}, None, "tokens ·"),
        ({"WRITER_MODEL": "unheard-of"}, None, "tokens ·"),
    ],
)
def test_the_cost_is_given_where_it_is_known(
    mock, monkeypatch, settings, cost, closing
):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    usage = {"prompt_tokens": 100_000, "completion_tokens": 10_000, "cost": cost}
    mock.edit = lambda call, reply: reply.update(usage=usage)
    assert re.search(closing, mock.cli(*SMALL)[1])


@pytest.mark.parametrize(
    "host, model, is_sent",
    [
        ("api.openai.com", "gpt-6-luna", True),
        ("api.openai.com", "gpt-5.6", True),
        ("api.openai.com", "gpt-5.4-nano", False),
        ("other.org", "gpt-6-luna", False),
    ],
)
def test_caching_is_turned_off_only_where_that_is_understood(
    mock, monkeypatch, host, model, is_sent
):
    monkeypatch.setenv("OPENAI_BASE_URL", f"https://{host}/v1")
    monkeypatch.setenv("OPENAI_MODEL", model)
    mock.research(**ONE)
    options = mock.of("read")[0].body.keys() - {
        "model",
        "messages",
        "response_format",
        "stream",
    }
    assert options == ({"prompt_cache_options"} if is_sent else set())


def test_the_token_cap_holds_for_calls_side_by_side(mock):
    mock.paragraphs, mock.delay = 40, 0.05
    report = mock.research(max_tokens=30_000)
    assert sum(len(call.text) // 4 for call in mock.of("plan", "read")) < 30_000
    assert_cited(report.markdown, mock.facts)
    assert report.markdown.count("--max-tokens") == 1 and len(mock.of("search")) == 4


def test_the_token_cap_counts_per_invocation(mock):
    first = mock.research(Path("run.jsonl"), breadth=1, depth=6, max_tokens=8000)
    assert first.missing and len(first.learnings) < 18
    assert len(mock.research(Path("run.jsonl"), max_tokens=8000).learnings) > len(
        first.learnings
    )


def test_the_deadline_interrupts_a_hung_call_but_not_the_writer(mock):
    assert_complete(mock, **ONE)  # so that the SDKs are imported
    mock.intercept = lambda call: (call.kind, call.nth) == ("search", 2) and HANG
    report = mock.research(breadth=1, max_seconds=1)
    assert "--max-seconds" in report.markdown and report.markdown.count("up [[") == 3
