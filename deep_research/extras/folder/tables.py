"""Write a grid as pipe tables. The header matters: it is shown with any of its rows."""

import re
from collections import deque
from itertools import islice, pairwise

from .marks import COMMENT

Row = list[str]
HEADER_WITHIN = 10  # rows
DIGIT = re.compile(r"\d")


def pipe_tables(grid: list[Row], has_merged_cells: bool) -> str:
    rows = without_empty_columns(grid)
    top = list(islice(filter(any, rows), HEADER_WITHIN))
    widest = max(map(filled, top), default=0)
    # Titles and dates stand above many tables, so the header is the first full row.
    has_full_row = any(is_full(row, widest) for row in top)

    lines: list[str] = []
    header: Row = []
    previous: Row = []
    while rows:
        row = rows.popleft()
        if not header:
            is_header = is_full(row, widest) if has_full_row else any(row)
        else:
            # A sheet may go on, after a gap, with the same table for other years.
            after_gap = not is_full(previous, widest)
            is_header = after_gap and is_full(row, widest) and resembles(row, header)
        previous = row
        if is_header:
            header = row
            while has_merged_cells and rows and divides(rows[0], row):
                row = list(map(join_headings, row, rows.popleft()))
            lines += ["", line(row), "|" + "---|" * len(row)]
        elif any(row):
            lines.append(line(row))
    return "\n".join(lines).strip()


def without_empty_columns(grid: list[Row]) -> deque[Row]:
    used = sorted({place for row in grid for place, text in enumerate(row) if text})
    rows: deque[Row] = deque()
    for row in grid:
        rows.append([row[place] if place < len(row) else "" for place in used])
    return rows


def filled(row: Row) -> int:
    ends_with_comment = row[-1].startswith(COMMENT)  # which is no part of the table
    return len(row) - row.count("") - ends_with_comment


def is_full(row: Row, widest: int) -> bool:
    if row[0]:
        is_title = filled(row) == 1 or len(set(row) - {""}) == 1
        return not is_title and filled(row) > widest / 2
    # The corner, above the rows' own labels, is often left empty.
    return any(row) and filled(row) + 1 > widest / 2


def resembles(row: Row, header: Row) -> bool:
    """Whether it has the same corner, and one more heading but for its digits."""
    if row[0] != header[0]:
        return False
    pairs = zip(row[1:], header[1:], strict=True)
    return any(new and DIGIT.sub("0", new) == DIGIT.sub("0", old) for new, old in pairs)


def divides(row: Row, header: Row) -> bool:
    """Whether this row divides merged headings, as H1 and H2 do under 2024."""
    if row[0] not in ("", header[0]):  # it has a label of its own, so it holds data
        return False
    for (left, right), below in zip(pairwise(header), pairwise(row), strict=True):
        if left and left == right and all(below) and below[0] != below[1]:
            return True
    return False


def join_headings(upper: str, lower: str) -> str:
    return upper if upper == lower else f"{upper} {lower}".strip()


def line(row: Row) -> str:
    cells = (" ".join(cell.split()).replace("|", r"\|") for cell in row)
    return f"| {' | '.join(cells)} |"
