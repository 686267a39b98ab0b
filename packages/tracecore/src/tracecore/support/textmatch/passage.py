"""Whether a span of a text states a value."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cached_property

from .dates import find_date, find_time, parse_iso, read_dates
from .figures import EXACT, Figure, as_number, find_figures, parse_number, state_all
from .normalise import ALPHANUMERIC, flatten, normalise, same_words, unwrapped
from .signs import REACH, signs_of

# Characters read after a span: enough for a unit, the rest of a date, or a word such as "decrease".
_AFTER = 64
# A letter, a digit, or one of the accents and vowel signs that `\w` leaves out.
_PART = rf"(?:{ALPHANUMERIC}|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"
# Matches at a position that lies inside a word (such as snake_case or can't) or a version number.
_INSIDE = re.compile(rf"(?<={_PART})(?:_?{_PART}|'t\b)|(?<={_PART}_){_PART}|(?<=\d)[.,']\d|(?<=\d[.,'])\d")
# What stands between the ends of a range, whose second unit serves both: "from 5 to 7 million".
_RANGE = re.compile(r"\s?(?:-|to)\s?")
_FLOAT_NOISE = Decimal("1e-15")


@dataclass(frozen=True)
class Passage:
    """The span `start:end` of a normalised text, read in the light of what surrounds it.

    In a table, `tabular` is set, and `scales` has the powers of ten that its headers state. There `525 742`
    is one figure, unless the span is `in_row` of a table whose columns are drawn with spaces.
    """

    text: str
    start: int
    end: int
    tabular: bool = False
    scales: Collection[int] = ()
    in_row: bool = False

    @classmethod
    def of(cls, text: str, *, tabular: bool = False, scales: Collection[int] = ()) -> Passage:
        """The whole of a text as it was written."""
        text = normalise(text)
        return cls(text, 0, len(text), tabular, scales)

    @classmethod
    def at(cls, text: str, start: int, end: int) -> Passage:
        """The span `start:end` of a text as it was written. Only its near surroundings are read."""
        first = max(0, start - REACH)
        around = normalise(text[first : end + _AFTER])
        return cls(around, len(normalise(text[first:start])), len(normalise(text[first:end])))

    @cached_property
    def flat(self) -> str:
        """The text with every gap a space."""
        return flatten(self.text)

    def joined(self) -> Passage:
        """The same span, with each line break read as a space, so that a figure may wrap."""
        return replace(self, text=self.text.replace("\n", " "))

    def states(self, value: object, *, strict: bool = False) -> bool:
        """Whether the span states a number, a date, a phrase, or every item of a collection.

        Unless `strict`, a number may round to a figure, at any usual scale and with an unwritten sign.
        """
        items = list(items_of(value))
        numbers = [item for item in items if isinstance(item, Decimal)]
        if not items or not all(isinstance(item, Decimal) or self._spells(item) for item in items):
            return False
        if not numbers:
            return True
        if not strict:
            return state_all(self.figures, numbers)
        stated = {number for figure in self.figures for number, _ in self.readings(figure)}
        return all(n in stated or any(is_same_number(n, other) for other in stated) for n in numbers)

    @cached_property
    def figures(self) -> list[Figure]:
        """The figures in the span. Where digits may be one figure or several, these are all of them."""
        may_split = self.in_row or not self.tabular
        found = (each for figure in self._all_figures for each in (figure, *figure.parts * may_split))
        return [figure for figure in found if self._covers(figure.start, figure.end)]

    def powers(self, figure: Figure) -> Collection[int]:
        """The powers of ten that the text states for a figure: beside it, or else in its table."""
        if figure.in_date or figure.ordinal:
            return ()
        if figure.power:
            return (figure.power,)
        later = next((other for other in self._all_figures if other.start >= figure.end), None)
        if later and later.power and _RANGE.fullmatch(self.flat, figure.reach[1], later.reach[0]):
            is_year = figure.written.isdigit() and not figure.currency and 1900 <= figure.amount <= 2100
            if not is_year and later.amount / 100 < figure.amount < later.amount * 100:
                return (later.power,)
        return self.scales

    def readings(self, figure: Figure) -> list[tuple[Decimal, int]]:
        """Each number that a figure strictly states, with the power of ten by which it was scaled."""
        if figure.fragment:
            return []
        signs = signs_of(figure, self.text, tabular=self.tabular)
        sizes = [(figure.amount.scaleb(power, EXACT), power) for power in (0, *self.powers(figure))]
        return [(size if sign > 0 else size.copy_negate(), power) for size, power in sizes for sign in signs]

    @property
    def cuts_a_word(self) -> bool:
        """Whether either end of the span lies inside a word or a figure."""
        start = self.start + (self.flat[self.start : self.start + 1] == " ")
        return any(
            edge in self._within_figures or _INSIDE.match(self.flat, edge) for edge in (start, self.end)
        )

    @cached_property
    def _all_figures(self) -> list[Figure]:
        return list(find_figures(self.text))

    @cached_property
    def _within_figures(self) -> set[int]:
        """The positions that would cut a figure, or part it from its minus sign."""
        places: set[int] = set()
        for figure in self._all_figures:
            inside = set(range((figure.reach[0] if figure.sign == "-" else figure.start) + 1, figure.end))
            places |= inside - {edge for part in figure.parts for edge in (part.start, part.end)}
        return places

    def _covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end

    def _spells(self, item: str | date | time) -> bool:
        if isinstance(item, str):
            # JSON has no dates, so a model gives one as ISO text.
            return self._has_phrase(item) or ((moment := parse_iso(item)) is not None and self.states(moment))
        places = find_date(item, self.flat) if isinstance(item, date) else find_time(item, self.flat)
        return any(self._covers(*place.span()) for place in places)

    def _has_phrase(self, phrase: str) -> bool:
        if self.has_exactly(phrase):
            return True
        pieces = (self.text[: self.start], self.text[: self.end], self.text)
        for hyphen in ("", "-") if "\n" in self.text else ():
            before, through, whole = (unwrapped(piece, hyphen) for piece in pieces)
            if Passage(whole, len(before), len(through)).has_exactly(phrase):
                return True
        return False

    def has_exactly(self, phrase: str) -> bool:
        """Is the phrase there, with no word taken as broken over a line end?"""
        flat = self.flat
        start = flat.find(phrase, self.start, self.end) if phrase else -1
        cuts = self._within_figures if start >= 0 and any(map(str.isdigit, phrase)) else ()
        while start >= 0:
            if not any(edge in cuts or _INSIDE.match(flat, edge) for edge in (start, start + len(phrase))):
                return True
            start = flat.find(phrase, start + 1, self.end)
        return False


def is_same_number(first: Decimal, second: Decimal) -> bool:
    """Whether two numbers differ by no more than a float's last digit, as 4.1 * 1e6 and 4,100,000 do."""
    if first == second or abs(first.adjusted() - second.adjusted()) > 1:
        return first == second
    return EXACT.subtract(first, second).copy_abs() <= EXACT.multiply(second.copy_abs(), _FLOAT_NOISE) < 1


