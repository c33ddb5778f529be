"""--use folder: how each format is read, what a search returns, and whole runs."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from documents import (
    PICTURE,
    annotated,
    docx,
    drawn,
    epub,
    open_document,
    pdf,
    pptx,
    tabulated,
    with_part,
    words,
    xlsx,
)

from deep_research import Brief, Failure, Run
from deep_research.extras.folder import files, process, reader, setup
from deep_research.extras.folder.index import Index
from deep_research.shapes import Branch


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def text_of(name, content):
    *sections, ending = reader.read(save(name, content))
    assert not ending.fault
    return "".join(section.text for section in sections)


def fault_of(name, content):
    *_, ending = reader.read(save(name, content))
    return ending.fault


def search(query, documents):
    index = Index()
    for name, content in documents.items():
        *sections, _ = reader.read(save(name, content))
        for section in sections:
            index.add(Path(name), name, section)
    return index.search(query)


def urls(query, documents):
    return [page.url for page in search(query, documents)]


# Formats

UP = '<w:vertAlign w:val="superscript"/>'
UP_STYLE = f'<w:style w:type="character" w:styleId="Up"><w:rPr>{UP}</w:rPr></w:style>'
ODF_POWER = '<text:p>10<text:span text:style-name="up">-4</text:span></text:p>'
ODF_CELL = f"<table:table-row><table:table-cell>{ODF_POWER}</table:table-cell>"
ODF_FRAME = f"<draw:frame><draw:text-box>{ODF_POWER}</draw:text-box></draw:frame>"


def word_power(style):
    runs = words("10") + words("-", style) + words("4", style)
    return docx(f"<w:p>{runs}</w:p>", styles=UP_STYLE)


POWERS = {
    "direct.docx": word_power(UP),
    "styled.docx": word_power('<w:rStyle w:val="Up"/>'),
    "lifted.docx": word_power('<w:position w:val="8"/>'),
    "a.pptx": pptx(
        '<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>-4</a:t></a:r>'
    ),
    "a.xlsx": xlsx(
        [['<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>-4</t></r>']]
    ),
    "a.odt": open_document("text", ODF_POWER),
    "a.ods": open_document(
        "spreadsheet", f"<table:table>{ODF_CELL}</table:table-row></table:table>"
    ),
    "a.odp": open_document("presentation", f"<draw:page>{ODF_FRAME}</draw:page>"),
    "tag.epub": epub("<p>10<sup>-4</sup></p>"),
    "css.epub": epub('<p>10<span class="n">-4</span></p>', ".n{vertical-align:super}"),
    "tag.html": "<p>10<sup>-4</sup>",
    "css.html": '<p>10<span style="vertical-align: super"><sup>-4</sup></span>',
    "a.pdf": pdf("BT /F 10 Tf 50 700 Td (10) Tj /F 7 Tf 4 Ts (-4) Tj ET"),
    "sideways.pdf": pdf(
        "BT /F 1 Tf 0 10 -10 0 99 99 Tm (10) Tj 0 7 -7 0 95 109 Tm (-4) Tj ET"
    ),
}


@pytest.mark.parametrize("name", POWERS)
def test_a_superscript_does_not_join_its_number(name):
    assert text_of(name, POWERS[name]) == "10^-4"


@pytest.mark.parametrize(
    "html, text",
    [
        ("2<sup>n+1</sup> ways", "2^(n+1) ways"),
        ("<sup>3</sup>25 days", "^(3)25 days"),
        ("25<sup>3 </sup>days", "25^3 days"),
        ('25<sup><a href="#n">[3]</a></sup>', "25[3]"),
        ('25<sup><a href="#n">3,4</a></sup>', "25^(3,4)"),
        ('25<sup><a href="https://example.org">a</a></sup>', "25^a"),
        ("<s>90</s> 80", "[struck out: 90] 80"),
        ("<code>__init__</code>", "`__init__`"),
        ("<div>1</div><div>2</div>", "1\n\n2"),
        ("<span><p>1</p><address>2</address></span>", "1\n\n2"),
        ("<nav>Home</nav><form>Text</form><script>x</script>", "Text"),
        ("<ol type=a start=2><li>x<li value=5>y</ol>", "b. x\n\ne. y"),
        ("<ol type=I start=14><li>x</ol>", "XIV. x"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<table><p>Note</p><tr><td>Framed</table>", "Note\n\nFramed"),
        ("<font>" * 300 + "Deep", "Deep"),
    ],
    ids=lambda value: value[:30],
)
def test_html_reads_as_it_shows(html, text):
    assert text_of("a.html", html) == text


def test_a_pdf_keeps_its_columns_apart():
    page = drawn("Left one", "left two.") + drawn("Right one", "right two.", x=310)
    text = text_of("a.pdf", pdf(page))
    assert text == "Left one\nleft two.\nRight one\nright two."


LEDGER = [
    ["Item", "Debit", "Credit"],
    ["Rent", "900", ""],
    ["Refund", "", "80"],
    ["Fees", "15", ""],
]
LEDGERS = {
    "by row": tabulated(LEDGER),
    "by column": tabulated(LEDGER, by_column=True),
    "sideways": "0 1 -1 0 750 0 cm " + tabulated(LEDGER),
}


@pytest.mark.parametrize("name", LEDGERS)
def test_a_pdf_table_keeps_each_value_under_its_header(name):
    assert text_of("a.pdf", pdf(LEDGERS[name])).strip().splitlines() == [
        "| Item | Debit | Credit |",
        "|---|---|---|",
        "| Rent | 900 |  |",
        "| Refund |  | 80 |",
        "| Fees | 15 |  |",
    ]


def pdf_rows(page, **options):
    lines = text_of("a.pdf", pdf(page, **options)).splitlines()
    return [line for line in lines if line and not line.startswith("|---")]


def test_a_pdf_cell_of_two_lines_stays_whole_and_prose_stays_outside():
    table = tabulated([*LEDGER[:2], ["Deposit\nreturned", "", "80"]])
    page = drawn("Before.") + table + drawn("After.", y=600)
    assert pdf_rows(page) == [
        "Before.",
        "| Item | Debit | Credit |",
        "| Rent | 900 |  |",
        "| Deposit returned |  | 80 |",
        "After.",
    ]


def test_a_pdf_heading_covers_its_group_of_columns():
    years = drawn("2023", x=200, y=715) + drawn("2024", x=400, y=715)
    table = tabulated([["Port", "H1", "H2", "H1", "H2"], ["Hull", "1", "", "3", "4"]])
    assert pdf_rows(years + table) == [
        "| Port | 2023 H1 | 2023 H2 | 2024 H1 | 2024 H2 |",
        "| Hull | 1 |  | 3 | 4 |",
    ]


def test_pdf_figures_that_recur_are_not_headings():
    header = ["Name", "Round 1", "", "Round 2", ""]
    table = tabulated([header, ["Ann", "5", "7", "5", "7"], ["Bo", "1", "2", "3", "4"]])
    assert pdf_rows(table)[1] == "| Ann | 5 | 7 | 5 | 7 |"


def test_a_pdf_heading_that_misses_its_figures_is_still_over_them():
    figures = drawn("Rent", y=685) + drawn("900", x=215, y=685)
    figures += drawn("Refund", y=670) + drawn("80", x=320, y=670)
    page = tabulated(LEDGER[:1]) + figures
    assert pdf_rows(page)[1:] == ["| Rent | 900 |  |", "| Refund |  | 80 |"]


def test_a_hebrew_table_reads_from_the_right():
    letters = dict(zip("abcd", "שלום", strict=True))
    page = tabulated([["dc", "cb", "ba"], ["7", "", "da"], ["", "5", "ca"]])
    rows = pdf_rows(page, letters=letters)
    assert rows == ["| של | לו | ום |", "| שם |  | 7 |", "| שו | 5 |  |"]


def test_short_columns_of_prose_are_not_a_table():
    page = "".join(drawn("One", "two", "three.", x=x) for x in (50, 200, 350))
    assert pdf_rows(page) == ["One", "two", "three."] * 3


RENT = drawn("Rent is 900 800 a month.")
OVER_900 = "/Rect [79 765 95 777] /QuadPoints [79 777 95 777 79 765 95 765]"


@pytest.mark.parametrize(
    "annotation, text",
    [
        (f"/Subtype /StrikeOut {OVER_900}", "[struck out: 900]"),
        (f"/Subtype /StrikeOut {OVER_900} /F 2", "900"),  # hidden
        (f"/Subtype /Highlight {OVER_900}", "900"),
        (
            f"/Subtype /StrikeOut {OVER_900} /T (Ann) /Contents (Too high)",
            "[struck out: 900] [Comment by Ann: Too high]",
        ),
        (
            "/Subtype /Text /Rect [85 780 89 790] /Contents (Why?)",
            "900 [Comment: Why?]",
        ),
    ],
)
def test_a_pdf_keeps_what_a_reviewer_did(annotation, text):
    data = annotated(pdf(RENT), annotation)
    assert text_of("a.pdf", data) == f"Rent is {text} 800 a month."


@pytest.mark.parametrize(
    "line, text",
    [
        ("80 770.5 m 95 770.5 l S", "[struck out: 900]"),
        ("80 767 m 95 767 l S", "900"),  # an underline
        ("0 770.5 m 200 770.5 l S", "900"),  # a grid line
    ],
)
def test_a_line_through_pdf_text_strikes_it_out(line, text):
    data = pdf(f"{RENT} 0.5 w {line}")
    assert text_of("a.pdf", data) == f"Rent is {text} 800 a month."


def test_a_pdf_mends_broken_words_but_not_names():
    page = drawn("The har-", "bour had COVID-", "19 cases")
    assert text_of("a.pdf", pdf(page)) == "The harbour had COVID-19 cases"


def test_hebrew_in_a_pdf_is_in_reading_order():
    letters = dict(zip("abcd", "שלום", strict=True))
    assert text_of("a.pdf", pdf(drawn("dcba"), letters=letters)) == "שלום"


def test_what_was_typed_into_a_pdf_form_is_read():
    field = (
        b"<< /Subtype /Widget /FT /Tx /T (n) /V (Ann) /Rect [90 760 200 780] /F 4 >>"
    )
    form = b"/AcroForm << /Fields [9 0 R] /DA (/Helv 10 Tf 0 g) >>"
    data = pdf(drawn("Name:")).replace(b"/Catalog", b"/Catalog " + form)
    data = data.replace(b"/Parent", b"/Annots [9 0 R] /Parent")
    data = data.replace(b"trailer", b"9 0 obj\n" + field + b"\nendobj\ntrailer")
    assert text_of("a.pdf", data).split() == ["Name:", "Ann"]


def test_scanned_pages_are_named_and_blank_ones_are_not():
    assert fault_of("a.pdf", pdf(drawn("Text"), "", PICTURE)).endswith("first): 3")


def test_clauses_keep_their_numbers():
    numbering = """<w:abstractNum w:abstractNumId="0">
    <w:lvl w:ilvl="0"><w:start w:val="3"/><w:numFmt w:val="decimal"/>
    <w:lvlText w:val="%1."/></w:lvl>
    <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="decimal"/>
    <w:lvlText w:val="%1.%2"/></w:lvl>
    </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"""
    body = ""
    for level, name in (0, "Berth"), (0, "Payment"), (1, "Interest"):
        number = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
        body += f"<w:p><w:pPr>{number}</w:pPr>{words(name)}</w:p>"
        body += f"<w:p>{words('Terms')}</w:p>"
    text = text_of("a.docx", docx(body, numbering=numbering))
    assert text.split("\n\n")[::2] == ["3. Berth", "4. Payment", "4.1 Interest"]


def test_a_comment_is_kept_as_a_comment():
    word = docx(
        f'<w:p>{words("It is 90.")}<w:r><w:commentReference w:id="7"/></w:r></w:p>',
        comments=f'<w:comment w:id="7" w:author="Ann"><w:p>{words("Or 80?")}</w:p>'
        "</w:comment>",
    )
    writer = open_document(
        "text",
        "<text:p>It is 90.<office:annotation><dc:creator>Ann</dc:creator>"
        "<text:p>Or 80?</text:p></office:annotation></text:p>",
    )
    expected = "It is 90. [Comment by Ann: Or 80?]"
    assert text_of("a.docx", word) == expected
    assert text_of("a.odt", writer) == expected


def test_a_comment_in_a_sheet_ends_its_row():
    book = xlsx([["Fees"], ["Port", "Fee"], ["Hull", 90], ["Dover", 70]])
    notes = """<comments><authors><author>Ann</author><author>tc={1}</author></authors>
    <comment ref="A1" authorId="0"><text><t>Old?</t></text></comment>
    <comment ref="B3" authorId="1"><text><t>A copy</t></text></comment></comments>"""
    thread = """<ThreadedComments><threadedComment ref="B3" personId="7">
    <text>Or 80?</text></threadedComment></ThreadedComments>"""
    people = '<personList><person id="7" displayName="Bo"/></personList>'
    book = with_part(book, "xl/sheet.xml", "comments", notes)
    book = with_part(book, "xl/sheet.xml", "threadedComment", thread)
    book = with_part(book, "xl/workbook.xml", "person", people)
    assert text_of("a.xlsx", book).splitlines() == [
        "| Fees |  | [Comment by Ann: Old?] |",
        "",
        "| Port | Fee |  |",
        "|---|---|---|",
        "| Hull | 90 | [Comment by Bo: Or 80?] |",
        "| Dover | 70 |  |",
    ]


@pytest.mark.parametrize(
    "listing, author, said",
    [
        ("commentAuthors", "cmAuthor", "<text>Or 80?</text>"),
        ("authors", "author", "<txBody><p><r><t>Or 80?</t></r></p></txBody>"),
    ],
)
def test_a_comment_follows_its_slide(listing, author, said):
    deck = pptx("<a:r><a:t>It is 90.</a:t></a:r>")
    comments = f'<cmLst><cm authorId="7">{said}</cm></cmLst>'
    authors = f'<list><{author} id="7" name="Ann"/></list>'
    deck = with_part(deck, "ppt/slide.xml", "comments", comments)
    deck = with_part(deck, "ppt/presentation.xml", listing, authors)
    assert text_of("a.pptx", deck) == "It is 90.\n\n[Comment by Ann: Or 80?]"


@pytest.mark.parametrize(
    "pages, header",
    [("default", "[Page header: DRAFT]\n\n"), ("first", ""), ("even", "")],
)
def test_page_headers_and_footers_come_first_if_word_shows_them(pages, header):
    section = f"""<w:sectPr><w:headerReference w:type="{pages}" r:id="header"/>
    <w:footerReference w:type="default" r:id="footer"/></w:sectPr>"""
    data = docx(
        f"<w:p>{words('Terms')}</w:p>{section}",
        header=f"<w:p>{words('DRAFT')}</w:p>",
        footer=f"<w:p>{words('May', '<w:strike/>')}{words(' June')}</w:p>",
    )
    footer = "[Page footer: [struck out: May] June]"
    assert text_of("a.docx", data) == f"{header}{footer}\n\nTerms"


def test_a_footnote_mark_stays_apart_and_deleted_text_is_left_out():
    mark = '<w:r><w:footnoteReference w:id="2"/></w:r>'
    deleted = "<w:del><w:r><w:delText>9</w:delText></w:r></w:del>"
    body = f"<w:p>{deleted}<w:ins>{words('25')}</w:ins>{mark}</w:p>"
    note = f'<w:footnote w:id="2"><w:p>{words("Estimated.")}</w:p></w:footnote>'
    text = text_of("a.docx", docx(body, footnotes=note))
    assert text == "25[note 1]\n\n[note 1] Estimated."


MERGED = {
    "a.html": """<table><tr><th rowspan=2>Port<th colspan=2>2023<th colspan=2>2024
    <tr><th>H1<th>H2<th>H1<th>H2<tr><td rowspan=2>Hull<td colspan=2>shut<td>89<td>1.5
    <tr><td>1<td><td>3<td>4</table>""",
    "a.xlsx": xlsx(
        [
            ["Port", 2023, None, 2024],
            [None, "H1", "H2", "H1", "H2"],
            ["Hull", "shut", None, 89, 1.5],
            [None, 1, None, 3, 4],
        ],
        merged=["A1:A2", "B1:C1", "D1:E1", "A3:A4", "B3:C3"],
    ),
}


@pytest.mark.parametrize("name", MERGED)
def test_merged_cells_leave_each_value_under_its_year(name):
    assert text_of(name, MERGED[name]).splitlines() == [
        "| Port | 2023 H1 | 2023 H2 | 2024 H1 | 2024 H2 |",
        "|---|---|---|---|---|",
        "| Hull | shut | shut | 89 | 1.5 |",
        "| Hull | 1 |  | 3 | 4 |",
    ]


def test_a_title_is_not_a_header_and_each_table_has_its_own():
    rows = [["Tonnes"], ["Port", 2023], ["Hull", 1], [], ["Port", 2024], ["Hull", 2]]
    assert text_of("a.xlsx", xlsx(rows)).split("\n\n") == [
        "| Tonnes |  |",
        "| Port | 2023 |\n|---|---|\n| Hull | 1 |",
        "| Port | 2024 |\n|---|---|\n| Hull | 2 |",
    ]


def test_a_total_after_a_gap_is_not_a_header():
    text = text_of("a.csv", ",2023,2024\nHull,10,20\n,,\n,10,20")
    assert text.endswith("| Hull | 10 | 20 |\n|  | 10 | 20 |")


@pytest.mark.parametrize(
    "csv",
    [
        'Port,Fee\r\n"A|B\nC","1,5"\r\n',
        'Port;Fee\n\n"A|B C";1,5',
        "Port\tFee\nA|B C\t1,5",
    ],
)
def test_csv_becomes_a_table(csv):
    assert text_of("a.csv", csv) == "| Port | Fee |\n|---|---|\n| A\\|B C | 1,5 |"


def test_rows_that_only_look_merged_stay_apart():
    assert text_of("a.csv", "A,5,5\nA,3,4").endswith("\n| A | 3 | 4 |")


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_is_obeyed(name, encoding):
    assert text_of(name, "\ufeffMarée 潮".encode(encoding)) == "Marée 潮"


@pytest.mark.parametrize(
    "label, encoding, text",
    [("gbk", "gbk", "港口潮汐表"), ("iso-8859-1", "cp1252", "“Marée” 5 €")],
)
def test_html_is_read_in_the_charset_that_it_declares(label, encoding, text):
    html = f'<meta charset="{label}"><p>{text}'
    assert text_of("a.html", html.encode(encoding)) == text


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.txt", "Marée".encode("cp1252"), "save it as UTF-8"),
        ("a.csv", "Marée,1".encode("cp1252"), "save it as UTF-8"),
        ("a.html", "<p>Marée".encode("cp1252"), "save it as UTF-8"),
        ("a.txt", "Tide".encode("utf-16-le"), "save it as UTF-8"),
        ("a.pdf", b"%PDF-1.4 and then nothing", "damaged"),
        ("a.docx", b"not a zip", "damaged"),
        ("a.doc", b"old", ".doc files are not read"),
        ("a.md", b" \n", "no text"),
        ("a.html", b"", "no text"),
        ("a.pdf", pdf(PICTURE), "OCR"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_has_a_cause(name, content, cause):
    assert cause in fault_of(name, content)


def test_a_file_over_the_limit_is_refused_unread():
    path = save("a.txt", "")
    os.truncate(path, files.SIZE_LIMIT + 1)
    (ending,) = reader.read(path)
    assert ending.fault == "it is larger than 100 MB"


def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr("deep_research.extras.folder.office.SIZE_LIMIT", 1000)
    assert "unpacks" in fault_of("a.docx", docx(" " * 3000))


@pytest.mark.parametrize(
    "name, content, is_report",
    [
        ("a.md", "Fact [[1]]\n\n[1]: a.txt#:~:text=Fact", True),
        ("a.md", "Fact [[1]]\r\n\r\n[1]: a.txt\r\n[2]: b.pdf#page=3", True),
        ("a.html", '<meta name="generator" content="deep-research"><p>Fact', True),
        ("a.md", "My [own][1] notes\n\n[1]: b.pdf#page=3", False),
    ],
)
def test_our_own_reports_are_not_sources(name, content, is_report):
    *sections, ending = reader.read(save(name, content))
    assert ending.is_report == is_report
    assert bool(sections) != is_report


# Searches


def test_an_exact_number_comes_first():
    invoices = {f"{n}.txt": f"Invoice 2024{n} is due." for n in range(150, 160)}
    found = urls("invoice 2024157", invoices)
    assert (found[0], len(found)) == ("157.txt", 5)


@pytest.mark.parametrize("query", ["Köln", "Ko\u0308ln", 'köln" OR (*'])
def test_accents_are_found_however_they_are_stored(query):
    assert urls(query, {"a.md": "Ko\u0308ln", "b.md": "Bonn"}) == ["a.md"]


def test_a_short_pdf_is_returned_whole_and_cited_by_page():
    pages = search("dredging", {"潮 1.pdf": pdf(drawn("Title"), drawn("Dredging"))})
    assert [(page.url, page.title, page.text) for page in pages] == [
        ("%E6%BD%AE%201.pdf#page=1", "潮 1.pdf, p. 1", "Title"),
        ("%E6%BD%AE%201.pdf#page=2", "潮 1.pdf, p. 2", "Dredging"),
    ]


def test_a_long_pdf_gives_its_best_pages_and_their_neighbours():
    pages = [drawn("Dredging" if n == 25 else "Tides") for n in range(1, 31)]
    found = urls("dredging", {"a.pdf": pdf(*pages)})
    assert found == ["a.pdf#page=24", "a.pdf#page=25", "a.pdf#page=26"]


def test_a_long_table_is_cut_between_rows_and_keeps_its_header(monkeypatch):
    monkeypatch.setattr(reader, "PAGE_LIMIT", 500)
    rows = "".join(f"berth{n},{n}\n" for n in range(60))
    page = search("berth59", {"a.csv": f"Name,Fee\n{rows}"})[0]
    assert page.url == "a.csv#part=3"
    assert page.text.startswith("| Name | Fee |\n|---|---|\n| berth")
    assert page.text.endswith("| berth59 | 59 |")


OTHERS = {f"{n}.txt": f"Note {n} says a little about the harbour." for n in range(5)}


def test_twins_do_not_use_up_the_results():
    twins = {f"copy{n}.txt": "Harbour fees" + "\n" * n for n in range(12)}
    found = urls("harbour fees", twins | OTHERS)
    assert found == ["copy0.txt", "0.txt", "1.txt", "2.txt", "3.txt"]


def test_a_near_copy_is_shown_but_not_counted():
    terms = " ".join(f"clause{n}" for n in range(50))
    drafts = {f"v{fee}.txt": f"Harbour fees are {fee}. {terms}" for fee in (80, 90)}
    found = urls("harbour fees", drafts | OTHERS)
    assert found == ["v80.txt", "v90.txt", "0.txt", "1.txt", "2.txt", "3.txt"]


@pytest.mark.parametrize(
    "name, line",
    [
        ("index.txt", "harbour, 12, 45-47\n"),
        ("contents.txt", "The harbour . . . . 12\n"),
        ("index.html", '<li><a href="a.html">harbour</a>'),
    ],
)
def test_an_index_comes_after_the_text(name, line):
    found = urls("harbour", {name: line * 20, "a.txt": OTHERS["0.txt"]})
    assert found == ["a.txt", name]


# Runs


def start(*paths, **options):
    """A run whose research is one search, for "harbour", in each folder."""
    events = []
    brief = Brief(question="Harbour?", **options)
    run = Run(brief, None, lambda *event: events.append(event))

    async def explore(breadth, depth, root):
        return [page for find in run.sources.values() for page in await find("harbour")]

    run.sources = {"web": None}
    run.explore = explore
    run.events = events
    for path in paths:
        setup(run, path)
    return run


def research(run):
    return asyncio.run(run.explore(1, 1, Branch()))


def test_a_folder_is_read_and_what_could_not_be_is_named():
    for name in "docs/a/b.txt", "elsewhere/c.md", "docs/.git/d.txt", "docs/~$e.docx":
        save(name, f"The harbour of {name}")
    for name in "docs/broken.pdf", "docs/old.doc", "docs/photo.png":
        save(name, b"?")
    Path("docs/linked").symlink_to("../elsewhere")
    Path("docs/loop").symlink_to(".")
    Path("docs/gone").symlink_to("nowhere")
    os.mkfifo("docs/pipe.txt")
    run = start("docs")
    found = {page.url: page.title for page in research(run)}
    assert found == {"docs/a/b.txt": "a/b.txt", "docs/linked/c.md": "linked/c.md"}
    assert run.unread == {
        "docs/broken.pdf": "it is damaged, or needs a password",
        "docs/gone": "No such file or directory",
        "docs/old.doc": ".doc files are not read; save it as PDF, .docx or .xlsx",
        "docs/pipe.txt": "it is not an ordinary file",
    }
    assert ("skipped", "Skipped 1 files of other kinds: photo.png") in run.events
    assert ("status", "Reading 5 of 6: a/b.txt") in run.events
    assert not run.missing


def test_one_file_can_be_given():
    save("docs/a.txt", "The harbour")
    save("docs/b.txt", "Another harbour")
    (page,) = research(start("docs/a.txt"))
    assert (page.url, page.title, page.text) == ("docs/a.txt", "a.txt", "The harbour")


def test_folders_replace_the_web_unless_it_is_asked_for():
    save("a/a.txt", "One")
    save("b/b.txt", "Two")
    assert list(start("a", "b").sources) == ["folder", "folder b"]
    assert list(start("a", use=["web"]).sources) == ["web", "folder"]


@pytest.mark.parametrize("path", ["", "missing", "photos", "photos/a.png"])
def test_a_path_with_no_documents_is_refused_at_once(path):
    save("photos/a.png", b"?")
    with pytest.raises(ValueError, match="not a folder|no file of a kind"):
        start(path)


def test_nothing_is_researched_if_nothing_can_be_read():
    save("docs/a.pdf", b"?")
    with pytest.raises(Failure, match="Nothing in docs could be read"):
        research(start("docs"))


def use_converter(monkeypatch, program):
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", program])


def test_a_crash_costs_only_its_file(monkeypatch):
    program = """
import os
from deep_research.extras.folder import reader
read = reader.read
reader.read = lambda path: os._exit(1) if path.stem == "a" else read(path)
reader.main()"""
    use_converter(monkeypatch, program)
    save("docs/a.txt", "One harbour")
    save("docs/b.txt", "Another harbour")
    run = start("docs")
    assert [page.title for page in research(run)] == ["b.txt"]
    assert run.unread == {"docs/a.txt": "the converter crashed on it"}


def test_the_time_cap_ends_a_converter_that_hangs(monkeypatch):
    program = """
import os, pathlib, time
pathlib.Path("pid").write_text(str(os.getpid()))
time.sleep(60)"""
    use_converter(monkeypatch, program)
    save("docs/a.txt", "The harbour")
    run = start("docs", max_seconds=1)
    assert research(run) == []
    assert run.missing == {"index docs": "The --max-seconds cap was reached."}
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
