"""Where the text of a PDF page stands. Heights are measured upwards."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

from pypdfium2 import PdfTextPage, raw

LINE_END_HYPHEN = "\x02"  # PDFium gives this for the hyphen and the line break
WORD = re.compile(rf"[^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
# Raised text changes a number only if it is a digit, a sign, or follows a digit.
MAY_BE_RAISED = re.compile(r"[-−–+\d]|(?<=\d)[a-z]+")
DIGIT = re.compile(r"\d")
LETTER = re.compile(r"[^\W\d_]")
# Between two words, as a share of their height.
PLAIN_SPACE = 0.35
WIDEST_SPACE = 0.7


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def gap_beside(self, other: "Box") -> float:
        return max(other.left - self.right, self.left - other.right)

    def overlaps(self, other: "Box") -> bool:
        """Whether one is above the other, at least in part."""
        return self.gap_beside(other) < 0

    def distance_to(self, other: "Box") -> float:
        """From this box's edge to the other's middle, or 0 if that is inside."""
        x = (other.left + other.right) / 2
        y = (other.bottom + other.top) / 2
        across = max(self.left - x, 0, x - self.right)
        up = max(self.bottom - y, 0, y - self.top)
        return math.hypot(across, up)

    def is_level_with(self, other: "Box") -> bool:
        overlap = min(self.top, other.top) - max(self.bottom, other.bottom)
        return overlap > 0.6 * min(self.height, other.height)

    def joined(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.bottom, other.bottom),
            max(self.right, other.right),
            max(self.top, other.top),
        )

    def mirrored(self) -> "Box":
        return Box(-self.right, self.bottom, -self.left, self.top)

    def turned(self) -> "Box":
        """As it is after a quarter turn of the page, clockwise."""
        return Box(self.bottom, -self.right, self.top, -self.left)


class Word(NamedTuple):
    start: int  # its places among the page's characters
    end: int
    box: Box  # with the page turned, or mirrored, so that it reads left to right


@dataclass
class Phrase:
    """Words on one line with no wide gap: a line of prose, or a line of one cell."""

    words: list[Word]
    box: Box
    order: int  # how many phrases were drawn before it
    is_figure: bool = False  # it has digits and no letters

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end


class Glyph(NamedTuple):
    x: float
    y: float
    size: float
    slope: float  # of its line, in radians


def character_box(page: PdfTextPage, place: int) -> Box:
    """As high as its font, so that a dot is level with the letter before it."""
    rectangle = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(page.raw, place, rectangle)
    box = Box(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
    # Some fonts do not state their height, so it is taken from their size too.
    x, y, size, slope = glyph(page, place)
    for rise in (-0.2 * size, 0.8 * size):
        edge_x = x - rise * math.sin(slope)
        edge_y = y + rise * math.cos(slope)
        box = box.joined(Box(edge_x, edge_y, edge_x, edge_y))
    return box


def find_phrases(page: PdfTextPage, text: str) -> list[Phrase]:
    phrases: list[Phrase] = []
    for word in find_words(page, text):
        if phrases and goes_on(phrases[-1], word, text):
            phrases[-1].words.append(word)
            phrases[-1].box = phrases[-1].box.joined(word.box)
        else:
            phrases.append(Phrase([word], word.box, order=len(phrases)))
    for phrase in phrases:
        words = text[phrase.start : phrase.end]
        phrase.is_figure = bool(DIGIT.search(words)) and not LETTER.search(words)
    return phrases


def goes_on(phrase: Phrase, word: Word, text: str) -> bool:
    """Whether the word belongs to the phrase that was drawn before it."""
    space = WIDEST_SPACE
    last_character = text[phrase.end - 1]
    if len(phrase.words) > 1 and last_character not in "-–":
        # The spaces of a line are all alike, so a much wider one parts two cells.
        last_space = phrase.words[-2].box.gap_beside(phrase.words[-1].box)
        much_wider = 1.7 * last_space / (word.box.height or 1)
        space = min(WIDEST_SPACE, max(PLAIN_SPACE, much_wider))
    ends_sentence = last_character in ".:;?!" and len(phrase.words) > 2
    if ends_sentence and not DIGIT.search(text, word.start, word.end):
        space = 2 * WIDEST_SPACE  # justified prose leaves more room there
    return adjoins(phrase.box, word.box, space)


def find_words(page: PdfTextPage, text: str) -> list[Word]:
    spans = [match.span() for match in WORD.finditer(text)]
    sample = [start for start, _ in spans[::10]]
    turns = quarter_turns(page, sample)
    is_right_to_left = is_mostly_right_to_left([text[place] for place in sample])

    def box_at(place: int) -> Box:
        box = character_box(page, place)
        for _ in range(turns):
            box = box.turned()
        return box.mirrored() if is_right_to_left else box

    words: list[Word] = []
    for start, end in spans:
        first = box_at(start)
        last = box_at(end - 1)
        box = first.joined(last)
        if first.overlaps(last) and not first.is_level_with(last):
            words.append(Word(start, end, foot_of_vertical(first, words)))
        elif box.width > WIDEST_SPACE * box.height * (end - start):
            boxes = [box_at(place) for place in range(start, end)]
            words += split_at_gaps(start, boxes)
        else:
            words.append(Word(start, end, box))
    return words


def foot_of_vertical(first: Box, earlier: list[Word]) -> Box:
    """A heading that runs up a narrow column counts as one square, where it starts."""
    if earlier and math.isclose(earlier[-1].box.left, first.left, abs_tol=0.1):
        return earlier[-1].box  # this is its second word
    return first._replace(top=first.bottom + first.width)


def split_at_gaps(start: int, boxes: list[Box]) -> list[Word]:
    """PDFium does not always put a space between two cells."""
    words: list[Word] = []
    for place, box in enumerate(boxes, start):
        if words and adjoins(words[-1].box, box):
            words[-1] = Word(words[-1].start, place + 1, words[-1].box.joined(box))
        else:
            words.append(Word(place, place + 1, box))
    return words


def is_mostly_right_to_left(characters: list[str]) -> bool:
    directions = Counter(map(unicodedata.bidirectional, characters))
    return directions["R"] + directions["AL"] > directions["L"]  # AL is Arabic


def quarter_turns(page: PdfTextPage, places: list[int]) -> int:
    """A wide table is often printed sideways."""
    slopes = [glyph(page, place).slope for place in places]
    turns = [round(slope / (math.pi / 2)) % 4 for slope in slopes]
    return mode(turns) if turns else 0


def adjoins(one: Box, other: Box, space: float = WIDEST_SPACE) -> bool:
    is_near = one.gap_beside(other) < space * other.height
    return is_near and one.is_level_with(other)


def raised_places(page: PdfTextPage, text: str) -> set[int]:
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


def glyph(page: PdfTextPage, place: int) -> Glyph:
    x = ctypes.c_double()
    y = ctypes.c_double()
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page.raw, place, x, y)
    raw.FPDFText_GetMatrix(page.raw, place, matrix)
    size = raw.FPDFText_GetFontSize(page.raw, place) * math.hypot(matrix.c, matrix.d)
    return Glyph(x.value, y.value, size, math.atan2(matrix.b, matrix.a))
