"""Reading CSV files as spreadsheets save them: with any usual separator, titles above and gaps between."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from ...support.wording import choices, show
from .cells import folded

MAX_BYTES = 64 * 2**20
HEADER_WITHIN = 30  # rows from the top, not counting empty ones

Path = str | os.PathLike[str]


class Row(NamedTuple):
    """The cells of one line. `place` names the file and the line, for messages."""

    place: str
    cells: list[str]

    def cell(self, column: int) -> str:
        """A cell, which is empty if the line ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


def read_sheet(path: Path, fit: Callable[[list[str]], int]) -> tuple[Row, list[Row]]:
    """A file's header and the rows below it. The header is the first row to which `fit` gives the most.

    Looking for the header also settles the separator, so nothing is guessed from the data.
    """
    text, best = _text(path), None
    for separator in ",;\t|":
        try:
            for number, row in enumerate(islice(_rows(path, text, separator, False), HEADER_WITHIN)):
                score = (fit(row.cells), -number, len(row.cells))
                if best is None or score > best[0]:
                    best = score, separator, number
        except ValueError:
            continue  # it is reported below, if this is the right separator
    _, separator, number = best or (None, ",", 0)
    rows = list(_rows(path, text, separator, True))[number:]
    if not rows:
        raise ValueError(f"{path} is empty; it should hold a table with a header")
    return rows[0], [row for row in rows if row.cells != rows[0].cells]


def _text(path: Path) -> str:
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise ValueError(f'{path} is not UTF-8 text; in the spreadsheet, save it as "CSV UTF-8"')


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(f"{path}, line {line}", cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line} is not valid CSV ({error}); check its quotation marks"
        ) from None


def heading(text: str) -> str:
    """A column's name as it is compared, so that `Most shifts` is `most_shifts`."""
    return re.sub(r"[\W_]+", "", folded(text))


def positions(header: Row, names: list[str]) -> list[int]:
    """Where each named column stands."""
    found = [heading(cell) for cell in header.cells]
    for name in names:
        if found.count(heading(name)) > 1:
            raise ValueError(f"{header.place} has the column {name!r} twice; keep one")
        if heading(name) not in found:
            has = ", ".join(show(cell) for cell in header.cells[:20] if cell)
            raise ValueError(f"{header.place} has no column {name!r}; its header has {has}")
    return [found.index(heading(name)) for name in names]


def read_columns(path: Path, names: list[str]) -> list[Row]:
    """The rows of a file, with the cells of the named columns only."""
    wanted = set(map(heading, names))
    header, rows = read_sheet(path, lambda cells: len(wanted.intersection(map(heading, cells))))
    columns = positions(header, names)
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise ValueError(
                f"{row.place} has more cells than the header; quote text that holds the separator"
            )
    chosen = (Row(row.place, [row.cell(column) for column in columns]) for row in rows)
    return [row for row in chosen if any(row.cells)]


def read_csv(path: Path, columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Read a table that a spreadsheet saved, as one dict for each row.

    The separator may be a comma, a semicolon, a tab or a bar. Titles above the header, empty rows and other
    columns are passed over, and the letter case and spacing of the column names do not matter. A cell that
    cannot be read raises a `ValueError` that names its line and column.

    Args:
        path: A UTF-8 file.
        columns: The type of each column to read: `str`, `int`, `float`, `date`, a list of the values that
            a cell may have, or your own function of the cell's text.
    """
    rows, table = read_columns(path, list(columns)), []
    readers = [_reader(kind, [row.cells[at] for row in rows]) for at, kind in enumerate(columns.values())]
    for row in rows:
        record = {}
        for name, read, cell in zip(columns, readers, row.cells, strict=True):
            try:
                record[name] = read(cell.removeprefix("'"))
            except ValueError as error:
                raise ValueError(f"{row.place}, column {name!r}: {error}") from None
        table.append(record)
    return table


def _reader(kind: Any, column: list[str]) -> Callable[[str], Any]:
    if kind is date:
        return _date_reader(column)
    if isinstance(kind, list | tuple | set | dict):
        options = {folded(str(option)): option for option in kind}

        def choose(cell: str) -> Any:
            if folded(cell) not in options:
                raise ValueError(f"{show(cell)} is not known; {choices(cell, list(map(str, kind)))}")
            return options[folded(cell)]

        return choose
    readers: dict[Any, Callable[[str], Any]] = {int: _whole, float: _number}
    return readers.get(kind, kind)


def _number(cell: str) -> float:
    text = folded(cell).replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        plain, decimal = re.sub("[.,]", "", text), text.replace(",", ".")
        raise ValueError(f"{show(cell)} can have thousands or decimals; write {plain} or {decimal}0")
    if not re.fullmatch(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?", text):
        raise ValueError(f"{show(cell) if cell else 'an empty cell'} is not a number; write it as 12 or 1.5")
    return float(text.replace(",", "."))


def _whole(cell: str) -> int:
    if cell.isdecimal():
        return int(cell)
    if not (number := _number(cell)).is_integer():
        raise ValueError(f"{show(cell)} is not a whole number")
    return int(number)


def _date_reader(column: list[str]) -> Callable[[str], date]:
    """A column has one spelling, so a 13/03/2026 in it shows how to read its 03/04/2026."""
    from tracecore.support.textmatch import read_dates

    def readings(cell: str) -> list[date]:
        return read_dates(re.sub(r"(?i)[ T](?:0?0:00(?::00)?Z?|12:00(?::00)? ?AM)$", "", cell[:80]))

    day_first = set()
    for cell in set(column):
        numbers = re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d", cell)
        if numbers and numbers[1] != numbers[2] and len(found := readings(cell)) == 1:
            day_first.add(found[0].day == int(numbers[1]))

    def read(cell: str) -> date:
        found = readings(cell)
        if not found:
            raise ValueError(
                f"{show(cell) if cell else 'an empty cell'} is not a date; write it as 2026-03-02"
            )
        if len(found) > 1 and len(day_first) != 1:
            raise ValueError(f"{show(cell)} can be two dates; write {found[0]} or {found[1]}")
        return found[0 if True in day_first else -1]

    return read
