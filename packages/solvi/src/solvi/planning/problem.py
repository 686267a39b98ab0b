"""All that defines one planning problem: the rules, the shape, and what ties a plan to an earlier one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, Generic, TypeVar

from tracecore import EncodeError, encode

from ..declare.pieces import amount_in, total
from ..engine.digests import given_digests
from ..support.wording import as_names, choices, show
from .rulebook import Broken, Findings, Rulebook
from .shapes import Assign, Change, Domain, Grid, Order, Routes, Shape

SHAPE, PINNED = "(shape)", "(pinned)"  # they stand for a check in `broken`; no function has such a name

S = TypeVar("S", bound=Shape, covariant=True)

_VIEWS = {
    Grid: ("rows", "columns", "counts", "groups"),
    Routes: ("rows", "groups"),
    Assign: ("rows", "columns", "counts", "groups"),
    Order: (),
}


@dataclass(frozen=True)
class Problem(Generic[S]):
    """`start` is a tidy plan or None, and `pinned` lists cells or items that keep what they have in it."""

    rules: Rulebook
    shape: S
    start: Any = None
    pinned: tuple[Hashable, ...] = ()
    change_cost: Any = 0
    prune: tuple[str, ...] = ()

    @property
    def minimises(self) -> bool:
        """Can one legal plan be better than another?"""
        return self.rules.has_costs or self.charges

    @property
    def charges(self) -> bool:
        """Does it cost to differ from `start`?"""
        return self.start is not None and self.change_cost != 0

    @cached_property
    def before(self) -> dict[Any, Any]:
        """What each cell or item has in `start`."""
        return self.shape.places({} if self.start is None else self.start)

    @cached_property
    def held(self) -> dict[Any, Any]:
        """What each pinned cell or item must keep."""
        return {place: self.before[place] for place in self.pinned}

    def grid_domains(self: Problem[Grid]) -> list[list[Domain]]:
        """The values that each cell may take, row by row, given the pins."""
        held = self.held
        return [
            [(held[row, at],) if (row, at) in held else domain for at, domain in enumerate(domains)]
            for row, domains in zip(self.shape.rows, self.shape.domains, strict=True)
        ]

    def item_domains(self: Problem[Assign]) -> list[Domain]:
        """The values that each item may take, given the pins."""
        pairs = zip(self.shape.items, self.shape.domains, strict=True)
        return [(self.held[item],) if item in self.held else domain for item, domain in pairs]

    def changes(self, plan: Any) -> list[Change]:
        """How a plan differs from `start`."""
        return [] if self.start is None else self.shape.changes(self.start, plan)

    def examine(self, plan: Any) -> Findings:
        """Hold a tidy plan against the shape, the pins and the rules."""
        found = self.rules.examine(plan)
        places = self.shape.places(plan) if self.pinned else {}
        found.broken[:0] = [Broken(SHAPE, label, [reason]) for label, reason in self.shape.misfits(plan)] + [
            Broken(PINNED, place, [f"it must stay at {show(value)}"])
            for place, value in self.held.items()
            if places[place] != value
        ]
        return found

    def cost(self, plan: Any, found: Findings) -> Any:
        """The plan's costs, and the price of its changes; None if a cost raised."""
        if any(error.check in found.costs for error in found.errors):
            return None
        amounts = [amount for by_label in found.costs.values() for amount in by_label.values()]
        return total([*amounts, *[self.change_cost] * (len(self.changes(plan)) if self.charges else 0)])


def shape_in(shape: Any, rules: Rulebook) -> Shape:
    """The shape itself, or the one that a function makes of the facts."""
    if callable(shape) and not isinstance(shape, type):
        shape = _call_with(shape, rules.facts())
    if not isinstance(shape, Shape):
        raise TypeError(f"the shape must be a Grid, Routes, Order or Assign, not {show(shape)}")
    return shape


