"""The Markdown tables of a text: their rows, which of those are headers, and what a cell's figure means."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from tracecore.support.textmatch import Passage

from .periods import Period, periods_in
from .scales import PERCENT, is_only_a_scale, label_scales, stated_scales

#: In a table's lead-in, this settles how `1.234` and `1,234` are read.
DECIMAL_COMMA = "Figures use a decimal comma."
PAGE_MARK = re.compile(r"^\[Page (\d{1,6})\]$", re.MULTILINE)
# How much of the text above a table may introduce it.
LEAD_CHARACTERS = 1500
_LEAD_PARAGRAPHS = 4

_PIPE_LINES = re.compile(r"(?:^[^\n|]*\|[^\n]*(?:\n|\Z)){2,}", re.MULTILINE)
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_CELL = re.compile(r"((?:\\\||[^|])*)(?:\||$)")
_FIGURE = re.compile(
    r"[\W_]*(?:[A-Za-z]{1,3}[\W_]*)?\d[\d\W_]*(?:[A-Za-z]{1,3}|[mb]illion|[百千万億亿円元]+)?[\W_]*"
)
_PERIOD_ALONE = re.compile(
    r"\W*(?:(?:19|20)\d\d(?: ?[/-] ?\d{2,4})*[AEFaef]?|(?:FY|CY|F|Q|H) ?'?\d[\d /]*|\d[QH]\d*"
    r"|\d\d?[/.]\d\d?[/.]\d+"
    r"|[A-Za-z]{3}[ -]\d\d(?:\d\d)?)(?: ?\(\d\)|\^\d|[¹²³⁴-⁹])?"
    r"(?:\W*(?:000|[mM]))?\W*|[A-Za-z]{0,3}[^\w,.]*000s?\W*"
)
_ABOUT_TIME = re.compile(r"year|fiscal|period|ended|as (?:of|at)|quarter", re.IGNORECASE)
_PER_SHARE = re.compile(
    r"per\b[\w ]{0,20}\b(?:share|unit)\b|\beps\b|\b(?:exercise|share|average) price", re.I
)
_SHARES = re.compile(r"\bshares\b|\bnumber\b", re.IGNORECASE)
_EITHER_MARK = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
_SURE_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,.])|(?<!\d)0,\d|\d{4},\d|\d\.\d{3}(?:,\d|\.\d{3}(?!\d))")
_SURE_POINT = re.compile(
    r"\d\.(?:\d\d?|\d{4,})(?![\d,.])|(?<!\d)0\.\d|\d{4}\.\d|\d,\d{3}(?:\.\d|,\d{3}(?!\d))"
)
# In running text these may be two figures, but a cell holds one.
_LONG_DECIMALS = re.compile(r"[^\d,.]*(?:\d{4,},\d{3}|\d+,\d{4,})[^\d,.]*")
# What a spreadsheet shows for a failed formula, which has no value, not even the 0 of `#DIV/0!`.
_ERROR_VALUE = re.compile(r"#[A-Z/0]+[!?]")
# Ledgers write -16.6 as `16.6-`.
_LATE_MINUS = re.compile(r"([$€£]?\d[\d.,' ]*)[-−]")
_FOOTNOTE = re.compile(r"(?<=[\d)%]) ?\([1-9]\)$")
_SWAP_MARKS = str.maketrans(",.", ".,")


def is_figure(text: str) -> bool:
    """Whether a cell holds an amount, as opposed to words, a year, a date or a scale."""
    return len(text) < 48 and bool(_FIGURE.fullmatch(text)) and not _PERIOD_ALONE.fullmatch(text)


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that the figures among some cells show. `None` if it matters and they do not."""
    figures = " | ".join(filter(is_figure, cells))
    if _SURE_POINT.search(figures) or not _EITHER_MARK.search(figures):
        return "."
    return "," if _SURE_COMMA.search(figures) else None


