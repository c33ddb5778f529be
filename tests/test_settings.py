import asyncio
import re
from pathlib import Path

import pytest
from conftest import ROOT
from standin import error

from deep_research import complete
from deep_research.support.settings import load_settings

FIREWORKS = "https://api.fireworks.ai/inference/v1"


def test_the_nearest_layer_wins_whichever_name_it_uses(monkeypatch):
    Path(".env").write_text("OPENAI_API_KEY=far\nOPENAI_MODEL=far\nCONCURRENCY_LIMIT=7")
    Path(".env.local").write_bytes(
        b'\xef\xbb\xbfOPENAI_KEY="near"\r\nOPENAI_MODEL=near\r\n'
    )
    monkeypatch.setenv("CUSTOM_MODEL", "nearest")
    monkeypatch.setenv("FIRECRAWL_CONCURRENCY", "")
    settings = load_settings()
    assert (settings.key, settings.model, settings.concurrency) == (
        "near",
        "nearest",
        7,
    )


def test_the_example_works_with_one_key(mock, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("FIRECRAWL_API_KEY")
    example = (ROOT / ".env.example").read_text()
    Path(".env").write_text(
        example.replace("\nOPENAI_API_KEY=", "\nOPENAI_API_KEY=mine")
    )
    mock.research(breadth=1, depth=1)
    assert set(mock.hosts) == {
        ("api.openai.com", "Bearer mine"),
        ("api.firecrawl.dev", None),
    }
    assert mock.calls[0].body["model"] == "gpt-6-luna"


@pytest.mark.parametrize(
    "lines, host, key",
    [
        ("FIREWORKS_KEY=fw", "api.fireworks.ai", "fw"),
        (f"FIREWORKS_KEY=fw\nOPENAI_ENDPOINT={FIREWORKS}", "api.fireworks.ai", "fw"),
        (f"OPENAI_ENDPOINT={FIREWORKS}", "api.fireworks.ai", "none"),
        ("OPENAI_ENDPOINT=https://API.fireworks.ai:443/v1", "api.fireworks.ai", "none"),
        ("FIREWORKS_KEY=fw\nOPENAI_ENDPOINT=https://other.org/v1", "other.org", "oa"),
    ],
)
def test_each_key_goes_to_its_own_host(mock, monkeypatch, lines, host, key):
    monkeypatch.setenv("OPENAI_API_KEY", "oa")
    Path(".env").write_text(lines)
    mock.research(breadth=1, depth=1)
    assert {it for it in mock.hosts if "firecrawl" not in it[0]} == {
        (host, f"Bearer {key}")
    }
    assert ("deepseek" in mock.calls[0].body["model"]) == ("fireworks" in host)


def test_a_file_in_another_encoding_is_named():
    Path(".env").write_text("OPENAI_KEY=a", "utf-16")
    with pytest.raises(ValueError, match=r"\.env.* UTF-8"):
        load_settings()


@pytest.mark.parametrize(
    "address, key, host",
    [
        ("OPENAI_ENDPOINT", "OPENAI_KEY", "plan"),
        ("FIRECRAWL_BASE_URL", "FIRECRAWL_KEY", "search"),
    ],
)
def test_a_key_beside_its_address_outranks_the_shells(mock, address, key, host):
    Path(".env.local").write_text(f"{address}=https://other.org\n{key}=beside")
    mock.research(breadth=1, depth=1)
    assert mock.of(host)[0].key == "Bearer beside"


def test_a_strong_model_writes_what_a_cheap_one_has_read(mock):
    Path(".env").write_text(
        "OPENAI_MODEL=cheap\nWRITER_MODEL=strong\nREASONING_EFFORT=low"
    )
    assert "cheap + strong" in mock.research(breadth=1, depth=1).markdown
    calls = mock.of("plan", "read", "write")
    used = [(call.body["model"], call.body.get("reasoning_effort")) for call in calls]
    assert used == [("cheap", "low"), ("cheap", "low"), ("strong", None)]
    mock.intercept = lambda call: call.kind == "write" and error(404, "No such model")
    assert "Check WRITER_MODEL" in mock.research(breadth=1, depth=1).missing["write"]


def test_the_ollama_example_fits_ollamas_smallest_window(mock):
    example = (ROOT / ".env.example").read_text()
    block = next(it for it in example.split("\n\n") if "11434" in it)
    Path(".env").write_text("\n".join(re.findall(r"(?m)^# (\w+=.*)", block)))
    mock.paragraphs = 40
    assert not mock.research(breadth=1).missing
    assert max(len(call.text) for call in mock.calls) < 3400 * 4
    assert "up to 4 notes" in mock.of("read")[0].text
    assert "about 490 words" in mock.of("write")[0].text
    assert mock.of("read")[0].body["reasoning_effort"] == "none"


def test_one_search_limit_holds_for_the_whole_tree(mock, monkeypatch):
    monkeypatch.setenv("FIRECRAWL_CONCURRENCY", "2")
    run = mock.new_run()
    web = run.sources["web"]
    under_way, counts = set(), []

    async def search(query):
        under_way.add(query)
        counts.append(len(under_way))
        await asyncio.sleep(0.02)
        under_way.remove(query)
        return await web(query)

    run.sources["web"] = search
    asyncio.run(complete(run))
    assert max(counts) == 2 and len(counts) == 12
