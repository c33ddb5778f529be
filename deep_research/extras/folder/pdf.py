"""Read a PDF with PDFium, which keeps columns apart and right-to-left text in order."""

import ctypes
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from .superscripts import MARK, with_carets

# Raised text changes a number only if it is a digit, a sign, or follows a digit.
MAY_BE_RAISED = re.compile(r"[-−–+\d]|(?<=\d)[a-z]+")
NUMERATOR = re.compile(rf"((?:{MARK}\d{MARK})+)\s*⁄")  # the 3 of ¾ is no exponent
UNKNOWN_GLYPH = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
LINE_END_HYPHEN = "\x02"  # how PDFium gives a hyphen that ends a line
BROKEN_WORD = re.compile(f"(?<=[a-zß-ÿа-я]){LINE_END_HYPHEN}(?=[a-zß-ÿа-я])")


class Glyph(NamedTuple):
    x: float
    y: float
    size: float
    slope: float  # of its line, in radians


def pages(data: bytes) -> Iterator[str | None]:
    """The text of each page, or None for a page that is only a picture."""
    with pypdfium2.PdfDocument(data) as document:
        document.init_forms()
        for number in range(len(document)):
            if document.formenv:
                # What was typed into a form is not page text until it is flattened.
                document[number].flatten()
            page = document[number]
            text = text_of(page.get_textpage())
            pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
            is_scan = not text.strip() and any(pictures)
            page.close()
            yield None if is_scan else text


def text_of(page: pypdfium2.PdfTextPage) -> str:
    # One character at a time, because a place in get_text_range() is not always the
    # place by which PDFium knows that character.
    handle = page.raw
    codes = (raw.FPDFText_GetUnicode(handle, n) for n in range(page.count_chars()))
    characters = [chr(code) for code in codes]
    for place in raised_places(page, "".join(characters)):
        characters[place] = MARK + characters[place] + MARK
    # PDFium may take raised text for a new line.
    text = "".join(characters).replace("\r\n" + MARK, MARK)
    text = NUMERATOR.sub(lambda match: f" {match[1].replace(MARK, '')}⁄", text)
    text = BROKEN_WORD.sub("", text).replace(LINE_END_HYPHEN, "-")
    text = UNKNOWN_GLYPH.sub("\ufffd", text)  # dropping one could join two numbers
    # A rare character comes as the two halves that UTF-16 stores.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return with_carets(text)


def raised_places(page: pypdfium2.PdfTextPage, text: str) -> set[int]:
    """A PDF has no superscripts, only small characters that are drawn higher up."""
    raised: set[int] = set()
    for match in MAY_BE_RAISED.finditer(text):
        base = match.start() - 1
        while base >= 0 and (base in raised or text[base].isspace()):
            base -= 1
        if base >= 0 and is_raised(glyph(page, match.start()), glyph(page, base)):
            raised.update(range(*match.span()))
    return raised


def is_raised(mark: Glyph, base: Glyph) -> bool:
    across = mark.x - base.x
    up = mark.y - base.y
    rise = up * math.cos(base.slope) - across * math.sin(base.slope)
    is_smaller = mark.size < 0.9 * base.size
    is_near = math.hypot(across, up) < 4 * base.size
    return is_smaller and is_near and 0.15 * base.size < rise < 0.8 * base.size


def glyph(page: pypdfium2.PdfTextPage, place: int) -> Glyph:
    x = ctypes.c_double()
    y = ctypes.c_double()
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page.raw, place, x, y)
    raw.FPDFText_GetMatrix(page.raw, place, matrix)
    size = raw.FPDFText_GetFontSize(page.raw, place) * math.hypot(matrix.c, matrix.d)
    return Glyph(x.value, y.value, size, math.atan2(matrix.b, matrix.a))
