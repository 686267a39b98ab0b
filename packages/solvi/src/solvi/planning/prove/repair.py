"""Covering the plans that are few changes away from an earlier one, when only changes have a price.

A broken piece can only be mended by changing one of its own cells. So the search branches on those alone,
and allows one more change each time that it has found no plan.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Any

from ..problem import Problem
from ..shapes import Domain, Grid
from .assign import Group, Layout, numbers_in
from .trial import Exact, Trial

REMEMBERED = 2_000  # verdicts kept for each piece

Step = tuple[int, Domain]  # a cell's or item's number, and the values that are worth giving it


class _Repair(ABC):
    """`values` has the current value of each cell or item. Those in `fixed` may change no more."""

    def __init__(self, trial: Trial, domains: list[Domain], before: list[Any]) -> None:
        self.trial, self.domains = trial, domains
        self.whole = trial.judge(trial.terms.whole, None)
        self.forced = [at for at, old in enumerate(before) if old not in domains[at]]
        pairs = zip(before, domains, strict=True)
        self.values = [domain[domain.index(old) if old in domain else 0] for old, domain in pairs]
        self.fixed: set[int] = set()
        self.cut_short = False

    @abstractmethod
    def plan(self) -> Any:
        """The current values as a plan."""

    @abstractmethod
    def put(self, at: int, value: Hashable) -> None:
        """Change one value, and judge the pieces that this touches."""

    @abstractmethod
    def needed(self) -> int:
        """At least this many more changes are needed; 0 only if no piece is broken."""

    @abstractmethod
    def steps(self) -> list[Step]:
        """Changes of which every legal plan has at least one, given that a piece is broken."""

    def run(self) -> Iterator[None]:
        """Allow ever more changes, until a plan is found or none could beat the best."""
        changes, self.cut_short = len(self.forced), True
        while self.cut_short and changes * self.trial.charge < self.trial.bound:
            self.cut_short = False
            if (yield from self._mend(changes, 0)):
                return
            changes += 1

    def _mend(self, changes: int, made: int) -> Generator[None, None, bool]:
        self.trial.work += 0.5
        yield
        if made < len(self.forced):
            steps = [(self.forced[made], self.domains[self.forced[made]])]
        else:
            needed = self.needed()
            if not needed and self.whole(plan := self.plan()) < inf:
                self.trial.offer(plan, made * self.trial.charge)
                return True
            if made + max(needed, 1) > changes:
                self.cut_short = True
                return False
            steps = self.steps() if needed else list(enumerate(self.domains))
        steps = [(at, values) for at, values in steps if at not in self.fixed]
        for at, values in steps:
            old = self.values[at]
            self.fixed.add(at)
            for value in values:
                if value != old or made < len(self.forced):
                    self.put(at, value)
                    if (yield from self._mend(changes, made + 1)):
                        return True
            self.put(at, old)
            if values is not self.domains[at]:  # its other values are still to be tried, under later steps
                self.fixed.remove(at)
        self.fixed.difference_update(at for at, _ in steps)
        return False


class _GridRepair(_Repair):
    def __init__(self, problem: Problem[Grid], trial: Trial) -> None:
        self.rows, self.width = problem.shape.rows, len(problem.shape.columns)
        domains = [domain for line in problem.grid_domains() for domain in line]
        super().__init__(trial, domains, list(problem.before.values()))
        self.row_judges = [lru_cache(REMEMBERED)(trial.judge(trial.terms.rows, row)) for row in self.rows]
        self.column_judges = [lru_cache(REMEMBERED)(self._column_judge(at)) for at in range(self.width)]
        self.bad_rows = [self._row_is_bad(row) for row in range(len(self.rows))]
        self.bad_columns = [self._column_is_bad(at) for at in range(self.width)]

    def _column_judge(self, at: int) -> Callable[[Any], Exact]:
        counted, upright = (
            self.trial.judge(f, at) for f in (self.trial.terms.counts, self.trial.terms.columns)
        )
        return lambda column: counted(Counter(column)) + upright(column)

    def _line(self, row: int) -> tuple[Any, ...]:
        return tuple(self.values[row * self.width : (row + 1) * self.width])

    def _row_is_bad(self, row: int) -> bool:
        return self.row_judges[row](self._line(row)) == inf

    def _column_is_bad(self, at: int) -> bool:
        return self.column_judges[at](tuple(self.values[at :: self.width])) == inf

    def plan(self) -> Any:
        return {name: self._line(row) for row, name in enumerate(self.rows)}

    def put(self, at: int, value: Hashable) -> None:
        self.values[at] = value
        row, column = divmod(at, self.width)
        self.bad_rows[row], self.bad_columns[column] = self._row_is_bad(row), self._column_is_bad(column)

    def needed(self) -> int:
        return max(sum(self.bad_rows), sum(self.bad_columns))

    def steps(self) -> list[Step]:
        width, size = self.width, len(self.values)
        pieces = [range(row * width, (row + 1) * width) for row, bad in enumerate(self.bad_rows) if bad]
        pieces += [range(at, size, width) for at, bad in enumerate(self.bad_columns) if bad]
        return _fewest([[(at, self.domains[at]) for at in cells if at not in self.fixed] for cells in pieces])


class _AssignRepair(_Repair):
    def __init__(self, layout: Layout, trial: Trial) -> None:
        self.layout = layout
        super().__init__(trial, layout.problem.item_domains(), list(layout.problem.before.values()))
        self.number = {option: number for number, option in enumerate(layout.options)}
        self.chosen = sum(1 << self.number[option] for option in enumerate(self.values))
        self.judges = {g: trial.judge(g.family, g.label) for g in layout.groups.values()}
        self.is_bad = lru_cache(layout.capacity)(self._is_bad)
        self.bad = {g: None for g in self.judges if self.is_bad(g, self.chosen & g.options)}

    def _is_bad(self, group: Group, inside: int) -> bool:
        return bool(inside) and self.judges[group](self.layout.members(inside)) == inf

    def plan(self) -> Any:
        return dict(zip(self.layout.items, self.values, strict=True))

    def put(self, at: int, value: Hashable) -> None:
        old, new = self.number[at, self.values[at]], self.number[at, value]
        self.values[at], self.chosen = value, self.chosen ^ 1 << old ^ 1 << new
        for group in (*self.layout.groups_of[old], *self.layout.groups_of[new]):
            if self.is_bad(group, self.chosen & group.options):
                self.bad[group] = None
            else:
                self.bad.pop(group, None)

    def needed(self) -> int:
        return int(bool(self.bad))

    def steps(self) -> list[Step]:
        return _fewest([self._steps_for(group) for group in self.bad])

    def _steps_for(self, group: Group) -> list[Step]:
        """A member changes its value, or another item joins, which cannot mend a promised check."""
        options, prune = self.layout.options, self.layout.problem.prune
        members = [options[number][0] for number in numbers_in(self.chosen & group.options)]
        joining: dict[int, list[Hashable]] = {}
        if self.trial.undecided or any(term.part.name not in prune for term in group.family.checks):
            for item, value in map(options.__getitem__, numbers_in(group.options)):
                joining.setdefault(item, []).append(value)
        steps = [(item, self.domains[item]) for item in members]
        steps += [(item, tuple(values)) for item, values in joining.items() if item not in members]
        return [step for step in steps if step[0] not in self.fixed]


def _fewest(choices: Sequence[list[Step]]) -> list[Step]:
    return min(choices, key=lambda steps: sum(len(values) for _, values in steps))


def repair_grid(problem: Problem[Grid], trial: Trial) -> Iterator[None]:
    """Find the legal plan with the fewest changed cells."""
    yield from _GridRepair(problem, trial).run()


def repair_assign(layout: Layout, trial: Trial) -> Iterator[None]:
    """Find the legal plan with the fewest changed items."""
    yield from layout.learn(trial)
    yield from _AssignRepair(layout, trial).run()
