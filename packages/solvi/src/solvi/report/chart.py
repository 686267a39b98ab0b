"""Answers over time as stacked bars. The bars are SVG; the labels are HTML, so they never shrink."""

from __future__ import annotations

from itertools import count
from math import ceil

from ..support.wording import ABSTAINED
from .blocks import Chart
from .tags import Html, tag
from .values import time_text

COLOURS = 7  # as many as the style sheet has; rarer answers share one more
GRID_LINES = 4
TIME_LABELS = 4
MIN_SLOTS = 12  # a few periods are centred, not stretched
DAY = 86_400


def to_figure(chart: Chart) -> Html:
    """The chart with its legend and axes."""
    series = _coloured(chart.series)
    totals = [sum(column) for column in zip(*chart.series.values(), strict=True)]
    step = _round_step(max(totals))
    top = ceil(max(totals) / step) * step
    slots = max(len(totals), MIN_SLOTS)
    margin = (slots - len(totals)) / 2
    times = [time_text(start, _pattern(chart.width)) for start in chart.starts]

    shapes = [tag("line", x1=0, x2=slots, y1=y, y2=y) for y in range(0, top + 1, step)]
    for period, when in enumerate(times):
        y = top
        for label, colour, counts in series:
            if n := counts[period]:
                y -= n
                hint = tag("title", f"{when}: {label}, {n:,} of {totals[period]:,}")
                x = f"{margin + period + 0.1:.1f}"
                shapes.append(tag("rect", hint, x=x, y=y, width=0.8, height=n, class_=colour))
    view = f"0 0 {slots} {top}"
    bars = tag(
        "svg", *shapes, viewBox=view, preserveAspectRatio="none", role="img", aria_label="Answers over time"
    )
    y_axis = (
        tag("span", f"{n:,}", class_="y", style=f"bottom:{n / top:.1%}") for n in range(0, top + 1, step)
    )
    every = ceil(slots / TIME_LABELS)
    x_axis = (
        tag("span", times[period], class_="x", style=f"left:{(margin + period + 0.5) / slots:.1%}")
        for period in range(min(every, len(times)) // 2, len(times), every)
    )
    legend = tag("ul", *(tag("li", label, class_=colour) for label, colour, _ in series))
    caption = tag("figcaption", f"Answers per {_span(chart.width)}, in UTC")
    return tag("figure", legend, tag("div", bars, *y_axis, *x_axis, class_="plot"), caption)


def _coloured(series: dict[str, list[int]]) -> list[tuple[str, str, list[int]]]:
    """Each series as (label, CSS class, counts): the commonest first, abstentions on top."""
    labels = sorted((label for label in series if label != ABSTAINED), key=lambda label: -sum(series[label]))
    coloured = [(label, f"c{n}", series[label]) for n, label in enumerate(labels[:COLOURS])]
    if rest := [series[label] for label in labels[COLOURS:]]:
        coloured.append((f"{len(rest)} more", "more", [sum(column) for column in zip(*rest, strict=True)]))
    if ABSTAINED in series:
        coloured.append((ABSTAINED, "none", series[ABSTAINED]))
    return coloured


def _round_step(highest: int) -> int:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step * GRID_LINES >= highest))


def _pattern(width: float) -> str:
    return "%Y-%m-%d" if width >= DAY else "%b %d %H:%M" if width >= 60 else "%H:%M:%S"


def _span(seconds: float) -> str:
    units = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60}
    unit, size = next(((u, size) for u, size in units.items() if seconds % size == 0), ("second", 1))
    return unit if seconds == size else f"{seconds / size:g} {unit}s"
