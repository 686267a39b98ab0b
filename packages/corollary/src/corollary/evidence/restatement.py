"""Whether a citation still stands when its document is replaced."""

from __future__ import annotations

from tracecore.support.textmatch import flatten, normalise

from ..documents.cells import label_key
from ..documents.document import Document, document_of
from ..errors import CitationError
from ..source import Source
from ..textmatch import citation_fault, value_in_text
from .citations import Place, cited_cell, places_of


def survives(old_text: str, new_text: str, source: Source, value: object, *, strict: bool) -> bool:
    """A cell must keep its labels, figure and scale. On a strict base a quote must keep its setting."""
    old, new, quote = document_of(old_text), document_of(new_text), source.quote
    try:
        cited = cited_cell(source)
    except CitationError:
        return False
    if cited:
        place = next(places_of(new, source), None)
        if place is None or place.cell is None or set(place.cell.scales) != set(cited.scales):
            return False
        unchanged = label_key(place.cell.text) == label_key(quote or "")
        return place.states(value) or (unchanged and place.cell.decimal_comma == cited.decimal_comma)
    if not quote:
        return True
    before = [place for place in places_of(old, source) if place.states(value)]
    after = [place for place in places_of(new, source) if place.states(value)]
    # A quote that never stated its value was cited with `check_value=False`.
    if not after and citation_fault(
        new_text, quote, value, check_value=bool(before) or value_in_text(value, quote)
    ):
        return False
    if not strict:
        return True
    if not before:
        before, after = list(places_of(old, source)), list(places_of(new, source))
    # A quote that occurs twice may have meant either place, so each of them must remain.
    settings = {_setting(place, value) for place in after}
    return all(
        _setting(place, value) in settings or any(_only_wrapped(place, other, value) for other in after)
        for place in before
    )


def _setting(place: Place, value: object) -> tuple[object, ...]:
    """What gives a quote its meaning: its sentence or, in a table, its labels; and its scale."""
    cells = place.cells_stating(value) or [cell for _, cell in place.pieces if cell]
    labels = frozenset(tuple(map(label_key, (cell.section, cell.label, *cell.headers))) for cell in cells)
    return labels or _sentence(place), frozenset(place.scales_of(value))


def _sentence(place: Place) -> str:
    start, end = place.document.sentence(place.start, place.end)
    return flatten(normalise(place.document.text[start:end]))


def _only_wrapped(then: Place, now: Place, value: object) -> bool:
    """Whether two sentences differ only because other line breaks made them seem to end elsewhere."""
    if any(cell for place in (then, now) for _, cell in place.pieces):
        return False
    first, second = (_skeleton(_sentence(place)) for place in (then, now))
    nested = first in second or second in first
    same_scale = set(then.scales_of(value)) == set(now.scales_of(value))
    return nested and same_scale and _has_sentence(now.document, then) and _has_sentence(then.document, now)


def _skeleton(sentence: str) -> str:
    return sentence.replace(" ", "").replace("-", "")


def _has_sentence(document: Document, place: Place) -> bool:
    start, end = place.document.sentence(place.start, place.end)
    return document.contains(place.document.text[start:end])
