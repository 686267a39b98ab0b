"""A report as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

from pathlib import Path

from .blocks import Cell, Code, Outline, Section, Share, Status, Table
from .chart import to_figure
from .tags import Html, isolated, tag

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def to_html(report: Outline) -> str:
    """The report, with all of its text escaped."""
    facts = (tag("div", tag("dt", label), tag("dd", _inline(fact))) for label, fact in report.facts.items())
    main = tag(
        "main",
        tag("header", tag("h1", report.title), tag("dl", *facts)),
        *(tag("p", alert, class_="alert") for alert in report.alerts),
        *map(_section, report.sections),
    )
    return document(report.title, Path(__file__).with_name("style.css").read_text("utf-8"), main)


def document(title: str, style: str, content: Html) -> str:
    """A whole page, whose policy keeps a browser from loading or running anything."""
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", title),
        tag("style", Html(style)),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', content), lang='en')}\n"


def _section(section: Section) -> Html:
    parts = [isolated("h2", section.title)]
    if section.note:
        parts.append(tag("p", section.note, class_="note"))
    if section.chart:
        parts.append(to_figure(section.chart))
    return tag("section", *parts, *map(_table, section.tables), class_="counts" if section.chart else "plain")


def _table(table: Table) -> Html:
    kinds = ["number" if table.is_numeric(column) else "text" for column in range(len(table.header))]

    def row(name: str, cells: list[Cell] | list[str]) -> Html:
        # On a phone a row is stacked, and each cell then shows its own label.
        labelled = zip(cells, kinds, table.header, strict=True)
        return tag("tr", *(tag(name, _inline(c), class_=k, data_label=label) for c, k, label in labelled))

    body = tag("tbody", *(row("td", cells) for cells in table.rows))
    return tag("div", tag("table", tag("thead", row("th", table.header)), body), class_="scroll")


def _inline(cell: Cell) -> str:
    if isinstance(cell, Code):
        return isolated("code", cell)
    if isinstance(cell, Status):
        return tag("span", cell, class_="status", data_status=cell)
    if isinstance(cell, Share):
        return tag("span", str(cell), class_="share", style=f"--share:{cell:.1%}")
    return f"{cell:,}" if isinstance(cell, int) else isolated("span", cell)
