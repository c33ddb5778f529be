"""What each reply of a service means: try again, wait, or stop."""

import asyncio
import time
from email.utils import formatdate

import httpx
import pytest
from conftest import HANG, SMALL, assert_complete, chat, save
from standin import MODEL_KEY, error

from deep_research import Failure, complete
from deep_research.support.replies import classify

ONE = {"breadth": 1, "depth": 1}


@pytest.mark.parametrize(
    "before, after",
    [
        ('<think>Hmm, {"queries": []}</think>', ""),
        ("Hmm, no opening tag.</think>\n", ""),
        ("Here is {the} JSON:\n```json\n", "\n```\nDone {ok}."),
    ],
)
def test_json_amid_other_text(mock, before, after):
    def wrap(call, reply):
        if call.kind != "search" and (call.kind != "write" or not after):
            message = reply["choices"][0]["message"]
            message["content"] = [
                {"text": before},
                {"text": message["content"] + after},
            ]

    mock.edit = wrap
    assert "Hmm" not in assert_complete(mock, **ONE).markdown
    assert not mock.waits


@pytest.mark.parametrize(
    "fault",
    [
        chat('{"learnings": [{"quote": "a", "claim": "b"}, {"quo'),
        chat("{}"),
        chat("I found nothing."),
        chat("<think>On and on"),
        chat(None, "error"),
        chat('{"queries": [], "learnings": []}', "insufficient_system_resource"),
        (200, {"error": {"code": 502, "message": "Upstream error"}}, {}),
        (200, {"choices": "many"}, {}),
        (200, "<html>A proxy</html>", {}),
        (503, "<h1>Busy</h1>", {}),
    ],
)
@pytest.mark.parametrize("kind", ["plan", "search", "read"])
def test_a_passing_fault_is_retried(mock, kind, fault):
    mock.intercept = lambda call: (call.kind, call.nth) == (kind, 0) and fault
    assert_complete(mock, **ONE)
    assert len(mock.of(kind)) == 2


def test_a_hung_request_times_out(mock):
    mock.intercept = lambda call: call.kind == "search" and HANG
    run = mock.new_run(**ONE)
    run.service("web").timeout = 0.05
    with pytest.raises(Failure, match="web: no reply in time. Check REQUEST_TIMEOUT"):
        asyncio.run(complete(run))


@pytest.mark.parametrize(
    "text", ["Oops, request req_429", "Upstream gave 404", "Try again in 1h"]
)
def test_a_server_error_is_tried_three_times_whatever_it_mentions(mock, text):
    mock.intercept = lambda call: (
        call.kind == "search" and call.nth < 3 and error(500, text)
    )
    with pytest.raises(Failure, match=f"could not be done. web: HTTP 500 {text}.$"):
        mock.research(**ONE)
    assert mock.waits == [1, 2]


@pytest.mark.parametrize(
    "limit, seconds",
    [
        (error(429, "Slow down, retry after 9s", {"retry-after": "57"}), 57),
        (error(429, "Slow down", retry_after_seconds=12), 12),
        (error(429, "Remaining (req/min): 0. Please retry after 41s, resets at 9"), 41),
        (error(429, "Please try again in 250ms."), 0.25),
        (error(429, "Please try again in 1m30s. Visit us"), 90),
        (error(402, {"code": "in_flight_budget_exhausted"}, {"retry-after": "4"}), 4),
    ],
)
def test_a_rate_limit_is_waited_out_and_shown(mock, limit, seconds):
    mock.intercept = lambda call: call.kind == "search" and call.nth < 5 and limit
    assert_complete(mock, **ONE)
    assert mock.waits == [seconds] * 5
    assert any(f"again in {seconds:.0f} s" in line for _, line in mock.events)


def test_a_wait_may_be_given_as_a_date():
    assert 50 < classify(429, "", formatdate(time.time() + 60, usegmt=True)).wait <= 60


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_gets_two_minutes(mock, status):
    mock.intercept = lambda call: error(status, "Overloaded")
    with pytest.raises(Failure, match="Overloaded.$"):
        mock.research()
    assert mock.waits == [1, 2, 4, 8, 16, 32, 64]


@pytest.mark.parametrize(
    "kind, fault, setting",
    [
        ("search", error(401, "Unauthorized: Invalid token"), "FIRECRAWL_API_KEY"),
        ("search", error(402, "Insufficient credits"), "account behind FIRECRAWL"),
        ("search", error(403, "This looks like a VPN"), "VPN. Check"),
        ("search", error(404, "Not found"), "FIRECRAWL_BASE_URL"),
        (
            "search",
            error(429, "Limit", retry_after_seconds=50_000),
            "FIRECRAWL_API_KEY",
        ),
        ("plan", error(401, f"Incorrect API key {MODEL_KEY}"), "Check OPENAI_API_KEY"),
        ("plan", error(400, "Please pass a valid API key"), "Check OPENAI_API_KEY"),
        ("plan", error(429, {"type": "insufficient_quota"}), "account behind OPENAI"),
        ("plan", error(429, "GenerateRequestsPerDay. Retry in 35s"), "account behind"),
        ("plan", error(400, "Your credit balance is too low"), "account behind OPENAI"),
        ("plan", error(412, "Suspended"), "account behind OPENAI"),
        ("plan", error(200, {"code": 402, "message": "Add credit"}), "account behind"),
        ("plan", error(404, "No such model"), "OPENAI_MODEL"),
        ("plan", error(400, "Unsupported: reasoning_effort"), "REASONING_EFFORT"),
    ],
)
def test_a_hopeless_service_is_not_asked_again(mock, monkeypatch, kind, fault, setting):
    monkeypatch.setenv("CONCURRENCY_LIMIT", "1")
    mock.intercept = lambda call: call.kind == kind and fault
    with pytest.raises(Failure, match=setting) as caught:
        mock.research()
    assert len(mock.of(kind)) == 1
    assert MODEL_KEY not in str(caught.value) and "No evidence" not in str(caught.value)


