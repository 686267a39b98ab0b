"""Is a value what the text it was quoted from says?"""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any

_NUMBER = re.compile(
    r"(?:(?<!\w)-[$€£]?)?(?:\d{1,3}(?:[, ']\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?"
)
_DATE_FORMS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y", "%Y%m%d")


def is_grounded(value: Any, text: str, start: int, end: int) -> bool:
    """Text must equal `text[start:end]` up to whitespace; a number or date must be the one written there."""
    quoted = " ".join(text[start:end].split())
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, date):
        return value in _dates(quoted, isinstance(value, datetime))
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        # A quote that cuts a figure, such as the 5 of "15", does not state that figure.
        cut = (text[start - 1 : start + 1] if start else "", text[end - 1 : end + 1] if end else "")
        return not any(len(pair) == 2 and pair.isdigit() for pair in cut) and _states(quoted, value)
    return " ".join(str(value).split()) == quoted


def _states(quoted: str, value: int | float | Decimal) -> bool:
    found = _NUMBER.findall(unicodedata.normalize("NFKC", quoted).replace("−", "-"))
    if len(found) != 1:
        return False
    written = Decimal(re.sub(r"[, '$€£]", "", found[0]))
    return Decimal(str(value)) in ((written, written.scaleb(-2)) if "%" in quoted else (written,))


def _dates(quoted: str, with_time: bool) -> list[date]:
    """Every reading of the text as a date: 03/04/2026 has two."""
    found: list[date] = []
    with suppress(ValueError):
        moment = datetime.fromisoformat(quoted.replace("Z", "+00:00"))
        found.append(moment if with_time else moment.date())
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", quoted)))
    for form in _DATE_FORMS:
        with suppress(ValueError):
            moment = datetime.strptime(words, f"{form} %H %M" if with_time else form)
            found.append(moment if with_time else moment.date())
    return found
