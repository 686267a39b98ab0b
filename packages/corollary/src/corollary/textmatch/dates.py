"""The usual spellings of dates and times of day, in normalised text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, time

from .normalise import LETTER

_MONTHS = (
    "jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?",
    "july?", "aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?",
)  # fmt: skip
_ANY_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_ANY_MONTH = r"(?:1[0-2]|0?[1-9])"
_ANY_NAME = "|".join(_MONTHS)
_ANY_YEAR = r"(?:1[5-9]|2[01])\d\d"
_ORDINAL = "(?:st|nd|rd|th)?"
_START = r"(?<!\d)(?<!\d[.:])"
_NO_OFFSET = r"(?<!\+)(?!(?<=:\d\d:\d\d-)\d\d:\d\d(?!:))"


def _month(names: str) -> str:
    return rf"(?<!{LETTER})(?:{names})(?!{LETTER})"


def _full_dates(year: str, short_year: str, month: str, names: str, day: str) -> str:
    """Return a pattern for a day, month and year in any usual order."""
    name, either_year = _month(names), f"(?:{year}|{short_year})"
    spellings = [
        *(f"{year}{mark}{month}{mark}{day}" for mark in ("-", "/", r"\.")),
        *(f"{day}{mark}{month}{mark}{either_year}" for mark in ("-", "/", r"\.")),
        rf"{day}\.\s{month}\.\s{year}",
        *(f"{month}{mark}{day}{mark}{either_year}" for mark in ("-", "/")),
        rf"{day}(?:{_ORDINAL}|\.)\s?(?:(?:day\s)?of\s)?{name}\.?,?\s?{year}",
        rf"{name}\.?\s(?:the\s)?{day}{_ORDINAL}(?:,\s?|\s){year}",
        rf"(?:{day}[-/]{name}|{name}[-/]{day})[-/]{either_year}",
        rf"{year}[\s/-]{name}[\s/-]{day}",
        rf"{year}\s?[年년]\s?{month}\s?[月월]\s?{day}",
    ]
    return rf"(?:{'|'.join(spellings)})(?!\d)"


#: Any whole date, or a time of day with its offset.
MOMENT = (
    _full_dates(_ANY_YEAR, r"\d\d", _ANY_MONTH, _ANY_NAME, _ANY_DAY)
    + r"|(?:(?<=\d)t)?(?:2[0-4]|[01]?\d):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?!\d)"
)

#: A date without its day or year. It is one only if no unit follows, as one does in "in March 5 million".
PARTIAL_DATE = "|".join(
    [
        rf"{_month(_ANY_NAME)}\.?\s(?:{_ANY_YEAR}|{_ANY_DAY}{_ORDINAL})",
        rf"{_ANY_DAY}{_ORDINAL}\s(?:of\s)?{_month(_ANY_NAME)}",
        rf"{_ANY_YEAR}[-/]\d\d",
        rf"{_ANY_MONTH}/{_ANY_YEAR}",
    ]
)


def find_date(value: date, text: str) -> Iterator[re.Match[str]]:
    """Find the places that spell a date. `03/04/2030` spells both 3 April and March 4."""
    spellings = _full_dates(
        f"{value.year:04}",
        f"{value.year % 100:02}",
        _padded(value.month),
        _MONTHS[value.month - 1],
        _padded(value.day),
    )
    return re.finditer(_START + spellings, text)


def find_time(value: time, text: str) -> Iterator[re.Match[str]]:
    """Find the places that spell a time of day, on either clock."""
    rest = f":{value:%M:%S}" if value.second else f":{value:%M}(?::00)?"
    short_rest = f"(?:{rest.replace(':', '[:.]', 1)})" + ("" if value.minute or value.second else "?")
    half = "p" if value.hour >= 12 else "a"
    long_clock = rf"{_padded(value.hour)}{rest}(?!:?\d|\s?[ap]\.?m\b)"
    short_clock = rf"{_padded(value.hour % 12 or 12)}{short_rest}\s?{half}\.?m\b"
    return re.finditer(f"{_START}{_NO_OFFSET}(?:{long_clock}|{short_clock})", text)


def _padded(number: int) -> str:
    return f"0?{number}" if number < 10 else str(number)
