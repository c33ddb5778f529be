"""A page's Markdown as a reader sees it, in passages.

A Markdown parser is ten times slower here, and corrupts text such as a**2. Every
repeat in these patterns is bounded or possessive, so that no page can stall them.
"""

import html
import re
import unicodedata

from ..shapes import Page, Passage
from .text import BLOCK_BREAK, printable

PAGE_LIMIT = 1_000_000  # characters; the rest of a page is not read
GAP = "\n\n[…]\n\n"  # stands where text was left out

EMBEDDED = re.compile(r"data:[\w/+.;=-]{1,80};base64,[\w+/=]*+")
INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")
OPENING_FENCE = r"^[ \t>]*+(?:[-*] |\d++\. )?(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n"
FENCED = rf"{OPENING_FENCE}(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+ *$|\Z)"
LIST_MARK = r"[ \t]*+(?:[-*+]|\d++\.) "
INDENTED = rf"(?<=\n\n)(?:(?: {{4}}|\t)(?!{LIST_MARK}).*+\n?)++"
CODE_BLOCK = re.compile(f"(?P<fenced>{FENCED})|{INDENTED}", re.MULTILINE)

LABEL = r"(?:[^][\\]|\\.|\[[^][]{0,500}+\]){0,1000}+"  # it may hold an image
TARGET = r"""\((?:[^()\s]|\([^()\s]{0,99}+\)){0,2000}+(?: ["'][^\n]{0,500}?["'])?\)"""
ADDRESS_AHEAD = r"(?=\((?:https?:|[/#]|\.\.?/|[\w/-]{1,200}+\.html))"
NOT_A_CALL = (
    rf"(?:(?<![a-zA-Z0-9_\]])|(?=!?\[{LABEL}\]{ADDRESS_AHEAD}))"  # handlers[kind](x)
)
NOTE_MARK = r"\[\\?\[[^][:\n]{1,40}+\]\]"  # [\[1\]]
REFERENCE = r"(?<=[a-zA-Z]\])\[[\w -]{1,40}+\]"  # the end of [the guide][ref]
STRESSED = r"(?P<stressed>[^\s*_][^*\n]{0,500}?)(?<! )"
INLINE_MARKUP = {
    "rst_link": r"`(?P<name>[^`<]{1,300}?)\s<https?://[^\s>]++>`__?",
    "code": r"``[^\n]{1,500}?``|`[^`\n]{1,500}+`",
    "note": rf"{NOTE_MARK}{ADDRESS_AHEAD}{TARGET}|<sup>\[{LABEL}\]{TARGET}</sup>",
    "link": rf"{NOT_A_CALL}!?\[(?P<label>{LABEL})\](?:{TARGET}|{REFERENCE})",
    # but not a**b, *args or __init__
    "emphasis": rf"(?<![\w*])(?P<mark>\*{{1,3}}+|_){STRESSED}(?P=mark)(?![\w*])",
    "escape": r"\\[][_*#()+.!<>-]",
    "entity": r"&#?\w{1,10};",
    "raised": r"<sup>",
    "other_tag": r"</sup>|</?sub>",
    "line_break": r"<br ?/?>",
}
ANY_MARKUP = "|".join(f"(?P<{kind}>{INLINE_MARKUP[kind]})" for kind in INLINE_MARKUP)
# Looking at the first character alone passes over plain text quickly.
MARKUP = re.compile(rf"(?=[`!\[*_\\&<])(?:{ANY_MARKUP})")
WEB_LINK = re.compile(rf"!?\[({LABEL})\]{ADDRESS_AHEAD}{TARGET}")
PADDING = re.compile(r"([ =\n-])\1{16,}")

TABLE_RULE = re.compile(r"^\|? *+:?-++:? *+\|[ |:-]*+$", re.MULTILINE)
# Where a passage may end, best first: between blocks, but not above a table's rule.
BREAKS = [r"\n\n|\n(?=\|(?! ?:?--))", r"[.!?]\s|[。！？]", r"\n", " "]

RULE = re.compile(r"^[-=~^*_+]{3,}+ *$", re.MULTILINE)  # or a heading's underline
HEADING_MARK = re.compile(r"#{1,6} (?=[^\n]*$)")
LINE_MARKS = re.compile(r"^ *(?:>(?! ?[\d=]) ?|[-*+:] (?!\d)|```\w*$)", re.MULTILINE)
CODE_SPAN = re.compile(r"(`++)([^`]+)\1")


