"""The amounts that a model had before it, and the figures in its words that are none of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal

from tracecore.support.textmatch import EXACT, Figure, Passage, as_number, is_same_number, signs_of

from ..documents.scales import PERCENT

#: Whole numbers below this are counts, which a formula may use freely.
SMALL = 13
# A small number that is a label or a length of time, and no amount: "1. ", "step 2", "over 3 years".
_LABEL_BEFORE = re.compile(
    r"(?:\b(?:step|note|item|page|table|row|column|section|figure|top|tier|level|phase|option|part|no\.) "
    r"|[#\[])$"
)
# A number that is part of a name: "Note 14", "IFRS 16", "COVID-19", "10-K", "the 53 weeks".
_NAME_BEFORE = re.compile(r"\b(?:note|page|item|form|section|article|clause|ifrs|ias|asc|topic|iso) $")
_NAME_AFTER = re.compile(r"-[kqf]\b|(?<=5[23])[ -]weeks?\b")
_COUNTED = re.compile(r" (?:dollars|euros|pounds|units|shares|employees|people)\b")
# Accounts print these in brackets, and people speak of them without a sign.
_OUTGOING = re.compile(r"\b(?:expens|cost|charge|spen[dt]|paid|payment|impairment)[^.;\d]{0,40}$")
# Amounts in words that the matcher does not read.
_IN_WORDS = re.compile(
    r"\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[ -](?:one|two|three|four|five|six|seven|eight|nine)"
    r"|(?:thir|for|fif|six|seven|eigh|nine)ty|hundred|half a|quarter of a|a(?= [mb]illion))"
    r" (?:thousand|million|billion|trillion|per ?cent|dollars|euros|pounds)\b"
)
_SPAN_BEFORE = re.compile(r"\b(?:the|over|these|those|both|last|past|first|all|across) $")
_SPAN_AFTER = re.compile(r"[ -](?:fiscal )?(?:year|quarter|month|period)s?\b")


class Amounts:
    """A set of signed numbers, with the names (such as 1043 of `order:1043`) that may stand beside them."""

    def __init__(self) -> None:
        self.numbers: set[Decimal] = set()
        self.names: set[str] = set()
        #: Those of the numbers that are known to be in percent.
        self.percents: set[Decimal] = set()
        self._sizes: dict[int, list[Decimal]] = {}

    def add_value(self, value: object, scales: Collection[int] = ()) -> None:
        """Add every number in a value, in its parts and in its words; a number also at `scales`."""
        self._sizes.clear()
        pending, seen = [value], set()
        while pending:
            item = pending.pop()
            if (number := as_number(item)) is not None:
                self.numbers.update(number.scaleb(power, EXACT) for power in (0, *scales))
                if set(scales) == {PERCENT}:
                    self.percents.add(number)
            elif isinstance(item, str):
                self.add_text(item)
            elif id(item) not in seen and (parts := _parts(item)) is not None:
                seen.add(id(item))
                pending += parts
                if not is_dataclass(item):
                    self.names.add(str(len(item) if isinstance(item, Collection) else ""))

    def add_text(self, text: str) -> None:
        """Add what the figures of a text state."""
        if text:
            self.add_passage(Passage.of(text))
            self.add_name(text if len(text) < 200 and " " not in text else "")

    def add_passage(self, passage: Passage) -> None:
        """Add what the figures of a passage state."""
        self._sizes.clear()
        self.numbers.update(number for figure in passage.figures for number, _ in passage.readings(figure))

    def add_name(self, name: str) -> None:
        """Add the runs of digits in a key or an identifier."""
        self.names.update(re.findall(r"[0-9]+", name))

    def update(self, other: Amounts) -> None:
        """Add all that another set has."""
        self._sizes.clear()
        self.numbers |= other.numbers
        self.names |= other.names

    def has(self, size: Decimal) -> bool:
        """Whether some number has this size, whatever its sign."""
        return any(is_same_number(size, number.copy_abs()) for number in self.numbers)

    def explains(self, figure: Figure, passage: Passage) -> bool:
        """Whether a figure is a name, or some number rounds to it, with its sign and at its scale."""
        if figure.written in self.names and not (figure.currency or figure.sign):
            return True
        stated = tuple(passage.powers(figure))
        # "17.7%" may stand for 17.7 or for 0.177, but "4.2 million" does not stand for 4.2.
        scales = stated if stated and stated[0] > 0 else (0, *stated)
        signs = signs_of(figure, passage.text) if figure.amount else (1, -1)
        if not figure.sign and _OUTGOING.search(passage.text, max(0, figure.start - 60), figure.start):
            signs = (1, -1)
        if stated == (PERCENT,) and self.percents:
            return any(self._explains_percentage(figure, sign) for sign in signs)
        if any(figure.stated(self._sized(sign), scales) for sign in signs):
            return True
        singles = [part for part in figure.parts if not re.search("[ ,]", part.written)]
        return bool(singles) and all(self.explains(part, passage) for part in singles)

    def _explains_percentage(self, figure: Figure, sign: int) -> bool:
        """12.5 in percent is "12.5%", and neither "1,250%" nor "0.125%"."""
        fractions = {number.scaleb(PERCENT, EXACT) for number in self.percents} - self.percents
        pools = {0: self.numbers - fractions, PERCENT: self.numbers - self.percents}
        return any(figure.stated(_sizes(pool, sign), (scale,)) for scale, pool in pools.items())

    def _sized(self, sign: int) -> list[Decimal]:
        if sign not in self._sizes:
            self._sizes[sign] = _sizes(self.numbers, sign)
        return self._sizes[sign]


def _sizes(numbers: Collection[Decimal], sign: int) -> list[Decimal]:
    return sorted(number.copy_abs() for number in numbers if (number < 0) == (sign < 0))


def spelled_amounts(passage: Passage) -> list[str]:
    """The amounts that a passage writes in words that cannot be checked, such as "forty million"."""
    return _IN_WORDS.findall(passage.flat)


def unexplained(
    text: str, known: Amounts, *, ignore_below: float = 0, ignore_years: bool = True
) -> Iterator[Figure]:
    """The figures of a text that are not among the amounts known. Dates, ordinals and labels are none."""
    passage = Passage.of(text)
    for figure in checked_figures(passage, ignore_below, ignore_years):
        if not known.explains(figure, passage):
            yield figure


def checked_figures(passage: Passage, ignore_below: float, ignore_years: bool) -> Iterator[Figure]:
    """The figures of a passage that state an amount."""
    for figure in passage.figures:
        if figure.in_date or figure.ordinal or figure.is_part or figure.fragment:
            continue
        if figure.written[0].isalpha():
            if figure.power:  # "five million" and "five percent", but not "one of them"
                yield figure
        elif (
            figure.power
            or figure.sign
            or figure.currency
            or not figure.written[: figure.end - figure.start].isdigit()
        ):
            yield figure
        elif 1900 <= figure.amount <= 2100:
            if not ignore_years or _COUNTED.match(passage.text, figure.end):
                yield figure
        elif figure.amount >= ignore_below and not _is_label(figure, passage.text):
            yield figure


def _is_label(figure: Figure, text: str) -> bool:
    before, after = text[max(0, figure.start - 12) : figure.start], text[figure.end : figure.end + 24]
    if re.search(r"(?:19|20)\d\d[/-]$", before) and len(figure.written) == 2:  # the end of 2018/19
        return True
    is_hyphened = figure.amount < 100 and re.search(r"[a-z]-$", before)
    if is_hyphened or _NAME_BEFORE.search(before) or _NAME_AFTER.match(text, figure.end):
        return True
    if figure.amount >= SMALL:
        return False
    starts_item = re.search(r"(?:^|\n|[:;.] )\(?$", before) and re.match(r"[.)]\s\D", after)
    is_span = _SPAN_AFTER.match(after) and (after.startswith("-") or _SPAN_BEFORE.search(before))
    return bool(starts_item or is_span or _LABEL_BEFORE.search(before))


def _parts(value: object) -> list[object] | None:
    """What a structured value holds, its keys included."""
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in fields(value)]
    names = getattr(type(value), "model_fields", None)
    return [getattr(value, name) for name in names] if isinstance(names, dict) else None
