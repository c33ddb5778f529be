"""Prepare an Office, OpenDocument or EPUB file, each a zip of XML, for anydoc.

anydoc gets numbering, merged cells and number formats right, but it flattens
superscripts and drops comments and page headers. So these are first written into the
text itself.
"""

import io
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from . import comments
from .archive import parse
from .files import SIZE_LIMIT, SIZE_LIMIT_MB
from .margins import write_margins
from .raised import mark_runs, mark_spans, raised_styles
from .webpage import tidy

XML_PARTS = (".xml", ".xhtml", ".html", ".htm")


def prepare(data: bytes) -> bytes:
    prepared = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as source, ZipFile(prepared, "w") as target:
        if sum(part.file_size for part in source.infolist()) > 2 * SIZE_LIMIT:
            raise ValueError(f"it unpacks to more than {2 * SIZE_LIMIT_MB} MB")
        styles = raised_styles(source)
        for part in source.namelist():
            content = source.read(part)
            if content and part.endswith(XML_PARTS):
                root = parse(content)
                restore(root, part, source)
                mark_runs(root, styles)
                mark_spans(root, styles)
                if etree.QName(root).localname == "html":  # a chapter of an EPUB
                    tidy(root)
                content = etree.tostring(root, encoding="utf-8")
            target.writestr(part, content)
    return prepared.getvalue()


def restore(root: Element, part: str, source: ZipFile) -> None:
    """Write into one part's text what anydoc would leave out."""
    match etree.QName(root).localname:
        case "document" if root.find("{*}body") is not None:
            comments.write_in_word(root, source)
            write_margins(root, part, source)
        case "footnotes" | "endnotes":
            comments.write_in_word(root, source)
        case "worksheet":
            comments.write_in_sheet(root, part, source)
        case "sld":
            comments.write_in_slide(root, part, source)
        case "document-content":
            comments.write_in_open_document(root)
