"""Reading a plan back from CSV. The shape says which value each cell's text stands for."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from ...support.wording import show
from ..shapes import Assign, Grid, Order, Routes, Shape
from .cells import Known, meanings, written
from .sheet import Path, Row, read_columns, read_sheet
from .table import ITEM, POSITION, ROW, VALUE, VEHICLE, Field, values_of

_NONE = object()


def read_plan(path: Path, shape: Shape) -> Any:
    """Read a plan from a CSV file that `to_csv` wrote, even after a spreadsheet has saved it again.

    Pass the result to `review`, or to `solve` as `start`. A row, column, vehicle or item that the shape no
    longer has is passed over with a warning. An unknown value raises a `ValueError` that names its line.
    """
    if isinstance(shape, Grid):
        return _grid(path, shape)
    if isinstance(shape, Assign):
        return _assign(path, shape)
    if isinstance(shape, Routes | Order):
        return _sequences(path, shape)
    hint = "; call it with the facts first" if callable(shape) else ""
    raise TypeError(f"the shape must be a Grid, Routes, Order or Assign, not {show(shape)}{hint}")


class Finder:
    """Finds a shape's rows, items or values by their cells."""

    def __init__(self, noun: str, values: Sequence[Any], split: bool = False) -> None:
        """With `split`, the parts of tuples stand in columns of their own."""
        self.noun, self.field = noun, Field.of(noun, values) if split else Field([noun])
        self._whole = {self.field.parts(value): value for value in values}
        parts = [self.field.parts(value) for value in values]
        self._parts = [Known(each[at] for each in parts) for at in range(len(self.field.names))]

    def matches(self, cells: Sequence[str]) -> list[Any]:
        """The values that these cells can stand for."""
        found = product(*(known.matches(cell) for known, cell in zip(self._parts, cells, strict=True)))
        return [
            parts[0] if len(parts) == 1 else self._whole[parts] for parts in found if parts in self._whole
        ]

    def find(self, row: Row, cells: Sequence[str], allowed: Iterable[Any] = ()) -> Any:
        """The one value, or `_NONE`. Among several, the `allowed` ones come first."""
        found = self.matches(cells)
        if len(found) > 1:
            found = [value for value in found if value in allowed] or found
        if len(found) > 1:
            options = " or ".join(map(show, found))
            raise ValueError(f"{row.place}: {_quoted(cells)} can be {options}; write it as the shape does")
        return found[0] if found else _NONE

    def key(self, row: Row, cells: Sequence[str]) -> Any:
        """A row, vehicle or item. One that the shape lacks may have been in an earlier shape."""
        if (found := self.find(row, cells)) is _NONE:
            warnings.warn(f"{self._unknown(row, cells)}, so it is passed over", stacklevel=4)
        return found

    def value(self, row: Row, cells: Sequence[str], allowed: Iterable[Any]) -> Any:
        """A value, or None for empty cells."""
        if (found := self.find(row, cells, allowed)) is not _NONE:
            return found
        if any(cells):
            hint = self._parts[0].hint(cells[0]) if len(cells) == 1 else "correct it"
            raise ValueError(f"{self._unknown(row, cells)}; {hint} (an empty cell is planned anew)")
        return None

    def _unknown(self, row: Row, cells: Sequence[str]) -> str:
        return f"{row.place}: the shape has no {self.noun} {_quoted(cells)}"


def _quoted(cells: Sequence[str]) -> str:
    return ", ".join(map(show, cells))


def _grid(path: Path, shape: Grid) -> dict[Any, tuple[Any, ...]]:
    headings = Known(map(written, shape.columns))
    header, rows = read_sheet(path, lambda cells: _headings_among(cells, headings, shape))
    columns = _columns(header, headings, shape)
    names, values = Finder("row", shape.rows), Finder(VALUE, values_of(shape))
    others = [at for at in range(len(header.cells)) if at not in columns]
    named = max(others, key=lambda at: sum(bool(names.matches([row.cell(at)])) for row in rows), default=0)
    for at in others:
        if at != named and header.cells[at]:
            text = f"{header.place}: the shape has no column {show(header.cells[at])}, so it is passed over"
            warnings.warn(text, stacklevel=3)
    domains, plan = dict(zip(shape.rows, shape.domains, strict=True)), dict[Any, tuple[Any, ...]]()
    for row in rows:
        if (name := names.key(row, [row.cell(named)])) is not _NONE:
            cells = ("" if at is None else row.cell(at) for at in columns)
            line = tuple(values.value(row, [cell], d) for cell, d in zip(cells, domains[name], strict=True))
            _put(plan, name, line, row)
    return _nonempty(plan, path, "row")


