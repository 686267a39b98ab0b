"""The plan itself in HTML: a coloured table for a Grid or a timetable, and rows of tiles for the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from ...declare.pieces import total
from ...report.tags import Html, isolated, tag
from ..problem import PINNED, SHAPE
from ..shapes import Assign, Grid, Routes
from .record import Shown, amount_text, layout_of, text_of
from .table import left_out, values_of

MAX_DRAWN = 50_000  # cells or items; a browser grows slow beyond that
_BLANKS = ("", "-", ".", "off", "free", "none")  # drawn without colour, so that the work stands out
_HUES = (212, 42, 268, 145, 320, 182, 22, 80)  # no red, which marks what is broken
_UPRIGHT = ("columns", "counts")


def hue(number: int) -> str:
    """The style of the nth colour. After the chosen hues, steps of the golden angle keep neighbours apart."""
    return f"--hue:{_HUES[number] if number < len(_HUES) else 25 + number * 137.508 % 305:.0f}"


class Drawing:
    """Draws one plan, with its broken pieces, changes and pins marked."""

    def __init__(self, record: Shown) -> None:
        self.record, self.plan, self.shape = record, record.plan, layout_of(record)
        self.earlier = {change.where: change.old for change in record.changes}
        self.pinned = set(record.pinned)
        self.rows: dict[Any, list[str]] = {}
        self.columns: dict[Any, list[str]] = {}
        self.places: dict[Any, list[str]] = {item: ["in a broken group"] for item in record.involved}
        for check, label, reasons in record.broken:
            view, why = record.views.get(check), ": ".join([check, *reasons[:1]])
            if check in (SHAPE, PINNED):
                self.places.setdefault(label, []).append(why)
            elif view == "rows" or view in _UPRIGHT:
                (self.rows if view == "rows" else self.columns).setdefault(label, []).append(why)
        self._hues: dict[str, str] = {}
        self._room, self.cut = MAX_DRAWN, False

    def draw(self) -> Html:
        """The plan, and a key to its marks."""
        if isinstance(self.shape, Grid):
            body = self._grid(self.shape)
        elif isinstance(self.shape, Routes):
            body = self._routes()
        elif isinstance(self.shape, Assign):
            body = self._assign(self.shape)
        else:
            body = self._order()
        marks = {
            "broken": self.rows or self.columns or self.places,
            "changed": self.earlier,
            "pinned": self.pinned,
        }
        key = [tag("li", tag("i", class_=f"mark {name}"), name) for name, used in marks.items() if used]
        note = [tag("p", f"Only the first {MAX_DRAWN:,} are drawn; the CSV has all.", class_="note")]
        return tag("div", body, *[tag("ul", *key, class_="key")] * bool(key), *note * self.cut)

    def _few(self, things: Iterable[Any]) -> Iterator[Any]:
        for thing in things:
            if self._room <= 0:
                self.cut = True
                return
            self._room -= 1
            yield thing

    def _colour(self, value: Any) -> str:
        text = text_of(value)
        return "--tint:0%" if text.lower() in _BLANKS else self._hues.setdefault(text, hue(len(self._hues)))

    def _tile(self, name: str, text: str, style: str, place: Any, was: str | None, *faults: str) -> Html:
        """One cell or item. `was` is what it had in the earlier plan, if that differs."""
        pinned = False
        with suppress(TypeError):  # a plan that was reviewed without a shape may hold anything
            faults, pinned = (*faults, *self.places.get(place, ())), place in self.pinned
        marks = {"broken": faults, "changed": was is not None, "pinned": pinned}
        earlier = [] if was is None else [isolated("s", was or "new")]
        classes = " ".join(["tile", *(mark for mark, on in marks.items() if on)])
        hint = {"title": "; ".join(faults)} if faults else {}
        return tag(name, isolated("span", text), *earlier, class_=classes, style=style, **hint)

    def _was(self, place: Any) -> str | None:
        return text_of(self.earlier[place]) if place in self.earlier else None

    def _heading(self, name: str, label: Any, faults: list[str], **more: str) -> Html:
        marked = {"class_": "broken", "title": "; ".join(faults)} if faults else {}
        return tag(name, isolated("span", text_of(label)), **marked, **more)

    def _costs(self, *views: str) -> dict[Any, str]:
        """What each piece of these views costs, over all rules."""
        amounts: dict[Any, list[Any]] = {}
        for name, by_label in self.record.costs.items():
            for label, amount in by_label.items() if self.record.views.get(name) in views else ():
                amounts.setdefault(label, []).append(amount)
        return {label: amount_text(total(each)) for label, each in amounts.items()}

    def _grid(self, shape: Grid) -> Html:
        for value in islice(values_of(shape), MAX_DRAWN):  # so that two plans of one shape share colours
            self._colour(value)
        across, down = self._costs("rows"), self._costs(*_UPRIGHT)
        headings = [
            self._heading("th", label, self.columns.get(at, []), scope="col")
            for at, label in enumerate(shape.columns[:MAX_DRAWN])
        ]
        lines = []
        for row in self._few({**dict.fromkeys(shape.rows), **self.plan}):
            values, faults = self.plan.get(row, ()), self.rows.get(row, []) + self.places.get(row, [])
            cells = [
                self._tile("td", text_of(v), self._colour(v), (row, at), self._was((row, at)))
                for at, v in enumerate(self._few(values))
            ]
            cells += [tag("td")] * (len(headings) - len(cells))
            cost = [tag("td", across.get(row, ""), class_="amount")] * bool(across)
            name = self._heading("th", row, faults, scope="row")
            lines.append(tag("tr", name, *cells, *cost, class_="faulty" * bool(faults)))
        if down:
            amounts = (tag("td", down.get(at, ""), class_="amount") for at in range(len(headings)))
            lines.append(tag("tr", tag("th", "cost", scope="row", class_="amount"), *amounts))
        return _table([*headings, *[tag("th", "cost", class_="amount")] * bool(across)], lines, "grid")

    def _lane(self, label: Any, tiles: list[Html], faults: list[str], cost: str = "") -> Html:
        stops = tag("div", *tiles or [tag("span", "empty", class_="note")], class_="tiles")
        amount = tag("div", cost and f"cost {cost}", class_="amount")
        return tag(
            "div", self._heading("b", label, faults), stops, amount, class_="lane" + " faulty" * bool(faults)
        )

    def _routes(self) -> Html:
        costs, lanes = self._costs("rows"), []

        def tiles(items: Iterable[Any], style: str) -> list[Html]:
            return [self._tile("span", text_of(i), style, i, self._was(i)) for i in self._few(items)]

        for number, (vehicle, route) in enumerate(self._few(self.plan.items())):
            faults = self.rows.get(vehicle, [])
            lanes.append(self._lane(vehicle, tiles(route, hue(number)), faults, costs.get(vehicle, "")))
        rest = left_out(self.shape, self.plan)
        extra = [self._lane("left out", tiles(rest, "--tint:0%"), [])] * bool(rest)
        return tag("div", tag("div", *lanes, class_="routes"), *extra)

    def _order(self) -> Html:
        moved = {new: "" if old is None else f"no. {old + 1}" for _, old, new in self.record.changes}
        for item in getattr(self.record.shape, "items", ())[:MAX_DRAWN]:
            self._colour(item)
        tiles = (
            self._tile("li", text_of(item), self._colour(item), item, moved.get(at))
            for at, item in enumerate(self._few(self.plan))
        )
        return tag("ol", *tiles, class_="tiles order")

    def _assign(self, shape: Assign) -> Html:
        values = values_of(shape) if shape is self.record.shape else []
        items: dict[Any, list[Any]] = {}
        for item, value in self._few(self.plan.items()):
            items.setdefault(value if _hashable(value) else text_of(value), []).append(item)

        def tiles(value: Any, by_value: bool) -> list[Html]:
            found = []
            for item in items.get(value, ()):
                family = value if by_value else item[0] if isinstance(item, tuple) and item else item
                faults = self.rows.get(item, [])
                found.append(
                    self._tile("span", text_of(item), self._colour(family), item, self._was(item), *faults)
                )
            return found

        known = list(dict.fromkeys([*values, *items]))
        if known and all(isinstance(value, tuple) and len(value) == 2 for value in known):
            down, across = (_sorted(dict.fromkeys(part)) for part in zip(*known, strict=True))
            if len(down) * len(across) <= MAX_DRAWN:
                lines = [
                    tag(
                        "tr",
                        self._heading("th", row, [], scope="row"),
                        *(tag("td", *tiles((row, column), False)) for column in across),
                    )
                    for row in down
                ]
                return _table([self._heading("th", c, [], scope="col") for c in across], lines, "grid slots")
        lanes = [self._lane(value, tiles(value, True), []) for value in known if value in items]
        missing = [
            self._tile("span", text_of(i), "--tint:0%", i, None) for i in shape.items if i not in self.plan
        ]
        return tag("div", *lanes, *[self._lane("missing", missing[:MAX_DRAWN], [])] * bool(missing))


def _table(headings: list[Html], lines: list[Html], kind: str) -> Html:
    head = tag("thead", tag("tr", tag("th", class_="corner"), *headings))
    return tag("div", tag("table", head, tag("tbody", *lines), class_=kind), class_="scroll", tabindex=0)


def _hashable(value: Any) -> bool:
    try:
        return hash(value) is not None
    except TypeError:
        return False


def _sorted(labels: Mapping[Any, None]) -> list[Any]:
    """Numbers in order. Other labels, such as the names of days, keep the order that the shape gave them."""
    return sorted(labels) if all(isinstance(label, int | float) for label in labels) else list(labels)
