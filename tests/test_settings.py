from pathlib import Path

import pytest

from deep_research.settings import load_settings

FIREWORKS = "https://api.fireworks.ai/inference/v1"


def test_the_nearest_layer_wins_whichever_name_it_uses(monkeypatch):
    Path(".env").write_text("OPENAI_API_KEY=far\nOPENAI_MODEL=far\nCONCURRENCY_LIMIT=7")
    Path(".env.local").write_bytes(b'\xef\xbb\xbfOPENAI_KEY="near"\r\nOPENAI_MODEL=near\r\n')
    monkeypatch.setenv("CUSTOM_MODEL", "nearest")
    monkeypatch.setenv("FIRECRAWL_CONCURRENCY", "")
    settings = load_settings()
    assert (settings.key, settings.model, settings.concurrency) == ("near", "nearest", 7)


def test_the_example_works_with_one_key(mock, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("FIRECRAWL_API_KEY")
    example = (Path(__file__).parents[1] / ".env.example").read_text()
    Path(".env").write_text(example.replace("\nOPENAI_API_KEY=", "\nOPENAI_API_KEY=mine"))
    mock.research(breadth=1, depth=1)
    assert set(mock.hosts) == {("api.openai.com", "Bearer mine"), ("api.firecrawl.dev", None)}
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
    assert {it for it in mock.hosts if "firecrawl" not in it[0]} == {(host, f"Bearer {key}")}
    assert ("deepseek" in mock.calls[0].body["model"]) == ("fireworks" in host)


def test_a_file_in_another_encoding_is_named():
    Path(".env").write_text("OPENAI_KEY=a", "utf-16")
    with pytest.raises(ValueError, match=r"\.env.* UTF-8"):
        load_settings()
