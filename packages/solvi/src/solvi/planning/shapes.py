"""The four shapes that a plan can have. A shape says which plans exist, and nothing of which are good."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ..support.wording import show

MAX_SLOTS = 1_000_000  # cells or items of one plan, and values of one cell or item

Domain = tuple[Hashable, ...]
Misfit = tuple[Hashable, str]


class Change(NamedTuple):
    """A cell or item that differs from the earlier plan. `old` is None where that plan did not have it."""

    where: Any
    old: Any
    new: Any


class Shape(ABC):
    """What `Grid`, `Routes`, `Order` and `Assign` have in common."""

    @abstractmethod
    def tidy(self, plan: Any) -> Any:
        """The plan with tuples for lists, in the shape's order. `TypeError` if it is of another kind."""

    @abstractmethod
    def misfits(self, plan: Any) -> list[Misfit]:
        """Each place where a tidy plan leaves the shape, with the reason."""

    @abstractmethod
    def places(self, plan: Any) -> dict[Any, Any]:
        """For each cell or item of the shape, what it has in a tidy plan: all that `pinned` holds fast."""

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """The shape as plain data, which `shape_from` reads."""

    def changes(self, start: Any, plan: Any) -> list[Change]:
        """How `plan` differs from `start`. Both are tidy."""
        before = self.places(start)
        return [Change(at, before[at], now) for at, now in self.places(plan).items() if before[at] != now]


class Grid(Shape):
    """A value in each cell of a table. A plan is `{row: tuple of values}`.

    `columns` gives their headings, or their number; in code a column is its position from 0. `values` lists
    what a cell may hold, or is a function of `(row, column)` that does.
    """

    def __init__(
        self,
        rows: Iterable[Hashable],
        columns: Iterable[Any] | int,
        values: Iterable[Hashable] | Callable[[Any, int], Iterable[Hashable]],
    ) -> None:
        self.rows = _distinct(rows, "a Grid's rows")
        self.columns = _listed(range(columns) if isinstance(columns, int) else columns, "a Grid's columns")
        if not self.rows:
            raise ValueError("a Grid needs at least one row")
        if len(self.rows) * len(self.columns) > MAX_SLOTS:
            raise ValueError(
                f"a Grid may have {MAX_SLOTS:,} cells; plan a shorter time or fewer rows at once"
            )
        seen: dict[Domain, Domain] = {}
        across = range(len(self.columns))
        if callable(values) and not isinstance(values, Iterable):  # an Enum is both
            self.domains = [
                tuple(_domain(values(row, at), f"the cell {show((row, at))}", seen) for at in across)
                for row in self.rows
            ]
        else:
            self.domains = [(_domain(values, "a Grid's cells", seen),) * len(across)] * len(self.rows)

    def __repr__(self) -> str:
        return f"<Grid of {len(self.rows)} rows and {len(self.columns)} columns>"

    def tidy(self, plan: Any) -> dict[Hashable, tuple[Any, ...]]:
        """The plan with a tuple for each row."""
        return _lines(plan, self.rows, "a Grid's plan is {row: tuple of values}")

    def misfits(self, plan: Any) -> list[Misfit]:
        """Rows that are missing, unknown or of the wrong length, and values that a cell may not take."""
        found = _keys_differ(plan, self.rows, "row")
        for row, domains in zip(self.rows, self.domains, strict=True):
            line = plan.get(row)
            if line is not None and len(line) != len(domains):
                found.append((row, f"the row has {len(line)} values for {len(domains)} columns"))
            elif line is not None:
                wrong = [at for at, value in enumerate(line) if value not in domains[at]]
                found += [((row, at), f"the cell may not take {show(line[at])}") for at in wrong]
        return found

    def places(self, plan: Any) -> dict[Any, Any]:
        """The value of each `(row, column)`."""
        lines = {row: dict(enumerate(plan.get(row, ()))) for row in self.rows}
        return {(row, at): lines[row].get(at) for row in self.rows for at in range(len(self.columns))}

    def fields(self) -> dict[str, Any]:
        """Each list of values stands once, and the cells refer to it by number."""
        lists, numbers = _numbered(domain for line in self.domains for domain in line)
        return {"kind": "grid", "rows": self.rows, "columns": self.columns, "lists": lists, "cells": numbers}


