"""Prepare HTML for anydoc, which reads it only as a chapter of an EPUB.

That small detour gives a web page's tables and lists the same care as a Word file's.
"""

import io
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from .raised import mark_spans, raised_classes

CONTAINER = '<container><rootfile full-path="book.opf"/></container>'
PACKAGE = """<package>
<manifest><item id="page" href="page.xhtml"/></manifest>
<spine><itemref idref="page"/></spine>
</package>"""

XHTML = "{http://www.w3.org/1999/xhtml}"
UNSEEN = ("nav", "noscript", "script", "svg", "template")
BOXES = {"address", "article", "aside", "button", "center", "dd", "dt", "fieldset"}
BOXES |= {"figcaption", "footer", "header", "legend", "option", "section", "summary"}
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = ("div", "ol", "p", "pre", "table", "ul", *HEADINGS)
ROW_GROUPS = ("thead", "tbody", "tfoot")
TABLE_PARTS = ("caption", "colgroup", "td", "th", "tr", *ROW_GROUPS)
MAY_HOLD_BLOCKS = {*BLOCKS, *TABLE_PARTS, "blockquote", "body", "del", "html", "li"}


def as_epub(html: str) -> bytes:
    # Without huge_tree, lxml stops silently at a large picture or at deep nesting.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(html.encode(), parser)
    if root is None:
        raise ValueError("it holds no text")
    css = " ".join(style.text or "" for style in root.iter("style"))
    mark_spans(root, raised_classes(css))
    tidy(root)
    book = io.BytesIO()
    with ZipFile(book, "w") as archive:
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("book.opf", PACKAGE)
        archive.writestr("page.xhtml", etree.tostring(root, encoding="utf-8"))
    return book.getvalue()


def tidy(root: Element) -> None:
    """anydoc expects neat markup. It drops or joins whatever is out of place."""
    for element in root.iter(XHTML + "*"):
        element.tag = etree.QName(element).localname
    etree.strip_elements(root, *UNSEEN, with_tail=False)
    etree.strip_tags(root, "font", "form")  # old pages put them around anything
    for listing in list(root.iter("ol", "ul")):
        tidy_list(listing)
    for table in list(root.iter("table")):
        tidy_table(table)
    separate_blocks(root)


def separate_blocks(root: Element) -> None:
    """Or <div>1</div><div>2</div> would be read as 12."""
    for element in root.iter(*BOXES):
        element.tag = "div"
    for item in root.iter("li"):
        if next(item.iterancestors()).tag not in ("ol", "ul"):
            item.tag = "div"
    for block in root.iter(*BLOCKS):
        for outer in block.iterancestors():
            if outer.tag not in MAY_HOLD_BLOCKS:
                outer.tag = "div"
    for box in list(root.iter("div")):
        etree.SubElement(box, "p")  # only a box that holds a block counts as one


def tidy_list(listing: Element) -> None:
    """Move what stands between a list's items into the item before it."""
    if listing.find("li") is None:  # the list only indents
        listing.tag = "div"
        return
    for child in list(listing):
        if child.tag == "li":
            continue
        items_before = child.itersiblings("li", preceding=True)
        if (item := next(items_before, None)) is None:
            listing.addprevious(child)
        else:
            item.append(child)


def tidy_table(table: Element) -> None:
    """Move what stands between a table's cells above it, as a browser does."""
    frames = [table, *table.iterchildren(*ROW_GROUPS)]
    rows = [row for frame in frames for row in frame.iterchildren("tr")]
    for frame in frames + rows:
        for child in list(frame):
            if child.tag not in TABLE_PARTS:
                table.addprevious(child)
