"""Hooks, chosen sources, skills, reflection and the local model."""

import re
import sys
from datetime import date
from pathlib import Path

import pytest
from conftest import QUESTION, ROOT, SMALL, assert_cited, save

from deep_research.extras.local.grammar import constrain
from deep_research.shapes import Notes

HOSTS = ["noaa.gov", "tides.noaa.gov", "notnoaa.gov", "noaa.gov.evil.org"]


def from_each_host(query):
    for number, host in enumerate(HOSTS):
        yield f"https://{host}/", host, f"Gauge {number} for {query} read 7 metres."


def test_the_hook_in_the_docs_works(mock):
    docs = (ROOT / "docs/extensions.md").read_text("utf-8")
    save("sites.py", re.findall(r"(?s)```python\n(.*?)```", docs)[0])
    mock.pages = from_each_host
    mock.cli(*SMALL, "--use", "sites.py=noaa.gov,gov.uk")
    assert mock.facts == {"0", "1"}
    assert "site:noaa.gov OR site:gov.uk" in mock.of("search")[0].text


def test_a_hook_can_watch_events_and_change_prompts_and_the_report(mock):
    hook = """
def setup(run, argument):
    write = run.write
    async def signed(learnings):
        report = await write(learnings)
        return report._replace(markdown=report.markdown + argument)
    run.write, run.progress = signed, lambda kind, line: print(kind)
    run.prompts["plan"] = "Mine, on $today: at most $count search queries for $$5."
"""
    save("hook.py", hook)
    out, _ = mock.cli(*SMALL, "--use", "hook.py=Signed")
    assert out.startswith("start\nplanned\nsearched\nwriting\n")
    assert Path("report.md").read_text("utf-8").endswith("Signed")
    assert "at most 1 search queries for $5." in mock.of("plan")[0].text


@pytest.mark.parametrize(
    "line, kind, named",
    [
        ("run.prompts['read'] = '$pagse'", ValueError, "pagse"),
        ("run.prompts['raed'] = ''", ValueError, "raed"),
        ("1/0", ZeroDivisionError, "zero"),
    ],
)
def test_a_mistake_in_a_hook_is_named(mock, line, kind, named):
    save("hook.py", f"def setup(run, argument): {line}")
    with pytest.raises(kind, match=named):
        mock.research(use=["hook.py"])


def test_a_missing_dependency_gets_the_install_command(mock, monkeypatch):
    monkeypatch.setitem(sys.modules, "frontmatter", None)
    monkeypatch.delitem(sys.modules, "deep_research.extras.skills", raising=False)
    with pytest.raises(ValueError, match=re.escape('pip install ".[skills]"')):
        mock.research(use=["skills=scholarly"])


@pytest.mark.parametrize(
    "uses, facts, sent",
    [
        (
            ["sites=NOAA.gov, https://www.gov.uk/"],
            "01",
            {"includeDomains": ["noaa.gov", "gov.uk"]},
        ),
        (
            ["sites=-noaa.gov"],
            "23",
            {"excludeDomains": ["x.com", "twitter.com", "noaa.gov"]},
        ),
        (["sites=noaa.gov,-tides.noaa.gov"], "0", {"includeDomains": ["noaa.gov"]}),
        (
            ["sites=evil.org", "sites=noaa.gov"],
            "013",
            {"includeDomains": ["evil.org", "noaa.gov"]},
        ),
    ],
)
def test_sites_are_sent_to_the_search_and_enforced(mock, uses, facts, sent):
    mock.pages = from_each_host
    mock.research(breadth=1, depth=1, use=uses)
    body = mock.of("search")[0].body
    assert {name: body[name] for name in body if "Domains" in name} == sent
    assert mock.facts == set(facts)


def test_since_takes_a_period_or_a_date(mock):
    for argument in "week", "2020-03-09":
        mock.research(breadth=1, depth=1, use=[f"since={argument}"])
    today = date.today()
    dates = f"cdr:1,cd_min:3/9/2020,cd_max:{today.month}/{today.day}/{today.year}"
    assert [call.body["tbs"] for call in mock.of("search")] == ["qdr:w", dates]


