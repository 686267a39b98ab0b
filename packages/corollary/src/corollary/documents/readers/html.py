"""HTML, read with lxml: what a browser would show, as paragraphs and tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bs4 import UnicodeDammit
from lxml import etree

from ...errors import DocumentError
from .blocks import Block, check_size, grid_blocks
from .columns import Span, aligned, with_affixes

Element = Any

_UNSEEN = frozenset({"head", "script", "style", "template", "noscript", "svg"})
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*super|(?<![-\w])top\s*:\s*-", re.IGNORECASE)
_BLOCK = re.compile(
    r"p|div|h[1-6r]|li|[uod]l|d[td]|t[rdh]|table|caption|section|article|header|footer|main|nav|aside|"
    r"blockquote|pre|figure|figcaption|address|details|summary|form|center"
)
_MAX_SPAN = 1000  # as in a browser
_MAX_COLUMNS = 2000


def read(data: bytes) -> Iterator[Block]:
    """The blocks of a page."""
    if not data.strip():
        return
    markup = UnicodeDammit(data, is_html=True, user_encodings=[] if b"charset" in data[:2048] else ["utf-8"])
    text = markup.unicode_markup or ""
    if "\0" in text:
        raise DocumentError("it is not HTML")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(text.encode("utf-8"), parser) if text.strip() else None
    if fatal := parser.error_log.filter_from_fatals():  # the parser has dropped the rest of the page
        raise DocumentError(f"its markup cannot be read past line {fatal[0].line} ({fatal[0].message})")
    if root is not None:
        yield from _blocks(root, tables=True)


def _blocks(root: Element, *, tables: bool) -> Iterator[Block]:
    pieces: list[str] = []
    preformatted = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, is_start, is_hidden = element.tag, event == "start", _is_hidden(element)
        if _BLOCK.fullmatch(tag) and not is_hidden:
            yield from _paragraph(pieces, tag if not is_start else "")
        preformatted += (tag == "pre") * (1 if is_start else -1)
        text = element.text if is_start else (None if element is root else element.tail)
        if is_start and is_hidden:
            walk.skip_subtree()
        elif is_start and tables and tag == "table" and (rows := _data_rows(element)):
            for caption in element.findall("caption"):
                yield _text(caption)
            yield from _table(rows)
            walk.skip_subtree()
        else:
            if is_start and tag == "br":
                pieces.append("\n")
            elif is_start and _is_raised(element) and "".join(element.itertext())[:1].isdigit():
                pieces.append("^")  # a footnote's mark must not become a digit of the figure before it
            if text:
                pieces.append(text if preformatted else re.sub(r"[ \t\r\n]+", " ", text))
    yield from _paragraph(pieces, "")


def _paragraph(pieces: list[str], tag: str) -> Iterator[str]:
    """Empty `pieces` into the paragraph that they make."""
    text = "".join(pieces)
    pieces.clear()
    if tag != "pre":
        text = re.sub(r" *\n *", "\n", re.sub("  +", " ", text))
    if text := text.strip():
        yield f"{'#' * int(tag[1])} {text}" if re.fullmatch("h[1-6]", tag) else text


def _data_rows(table: Element) -> list[list[Element]]:
    """The cells of each row, or nothing for a table that only lays out a page or a list."""
    if table.find(".//table") is not None:
        return []
    rows = [row for row in table.iter("tr") if not (_is_hidden(row) or _is_hidden(row.getparent()))]
    rows.sort(key=lambda row: row.getparent().tag == "tfoot")
    cells = [[cell for cell in row.iter("td", "th") if not _is_hidden(cell)] for row in rows]
    return cells if len(cells) > 1 and max(map(len, cells)) > 1 else []


def _table(rows: list[list[Element]]) -> Iterator[Block]:
    placed: list[list[Span]] = []
    hanging: dict[int, tuple[int, Span]] = {}  # by column: the last row that a tall cell reaches
    count = 0
    for at, row in enumerate(rows):
        hanging = {column: held for column, held in hanging.items() if held[0] >= at}
        spans, column = [span for _, span in hanging.values()], 0
        for cell in row:
            while column in hanging:
                column = int(hanging[column][1].end)
            span = Span(column, column + _extent(cell, "colspan"), _text(cell))
            if (height := _extent(cell, "rowspan")) > 1:
                hanging[column] = at + height - 1, span
            spans.append(span)
            column = int(span.end)
        if column > _MAX_COLUMNS:
            raise DocumentError(f"a table in it is more than {_MAX_COLUMNS:,} columns wide")
        check_size(count := count + len(spans))
        placed.append(sorted(span for span in spans if span.text))
    # A `$` under a header of its own is a column of currencies, and no part of the next cell.
    headed = {span[:2] for row in placed[:1] for span in row[1:]}
    joined = [
        row if headed & {s[:2] for s in row if len(s.text) < 2} else with_affixes(row) for row in placed
    ]
    yield from grid_blocks(aligned(joined, exact=True))


def _text(element: Element) -> str:
    if not len(element):
        return " ".join(re.split(r"[^\S\u00a0\u202f]+", element.text or "")).strip()
    paragraphs = (block for block in _blocks(element, tables=False) if isinstance(block, str))
    return " ".join(paragraph.lstrip("# ") or "#" for paragraph in paragraphs).replace("\n", " ")


def _extent(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.get(name) or "")
    return min(max(int(digits[1]), 1), _MAX_SPAN) if digits else 1


def _is_hidden(element: Element) -> bool:
    is_unseen = element.tag in _UNSEEN or element.get("hidden") is not None
    return is_unseen or bool(_HIDDEN.search(element.get("style") or ""))


def _is_raised(element: Element) -> bool:
    return element.tag == "sup" or bool(_RAISED.search(element.get("style") or ""))
