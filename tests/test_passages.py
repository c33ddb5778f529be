import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from standin import filler

from deep_research import passages
from deep_research.passages import GAP, assemble, count_tokens, load_vocabulary, select, split
from deep_research.shapes import Page, Query


def page(text):
    return Page(url="https://a.org", title="A", text=text)


@pytest.mark.parametrize(
    "query, sentence",
    [
        ("predicting harmonic tides", "Harmonics predicted the tide."),
        ("приливные таблицы", "Таблицы приливов печатают ежегодно."),
        ("潮汐表の作成", "気象庁が潮汐表を毎年作成している。"),
    ],
)
def test_the_answer_is_found_deep_in_a_long_page(query, sentence):
    lines = filler(1, 300)
    text = "\n\n".join([*lines[:200], sentence, *lines[200:]])
    chosen = select([page(text)], Query(query=query, goal=""), 1000, set())
    assert sum(count_tokens(passage.text) for passage in chosen) <= 1000
    (shown,) = assemble(chosen, 1000)
    assert sentence in shown.text and shown.text.count(GAP) > 1


def test_markup_goes_and_code_stays():
    text = 'A **[b](/w/B_(c) "B")**![x](/x.png)[\\[1\\]](#n) d\\_e f[0](x) a**2 + b**2'
    assert split(page(text))[0].text == "A b d_e f[0](x) a**2 + b**2"


@given(st.lists(st.sampled_from(["word ", "潮汐", ". ", "。", "a\n", "x" * 700]), max_size=400))
def test_passages_are_small_and_add_up_to_their_page(pieces):
    parts = [passage.text for passage in split(page("".join(pieces)))]
    assert "".join(parts) == "".join(pieces)
    assert all(len(part) <= passages.PASSAGE_BYTES for part in parts)


def test_tokens_are_estimated_when_the_vocabulary_cannot_be_fetched(monkeypatch):
    def offline(name):
        raise ConnectionError

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    load_vocabulary()
    assert count_tokens("a" * 400) == 100


def test_tiktoken_counts_once_it_has_loaded(monkeypatch):
    ranks, special = {bytes([n]): n for n in range(256)}, {"<|endoftext|>": 256}
    bytewise = tiktoken.Encoding(
        "bytes", pat_str=".", mergeable_ranks=ranks, special_tokens=special
    )
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: bytewise)
    monkeypatch.setattr(passages, "VOCABULARY", [])
    load_vocabulary()
    assert count_tokens("<|endoftext|>") == 13