def _call_with(make: Callable[..., Any], facts: dict[str, Any]) -> Any:
    """Give a shape's function the facts that it names, as a check gets them, or else all in one dict."""
    named = [
        p for p in signature(make).parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    required = [p.name for p in named if p.default is p.empty]
    if len(required) <= 1 and (
        not named or named[0].name not in facts or named[0].name in ("facts", "state")
    ):
        return make(facts) if signature(make).parameters else make()
    for name in required:
        if name not in facts:
            raise ValueError(
                f"the shape reads {name!r}, which the input does not have; {choices(name, facts)}"
            )
    return make(**{p.name: facts[p.name] for p in named if p.name in facts})


def pose(
    rules: Rulebook, shape: Shape, start: Any, pinned: Iterable[Any], change_cost: Any, prune: Iterable[str]
) -> Problem[Shape]:
    """The problem that `solve` was given, or an error that says what is wrong with its arguments."""
    pinned = tuple(dict.fromkeys(tuple(p) if isinstance(p, list) else p for p in as_names(pinned)))
    try:
        charge = amount_in(change_cost)
    except TypeError:
        raise TypeError(f"change_cost must be a number, not {show(change_cost)}") from None
    if charge < 0:
        raise ValueError(f"change_cost must be 0 or more, not {show(change_cost)}")
    if start is None and pinned:
        raise ValueError(
            "pinned holds cells or items as they are in an earlier plan; pass that plan as start="
        )
    start = None if start is None else shape.tidy(start)
    problem = Problem(rules, shape, start, pinned, charge, tuple(dict.fromkeys(as_names(prune))))
    _check_views(problem)
    _check_pins(problem)
    _check_storable(problem)
    return problem


def _check_views(problem: Problem[Shape]) -> None:
    shape, rules = problem.shape, problem.rules
    allowed = next(views for kind, views in _VIEWS.items() if isinstance(shape, kind))
    grouped = []
    for part in rules.parts:
        view = part.sweep.view if part.sweep else None
        if view and view.fact == rules.into and view.kind not in allowed:
            instead = f"use {' or '.join(allowed)}" if allowed else "leave each= out and read the whole plan"
            raise ValueError(f"{part.name}: {type(shape).__name__} has no {view.kind}; {instead}")
        if view and view.kind == "groups" and part.kind == "check":
            grouped.append(part.name)
    for name in problem.prune:
        if name not in grouped:
            hint = choices(name, grouped) if grouped else "this catalog has none"
            raise ValueError(
                f"prune names {show(name)}, which is no hard check with each=groups(...); {hint}"
            )


def _check_pins(problem: Problem[Shape]) -> None:
    shape = problem.shape
    if problem.start is None:
        return
    misfits = dict(shape.misfits(problem.start))
    for place in problem.pinned:
        if place not in problem.before:
            what = "(row, column position) of the Grid" if isinstance(shape, Grid) else "item of the shape"
            raise ValueError(f"pinned lists {show(place)}, which is no {what}")
    for place, value in problem.held.items():
        if isinstance(shape, Grid):
            row, column = place
            fits = value in shape.domains[shape.rows.index(row)][column]
        elif isinstance(shape, Routes):
            fits = place not in misfits and (value is None or value in shape.vehicles)
        else:
            fits = place not in misfits and not (isinstance(shape, Order) and value[-1] >= len(shape.items))
        if not fits:
            raise ValueError(
                f"{show(place)} is pinned, but the shape does not allow what it has in start "
                f"({show(value)}); unpin it, or mend start"
            )


def _check_storable(problem: Problem[Shape]) -> None:
    """Find out now, rather than after the search, that its result could not be recorded."""
    given_digests(problem.rules.given)
    fields = problem.shape.fields()
    values = {type(value): value for domain in fields.pop("lists", ()) for value in domain}
    try:
        encode([fields, list(values.values()), problem.start])
    except EncodeError as error:
        raise EncodeError(f"a plan of this shape cannot be recorded: {error}") from None
