"""Markdown that is safe to open.

A draft is parsed with no rules for links, images or HTML, so those stay text. It is
then written out afresh, with all that could bring text to life escaped.
"""

import re
from collections.abc import Callable
from types import SimpleNamespace

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdformat.plugins import PARSER_EXTENSIONS
from mdformat.renderer import MDRenderer, RenderContext, RenderTreeNode

from .labels import IN_BRACKETS, citation_pattern, labels_in, without_labels
from .repairs import repair
from .text import one_line, unique

LIVE_RULES = ["link", "image", "autolink", "reference", "html_inline", "html_block"]
# GitHub makes a link of a bare address, whatever is escaped in it, but not in code.
ADDRESS_START = r"[a-zA-Z]{0,6}://|(?i:www)\.|[a-zA-Z0-9._+:-]{1,64}@(?!\s)"
ADDRESS = rf"(?:{ADDRESS_START})(?:[a-zA-Z0-9_/#%&=?:@.~+-]*[a-zA-Z0-9/])?"
OUTER_UNDERSCORE = r"(?<![^\W_])_|_(?![^\W_])"  # one inside a word is harmless
SYMBOL = rf"[][\\`<*~]|&(?=#?\w+;)|(?<=\S)\$|{OUTER_UNDERSCORE}"
SPECIAL = re.compile(f"(?P<address>{ADDRESS})|{SYMBOL}")
# What would start a heading, a block quote or a list: "# ", ">", "- " or "1. ".
BLOCK_MARK = re.compile(r"^(?P<number>\d*)(?P<mark>>|[#+.)-](?=[# ]))")

FORMULAS = [
    re.compile(r"\$\$([^$`]{1,2000})\$\$"),
    re.compile(r"\$(?!\s)([^$`\n]{1,500})(?<![\s\\])\$(?!\d)"),  # not "$5 or $8"
    re.compile(r"\\\(([^`\n]{1,500}?)\\\)"),
    re.compile(r"\\\[(\s[^`]{1,2000}?)\\\]"),
]
HARMLESS_FORMULA = re.compile(r"(?:[\w ^{}()+=,./'-]|\\[a-zA-Z])+")
UNKNOWN_SOURCE = r"\[?\]"


def formula_rule(state: StateInline, silent: bool) -> bool:
    """Take a formula whole, before its \\ and * and _ are read as Markdown."""
    for pattern in FORMULAS:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found and found[1].strip() and not IN_BRACKETS.search(found[1]):
            if not silent:
                token = state.push("formula", "", 0)
                token.content = one_line(found[1])
                token.markup = "$$" if found[0].startswith(("$$", "\\[")) else "$"
            state.pos = found.end()
            return True
    return False


PARSER = MarkdownIt("commonmark").enable("table")
PARSER.disable([*LIVE_RULES, "entity", "lheading"])
PARSER.inline.ruler.before("escape", "formula", formula_rule)


def parse(draft: str) -> tuple[list[Token], re.Pattern[str]]:
    """A draft's tokens, and the pattern that its citations follow."""
    repaired = repair(draft)
    return PARSER.parse(repaired + "\n"), citation_pattern(repaired)


def split_headline(draft: str) -> tuple[str, str]:
    """The text of a draft's # heading, if it begins with one, and the rest."""
    first_line, _, rest = draft.partition("\n")
    if not first_line.startswith("# "):
        return "", draft
    tokens, _ = parse(first_line)
    parts = tokens[1].children or []
    headline = "".join(part.content for part in parts)
    return one_line(without_labels(headline)), rest


def cited_labels(draft: str) -> list[int]:
    """Each once, in the order that a reader meets them. Code cites nothing."""
    tokens, citation = parse(draft)
    labels = []
    for block in tokens:
        for token in block.children or []:
            if token.type == "text":
                for found in citation.finditer(token.content):
                    labels += labels_in(found)
    return unique(labels)


def cite(number: int) -> str:
    """It shows as [3], with the 3 a link to the address that is defined for it."""
    return f"[[{number}]]"


def link_to_citation(text: str, number: int) -> str:
    """A link to the address that is defined for a citation's number."""
    return f"[{text}][{number}]"


def tame(draft: str, citations: dict[int, str]) -> str:
    """Keep headings, lists, tables, emphasis, code and formulas; cite the labels."""
    tokens, citation = parse(draft)

    def render_text(node: RenderTreeNode, context: RenderContext) -> str:
        pieces = []
        position = 0
        for found in citation.finditer(node.content):
            pieces.append(escape(node.content[position : found.start()]))
            pieces += [
                citations.get(label, UNKNOWN_SOURCE) for label in labels_in(found)
            ]
            pieces.append(escape(found["remark"] or ""))
            position = found.end()
        pieces.append(escape(node.content[position:]))
        return join(pieces)

    for token in tokens:
        if token.type == "fence" and not re.fullmatch(r"[\w+#-]+", token.info):
            token.info = ""  # it is not the name of a language
    renderers: dict[str, Callable[[RenderTreeNode, RenderContext], str]] = {
        "text": render_text,
        "inline": render_inline,
        "formula": render_formula,
        "hr": lambda node, context: "___",
    }
    options = {
        "parser_extension": [
            PARSER_EXTENSIONS["tables"],
            SimpleNamespace(RENDERERS=renderers),
        ],
        "mdformat": {"number": True, "compact_tables": True},
    }
    return MDRenderer().render(tokens, options, {}).strip()


def render_inline(node: RenderTreeNode, context: RenderContext) -> str:
    return join([child.render(context) for child in node.children])


def render_formula(node: RenderTreeNode, context: RenderContext) -> str:
    formula = node.content
    if HARMLESS_FORMULA.fullmatch(formula) and not re.search(ADDRESS, formula):
        return f"{node.markup}{formula}{node.markup}"
    return f"$`{formula}`$"  # a formula on GitHub, and code elsewhere


def plain(text: str) -> str:
    """Text on one line, showing as it was written."""
    escaped = BLOCK_MARK.sub(r"\g<number>\\\g<mark>", escape(one_line(text)))
    # The mark of a gap in a quote is common, and cannot start a link.
    return escaped.replace(r"\[…\] ", "[…] ")


def escape(text: str) -> str:
    pieces = []
    position = 0
    for found in SPECIAL.finditer(text):
        pieces.append(text[position : found.start()])
        pieces.append(f"`{found[0]}`" if found["address"] else f"\\{found[0]}")
        position = found.end()
    pieces.append(text[position:])
    return join(pieces)


def join(pieces: list[str]) -> str:
    """Join pieces that are safe apart, so that they make nothing new together."""
    joined = ""
    for piece in pieces:
        if joined.endswith("`") and piece.startswith("`"):
            joined += " "  # or two code spans would run into each other
        if joined.endswith("!") and piece.startswith("["):
            joined = joined[:-1] + r"\!"  # or the citation would start an image
        joined += piece
    return joined
