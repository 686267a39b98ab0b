"""Whether a document bears out a quote and the value read from it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache

from .dates import find_date, find_time
from .figures import Figure, as_number, find_figures, parse_number, state_all
from .normalise import ALPHANUMERIC, flatten, normalise

# Characters read on each side of a quote: enough for a sign, a currency, a unit or the rest of a date.
_MARGIN = 48
# A letter, a digit, or one of the accents and vowel signs that `\w` leaves out.
_PART = rf"(?:{ALPHANUMERIC}|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"
# Matches at a position that lies inside a word (such as snake_case or can't) or a version number.
_INSIDE = re.compile(rf"(?<={_PART})(?:_?{_PART}|'t\b)|(?<={_PART}_){_PART}|(?<=\d)[.,']\d|(?<=\d[.,'])\d")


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


def forget_documents() -> None:
    """Drop the normalised copies kept of the documents last read, so that an erased one leaves memory."""
    _prepare.cache_clear()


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
        # A line break may part two figures or wrap one. The quote's own spacing says which is meant.
        for around in dict.fromkeys(form[start - lead : end + _MARGIN] for form in (text, flat)):
            yield _Passage(around, lead, lead + len(wanted))
        start = flat.find(wanted, end)


class _Passage:
    """The span `start:end` of a normalised text, read in the light of what surrounds it."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.flat, self.start, self.end = text, flatten(text), start, end

    def states(self, value: object) -> bool:
        items = list(_items(value))
        numbers = [item for item in items if isinstance(item, Decimal)]
        if not items or not all(isinstance(item, Decimal) or self._spells(item) for item in items):
            return False
        figures = self._figures if numbers else ()
        return state_all([figure for figure in figures if self._covers(figure.start, figure.end)], numbers)

    @cached_property
    def _figures(self) -> list[Figure]:
        return list(find_figures(self.text))

    @cached_property
    def _within_figures(self) -> set[int]:
        """The positions that would cut a figure, or part it from its minus sign."""
        places: set[int] = set()
        for figure in self._figures:
            start = self.text.rindex("-", 0, figure.start) if figure.sign == "-" else figure.start
            places.update(range(start + 1, figure.end))
        return places

    def _covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end

    def _spells(self, item: str | date | time) -> bool:
        if isinstance(item, str):
            return self._has_phrase(item)
        places = find_date(item, self.text) if isinstance(item, date) else find_time(item, self.text)
        return any(self._covers(*place.span()) for place in places)

    def _has_phrase(self, phrase: str) -> bool:
        flat = self.flat
        start = flat.find(phrase, self.start, self.end) if phrase else -1
        cuts = self._within_figures if start >= 0 and any(map(str.isdigit, phrase)) else ()
        while start >= 0:
            if not any(edge in cuts or _INSIDE.match(flat, edge) for edge in (start, start + len(phrase))):
                return True
            start = flat.find(phrase, start + 1, self.end)
        return False


def _items(value: object) -> Iterator[Decimal | str | date | time]:
    """Yield the parts of a value that a text must each state. `None` is the empty phrase, which none does."""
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
        elif isinstance(item, (date, time)):
            yield item
        elif (number := as_number(item)) is not None:
            yield number
        else:
            phrase = "" if item is None else flatten(normalise(str(item)))
            yield phrase if (number := parse_number(phrase)) is None else number
