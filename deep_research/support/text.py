"""Words and sentences, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

# What could drive a terminal, break or reorder a line, or fail to encode.
UNPRINTABLE = re.compile(
    "[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# Thai and Lao, Burmese, Khmer, Japanese, Chinese; Korean, which joins its particles.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
)
LETTER = rf"[^\W\d_₀-₉{UNSPACED}]"

STEM = re.compile(f"({LETTER}{{1,5}}){LETTER}*")
DIGITS = re.compile(r"\d+")
IDENTIFIER = re.compile(r"\b(?:[a-zA-Z]++[_\d]|[a-z]++[A-Z])\w*", re.ASCII)  # max_age
CHARACTER_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")

NUMBER = r"(?:(?<![\w.])\.)?\d+(?:[.,·]\d+)*"  # 1,200.5 or .5
MINUS = r"(?<![\w-])[-‐‑–−](?=[.$€£]?\d)"  # in -3, but not in 2-3
PUNCTUATION = r""".,;:!?'"‘’‚“”„«»()\[\]{}‐‑–—•·、。，：；！？「」『』（）-"""
MARKUP = r"*_`|\\#>"
# Marks that elsewhere are markup or punctuation: C#, a != b, !a, a * b, a > b, > 5.
SIGN = r"(?<=\w)#|!=|(?<!\w)!(?=\w)|(?<=\S )\*(?= )|(?<=[^\n>])>|>(?= ?[\d=])"
SYMBOL = rf"[^\s{MARKUP}{PUNCTUATION}]"  # such as %, +, or one Chinese character
SKIPPED = r"(?<![a-zA-Z_])\[\d{1,3}\]|\[\^\w+\]|(?<=\n)\+ "  # note marks; a bullet
WORD = re.compile(f"{SKIPPED}|({LETTER}+|{NUMBER}|{MINUS}|{SIGN}|{SYMBOL})")
SAME_MEANING = str.maketrans("‐‑–−·₀₁₂₃₄₅₆₇₈₉", "----.0123456789")

BLOCK_BREAK = r"\n\s*\n|\n(?=[ \t]*(?:\||[-*+] ))"  # a paragraph, table row or item
# A short word may be an abbreviation, as in "ca. 40" or "Prof. Lee". To take it for a
# sentence's end could cut off a "not"; to miss an end only makes a quote longer.
FULL_STOP = r"(?:(?<=\w{4})(?<!\b[A-Z][a-z]{3})\.|(?<!\w)\.|[!?])"
SENTENCE_END = rf"""{FULL_STOP}["”’)]?\s++(?![a-z\d])"""
SENTENCE_BREAK = re.compile(f"{SENTENCE_END}|[。！？]|{BLOCK_BREAK}")
BOUNDARIES = [SENTENCE_BREAK, re.compile(r"\n"), re.compile(r"\s")]  # best first
REACH = 300  # characters; a sentence that runs on for longer is not shown whole


class Span(NamedTuple):
    start: int
    end: int


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def unique(items: Iterable[Item]) -> list[Item]:
    """Each once, in the order of its first appearance."""
    return list(dict.fromkeys(items))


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
    found = WORD.findall(unicodedata.normalize("NFC", text))
    return [fold(word) for word in found if word]


def fold(word: str) -> str:
    return (
        word.casefold() if word.isascii() else word.casefold().translate(SAME_MEANING)
    )


@lru_cache(maxsize=16)  # each quote of a reading is looked for in the same pages
def index_words(text: str) -> tuple[list[str], list[int], list[int]]:
    """The words, their starts and their ends. Keeping matches would be much slower."""
    found, starts, ends = [], [], []
    for match in WORD.finditer(text):
        if match[1]:
            found.append(fold(match[1]))
            starts.append(match.start())
            ends.append(match.end())
    return found, starts, ends


def occurrences(excerpt: str, text: str) -> list[Span]:
    """Where the text has the excerpt's `words()`. Exact matches outrank the rest."""
    wanted = words(excerpt)
    if not wanted:
        return []
    have, starts, ends = index_words(text)
    spans = []
    for first, word in enumerate(have):
        if word == wanted[0] and have[first : first + len(wanted)] == wanted:
            last = first + len(wanted) - 1
            spans.append(Span(starts[first], ends[last]))
    exact = [it for it in spans if has_verbatim(excerpt, [text[it.start : it.end]])]
    return exact or spans


def has_verbatim(text: str, excerpts: list[str]) -> bool:
    """Letter for letter, apart from line breaks and marks for code and emphasis."""
    return all(bare(excerpt) in bare(text) for excerpt in excerpts)


@lru_cache(maxsize=16)
def bare(text: str) -> str:
    return " ".join(text.replace("`", "").replace("*", "").split())


def widen_to_sentences(span: Span, text: str) -> Span:
    """Widen a span to the ends of its sentences, or as near to them as is in reach."""
    earliest = max(span.start - REACH, 0)
    latest = min(span.end + REACH, len(text))
    start, end = earliest, latest
    for boundary in BOUNDARIES:
        breaks = boundary.finditer(text, earliest, span.start + 1)
        starts = [found.end() for found in breaks if found.end() <= span.start]
        if starts or earliest == 0:
            start = max(starts, default=0)
            break
    for boundary in BOUNDARIES:
        found = boundary.search(text, span.end, latest)
        if found or latest == len(text):
            end = found.end() if found else latest
            break
    return Span(start, end)


def sentence_keys(text: str) -> set[str]:
    """A text's sentences, in a form that is the same however they were typed."""
    pieces = [piece for part in text.split("…") for piece in SENTENCE_BREAK.split(part)]
    return {" ".join(words(piece)) for piece in pieces} - {""}
