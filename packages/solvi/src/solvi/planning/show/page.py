"""The picture of a plan: one piece of HTML that loads nothing and runs no script."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...declare.pieces import total
from ...report.html import document
from ...report.tags import Html, isolated, tag
from ...support.wording import show
from ..problem import PINNED, SHAPE
from ..shapes import Grid, Order, Routes
from .charts import Point, cost_over_time, route_map
from .drawing import Drawing
from .record import Shown, amount_text, layout_of, text_of

MAX_LISTED = 200
DEAREST = 4  # pieces named for each rule


@dataclass
class Page:
    """A plan, and what a run adds to it. `nearest` says that the plan shown is only the least illegal one."""

    record: Shown
    nearest: bool = False
    facts: dict[str, str] = field(default_factory=dict)
    note: str = ""
    alerts: list[str] = field(default_factory=list)
    history: Sequence[tuple[float, Any]] = ()
    seconds: float = 0.0

    @property
    def verdict(self) -> str:
        """Whether there is a plan, and whether it is legal."""
        if self.nearest or self.record.plan is None:
            return "No legal plan"
        return "Illegal plan" if self.record.broken else "Legal plan"

    def whole(self, title: str | None, points: Any, depot: Point | None) -> str:
        """A page of its own."""
        return document(
            title or self.verdict, "body { margin: 0 }", self.fragment(title, points, depot, "whole")
        )

    def fragment(
        self, title: str | None = None, points: Any = None, depot: Any = None, kind: str = ""
    ) -> Html:
        """An element with its own styles, which touch nothing around it, as a notebook needs."""
        record = self.record
        sections = [
            _section("The nearest plan" if self.nearest else "Plan", *self._plan(points, depot)),
            _section("What it breaks", *_listing(["Check", "Where", "Why"], self._broken())),
            _section("Changes from the earlier plan", *_listing(["Where", "Was", "Now"], self._changes())),
        ]
        over_time = [cost_over_time(self.history, self.seconds)] if len(self.history) > 1 else []
        pair = [_section("Costs by rule", *self._costs()), _section("Cost over time", *over_time)]
        status = "good" if self.verdict == "Legal plan" else "bad"
        facts = {"Status": self.verdict} if title else {}
        if record.cost is not None and (record.costs or record.change_cost) and not self.nearest:
            facts["Cost"] = amount_text(record.cost)
        if record.broken:
            facts["Broken pieces"] = f"{len(record.broken):,}"
        if record.start is not None and record.plan is not None:
            facts["Changes"] = f"{len(record.changes):,}"
        listed = (tag("div", tag("dt", name), tag("dd", text)) for name, text in (facts | self.facts).items())
        header = tag("header", isolated("h1", title or self.verdict), tag("dl", *listed), class_=status)
        alerts = [tag("p", isolated("span", alert), class_="alert") for alert in self.alerts]
        note = [tag("p", self.note, class_="note")] * bool(self.note)
        body = tag("div", header, *note, *alerts, *sections, tag("div", *pair, class_="pair"), class_="sheet")
        style = tag("style", Html(Path(__file__).with_name("style.css").read_text("utf-8")))
        # A notebook would otherwise typeset whatever stands between two dollar signs.
        return tag("div", style, body, class_=f"solvi-plan tex2jax_ignore mathjax_ignore {kind}")

    def _plan(self, points: Any, depot: Point | None) -> list[Html]:
        record = self.record
        if record.plan is None:
            return []
        try:
            shape = layout_of(record)
        except TypeError:
            return [isolated("p", show(record.plan))]
        if points is not None and record.shape is shape and not isinstance(shape, Routes | Order):
            raise ValueError("points draws Routes or an Order on a map, and this plan is neither")
        routes = {None: record.plan} if isinstance(shape, Order) else record.plan
        return [*([] if points is None else [route_map(routes, points, depot)]), Drawing(record).draw()]

    def _piece(self, part: str, label: Any) -> str:
        """A piece by the name that people know it by, which for a column is its heading."""
        shape = self.record.shape
        if isinstance(shape, Grid) and self.record.views.get(part) in ("columns", "counts"):
            return text_of(shape.columns[label] if label in range(len(shape.columns)) else label)
        return self._place(label) if part in (SHAPE, PINNED) else text_of(label)

    def _place(self, place: Any) -> str:
        shape = self.record.shape
        if (
            isinstance(shape, Grid)
            and place not in shape.rows
            and isinstance(place, tuple)
            and len(place) == 2
        ):
            row, column = place
            return text_of((row, shape.columns[column] if column in range(len(shape.columns)) else column))
        return text_of(place)

    def _broken(self) -> list[list[str]]:
        return [
            [check, "the whole plan" if label is None else self._piece(check, label), "; ".join(reasons)]
            for check, label, reasons in self.record.broken
        ]

    def _changes(self) -> list[list[str]]:
        def side(value: Any) -> str:
            ordered = isinstance(self.record.shape, Order)
            return "(none)" if value is None else f"no. {value + 1}" if ordered else text_of(value)

        return [[self._place(where), side(old), side(new)] for where, old, new in self.record.changes]

    def _costs(self) -> list[Html]:
        record, rules = self.record, []
        for name, amounts in record.costs.items():
            dearest = sorted((p for p in amounts.items() if p[0] is not None), key=lambda p: -abs(p[1]))
            pieces = [f"{self._piece(name, label)} ({amount_text(n)})" for label, n in dearest[:DEAREST]]
            more = [f"{len(dearest) - DEAREST:,} more"] * (len(dearest) > DEAREST)
            rules.append((name, total(amounts.values()), " · ".join(pieces + more)))
        if record.changes and record.change_cost:
            each = f"{len(record.changes):,} at {amount_text(record.change_cost)} each"
            rules.append(("changes", record.change_cost * len(record.changes), each))
        most = max((abs(float(amount)) for _, amount, _ in rules), default=0) or 1
        return [
            tag(
                "div",
                isolated("code", name),
                tag("b", amount_text(amount)),
                tag("i", style=f"width:{abs(float(amount)) / most:.1%}"),
                tag("span", isolated("span", pieces), class_="note"),
                class_="rule",
            )
            for name, amount, pieces in sorted(rules, key=lambda rule: -abs(float(rule[1])))
            if record.plan is not None
        ]


def _section(title: str, *parts: Html) -> Html:
    return tag("section", tag("h2", title), *parts) if parts else Html("")


def _listing(header: list[str], rows: list[list[str]]) -> list[Html]:
    def line(name: str, cells: Iterable[str]) -> Html:
        return tag("tr", *(isolated(name, cell) for cell in cells))

    body = tag("tbody", *(line("td", row) for row in rows[:MAX_LISTED]))
    more = [tag("p", f"and {len(rows) - MAX_LISTED:,} more", class_="note")] * (len(rows) > MAX_LISTED)
    return [tag("table", tag("thead", line("th", header)), body, class_="list"), *more] if rows else []
