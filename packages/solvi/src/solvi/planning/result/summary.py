"""A plan's record in words, for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tracecore.support import printable

from ...declare.pieces import label_text, total
from ...support.wording import show
from ..rulebook import Broken
from ..shapes import Grid, Shape
from .replay import Recorded

MAX_LINES = 60  # of a plan; other lists show a fifth of this


def headline(record: Recorded) -> str:
    """Whether the plan is legal, and what it costs."""
    if record.plan is None:
        return "no legal plan"
    verdict = (
        f"illegal plan, with {counted(len(record.broken), 'broken piece')}" if record.broken else "legal plan"
    )
    priced = record.cost is not None and (record.costs or record.change_cost)
    changes = "" if record.start is None else f", {counted(len(record.changes), 'change')}"
    return f"{verdict}{f', cost {show(record.cost)}' if priced else ''}{changes}"


def plan_lines(record: Recorded) -> list[str]:
    """The plan, what it breaks, its costs by rule and its changes."""
    lines = [] if record.plan is None else _few(_table(record.plan), MAX_LINES)
    lines += broken_lines("breaks", record.broken)
    if record.costs:
        amounts = (f"{name} {show(total(amounts.values()))}" for name, amounts in record.costs.items())
        lines.append(f"costs: {', '.join(amounts)}")
    changes = (
        f"change: {place_text(record.shape, where)}: {label_text(old)} -> {label_text(new)}"
        for where, old, new in record.changes
    )
    return indented(lines + _few(list(changes), MAX_LINES // 5))


def broken_lines(verb: str, broken: Iterable[Broken]) -> list[str]:
    """A line for each broken piece."""
    lines = [
        f"{verb} {check}{'' if label is None else f' for {label_text(label)}'}"
        + (f": {'; '.join(reasons)}" if reasons else "")
        for check, label, reasons in broken
    ]
    return _few(lines, MAX_LINES // 5)


def indented(lines: Iterable[str]) -> list[str]:
    """The lines set in, with anything spelled out that a terminal would act on."""
    return [f"  {printable(line)}".replace("\n", "\\n") for line in lines]


def place_text(shape: Shape, where: Any) -> str:
    """An item, or a cell by its row and its column's heading."""
    if isinstance(shape, Grid):
        return f"{label_text(where[0])}, {label_text(shape.columns[where[1]])}"
    return label_text(where)


def conflict_text(conflict: Sequence[tuple[str, Any]], names: Sequence[str]) -> str:
    """Checks that cannot hold together, as a sentence. `names` has the wording of each one's label."""
    checks_of: dict[str, list[str]] = {}
    for (check, _), name in zip(conflict, names, strict=True):
        checks_of.setdefault(name, []).append(check)
    if len(checks_of) == 1:
        ((name, checks),) = checks_of.items()
        return f"{name} cannot keep {['', 'both ', 'all of '][min(len(checks), 3) - 1]}{listed(checks)}"
    names_of: dict[str, list[str]] = {}
    for (check, _), name in zip(conflict, names, strict=True):
        names_of.setdefault(check, []).append(name)
    clauses = [f"{check} for {listed(_few(names, MAX_LINES // 5))}" for check, names in names_of.items()]
    return f"no plan keeps {'; and '.join(clauses)}"


def counted(number: int, noun: str) -> str:
    """`1 change`, `2 changes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _few(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"{len(lines) - most:,} more"]


def _table(plan: Any) -> list[str]:
    if not isinstance(plan, Mapping):
        return [_cell(plan)]
    width = max((len(label_text(key)) for key in plan), default=0)
    rows = list(plan.values())
    if all(isinstance(row, tuple) for row in rows) and len(set(map(len, rows))) == 1:
        widths = [max(len(label_text(value)) for value in column) for column in zip(*rows, strict=True)]
        rows = [tuple(label_text(v).ljust(w) for v, w in zip(row, widths, strict=True)) for row in rows]
    return [f"{label_text(key):<{width}}  {_cell(row)}".rstrip() for key, row in zip(plan, rows, strict=True)]


def _cell(value: Any) -> str:
    return " ".join(map(label_text, value)) if isinstance(value, tuple) else label_text(value)
