"""Whether a quote or a cell bears out the value and the claim that cite it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from tracecore.support import number_text
from tracecore.support.textmatch import Figure, Passage, as_number, is_same_number, items_of, signs_of

from ..documents.cells import CitedCell, powers
from ..documents.document import Document, document_of
from ..documents.periods import Kind, Period, periods_in
from ..documents.scales import scale_words
from ..documents.tables import Cell, cell_passage, is_figure
from ..errors import CitationError
from ..source import Source
from ..textmatch import value_in_text
from ..values import format_value
from .amounts import Amounts, unexplained

_WORDED_MINUS = re.compile(r"\bminus\b|△", re.IGNORECASE)


class Statement(NamedTuple):
    """What is said of a quote or a cell."""

    key: str
    value: Any
    claim: str


class Objection(NamedTuple):
    """What is wrong with a citation. One that is not `fatal` is refused only by strict checking."""

    message: str
    fatal: bool


@dataclass(frozen=True)
class Place:
    """Where a citation stands in its document: one cell, or one occurrence of its quote."""

    document: Document
    start: int
    end: int
    cell: Cell | None = None

    @cached_property
    def pieces(self) -> list[tuple[Passage, Cell | None]]:
        """The passages that are read apart, each with its cell if it is in a table."""
        if self.cell:
            return [(self.cell.passage(), self.cell)]
        pieces = list(self.document.passages(self.start, self.end))
        wrapped = [(p.joined(), None) for p, cell in pieces if not cell and not p.tabular and "\n" in p.text]
        return pieces + wrapped

    def states(self, value: object) -> bool:
        """Whether each part of a value is strictly stated here."""
        items = list(items_of(value))
        return bool(items) and all(map(self._states_item, items))

    def states_loosely(self, value: object) -> bool:
        """Whether a value is here at any usual scale and with any sign that is not contradicted."""
        if self.cell:
            return self.cell.passage().states(value)
        whole = Passage.at(self.document.text, self.start, self.end)
        return whole.states(value) or whole.joined().states(value)

    def cells_stating(self, value: object) -> list[Cell]:
        """The cells here that state a value."""
        return [cell for passage, cell in self.pieces if cell and passage.states(value, strict=True)]

    def scales_of(self, value: object) -> tuple[int, ...]:
        """The scales stated for the figure that a value was read from."""
        return tuple(dict.fromkeys(p for passage, _ in self.pieces for p in _scales(passage, value, False)))

    def lent_scales(self, value: object) -> tuple[int, ...]:
        """The scales that a value lacks, since it was cited as printed."""
        return tuple(dict.fromkeys(p for passage, _ in self.pieces for p in _scales(passage, value, True)))

    def _states_item(self, item: object) -> bool:
        if any(passage.states(item, strict=True) for passage, _ in self.pieces):
            return True
        return not isinstance(item, Decimal) and self.states_loosely(item)  # words may span cells


def places_of(document: Document, source: Source) -> Iterator[Place]:
    """The places that a source may mean in a document."""
    if (cited := cited_cell(source)) is None:
        yield from (Place(document, *span) for span in document.quotes.find(source.quote or ""))
    elif cell := document.cells.follow(cited):
        yield place_of_cell(document, cell)


def best_place(document: Document, source: Source, said: Statement) -> tuple[Place | None, Objection | None]:
    """The first place that bears a citation out, or else the one that comes nearest, with its fault."""
    best: tuple[Place, Objection] | None = None
    for place in places_of(document, source):
        objection = objection_to(place, source, said)
        if objection is None:
            return place, None
        if best is None or (best[1].fatal and not objection.fatal):
            best = place, objection
    if best:
        return best
    if cited := cited_cell(source):
        return None, Objection(f"document {source.name!r} no longer has the cell at {cited}", True)
    return None, Objection(f"quote not found in document {source.name!r}: {format_value(source.quote)}", True)


def cited_cell(source: Source) -> CitedCell | None:
    """The cell that a source names, if it names one."""
    stored = source.detail.get("cell")
    return CitedCell.from_dict(stored) if isinstance(stored, Mapping) else None


def review(text: str | None, source: Source, said: Statement) -> Objection | None:
    """What is wrong with a stored citation. Without its document, only what it recorded can be read."""
    try:
        found = (
            _review_alone(source, said) if text is None else best_place(document_of(text), source, said)[1]
        )
        if (
            found
            and found.fatal
            and not cited_cell(source)
            and _ignores_a_worded_minus(text, source, said.value)
        ):
            return found._replace(fatal=False)
        return found
    except CitationError as error:
        return Objection(str(error), True)


def _ignores_a_worded_minus(text: str | None, source: Source, value: object) -> bool:
    """Release 0.1 let "minus 5" state 5. What it stored must still verify, though with a warning."""
    quote = source.quote or ""
    spans = [(0, len(quote))] if text is None else document_of(text).quotes.find(quote)
    for start, end in spans:
        first = max(0, start - 40)
        around = _WORDED_MINUS.sub(lambda word: "~" * len(word[0]), (text or quote)[first : end + 64])
        if Passage.at(around, start - first, end - first).states(value):
            return value_in_text(value, _WORDED_MINUS.sub("~", quote))
    return False


def lent_scales(text: str | None, source: Source, value: object) -> tuple[int, ...]:
    """The scales that a cited value lends to what is computed from it."""
    try:
        if text is None:
            return tuple(_scales(_recorded(source), value, True))
        stating = (place for place in places_of(document_of(text), source) if place.states(value))
        return next((place.lent_scales(value) for place in stating), ())
    except CitationError:
        return ()


def objection_to(place: Place, source: Source, said: Statement) -> Objection | None:
    """What keeps one place from bearing a citation out."""
    value, cited = said.value, cited_cell(source)
    if cited and place.cell and set(cited.scales) != set(place.cell.scales):
        then, now = (scale_words(each) or "unscaled" for each in (cited.scales, place.cell.scales))
        return Objection(f"the cell was {then} when it was cited, and is now {now}", True)
    if place.states(value) and (cited or not _parts_a_figure(source.quote or "", value)):
        fault = _period_fault(place, said) or _claim_fault(place, said)
        return Objection(fault, False) if fault else None
    loosely = place.states_loosely(value) and (cited or value_in_text(value, source.quote or ""))
    where = f"the cell at {cited}" if cited else f"the quoted text {format_value(source.quote)}"
    holds = _holdings([passage for passage, _ in place.pieces], cited is not None, value)
    holds = holds or (f"; the cell holds {format_value(place.cell.text)}" if place.cell else "")
    return Objection(f"{format_value(value)} is not stated in {where}{holds}", not loosely)


def _parts_a_figure(quote: str, value: object) -> bool:
    """A line break may part two figures or wrap one. The quote's own spacing says which is meant."""
    alone = Passage.of(quote)
    return "\n" in alone.text and alone.joined().states(value) and not alone.states(value)


