"""The report as one HTML page, with no scripts and nothing loaded from outside."""

import re
from html import escape
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..shapes import Learning, Report
from ..support.front_matter import LONGEST_TITLE, language_of
from ..support.links import site
from ..support.run import Run
from ..support.text import one_line, shorten


def web_page(run: Run, report: Report) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(report.markdown)
    headings = [index for index, token in enumerate(tokens) if token.tag == "h2"]
    sources_start = headings[-2] if headings else len(tokens)
    for token in tokens[:sources_start]:
        if token.children:
            token.children = with_quotes(token.children, report.learnings)

    def render(part: list[Token]) -> str:
        html: str = parser.renderer.render(part, parser.options, {})
        return html

    title = one_line(report.answer or run.brief.question)
    template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.substitute(
        language=escape(language_of(run)),
        title=escape(shorten(title, LONGEST_TITLE)),
        body=render(tokens[:sources_start]),
        sources=render(tokens[sources_start:]),
    )


def with_quotes(tokens: list[Token], sources: list[Learning]) -> list[Token]:
    """Give each citation its quote. It was parsed as [, a link named 3, and ]."""
    replaced: list[Token] = []
    index = 0
    while index < len(tokens):
        number = cited_number(tokens, index)
        if 0 < number <= len(sources):
            replaced[-1].content = replaced[-1].content.removesuffix("[")
            address = str(tokens[index].attrGet("href"))
            html = citation(number, sources[number - 1], address)
            replaced.append(Token("html_inline", "", 0, content=html))
            tokens[index + 3].content = tokens[index + 3].content.removeprefix("]")
            index += 3
        else:
            replaced.append(tokens[index])
            index += 1
    return replaced


def cited_number(tokens: list[Token], index: int) -> int:
    """Zero unless a citation's link opens here."""
    if tokens[index].type != "link_open" or not 0 < index < len(tokens) - 3:
        return 0
    name = tokens[index + 1].content
    is_bracketed = tokens[index - 1].content.endswith("[")
    return int(name) if is_bracketed and re.fullmatch("[0-9]+", name) else 0


def citation(number: int, source: Learning, address: str) -> str:
    about = " · ".join(fact for fact in (site(source.url), source.date) if fact)
    return (
        f'<span class="cite" tabindex="0">[{number}]<span class="quote" dir="auto">'
        f"“{escape(one_line(source.quote))}”"
        f'<small><a href="{escape(address)}">{escape(source.title)}</a> '
        f"{escape(about)}</small></span></span>"
    )
