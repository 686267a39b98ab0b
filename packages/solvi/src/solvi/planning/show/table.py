"""A plan as a table, for CSV files and for pandas."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..shapes import Assign, Grid, Routes, Shape
from .cells import written
from .record import Shown, layout_of

ROW, VEHICLE, POSITION, ITEM, VALUE = "row", "vehicle", "position", "item", "value"


class Field(NamedTuple):
    """The columns that items or values take up. Tuples of one length get a column for each of their parts."""

    names: list[str]

    @classmethod
    def of(cls, name: str, values: Iterable[Any]) -> Field:
        """The columns for these values, such as `value`, or `value_1` and `value_2`."""
        widths = {len(value) if isinstance(value, tuple) else 1 for value in values}
        width = widths.pop() if len(widths) == 1 else 1
        return cls([f"{name}_{part + 1}" for part in range(width)] if width > 1 else [name])

    def parts(self, value: Any) -> tuple[Any, ...]:
        """One value for each column."""
        width = len(self.names)
        whole = width == 1 or not isinstance(value, tuple) or len(value) != width
        return (value, *[None] * (width - 1)) if whole else tuple(value)


def values_of(shape: Grid | Assign) -> list[Any]:
    """Every value that some cell or item may take, in the order in which they are first listed."""
    domains = [d for line in shape.domains for d in line] if isinstance(shape, Grid) else shape.domains
    distinct = {id(domain): domain for domain in domains}.values()
    return [value for _, value in dict.fromkeys((type(v), v) for domain in distinct for v in domain)]


def table_of(record: Shown) -> tuple[list[Any], list[list[Any]]]:
    """The header and the rows. Positions count from 1, as in the picture."""
    plan = record.plan
    if plan is None:
        raise ValueError("there is no legal plan to write; the least illegal one is in `nearest`")
    shape = layout_of(record)
    given = shape is record.shape
    if isinstance(shape, Grid):
        width = max([len(shape.columns), *map(len, plan.values())])
        header, *rows = [(ROW, *shape.columns), *((row, *line) for row, line in plan.items())]
        return _padded(header, width + 1), [_padded(row, width + 1) for row in rows]
    if isinstance(shape, Assign):
        item = Field.of(ITEM, shape.items)
        value = Field.of(VALUE, values_of(shape) if given else plan.values())
        return [*item.names, *value.names], [[*item.parts(i), *value.parts(v)] for i, v in plan.items()]
    if isinstance(shape, Routes):
        return _routes(shape, plan)
    item = Field.of(ITEM, getattr(shape, "items", ()) if given else plan)
    return [POSITION, *item.names], [[at, *item.parts(each)] for at, each in enumerate(plan, 1)]


def _routes(shape: Routes, plan: Any) -> tuple[list[Any], list[list[Any]]]:
    """An idle vehicle has a row with no item, and an item that is left out has one with no vehicle."""
    item, rows = Field.of(ITEM, shape.items), []
    for vehicle, route in plan.items():
        stops = [[vehicle, at, *item.parts(each)] for at, each in enumerate(route, 1)]
        rows += stops or [[vehicle, None, *item.parts(None)]]
    rows += [[None, None, *item.parts(each)] for each in left_out(shape, plan)]
    return [VEHICLE, POSITION, *item.names], rows


def left_out(shape: Shape, plan: Any) -> list[Any]:
    """The items of Routes that no vehicle visits."""
    items = getattr(shape, "items", ())
    visited = {item for route in plan.values() for item in route} if items else ()
    return [item for item in items if item not in visited]


def _padded(values: Iterable[Any], width: int) -> list[Any]:
    return [*values, *[None] * width][:width]


def to_csv(record: Shown) -> str:
    """The table as CSV text."""
    header, rows = table_of(record)
    text = io.StringIO()
    for row in (header, *rows):
        cells = list(map(written, row))
        # Where the separator is a semicolon or a tab, a spreadsheet would start a new cell at a bare one.
        risky = any(mark in cell for cell in cells for mark in ";\t")
        csv.writer(text, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(cells)
    return text.getvalue()


def to_frame(record: Shown) -> Any:
    """The table as a DataFrame. A Grid's rows are its index."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas: install solvi's extra `pandas`, or use to_csv") from error
    header, rows = table_of(record)
    frame = pandas.DataFrame(rows, columns=range(len(header)), dtype=object)
    for column in frame:  # left alone, pandas turns whole numbers into floats when a cell is empty
        values = list(frame[column])
        if {type(value) for value in values} == {int, type(None)}:
            frame[column] = frame[column].astype("Int64")
        elif len({type(value) for value in values}) == 1:
            frame[column] = frame[column].infer_objects()
    if isinstance(layout_of(record), Grid):
        frame, header = frame.set_index(0).rename_axis(ROW), header[1:]
    frame.columns = pandas.Index(header, tupleize_cols=False)
    return frame
