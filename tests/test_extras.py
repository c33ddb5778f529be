"""Hooks, skills, reflection, folders and the local model."""

import re
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import QUESTION, SMALL, assert_cited

from deep_research.extras.local import bound, sentences
from deep_research.shapes import Notes

DOCS = Path(__file__).parents[1] / "docs"


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def test_the_hook_in_the_docs_keeps_research_to_certain_sites(live):
    save(
        "sites.py", re.findall(r"(?s)```python\n(.*?)```", (DOCS / "extensions.md").read_text())[0]
    )
    hosts = ["noaa.gov", "tides.noaa.gov", "notnoaa.gov", "noaa.gov.evil.org"]
    live.pages = lambda query: [
        (f"https://{host}/", host, f"Gauge {n} for {query} read 7 metres.")
        for n, host in enumerate(hosts)
    ]
    live.cli(*SMALL, "--use", "sites.py=noaa.gov,gov.uk")
    assert live.facts == {"0", "1"} and "site:noaa.gov OR site:gov.uk" in live.of("search")[0].text


def test_a_hook_can_watch_events_and_change_prompts_and_the_report(live):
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
    out, _ = live.cli(*SMALL, "--use", "hook.py=Signed")
    assert (
        out.startswith("start\nsearched\nwriting\n") and "Signed" in Path("report.md").read_text()
    )
    assert "at most 1 search queries for $5." in live.of("plan")[0].text


@pytest.mark.parametrize(
    "line, named",
    [
        ("run.prompts['read'] = '$pagse'", "pagse"),
        ("run.prompts['raed'] = ''", "raed"),
        ("1/0", "Zero"),
    ],
)
def test_a_mistake_in_a_hook_is_named(mock, line, named):
    save("hook.py", f"def setup(run, argument): {line}")
    with pytest.raises(ValueError, match=named):
        mock.research(use=["hook.py"])


def test_a_missing_dependency_gets_the_install_command(mock, monkeypatch):
    monkeypatch.setitem(sys.modules, "frontmatter", None)
    monkeypatch.delitem(sys.modules, "deep_research.extras.skills", raising=False)
    with pytest.raises(ValueError, match=re.escape('pip install ".[skills]"')):
        mock.research(use=["skills=scholarly"])


def test_skills_apply_always_by_keyword_or_by_choice_three_at_most(live):
    heads = {
        "a": "always: true",
        "b": "keywords: [moon, TIDE]",
        "c": "keywords: [able]",
        "d": "description: For sums",
        "e": "description: For the sea",
    }
    for name, head in heads.items():
        save(f"skills/{name}/SKILL.md", f"---\r\n{head}\r\n---\r\nRule {name} $x", "utf-8-sig")
    live.replies["skills"] = lambda call: {"names": ["invented", "e", "d"]}
    live.cli(*SMALL, "--use", "skills=skills")
    live.cli("--resume", "report.jsonl", "--use", "skills=skills")
    assert len(live.of("skills")) == 1
    for call in live.of("plan", "read", "section"):
        assert re.findall(r"Rule (\w) \$x", call.text) == ["a", "b", "e"]


def test_presets_combine(mock):
    mock.research(use=["skills=scholarly", "skills=due-diligence", "skills=time-sensitive"])
    assert mock.of("plan")[0].text.count("<skill>") == 3


def test_reflection_researches_the_gaps_once(live):
    out, err = live.cli(*SMALL, "--use", "reflect=2")
    assert_cited(out, live.facts)
    assert "neap tides" in err and live.of("reflect")[1].text.count("] Fact") == 6
    assert live.cli("--resume", "report.jsonl", "--use", "reflect=2")[0] == out
    assert (len(live.of("reflect")), len(live.of("search"))) == (2, 3)


def test_reflection_stays_within_the_caps(mock):
    report = mock.research(breadth=1, depth=1, max_tokens=2000, use=["reflect"])
    assert list(report.missing) == ["reflect 1"] and not mock.of("reflect")


PDF = """%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R/Resources<</Font<</F
<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 64>>stream
BT /F 12 Tf 20 99 Td (Gauge 4 for tides read 7 metres.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
%%EOF"""
WORD = """<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>
<w:p><w:r><w:t>Gauge 5 for tides read 7 metres.</w:t></w:r></w:p></w:body></w:document>"""


@pytest.fixture
def notes(live):
    live.replies["plan"] = lambda call: {
        "sections": [],
        "queries": [{"query": "tide's gauge", "goal": ""}],
    }
    save("notes/潮 1.txt", "Gauge 1 for 潮汐 read 7 metres.\r\n", "utf-8-sig")
    save("notes/deep/b.md", "Gauge 2 for tides read 7 metres.")
    save("notes/c.html", "<html><body><p>Gauge 3 for <b>tides</b> read 7 metres.</p></body></html>")
    save("notes/d.pdf", PDF)
    with zipfile.ZipFile("notes/e.docx", "w") as file:
        file.writestr("word/document.xml", WORD)
    for name in "notes/.hidden.txt", "notes/.git/x.txt":
        save(name, "Gauge 9 for tides read 7 metres.")
    save("notes/old.txt", "Marée", "cp1252")
    Path("notes/photo.png").write_bytes(b"\x89PNG")


def test_a_folder_replaces_the_web_and_is_cited_by_path(live, notes):
    out, err = live.cli(*SMALL, "--use", "folder=notes")
    assert live.facts == set("12345") and not live.of("search")
    assert "[deep/b.md]" in out and "]: notes/%E6%BD%AE%201.txt#:~:text=Gauge%201" in out
    assert "old.txt: it is not saved as UTF-8" in err and "photo.png" in err


@pytest.mark.parametrize("order", [1, -1])
def test_the_web_can_be_added_back(mock, order):
    save("notes/a.txt", "Nothing of note.")
    mock.research(breadth=1, use=["web", "folder=notes"][::order])
    assert len(mock.of("search")) == 2


def test_a_local_model_can_only_quote_what_it_was_shown():
    said = [
        "The tide rose by twenty-five metres at Vlissingen.",
        "潮汐表由海洋局编制并且每年出版一次。",
    ]
    prompt = f"{QUESTION * 3}<page>{'Title ' * 9}\nurl\n\nHi. {said[0]}\n[…]\n{said[1]}短</page>"
    schema = Notes.model_json_schema()
    bound(schema, sentences(prompt), tiny=False)
    assert schema["$defs"]["Note"]["properties"]["quote"]["enum"] == said
    assert schema["properties"]["learnings"]["maxItems"] == 8


@pytest.mark.parametrize("model", ["missing.gguf", "broken.gguf"])
def test_a_local_model_that_cannot_load_is_a_clear_error(live, model):
    save("broken.gguf", "not a model")
    assert model in live.cli(*SMALL, "--use", f"local={model}", code=2)[1].splitlines()[-1]


def test_a_folder_is_searched_whichever_way_accents_are_stored_and_without_our_reports(mock):
    mock.replies["plan"] = lambda call: {"sections": [], "queries": [{"query": "Köln", "goal": ""}]}
    save("notes/a.md", "Gauge 1 for Ko\u0308ln read 7 metres.")
    save("notes/report.md", mock.research(depth=1, use=["folder=notes"]).markdown)
    mock.research(depth=1, use=["folder=notes"])
    assert mock.facts == {"1"} and mock.of("read")[1].text.count("<page>") == 1
