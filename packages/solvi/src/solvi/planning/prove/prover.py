"""Choosing which proofs to attempt, and how much effort they deserve."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle
from math import inf, lgamma, log, log10
from typing import Any, cast

from ..evaluate.terms import Terms
from ..problem import Problem
from ..result.stop import Stop
from ..shapes import Assign, Domain, Grid, Order, Routes, Shape
from .assign import Layout, cover_assign
from .grid import cover_column, cover_grid, cover_row
from .repair import repair_assign, repair_grid
from .sequences import cover_order, cover_routes
from .trial import Pair, Search, TooLarge, Trial, exact

# Sizes are given as powers of ten.
LISTED = 5.5  # lines, routes or states that a search may keep in memory
WALKED = 9.0  # pieces or plans that a search may judge one by one
MAX_OPTIONS = 20_000  # of an Assign
MAX_REPAIR = 200  # cells or items that must change


class Prover:
    """Works in small steps towards a proof. `stop` is set once it has one, or knows that it cannot have one.

    Attributes:
        trial: The search over all plans. Its `plan` is the best that is known to be legal.
        conflict: If no plan exists, pairs that cannot hold together. It shrinks until `minimal`.
        spent: The work that the proof took.
    """

    def __init__(self, problem: Problem[Shape], terms: Terms) -> None:
        self.problem, self.terms = problem, terms
        self.trial = Trial(terms, problem.change_cost if problem.charges else 0)
        self.stop: Stop | None = None
        self.conflict: list[Pair] | None = None
        self.minimal, self.spent = False, 0.0
        self.size = inf  # of the space that the search may have to walk
        self._search = self._choose()
        self._refuter, self._repair = self._search, self._choose_repair()
        searches = [search(self.trial) for search in (self._repair, self._search) if search]
        self._steps = _race(searches, self.trial) if searches else None
        self._pieces = dict(self._single_pieces())
        self._suspects: dict[Pair, tuple[Search, Trial, Iterator[None]]] = {}
        self._turn = 0

    def share(self, has_plan: bool) -> float:
        """The share of all effort that is worth spending here, judged by the chance of an end."""
        if self.stop is not None or (self._steps is None and (has_plan or not self._suspects)):
            return 0.0
        if not has_plan:
            if self._suspects or self.size <= WALKED:
                return 0.75
            return 0.2 if not self.problem.prune else 0.85 if self.trial.work < 30_000 else 0.5
        if self._repair:
            return 0.5
        return 0.8 if self.size <= 6.5 else 0.25 if self.size <= 12 else 0.05 if self.size <= 24 else 0.0

    def take(self, plan: Any) -> None:
        """Learn of a legal plan. Only a cheaper one is of interest from now on."""
        found = self.problem.examine(plan)
        if not found.broken:
            cost = sum(exact(amount) for amounts in found.costs.values() for amount in amounts.values())
            self.trial.offer(plan, cost + self.trial.charge * len(self.problem.changes(plan)))

    def suspect(self, broken: Iterable[Pair]) -> None:
        """Learn which pieces the least illegal plan breaks: one of them may be impossible on its own."""
        wanted = {(self._views.get(check, ""), label): None for check, label in broken}
        for key in wanted:
            if key in self._pieces and key not in self._suspects:
                search, trial = self._pieces.pop(key), Trial(self.terms, only=self._pairs_of(*key))
                self._suspects[key] = search, trial, search(trial)
        self._suspects = dict(sorted(self._suspects.items(), key=lambda entry: entry[0] not in wanted))

    def work(self, amount: float, has_plan: bool) -> Iterator[None]:
        """Do about this much work."""
        self._turn += 1
        if self._suspects and not has_plan and (self._steps is None or self._turn % 8):
            key, (search, trial, steps) = next(iter(self._suspects.items()))
        elif self._steps is not None:
            key, trial, steps = None, self.trial, self._steps
        else:
            return
        end = trial.work + amount
        try:
            for _ in steps:
                yield
                if trial.work >= end:
                    return
        except TooLarge:
            self._steps = None
            return
        if key is None:
            self._conclude(trial)
        else:
            del self._suspects[key]
            if trial.plan is None and not trial.undecided:
                self._refuter = search
                self._conclude(trial)

    def shrink_conflict(self) -> Iterator[float]:
        """Leave out each pair in turn, and keep it only if a plan then exists. Yields the work done."""
        assert self.conflict is not None
        needed: set[Pair] = set()
        sure, work = self._refuter is not None, 0.0
        while self._refuter and (
            spare := next((p for p in reversed(self.conflict) if p not in needed), None)
        ):
            trial = Trial(self.terms, only={pair for pair in self.conflict if pair != spare})
            for _ in self._refuter(trial):
                yield work + trial.work
                if trial.plan is not None:
                    break
            work += trial.work
            if trial.plan is None and not trial.undecided:
                self.conflict = [pair for pair in self.conflict if pair in trial.used]
            else:
                needed.add(spare)
                sure &= trial.plan is not None
        self.minimal = sure

    def _conclude(self, trial: Trial) -> None:
        self.spent = trial.work
        if trial.undecided:
            self.stop = Stop.UNDECIDED
        elif trial.plan is not None:
            self.stop = Stop.OPTIMAL
        else:
            order = {term.part.name: term.number for term in self.terms.checks}
            self.stop, self.conflict = Stop.IMPOSSIBLE, sorted(trial.used, key=lambda pair: order[pair[0]])

    def _choose(self) -> Search | None:
        """The search that covers all plans, unless it could never end or would fill the memory."""
        shape, held = self.problem.shape, self.problem.held
        if isinstance(shape, Grid):
            grid = cast(Problem[Grid], self.problem)
            rows = [_size(domains) for domains in grid.grid_domains()]
            columns = [self._column_size(domains) for domains in zip(*grid.grid_domains(), strict=True)]
            listed = _log_sum([*rows, *columns])
            self.size = sum(rows) if self.terms.whole else min(sum(rows), listed + sum(columns)) * 0.6
            return partial(cover_grid, grid) if listed <= LISTED else None
        if isinstance(shape, Assign):
            assign = cast(Problem[Assign], self.problem)
            self.size = _size(assign.item_domains()) * (
                0.5 if assign.prune and not self.terms.whole.costs else 1
            )
            self._layout = Layout(assign, self.terms.groups)
            fits = sum(map(len, assign.item_domains())) <= MAX_OPTIONS
            return partial(cover_assign, self._layout) if fits else None
        if isinstance(shape, Order):
            copies = Counter(item for item in shape.items if item not in held)
            self.size = _log_factorial(copies.total()) - sum(map(_log_factorial, copies.values()))
            return partial(cover_order, cast(Problem[Order], self.problem)) if self.size <= WALKED else None
        assert isinstance(shape, Routes)
        free, vehicles = len(shape.items) - len(held), len(shape.vehicles)
        longest = free + max(
            Counter(held[item] for item in held if held[item] is not None).values(), default=0
        )
        self.size = listed = _log_factorial(longest) + log10(3 * vehicles)
        if self.terms.whole:
            self.size += _log_factorial(free + vehicles) - _log_factorial(free) - _log_factorial(vehicles)
        fits = self.size <= WALKED and (listed <= LISTED or not self.terms.whole)
        return partial(cover_routes, cast(Problem[Routes], self.problem)) if fits else None

    def _choose_repair(self) -> Search | None:
        problem = self.problem
        if not problem.charges or problem.rules.has_costs or self.size <= 3:
            return None
        if isinstance(problem.shape, Grid):
            grid = cast(Problem[Grid], problem)
            domains = [domain for line in grid.grid_domains() for domain in line]
            search = partial(repair_grid, grid)
        elif isinstance(problem.shape, Assign) and self._search:
            domains, search = self._layout.problem.item_domains(), partial(repair_assign, self._layout)
        else:
            return None
        forced = sum(old not in domain for old, domain in zip(problem.before.values(), domains, strict=True))
        return search if forced <= MAX_REPAIR else None

    def _single_pieces(self) -> Iterator[tuple[Pair, Search]]:
        """The rows and columns of a Grid that are small enough to be covered on their own."""
        terms = self.terms
        self._views = {term.part.name: "row" for term in terms.rows.checks}
        self._views |= {term.part.name: "column" for term in (*terms.counts.checks, *terms.columns.checks)}
        if isinstance(self.problem.shape, Grid):
            lines = cast(Problem[Grid], self.problem).grid_domains()
            for row, domains in zip(self.problem.shape.rows, lines, strict=True):
                if _size(domains) <= WALKED - 1:
                    yield ("row", row), partial(cover_row, row, domains)
            for at, column in enumerate(zip(*lines, strict=True)):
                if self._column_size(column) <= LISTED:
                    yield ("column", at), partial(cover_column, at, column)

    def _pairs_of(self, view: str, label: Any) -> set[Pair]:
        return {(check, label) for check, kind in self._views.items() if kind == view}

    def _column_size(self, domains: Iterable[Domain]) -> float:
        domains = list(domains)
        if self.terms.columns or not self.terms.counts:
            return _size(domains) if self.terms.columns else 0.0
        rows, values = len(domains), len({value for domain in domains for value in domain})
        counts = _log_factorial(rows + values) - _log_factorial(rows) - _log_factorial(values)
        return min(counts, _size(domains))


def _race(searches: list[Iterator[None]], trial: Trial) -> Iterator[None]:
    """Give the searches equal work, until one of them ends."""
    for steps in cycle(searches):
        end = trial.work + 100
        for _ in steps:
            yield
            if trial.work >= end:
                break
        else:
            return


def _size(domains: Iterable[Domain]) -> float:
    return sum(log10(len(domain)) for domain in domains)


def _log_factorial(number: int) -> float:
    return lgamma(number + 1) / log(10)


def _log_sum(sizes: list[float]) -> float:
    return log10(1 + sum(10 ** min(size, 100) for size in sizes))
