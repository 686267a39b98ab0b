"""What a report is made of. All text in these is plain: each format escapes it its own way."""

from __future__ import annotations

from typing import NamedTuple


class Code(str):
    """A name, id or value, as opposed to prose."""


class Status(str):
    """A word such as "ok", "forced" or "abstain", which a format may colour."""


class Share(float):
    """A part of a whole, from 0 to 1."""

    def __str__(self) -> str:
        return "<0.1%" if 0 < self < 0.0005 else f"{self:.1%}"


Cell = str | int | Share


class Table(NamedTuple):
    """Rows under a header."""

    header: list[str]
    rows: list[list[Cell]]

    def is_numeric(self, column: int) -> bool:
        """Does this column hold numbers?"""
        return not isinstance(self.rows[0][column], str)


class Chart(NamedTuple):
    """Counts of each answer in periods of `width` seconds, which begin at `starts`."""

    starts: list[float]
    width: float
    series: dict[str, list[int]]


class Section(NamedTuple):
    """A heading over tables, none of them empty."""

    title: str
    tables: list[Table]
    note: str = ""
    chart: Chart | None = None


class Outline(NamedTuple):
    """A whole report: a title, labelled facts, what the reader must not miss, and sections."""

    title: str
    facts: dict[str, str]
    alerts: list[str]
    sections: list[Section]
