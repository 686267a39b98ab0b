"""Paragraphs and grids: telling a sheet's tables from its titles and notes, and writing them as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from ...errors import DocumentError
from ..tables import DECIMAL_COMMA, decimal_mark, is_figure

Row = list[str]
Grid = list[Row]
#: A paragraph or a table.
Block = str | Grid

MAX_CELLS = 5_000_000
_NO_VALUE = re.compile(r"\W*(?:n\W?[am]|nil|none|null|tb[cd])?\W*", re.IGNORECASE)


def check_size(cells: int) -> None:
    """Refuse a grid that is too large to hold."""
    if cells > MAX_CELLS:
        raise DocumentError(f"it has more than {MAX_CELLS:,} cells; split it")


def sheet_blocks(rows: Iterable[Sequence[str]]) -> Iterator[Block]:
    """The tables on a sheet, with the titles above them and the notes below as paragraphs."""
    groups: list[Grid] = [[]]
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells):
            groups[-1].append(cells)
        elif groups[-1]:
            groups.append([])
    table: Grid = []
    has_figures = False
    for at, group in enumerate(groups):
        if table and _starts_a_table(group, groups[at + 1 : at + 2]):
            # Lone lines that end the table so far are the next one's title.
            cut = next((end for end in range(len(table), 0, -1) if _filled(table[end - 1]) > 1), 0)
            if has_figures or max(map(_filled, table)) <= 2 < max(map(_filled, group)):
                yield from grid_blocks(table[:cut]) if has_figures else map(_line, table[:cut])
                table, has_figures = table[cut:], False
        table += group
        has_figures = has_figures or any(is_figure(cell) for row in group for cell in row[1:])
    yield from grid_blocks(table)


def grid_blocks(rows: Grid) -> Iterator[Block]:
    """One grid as a table with no empty row or column, between its title and its notes."""
    rows = _trimmed(rows)
    if rows and len(rows[0]) == 1:
        yield rows
        return
    first, end = 0, len(rows)
    while first < end and _is_title(rows[first]):
        first += 1
    while first < end and not any(rows[end - 1][1:]):
        end -= 1
    yield from map(_line, rows[:first])
    if first < end:
        yield _trimmed(rows[first:end])
    yield from map(_line, rows[end:])


def to_markdown(blocks: Sequence[Block], decimal: str | None) -> str:
    """The text of a document. A table whose own figures leave the decimal mark open takes the file's."""
    grids = [block for block in blocks if isinstance(block, list)]
    mark = decimal or decimal_mark([cell for grid in grids for row in grid for cell in row])
    parts = []
    for block in filter(None, blocks):
        if isinstance(block, str):
            parts.append(block)
            continue
        if mark == "," and decimal_mark([cell for row in block for cell in row]) is None:
            parts.append(DECIMAL_COMMA)
        rows = [block[0], ["---"] * len(block[0]), *block[1:]]
        escaped = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
        parts.append("\n".join(f"| {line} |" for line in escaped))
    if not parts:
        raise DocumentError("it has no text")
    return "\n\n".join(parts) + "\n"


def _starts_a_table(group: Grid, following: list[Grid]) -> bool:
    """Whether some rows begin, after any title, with a header that has figures under it."""
    rows = [row for row in [*group[:12], *(following[0][:4] if following else ())] if _filled(row) > 1]
    if not any(_filled(row) > 1 for row in group[:12]) or any(map(is_figure, rows[0])):
        return False
    heads = [at for at, cell in enumerate(rows[0]) if at and not _NO_VALUE.fullmatch(cell)]
    under = [row[at] for row in rows[1:4] for at in heads if at < len(row)]
    # Amounts may look like years, but a header's years are near each other.
    years = [int(cell) for cell in rows[0] if re.fullmatch(r"\d{4}", cell)]
    are_amounts = len(years) == 1 == len(heads) or (years and max(years) - min(years) >= len(years))
    return any(map(is_figure, under)) and not are_amounts


def _is_title(row: Row) -> bool:
    return bool(row[0]) and (not any(row[1:]) or (row[0].endswith(":") and _filled(row) == 2 < len(row)))


def _trimmed(rows: Grid) -> Grid:
    check_size(len(rows) * max(map(len, rows), default=0))
    columns = (column for column in zip_longest(*filter(any, rows), fillvalue="") if any(column))
    return [list(row) for row in zip(*columns, strict=True)]


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _line(row: Row) -> str:
    return " ".join(filter(None, row))
