"""Whether a document bears out a quote and the value read from it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from enum import Enum
from functools import cached_property, lru_cache

from .dates import find_date, find_time
from .figures import Figure, as_number, find_figures, parse_number
from .normalise import ALPHANUMERIC, flatten, normalise

# Characters read on each side of a quote: enough for a sign, a currency, a unit or the rest of a date.
_MARGIN = 48
# Matches at a position that lies inside a word or a number.
_INSIDE = re.compile(rf"(?<={ALPHANUMERIC}){ALPHANUMERIC}|(?<=\d)[.,']\d|(?<=\d[.,'])\d")


class CitationFault(Enum):
    """What is wrong with a citation."""

    QUOTE_MISSING = "the quote is not in the document"
    VALUE_MISSING = "the quote does not state the value"


def contains_quote(document: str, quote: str) -> bool:
    """Say whether a non-blank quote is in a document, ignoring case, spacing and typography."""
    wanted = flatten(normalise(quote))
    return bool(wanted) and wanted in _prepare(document)[1]


def value_in_text(value: object, text: str) -> bool:
    """Say whether a text states a value: a number, a date, a phrase, or every item of a collection."""
    text = normalise(text)
    return _Passage(text, 0, len(text)).states(value)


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
    if value_in_text(value, quote) and any(place.states(value) for place in _places(document, quote)):
        return None
    return CitationFault.VALUE_MISSING


@lru_cache(maxsize=64)
def _prepare(document: str) -> tuple[str, str]:
    text = normalise(document)
    return text, flatten(text)


def _places(document: str, quote: str) -> Iterator[_Passage]:
    text, flat = _prepare(document)
    wanted = flatten(normalise(quote))
    start = flat.find(wanted)
    while start >= 0:
        end, lead = start + len(wanted), min(start, _MARGIN)
        yield _Passage(text[start - lead : end + _MARGIN], lead, lead + len(wanted))
        start = flat.find(wanted, end)


class _Passage:
    """The span `start:end` of a normalised text, read in the light of what surrounds it."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for figure in find_figures(self.text) if self._covers(figure.start, figure.end)]

    def states(self, value: object) -> bool:
        items = list(_items(value))
        return bool(items) and all(map(self._states_item, items))

    def _covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end

    def _states_item(self, item: object) -> bool:
        if item is None:
            return False
        if isinstance(item, (date, time)):
            places = find_date(item, self.text) if isinstance(item, date) else find_time(item, self.text)
            return any(self._covers(*place.span()) for place in places)
        number = as_number(item)
        if number is None:
            phrase = flatten(normalise(str(item)))
            number = parse_number(phrase)
            if number is None:
                return self._has_phrase(phrase)
        return any(figure.states(number) for figure in self.figures)

    def _has_phrase(self, phrase: str) -> bool:
        flat = flatten(self.text)
        start = flat.find(phrase, self.start, self.end) if phrase else -1
        while start >= 0:
            if not _INSIDE.match(flat, start) and not _INSIDE.match(flat, start + len(phrase)):
                return True
            start = flat.find(phrase, start + 1, self.end)
        return False


def _items(value: object) -> Iterator[object]:
    """Yield the parts of a value that a text must each state."""
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if isinstance(item, (list, tuple, set, frozenset, Mapping)):
            if id(item) not in seen:
                seen.add(id(item))
                pending.extend(item.values() if isinstance(item, Mapping) else item)
        elif isinstance(item, Enum):
            pending.append(item.value)
        elif isinstance(item, datetime):
            yield item.date()
            if item.time() != time.min:
                yield item.time()
        else:
            yield item