class Routes(Shape):
    """Items shared out among vehicles, in order. A plan is `{vehicle: tuple of items}`.

    Each item stands once, except that those listed in `optional` may be left out.
    """

    def __init__(
        self, items: Iterable[Hashable], vehicles: Iterable[Hashable], optional: Iterable[Hashable] = ()
    ) -> None:
        self.items = _distinct(items, "the items of Routes")
        self.vehicles = _distinct(vehicles, "the vehicles of Routes")
        self.optional = tuple(dict.fromkeys(_listed(optional, "optional")))
        known = set(self.items)
        if strangers := [item for item in self.optional if item not in known]:
            raise ValueError(
                f"optional lists {show(strangers[0])}, which is not among the items; add it there"
            )
        if not self.vehicles:
            raise ValueError("Routes needs at least one vehicle")

    def __repr__(self) -> str:
        return f"<Routes of {len(self.items)} items and {len(self.vehicles)} vehicles>"

    def tidy(self, plan: Any) -> dict[Hashable, tuple[Any, ...]]:
        """The plan with a tuple for each vehicle, which is empty for one that it does not mention."""
        lines = _lines(plan, self.vehicles, "a plan of Routes is {vehicle: tuple of items}")
        return {**dict.fromkeys(self.vehicles, ()), **lines}

    def misfits(self, plan: Any) -> list[Misfit]:
        """Unknown vehicles, and items that are missing, unknown or visited twice."""
        visited = [item for route in plan.values() for item in route]
        left_out = set(self.optional).difference(visited)
        wanted = [item for item in self.items if item not in left_out]
        return _keys_differ(plan, self.vehicles, "vehicle") + _counts_differ(visited, wanted)

    def places(self, plan: Any) -> dict[Any, Any]:
        """The vehicle of each item, or None."""
        vehicle_of = {item: vehicle for vehicle, route in plan.items() for item in route}
        return {item: vehicle_of.get(item) for item in self.items}

    def fields(self) -> dict[str, Any]:
        """The arguments that made it."""
        return {"kind": "routes", "items": self.items, "vehicles": self.vehicles, "optional": self.optional}


class Order(Shape):
    """Items in a sequence. A plan is a tuple. An item that is listed several times stands as many times."""

    def __init__(self, items: Iterable[Hashable]) -> None:
        self.items = _hashable(_listed(items, "the items of an Order"), "the items of an Order")

    def __repr__(self) -> str:
        return f"<Order of {len(self.items)} items>"

    def tidy(self, plan: Any) -> tuple[Any, ...]:
        """The plan as a tuple."""
        return _line(plan, "an Order's plan is a tuple of items")

    def misfits(self, plan: Any) -> list[Misfit]:
        """Items that stand too often or too seldom."""
        return _counts_differ(plan, self.items)

    def places(self, plan: Any) -> dict[Any, Any]:
        """The positions of each item."""
        positions: dict[Any, list[int]] = {item: [] for item in self.items}
        for position, item in enumerate(plan):
            if item in positions:
                positions[item].append(position)
        return positions

    def changes(self, start: Any, plan: Any) -> list[Change]:
        """One change for each position that holds another item: `(item, old position, new position)`."""
        before, found = self.places(start), []
        for item, now in self.places(plan).items():
            kept = set(now).intersection(before[item])
            left = iter([position for position in before[item] if position not in kept])
            found += [Change(item, next(left, None), position) for position in now if position not in kept]
        return sorted(found, key=lambda change: change.new)

    def fields(self) -> dict[str, Any]:
        """The arguments that made it."""
        return {"kind": "order", "items": self.items}


class Assign(Shape):
    """A value for each item, from `{item: the values it may take}`. A plan is `{item: value}`."""

    def __init__(self, values: Mapping[Any, Iterable[Hashable]]) -> None:
        if not isinstance(values, Mapping):
            raise TypeError(f"Assign takes {{item: the values it may take}}, not {show(values)}")
        seen: dict[Domain, Domain] = {}
        self.items = _listed(values, "the items of an Assign")
        self.domains = [_domain(values[item], f"the item {show(item)}", seen) for item in self.items]

    def __repr__(self) -> str:
        return f"<Assign of {len(self.items)} items>"

    def tidy(self, plan: Any) -> dict[Hashable, Any]:
        """The plan in the order of the items."""
        lines = _in_order(plan, self.items, "a plan of Assign is {item: value}")
        return {item: _frozen(value) for item, value in lines.items()}

    def misfits(self, plan: Any) -> list[Misfit]:
        """Items that are missing or unknown, and values that an item may not take."""
        return _keys_differ(plan, self.items, "item") + [
            (item, f"the item may not take {show(plan[item])}")
            for item, domain in zip(self.items, self.domains, strict=True)
            if item in plan and plan[item] not in domain
        ]

    def places(self, plan: Any) -> dict[Any, Any]:
        """The value of each item."""
        return {item: plan.get(item) for item in self.items}

    def fields(self) -> dict[str, Any]:
        """Each list of values stands once, and the items refer to it by number."""
        lists, numbers = _numbered(self.domains)
        return {"kind": "assign", "items": self.items, "lists": lists, "cells": numbers}