def clean(markdown: str) -> str:
    """Drop the markup that costs tokens and that a reader never sees. Code stays."""
    text = EMBEDDED.sub("data:", markdown)[:PAGE_LIMIT].replace("\r\n", "\n")
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", printable(text)))
    pieces = []
    position = 0
    for block in CODE_BLOCK.finditer(text):
        pieces.append(clean_prose(text[position : block.start()]))
        # An indented block may also be a list item's second paragraph.
        pieces.append(block["fenced"] or WEB_LINK.sub(r"\1", block[0]))
        position = block.end()
    pieces.append(clean_prose(text[position:]))
    return printable("".join(pieces)).strip()


def clean_prose(text: str) -> str:
    return MARKUP.sub(visible_part, PADDING.sub(r"\1\1\1", text))


def visible_part(markup: re.Match[str]) -> str:
    match markup.lastgroup:
        case "note" | "other_tag":
            return ""
        case "raised":
            return "^"
        case "link" if joins_a_figure(markup):
            return f"[{markup['label']}]"
        case "link":
            return MARKUP.sub(visible_part, markup["label"])
        case "rst_link":
            return markup["name"]
        case "emphasis":
            return MARKUP.sub(visible_part, markup["stressed"])
        case "escape":
            return markup[0][1]
        case "entity":
            return html.unescape(markup[0])
        case "line_break":
            return " "
        case _:
            return markup[0]


def joins_a_figure(link: re.Match[str]) -> bool:
    """As a note's mark does in 25[3](#note), which must not become 253."""
    before = link.string[link.start() - 1 : link.start()]
    return link["label"].isdigit() and (before.isdigit() or before in (".", ","))


def split(page: Page, most_bytes: int) -> list[Passage]:
    """Cut a page into passages, which add up to it."""
    bytes_each = (len(page.text.encode()) + 1) / (len(page.text) + 1)
    size = int(most_bytes / bytes_each)
    passages: list[Passage] = []
    last_header = None
    start = 0
    while start < len(page.text):
        text = page.text[start : start + size]
        if start + size < len(page.text):
            text = up_to_last_break(text)
        passage = Passage(
            url=page.url,
            title=page.title,
            date=page.date,
            text=text,
            position=len(passages),
            header_position=last_header if "|" in text.partition("\n")[0] else None,
        )
        if "--" in text and TABLE_RULE.search(text):
            last_header = passage.position
        passages.append(passage)
        start += len(text)
    return passages


def up_to_last_break(text: str) -> str:
    shortest = len(text) // 3
    for pattern in BREAKS:
        ends = [found.end() for found in re.finditer(pattern, text[shortest:])]
        if ends:
            return text[: shortest + ends[-1]]
    return text


def format_pages(pages: list[Page]) -> str:
    """Pages for a prompt, each between tags that its own text cannot close."""
    texts = []
    for page in pages:
        date = f"\nDated {page.date}" if page.date else ""
        text = f"{page.title}\n{page.url[:200]}{date}\n\n{page.text}"
        texts.append(re.sub(r"(?i)<(?=/?page)", "< ", text))
    return "\n".join(f"<page>{text}</page>" for text in texts)


def without_markup(excerpt: str) -> str:
    """An excerpt of a cleaned page as plain text. A • keeps its blocks apart."""
    shown = ""
    excerpt = RULE.sub("", TABLE_RULE.sub("", excerpt)).strip()
    for block in re.split(BLOCK_BREAK, excerpt):
        if HEADING_MARK.match(block):
            block = block.lstrip("#")
        block = CODE_SPAN.sub(r"\2", LINE_MARKS.sub("", block)).strip()
        if block.startswith("|"):  # an empty cell is marked, so that columns line up
            cells = block.removeprefix("|").removesuffix("|").split("|")
            block = " | ".join(cell.strip() or "–" for cell in cells)
        if shown and block:
            ends_a_sentence = shown.endswith(tuple(".!?:。！？]"))
            shown += "\n" if ends_a_sentence or block == "[…]" else "\n• "
        shown += block
    return shown
