"""Find the columns of a region of a PDF page, and judge whether it is a table."""

from itertools import pairwise

from .layout import Box, Phrase
from .regions import Line, has_figures, spans_cells

FEWEST_COLUMNS = 3  # two are usually a list, and read well as lines


def find_columns(lines: list[Line]) -> list[Box]:
    """The fullest rows go first, so that a wide heading cannot make two columns one."""
    rows = [line for line in lines if len(line) > 1]
    header = next((row for row in rows if len(row) >= FEWEST_COLUMNS), [])
    columns: list[Box] = []
    for row in sorted(rows, key=len, reverse=True):
        for phrase in row:
            if spans_cells(phrase, header):  # it overflows, under the next heading
                continue
            touched = [column for column in columns if column.overlaps(phrase.box)]
            if not touched:
                columns.append(phrase.box)
            elif len(touched) == 1:
                columns.remove(touched[0])
                columns.append(touched[0].joined(phrase.box))
    return join_stray_headings(sorted(columns))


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
    neat = [row for row in rows if is_neat(row, columns)]
    if len(neat) < max(2, len(rows) / 2):
        return False
    if rows[0] is neat[0] and len(rows[0]) == len(columns):  # a full header
        return True
    if sum(is_aligned(column, neat) for column in columns) >= FEWEST_COLUMNS:
        return True
    # Headings need not line up with their figures, but they cover most columns.
    has_header = any(len(row) > 0.7 * len(columns) for row in neat)
    return has_header and sum(has_figures(row[1:]) for row in neat) >= 2


def is_aligned(column: Box, rows: list[Line]) -> bool:
    """Whether two of its phrases share a left edge, a middle or a right edge."""
    boxes = [phrase.box for row in rows for phrase in row]
    for upper, lower in pairwise(filter(column.overlaps, boxes)):
        left = upper.left - lower.left
        right = upper.right - lower.right
        middle = (left + right) / 2
        if min(abs(left), abs(middle), abs(right)) < 0.5:  # points
            return True
    return False


def is_prose_in_columns(rows: list[list[Phrase]]) -> bool:
    """It is drawn a column at a time and, unlike a table drawn so, has few figures."""
    orders = [[phrase.order for phrase in row] for row in rows]
    in_turn = sum(max(upper) < min(lower) for upper, lower in pairwise(orders))
    with_figures = sum(has_figures(row[1:]) for row in rows)
    return in_turn < len(rows) / 2 and with_figures < len(rows) / 2


def is_neat(row: Line, columns: list[Box]) -> bool:
    """Whether each of its phrases has one column to itself."""
    used = [number for phrase in row for number in columns_of(phrase.box, columns)]
    return len(used) == len(set(used)) == len(row)