def span_is_value(value: object, text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is that value and no other: the same words, its one figure, or its date."""
    if isinstance(value, Enum):
        value = value.value
    quoted, passage = text[start:end], Passage.at(text, start, end)
    if isinstance(value, date):
        return _is_moment(value, quoted, passage)
    if (number := as_number(value)) is not None:
        return _is_figure(number, passage) or _is_figure(number, passage.joined())
    words = str(value)
    if same_words(normalise(quoted, fold_case=False), normalise(words, fold_case=False)):
        return not words.strip() or not passage.cuts_a_word
    moment = parse_iso(words.lower())
    return moment is not None and _is_moment(moment, quoted, passage)


def _is_figure(number: Decimal, passage: Passage) -> bool:
    figures = [figure for figure in passage.figures if not figure.fragment]
    in_digits = [figure for figure in figures if not figure.written[0].isalpha()] or figures
    if not in_digits:
        return False
    widest = max(in_digits, key=lambda figure: figure.end - figure.start)
    alone = all(widest.start <= figure.start and figure.end <= widest.end for figure in in_digits)
    return alone and any(is_same_number(number, stated) for stated, _ in passage.readings(widest))


def _is_moment(value: date, quoted: str, passage: Passage) -> bool:
    written = parse_iso(normalise(quoted))
    if isinstance(value, datetime):
        if isinstance(written, datetime):
            return written == value and not passage.cuts_a_word
        has_time = re.search(r"\d:\d\d|\d\s?[ap]\.?m\b", quoted, re.IGNORECASE)
        return value.tzinfo is None and passage.states([value.date(), value.time()] if has_time else value)
    if value in read_dates(quoted):
        return not passage.cuts_a_word
    return passage.states(value)


def items_of(value: object) -> Iterator[Decimal | str | date | time]:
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
