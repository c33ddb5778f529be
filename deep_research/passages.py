"""Choose what the model reads: the passages of a search that best match its query, to a budget."""

import math
import re
from collections import Counter
from contextlib import suppress
from itertools import accumulate

import tiktoken

from .shapes import Page, Query, printable

PAGE_LIMIT = 1_000_000  # characters; the rest of a page is not read
PASSAGE_BYTES = 800
GAP = "\n[…]\n"  # stands where text was left out
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
TARGET = r"\((?=[^()\s]{0,999}[/#])(?:[^()\n]|\([^()\n]{0,99}\)){1,2000}\)"  # but not f[0](x)
# Markup that costs tokens and that a reader never sees; the groups are what stays of it.
# Every repeat is bounded or passes over its text once, so that no page can stall a pattern.
CLUTTER = [
    rf"(?:!\[[^][\n]*\]|\[\\?\[[^][:\n]*\]\]){TARGET}()",  # images and citation marks
    rf"\[([^][]*)\]{TARGET}",  # link targets
    r"\*(?<![\w*]\*)\*?(\w[^*\n]*)(?<! )\*\*?(?![\w*])",  # emphasis, but not a**b or *args
    r"\\([][_*#()+.!-])",  # escapes
    r"(([ =\n-])\2{15})\2+",  # padding and rules
]
VOCABULARY: list[tiktoken.Encoding] = []  # empty until loaded


def load_vocabulary() -> None:
    """This may download, with no timeout. So it runs in a thread, and nothing waits for it."""
    with suppress(Exception):
        VOCABULARY[:] = [tiktoken.get_encoding("o200k_base")]


def count_tokens(text: str) -> int:
    return len(VOCABULARY[0].encode_ordinary(text)) if VOCABULARY else len(text.encode()) // 4


def fit(texts: list[str], budget: float) -> list[str]:
    """As many of the first texts as the token budget holds."""
    return texts[: sum(total <= budget for total in accumulate(map(count_tokens, texts)))]


def split(page: Page) -> list[Page]:
    """Clean a page and cut it into passages, which add up to the cleaned page."""
    text = printable(page.text[:PAGE_LIMIT])
    for pattern in CLUTTER:
        text = re.sub(pattern, r"\1", text)
    size = PASSAGE_BYTES * (len(text) + 1) // (len(text.encode()) + 1)
    ends = [r"\Z", r"\n", r"(?:[.!?] |[。！？])", " ", ""]  # the best kind that is within reach
    texts = re.findall("".join(f".{{{size // 3},{size}}}{end}|" for end in ends) + ".+", text, re.S)
    return [page.model_copy(update={"text": it, "position": n}) for n, it in enumerate(texts)]


def terms(text: str) -> Counter[str]:
    """Five-letter prefixes stand in for stemming; character pairs, for words without spaces."""
    words = re.findall(rf"([^\W_{UNSPACED}]{{1,5}})[^\W_{UNSPACED}]*", text.casefold())
    return Counter(words + re.findall(f"(?=([{UNSPACED}]{{2}}))", text))


def bm25(texts: list[Counter[str]], query: Query) -> Counter[int]:
    """Score texts by the query's terms: rare ones count most, repeats less and less."""
    scores: Counter[int] = Counter()
    # The goal is wordier than the query, so its words count for less.
    weights = dict.fromkeys(terms(query.goal), 0.3) | dict.fromkeys(terms(query.query), 1.0)
    for term, weight in weights.items():
        hits = {i: text[term] for i, text in enumerate(texts) if term in text}
        rarity = math.log((len(texts) + 1) / (len(hits) + 0.5))
        scores.update({i: weight * rarity * n / (n + 1.2) for i, n in hits.items()})
    return scores


def select(pages: list[Page], query: Query, budget: float, seen: set[str]) -> list[Page]:
    """The best passages that the model has not been shown before, best first."""
    pieces = [passage for page in pages for passage in split(page)]
    own = bm25([terms(piece.text) for piece in pieces], query)
    peak = {pieces[i].url: score for i, score in reversed(own.most_common())}

    def score(i: int) -> float:
        """An answer often stands near the words that match, on their page, or near a page's top."""
        near = 0.3 * (own[i - 1] + own[i + 1]) + 0.4 * peak.get(pieces[i].url, 0)
        return own[i] + near + 3 / (1 + pieces[i].position / 5)

    best = {pieces[i].text: pieces[i] for i in sorted(range(len(pieces)), key=score, reverse=True)}
    return [best[text] for text in fit([t for t in best if t.strip() and t not in seen], budget)]


def assemble(passages: list[Page], budget: float) -> list[Page]:
    """Put the passages that fit back into their pages, in reading order."""
    fitting = passages[: len(fit([passage.text for passage in passages], budget))]
    pages: dict[str, Page] = {}
    for passage in sorted(fitting, key=lambda passage: passage.position):
        page = pages.setdefault(passage.url, passage.model_copy(update={"text": ""}))
        page.text += ("" if passage.position == page.position + 1 else GAP) + passage.text
        page.position = passage.position
    return list(pages.values())
