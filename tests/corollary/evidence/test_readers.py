"""Files as people save them give the same citations, or a message that names the cause."""

import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from corollary import BeliefBase, CitationError, DocumentError, read_file
from corollary.documents.readers import file

TITLE = "Results (in thousands)"
ROWS = [["Item", "2019", "2018"], ["Net sales", "1,452.4", "1,146.2"], ["Other, net", "(16.6)", "3.1"]]
CSV = f'{TITLE}\nItem,2019,2018\nNet sales,"1,452.4","1,146.2"\n"Other, net",(16.6),3.1\n'
GERMAN = f"{TITLE};;\n;;\nItem;2019;2018\nNet sales;1.452,4;1.146,2\n;;\nOther, net;-16,6;3,1\n"
HTML = f"<h2>{TITLE}</h2><table>" + "".join("<tr><td>" + "<td>".join(row) for row in ROWS) + "</table>"
FILING = f"""<html><head><title>9</title><style>td {{}}</style></head><body><table><tr><td><p>{TITLE}</p>
<table><tr><td></td><td colspan=7></td></tr>
<tr><td rowspan=2>Item<td colspan=7>Year ended December&nbsp;31,
<tr><td colspan=3><b>2019</b><td><td colspan=3>2018
<tr><td><div>Net <i>sales</i></div><td>$<td>1,452.4<sup>1</sup><td><td>&nbsp;<td>$<td>1,146.2<td>
<tr style="display: none"><td>Net sales<td>9<td>9
<tr><td>Other,<br>net<td><td>(16.6<td>)<td><td colspan=2>3.1<td></table></table>"""


