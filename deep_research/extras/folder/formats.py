"""Turn a file of any kind that we read into Markdown."""

import codecs
import re
from pathlib import Path
from zipfile import BadZipFile

import anydoc
from lxml.etree import XMLSyntaxError
from pypdfium2 import PdfiumError
from w3lib.encoding import html_body_declared_encoding

from . import office, webpage
from .files import read_bytes
from .markdown import Writer
from .separated import csv_table

TEXT = {".txt", ".md", ".markdown", ".rst", ".adoc"}
CSV = {".csv", ".tsv"}
HTML = {".html", ".htm"}
ZIPPED = {".docx", ".pptx", ".xlsx", ".odt", ".odp", ".ods", ".epub"}
READABLE = TEXT | CSV | HTML | ZIPPED | {".pdf"}
# Documents too, so a report must own up to leaving them out.
UNREADABLE = {".doc", ".ppt", ".xls", ".rtf", ".docm", ".pptm", ".xlsm", ".xlsb"}
UNREADABLE |= {".pages", ".numbers", ".eml", ".msg", ".mht", ".mhtml", ".djvu"}

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

REPORT_LINK = re.compile(r"^\[\d+\]: \S*#(:~:text=|page=\d)", re.MULTILINE)
REPORT_CITATION = re.compile(r"\[\[\d+\]\]")
REPORT_TAG = '<meta name="generator" content="deep-research"'


class OwnReport(Exception):
    """Citing an earlier report would pass a model's words off as a source."""


def to_markdown(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in UNREADABLE:
        raise ValueError(f"{suffix} files are not read; save it as PDF, .docx or .xlsx")
    data = read_bytes(path)
    if suffix in TEXT:
        text = decode(data)
        if REPORT_LINK.search(text) and REPORT_CITATION.search(text):
            raise OwnReport
        return text
    if suffix in CSV:
        return csv_table(decode(data))
    if suffix in HTML:
        html = decode(data, html_body_declared_encoding(data))
        if REPORT_TAG in html:
            raise OwnReport
        document = anydoc.to_document(webpage.as_epub(html), "epub")
    else:
        kind = anydoc.format_from_extension(suffix)
        document = anydoc.to_document(office.prepare(data), kind)
    return Writer(document).write()


def decode(data: bytes, declared: str | None = None) -> str:
    """Never guess: a wrong guess garbles text without any sign."""
    encoding = declared or "utf-8"
    for mark, name in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            encoding = name
            break
    text = data.decode(encoding)
    if "\0" in text:  # UTF-16 without its mark, or not text at all
        raise UnicodeError
    return text


def explain(error: Exception) -> str:
    match error:
        case UnicodeError():
            return "its encoding could only be guessed; save it as UTF-8"
        case BadZipFile() | XMLSyntaxError() | PdfiumError():
            return "it is damaged, or needs a password"
        case anydoc.ResourceLimitError():
            return "it is too large or too deeply nested to convert"
        case OSError(strerror=str(cause)):
            return cause
    return str(error) or type(error).__name__
