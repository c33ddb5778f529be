"""Find raised text in a document's XML or HTML, and put marks around it."""

import re
from zipfile import ZipFile

from lxml.etree import _Element as Element

from .archive import attribute, parse
from .marks import RAISED

STYLE_PARTS = ("word/styles.xml", "styles.xml", "content.xml")
RAISED_POSITION = re.compile(r"super|[1-9]")  # "super 58%" or "33% 58%", not "-33% 58%"
RAISED_BY_CSS = re.compile(r"vertical-align:\s*super")
CSS_CLASS = re.compile(r"\.([\w-]+)\s*\{([^{}]*)")  # .note { its declarations


def raised_styles(source: ZipFile) -> set[str]:
    """The names of the styles that raise their text."""
    names = set()
    for part in source.namelist():
        if part.endswith(".css"):
            names |= raised_classes(source.read(part).decode("latin-1"))
        elif part in STYLE_PARTS:
            for style in parse(source.read(part)).iter("{*}style"):
                if is_superscript(style):  # Word
                    names.add(attribute(style, "styleId"))
                elif has_raised_position(style):  # OpenDocument
                    names.add(attribute(style, "name"))
    return names - {""}


def has_raised_position(style: Element) -> bool:
    position = attribute(style.find("{*}text-properties"), "text-position")
    return bool(RAISED_POSITION.match(position))


def raised_classes(css: str) -> set[str]:
    return {name for name, rule in CSS_CLASS.findall(css) if RAISED_BY_CSS.search(rule)}


def is_superscript(element: Element) -> bool:
    return attribute(element.find("{*}rPr/{*}vertAlign"), "val") == "superscript"


def mark_runs(root: Element, styles: set[str]) -> None:
    """Word, Excel and PowerPoint keep text in runs, each of one style."""
    for run in root.iter("{*}r"):
        if is_raised_run(run, styles):
            for text in run.findall("{*}t"):
                text.text = RAISED + (text.text or "") + RAISED


def is_raised_run(run: Element, styles: set[str]) -> bool:
    style = attribute(run.find("{*}rPr/{*}rStyle"), "val")
    if is_superscript(run) or style in styles:
        return True
    # Word can also lift text by half-points. Less than two points is only a nudge.
    lift = attribute(run.find("{*}rPr/{*}position"), "val")
    if lift.isdecimal() and int(lift) >= 4:
        return True
    baseline = attribute(run.find("{*}rPr"), "baseline")  # PowerPoint's way
    return bool(RAISED_POSITION.match(baseline))


def mark_spans(root: Element, styles: set[str]) -> None:
    """OpenDocument and HTML wrap raised text in an element."""
    spans = set(root.iter("{*}sup"))
    for span in root.iter("{*}span", "{*}a", "{*}font"):
        names = {attribute(span, "style-name"), *span.get("class", "").split()}
        if names & styles or RAISED_BY_CSS.search(span.get("style", "")):
            spans.add(span)
    for span in spans:
        if spans.isdisjoint(span.iterancestors()):  # marks cannot nest
            span.text = RAISED + (span.text or "")
            span.tail = RAISED + (span.tail or "")
