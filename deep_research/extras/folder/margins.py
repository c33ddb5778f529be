"""Put Word's page headers and footers, which may say DRAFT, at the top of its text."""

import re
from copy import deepcopy
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from .archive import add, add_text, attribute, related

AT_MOST_A_PAGE_NUMBER = re.compile(r"\d{0,3}")


def write_margins(document: Element, part: str, source: ZipFile) -> None:
    body = document.find("{*}body")
    written: list[str] = []
    for kind in "header", "footer":
        for margin in shown_margins(document, part, source, kind):
            paragraph = add(body, "p")
            copy_text(margin, paragraph)
            text = paragraph.xpath("normalize-space()")
            if text in written or AT_MOST_A_PAGE_NUMBER.fullmatch(text):
                body.remove(paragraph)
                continue
            label = add(paragraph, "r")
            add_text(label, f"[Page {kind}:")
            paragraph.insert(0, label)
            add_text(add(paragraph, "r"), "]")
            body.insert(len(written), paragraph)
            written.append(text)


def shown_margins(
    document: Element, part: str, source: ZipFile, kind: str
) -> list[Element]:
    """Word keeps those for first and even pages even when they are switched off."""
    settings = related(source, part, "settings").values()
    sections = list(document.iter("{*}sectPr"))
    is_shown = {
        "first": any(is_on(section, "titlePg") for section in sections),
        "even": any(is_on(setting, "evenAndOddHeaders") for setting in settings),
    }
    margins = related(source, part, kind)
    shown = []
    for reference in document.iter("{*}" + kind + "Reference"):
        link = attribute(reference, "id")
        if link in margins and is_shown.get(attribute(reference, "type"), True):
            shown.append(margins[link])
    return shown


def is_on(settings: Element, name: str) -> bool:
    switch = settings.find("{*}" + name)
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def copy_text(margin: Element, target: Element) -> None:
    """Copy whole runs, so that what is struck out or raised stays so."""
    etree.strip_elements(margin, "{*}Fallback")  # a second copy of each text box
    for watermark in margin.iter("{*}textpath"):
        if words := watermark.get("string"):
            add_text(add(target, "r"), f" {words}")
    for paragraph in margin.iter("{*}p"):
        if paragraph.xpath("normalize-space()"):
            add_text(add(target, "r"), " ")
            target.extend(runs_of(paragraph))


def runs_of(paragraph: Element) -> list[Element]:
    """Without pictures, or text boxes, which have paragraphs of their own."""
    copy = deepcopy(paragraph)
    etree.strip_elements(copy, "{*}drawing", "{*}pict", "{*}object", "{*}del")
    return list(copy.iter("{*}r"))
