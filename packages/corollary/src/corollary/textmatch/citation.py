"""Whether a document bears out a quote and the value read from it."""

from __future__ import annotations

from enum import Enum

from tracecore.support.textmatch import Passage

from ..documents.document import document_of


class CitationFault(Enum):
    """What is wrong with a citation."""

    QUOTE_MISSING = "the quote is not in the document"
    VALUE_MISSING = "the quote does not state the value"


def contains_quote(document: str, quote: str) -> bool:
    """Say whether a non-blank quote is in a document, ignoring case, spacing, wrapping and typography."""
    return document_of(document).contains(quote)


def value_in_text(value: object, text: str) -> bool:
    """Say whether a text states a value: a number, a date, a phrase, or every item of a collection."""
    return Passage.of(text).states(value)


def citation_fault(
    document: str, quote: str, value: object, *, check_value: bool = True
) -> CitationFault | None:
    """Return what keeps a document from bearing out a quote and its value, or `None` if it does.

    The quote must state the value both alone and where it stands, so that cutting "5 units" out of
    "15 units" supports nothing.
    """
    if not contains_quote(document, quote):
        return CitationFault.QUOTE_MISSING
    if not check_value:
        return None
    places = (Passage.at(document, *span) for span in document_of(document).quotes.find(quote))
    # A line break may part two figures or wrap one. The quote's own spacing says which is meant.
    if value_in_text(value, quote) and any(p.states(value) or p.joined().states(value) for p in places):
        return None
    return CitationFault.VALUE_MISSING