class Free(Shape):
    """Stands in when a plan is reviewed without a shape: every plan fits."""

    def __repr__(self) -> str:
        return "<any shape>"

    def tidy(self, plan: Any) -> Any:
        """The plan with tuples for lists, as `solve` would give it."""
        return {key: _frozen(value) for key, value in plan.items()} if type(plan) is dict else _frozen(plan)

    def misfits(self, plan: Any) -> list[Misfit]:
        """None."""
        return []

    def places(self, plan: Any) -> dict[Any, Any]:
        """None."""
        return {}

    def fields(self) -> dict[str, Any]:
        """Only its kind."""
        return {"kind": "free"}


def shape_from(fields: Mapping[str, Any]) -> Shape:
    """Undo `Shape.fields`."""
    kind = fields["kind"]
    if kind == "free":
        return Free()
    if kind == "routes":
        return Routes(fields["items"], fields["vehicles"], fields["optional"])
    if kind == "order":
        return Order(fields["items"])
    domains = [fields["lists"][number] for number in fields["cells"]]
    if kind == "assign":
        return Assign(dict(zip(fields["items"], domains, strict=True)))
    if kind == "grid":
        first = {row: number * len(fields["columns"]) for number, row in enumerate(fields["rows"])}
        return Grid(fields["rows"], fields["columns"], lambda row, column: domains[first[row] + column])
    raise ValueError(f"the shape is of an unknown kind, {show(kind)}; upgrade solvi to read it")


def _listed(things: Any, what: str) -> tuple[Any, ...]:
    if not isinstance(things, Iterable):
        hint = f"; to number them, pass range({things})" if isinstance(things, int) else ""
        raise TypeError(f"{what} must be a list, not {show(things)}{hint}")
    if isinstance(things, set | frozenset):  # their order differs between processes, and so would the plan
        things = sorted(things, key=repr)
    found = tuple(islice(things.tolist() if hasattr(things, "tolist") else things, MAX_SLOTS + 1))
    if len(found) > MAX_SLOTS:
        raise ValueError(f"{what} may be {MAX_SLOTS:,} at most; split the problem")
    return found


def _hashable(things: tuple[Any, ...], what: str) -> tuple[Any, ...]:
    try:
        hash(things)
    except TypeError as error:
        raise TypeError(f"{what} must be hashable ({error}); use names, numbers or tuples") from None
    return things


def _distinct(things: Any, what: str) -> tuple[Hashable, ...]:
    found = _hashable(_listed(things, what), what)
    if twice := [thing for thing, times in Counter(found).items() if times > 1]:
        raise ValueError(f"{what} list {show(twice[0])} twice; give each a name of its own")
    return found


def _domain(values: Any, whose: str, seen: dict[Domain, Domain]) -> Domain:
    what = f"the values of {whose}"
    found = _hashable(_listed(values, what), what)
    if not found:
        raise ValueError(f"{whose} may take no value, so no plan exists; allow at least one")
    # Equal lists are shared to save memory, but 1 equals True and 1.0, and each must stay what it is.
    if found not in seen or any(type(a) is not type(b) for a, b in zip(found, seen[found], strict=False)):
        seen[found] = tuple(dict.fromkeys(found))
    return seen[found]


def _numbered(domains: Iterable[Domain]) -> tuple[list[Domain], list[int]]:
    lists: dict[int, tuple[int, Domain]] = {}
    numbers = [lists.setdefault(id(domain), (len(lists), domain))[0] for domain in domains]
    return [domain for _, domain in lists.values()], numbers


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _line(values: Any, form: str) -> tuple[Any, ...]:
    if isinstance(values, Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"{form}, but it has {show(values)}")
    return _hashable(tuple(map(_frozen, _listed(values, "a plan's values"))), "a plan's values")


def _in_order(plan: Any, keys: tuple[Hashable, ...], form: str) -> dict[Hashable, Any]:
    if not isinstance(plan, Mapping):
        raise TypeError(f"{form}, not {show(plan)}")
    return {**{key: plan[key] for key in keys if key in plan}, **plan}


def _lines(plan: Any, keys: tuple[Hashable, ...], form: str) -> dict[Hashable, tuple[Any, ...]]:
    return {key: _line(line, form) for key, line in _in_order(plan, keys, form).items()}


def _keys_differ(plan: Mapping[Hashable, Any], keys: tuple[Hashable, ...], what: str) -> list[Misfit]:
    known = set(keys)
    missing = [(key, f"the {what} is missing") for key in keys if key not in plan]
    return missing + [(key, f"the shape has no such {what}") for key in plan if key not in known]


def _counts_differ(found: Iterable[Hashable], wanted: Iterable[Hashable]) -> list[Misfit]:
    has, needs = Counter(found), Counter(wanted)

    def reason(item: Hashable) -> str:
        if has[item] and needs[item]:
            return f"the plan has the item {has[item]} times, and the shape {needs[item]}"
        return "the item is missing" if needs[item] else "the shape has no such item"

    return [(item, reason(item)) for item in {**needs, **has} if has[item] != needs[item]]
