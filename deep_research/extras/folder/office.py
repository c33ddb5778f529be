"""Prepare an Office, OpenDocument or EPUB file, each a zip of XML, for anydoc.

anydoc gets numbering, merged cells and number formats right, but it flattens
superscripts and drops comments. So both are first written into the text itself.
"""

import io
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from .elements import attribute, parse
from .files import SIZE_LIMIT, SIZE_LIMIT_MB
from .raised import mark_runs, mark_spans, raised_styles
from .webpage import tidy

XML_PARTS = (".xml", ".xhtml", ".html", ".htm")
ODF_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def prepare(data: bytes) -> bytes:
    prepared = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as source, ZipFile(prepared, "w") as target:
        if sum(part.file_size for part in source.infolist()) > 2 * SIZE_LIMIT:
            raise ValueError(f"it unpacks to more than {2 * SIZE_LIMIT_MB} MB")
        styles = raised_styles(source)
        comments = word_comments(source)
        for name in source.namelist():
            content = source.read(name)
            if content and name.endswith(XML_PARTS):
                root = parse(content)
                mark_runs(root, styles)
                mark_spans(root, styles)
                write_comments(root, comments)
                if etree.QName(root).localname == "html":  # a chapter of an EPUB
                    tidy(root)
                content = etree.tostring(root, encoding="utf-8")
            target.writestr(name, content)
    return prepared.getvalue()


def word_comments(source: ZipFile) -> dict[str, str]:
    if "word/comments.xml" not in source.namelist():
        return {}
    comments = parse(source.read("word/comments.xml")).iter("{*}comment")
    return {
        attribute(comment, "id"): labelled(comment, attribute(comment, "author"))
        for comment in comments
    }


def write_comments(root: Element, comments: dict[str, str]) -> None:
    """Put each comment where it was made."""
    for reference in list(root.iter("{*}commentReference")):  # Word
        reference.text = comments.get(attribute(reference, "id"))
        reference.tag = etree.QName(etree.QName(reference).namespace, "t").text
        reference.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    for annotation in root.findall(".//{*}annotation[{*}p]"):  # OpenDocument
        comment = labelled(annotation, annotation.findtext("{*}creator", ""))
        is_in_text = next(annotation.iterancestors("{*}p", "{*}h"), None) is not None
        annotation.clear(keep_tail=True)
        annotation.tag = ODF_TEXT + ("span" if is_in_text else "p")
        annotation.text = comment


def labelled(comment: Element, author: str) -> str:
    """A reviewer's doubt must not read as the document's own statement."""
    paragraphs = (str(p.xpath("string()")) for p in comment.iter("{*}p"))
    label = f"Comment by {author}" if author else "Comment"
    return f" [{label}: {' '.join(paragraphs)}] "
