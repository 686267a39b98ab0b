"""Views cut a plan into labelled pieces, so that a check or a cost can run once for each piece."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ..support.wording import show

Pieces = Iterable[tuple[Hashable, Any]]


class View(NamedTuple):
    """One way to cut the plan named `fact` into pieces. Made by `rows`, `columns`, `counts` or `groups`."""

    kind: Literal["rows", "columns", "counts", "groups"]
    fact: str
    by: Callable[..., Iterable[Hashable]] | None = None


def rows(fact: str) -> View:
    """Each row of a Grid, or each vehicle of Routes: the label is its name, and the piece is its tuple."""
    return View("rows", _named(fact))


def columns(fact: str) -> View:
    """Each column of a Grid: the label is its position from 0, and the piece is its values, row by row."""
    return View("columns", _named(fact))


def counts(fact: str) -> View:
    """Each column of a Grid: the label is its position from 0, and the piece is a `Counter` of its values."""
    return View("counts", _named(fact))


def groups(fact: str, by: Callable[..., Iterable[Hashable]] | None = None) -> View:
    """Each group of an Assign that has members: the piece is `{item: value}` for those members.

    `by(item, value, *facts)` lists the labels of the groups that an assignment falls under. Without it,
    items are grouped by their value.
    """
    if by is not None and not callable(by):
        raise TypeError(f"by must be a function of (item, value) that lists labels, not {show(by)}")
    return View("groups", _named(fact), by)


def _named(fact: str) -> str:
    if not isinstance(fact, str):
        raise TypeError(f'a view takes the name of the plan, as in rows("plan"), not {show(fact)}')
    return fact


def labels_from(found: Any) -> Iterable[Hashable]:
    """What a view's `by` returned, with each label once."""
    if isinstance(found, str | bytes) or not isinstance(found, Iterable):
        raise TypeError(f"by must list labels, so return [{show(found)}] rather than {show(found)}")
    return dict.fromkeys(found)


def cut(view: View, plan: Any, by: Callable[[Any, Any], Any] | None) -> Pieces:
    """The labels and pieces of a plan. `by` is the view's own, with its facts filled in."""
    if not isinstance(plan, Mapping):
        raise TypeError(f"{view.kind}({view.fact!r}) needs a plan that is a dict, not {show(plan)}")
    if view.kind == "groups":
        members: dict[Hashable, dict[Any, Any]] = {}
        for item, value in plan.items():
            for label in labels_from(by(item, value)) if by else [value]:
                members.setdefault(label, {})[item] = value
        return members.items()
    lines = {row: tuple(line) for row, line in plan.items()}
    if view.kind == "rows":
        return lines.items()
    if len(set(map(len, lines.values()))) > 1:
        raise ValueError(f"{view.kind}({view.fact!r}) needs rows of equal length")
    upright = zip(*lines.values(), strict=True)
    return enumerate(upright if view.kind == "columns" else map(Counter, upright))
