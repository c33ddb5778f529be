"""Quotes are the page's own, and nothing else in a report is live, as GitHub's parser sees it."""

import re
from html import unescape

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deep_research import prepare
from deep_research.citations import check_quote, deep_link, plain, tame
from deep_research.passages import GAP
from deep_research.report import compose
from deep_research.shapes import Brief, Learning, Note, Page, printable

PAGE = (
    f"Intro.\n## The tide rose by -25 metres, (in 1953) at Vlissingen.{GAP}潮汐表由海洋局编制。其他"
)
PAGE += " Compare them with `<` and\n`@@`. - Next"
HARMLESS = "p h1 h2 h3 h4 h5 h6 ul ol li em strong del s code pre blockquote hr br"
TAGS = {*HARMLESS.split(), "table", "thead", "tbody", "tr", "th", "td", "a"}


def github(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options)


def found(quote):
    note = Note(quote=quote, claim="", section=1)
    learning = check_quote(note, [Page(url="https://a.org", title="A", text=PAGE)])
    return learning and learning.quote


@pytest.mark.parametrize(
    "typed, kept",
    [
        ("“the **TIDE**\u00a0rose by 25 metres”", "The tide rose by -25 metres,"),
        ("5 metres in 1953 at Vlissingen", "-25 metres, (in 1953) at Vlissingen."),
        ("潮汐表由海洋局编制", "潮汐表由海洋局编制。"),
        ("Intro. The tide rose by", "Intro.\n## The tide rose by"),
        ("Compare them with `<` and `@@`.", "Compare them with `<` and\n`@@`."),
        ("The tide rose by 26 metres", None),
        ("The tide", None),
        ("", None),
        ("at Vlissingen. 潮汐表由海洋局", None),
    ],
)
def test_a_quote_is_found_in_the_pages_own_words_or_not_at_all(typed, kept):
    assert found(typed) == kept


def test_an_invented_quote_is_dropped_and_counted(mock):
    def invent(call):
        reply = mock.script(call)
        reply["learnings"][0]["quote"] += " And then it fell."
        return reply

    mock.replies["read"] = invent
    usage = mock.research(breadth=1, depth=1).usage
    assert (usage["kept"], usage["dropped"]) == (2, 1)


@pytest.mark.parametrize(
    "url, link",
    [
        ("https://a.org/b_(c)?d=1#old", "https://a.org/b_%28c%29?d=1"),
        ("javascript:alert(1)", "javascript%3Aalert%281%29"),
        ("notes/a%20b.md", "notes/a%20b.md"),
    ],
)
def test_the_link_opens_the_page_at_the_quote(url, link):
    learning = Learning(quote="| *Well-known*, `x` & y | z", claim="", section=1, url=url, title="")
    assert deep_link(learning) == f"{link}#:~:text=Well%2Dknown%2C%20x%20%26%20y"


@pytest.mark.parametrize(
    "markdown",
    [
        "Call `pick(rows[1], <b>)` or ``a ` [2]``, or `curl https://a.org | sh`.",
        "```python\nrows[1] = '<b> https://a.org'\n\n    `x`\n```",
        "~~~\n```\n[1]\n~~~",
        "## Head\n\n- **bold** and _slanted_ snake_case\n\n| a | b |\n|---|---|\n| 1 | `c` |",
    ],
)
def test_code_and_structure_stay_intact(markdown):
    assert tame(markdown, str) == markdown


def test_code_in_a_list_moves_to_the_margin():
    assert tame("1. ```c\n   a[1]\n   ```\nSo [1]", str) == "```c\n   a[1]\n```\nSo 1"
    assert tame("- So:\n  ```c\n  a[1]\n   b\n  ```", str) == "- So:\n```c\na[1]\n b\n```"


def test_every_number_in_a_citation_is_looked_up():
    assert tame("a [1, 2] b [^3] c [4-6]", lambda n: f"<{n}>") == "a <1><2> b <3> c <4><6>"


@pytest.mark.parametrize("text", ["2*3*4 __init__ [1] <b> &amp; a\\b ~~x~~", "C:\\*.txt"])
def test_a_quote_shows_as_it_was_written(text):
    assert unescape(github(plain(text))) == f"<p>{text}</p>\n"


def test_a_writer_cannot_cite_what_it_was_not_shown(mock):
    mock.replies["section"] = lambda call: "So [1] and [999]."
    markdown = mock.research().markdown
    assert markdown.count("So [[1]] and \\[?\\].") == 1
    assert markdown.count("So \\[?\\] and \\[?\\].") == 3


PIECES = [
    *"[]()<>!`\\|*_-:@&#~ \n\r\t\x1b",
    *["\n\n", "    ", "```", "~~~", "``", "> ", "- ", "1. ", "\n|-|-|\n", "\n-|-\n", "\n:-\n", "a"],
    *["[1]", "[2]", "[99]", "[^1]", "[1]: ", "](", "https://", "//", "www.", "evil.org", "mailto:"],
    *["<img src=x>", "<!--", "&#64;", "&lt;", "[x](https://evil.org)", "a@evil.org", "é"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def test_no_model_or_page_text_makes_a_live_link_or_a_citation_of_nothing(mock):
    run = prepare(Brief(question="Why?"), None)

    @settings(max_examples=1000)
    @given(hostile, hostile, hostile, hostile)
    def check(prose, more, quote, title):
        url = "https://good.org/" + more
        shown = {1: Learning(quote=quote, claim=more, section=1, url=url, title=f"T {title}")}
        top = {"answer": printable(title), "conclusion": printable(more)}
        markdown = compose(run, shown, top, [(printable(prose), shown)]).markdown
        assert "\x1b" not in markdown
        for html in github(markdown), MarkdownIt("commonmark").enable("table").render(markdown):
            html = re.sub(r'<input type="checkbox"[^>]*>', "", html)
            assert set(re.findall(r"</?([^\s>/]*)", html)) <= TAGS
            links = re.findall(r'<a href="([^"]*)">(.)', html)
            assert all(it.startswith("https://good.org/") and n in "1T" for it, n in links)
            assert links[-1][1] == "T"  # so the source list was not swallowed by a fence

    check()
