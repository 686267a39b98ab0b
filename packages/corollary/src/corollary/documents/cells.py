"""Finding the cell that a row and a column name, and finding it again in a later text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import Any

from tracecore.support.textmatch import flatten, normalise

from ..errors import CitationError
from .periods import periods_in
from .scales import scale_words
from .tables import Cell, Table

#: A row, a column or a table: its label, or its number from 1.
Label = str | int
_MAX_LISTED = 8
# A refusal looks through this many rows for what may have been meant.
_MAX_SEARCHED = 5000


def label_key(text: str) -> str:
    """A label without its letter case, spacing and Markdown emphasis. `1 23` is still not `12 3`."""
    return re.sub(r"[*`]|(?<!\d) | (?!\d)", "", flatten(normalise(text))).strip("_")


@dataclass(frozen=True)
class CitedCell:
    """A cell as it was when it was cited: what a proof shows of it, and what finds it again.

    `table`, `row` and `column` count from 1. `twin` is `(i, n)` for the i-th of n cells with these labels.
    """

    table: int
    row: int
    column: int
    label: str
    headers: tuple[str, ...]
    section: str
    caption: str
    scales: tuple[int, ...]
    twin: tuple[int, int]
    decimal_comma: bool

    def to_dict(self) -> dict[str, Any]:
        """As plain data, for a source's detail."""
        return {name: list(item) if type(item) is tuple else item for name, item in asdict(self).items()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> CitedCell:
        """Undo `to_dict`. Anything else is a `CitationError`."""
        try:
            table, row, column = (int(data[name]) for name in ("table", "row", "column"))
            label, section, caption = (str(data[name]) for name in ("label", "section", "caption"))
            headers, (place, count) = tuple(map(str, data["headers"])), map(int, data["twin"])
            scales, comma = powers(data["scales"]), bool(data["decimal_comma"])
            return cls(table, row, column, label, headers, section, caption, scales, (place, count), comma)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise CitationError(f"the record of its cell is damaged ({error!r})") from None

    def __str__(self) -> str:
        row = repr(self.label) if self.label else self.row
        column = repr(" / ".join(self.headers)) if self.headers else self.column
        return ", ".join(filter(None, [f"row {row}", f"column {column}", scale_words(self.scales)]))


def powers(stored: object) -> tuple[int, ...]:
    """The powers of ten in a stored list. Whatever is no scale is left out."""
    items = stored if isinstance(stored, list | tuple) else ()
    return tuple(item for item in items if type(item) is int and -4 <= item <= 12)


class CellIndex:
    """The cells of a document's tables, by the labels of their rows."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._rows: dict[str, dict[Table, list[int]]] = {}
        for table in tables:
            for row in range(len(table.rows)):
                self._rows.setdefault(label_key(table.text(row, 0)), {}).setdefault(table, []).append(row)
        self._twins: dict[str, dict[tuple[str, ...], dict[Cell, int]]] = {}

    def find(self, row: Label, column: Label, table: Label | None = None) -> Cell:
        """The one cell that these name. If there is none or several, the error says what there is."""
        tables = self._chosen(table)
        rows = self._named_rows(row, tables)
        if not rows:
            labels = (each.text(at, 0) for each in tables for at in range(len(each.rows)))
            hint = _in_another_column(row, tables) or _suggest(row, labels, "rows")
            raise CitationError(f"there is no row {row!r}; {hint}")
        cells = [Cell(each, at, index) for each, at in rows for index in _named_columns(column, each, at)]
        if not cells:
            each, at = rows[0]
            labels = (" / ".join(Cell(each, at, index).headers) for index in range(each.width))
            raise CitationError(f"there is no column {column!r}; {_suggest(column, labels, 'columns')}")
        if len(cells) > 1:
            listed = _listed((_address(cell, len(tables) > 1) for cell in cells), len(cells), "; ")
            raise CitationError(
                f"row {row!r}, column {column!r} is ambiguous; name one of these by its numbers: {listed}"
            )
        return cells[0]

    def record(self, cell: Cell) -> CitedCell:
        """What is stored of a cell that is cited."""
        twins, table = self._labelled(cell.label)[_headers_key(cell.headers)], cell.table
        return CitedCell(
            table=table.number,
            row=cell.row + 1,
            column=cell.column + 1,
            label=cell.label,
            headers=cell.headers,
            section=cell.section,
            caption=table.caption,
            scales=cell.scales,
            twin=(twins[cell], len(twins)),
            decimal_comma=cell.decimal_comma,
        )

    def follow(self, cited: CitedCell) -> Cell | None:
        """The cell that has the labels of a cited one, wherever its row, column or table has moved."""
        labelled, key = self._labelled(cited.label), _headers_key(cited.headers)
        twins = labelled.get(key) or self._under_more_headers(labelled, cited)
        place, count = cited.twin
        if len(twins) == count == 1:
            return next(iter(twins))
        if 0 < cited.table <= len(self._tables):
            unmoved = Cell(self._tables[cited.table - 1], cited.row - 1, cited.column - 1)
            if len(twins) == count and twins.get(unmoved) == place and _same_setting(unmoved, cited):
                return unmoved
        close = [cell for cell in twins if _same_setting(cell, cited)]
        if len(close) == 1:
            return close[0]
        # Nothing but their order tells the twins apart, which holds only while there are as many.
        ranked = list(twins)[place - 1] if len(twins) == count and 0 < place <= count else None
        if (
            ranked
            and label_key(ranked.section) == label_key(cited.section)
            and (not close or ranked in close)
        ):
            return ranked
        return None

    def _labelled(self, label: str) -> dict[tuple[str, ...], dict[Cell, int]]:
        """The cells of the rows with a label, by their headers, each with its place among its twins."""
        key = label_key(label)
        if key not in self._twins:
            found: dict[tuple[str, ...], dict[Cell, int]] = {}
            for table, rows in self._rows.get(key, {}).items():
                for cell in (Cell(table, row, column) for row in rows for column in range(table.width)):
                    twins = found.setdefault(_headers_key(cell.headers), {})
                    twins[cell] = len(twins) + 1
            self._twins[key] = found
        return self._twins[key]

    @staticmethod
    def _under_more_headers(
        labelled: dict[tuple[str, ...], dict[Cell, int]], cited: CitedCell
    ) -> dict[Cell, int]:
        """The cells whose column gained a header that names no other period, such as "Restated"."""
        wanted, periods = set(_headers_key(cited.headers)), periods_in(" | ".join(cited.headers))
        cells = (cell for key, twins in labelled.items() if wanted and wanted < set(key) for cell in twins)
        same = (cell for cell in cells if periods_in(" | ".join(cell.headers)) == periods)
        return {cell: place for place, cell in enumerate(same, 1)}

    def _chosen(self, name: Label | None) -> Sequence[Table]:
        tables = self._tables
        if not tables:
            raise CitationError("it has no table; cite it with a quote")
        if name is None:
            return tables
        if (number := _number(name)) is not None and 0 < number <= len(tables):
            return [tables[number - 1]]
        key = label_key(str(name))
        if isinstance(name, str) or len(key) == len("2019"):
            whole = self._by_paragraph.get(key)
            if named := whole or [table for table, lead in self._leads if key in lead]:
                return named
        listed = _listed((f"{table.number} ({table.caption[-60:]!r})" for table in tables), len(tables))
        raise CitationError(f"there is no table {name!r}; the tables are {listed}")

    @cached_property
    def _leads(self) -> list[tuple[Table, str]]:
        return [(table, label_key(" ".join(table.lead))) for table in self._tables]

    @cached_property
    def _by_paragraph(self) -> dict[str, list[Table]]:
        """The tables under each paragraph that introduces one."""
        found: dict[str, list[Table]] = {}
        for table in self._tables:
            for key in {label_key(paragraph.lstrip("#")) for paragraph in table.lead}:
                found.setdefault(key, []).append(table)
        return found

    def _named_rows(self, name: Label, tables: Sequence[Table]) -> list[tuple[Table, int]]:
        labelled = self._rows.get(label_key(str(name)), {})
        having = labelled if tables is self._tables else [table for table in tables if table in labelled]
        by_label = [(table, row) for table in having for row in labelled[table]]
        if (number := _number(name)) is None or (by_label and isinstance(name, str)):
            return by_label
        return [(table, number - 1) for table in tables if 0 < number <= len(table.rows)] or by_label


def _named_columns(name: Label, table: Table, row: int) -> list[int]:
    number = _number(name)
    by_number = [number - 1] if number and 0 < number <= table.width else []
    if by_number and isinstance(name, int):
        return by_number
    key, columns = label_key(str(name)), range(table.width)
    for rows in (table.header_rows(row), range(min(row + 1, 2))):
        if found := [at for at in columns if any(label_key(table.text(top, at)) == key for top in rows)]:
            return found
    # Several headers together, such as "2019 / Q1", name a column that none of them names alone.
    joined = (re.sub("[/ ]", "", label_key("".join(Cell(table, row, at).headers))) for at in columns)
    return [at for at, text in enumerate(joined) if text and text == re.sub("[/ ]", "", key)] or by_number


def _number(name: Label) -> int | None:
    if isinstance(name, int):
        return name
    return int(name) if re.fullmatch(r"\s*[0-9]{1,9}\s*", name) else None


def _headers_key(headers: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(label_key, headers))


def _same_setting(cell: Cell, cited: CitedCell) -> bool:
    here, then = (cell.section, cell.table.caption), (cited.section, cited.caption)
    return _headers_key(here) == _headers_key(then)


def _address(cell: Cell, with_table: bool) -> str:
    caption = cell.table.caption[-60:]
    table = f"table {cell.table.number}{f' ({caption!r})' if caption else ''}, " * with_table
    row = " / ".join(filter(None, (cell.section, cell.label)))
    return f"{table}row {cell.row + 1} ({row!r}), column {cell.column + 1} ({' / '.join(cell.headers)!r})"


def _listed(items: Iterable[str], count: int, joint: str = ", ") -> str:
    more = f" and {count - _MAX_LISTED:,} more" if count > _MAX_LISTED else ""
    return joint.join(islice(items, _MAX_LISTED)) + more


def _in_another_column(name: Label, tables: Sequence[Table]) -> str | None:
    rows = islice(((at, cells) for table in tables for at, cells in enumerate(table.rows)), _MAX_SEARCHED)
    for at, cells in rows:
        if at and name in cells:
            return f"a row is named by its first cell or its number, so use {cells[0]!r} or {at + 1}"
    return None


def _suggest(name: Label, labels: Iterable[str], noun: str) -> str:
    known = list(dict.fromkeys(filter(None, islice(labels, _MAX_SEARCHED))))
    close = get_close_matches(str(name), known, n=3) if len(known) > _MAX_LISTED else []
    return f"the {noun} are {_listed(map(repr, dict.fromkeys([*close, *known])), len(known))}"
