"""CSV and TSV, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from ...errors import DocumentError
from ..tables import decimal_mark
from .blocks import Block, sheet_blocks

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE_ROWS = 200


def read_delimited(text: str, usual: str, decimal: str | None) -> list[Block]:
    """The blocks of a file whose fields are parted by `usual` or by another common separator."""
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        # On a tie the comma loses, since it also stands in figures and in words.
        fits = {each: _fit(text, each) for each in "\t;|,"}
        separator = max(fits, key=fits.__getitem__) if any(fits.values()) else usual
    try:
        rows = _rows(text, separator, quoted=True)
    except DocumentError:
        if separator != "\t":
            raise
        rows = _rows(text, separator, quoted=False)  # between tabs, a quotation mark is often just text
    cells = [cell.strip() for row in rows for cell in row] if separator == ";" and not decimal else []
    if decimal_mark(cells) is None:
        unclear = next(cell for cell in cells if decimal_mark([cell]) is None)
        raise DocumentError(
            f"nothing shows whether {unclear!r} has decimals or thousands; "
            "pass decimal=',' or decimal='.', or save it as XLSX"
        )
    return list(sheet_blocks(rows))


def _rows(text: str, separator: str, *, quoted: bool) -> list[list[str]]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows, line = [], 1
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DocumentError(f"line {line} is not valid CSV ({error}); check its quotation marks") from None
    return rows


def _fit(text: str, separator: str) -> int:
    """How many of the first rows a separator cuts into one same number of fields."""
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(reader, _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