def check(path, page=None):
    kb = BeliefBase(strict=True)
    name = kb.add_file(path)
    assert name == path.name
    sales = kb.cite("sales", 1_452_400, document=name, row="Net sales", column="2019", claim="In 2019")
    kb.cite("other", -16.6, document=name, row="Other, net", column="2019")
    kb.cite("before", 3.1, document=name, row="other, net", column=3)
    assert sales.source.detail.get("page") == page and kb.proof("sales", "other", "before").verify(kb).ok
    with pytest.raises(CitationError, match=r"the cell holds -16\.6"):
        kb.cite("wrong", 16.6, document=name, row="Other, net", column="2019")
    return sales.source.detail["cell"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CSV),
        ("a.CSV", "\ufeff\n" + CSV.replace("\n", "\r\n\r\n") + "Source: the accounts"),
        ("a.csv", "Company:,Acme\nExported,2020-01-05\n\n" + CSV),
        ("a.csv", "".join(f",{line},\n" for line in CSV.splitlines())),
        ("a.csv", GERMAN),
        ("a.csv", "sep=;\n" + GERMAN.replace("1.452", "1\u00a0452")),
        ("a.tsv", "\n".join([TITLE, *map("\t".join, ROWS)])),
        ("a.tsv", "\n".join([f'"{TITLE}', *map("\t".join, ROWS)])),
        ("a.md", "\r\n".join([TITLE, "", "|".join(ROWS[0]), "-|-|-", *map("|".join, ROWS[1:])])),
        ("a.html", HTML),
        ("a.htm", HTML.replace("1,452.4", "1.452,4").replace("h2", "p")),
    ],
)
def test_text_files(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    cell = check(tmp_path / name)
    assert (cell["row"], cell["column"]) == (2, 2)


def test_html_as_filings_are_typeset(tmp_path):
    (tmp_path / "a.html").write_text(FILING)
    assert check(tmp_path / "a.html")["headers"] == ["Year ended December\xa031,", "2019"]
    assert "| $1,452.4^1 |" in read_file(tmp_path / "a.html")


@pytest.mark.parametrize(("head", "encoding"), [("", "utf-8"), ("<meta charset=windows-1252>", "cp1252")])
def test_html_in_its_own_encoding(head, encoding, tmp_path):
    (tmp_path / "a.html").write_bytes(f"{head}<p>Café €5<script>x</script> a day".encode(encoding))
    assert read_file(tmp_path / "a.html") == "Café €5 a day\n"


def test_a_decimal_mark_is_not_guessed(tmp_path):
    path, kb = tmp_path / "a.csv", BeliefBase(strict=True)
    path.write_text("Item;2019\nSales;1.234\n")
    with pytest.raises(DocumentError, match=r"a\.csv.*'1\.234'.*decimal="):
        kb.add_file(path)
    for mark, value in ((",", 1234), (".", 1.234)):
        kb.cite("x", value, document=kb.add_file(path, decimal=mark), row="Sales", column="2019")
        assert kb.value("x") == value
    path.write_text("Item;2019\nSales;1234,567\n")
    kb.cite("x", 1234.567, document=kb.add_file(path), row="Sales", column="2019")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [[TITLE], [], ["Item", 2019, 2018], ["Net sales", 1452.4, 1146.2], [], ["Other, net", -16.6, 3.1]]
    rows += [
        ["Margin", 0.1 + 0.075, "=1/8"],
        ["Debt", 4_200_000],
        [],
        ["Staff"],
        ["Site", "North", None, "South"],
    ]
    rows += [[None, datetime(2019, 3, 31), datetime(2019, 6, 30), datetime(2019, 3, 31)], ["Plant", 7, 8, 9]]
    for row in rows:
        sheet.append([None, *row])
    sheet["C7"].number_format, sheet["C8"].number_format = "0.0%", "#,##0,"
    for cells in ("B1:D1", "C11:D11", "B11:B12"):
        sheet.merge_cells(cells)
    book.create_sheet("Old").append(["Net sales", 1])
    book["Old"].sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    assert check(path)["row"] == 2
    kb = BeliefBase(strict=True)
    name = kb.add_file(path, "book")
    kb.cite("margin", 0.175, document=name, row="Margin", column="2019")
    kb.cite("debt", 4_200_000, document=name, row="Debt", column="2019")
    cell = kb.cite("staff", 8, document=name, row="Plant", column="2019-06-30").source.detail["cell"]
    assert (cell["table"], cell["headers"], cell["scales"]) == (2, ["North", "2019-06-30"], [])
    with pytest.raises(CitationError, match="no saved result"):
        kb.cite("x", 0.125, document=name, row="Margin", column="2018")


def paragraph(text):
    return Paragraph(text, getSampleStyleSheet()["Normal"])


GRID, RIGHT = ("GRID", (0, 0), (-1, -1), 0.5, "black"), ("ALIGN", (1, 1), (-1, -1), "RIGHT")


@pytest.mark.parametrize(
    "style", [[], [RIGHT], [GRID], [("BOX", *GRID[1:]), ("VALIGN", *GRID[1:3], "MIDDLE")]]
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_pdf(style, wrapped, tmp_path):
    rows = [ROWS[0], ["Net\nsales" if wrapped else "Net sales", *ROWS[1][1:]], ROWS[2], ["Tax", "1.0", "2.0"]]
    text = paragraph("We employed 120<super>2</super> people. " + "All is well. " * 30)
    story = [text, PageBreak(), paragraph(TITLE), Table(rows, colWidths=100, style=style), text]
    SimpleDocTemplate(str(path := tmp_path / "a.pdf")).build(story)
    assert check(path, page=2)["row"] == 2
    kb = BeliefBase(strict=True)
    assert (
        kb.cite("staff", 120, document=kb.add_file(path), quote="We employed 120").source.detail["page"] == 1
    )
    assert "1202" not in kb.documents["a.pdf"]


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_that_runs_over_a_page(repeated, tmp_path):
    rows = [ROWS[0], *([f"Line {n}", "1.5", "2.5"] for n in range(50)), *ROWS[1:]]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([paragraph(TITLE), Table(rows, repeatRows=repeated)])
    check(tmp_path / "a.pdf", page=2)


@pytest.mark.parametrize("turned", [False, True])
def test_a_table_written_column_by_column_beside_prose(turned, tmp_path):
    canvas = Canvas(str(path := tmp_path / "a.pdf"), pagesize=(800, 800))
    if turned:
        canvas.setPageRotation(90)
        canvas.transform(0, 1, -1, 0, 800, 0)
    for line in range(12):
        canvas.drawString(20, 700 - 14 * line, f"line {line} of the left column goes")
    canvas.drawString(300, 700, TITLE)
    for column, cells in enumerate(zip(*ROWS, strict=True)):
        for line, cell in enumerate(cells):
            canvas.drawString(300 + 100 * column, 672 - 14 * line, cell)
    canvas.save()
    check(path, page=1)
    assert "left column goes\nline 3" in read_file(path)


def scan():
    canvas = Canvas(data := io.BytesIO())
    canvas.rect(10, 10, 100, 100)
    canvas.save()
    return data.getvalue()


def archive():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as packed:
        packed.writestr("a.txt", "a")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        ("a.pdf", scan(), "no text.*OCR"),
        ("a.pdf", scan()[:200], "damaged"),
        ("a.xlsx", b"Item,2019", "damaged"),
        ("a.xlsx", archive(), "damaged"),
        ("a.xls", b"", "save it as XLSX"),
        ("a.csv", "Café,1".encode("cp1252"), "not UTF-8"),
        ("a.csv", "a,1".encode("utf-16-le"), "not UTF-8"),
        ("a.csv", b'a,b\n"c,1\nd,2\n', "line 2 .*quotation marks"),
        ("a.csv", b"\n,,\n", "no text"),
        ("a.html", b"<div>" * 5000 + b"lost", "cannot be read past line 1"),
        ("a.html", b"<table>" + b"<tr><td colspan=9999 rowspan=9999>a<td>1" * 500, "columns wide"),
        ("a.txt", b"a" * 30_001, "larger than"),
    ],
    ids=lambda item: item if isinstance(item, str) else "",
)
def test_a_bad_file_is_refused_by_name(name, data, says, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MAX_CHARACTERS", 30_000)
    (tmp_path / name).write_bytes(data)
    kb = BeliefBase()
    with pytest.raises(DocumentError, match=f"{name}: .*{says}"):
        kb.add_file(tmp_path / name)
    assert not kb.documents


def test_a_file_of_the_same_name_is_a_restatement(tmp_path):
    path, kb = tmp_path / "a.csv", BeliefBase(strict=True)
    path.write_text(CSV)
    kb.cite("sales", 1452.4, document=kb.add_file(path), row="Net sales", column="2019")
    kb.cite("other", -16.6, document="a.csv", row="Other, net", column="2019")
    path.write_text(GERMAN.replace("-16,6", "-18,6"))
    kb.add_file(path)
    assert "sales" in kb and "other" not in kb
