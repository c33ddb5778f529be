"""Words, sentences and numbers, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# What could drive a terminal, break or reorder a line, or fail to encode.
UNPRINTABLE = re.compile(
    "[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# Thai and Lao, Burmese, Khmer, Japanese, Chinese; Korean, which joins its particles.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
)
LETTER = rf"[^\W\d_{UNSPACED}]"

STEM = re.compile(f"({LETTER}{{1,5}}){LETTER}*")
DIGITS = re.compile(r"\d+")
IDENTIFIER = re.compile(r"\b(?:[a-zA-Z]++[_\d]|[a-z]++[A-Z])\w*", re.ASCII)  # max_age
CHARACTER_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")

NUMBER = r"(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*"  # 1,200.5 or .5
MINUS = r"(?<![\w-])[-–](?=[.$€£]?\d)"  # in -3, but not in 2-3
PUNCTUATION = r""".,;:!?'"‘’‚“”„«»()\[\]{}‐‑–—•·、。，：；！？「」『』（）-"""
MARKUP = r"*_`|\\#>"
# Marks that are markup or punctuation in some places: C#, a != b, a > b, > 5 mg.
SIGN = r"(?<=\w)#|!=|(?<=[^\n>])>|>(?= ?[\d=])"
SYMBOL = rf"[^\s{MARKUP}{PUNCTUATION}]"  # such as %, +, or one Chinese character
WORD = re.compile(f"{LETTER}+|{NUMBER}|{MINUS}|{SIGN}|{SYMBOL}")

BLOCK_BREAK = r"\n\s*\n|\n(?=[ \t]*(?:\||[-*+] ))"  # a paragraph, table row or item
FULL_STOP = r"""(?<!\b[A-Z])[.!?]["”’)]?\s++(?![a-z])"""  # not in "J. Smith, e.g. so"
SENTENCE_BREAK = re.compile(f"{FULL_STOP}|[。！？]|{BLOCK_BREAK}")
REACH = 300  # characters; a sentence that runs on for longer is not shown whole


class Span(NamedTuple):
    start: int
    end: int


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def unique(texts: Iterable[str]) -> list[str]:
    """Each once, in the order of its first appearance."""
    return list(dict.fromkeys(texts))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def count_terms(text: str) -> Counter[str]:
    """What to search a text by. Five letters stand in for a word's stem."""
    found = STEM.findall(text.casefold()) + DIGITS.findall(text)
    found += [identifier.lower() for identifier in IDENTIFIER.findall(text)]
    if not text.isascii():
        found += CHARACTER_PAIR.findall(text)
    return Counter(found)


def words(text: str) -> list[str]:
    """What carries a text's meaning: its words, numbers and signs, in lower case."""
    return [fold(word) for word in WORD.findall(unicodedata.normalize("NFC", text))]


def fold(word: str) -> str:
    return "-" if word in "–−" else word.casefold()


@lru_cache(maxsize=16)  # each quote of a reading is looked for in the same pages
def index_words(text: str) -> tuple[list[str], list[re.Match[str]]]:
    matches = list(WORD.finditer(text))
    return [fold(match[0]) for match in matches], matches


def occurrences(excerpt: str, text: str) -> list[Span]:
    """Where the text has the excerpt's `words()`. Exact matches outrank the rest."""
    wanted = words(excerpt)
    if not wanted:
        return []
    have, matches = index_words(text)
    spans = []
    for first, word in enumerate(have):
        if word == wanted[0] and have[first : first + len(wanted)] == wanted:
            last = first + len(wanted) - 1
            spans.append(Span(matches[first].start(), matches[last].end()))
    exact = [span for span in spans if text[span.start : span.end] in excerpt]
    return exact or spans


def widen_to_sentences(span: Span, text: str) -> Span:
    """Widen a span to the ends of its sentences, or as near to them as is in reach."""
    earliest = max(span.start - REACH, 0)
    latest = min(span.end + REACH, len(text))
    before = text[earliest : span.start + 1]  # a break may look at the next character
    after = text[span.end : latest]

    start, end = earliest, latest
    for boundary in (SENTENCE_BREAK, "\n", r"\s"):
        starts = [earliest + found.end() for found in re.finditer(boundary, before)]
        starts = [position for position in starts if position <= span.start]
        if starts or earliest == 0:
            start = max(starts, default=0)
            break
    for boundary in (SENTENCE_BREAK, "\n", r"\s(?=\S*$)"):
        found = re.search(boundary, after)
        if found or latest == len(text):
            end = span.end + found.end() if found else latest
            break
    return Span(start, end)


def sentence_keys(text: str) -> set[str]:
    """A text's sentences, in a form that is the same however they were typed."""
    pieces = [piece for part in text.split("…") for piece in SENTENCE_BREAK.split(part)]
    return {" ".join(words(piece)) for piece in pieces} - {""}


def numbers(text: str) -> set[str]:
    """A text's numbers, so written that 1,200.50 equals 1.200,5. B12 is no number."""
    found = set()
    for number in re.findall(
        r"(?<![a-zA-Z\d.,])\d+(?:[.,]\d+|[ \u202f]\d{3}\b)*", text
    ):
        number = re.sub(r"\d", lambda digit: str(int(digit[0])), number)
        number = re.sub(r"(?<!\b0)[., \u202f](?=\d{3}\b)", "", number)  # thousands
        whole, _, fraction = number.replace(",", ".").partition(".")
        found.add(f"{whole.lstrip('0')}.{fraction.rstrip('0')}")
    return found
