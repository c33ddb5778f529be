"""A keyword index of documents, and the choice of what a search returns."""

import hashlib
import os
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from ...shapes import Page
from ...support.text import count_terms
from .messages import Section

RESULTS = 5
MOST_RESULTS = 10  # with the near copies, which come free
SHORT_PDF = 20  # pages; one this short is returned whole
BEST_PAGES = 6  # of a longer one, each with its neighbours
INDEX_WEIGHT = 0.1  # an index is found, but after the text that it points to
NEAR_COPY = 0.9  # the share of their words that two documents have in common

SCHEMA = """
CREATE TABLE sections (document, number, text, PRIMARY KEY (document, number));
CREATE TABLE chunks (document, number, weight);
CREATE VIRTUAL TABLE words USING fts5(
    terms, content='', tokenize="ascii tokenchars '_'"
);
"""
# FTS5's rank is negative, and the lowest is the best.
BEST_SECTIONS = """
SELECT document, number FROM words(?) JOIN chunks ON chunks.rowid = words.rowid
GROUP BY document, number ORDER BY min(rank * weight), document, number LIMIT 2000
"""


@dataclass
class Document:
    path: Path
    name: str
    numbers: list[int] = field(default_factory=list)  # of its sections
    digest: bytes = b""  # of its text

    @property
    def is_pdf(self) -> bool:
        return self.path.suffix.lower() == ".pdf"


class Index:
    def __init__(self) -> None:
        self.documents: list[Document] = []
        # With no name, SQLite spills into a private file that it deletes itself.
        self.database = sqlite3.connect("", check_same_thread=False)
        self.database.executescript(SCHEMA)

    def add(self, path: Path, name: str, section: Section) -> None:
        if not self.documents or self.documents[-1].path != path:
            self.documents.append(Document(path, name))
        document = self.documents[-1]
        document.numbers.append(section.number)
        words = " ".join(section.text.split())
        document.digest = hashlib.sha256(document.digest + words.encode()).digest()

        document_id = len(self.documents) - 1
        key = (document_id, section.number)
        execute = self.database.execute
        execute("INSERT INTO sections VALUES (?, ?, ?)", (*key, section.text))
        for chunk in section.chunks:
            weight = INDEX_WEIGHT if chunk.is_index else 1
            row = execute("INSERT INTO chunks VALUES (?, ?, ?)", (*key, weight))
            execute(
                "INSERT INTO words (rowid, terms) VALUES (?, ?)",
                (row.lastrowid, chunk.terms),
            )

    def search(self, query: str) -> list[Page]:
        """The pages of the five best results, not counting copies."""
        pages: list[Page] = []
        seen = set()
        vocabularies: list[set[str]] = []
        counted = 0
        for (document_id, part), numbers in self.ranked(query).items():
            document = self.documents[document_id]
            if (document.digest, part) in seen:
                continue
            seen.add((document.digest, part))
            wanted = sections_to_return(document, numbers)
            found = [self.page(document_id, number) for number in wanted]
            pages += found
            # A near copy is still shown: its one changed figure may be the answer.
            vocabulary = vocabulary_of(found)
            if not any(is_near_copy(vocabulary, other) for other in vocabularies):
                counted += 1
            vocabularies.append(vocabulary)
            if counted == RESULTS or len(vocabularies) == MOST_RESULTS:
                break
        return pages

    def ranked(self, query: str) -> dict[tuple[int, int], list[int]]:
        """Results and their sections, best first. A PDF's pages are one result."""
        wanted = count_terms(normalize("NFC", query))
        if not wanted:
            return {}
        any_term = " OR ".join(f'"{term}"' for term in wanted)
        results = defaultdict(list)
        for document_id, number in self.database.execute(BEST_SECTIONS, [any_term]):
            # Each part of any other long file is a result of its own.
            part = 0 if self.documents[document_id].is_pdf else number
            results[document_id, part].append(number)
        return results

    def page(self, document_id: int, number: int) -> Page:
        document = self.documents[document_id]
        (text,) = self.database.execute(
            "SELECT text FROM sections WHERE document = ? AND number = ?",
            (document_id, number),
        ).fetchone()
        url = quote(os.fsencode(document.path.as_posix()))
        title = os.fsencode(document.name).decode(errors="replace")  # any bytes
        if document.is_pdf:
            url += f"#page={number}"
            title += f", p. {number}"
        elif number > 1:
            url += f"#part={number}"
            title += f", part {number}"
        return Page(url=url, title=title, text=text)


def sections_to_return(document: Document, best: list[int]) -> list[int]:
    """With their neighbours: a sentence or a table may run over a page's end."""
    if not document.is_pdf:
        return best
    if len(document.numbers) <= SHORT_PDF:
        return document.numbers
    near = {number + step for number in best[:BEST_PAGES] for step in (-1, 0, 1)}
    return [number for number in document.numbers if number in near]


def vocabulary_of(pages: list[Page]) -> set[str]:
    opening = " ".join(page.text for page in pages)[:50_000]  # enough, and quick
    return set(count_terms(opening))


def is_near_copy(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= NEAR_COPY * len(one | other)
