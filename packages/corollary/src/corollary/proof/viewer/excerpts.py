"""A quote or a cell in its place in the document, as JSON-ready data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...documents.cells import CitedCell
from ...documents.document import document_of
from ...documents.scales import scale_words, stated_scales
from ...documents.tables import Cell, Table
from ...errors import CitationError
from ...evidence.citations import Place, Statement, best_place, cited_cell
from ...proof_steps import ProofStep

Excerpt = dict[str, Any]

# How much is shown on each side: characters of text, and rows and columns of a table.
_CHARACTERS, _ROWS, _COLUMNS = 160, 2, 3
_MAX_MARKED = 200


def excerpt(step: ProofStep, documents: Mapping[str, str]) -> Excerpt | None:
    """Where a step's citation stands. Without its document, a cell is drawn from what the proof records."""
    source, belief = (step.justification or step.belief).source, step.belief
    if source.kind != "document" or source.quote is None:
        return None
    try:
        cited, place = cited_cell(source), None
        if source.name in documents:
            said = Statement(belief.key, belief.value, belief.claim)
            place = best_place(document_of(documents[source.name]), source, said)[0]
    except CitationError:  # the check of citations reports a damaged record
        return None
    if place is None:
        return _recorded(cited, source.quote) | {"title": f"As cited from {source.name}"} if cited else None
    page = place.document.page(place.start)
    cells = place.cells_stating(belief.value) or [cell for _, cell in place.pieces if cell]
    shown = _table(cells[:_MAX_MARKED]) if cells else _text(place)
    return shown | {"title": f"In {source.name}" + (f", page {page}" if page else "")}


def _text(place: Place) -> Excerpt:
    text, (first, last) = place.document.text, place.document.sentence(place.start, place.end)
    first, last = max(0, min(first, place.start - _CHARACTERS)), max(last, place.end + _CHARACTERS)
    before, after = text[first : place.start], text[place.end : last]
    return {
        "before": "…" + before.split(" ", 1)[-1] if first and text[first - 1].strip() else before.lstrip(),
        "marked": text[place.start : place.end],
        "after": after.rsplit(" ", 1)[0] + "…" if text[last : last + 1].strip() else after.rstrip(),
    }


def _table(cells: list[Cell]) -> Excerpt:
    table, first = cells[0].table, cells[0]
    marked = {(cell.row, cell.column) for cell in cells if cell.table is table}
    headers = table.header_rows(first.row) or (0,)
    near = _around((row for row, _ in marked), _ROWS, len(table.rows))
    rows = sorted({*headers, *(row for row in near if row > headers[-1])} | {row for row, _ in marked})
    columns = sorted({0, *_around((column for _, column in marked), _COLUMNS, table.width)})

    def text(row: int, column: int) -> str:
        return table.header(row, column) if row in headers else table.text(row, column)

    return {
        "caption": _caption(table),
        "section": first.section,
        "scale": scale_words(first.scales),
        "headers": [at for at, row in enumerate(rows) if row in headers],
        "rows": [[text(row, column) for column in columns] for row in rows],
        "marks": [[rows.index(row), columns.index(column)] for row, column in sorted(marked)],
    }


def _caption(table: Table) -> str:
    """The paragraph just above a table, after any heading or statement of scale further up."""
    further = [text for text in table.lead[:-1] if text.startswith("#") or stated_scales(text, prose=True)]
    return " · ".join(text if len(text) < 300 else f"…{text[-300:]}" for text in [*further, *table.lead[-1:]])


def _recorded(cell: CitedCell, text: str) -> Excerpt:
    return {
        "caption": cell.caption,
        "section": cell.section,
        "scale": scale_words(cell.scales),
        "headers": list(range(len(cell.headers))),
        "rows": [*(["", header] for header in cell.headers), [cell.label, text]],
        "marks": [[len(cell.headers), 1]],
    }


def _around(places: Iterable[int], reach: int, count: int) -> set[int]:
    return {near for at in places for near in range(max(0, at - reach), min(count, at + reach + 1))}