def _headings_among(cells: list[str], headings: Known, shape: Grid) -> int:
    """Each heading counts once, or a row of numbers could pass for the header of numbered columns."""
    return len({found for cell in cells for found in headings.matches(cell)})


def _columns(header: Row, headings: Known, shape: Grid) -> list[int | None]:
    """Where each of the Grid's columns stands in the file, or None."""
    wanted = list(map(written, shape.columns))
    found = [
        (at, matches)
        for at, cell in enumerate(header.cells)
        if (at or cell != ROW) and (matches := headings.matches(cell))
    ]
    if wanted and not found:
        raise ValueError(f"{header.place} has none of the Grid's columns, such as {show(wanted[0])}")
    # Headings may repeat (Mon, ..., Mon), and 03/04/2026 may be two of them. Their order then decides.
    if len(found) == len(wanted) and all(
        name in names for name, (_, names) in zip(wanted, found, strict=True)
    ):
        return [at for at, _ in found]
    places: dict[str, int] = {}
    for at, names in found:
        unsure = len(meanings(header.cells[at])) > 1 and header.cells[at] not in wanted
        if unsure or len(names) > 1 or names[0] in places or wanted.count(names[0]) > 1:
            raise ValueError(
                f"{header.place}: it is not clear which column {show(header.cells[at])} is; "
                "give each column of the Grid once and in order, or write dates as 2026-03-02"
            )
        places[names[0]] = at
    return [places.get(name) for name in wanted]


def _assign(path: Path, shape: Assign) -> dict[Any, Any]:
    items, values = Finder(ITEM, shape.items, True), Finder(VALUE, values_of(shape), True)
    domains, width = dict(zip(shape.items, shape.domains, strict=True)), len(items.field.names)
    plan: dict[Any, Any] = {}
    for row in read_columns(path, [*items.field.names, *values.field.names]):
        if (item := items.key(row, row.cells[:width])) is not _NONE:
            _put(plan, item, values.value(row, row.cells[width:], domains[item]), row)
    return _nonempty(plan, path, ITEM)


def _sequences(path: Path, shape: Routes | Order) -> Any:
    """Positions put the items in order, so the rows may have been sorted, and 2.5 goes between 2 and 3."""
    items = Finder(ITEM, shape.items, True)
    vehicles = Finder(VEHICLE, shape.vehicles) if isinstance(shape, Routes) else None
    stops: dict[Any, list[tuple[float, Any]]] = {}
    for row in read_columns(path, [POSITION, *items.field.names, *[VEHICLE] * bool(vehicles)]):
        position, cells = row.cells[0], row.cells[1 : 1 + len(items.field.names)]
        if vehicles and not (row.cells[-1] or vehicles.matches([""])):
            continue  # the item is left out
        if (vehicle := vehicles and vehicles.key(row, row.cells[-1:])) is _NONE:
            continue
        route = stops.setdefault(vehicle, [])
        if (position or any(cells)) and (item := items.key(row, cells)) is not _NONE:
            try:
                route.append((float(position.replace(",", ".")), item))
            except ValueError:
                raise ValueError(
                    f"{row.place}: the position must be a number, not {show(position)}"
                ) from None
    plan = {key: tuple(item for _, item in sorted(route, key=lambda s: s[0])) for key, route in stops.items()}
    return _nonempty(plan, path, VEHICLE) if vehicles else plan.get(None, ())


def _put(plan: dict[Any, Any], key: Any, value: Any, row: Row) -> None:
    if key in plan:
        raise ValueError(f"{row.place}: {show(key)} stands in the file twice; keep one of its lines")
    plan[key] = value


def _nonempty(plan: dict[Any, Any], path: Path, noun: str) -> dict[Any, Any]:
    if not plan:
        raise ValueError(f"{path} has no {noun} of the shape; is it a plan of another problem?")
    return plan
