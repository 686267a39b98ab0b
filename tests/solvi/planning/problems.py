"""Small random problems of every shape, and all their plans by brute force."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import permutations, product
from typing import Any
from zlib import crc32

from hypothesis import strategies as st

from solvi import Catalog, Fail
from solvi.planning import Assign, Grid, Order, Routes, columns, counts, groups, rows


def noise(*things):
    """A number that looks random, and depends on nothing but the things."""
    return crc32(repr([sorted(t.items()) if isinstance(t, dict) else t for t in things]).encode()) >> 7


def by_parity(item, value):
    return [("odd", noise(item, value) % 2), ("value", value)]


def by_pair(item, value):
    return [item // 2, (item + 1) // 2 + 10]


VIEWS = {
    Grid: {"rows": rows("plan"), "columns": columns("plan"), "counts": counts("plan"), "whole": None},
    Routes: {"rows": rows("plan"), "whole": None},
    Order: {"whole": None},
    Assign: {
        "value": groups("plan"),
        "parity": groups("plan", by=by_parity),
        "pair": groups("plan", by=by_pair),
        "whole": None,
    },
}


def pieces(view, plan):
    """The pieces of a plan, cut with no code of solvi's."""
    if view == "whole":
        return {None: plan}
    if view == "rows":
        return plan
    if view in ("columns", "counts"):
        return {
            at: c if view == "columns" else Counter(c)
            for at, c in enumerate(zip(*plan.values(), strict=True))
        }
    by, found = {"value": lambda item, value: [value], "parity": by_parity, "pair": by_pair}[view], {}
    for item, value in plan.items():
        for label in by(item, value):
            found.setdefault(label, {})[item] = value
    return found


def as_part(fn, each):
    return (lambda label, piece: fn(label, piece)) if each else (lambda plan: fn(None, plan))


@dataclass
class Case:
    shape: Any
    plans: list
    checks: dict = field(default_factory=dict)  # name: (view, function of a label and a piece)
    costs: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)

    def catalog(self):
        cat = Catalog()
        for parts, hard in ((self.checks, True), (self.costs, False)):
            for name, (view, fn) in parts.items():
                each = VIEWS[type(self.shape)][view]
                part = as_part(fn, each)
                part.__name__ = name
                (cat.check(hard=True, each=each) if hard else cat.cost(each=each))(part)
        return cat

    def broken(self, plan):
        return {
            (name, label)
            for name, (view, fn) in self.checks.items()
            for label, piece in pieces(view, plan).items()
            if fn(label, piece) is not True
        }

    def places(self, plan):
        if isinstance(self.shape, Grid):
            return {(row, at): value for row, line in plan.items() for at, value in enumerate(line)}
        if isinstance(self.shape, Routes):
            return dict.fromkeys(self.shape.items) | {i: v for v, route in plan.items() for i in route}
        return dict(enumerate(plan)) if isinstance(self.shape, Order) else plan

    def cost(self, plan):
        amounts = [fn(*piece) for view, fn in self.costs.values() for piece in pieces(view, plan).items()]
        if "start" in self.options:
            before = self.places(self.options["start"])
            changes = sum(before[at] != now for at, now in self.places(plan).items())
            amounts.append(changes * self.options["change_cost"])
        return sum(map(Fraction, amounts))

    def allowed(self):
        """The plans that keep the pins."""
        pinned = self.options.get("pinned", ())

        def held(plan):
            if isinstance(self.shape, Order):
                return [item if item in pinned else None for item in plan]
            return [self.places(plan)[at] for at in pinned]

        return [plan for plan in self.plans if not pinned or held(plan) == held(self.options["start"])]


def some_of(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=len(values), unique=True)


@st.composite
def grids(draw):
    height, width = draw(st.sampled_from([(1, 3), (2, 2), (2, 3), (3, 2), (3, 1), (2, 0)]))
    names = "ABC"[:height]
    cells = {(row, at): draw(some_of("xyz")) for row in names for at in range(width)}
    lines = [list(product(*(cells[row, at] for at in range(width)))) for row in names]
    plans = [dict(zip(names, choice, strict=True)) for choice in product(*lines)]
    return Case(Grid(list(names), width, lambda row, at: cells[row, at]), plans)


@st.composite
def routes(draw):
    items, vehicles = range(draw(st.integers(0, 4))), "UVW"[: draw(st.integers(1, 3))]
    optional = [item for item in items if draw(st.integers(0, 3)) == 0]
    plans = [
        dict(zip(vehicles, orders, strict=True))
        for owners in product(*([*vehicles, *[None] * (item in optional)] for item in items))
        for orders in product(*(permutations(i for i in items if owners[i] == v) for v in vehicles))
    ]
    return Case(Routes(items, list(vehicles), optional), plans)


@st.composite
def orders(draw):
    items = draw(st.lists(st.sampled_from("abcde"), max_size=5))
    return Case(Order(items), sorted(set(permutations(items))))


@st.composite
def assigns(draw):
    values = draw(st.sampled_from([[0, 1, 2], [(0, "a"), (0, "b"), (1, "a")]]))
    domains = {item: draw(some_of(values)) for item in range(draw(st.integers(1, 6)))}
    return Case(
        Assign(domains), [dict(zip(domains, choice, strict=True)) for choice in product(*domains.values())]
    )


def a_check(salt, percent):
    failure = Fail(by=salt) if salt % 2 else False
    return lambda label, piece: noise(salt, label, piece) % 100 >= percent or failure


def a_promised_check(salt, percent):
    """It fails for a pair of members, so it stays false when others join."""
    return lambda label, piece: all(
        noise(salt, label, a, b) % 200 >= percent for a in piece.items() for b in piece.items() if a < b
    )


def a_cost(salt, unit, least):
    return lambda label, piece: (noise(salt, label, piece) % 9 + least) * unit


@st.composite
def cases(draw, shapes=(grids, routes, orders, assigns), costs=(0, 1, 2), replans=(False, True)):
    case = draw(draw(st.sampled_from(shapes))())
    views, salts = st.sampled_from(list(VIEWS[type(case.shape)])), st.integers(1, 1000)
    for number in range(draw(st.integers(0, 3))):
        view, make = draw(views), a_check
        if isinstance(case.shape, Assign) and view != "whole" and draw(st.booleans()):
            make = a_promised_check
            case.options.setdefault("prune", []).append(f"check{number}")
        case.checks[f"check{number}"] = view, make(draw(salts), draw(st.sampled_from([15, 40, 70])))
    unit = draw(st.sampled_from([1, 0.25, Fraction(1, 3)]))
    for number in range(draw(st.sampled_from(costs))):
        case.costs[f"cost{number}"] = draw(views), a_cost(draw(salts), unit, draw(st.sampled_from([0, -4])))
    if draw(st.sampled_from(replans)):
        start = draw(st.sampled_from(case.plans))
        places = set(start) if isinstance(case.shape, Order) else case.places(start)
        pinned = [at for at in sorted(places) if draw(st.integers(0, 4)) == 0]
        case.options |= {"start": start, "pinned": pinned, "change_cost": draw(st.sampled_from([0, 1, 3]))}
    return case
