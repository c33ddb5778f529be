"""Find the parts of a PDF page that may be tables: text that stands side by side."""

from functools import reduce
from itertools import pairwise

from .layout import Box, Phrase

Line = list[Phrase]  # from left to right

DRAWN_TOGETHER = 12  # phrases; the lines of a tall cell come between two neighbours
PROSE_WORDS = 6  # a label or a heading has fewer
WIDEST_ROW_GAP = 2.5  # times the text's height
MOST_SUBHEADINGS = 2  # lines between two rows; more are a paragraph


class Region:
    """It grows down the page, from a first row."""

    def __init__(self, row: Line, above: list[Phrase]):
        self.box = box_of(row + above)
        self.bottom = self.box.bottom  # with the lines that a later row may bring in
        self.last_row = row
        self.last_gap = self.box.height  # above the last line
        self.subheadings = 0  # since the last row

    def goes_on_to(self, line: Line) -> bool:
        box = box_of(line)
        gap = self.bottom - box.top
        if gap > WIDEST_ROW_GAP * box.height:
            return False
        if len(line) == 1:
            return box.width < 0.7 * self.box.width
        if self.subheadings > MOST_SUBHEADINGS:
            return False
        is_set_apart = self.subheadings or gap > self.last_gap + 0.7 * box.height
        return not (is_set_apart and starts_another_table(line, self.last_row))

    def add(self, line: Line) -> None:
        box = box_of(line)
        self.last_gap = max(self.bottom - box.top, 0)
        self.bottom = box.bottom
        if len(line) > 1:
            self.box = self.box.joined(box)
            self.last_row = line
            self.subheadings = 0
        elif self.is_subheading(line[0]):
            self.subheadings += 1
        elif not self.subheadings and self.ends_a_cell(line[0]):
            self.box = self.box.joined(box)

    def is_subheading(self, phrase: Phrase) -> bool:
        is_at_margin = phrase.box.left < self.box.left + 3 * phrase.box.height
        return is_at_margin and phrase.order > self.last_row[-1].order

    def ends_a_cell(self, phrase: Phrase) -> bool:
        if spans_cells(phrase, self.last_row):
            return False
        return are_drawn_together(self.last_row[-1], phrase)


def starts_another_table(row: Line, last_row: Line) -> bool:
    is_header = has_figures(last_row) and not has_figures(row)
    return is_header or any(spans_cells(phrase, last_row) for phrase in row)


def has_figures(row: Line) -> bool:
    return any(phrase.is_figure for phrase in row)


def spans_cells(phrase: Phrase, row: Line) -> bool:
    return sum(phrase.box.overlaps(cell.box) for cell in row) > 1


def find_regions(phrases: list[Phrase]) -> list[Box]:
    regions: list[Region] = []
    growing: list[Region] = []  # two tables may stand side by side
    for level in levels(phrases):
        for line in split_level(level):
            box = box_of(line)
            above = [region for region in growing if region.box.overlaps(box)]
            going_on = [region for region in above if region.goes_on_to(line)]
            if going_on:
                going_on[-1].add(line)
                continue
            growing = [region for region in growing if region not in above]
            if len(line) > 1:
                regions.append(Region(line, upper_lines(line, phrases)))
                growing.append(regions[-1])
    return [region.box for region in regions]


def upper_lines(row: Line, phrases: list[Phrase]) -> list[Phrase]:
    """Those of headings that are taller than the rest of their row."""
    first = row[0]
    found = []
    for phrase in phrases[first.order : first.order + DRAWN_TOGETHER]:
        rise = phrase.box.top - first.box.top
        if 0 < rise < 3 * first.box.height and phrase.box.left > first.box.right:
            found.append(phrase)
    return found


def levels(phrases: list[Phrase]) -> list[Line]:
    """The phrases that stand at each height, from the top down."""
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.box.bottom):
        if lines and lines[-1][0].box.is_level_with(phrase.box):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda phrase: phrase.box.left) for line in lines]


def split_level(level: Line) -> list[Line]:
    """Give each column of prose a line of its own."""
    lines = [[level[0]]]
    for left, right in pairwise(level):
        if are_one_row(left, right):
            lines[-1].append(right)
        else:
            lines.append([right])
    return lines


def are_one_row(left: Phrase, right: Phrase) -> bool:
    """Prose is drawn a column at a time. So are some tables, known by their figures."""
    if are_drawn_together(left, right):
        return True
    is_exactly_level = abs(left.box.bottom - right.box.bottom) < 0.05 * left.box.height
    return is_exactly_level and right.is_figure and len(left.words) < PROSE_WORDS


def are_drawn_together(one: Phrase, other: Phrase) -> bool:
    return abs(one.order - other.order) <= DRAWN_TOGETHER


def box_of(phrases: list[Phrase]) -> Box:
    return reduce(Box.joined, (phrase.box for phrase in phrases))
