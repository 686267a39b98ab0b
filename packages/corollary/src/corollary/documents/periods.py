"""The years, quarters, months and spans of time that a text names."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from tracecore.support.textmatch import flatten, normalise


class Kind(Enum):
    """Periods of one kind exclude each other."""

    YEAR = "{}"
    HALF = "H{}"
    QUARTER = "Q{}"
    MONTH = "month {}"
    LENGTH = "{} months"


class Period(NamedTuple):
    """A year, a half or a quarter of one, a month, or a length in months."""

    kind: Kind
    number: int

    def __str__(self) -> str:
        return (
            _MONTHS[self.number - 1].title()
            if self.kind is Kind.MONTH
            else self.kind.value.format(self.number)
        )


_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_NUMBERS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "three": 3, "six": 6, "nine": 9, "twelve": 12}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS if name != "may") + "|sept"
_YEAR = re.compile(
    r"(?<![\d$£€])(?<!\d[.,](?=\d{3}\D))((?:19|20)\d\d)(?![.,]?\d\b(?<!\d{5})|\d|%)(?:[/-](\d\d)(?![\d/-]))?"
)
_SHORT_YEAR = re.compile(
    rf"(?:\b(?:fy|cy|f|q[1-4] ?fy|[1-4]q|[12]h) ?'?|(?<![\d\w])'|\b(?:q[1-4]|h[12])[ '-]|\b(?:{_MONTH}|may)-"
    r"|\b\d\d?/\d\d?/|\b\d\d?\.\d\d?\.)(\d\d)(?!\d)(?:/(\d\d)\b)?"
)
_OTHERS = {
    Kind.QUARTER: re.compile(
        r"\bq([1-4])(?!\d(?!\d))|\b([1-4])q|\b(first|second|third|fourth|[1-4])(?:\w\w)?[ -]quarter"
    ),
    Kind.HALF: re.compile(r"\bh([12])\b|\b([12])h(?:\d\d)?\b|\b(first|second)[ -]half"),
    Kind.LENGTH: re.compile(r"\b(three|six|nine|twelve|3|6|9|12)[ -]months?\b"),
}
# "May" is a month only beside a number, or alone.
_NAMED_MONTH = re.compile(
    rf"\b(?:{_MONTH})(?![a-z])|\bmay(?=[ -]\d)|(?:^|(?<=\d )|(?<=\bin )|(?<=\bfor ))may$"
)
_NUMBERED_MONTH = re.compile(r"\b(?:19|20)\d\d-(0[1-9]|1[0-2])\b")


@lru_cache(maxsize=4096)
def periods_in(text: str) -> frozenset[Period]:
    """The periods that a text names. `2018/19` names two years."""
    text = flatten(normalise(text)).replace("_", " ")
    found: set[Period] = set()
    for year, following in _YEAR.findall(text):
        found.add(Period(Kind.YEAR, int(year)))
        if following and int(following) == (int(year) + 1) % 100:
            found.add(Period(Kind.YEAR, int(year) + 1))
    for pair in _SHORT_YEAR.findall(text):
        found.update(Period(Kind.YEAR, int(two) + (2000 if int(two) < 70 else 1900)) for two in pair if two)
    for kind, pattern in _OTHERS.items():
        words = (match[match.lastindex or 0] for match in pattern.finditer(text))
        found.update(Period(kind, _NUMBERS.get(word) or int(word)) for word in words)
    short_names = [name[:3] for name in _MONTHS]
    found.update(Period(Kind.MONTH, short_names.index(name[:3]) + 1) for name in _NAMED_MONTH.findall(text))
    found.update(Period(Kind.MONTH, int(month)) for month in _NUMBERED_MONTH.findall(text))
    return frozenset(found)
