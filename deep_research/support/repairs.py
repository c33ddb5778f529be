"""Mend what a Markdown parser would change or lose in a draft. Code is left alone."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .text import printable

BLOCKS = MarkdownIt("commonmark").enable("table").disable(["html_block", "reference"])
FORMULA_ENDS = {"$$": "$$", r"\[": r"\]"}
CELL_BORDER = re.compile(r"(?<!\\)\|")
CODE_OR_FORMULA = re.compile(r"`[^`]+`|\$(?!\s)[^$]+(?<!\s)\$(?!\d)")
STRESSED_LABEL = re.compile(r"(?<=\[)\*+(L\d[^][*]*)\*+(?=\])")  # [**L2**]


def repair(draft: str) -> str:
    lines = join_formulas(printable(draft))  # a parser would count \r as a line
    for node in SyntaxTreeNode(BLOCKS.parse("\n".join(lines))).walk(include_self=False):
        if node.type == "table":
            keep_every_cell(node, lines)
        elif node.type == "ordered_list":
            keep_numbers(node, lines)
    return "\n".join(lines)


def join_formulas(draft: str) -> list[str]:
    """Put each on one line, or a "+ b" inside it would become an item of a list."""
    code: set[int] = set()
    for token in BLOCKS.parse(draft):
        if token.type in ("fence", "code_block") and token.map:
            code.update(range(*token.map))
    lines: list[str] = []
    awaited = ""  # the end of the formula that is open
    for number, line in enumerate(draft.split("\n")):
        if awaited and line.strip():
            lines[-1] += " " + line.strip()
            awaited = "" if awaited in line else awaited
        elif number in code:
            lines.append(line)
        else:
            lines.append(STRESSED_LABEL.sub(r"\1", line))
            awaited = FORMULA_ENDS.get(line.strip(), "")
    return lines


def keep_every_cell(table: SyntaxTreeNode, lines: list[str]) -> None:
    """A | in code or a formula ends its cell, and cells past the header's are cut."""
    rows = [node for node in table.walk() if node.type == "tr"]
    width = len(rows[0].children)
    for row in rows[1:]:
        number = first_line(row)
        if len(cells(lines[number])) > width:
            line = CODE_OR_FORMULA.sub(lambda it: escape_bars(it[0]), lines[number])
            for border in reversed(cells(line)[width - 1 : -1]):
                line = line[:border] + "\\" + line[border:]
            lines[number] = line


def cells(row: str) -> list[int]:
    """Where each cell of a row ends."""
    row = row.rstrip()
    bars = [bar.start() for bar in CELL_BORDER.finditer(row)]
    inner = [at for at in bars if row[:at].strip(" >") and at < len(row) - 1]
    return [*inner, len(row)]


def escape_bars(text: str) -> str:
    return CELL_BORDER.sub(r"\\|", text)


def keep_numbers(ordered_list: SyntaxTreeNode, lines: list[str]) -> None:
    """Viewers renumber a list, which is wrong for "3. Oktober" and "9. November"."""
    numbers = [int(item.info) for item in ordered_list.children]
    steps = {second - first for first, second in pairwise(numbers)}
    if steps - {0, 1}:
        for item in ordered_list.children:
            number = first_line(item)
            lines[number] = re.sub(r"(\d+)([.)])", r"- \1\\\2", lines[number], count=1)


def first_line(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0
