"""The program that reads documents, run as a process of its own.

A process can be ended at once, in the middle of any file. It cannot hold up the
display, and a library that crashes on one file does not take the run with it.

It is sent a list of paths. It answers with lines of JSON: for each file its sections,
then an `Ending`.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from ...support.pages import PAGE_LIMIT
from ...support.text import count_terms
from . import formats, pdf
from .files import read_bytes
from .messages import Chunk, Ending, Section

CHUNK = 4000  # characters; a file ranks by its best chunk, so length does not dilute it
# How a line of an index or of a table of contents ends.
PAGE_NUMBER = re.compile(r"(, |\. ?\. ?)\d{1,4}([-–]\d{1,4})?$")  # ", 45-47", ". . 12"
LAST_LINK = re.compile(r"\]\(\S*\)$")
TABLE_HEAD = re.compile(r"^\|.*\n\|[-:| ]+\n", re.MULTILINE)


def main() -> None:
    for name in json.loads(sys.stdin.readline()):
        for message in read(Path(name)):
            sys.stdout.buffer.write(message.model_dump_json().encode() + b"\n")
        sys.stdout.flush()


def read(path: Path) -> Iterator[Section | Ending]:
    try:
        if path.suffix.lower() == ".pdf":
            texts = pdf.pages(read_bytes(path))
        else:
            texts = parts(formats.to_markdown(path))
        has_text = False
        scans = []
        for number, text in enumerate(texts, 1):
            if text is None:
                scans.append(number)
            elif text.strip():
                has_text = True
                yield section(path, number, text)
        if not has_text:
            yield Ending(fault="it holds no text (a scan needs OCR first)")
        elif scans:
            yield Ending(fault=pictures_only(scans))
        else:
            yield Ending()
    except formats.OwnReport:
        yield Ending(is_report=True)
    except Exception as error:  # each format's library has errors of its own
        yield Ending(fault=formats.explain(error))


def pictures_only(pages: list[int]) -> str:
    listed = ", ".join(map(str, pages[:10]))
    if len(pages) > 10:
        listed += f" and {len(pages) - 10} more"
    return f"some pages are only pictures (a scan needs OCR first): {listed}"


def parts(text: str) -> Iterator[str | None]:
    """Cut a text that is too long for one Page. A table takes its header along."""
    header_room = PAGE_LIMIT // 10
    header = ""
    for part in cut(text, PAGE_LIMIT - header_room):
        if part.startswith("|") and not TABLE_HEAD.match(part):
            yield header + part
        else:
            yield part
        if headers := TABLE_HEAD.findall(part):
            header = headers[-1][:header_room]


def cut(text: str, size: int) -> Iterator[str]:
    """Pieces of at most this size, ending with a line or else a word if they can."""
    start = 0
    while len(text) - start > size:
        window = text[start : start + size]
        length = window.rfind("\n") + 1 or window.rfind(" ") + 1 or size
        yield window[:length]
        start += length
    yield text[start:]


def section(path: Path, number: int, text: str) -> Section:
    # Some programs store an accent apart from its letter.
    text = normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
    name = normalize("NFC", path.stem)
    chunks = []
    for piece in cut(text, CHUNK):
        words = " ".join(count_terms(f"{name} {piece}").elements())
        chunks.append(Chunk(terms=words, is_index=is_index(piece)))
    return Section(number=number, text=text, chunks=chunks)


def is_index(text: str) -> bool:
    """An index has the words of every query, and the answer to none."""
    lines = [line.strip("| \t") for line in text.splitlines() if line.strip()]
    pointers = [line for line in lines if points_elsewhere(line)]
    return len(pointers) >= 10 and len(pointers) > len(lines) / 2


def points_elsewhere(line: str) -> bool:
    """Only the line's end is searched, for speed."""
    if line.endswith(")"):
        return bool(LAST_LINK.search(line[-200:]))
    return bool(PAGE_NUMBER.search(line[-20:]))


if __name__ == "__main__":
    main()
