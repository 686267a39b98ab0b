"""Citing a cell, and what becomes of a citation when its document is replaced."""

from contextlib import suppress

import pytest

from corollary import BeliefBase, CitationError, Proof
from corollary.documents import tables

TABLE = """Results (in millions)

| | 2019 | 2018 |
|---|---|---|
| | Audited | Restated |
| Net sales | 1,452.4 | 1,146.2 |
| Other | (16.6) | 3.1 |
"""


def base(text=TABLE, strict=True):
    kb = BeliefBase(strict=strict)
    kb.add_document("report", text)
    return kb


@pytest.mark.parametrize(
    ("row", "column"), [("Net sales", "2018"), ("NET  SALES", "restated"), (3, 3), ("netsales", 2018)]
)
def test_a_cell_has_labels_and_numbers(row, column):
    source = base().cite("x", 1146.2e6, document="report", row=row, column=column).source
    assert source.quote == "1,146.2" and source.detail["cell"]["headers"] == ["2018", "Restated"]


@pytest.mark.parametrize(
    ("where", "says"),
    [
        ({"row": "Other", "column": "2019"}, r"ambiguous.*table 1 .*table 2 \('Europe'\)"),
        ({"row": "Sale", "column": "2019"}, "no row 'Sale'; the rows are .*'Net sales'"),
        ({"row": "Net sales", "column": "2017"}, "no column '2017'; the columns are"),
        ({"row": "Other", "column": "2019", "table": 3}, "no table 3"),
        ({"row": "3.1", "column": "2019"}, "named by its first cell or its number, so use 'Other' or 4"),
        ({"row": "Other"}, "both a row and a column"),
        ({}, "needs a quote"),
    ],
)
def test_a_wrong_address_says_what_there_is(where, says):
    kb = base(TABLE + "\nEurope\n\n| | 2019 |\n|-|-|\n| Other | 7 |")
    with pytest.raises(CitationError, match=says):
        kb.cite("x", 7, document="report", **where)
    for table in (2, "europe"):
        kb.cite("x", 7, document="report", row="Other", column="2019", table=table)


@pytest.mark.parametrize(
    ("headers", "millions"),
    [
        ("| | 2019 | 2018 | (dollars in millions) |", True),
        ("| | 2019 | 2018 | Sales (in millions) |", False),
        ("| | Staff | Sites | (in millions) |", False),
        ("| | F19 | F18 | |\n| NZ$ million | 53 weeks | 52 weeks | Change |", True),
        ("| $m | | | % |\n| | 2019 | 2018 | change |", True),
    ],
)
def test_whose_scale_a_header_states(headers, millions):
    first, _, second = headers.partition("\n")
    kb = base("\n".join(filter(None, [first, "|-|-|-|-|", second, "| Sales | 121 | 94 | 27 |"])))
    cell = kb.cite("x", 121, document="report", row="Sales", column=2).source.detail["cell"]
    assert cell["scales"] == [6] * millions


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("16.6-", [-16.6]),
        ("16.6 (1)", [16.6]),
        ("(1)", [-1]),
        ("#DIV/0!", []),
        ("—", [0]),
        ("$(16.6)", [-16.6]),
    ],
)
def test_cells_as_ledgers_and_spreadsheets_write_them(text, stated):
    kb, accepted = base(f"| | 2019 |\n|-|-|\n| Line 1 23 | {text} |\n| Line 12 3 | 5 |"), []
    for value in (16.6, -16.6, -1, 0):
        with suppress(CitationError):
            accepted.append(kb.cite("x", value, document="report", row="line 1  23", column=2).value)
    assert accepted == stated


MOVED = "# Notes\n\n| a | b |\n|-|-|\n| c | 1 |\n\nResults (in millions)\n\n| | 2020 | 2019 |\n|-|-|-|\n"


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("text", "stands"),
    [
        (TABLE.replace("3.1", "3.2"), True),
        (MOVED + "| | Audited | Audited |\n| New | 1 | 2 |\n| Other | 5 | (16.6) |", True),
        (MOVED + "| | Audited | Audited |\n| Other | (16.6) | 5 |", False),
        (TABLE.replace("(16.6)", "16.6"), False),
        (TABLE.replace("(16.6)", "(16.7)"), False),
        (TABLE.replace("millions", "thousands"), False),
        (TABLE.replace("Other", "Tax"), False),
    ],
)
def test_a_cell_citation_follows_its_labels(text, stands, strict):
    kb = base(strict=strict)
    kb.cite("x", -16.6, document="report", row=4, column=2)
    kb.derive("y", lambda x: x * 2, "x")
    proof = kb.proof("y")
    kb.replace_document("report", text)
    assert ("y" in kb, proof.verify(kb).ok) == (stands, stands)


@pytest.mark.parametrize(("strict", "stands"), [(True, False), (False, True)])
def test_a_quote_in_a_changed_sentence(strict, stands):
    kb = base("Welcome. The Basic plan is $40 a month. Cancel any time.", strict)
    kb.cite("basic", 40, document="report", quote="$40 a month")
    assert not kb.replace_document("report", "Hello! The Basic plan is\n$40 a month. No refunds.")
    kb.replace_document("report", "Hello! The Pro plan is $40 a month. No refunds.")
    assert ("basic" in kb) == stands


def test_a_forged_cell_does_not_verify():
    kb = base()
    kb.cite("x", 3.1, document="report", row="Other", column="2018")
    forged = Proof.from_json(kb.proof("x").to_json().replace('"2018"', '"2019"'))
    assert {error.check for error in forged.verify(kb).errors} == {"structure", "citation"}


def test_citing_reads_no_more_cells_in_a_long_filing(monkeypatch):
    def reads(pages):
        kb = base("\n".join(TABLE.replace("Other", f"Other {page}") for page in range(pages)))
        calls, text = [], tables.Table.text
        with monkeypatch.context() as patch:
            patch.setattr(tables.Table, "text", lambda *args: calls.append(1) or text(*args))
            kb.cite("x", -16.6, document="report", row=f"Other {pages - 1}", column="2019")
        return len(calls)

    assert 0 < reads(500) == reads(2000)
