"""What a picture or a table needs to know of a plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from ...support.wording import show
from ..rulebook import Broken
from ..shapes import Assign, Change, Free, Grid, Order, Routes, Shape


class Shown(Protocol):
    """The fields of a `Review` that are shown."""

    plan: Any
    broken: list[Broken]
    involved: list[Any]
    cost: Any
    costs: dict[str, dict[Any, Any]]
    changes: list[Change]
    shape: Shape
    views: dict[str, str]
    start: Any
    pinned: tuple[Any, ...]
    change_cost: Any


def layout_of(record: Shown) -> Shape:
    """The record's shape or, if it was reviewed without one, the shape that its plan looks like."""
    plan, views = record.plan, set(record.views.values())
    if not isinstance(record.shape, Free):
        return record.shape
    if isinstance(plan, tuple):
        return Order(range(len(plan)))  # its items may not be hashable, and a layout needs none
    if not isinstance(plan, Mapping):
        raise TypeError(f"only a plan that is a dict or a tuple can be laid out, not {show(plan)}")
    if not plan or views == {"groups"} or not all(isinstance(line, tuple) for line in plan.values()):
        return Assign({item: [None] for item in plan})
    widths = set(map(len, plan.values()))
    return Grid(plan, widths.pop(), [None]) if len(widths) == 1 else Routes((), plan)


def text_of(value: Any) -> str:
    """A value in full, as people read it."""
    return ", ".join(map(text_of, value)) if isinstance(value, tuple) else "" if value is None else str(value)


def amount_text(amount: Any) -> str:
    """A cost, without the last digits of a float."""
    return f"{amount:,}" if isinstance(amount, int) else f"{float(amount):,.10g}"
