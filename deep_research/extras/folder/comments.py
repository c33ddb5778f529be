"""Write a document's comments into its text, where they were made."""

from collections import defaultdict
from string import ascii_uppercase, digits
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from .archive import add, add_text, attribute, related
from .marks import comment

ODF_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
WORD_BODY = "word/document.xml"
DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def write_in_word(root: Element, source: ZipFile) -> None:
    comments = {}
    for entry in entries(source, WORD_BODY, "comments", "comment"):
        text = comment(attribute(entry, "author"), paragraphs(entry))
        comments[attribute(entry, "id")] = text
    for reference in list(root.iter("{*}commentReference")):
        run = reference.getparent()
        add_text(run, comments.get(attribute(reference, "id"), ""))


def write_in_open_document(root: Element) -> None:
    for annotation in root.findall(".//{*}annotation[{*}p]"):
        text = comment(annotation.findtext("{*}creator", ""), paragraphs(annotation))
        is_in_text = next(annotation.iterancestors("{*}p", "{*}h"), None) is not None
        annotation.clear(keep_tail=True)
        annotation.tag = ODF_TEXT + ("span" if is_in_text else "p")
        annotation.text = text


def write_in_slide(slide: Element, part: str, source: ZipFile) -> None:
    """Each becomes a text box, after the slide's own."""
    for entry in entries(source, part, "comments", "cm"):
        authors = slide_authors(source)
        for said in [entry, *entry.iter("{*}reply")]:
            # Older versions of PowerPoint keep plain text, and newer ones a text box.
            words = said.findtext("{*}text") or paragraphs(said.find("{*}txBody"))
            author = authors.get(attribute(said, "authorId"), "")
            box = add(slide.find("{*}cSld/{*}spTree"), "sp", "txBody")
            paragraph = etree.SubElement(box, DRAWING + "p")
            add(paragraph, "r", "t").text = comment(author, words)


def slide_authors(source: ZipFile) -> dict[str, str]:
    older = entries(source, "ppt/presentation.xml", "commentAuthors", "cmAuthor")
    newer = entries(source, "ppt/presentation.xml", "authors", "author")
    return {author.get("id"): author.get("name", "") for author in older + newer}


def write_in_sheet(sheet: Element, part: str, source: ZipFile) -> None:
    """They end their rows. Inside its cell, one would undo the number's format."""
    comments = sheet_comments(part, source)
    if not comments:
        return
    table = sheet.find("{*}sheetData")
    rows = {row.get("r"): row for row in table}
    names = (cell.get("r", "") for cell in table.iter("{*}c"))
    columns = {name.rstrip(digits) for name in names}
    last_column = max(columns, key=lambda column: (len(column), column), default="")
    for number, text in comments.items():
        if number not in rows:
            rows[number] = add(table, "row")
            rows[number].set("r", number)
        cell = add(rows[number], "c")
        cell.set("r", column_after(last_column) + number)
        cell.set("t", "inlineStr")
        add(cell, "is", "t").text = text


def sheet_comments(part: str, source: ZipFile) -> dict[str, str]:
    """By the number of their row."""
    rows: dict[str, str] = defaultdict(str)
    listed = entries(source, part, "comments", "author")
    authors = {str(number): entry.text or "" for number, entry in enumerate(listed)}
    for entry in entries(source, part, "comments", "comment"):
        author = authors.get(entry.get("authorId"), "")
        if not author.startswith("tc="):  # a copy of a thread, for old versions
            words = "".join(text.text or "" for text in entry.iter("{*}t"))
            rows[row_of(entry)] += comment(author, words)
    people = entries(source, "xl/workbook.xml", "person", "person")
    names = {person.get("id"): person.get("displayName", "") for person in people}
    for entry in entries(source, part, "threadedComment", "threadedComment"):
        author = names.get(entry.get("personId"), "")
        rows[row_of(entry)] += comment(author, entry.findtext("{*}text", ""))
    return rows


def row_of(entry: Element) -> str:
    return attribute(entry, "ref").lstrip(ascii_uppercase)


def column_after(column: str) -> str:
    """Columns run from A to Z, then AA, AB and so on."""
    if not column:
        return "A"
    if column.endswith("Z"):
        return column_after(column[:-1]) + "A"
    return column[:-1] + chr(ord(column[-1]) + 1)


def entries(source: ZipFile, part: str, kind: str, tag: str) -> list[Element]:
    """The elements with this tag, in the parts of this kind that a part links to."""
    roots = related(source, part, kind).values()
    return [entry for root in roots for entry in root.iter("{*}" + tag)]


def paragraphs(element: Element | None) -> str:
    if element is None:
        return ""
    return " ".join(paragraph.xpath("string()") for paragraph in element.iter("{*}p"))
