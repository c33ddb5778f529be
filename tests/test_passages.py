"""What the model reads is what the page says."""

import json

import pytest
import tiktoken
from conftest import assert_complete
from hypothesis import given
from hypothesis import strategies as st
from standin import filler

from deep_research.passages import assemble, select
from deep_research.ranking import rank
from deep_research.shapes import Page, Passage, Query
from deep_research.support import tokens
from deep_research.support.pages import GAP, clean, split
from deep_research.support.text import count_terms
from deep_research.support.tokens import count_tokens, load_vocabulary


def page(text, url="https://a.org"):
    return Page(url=url, title="A", text=text)


def shown(text, query, budget=1000, seen=()):
    chosen = select([page(text)], Query(query=query), budget, set(seen))
    assert sum(count_tokens(passage.text) for passage in chosen) <= budget
    return "".join(it.text for it in assemble(chosen))


@pytest.mark.parametrize(
    "query, sentence",
    [
        ("predicting harmonic tides", "Harmonics predicted the tide."),
        ("приливные таблицы", "Таблицы приливов печатают ежегодно."),
        ("潮汐表の作成", "気象庁が潮汐表を毎年作成している。"),
    ],
)
def test_the_answer_is_found_deep_in_a_long_page_and_shown_with_its_opening(
    query, sentence
):
    lines = filler(1, 300)
    text = shown("\n\n".join([*lines[:200], sentence, *lines[200:]]), query)
    assert sentence in text and text.startswith(lines[0]) and GAP in text


def ranked(*places):
    """Passages (page, position, text) for the query "tide", as indexes, best first."""
    passages = [
        Passage(url=u, title="", position=n, text=text) for u, n, text in places
    ]
    return [passages.index(it) for it in rank(passages, Query(query="tide"))]


def test_the_neighbour_of_a_match_outranks_the_rest_of_its_page():
    texts = ["a", "b", "c", "tide", "e", "f"]
    order = ranked(*[("a", 900 + n, text) for n, text in enumerate(texts)])
    assert order[:3] == [3, 2, 4]


def test_the_page_of_a_match_outranks_other_pages():
    order = ranked(("a", 9, "x"), ("b", 9, "y"), ("c", 9, "z"), ("b", 11, "tide"))
    assert order.index(1) < order.index(0)


def test_the_top_of_a_page_outranks_its_end():
    assert ranked(("a", 50, "x"), ("b", 0, "y")) == [1, 0]


def test_a_passage_is_read_again_only_if_it_matches_the_query():
    lines = [*filler(1, 30), "Neap tides are small.", *filler(2, 30)]
    text = "\n\n".join(lines)
    seen = [passage.text for passage in split(page(text), 800)]
    again = shown(text, "neap", 3000, seen)
    assert "Neap tides" in again and lines[10] not in again
    assert shown(text, "volcano", 3000, seen) == ""


def test_a_table_row_comes_with_its_header():
    rows = [f"| Port{n} | {n} | {n * 3} |" for n in range(2000)]
    table = "\n".join(["| Name | Neaps | Springs |", "|---|---|---|", *rows])
    text = shown("\n\n".join([*filler(1, 40), table]), "Port1500")
    assert "| Port1500 | 1500 | 4500 |" in text and "| Name | Neaps | Springs |" in text


def test_numbers_and_identifiers_are_not_stemmed():
    assert set(count_terms("Invoices 2024157")) == {"invoi", "2024157"}
    assert {"max_wal_size", "getelementbyid"} < set(
        count_terms("max_wal_size getElementById")
    )


@pytest.mark.parametrize(
    "markdown, text",
    [
        ('A **[b](/w/B_(c) "B")**![](/x.png)[\\[1\\]](#n) d\\_e', "A b d_e"),
        (
            "The [backup API](backup.html) and [`f()`](f.html)",
            "The backup API and `f()`",
        ),
        ("A `core\nvote <https://a.org/v>`__ decided", "A core\nvote decided"),
        (
            "[The guide][ref] on CO<sub>2</sub>, 10<sup>4</sup>",
            "The guide on CO2, 10^4",
        ),
        ("詳しくは[ガイド](guide)を<sup>[1](#n)</sup>", "詳しくはガイドを"),
        ("日本の[東京](https://a.org/t)は", "日本の東京は"),
        (
            "| a<br>b | Smith &amp; Sons | ![Yes](/tick.png) |",
            "| a b | Smith & Sons | Yes |",
        ),
        ("On 25[3](#note) days, _not_ more", "On 25[3] days, not more"),
        ("![](data:image/png;base64," + "A" * 2_000_000 + ") End", "End"),
        ("Ko\u0308ln, tide\u00adtable\r\n\x1b", "Köln, tidetable"),
    ],
    ids=lambda it: json.dumps(it[:20]),
)
def test_markup_goes(markdown, text):
    assert clean(markdown) == text


@pytest.mark.parametrize(
    "code",
    [
        "f[0](x) a**2 + b**2, *args, __init__ and handlers[kind](height/2)",
        r"Use `[a](b) \. &amp; *x*` here",
        'Run:\n\n```sh\ngrep "^a\\.b\\(" [x](/y) &amp; *z*' + " " * 40 + "#\n```",
        "2. ```sh\n   a = '```' + '\\.'\n   ```\n\nSo\n\n```\n_a_ [b](c)\n```",
        'Run:\n\n    grep "^a\\.b" *x*',
    ],
)
def test_code_is_never_cleaned(code):
    assert clean(code) == code


PIECES = ["word ", "潮汐", ". ", "。", "a\n", "\n|", "x" * 700]


@given(st.lists(st.sampled_from(PIECES), max_size=200).map("".join))
def test_passages_are_small_and_add_up_to_their_page(text):
    parts = [passage.text for passage in split(page(text), 800)]
    assert "".join(parts) == text and all(len(part) <= 800 for part in parts)


def test_no_page_text_breaks_a_run(mock):
    junk = ["<|endoftext|>", " " * 10**6, "\ud83d \0", "[" * 10**5 + "](/" * 10**4]
    junk += ["**a" * 10**4, "x" * 10**7, " _a" * 10**4, "`" * 10**5, "|-" * 10**5]
    pages = mock.pages
    extra = [
        (f"https://junk.org/{n}", it[:999], f"A {it} z") for n, it in enumerate(junk)
    ]
    mock.pages = lambda query: [*pages(query), *extra]
    assert_complete(mock, breadth=1, depth=1)


def test_tokens_are_estimated_when_the_vocabulary_cannot_be_fetched(monkeypatch):
    def offline(name):
        raise ConnectionError

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    load_vocabulary()
    assert count_tokens("a" * 400) == 100


def test_tiktoken_counts_once_it_has_loaded(monkeypatch):
    ranks = {bytes([n]): n for n in range(256)}
    bytewise = tiktoken.Encoding(
        "bytes",
        pat_str=".",
        mergeable_ranks=ranks,
        special_tokens={"<|endoftext|>": 256},
    )
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: bytewise)
    monkeypatch.setattr(tokens, "vocabulary", None)
    load_vocabulary()
    assert count_tokens("<|endoftext|>") == 13
