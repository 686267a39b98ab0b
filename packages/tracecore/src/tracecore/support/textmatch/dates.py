"""The usual spellings of dates and times of day, in normalised text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time

from .normalise import LETTER, flatten, normalise

_MONTHS = (
    "jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?",
    "july?", "aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?",
)  # fmt: skip
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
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


def read_dates(text: str) -> list[date]:
    """Every reading of a whole text as a date: none, one, or two for `03/04/2030` (day first, then month).

    A year of two digits is read as `strptime` reads it. A weekday may come first, if it is the right one.
    """
    text = flatten(normalise(text)).rstrip(".")
    weekday = re.match(rf"({'|'.join(_WEEKDAYS)})[a-z]*\.?,? ", text)
    text = text[weekday.end() if weekday else 0 :].removeprefix("the ")
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:day )?of\b|\bthe\b|[年月日년월일]", " ", text)
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]} {text[4:6]} {text[6:]}"
    fields = re.findall(r"\d+|[^\W\d]+", text)
    if len(fields) != 3 or re.search(r"[^\w\s.,/-]|^\W", text.strip()):
        return []
    readings = (_date_of(*(fields[place] for place in order)) for order in _orders(fields))
    found = dict.fromkeys(day for day in readings if day is not None)
    return [day for day in found if not weekday or _WEEKDAYS[day.weekday()] == weekday[1]]


def _orders(fields: list[str]) -> list[tuple[int, int, int]]:
    """Where the year, the month and the day may stand among the three fields of a date."""
    return [(0, 1, 2)] if re.fullmatch(r"\d{4}", fields[0]) else [(2, 1, 0), (2, 0, 1)]


def _date_of(year: str, month: str, day: str) -> date | None:
    named = [str(number) for number, name in enumerate(_MONTHS, 1) if re.fullmatch(name, month)]
    digits = f"{year} {named[0] if named else month} {day}"
    if not re.fullmatch(r"\d\d(?:\d\d)? \d\d? \d\d?", digits):
        return None
    try:
        return datetime.strptime(digits, "%Y %m %d" if len(year) == 4 else "%y %m %d").date()
    except ValueError:
        return None


def parse_iso(text: str) -> date | None:
    """The date or datetime that a text in lower case consists of, if it is written the ISO way."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?:[t ]\d\d[\d:.+z-]*)?", text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.upper().replace("Z", "+00:00"))
            return moment if len(text) > len("2030-03-01") else moment.date()
    return None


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
