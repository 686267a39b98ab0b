"""Values as the cells of a spreadsheet: written so that they survive it, and recognised when they return."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable
from datetime import date, time
from decimal import Decimal
from enum import Enum
from numbers import Number
from typing import Any

from ...support.wording import choices
from .record import text_of

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# A spreadsheet would run these as formulas, or turn them into numbers and dates: 007, 9-17, 1e5, MAR1.
_MISREAD = re.compile(
    rf"""(?isx) ['\t\r\n].* | \s*[=+\-@＝＋－＠].* | \s*(?:true|false)\s*
    | (?=\D*\d) (?:[\d\s.,:/%$€£()+-] | (?<=\d)e(?=[\d+-]) | [ap]m\b | {_MONTH}\b | {_MONTH}(?=\d))+"""
)
# These it leaves alone, or gives back with the same meaning.
_SAFE = re.compile(r"-|0|[1-9]\d{0,10}|\d{4}-\d\d-\d\d")
_LONGEST_DATE = 40


def written(value: Any) -> str:
    """A value as a cell. Text that a spreadsheet would take for something else gets a leading apostrophe."""
    text = text_of(value)
    if isinstance(value, Number | date | time) and not isinstance(value, Enum):
        return text
    return f"'{text}" if _MISREAD.fullmatch(text) and not _SAFE.fullmatch(text) else text


def folded(text: str) -> str:
    """Text without the differences that typing brings: letter case, spacing and the form of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def meanings(text: str) -> list[Hashable]:
    """What a cell may stand for, in forms that are equal however a spreadsheet has spelled them."""
    from tracecore.support.textmatch import read_dates  # its patterns are slow to compile

    text = folded(text).removeprefix("'")
    if re.fullmatch(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]\d\d?)?", text):
        return [Decimal(text.replace(",", "."))]
    day, clock = text, ""
    if found := re.search(r"(?:^|[ t])(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])m)?$", text):
        hour = int(found[1]) % 12 + 12 * (found[4] == "p") if found[4] else int(found[1])
        day, clock = text[: found.start()], f"{hour}:{found[2]}:{found[3] or '00'}"
        if not day:
            return [clock]
    dates = read_dates(day) if len(day) <= _LONGEST_DATE and re.search(r"\d", day) else []
    return [(each, clock or "0:00:00") for each in dates] or [text]


class Known:
    """The rows, items or values of a shape, to be found by the cells that they were written as."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._exact: dict[str, list[Any]] = {}
        for _, value in dict.fromkeys((type(value), value) for value in values):
            self._exact.setdefault(written(value), []).append(value)
        self._loose: dict[Hashable, list[Any]] = {}

    def matches(self, cell: str) -> list[Any]:
        """The values that a cell can stand for: those spelled just so, or else those that mean the same."""
        if cell not in self._exact:
            if not self._loose:
                for text, values in self._exact.items():
                    for meaning in meanings(text):
                        self._loose.setdefault(meaning, []).extend(values)
            found = (value for meaning in meanings(cell) for value in self._loose.get(meaning, ()))
            return list(dict.fromkeys(found))
        return self._exact[cell]

    def hint(self, cell: str) -> str:
        """What the user may have meant."""
        return choices(cell, list(self._exact))
