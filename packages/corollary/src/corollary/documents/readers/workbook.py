"""XLSX, read with openpyxl: each visible sheet under its name."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from ...errors import DocumentError
from .blocks import Block, Grid, check_size, sheet_blocks

MAX_UNPACKED_BYTES = 300_000_000
NO_RESULT = "(a formula with no saved result: open the workbook in a spreadsheet and save it)"

# openpyxl streams a sheet without its merged cells, and gives a formula or its result but not both.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].')


def read(data: bytes) -> Iterator[Block]:
    """The blocks of a workbook."""
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    if sum(part.file_size for part in reader.archive.infolist()) > MAX_UNPACKED_BYTES:
        raise DocumentError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB; split it")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it drops
        reader.read()
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        grids = {sheet.title: _grid(sheet, reader.archive.read(parts[sheet.title])) for sheet in visible}
    for name, grid in grids.items():
        if blocks := list(sheet_blocks(grid)):
            yield from (f"# {name}", *blocks)


def _grid(sheet: Any, xml: bytes) -> Grid:
    sheet.reset_dimensions()  # programs often write them wrongly
    grid, count = [], 0
    for row in sheet.iter_rows():
        check_size(count := count + len(row) + 1)
        grid.append(["" if cell.value is None else _text(cell.value, cell.number_format) for cell in row])
    for name in _UNCOMPUTED.findall(xml):
        row, column = coordinate_to_tuple(name.decode())
        grid[row - 1][column - 1] = NO_RESULT
    if merged := _MERGED.findall(xml):
        width = max(map(len, grid), default=0) + 16  # a header may reach past the last cell of its row
        margin = min((at for row in grid for at, text in enumerate(row) if text), default=0)
        for name in merged:
            left, top, right, bottom = (edge - 1 for edge in range_boundaries(name.decode()))
            text = grid[top][left] if top < len(grid) and left < len(grid[top]) else ""
            # A label in the first column serves the rows below it, and any other cell the columns beside it.
            right = left if left <= margin else min(right, width)
            for cells in grid[top : bottom + 1] if text else ():
                check_size(count := count + right - left + 1)
                cells += [""] * (right + 1 - len(cells))
                cells[left : right + 1] = [text] * (right + 1 - left)
    return grid


def _text(value: object, style: str | None) -> str:
    style = (style or "").partition(";")[0]
    codes = _LITERAL.sub("", style).lower()
    if isinstance(value, datetime):
        if "d" not in codes and "m" in codes and "y" in codes:
            return f"{value:%Y-%m}"
        return value.date().isoformat() if value.time() == time.min else value.isoformat(" ")
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value)
    if re.fullmatch("00+", codes) and isinstance(value, int):  # a code such as 00042
        return str(value).zfill(len(codes))
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)  # as far as a spreadsheet counts
    if "%" in codes:
        return f"{number.scaleb(2):f}%"
    # Commas at the end of a format show thousands or millions. Unless it adds a unit, the headers say so.
    if (commas := re.search(r"[0#](,+)(?![0#,])", codes)) and not re.search(r'["\\] ?[kmb]', style.lower()):
        number = number.scaleb(-3 * len(commas[1])).normalize()
    return f"{number:f}{'%' if '%' in style else ''}"