def _review_alone(source: Source, said: Statement) -> Objection | None:
    passage, value, cited = _recorded(source), said.value, cited_cell(source)
    number = as_number(value)
    unsigned = number.copy_abs() if number is not None and source.detail.get("negative") else value
    if passage.states(value, strict=True) or passage.states(unsigned, strict=True):
        own = periods_in(" | ".join([*cited.headers, cited.label, cited.section])) if cited else frozenset()
        wrong = [period for period in _named(said) - own if any(period.kind is mine.kind for mine in own)]
        return Objection(_names_another(wrong[0], own), False) if wrong else None
    message = f"{format_value(value)} is not stated in the quoted text {format_value(source.quote)}"
    return Objection(message + _holdings([passage], cited is not None, value), not passage.states(value))


def _recorded(source: Source) -> Passage:
    """A citation as far as its source records it."""
    if cited := cited_cell(source):
        return cell_passage(source.quote or "", cited.scales, cited.decimal_comma)
    return Passage.of(source.quote or "", scales=powers(source.detail.get("scales")))


def _scales(passage: Passage, value: object, as_printed: bool) -> Iterator[int]:
    if (number := as_number(value)) is not None:
        for figure in passage.figures:
            readings = (r for r, power in passage.readings(figure) if not (as_printed and power))
            if any(is_same_number(number.copy_abs(), reading.copy_abs()) for reading in readings):
                yield from passage.powers(figure)


