"""Write a document that anydoc has parsed as Markdown for a model to read.

anydoc's own Markdown leaves merged cells blank and many tables without a header.
"""

from anydoc import Block, Document, Inline, List, Table

from .marks import STRUCK_OUT, with_carets
from .tables import pipe_tables

ROMAN_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]


class Writer:
    def __init__(self, document: Document):
        self.document = document
        self.note_numbers = {note.id: n for n, note in enumerate(document.notes, 1)}

    def write(self) -> str:
        texts = [self.blocks(self.document.blocks)]
        for number, note in enumerate(self.document.notes, 1):
            texts.append(f"[note {number}] {self.blocks(note.blocks)}")
        return "\n\n".join(texts)

    def blocks(self, blocks: list[Block], between: str = "\n\n") -> str:
        texts = (self.block(block) for block in blocks)
        return between.join(text for text in texts if text.strip())

    def block(self, block: Block) -> str:
        match block.kind:
            case "list" if block.list:
                return self.items(block.list)
            case "table" if block.table:
                return self.table(block.table)
            case "block_quote":
                return "> " + self.blocks(block.blocks or []).replace("\n", "\n> ")
            case "code_block":
                return f"```\n{with_carets(block.text or '').rstrip()}\n```"
            case "math":
                return f"${block.text}$"
        text = with_carets(self.inlines(block.content or [])).strip()
        if block.level and text:
            return f"{'#' * block.level} {text}"
        return text

    def inlines(self, inlines: list[Inline]) -> str:
        return "".join(self.inline(inline) for inline in inlines)

    def inline(self, inline: Inline) -> str:
        match inline.kind:
            case "text":
                return styled(inline)
            case "link":
                return link(self.inlines(inline.content or []))
            case "note_ref":
                return f"[note {self.note_numbers.get(inline.note_id or '', '')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☒ " if inline.checked else "☐ "
            case "image" if inline.alt:
                return f" [Picture: {inline.alt}] "
        return ""

    def items(self, listing: List) -> str:
        lines = []
        for number, item in enumerate(listing.items, listing.start):
            label = item.marker_label or list_label(listing.marker, number)
            text = self.blocks(item.blocks, "\n").replace("\n", "\n  ")
            lines.append(f"{label} {text}")
        return "\n".join(lines)

    def table(self, table: Table) -> str:
        grid = table.grid
        width = max(map(len, grid), default=0)
        rows = [[""] * width for _ in grid]
        texts = []
        has_merged_cells = False
        for top, slots in enumerate(grid):
            for left, slot in enumerate(slots):
                cell = slot.cell
                if cell is None:  # a merged cell covers this slot
                    continue
                text = self.blocks(cell.blocks)
                texts.append(text)
                # A merged cell is true of each row and column that it covers, unless
                # it is a title.
                is_title = left == 0 and cell.col_span > 0.75 * width
                across = 1 if is_title else cell.col_span
                has_merged_cells |= across > 1
                for row in rows[top : top + cell.row_span]:
                    row[left : left + across] = [text] * across
        # Some tables only arrange a page: a frame, columns, or other tables.
        holds_table = any("\n|---|" in text for text in texts)
        is_columns = len(rows) == 1 and any("\n" in text for text in texts)
        if width == 1 or holds_table or is_columns:
            return "\n\n".join(filter(None, texts))
        return pipe_tables(rows, has_merged_cells)


def link(text: str) -> str:
    """A list of contents is known by its links. Their targets do not matter."""
    has_words = any(character.isalpha() for character in text)
    return f"[{text}](#)" if has_words and "[" not in text else text


def styled(inline: Inline) -> str:
    """Keep only the styles that change what the text says."""
    text = inline.text or ""
    style = inline.style
    if style and style.strike and text.strip():
        return f"{STRUCK_OUT}{text}]"
    if style and style.code and ("*" in text or "_" in text):  # not to read as emphasis
        return f"`{text}`"
    return text


def list_label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha") and number > 0:
        rounds, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) * (rounds + 1)
    if marker.endswith("roman") and 0 < number < 40:
        label = "x" * (number // 10) + ROMAN_ONES[number % 10]
    return f"{label.upper() if marker.startswith('upper') else label}."
