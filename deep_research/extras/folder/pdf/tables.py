"""Write the tables of a PDF page with their empty cells, by where their text stands.

Text that is not in a table is left just as PDFium gave it.
"""

import re
from itertools import pairwise

from ..tables import Row, join_headings, pipe_tables
from .columns import (
    columns_of,
    find_columns,
    is_prose_in_columns,
    is_table,
    main_column,
)
from .layout import PLAIN_SPACE, Box, Phrase, Word
from .regions import PROSE_WORDS, Line, find_regions, levels

WORD_OR_YEAR = re.compile(r"[^\W\d_]|^(19|20)\d\d$")  # other figures are data
WIDEST_LINE_GAP = 0.35  # between the lines of one cell, as a share of their height


def write_tables(characters: list[str], phrases: list[Phrase]) -> None:
    for region in find_regions(phrases):
        inside = [phrase for phrase in phrases if region.distance_to(phrase.box) == 0]
        if grid := as_grid(inside, characters):
            table = pipe_tables(grid, has_merged_cells=False)
            replace(characters, inside, f"\n\n{table}\n\n")
            taken = {phrase.order for phrase in inside}
            phrases = [phrase for phrase in phrases if phrase.order not in taken]


def as_grid(phrases: list[Phrase], characters: list[str]) -> list[Row] | None:
    """None if they are not a table after all."""
    lines = levels(phrases)
    columns = find_columns(lines)
    if not is_table(lines, columns):
        return None
    rows = join_wrapped_lines(lines, columns)
    if len(rows) < 2 or is_prose_in_columns(rows):
        return None
    grid = [cells(row, columns, characters) for row in rows]
    return with_group_headings(grid) if len(rows[0]) < len(rows[1]) else grid


def replace(characters: list[str], phrases: list[Phrase], text: str) -> None:
    for phrase in phrases:
        end = phrase.end
        while end < len(characters) and characters[end].isspace():
            end += 1
        characters[phrase.start : end] = [""] * (end - phrase.start)
    characters[phrases[0].start] = text
    for one, following in pairwise(phrases):
        if following.order > one.order + 1:  # other text was drawn between them
            characters[following.start] = "\n"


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
    is_close = upper.box.bottom - lower.box.top < WIDEST_LINE_GAP * lower.box.height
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


def with_group_headings(grid: list[Row]) -> list[Row]:
    """Under 2023 and 2024, make "H1 H2 H1 H2" into "2023 H1", "2023 H2" and so on."""
    upper, lower, *body = grid
    spread = list(upper)
    has_groups = False
    for group in repeated_groups(lower):
        headings = {upper[number] for number in group} - {""}
        if len(headings) == 1:
            has_groups = True
            spread[group[0] : group[-1] + 1] = list(headings) * len(group)
    if not has_groups:
        return grid
    return [list(map(join_headings, spread, lower)), *body]


def repeated_groups(row: Row) -> list[list[int]]:
    """Runs of columns whose headings recur, each ending before one comes again."""
    groups: list[list[int]] = [[]]
    for number, heading in enumerate(row):
        if row.count(heading) == 1 or not WORD_OR_YEAR.search(heading):
            groups.append([])
        elif heading in (row[earlier] for earlier in groups[-1]):
            groups.append([number])
        else:
            groups[-1].append(number)
    # Only their first two headings are compared, since one group may be longer.
    openings = [[row[number] for number in group[:2]] for group in groups]
    repeated = []
    for group, opening in zip(groups, openings, strict=True):
        if len(group) > 1 and openings.count(opening) > 1:
            repeated.append(group)
    return repeated
