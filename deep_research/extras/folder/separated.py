"""Read CSV. anydoc can too, but needs a hundred times the file's size in memory."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .files import SIZE_LIMIT
from .tables import Row, pipe_tables

SEPARATORS = "\t;,|"  # in a tie the first wins: in 1,5;2,5 the commas are decimal
SAMPLE = 50  # rows


def csv_table(text: str) -> str:
    csv.field_size_limit(SIZE_LIMIT)
    separator = max(SEPARATORS, key=lambda separator: even_rows(text, separator))
    return pipe_tables(list(rows(text, separator)), has_merged_cells=False)


def rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def even_rows(text: str, separator: str) -> int:
    """How many rows it cuts alike. csv.Sniffer is thrown by a title above a table."""
    widths = Counter(len(row) for row in islice(rows(text, separator), SAMPLE))
    return max((count for width, count in widths.items() if width > 1), default=0)