class Table:
    """One table. Rows and columns count from 0 here, and the `---` line is no row."""

    def __init__(self, number: int, lines: list[tuple[int, str]], above: str) -> None:
        self.number = number
        self.starts = [start for start, _ in lines]
        self.end = lines[-1][0] + len(lines[-1][1])
        self._lines = [line for _, line in lines]
        rows = [[line[start:end].replace("\\|", "|") for start, end in _spans(line)] for line in self._lines]
        self.width = max(map(len, rows))
        self.rows = rows
        #: The paragraphs that introduce the table, the nearest last.
        self.lead = lead_in(above)

    @property
    def caption(self) -> str:
        """The end of what introduces the table."""
        return " ".join(" ".join(self.lead).split())[-200:]

    def text(self, row: int, column: int) -> str:
        """A cell as it is written. A short row ends in empty cells."""
        cells = self.rows[row]
        return cells[column] if column < len(cells) else ""

    def spans(self, row: int) -> list[tuple[int, int]]:
        """Where each cell of a row stands in the document."""
        return [(self.starts[row] + start, self.starts[row] + end) for start, end in _spans(self._lines[row])]

    def header_rows(self, row: int) -> tuple[int, ...]:
        """The rows that head a row. A table may repeat its header, with other years, further down."""
        return self._outline[row][0]

    def section(self, row: int) -> str:
        """The nearest row above that has a label and nothing else, such as `Current liabilities`."""
        return self._outline[row][1]

    def header(self, row: int, column: int) -> str:
        """What a header row says of a column, also where one label is written once for several columns."""
        labelled = [] if self.text(row, column) else [at for at in range(1, self.width) if self.text(row, at)]
        if column and labelled and (self.width - 1) % len(labelled) == 0:
            span = (self.width - 1) // len(labelled)
            if all((at - 1) // span == group for group, at in enumerate(labelled)):
                at = labelled[(column - 1) // span]
                text = self.text(row, at)
                # Over the last column of a group, a word such as "Restated" or "%" is that column's own.
                if at % span or periods_in(text) or _ABOUT_TIME.search(text) or is_only_a_scale(text):
                    return text
        return self.text(row, column)

    @cached_property
    def has_decimal_comma(self) -> bool:
        """Whether `1.234` is more than a thousand here."""
        return DECIMAL_COMMA in self.lead or decimal_mark([text for row in self.rows for text in row]) == ","

    @cached_property
    def periods(self) -> frozenset[Period]:
        """Every period that the table's words or its lead-in name."""
        words = (text for row in self.rows for text in row if not is_figure(text))
        return frozenset().union(*map(periods_in, {*self.lead, *words}))

    @cached_property
    def _outline(self) -> list[tuple[tuple[int, ...], str]]:
        outline: list[tuple[tuple[int, ...], str]] = [((), "")]
        headers, section, in_body = [0], "", False
        for row, cells in enumerate(self.rows[1:], 1):
            outline.append((tuple(headers), section))
            if cells and cells[0] and not any(cells[1:]):
                section = cells[0]
            elif self._is_header(row):
                if in_body and any(map(periods_in, cells[1:])):
                    headers = [old for old in headers if not any(map(periods_in, self.rows[old][1:]))]
                headers, in_body = [*headers[-7:], row], False
            else:
                in_body = in_body or any(cells)
        return outline

    def _is_header(self, row: int) -> bool:
        label, *cells = self.rows[row] or [""]
        if any(map(is_figure, cells)) or not any(re.search(r"[\w%$£€]", text) for text in cells):
            return False
        if not label or (row == 1 and label == self.text(0, 0)) or is_only_a_scale(label):
            return True
        years = [int(text) for text in cells if re.fullmatch(r"\d{4}", text)]
        if len(years) == len(list(filter(None, cells))):  # amounts may look like years
            in_sequence = len(years) > 1 and all(abs(a - b) <= 1 for a, b in pairwise(years))
            if not (in_sequence or _ABOUT_TIME.search(label) or stated_scales(label) or periods_in(label)):
                return False
        heads = [at for at, text in enumerate(cells, 1) if periods_in(text) or stated_scales(text)]
        below = range(row + 1, min(row + 5, len(self.rows)))
        return any(is_figure(self.text(later, at)) for later in below for at in heads)


@dataclass(frozen=True)
class Cell:
    """One cell of a table, with what its headers say of it."""

    table: Table
    row: int
    column: int

    @property
    def text(self) -> str:
        """The cell as it is written."""
        return self.table.text(self.row, self.column)

    @property
    def label(self) -> str:
        """The first cell of its row."""
        return self.table.text(self.row, 0)

    @property
    def section(self) -> str:
        """The heading of its group of rows, if any."""
        return self.table.section(self.row)

    @cached_property
    def headers(self) -> tuple[str, ...]:
        """The header cells of its column, from the top."""
        texts = (self.table.header(row, self.column) for row in self.table.header_rows(self.row))
        return tuple(dict.fromkeys(filter(None, texts)))

    @property
    def periods(self) -> frozenset[Period]:
        """The periods that its column, its row and its section name."""
        return frozenset().union(*map(periods_in, (*self.headers, self.label, self.section)))

    @cached_property
    def scales(self) -> tuple[int, ...]:
        """The powers of ten that the table states for this cell. The nearest statement counts."""
        if not self.column or not re.search(r"\d", self.text):
            return ()
        of_row = label_scales(self.label)
        of_column = next(filter(None, map(label_scales, reversed(self.headers))), ())
        if "%" in self.text or (of_column == (PERCENT,) and of_row):
            return (PERCENT,)
        if of_row or self._is_per_share():
            return of_row
        return of_column or label_scales(self.section) or self._table_scales()

    @property
    def decimal_comma(self) -> bool:
        """Whether it holds a figure such as `1.234`, in a table where that is more than a thousand."""
        return bool(_EITHER_MARK.search(self.text)) and self.table.has_decimal_comma

    def passage(self, start: int = 0, end: int | None = None) -> Passage:
        """The cell, or a span of it, ready to be read."""
        return cell_passage(self.text, self.scales, self.decimal_comma, start, end)

    def _is_per_share(self) -> bool:
        is_kind_of_eps = re.match(r"\W*(?:basic|diluted)\b", self.label, re.IGNORECASE)
        labels = [self.label, *self.headers, *([self.section] if is_kind_of_eps else ())]
        own = (re.sub(r"(?i)\bexcept\b.*", "", text) for text in labels)
        return any(_PER_SHARE.search(text) and not _SHARES.search(text) for text in own)

    def _table_scales(self) -> tuple[int, ...]:
        table = self.table
        statements = []
        for row in reversed(table.header_rows(self.row)):
            corner, *others = table.rows[row] or [""]
            alone = set(filter(None, others))
            statements += [(text, False) for text in (corner, *(alone if len(alone) == 1 else ()))]
        # A row with a scale and nothing else, just under the header, speaks for every section.
        top = [cells[0] for cells in table.rows[: min(self.row, 4)] if cells and not any(cells[1:])]
        statements += [(text, True) for text in (*top, *reversed(table.lead))]
        # Columns that differ only in their periods share a scale that stands alone over another column.
        if self.headers and all(map(periods_in, self.headers)):
            heads = (text for row in table.header_rows(self.row) for text in table.rows[row])
            if len(only := set(filter(is_only_a_scale, heads))) == 1:
                statements.append((only.pop(), False))
        about_shares = _SHARES.search(f"{self.label} {self.section}")
        for text, prose in statements:
            if scales := stated_scales(text, prose=prose):
                return (about_shares and stated_scales(text, exceptions=True)) or scales
        return ()


def cell_passage(
    text: str, scales: tuple[int, ...], decimal_comma: bool, start: int = 0, end: int | None = None
) -> Passage:
    """The text of a cell, or a span of it, ready to be read. A cell of prose is read as prose."""
    if decimal_comma:
        text = _EITHER_MARK.sub(lambda found: found[0].translate(_SWAP_MARKS), text)
    if _ERROR_VALUE.fullmatch(text):
        return Passage.of("")
    if late := _LATE_MINUS.fullmatch(text):
        text = f"-{late[1]}"
    text = _FOOTNOTE.sub(lambda found: " " * len(found[0]), text)
    if _LONG_DECIMALS.fullmatch(text):
        text = text.replace(",", ".")
    if re.fullmatch(r"[$€£ ]*[-–—]+[ %]*", text):  # how accounts write nil
        return Passage.of(f"{text} 0", tabular=True)
    passage = Passage.at(text, start, len(text) if end is None else end)
    is_prose = len(re.findall(r"[^\W\d]{2,}", text)) > 2
    return passage if is_prose else replace(passage, tabular=True, scales=scales)


def find_tables(text: str) -> Iterator[Table]:
    """The tables of a text, in order."""
    previous: Table | None = None
    for block in _PIPE_LINES.finditer(text) if "|" in text else ():
        lines = [(found.start(), found[0]) for found in re.compile(r"[^\n]+").finditer(text, *block.span())]
        rules = [at for at, (_, line) in enumerate(lines) if at and _RULE.fullmatch(line)]
        if rules and rules[0] <= 3:
            # Lines above the header belong to the table only if they are drawn as its rows are.
            first = next(at for at in range(rules[0]) if at == rules[0] - 1 or lines[at][1].startswith("|"))
            lines = [*lines[first : rules[0]], *lines[rules[0] + 1 :]]
        elif not all(line.lstrip().startswith("|") for _, line in lines):
            continue
        start = lines[0][0]
        above = text[max(previous.end if previous else 0, start - LEAD_CHARACTERS) : start]
        table = Table(previous.number + 1 if previous else 1, lines, above)
        if previous and _continues(table, previous, above):
            table.lead = previous.lead
        yield (previous := table)


def _continues(table: Table, previous: Table, between: str) -> bool:
    """Whether a table is the rest of the one before it, with only the turn of a page between them."""
    if len(between) > 200 or not PAGE_MARK.search(between) or table.rows[0] != previous.rows[0]:
        return False
    return not stated_scales(between, prose=True) and (len(table.lead) < 2 or "continued" in between.lower())


def lead_in(above: str) -> list[str]:
    """The last paragraphs of a text, as far back as a heading."""
    paragraphs = [part.strip() for part in re.split(r"\n\s*\n", PAGE_MARK.sub("", above)) if part.strip()]
    paragraphs = paragraphs[-_LEAD_PARAGRAPHS:]
    headings = [at for at, paragraph in enumerate(paragraphs) if paragraph.startswith("#")]
    return paragraphs[headings[-1] :] if headings else paragraphs


def _spans(line: str) -> list[tuple[int, int]]:
    """Where each cell stands in a line, without its padding."""
    first, last = len(line) - len(line.lstrip()), len(line.rstrip())
    spans = []
    for found in _CELL.finditer(line, first + line.startswith("|", first), last):
        if found.start() < last:
            start = found.start() + len(found[1]) - len(found[1].lstrip())
            spans.append((start, start + len(found[1].strip())))
    return spans
