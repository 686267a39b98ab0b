"""Dates as people type them, for the facts that are annotated as dates.

pydantic reads only the ISO spelling. Where it rejects a text that should be a date, that text is
rewritten the ISO way and validated again, at any depth of a list, a dict or a model.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datetime import date

_UNREAD = (
    *("date_parsing", "date_from_datetime_parsing", "date_from_datetime_inexact"),
    *("datetime_parsing", "datetime_from_date_parsing"),
)  # the types of pydantic's errors
_LONGEST = 80  # characters; no longer text is only a date
_CLOCK = r"(?i),? (?:at )?(\d\d?)(:\d\d(?::\d\d)?)(?: ?([ap])\.?m\.?)?$"


class AmbiguousDate(ValueError):
    """A text can be read as more than one date. `place` is the path to it, as pydantic writes one."""

    place: tuple[str | int, ...] = ()


def respelled(value: Any, error: Exception) -> Any:
    """A copy of `value` in which the dates that `error` is about are written the ISO way, or else None."""
    fixed, copies = [value], set[int]()
    changed = False
    for problem in error.errors() if hasattr(error, "errors") else ():
        text = problem["input"]
        try:
            if problem["type"] in _UNREAD and isinstance(text, str) and (iso := _iso(text)) and iso != text:
                changed |= _replace(fixed, (0, *problem["loc"]), text, iso, copies)
        except AmbiguousDate as ambiguous:
            ambiguous.place = problem["loc"]
            raise
    return fixed[0] if changed else None


def _iso(text: str) -> str | None:
    from tracecore.support.textmatch import read_dates  # its patterns are slow to compile

    if len(text) > _LONGEST:
        return None
    day, clock = text.strip(), ""
    if found := re.search(_CLOCK, day):
        hour = int(found[1])
        if found[3]:
            if not 1 <= hour <= 12:
                return None
            hour = hour % 12 + 12 * (found[3].lower() == "p")
        day, clock = day[: found.start()], f"T{hour:02}{found[2]}"
    readings = read_dates(day)
    if re.fullmatch(r"\d\d([-/.])\d\d\1\d\d", day):  # a year of two digits may also come first
        readings = list(dict.fromkeys([*readings, *read_dates(f"20{day}")]))
    if len(readings) > 1:
        named, spelled = " or ".join(map(_in_words, readings)), " or ".join(map(str, readings))
        raise AmbiguousDate(f"{text!r} can be {named}; write {spelled}")
    return f"{readings[0]}{clock}" if readings else None


def _in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _replace(holder: Any, path: Sequence[Any], text: str, iso: str, copies: set[int]) -> bool:
    """Put `iso` where `path` leads to `text`. Each container on the way is copied, once."""
    # A path also names the members of unions, which lead nowhere and are passed over.
    for place, key in enumerate(path):
        if not (key in holder if isinstance(holder, dict) else type(key) is int and key < len(holder)):
            continue
        if tuple(path[place + 1 : place + 2]) == ("[key]",):
            items = [(iso if name == text else name, item) for name, item in holder.items()]
            if iso in holder:
                raise AmbiguousDate(f"{text!r} and another key are the same date, {iso}; keep one")
            holder.clear()
            holder.update(items)
            return True
        item = holder[key]
        if isinstance(item, str) and item == text:
            holder[key] = iso
            return True
        if not isinstance(item, Mapping | list | tuple | set | frozenset):
            return False
        if id(item) not in copies:
            item = holder[key] = dict(item) if isinstance(item, Mapping) else list(item)
            copies.add(id(item))
        holder = item
    return False
