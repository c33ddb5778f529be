"""Read a PDF with PDFium, which keeps columns apart and right-to-left text in order.

A page is kept as a list with one string for each of PDFium's characters. Each step
edits those strings but never moves them, so a place in the list is always the place by
which PDFium knows that character.

For tables, `layout` joins characters into phrases, `regions` finds phrases that stand
side by side, `columns` judges whether they line up, and `tables` writes them.
"""

import re
from collections.abc import Iterator

from pypdfium2 import PdfDocument, PdfTextPage, raw

from ..marks import RAISED, with_carets
from .annotations import Annotation, drawn_strikes, take_annotations, write_annotations
from .layout import LINE_END_HYPHEN, find_phrases, raised_places
from .tables import write_tables

NUMERATOR = re.compile(rf"((?:{RAISED}\d{RAISED})+)\s*⁄")  # the 3 of ¾ is no exponent
UNKNOWN_GLYPH = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
SMALL_LETTER = "[a-zß-ÿа-я]"
BROKEN_WORD = re.compile(f"(?<={SMALL_LETTER}){LINE_END_HYPHEN} ?(?={SMALL_LETTER})")


def pages(data: bytes) -> Iterator[str | None]:
    """The text of each page, or None for a page that is only a picture."""
    with PdfDocument(data) as document:
        document.init_forms()
        for number in range(len(document)):
            page = document[number]
            annotations = take_annotations(page)
            if document.formenv:
                # What was typed into a form is not page text until it is flattened,
                # and the page is loaded again.
                page.flatten()
                page.close()
                page = document[number]
            text_page = page.get_textpage()
            annotations += drawn_strikes(page, text_page)
            text = text_of(text_page, annotations)
            pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
            is_scan = not text.strip() and any(pictures)
            page.close()
            yield None if is_scan else text


def text_of(page: PdfTextPage, annotations: list[Annotation]) -> str:
    # get_text_range() is quicker, but it leaves some characters out.
    places = range(page.count_chars())
    characters = [chr(raw.FPDFText_GetUnicode(page.raw, place)) for place in places]
    unmarked = "".join(characters)
    phrases = find_phrases(page, unmarked)
    for place in raised_places(page, unmarked):
        characters[place] = RAISED + characters[place] + RAISED
        if unmarked.endswith("\r\n", 0, place):  # PDFium took it for a new line
            characters[place - 2 : place] = ["", ""]
    write_annotations(page, characters, phrases, annotations)
    write_tables(characters, phrases)
    return mended("".join(characters))


def mended(text: str) -> str:
    text = NUMERATOR.sub(lambda match: f" {match[1].replace(RAISED, '')}⁄", text)
    text = BROKEN_WORD.sub("", text).replace(LINE_END_HYPHEN, "-")
    text = UNKNOWN_GLYPH.sub("\ufffd", text)  # dropping one could join two numbers
    # A rare character comes as the two halves that UTF-16 stores.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return with_carets(text)
