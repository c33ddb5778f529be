"""Small documents of each format, made from nothing."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def zipped(parts):
    data = io.BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relations(**targets):
    rows = "".join(
        f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    namespace = f"{OOXML}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{rows}</Relationships>'


def with_part(data, owner, kind, xml):
    """The same Office file with one more part, which the part `owner` links to."""
    with ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    folder, name = owner.split("/")
    listing = f"{folder}/_rels/{name}.rels"
    link = f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{kind}.xml"/>'
    end = "</Relationships>"
    parts[listing] = parts.get(listing, relations()).replace(end, link + end)
    parts[f"{folder}/{kind}.xml"] = xml
    return zipped(parts)


def docx(body, **parts):
    """A Word file with this body, and parts such as numbering=."""
    namespace = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATION}"'
    files = {
        "_rels/.rels": relations(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": relations(**{n: f"{n}.xml" for n in parts}),
    }
    for name, xml in (parts | {"document": f"<w:body>{body}</w:body>"}).items():
        files[f"word/{name}.xml"] = f"<w:{name} {namespace}>{xml}</w:{name}>"
    return zipped(files)


def words(text, style=""):
    """A run of Word text."""
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def pptx(runs):
    namespaces = (
        f'xmlns="{OOXML}/presentationml/2006/main" xmlns:r="{RELATION}" '
        f'xmlns:a="{OOXML}/drawingml/2006/main"'
    )
    slides = '<sldIdLst><sldId id="256" r:id="slide"/></sldIdLst>'
    shapes = (
        f"<cSld><spTree><sp><txBody><a:p>{runs}</a:p></txBody></sp></spTree></cSld>"
    )
    parts = {
        "_rels/.rels": relations(officeDocument="ppt/presentation.xml"),
        "ppt/presentation.xml": f"<presentation {namespaces}>{slides}</presentation>",
        "ppt/_rels/presentation.xml.rels": relations(slide="slide.xml"),
        "ppt/slide.xml": f"<sld {namespaces}>{shapes}</sld>",
    }
    return zipped(parts)


def xlsx(rows, merged=()):
    """One sheet. A cell is a number, a text, XML runs, or None."""
    data = ""
    for number, row in enumerate(rows, 1):
        cells = [cell(f"{c}{number}", v) for c, v in zip("ABCDEF", row, strict=False)]
        data += f'<row r="{number}">{"".join(cells)}</row>'
    merges = "".join(f'<mergeCell ref="{area}"/>' for area in merged)
    sheet = f"<sheetData>{data}</sheetData><mergeCells>{merges}</mergeCells>"
    sheets = '<sheets><sheet name="Data" sheetId="1" r:id="worksheet"/></sheets>'
    namespaces = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    parts = {
        "_rels/.rels": relations(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f"<workbook {namespaces}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": relations(worksheet="sheet.xml"),
        "xl/sheet.xml": f"<worksheet {namespaces}>{sheet}</worksheet>",
    }
    return zipped(parts)


def cell(place, value):
    if value is None:
        return ""
    if not isinstance(value, str):
        return f'<c r="{place}"><v>{value}</v></c>'
    content = value if value.startswith("<") else f"<t>{value}</t>"
    return f'<c r="{place}" t="inlineStr"><is>{content}</is></c>'


def open_document(kind, body):
    """A text, spreadsheet or presentation, in which the style "up" is raised."""
    prefixes = ("office", "style", "table", "text")
    namespaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in prefixes)
    content = f"""<office:document-content {namespaces} xmlns:draw="{ODF}:drawing:1.0"
    xmlns:dc="http://purl.org/dc/elements/1.1/"><office:automatic-styles>
    <style:style style:name="up" style:family="text">
    <style:text-properties style:text-position="super 58%"/></style:style>
    </office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>
    </office:body></office:document-content>"""
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": mimetype, "content.xml": content})


def epub(body, css=""):
    chapter = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>'
    package = """<package><manifest><item id="one" href="one.xhtml"/></manifest>
    <spine><itemref idref="one"/></spine></package>"""
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="opf"/></container>',
        "opf": package,
        "one.xhtml": chapter,
        "style.css": css,
    }
    return zipped(parts)


def drawn(*lines, x=50, y=780):
    """A PDF page's instructions for these lines of text."""
    shown = "".join(f"({line})' " for line in lines)
    return f"BT /F 10 Tf 12 TL {x} {y} Td {shown}ET "


def tabulated(rows, by_column=False):
    """Instructions for a table with no rules, whose columns are 100 points apart."""
    cells = []
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            if text:
                cells.append((50 + 100 * across, 700 - 30 * down, text))
    if by_column:
        cells.sort(key=lambda cell: cell[0])
    return "".join(drawn(*text.split("\n"), x=x, y=y) for x, y, text in cells)


def annotated(data, *annotations):
    """The same PDF with these annotations on its page."""
    listed = " ".join(f"<< {annotation} >>" for annotation in annotations)
    return data.replace(b"/Parent", f"/Annots [{listed}] /Parent".encode())


PICTURE = "q 90 0 0 90 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages, letters=None):
    """A PDF with these pages' instructions. `letters` says what a code stands for."""

    def stream(data):
        return f"<< /Length {len(data)} >>\nstream\n{data}\nendstream"

    pairs = [f"<{ord(a):02X}> <{ord(b):04X}>" for a, b in (letters or {}).items()]
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Times-Roman /ToUnicode 4 0 R >>",
        stream(f"{len(pairs)} beginbfchar\n{' '.join(pairs)}\nendbfchar"),
    ]
    for page in pages:
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R "
            "/MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> >>"
        )
        objects.append(stream(page))
    body = "".join(f"{n} 0 obj\n{it}\nendobj\n" for n, it in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("latin-1")