@pytest.mark.parametrize(
    "use",
    [
        "sites=",
        "sites=x.com",
        "sites=a.gov/path",
        "since=3/9/2020",
        "since=2999-01-01",
        "urls=a.org",
    ],
)
def test_a_bad_choice_of_sources_is_refused(mock, use):
    assert use.partition("=")[0] in mock.cli(*SMALL, "--use", use, code=2)[1]


def test_urls_are_fetched_once_and_read_beside_the_searches(mock):
    uses = ["--use=urls=https://a.org/1,2,https://b.org", "--use=sites=example.org"]
    out, _ = mock.cli(*SMALL, *uses)
    assert mock.cli("--resume", "report.jsonl", *uses)[0] == out
    assert [call.text for call in mock.of("scrape")] == [
        "https://a.org/1,2",
        "https://b.org",
    ]
    assert "]: https://a.org/1,2#" in out and out.count("up [[") == 5


def test_skills_apply_always_by_keyword_or_by_choice_three_at_most(mock):
    heads = {
        "a": "always: true",
        "b": "keywords: [moon, TIDE]",
        "c": "keywords: [able]",
        "d": "description: For sums",
        "e": "description: For the sea",
    }
    for name, head in heads.items():
        save(
            f"skills/{name}/SKILL.md",
            f"---\r\n{head}\r\n---\r\nRule {name} $x",
            "utf-8-sig",
        )
    mock.replies["skills"] = lambda call: {"names": ["invented", "e", "d"]}
    mock.cli(*SMALL, "--use", "skills=skills")
    mock.cli("--resume", "report.jsonl", "--use", "skills=skills")
    assert len(mock.of("skills")) == 1
    for call in mock.of("plan", "read", "write"):
        assert re.findall(r"Rule (\w) \$x", call.text) == ["a", "b", "e"]


def test_presets_combine(mock):
    presets = ["skills=scholarly", "skills=due-diligence", "skills=time-sensitive"]
    mock.research(breadth=1, depth=1, use=presets)
    assert mock.of("plan")[0].text.count("<skill>") == 3


def test_reflection_researches_the_gaps_once(mock):
    out, err = mock.cli(*SMALL, "--use", "reflect=2")
    assert_cited(out, mock.facts)
    assert "neap tides" in err and mock.of("reflect")[1].text.count("] Fact") == 6
    assert mock.cli("--resume", "report.jsonl", "--use", "reflect=2")[0] == out
    assert (len(mock.of("reflect")), len(mock.of("search"))) == (2, 3)


def test_reflection_stays_within_the_caps(mock):
    report = mock.research(breadth=1, depth=1, max_tokens=5000, use=["reflect"])
    assert list(report.missing) == ["reflect 1"] and not mock.of("reflect")


def test_a_local_model_can_only_quote_what_it_was_shown():
    said = [
        "The tide rose by twenty-five metres at Vlissingen",
        "潮汐表由海洋局编制并且每年出版一次",
    ]
    page = (
        f"<page>{'Title ' * 9}\nurl\n\nHello. {said[0]}.\n\n[…]\n\n{said[1]}。短</page>"
    )
    schema = Notes.model_json_schema()
    messages = [{"content": QUESTION * 3 + page}]
    constrain(
        {"messages": messages, "response_format": {"json_schema": {"schema": schema}}}
    )
    assert schema["$defs"]["Note"]["properties"]["quote"]["enum"] == said
    assert schema["properties"]["learnings"]["maxItems"] == 8


@pytest.mark.parametrize("model", ["missing.gguf", "broken.gguf"])
def test_a_local_model_that_cannot_load_is_a_clear_error(mock, model):
    save("broken.gguf", "not a model")
    assert (
        model in mock.cli(*SMALL, "--use", f"local={model}", code=2)[1].splitlines()[-1]
    )
