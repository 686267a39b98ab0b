"""Making the source of a new citation, or refusing it."""

from __future__ import annotations

from typing import Any, NamedTuple

from tracecore.support.textmatch import Passage, as_number

from ..documents.cells import Label
from ..documents.document import document_of
from ..errors import CitationError
from ..records import typed
from ..source import Source
from .citations import Objection, Place, Statement, best_place, objection_to, place_of_cell


class Address(NamedTuple):
    """What a citation points at: a quote, or a row and a column."""

    quote: str | None
    row: Label | None
    column: Label | None
    table: Label | None


def cited_source(
    name: str, text: str, address: Address, said: Statement, *, strict: bool, check: bool
) -> Source:
    """The source for a citation of a document. Raises `CitationError` if the text does not bear it out."""
    document = document_of(text)
    place: Place | None
    objection: Objection | None
    if address[1:] == (None, None, None):
        if address.quote is None:
            raise CitationError("a citation needs a quote, or a row and a column")
        source = Source.document(name, typed(address.quote, str, "quote"))
        place, objection = best_place(document, source, said)
        detail = _beyond_the_quote(place, address.quote, said.value) if place and strict else {}
    else:
        row, column, table = _labels(address)
        try:
            cell = document.cells.find(row, column, table)
        except CitationError as error:
            raise CitationError(f"in document {name!r}, {error}") from None
        source = _with(Source.document(name, cell.text), cell=document.cells.record(cell).to_dict())
        place, detail = place_of_cell(document, cell), {}
        objection = objection_to(place, source, said)
    if objection and (place is None or (check and (strict or objection.fatal))):
        raise CitationError(objection.message)
    return _with(source, page=place and document.page(place.start), **detail)


def _labels(address: Address) -> tuple[Label, Label, Label | None]:
    quote, row, column, table = address
    if row is None or column is None:
        raise CitationError("a cell needs both a row and a column")
    if quote:
        raise CitationError("give either a quote, or a row and a column, and not both")
    for name, label in (("row", row), ("column", column), ("table", table)):
        if isinstance(label, bool) or not isinstance(label, str | int | None):
            raise TypeError(f"{name} must be a label or a number from 1, not {label!r:.80}")
    return row, column, table


def _beyond_the_quote(place: Place, quote: str, value: object) -> dict[str, Any]:
    """What the text around a quote adds to it, for a reader who has the proof and not the document."""
    number = as_number(value)
    if number is None:
        return {}
    alone, scales = Passage.of(quote), place.scales_of(value)
    beside = {power for figure in alone.figures for power in alone.powers(figure)}
    is_unsigned = number < 0 and not Passage.of(quote, scales=scales).states(value, strict=True)
    return {"scales": list(scales) if set(scales) - beside else None, "negative": is_unsigned or None}


def _with(source: Source, **detail: object) -> Source:
    given = {name: item for name, item in detail.items() if item is not None}
    return Source(source.kind, source.name, {**source.detail, **given}) if given else source
