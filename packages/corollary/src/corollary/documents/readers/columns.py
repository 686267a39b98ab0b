"""Lining up cells that are known only by where they stand, as in a PDF or a table with spacer cells."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ..tables import is_figure
from .blocks import Grid, check_size

_PREFIX = re.compile(r"[A-Z]{0,3}[$€£¥₹]\(?|\(")
_SUFFIX = re.compile(r"\)|%|\) ?%|%\)")
_NIL = re.compile(r"[-–—]+")


class Span(NamedTuple):
    """A cell's text, and how far it reaches across its row."""

    start: float
    end: float
    text: str


def with_affixes(row: Sequence[Span]) -> list[Span]:
    """A row in which `$`, `)` and `%`, which typesetters give cells of their own, are with their figures."""
    joined: list[Span] = []
    for span in row:
        last = joined[-1].text if joined else ""
        is_prefixed = _PREFIX.fullmatch(last) and (is_figure(span.text) or _NIL.fullmatch(span.text))
        if is_prefixed or (_SUFFIX.fullmatch(span.text) and is_figure(last)):
            joined[-1] = Span(joined[-1].start, span.end, last + span.text)
        else:
            joined.append(span)
    return joined


def aligned(rows: Sequence[Sequence[Span]], *, exact: bool) -> Grid:
    """The grid of some rows. A cell over several columns is in each, unless it starts in the first.

    The rows with figures decide where the columns are. Positions that are not `exact` were measured on a
    page, where a header may stand a little to the side of its column.
    """
    body = [row for row in rows if any(is_figure(span.text) for span in row[1:])]
    columns = _Columns()
    columns.add([span for row in body or rows if len(row) > 1 for span in row])
    if exact or not columns.starts:
        columns.add([span for row in rows for span in row], widen=False)
    check_size(len(rows) * len(columns.starts))
    grid = []
    for row in rows:
        cells = [""] * len(columns.starts)
        for span, places in zip(row, columns.places(row, exact), strict=True):
            for place in places[:1] if places[0] == 0 else places:
                cells[place] = f"{cells[place]}  {span.text}".lstrip()
        grid.append(cells)
    return grid


class _Columns:
    """Intervals that do not overlap, in order."""

    def __init__(self) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []

    def add(self, spans: list[Span], *, widen: bool = True) -> None:
        # Narrow cells come first, so that one which spans two columns does not make them one.
        for span in sorted(spans, key=lambda each: each.end - each.start):
            under = self._under(span)
            if not under:
                self.starts.insert(under.start, span.start)
                self.ends.insert(under.start, span.end)
            elif len(under) == 1 and widen:
                self.starts[under.start] = min(self.starts[under.start], span.start)
                self.ends[under.start] = max(self.ends[under.start], span.end)

    def places(self, row: Sequence[Span], exact: bool) -> list[range]:
        found, count = [self._under(span) for span in row], len(self.starts)
        is_full = len(row) == count or (len(row) == count - 1 > 1 and row[0].start > self.ends[0])
        if is_full and not exact:
            return [range(at, at + 1) for at in range(count - len(row), count)]
        return [under or self._nearest(span, under.start) for span, under in zip(row, found, strict=True)]

    def _under(self, span: Span) -> range:
        first = bisect_right(self.ends, span.start)
        return range(first, max(first, bisect_left(self.starts, span.end)))

    def _nearest(self, span: Span, after: int) -> range:
        if after in (0, len(self.starts)):
            return range(max(0, after - 1), max(1, after))
        left, right = span.start - self.ends[after - 1], self.starts[after] - span.end
        if after > 1 and max(left, right) < 3 * min(left, right):  # centred over the two
            return range(after - 1, after + 1)
        return range(after - 1, after) if left < right else range(after, after + 1)
