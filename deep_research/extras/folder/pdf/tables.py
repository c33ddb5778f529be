"""Write the tables of a PDF page with their empty cells, by where their text stands.

Text that is not in a table is left just as PDFium gave it.
"""

from itertools import pairwise

from ..tables import Row, pipe_tables
from .layout import Box, Phrase, Word
from .regions import PROSE_WORDS, Line, find_regions, levels

FEWEST_COLUMNS = 3  # two are usually a list, and read well as lines
PLAIN_SPACE = 0.35  # of the text's height; also the most between a cell's lines


def write_tables(characters: list[str], phrases: list[Phrase]) -> None:
    for region in find_regions(phrases):
        inside = [phrase for phrase in phrases if region.distance_to(phrase.box) == 0]
        lines = levels(inside)
        columns = find_columns(lines)
        if not is_table(lines, columns):
            continue
        rows = join_wrapped_lines(lines, columns)
        grid = [cells(row, columns, characters) for row in rows]
        table = pipe_tables(grid, has_merged_cells=True)
        for phrase in inside:
            erase(characters, phrase)
        characters[inside[0].start] = f"\n\n{table}\n\n"
        taken = {phrase.order for phrase in inside}
        phrases = [phrase for phrase in phrases if phrase.order not in taken]


def erase(characters: list[str], phrase: Phrase) -> None:
    end = phrase.end
    while end < len(characters) and characters[end].isspace():
        end += 1
    characters[phrase.start : end] = [""] * (end - phrase.start)


def find_columns(lines: list[Line]) -> list[Box]:
    rows = [line for line in lines if len(line) > 1]
    boxes = [phrase.box for row in rows for phrase in row]
    gaps = set()
    for row in rows:
        gaps |= {(left.box.right, right.box.left) for left, right in pairwise(row)}
    columns: list[Box] = []
    for box in sorted(boxes):
        if any(box.left < start < end < box.right for start, end in gaps):
            continue  # a heading over two columns must not make them one
        if columns and box.overlaps(columns[-1]):
            columns[-1] = columns[-1].joined(box)
        else:
            columns.append(box)
    return join_stray_headings(columns)


def join_stray_headings(columns: list[Box]) -> list[Box]:
    """A heading set to the left may not reach its figures, set to the right."""
    joined = columns[:1]
    for column in columns[1:]:
        lower, upper = sorted([joined[-1], column], key=lambda box: box.top)
        if upper.bottom > lower.top - 1:  # lines of text may just touch
            joined[-1] = joined[-1].joined(column)
        else:
            joined.append(column)
    return joined


def columns_of(box: Box, columns: list[Box]) -> list[int]:
    """The columns that it stands in, or else the nearest."""
    inside = [number for number, column in enumerate(columns) if box.overlaps(column)]
    return inside or [main_column(box, columns)]


def main_column(box: Box, columns: list[Box]) -> int:
    gaps = [box.gap_beside(column) for column in columns]
    return gaps.index(min(gaps))


def is_table(lines: list[Line], columns: list[Box]) -> bool:
    """Justified prose and formulas have wide gaps too, but theirs do not line up."""
    if len(columns) < FEWEST_COLUMNS:
        return False
    rows = [line for line in lines if len(line) > 1]
    neat = sum(is_neat(row, columns) for row in rows)
    return neat >= 2 and neat >= len(rows) / 2


def is_neat(row: Line, columns: list[Box]) -> bool:
    """Whether each of its phrases has one column to itself."""
    used = [number for phrase in row for number in columns_of(phrase.box, columns)]
    return len(used) == len(set(used)) == len(row)


def join_wrapped_lines(lines: list[Line], columns: list[Box]) -> list[list[Phrase]]:
    rows = [lines[0]]
    for line in lines[1:]:
        if is_same_row(rows[-1], line, columns):
            rows[-1] = rows[-1] + line
        else:
            rows.append(line)
    return rows


def is_same_row(row: list[Phrase], line: Line, columns: list[Box]) -> bool:
    """When in doubt it is not: an extra row puts no value in the wrong place."""
    if len(line) >= len(columns):
        return False
    for phrase in line:
        above = [other for other in row if other.box.overlaps(phrase.box)]
        if above and not wraps(above[-1], phrase):
            return False
    # A cell is drawn whole, so its later lines come before the next cell's first.
    if line[0].order < max(phrase.order for phrase in row):
        return True
    is_last_cell = len(line) == 1 and main_column(line[0].box, columns) > 0
    return is_last_cell and wraps(max(row, key=lambda phrase: phrase.order), line[0])


def wraps(upper: Phrase, lower: Phrase) -> bool:
    """Whether they are two lines of one cell. A figure is never taken to be."""
    is_next = lower.order == upper.order + 1 and lower.box.overlaps(upper.box)
    is_close = upper.box.bottom - lower.box.top < PLAIN_SPACE * lower.box.height
    return is_next and is_close and not lower.is_figure


def cells(phrases: list[Phrase], columns: list[Box], characters: list[str]) -> Row:
    row = [""] * len(columns)
    for phrase in phrases:
        for words, numbers in placed(phrase, columns):
            text = "".join(characters[words[0].start : words[-1].end])
            for number in numbers:
                row[number] = f"{row[number]} {text}".strip()
    return row


def placed(phrase: Phrase, columns: list[Box]) -> list[tuple[list[Word], list[int]]]:
    """Its words, and the columns in which to write them."""
    numbers = columns_of(phrase.box, columns)
    is_sentence = len(phrase.words) >= PROSE_WORDS and not phrase.is_figure
    if len(numbers) == 1 or is_sentence:
        return [(phrase.words, numbers[:1])]
    gaps = [one.box.gap_beside(other.box) for one, other in pairwise(phrase.words)]
    if phrase.is_figure or max(gaps, default=0) > PLAIN_SPACE * phrase.box.height:
        # These are cells that stand close together.
        shares: dict[int, list[Word]] = {}
        for word in phrase.words:
            shares.setdefault(main_column(word.box, columns), []).append(word)
        return [(words, [number]) for number, words in shares.items()]
    # A heading is true of each column under it, but a row's label only overflows.
    is_label = numbers[0] == 0
    return [(phrase.words, [0] if is_label else numbers)]