def _holdings(passages: list[Passage], is_cell: bool, value: object) -> str:
    """What the text does say, for the message that refuses a number."""
    if not any(isinstance(item, Decimal) for item in items_of(value)):
        return ""
    figures = ((p, f) for p in passages for f in p.figures if not (f.is_part or f.fragment or f.in_date))
    held = list(dict.fromkeys(_holding(passage, figure) for passage, figure in figures))
    return f"; {'the cell holds' if is_cell else 'the text has'} {', '.join(held[:8])}" if held else ""


def _holding(passage: Passage, figure: Figure) -> str:
    sign = signs_of(figure, passage.text, tabular=passage.tabular)[0]
    printed = figure.amount if sign > 0 else figure.amount.copy_negate()
    scaled = [
        number_text(n.normalize()) for n, power in passage.readings(figure) if power and (n < 0) == (sign < 0)
    ]
    return number_text(printed) + (f" (or {' or '.join(scaled)} at its stated scale)" if scaled else "")


def _named(said: Statement) -> frozenset[Period]:
    """The periods in a claim and its key. A value that looks like a year is none."""
    # Keys are terse, and `mar` or `h1` in one may mean anything, so only their years and quarters count.
    in_key = (p for p in periods_in(said.key.replace(":", " ")) if p.kind in (Kind.YEAR, Kind.QUARTER))
    named = periods_in(said.claim).union(in_key) if said.claim else frozenset(in_key)
    return frozenset(p for p in named if p.kind is not Kind.YEAR or as_number(said.value) != p.number)


def _period_fault(place: Place, said: Statement) -> str | None:
    named = _named(said)
    faults = []
    for cell in place.cells_stating(said.value) if named else ():
        own = cell.periods | periods_in(cell.text) if not is_figure(cell.text) else cell.periods
        wrong = sorted((p for p in named - own if not _may_be_of(p, own, cell, place.document)), key=str)
        if not wrong:
            return None
        faults.append(_names_another(wrong[0], own))
    return faults[0] if faults else None


def _may_be_of(period: Period, own: frozenset[Period], cell: Cell, document: Document) -> bool:
    """Whether a cell may be of a period that its own headers do not name."""
    kinds = {mine.kind for mine in own}
    if period.kind in kinds:
        return False
    if period in cell.table.periods or period == Period(Kind.LENGTH, 12):
        return True
    if period.kind in (Kind.YEAR, Kind.MONTH):
        return all(other.kind is not period.kind for other in cell.table.periods) and document.contains(
            str(period)
        )
    # Which months make a quarter depends on the financial year, which a table does not say.
    return bool(kinds - {Kind.YEAR})


def _names_another(period: Period, own: frozenset[Period]) -> str:
    theirs = ", ".join(sorted(map(str, own))) or "no period"
    return f"the claim or its key names {period}, but the cell's headers name {theirs}"


def _claim_fault(place: Place, said: Statement) -> str | None:
    """A claim is shown beside its value, so its own figures must be the value or stand near it."""
    if not said.claim or not re.search(r"\d", said.claim):
        return None
    known = Amounts()
    known.add_value(said.value, place.lent_scales(said.value))
    cells = place.cells_stating(said.value)
    for cell in cells:
        for text in (cell.label, cell.section, *cell.headers):
            known.add_text(text)
    around = place.document.passages(*place.document.sentence(place.start, place.end)) if not cells else ()
    for passage in (*(p for p, cell in place.pieces if not cell or cell in cells), *(p for p, _ in around)):
        known.add_passage(passage)
    row = [cell.table.text(cell.row, at) for cell in cells for at in range(cell.table.width)]
    for figure in unexplained(said.claim, known):
        # A bare whole number may name something, such as an order, unless it is a neighbour's amount.
        is_name = (
            figure.written.isdigit() and not (figure.currency or figure.sign) and figure.written not in row
        )
        if not (is_name and place.document.contains(figure.written)):
            stated, cited = f"{figure.sign}{figure.written}", format_value(said.value)
            return f"the claim states {stated}, but the value cited is {cited}"
    return None


def place_of_cell(document: Document, cell: Cell) -> Place:
    """Where a cell stands."""
    spans = cell.table.spans(cell.row) or [(cell.table.starts[cell.row],) * 2]
    return Place(document, *spans[min(cell.column, len(spans) - 1)], cell)
