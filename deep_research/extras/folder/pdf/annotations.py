"""Write what a reviewer struck out or said in a PDF into the page's text."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from pypdfium2 import PdfPage, PdfTextPage, raw

from ..marks import STRUCK_OUT, comment
from .layout import Box, Phrase, character_box

# A pop-up only repeats the comment that it belongs to.
NOT_REMARKS = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET}
THICKEST_LINE = 4  # points


@dataclass
class Annotation:
    areas: list[Box]  # one for each line that it covers
    strikes_out: bool
    author: str
    text: str


def take_annotations(page: PdfPage) -> list[Annotation]:
    """Remove them too: flattening a form would turn comments into the page's text."""
    annotations = []
    for number in reversed(range(raw.FPDFPage_GetAnnotCount(page))):
        handle = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(handle)
        is_hidden = raw.FPDFAnnot_GetFlags(handle) & raw.FPDF_ANNOT_FLAG_HIDDEN
        annotation = None
        if kind not in NOT_REMARKS and not is_hidden:
            annotation = Annotation(
                areas=areas_of(handle),
                strikes_out=kind == raw.FPDF_ANNOT_STRIKEOUT,
                author=string_of(handle, b"T"),
                text=string_of(handle, b"Contents").strip(),
            )
        raw.FPDFPage_CloseAnnot(handle)
        if annotation and (annotation.text or annotation.strikes_out):
            annotations.append(annotation)
            raw.FPDFPage_RemoveAnnot(page, number)
    return annotations[::-1]


def string_of(handle: raw.FPDF_ANNOTATION, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(handle, key, None, 0)  # in bytes
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(handle, key, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def areas_of(handle: raw.FPDF_ANNOTATION) -> list[Box]:
    areas = []
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(handle)):
        corners = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(handle, number, corners)
        xs = (corners.x1, corners.x2, corners.x3, corners.x4)
        ys = (corners.y1, corners.y2, corners.y3, corners.y4)
        areas.append(Box(min(xs), min(ys), max(xs), max(ys)))
    whole = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(handle, whole)
    return areas or [Box(whole.left, whole.bottom, whole.right, whole.top)]


def drawn_strikes(page: PdfPage, text: PdfTextPage) -> list[Annotation]:
    """A word processor strikes text out by drawing a line through its middle."""
    lines = [line for line in level_lines(page) if crosses_text(line, text)]
    if not lines:
        return []
    boxes = [character_box(text, place) for place in range(text.count_chars())]
    strikes = []
    for line in lines:
        crossed = [box for box in boxes if box.overlaps(line) and crosses(line, box)]
        # A chart's grid line only passes behind its labels, and is much longer.
        if sum(box.width for box in crossed) > 0.7 * line.width:
            area = line._replace(bottom=line.bottom - 3, top=line.top + 3)
            strikes.append(Annotation([area], strikes_out=True, author="", text=""))
    return strikes


def level_lines(page: PdfPage) -> Iterator[Box]:
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        box = Box(*path.get_bounds())
        is_straight = raw.FPDFPath_CountSegments(path) <= 5  # a line or a rectangle
        if is_straight and box.height < THICKEST_LINE and box.width > 3 * box.height:
            yield box


def crosses_text(line: Box, text: PdfTextPage) -> bool:
    """A quick first look, since a table has hundreds of lines that cross nothing."""
    place = text.get_index((line.left + line.right) / 2, line.top, x_tol=20, y_tol=20)
    return place is not None and crosses(line, character_box(text, place))


def crosses(line: Box, character: Box) -> bool:
    rise = (line.bottom + line.top) / 2 - character.bottom
    return 0.3 * character.height < rise < 0.6 * character.height


def write_annotations(
    page: PdfTextPage,
    characters: list[str],
    phrases: list[Phrase],
    annotations: list[Annotation],
) -> None:
    if not (annotations and phrases):
        return
    boxes = {}
    for phrase in phrases:
        for place in range(phrase.start, phrase.end):
            if characters[place].strip():
                boxes[place] = character_box(page, place)
    struck = set()
    for annotation in annotations:
        if annotation.strikes_out:
            struck |= covered(boxes, annotation.areas)
    strike(characters, phrases, struck)
    for annotation in annotations:
        if annotation.text:
            place = comment_place(boxes, annotation.areas)
            characters[place] += comment(annotation.author, annotation.text).rstrip()


def covered(boxes: dict[int, Box], areas: list[Box]) -> set[int]:
    places = set()
    for area in areas:
        places |= {place for place, box in boxes.items() if area.distance_to(box) == 0}
    return places


def strike(characters: list[str], phrases: list[Phrase], struck: set[int]) -> None:
    """Phrase by phrase, so that a mark never runs from one cell into another."""
    for phrase in phrases:
        places = range(phrase.start, phrase.end)
        visible = [place for place in places if characters[place].strip()]
        for is_struck, group in groupby(visible, key=lambda place: place in struck):
            if is_struck:
                run = list(group)
                characters[run[0]] = STRUCK_OUT + characters[run[0]]
                characters[run[-1]] += "]"


def comment_place(boxes: dict[int, Box], areas: list[Box]) -> int:
    """The end of the last word that it covers, or else of the nearest word."""
    nearest = min(boxes, key=lambda place: areas[0].distance_to(boxes[place]))
    place = max(covered(boxes, areas), default=nearest)
    while place + 1 in boxes:
        place += 1
    return place