def test_no_search_starts_once_the_model_is_shut_out(mock, monkeypatch):
    monkeypatch.setenv("CONCURRENCY_LIMIT", "1")
    mock.delay = 0.02
    mock.intercept = lambda call: call.kind == "read" and error(402, "No credit")
    with pytest.raises(Failure, match="done. model: HTTP 402 No credit[^:]*$"):
        mock.research(breadth=20)
    assert len(mock.of("search")) < 5


@pytest.mark.parametrize(
    "fault, words",
    [
        (chat("The dose is safe unless", "content_filter"), "filter"),
        (
            (200, {"choices": [{"message": {"refusal": "I will not"}}]}, {}),
            "I will not",
        ),
        (error(400, "Content Exists Risk"), "Content Exists Risk"),
    ],
)
def test_a_refusal_is_reported_in_its_own_words_and_not_paid_for_again(
    mock, fault, words
):
    mock.intercept = lambda call: call.kind == "write" and fault
    report = mock.research(**ONE)
    assert words in report.missing["write"] and "KEY" not in report.missing["write"]
    assert "unless" not in report.markdown and len(mock.of("write")) == 1


def test_a_search_is_bounded_in_time_and_cost(mock):
    pages = mock.pages
    mock.pages = lambda query: [*pages(query), ("https://x.com/a", "X", "A retelling.")]
    mock.research(**ONE)
    body = mock.of("search")[0].body
    assert (body["limit"], body["excludeDomains"]) == (5, ["x.com", "twitter.com"])
    assert body["scrapeOptions"] == {
        "formats": ["markdown"],
        "parsers": [{"type": "pdf", "maxPages": 20}],
        "timeout": 25_000,
    }
    assert "retelling" not in mock.of("read")[0].text


def test_an_older_firecrawl_gets_operators_for_the_options_it_refuses(mock):
    mock.intercept = lambda call: (
        "excludeDomains" in call.body and error(400, "Invalid body")
    )
    assert_complete(mock, **ONE)
    assert mock.of("search")[1].text.endswith(" -site:x.com -site:twitter.com")


def test_unscraped_results_and_error_pages_are_not_sources(mock):
    def spoil(call, reply):
        if call.kind == "search":
            web = reply["data"]["web"]
            web[1], web[3] = {"title": "No address"}, {"markdown": None}
            web[0]["metadata"] |= {"statusCode": "fine", "totalPages": "many"}
            web[2]["metadata"]["statusCode"] = 404
            del web[4]["markdown"]

    mock.edit = spoil
    assert [it.url[-1] for it in mock.research(**ONE).learnings] == ["0"]


def test_a_search_whose_pages_all_failed_is_a_failure_that_resume_tries_again(mock):
    stub = {
        "url": "https://a.org",
        "metadata": {"statusCode": 500, "error": "Timed out"},
    }
    mock.intercept = lambda call: (
        call.kind == "search" and (200, {"data": {"web": [stub]}}, {})
    )
    assert "could be fetched: Timed out" in mock.cli(*SMALL, code=1)[1]
    mock.intercept = lambda call: None
    mock.cli("--resume", "report.jsonl")
    assert len(mock.of("search")) == 2


def test_a_network_fault_in_a_hook_is_retried(mock):
    async def down(query):
        raise httpx.ConnectError("Nobody home")

    run = mock.new_run(**ONE)
    run.sources = {"mine": down}
    with pytest.raises(Failure, match="mine: the connection failed: Nobody home.$"):
        asyncio.run(complete(run))
    assert mock.waits == [1, 2]


def test_a_missing_page_in_a_users_own_source_costs_only_that_search(mock):
    run = mock.new_run(breadth=2, depth=1)
    web = run.sources["web"]
    gone = [httpx.Response(404, request=httpx.Request("GET", "https://a.org"))]

    async def mine(query):
        if gone:
            gone.pop().raise_for_status()
        return await web(query)

    run.sources["web"] = mine
    report = asyncio.run(complete(run))
    assert list(report.missing.values()) == ["web: HTTP 404."] and report.learnings


@pytest.mark.parametrize(
    "mistake", ["reply.choices", "int('x')", "open('gone')", "None"]
)
def test_a_bug_stops_the_run_at_once_with_its_traceback(mock, mistake):
    hook = f"""
def setup(run, argument):
    chat = run.chat
    async def mine(request):
        reply = await chat(request)
        return {mistake} if "<page>" in str(request) else reply
    run.chat = mine
"""
    save("hook.py", hook)
    _, err = mock.cli(*SMALL, "--use", "hook.py", code=1)
    assert "Traceback" in err and "KEY" not in err and len(mock.of("read")) == 1
    assert err.endswith("research --resume report.jsonl --use=hook.py\n")


def test_a_bug_in_one_branch_stops_the_others_in_a_loop_that_goes_on(mock):
    run = mock.new_run()
    web = run.sources["web"]
    mistakes = [KeyError("mine")]

    async def search(query):
        if mistakes:
            raise mistakes.pop()
        await asyncio.sleep(0.05)
        return await web(query)

    async def application():
        with pytest.raises(KeyError):
            await complete(run)
        await asyncio.sleep(0.2)

    run.sources["web"] = search
    asyncio.run(application())
    assert not mock.of("search")
