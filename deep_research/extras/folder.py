"""--use folder=DIR researches your own files in place of the web, and cites them by path."""

import os
import re
import sqlite3
from collections.abc import Iterator
from functools import cache
from html import unescape
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from markitdown import MarkItDown

from ..shapes import Page
from ..support.pages import PAGE_LIMIT
from ..support.run import Run
from ..support.text import terms

TEXT, HTML = {".txt", ".md", ".markdown", ".rst", ".adoc", ".csv"}, {".html", ".htm"}
CHUNK = 4000  # characters; a file ranks by its best chunk, so that long ones are not diluted
converter = cache(MarkItDown)


def setup(run: Run, argument: str) -> None:
    root = Path(argument).expanduser()
    if not (argument and root.is_dir()):
        raise ValueError(f"{argument!r} is not a folder")
    text_of = cache(read)
    chunks: list[tuple[Path, int]] = []  # a file, and which million characters of it
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute(
        "CREATE VIRTUAL TABLE chunks USING fts5(terms, content='', tokenize=ascii)"
    )
    for path in files(run, root):
        try:
            text = rough(path) if path.suffix.lower() in HTML else text_of(path)
            if not text.strip():
                raise ValueError("it holds no text (a scan needs OCR first)")
            if "\0" in text and path.suffix.lower() in TEXT | HTML:
                raise UnicodeError
            if re.search(r"\n\[1\]: \S*#:~:text=", text):
                raise ValueError("it is one of this program's reports, not a source")
        except Exception as error:  # each format's library has errors of its own
            cause = (
                "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
            )
            run.progress("skipped", run.tidy(f"Skipped {path}: {cause}"))
            continue
        for at in range(0, len(text), CHUNK):
            words = " ".join(terms(f"{path.stem} {text[at : at + CHUNK]}").elements())
            index.execute(
                "INSERT INTO chunks(rowid, terms) VALUES (?, ?)", (len(chunks), words)
            )
            chunks.append((path, at // PAGE_LIMIT))
    if not chunks:
        raise ValueError(
            f"{root} holds no text, Markdown, HTML, PDF or Word file that can be read"
        )

    def page(path: Path, part: int) -> Page:
        text = text_of(path)[part * PAGE_LIMIT : (part + 1) * PAGE_LIMIT]
        url = f"{quote(os.fsencode(path.as_posix()))}#{part}"
        return Page(url=url, title=path.relative_to(root).as_posix(), text=text)

    async def search(query: str) -> list[Page]:
        any_term = " OR ".join(f'"{term}"' for term in terms(query)) or '""'
        rows = index.execute(
            "SELECT rowid FROM chunks(?) ORDER BY rank LIMIT 200", [any_term]
        )
        return [
            page(*best)
            for best in list(dict.fromkeys(chunks[row] for (row,) in rows))[:5]
        ]

    # What is learnt from private files shapes the next queries, so those must not go to the web.
    if "web" not in run.brief.use:
        run.sources.pop("web", None)
    run.sources[f"folder {root}" if "folder" in run.sources else "folder"] = search


def files(run: Run, root: Path) -> Iterator[Path]:
    others = []
    for folder, below, names in os.walk(
        root, onerror=lambda e: run.progress("skipped", run.tidy(e))
    ):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for path in (
            Path(folder, name) for name in sorted(names) if not name.startswith(".")
        ):
            if (
                path.suffix.lower() not in {*TEXT, *HTML, ".pdf", ".docx"}
                or not path.is_file()
            ):
                others.append(path.name)
            else:
                yield path
    if others:
        run.progress(
            "skipped",
            run.tidy(
                f"Skipped {len(others)} files of other kinds: {', '.join(others)}"
            ),
        )


def read(path: Path) -> str:
    plain = path.suffix.lower() in TEXT
    text = (
        path.read_text("utf-8-sig")
        if plain
        else converter().convert_local(path).markdown
    )
    return normalize("NFC", text)  # some programs store an accent apart from its letter


def rough(path: Path) -> str:
    """Enough of an HTML file to index. Converting is slow, so it waits until a search finds it.

    The text of links is left out, or indexes and tables of contents would match every query.
    """
    links_and_tags = r"(?s)<a\s[^<>]*href.{0,500}?</a>|<[^<>]*>"
    return unescape(
        re.sub(links_and_tags, " ", path.read_text("utf-8", errors="replace"))
    )
