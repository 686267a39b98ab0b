"""Covering the plans of a Grid: one row or column alone, or all rows in turn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from itertools import product
from math import inf
from operator import itemgetter, ne
from typing import Any

from ..problem import Problem
from ..shapes import Domain, Grid
from .trial import Exact, Trial

MAX_SEEN = 200_000  # states of all columns that are remembered

Line = tuple[Hashable, ...]
State = tuple[int, ...]  # a column so far, as the numbers of its values; sorted if only their counts matter


def cover_row(row: Hashable, domains: Sequence[Domain], trial: Trial) -> Iterator[None]:
    """Look for any line that the row's own checks allow."""
    cost_of = trial.judge(trial.terms.rows, row)
    for line in product(*domains):
        if cost_of(line) < inf:
            trial.offer(line, 0)
            return
        yield


def cover_column(at: int, domains: Sequence[Domain], trial: Trial) -> Iterator[None]:
    """Look for any values that the column's own checks allow."""
    column = Column(trial, at, domains)
    yield from column.learn()
    if column.least[0][()] < inf:
        trial.offer((), 0)


class Column:
    """`least[n][state]` is the least that the column can cost, once its first n rows have this state."""

    def __init__(self, trial: Trial, at: int, domains: Sequence[Domain]) -> None:
        self.trial, self.domains, terms = trial, domains, trial.terms
        self.values = list(dict.fromkeys(value for domain in domains for value in domain))
        self.number = {value: number for number, value in enumerate(self.values)}
        self.judges = trial.judge(terms.counts, at), trial.judge(terms.columns, at)
        self.ordered = bool(trial.checks(terms.columns, at) or trial.costs(terms.columns))
        self.matters = self.ordered or bool(trial.checks(terms.counts, at) or trial.costs(terms.counts))
        self.least: list[dict[State, Exact]] = [{(): 0}]

    def after(self, state: State, value: Hashable) -> State:
        """The state with one more row."""
        if not self.matters:
            return ()
        longer = (*state, self.number[value])
        return longer if self.ordered else tuple(sorted(longer))

    def learn(self) -> Iterator[None]:
        """Fill in `least`: list the states from the top down, and cost them from the bottom up."""
        least, (counted, upright) = self.least, self.judges
        for domain in self.domains:
            least.append({})
            for state in least[-2]:
                least[-1].update((self.after(state, value), 0) for value in domain)
                self.trial.work += 0.5
                yield
        for state in least[-1]:
            values = tuple(self.values[number] for number in state)
            cost = counted(Counter(values))
            least[-1][state] = cost + upright(values) if cost < inf else inf
            yield
        for depth, domain in reversed(list(enumerate(self.domains))):
            for state in least[depth]:
                least[depth][state] = min(least[depth + 1][self.after(state, value)] for value in domain)
                self.trial.work += 0.5
                yield


def cover_grid(problem: Problem[Grid], trial: Trial) -> Iterator[None]:
    """List each row's legal lines, and then choose one for each row while the columns can still be met."""
    shape, pools = problem.shape, []
    for row, domains in zip(shape.rows, problem.grid_domains(), strict=True):
        pools.append((yield from _legal_lines(problem, trial, row, domains)))
        if not pools[-1]:
            return
    columns = []
    for at in range(len(shape.columns)):
        columns.append(Column(trial, at, [tuple({line[at]: 0 for _, line in pool}) for pool in pools]))
        yield from columns[-1].learn()
        if columns[-1].least[0][()] == inf:
            return
    yield from _Descent(trial, shape.rows, pools, columns).run()


def _legal_lines(
    problem: Problem[Grid], trial: Trial, row: Hashable, domains: Sequence[Domain]
) -> Generator[None, None, list[tuple[Exact, Line]]]:
    cost_of, pool = trial.judge(trial.terms.rows, row), []
    before = [problem.before[row, at] for at in range(len(domains))]
    for line in product(*domains):
        if (cost := cost_of(line)) < inf:
            pool.append((cost + trial.charge * sum(map(ne, line, before)), line))
        yield
    return sorted(pool, key=itemgetter(0))


class _Descent:
    """Branch and bound over the rows. The bound adds each open row's and each column's own least cost."""

    def __init__(
        self,
        trial: Trial,
        rows: Sequence[Hashable],
        pools: list[list[tuple[Exact, Line]]],
        columns: list[Column],
    ) -> None:
        self.trial, self.rows, self.pools, self.columns = trial, rows, pools, columns
        self.whole: Callable[[Any], Exact] = trial.judge(trial.terms.whole, None)
        self.rest = [trial.whole_floor()]
        for pool in reversed(pools):
            self.rest.insert(0, self.rest[0] + pool[0][0])
        self.seen: dict[tuple[int, tuple[State, ...]], Exact] = {}

    def run(self) -> Iterator[None]:
        trial = self.trial
        stack: list[tuple[Exact, Exact, tuple[Line, ...], tuple[State, ...]]] = [
            (-inf, 0, (), ((),) * len(self.columns))
        ]
        while stack:
            floor, cost, lines, states = stack.pop()
            depth = len(lines)
            if floor >= trial.bound or self._was_here(depth, states, cost):
                continue
            cost_of_columns = sum(
                c.least[depth][state] for c, state in zip(self.columns, states, strict=True)
            )
            if depth == len(self.rows):
                plan = dict(zip(self.rows, lines, strict=True))
                trial.offer(plan, cost + cost_of_columns + self.whole(plan))
                yield
                continue
            children = []
            for price, line in self.pools[depth]:
                if cost + price + self.rest[depth + 1] + cost_of_columns >= trial.bound:
                    break
                after = tuple(map(Column.after, self.columns, states, line))
                least = sum(c.least[depth + 1][state] for c, state in zip(self.columns, after, strict=True))
                if least < inf:
                    total = cost + price + least + self.rest[depth + 1]
                    children.append((total, cost + price, (*lines, line), after))
                trial.work += 1 + len(line) / 8
                yield
            children.sort(key=itemgetter(0))
            stack += reversed(children)

    def _was_here(self, depth: int, states: tuple[State, ...], cost: Exact) -> bool:
        """Have other lines left the columns in this state at no greater cost?"""
        if self.trial.terms.whole:  # its parts can tell those lines from these
            return False
        if self.seen.get((depth, states), inf) <= cost:
            return True
        if len(self.seen) * len(states) > 5 * MAX_SEEN or len(self.seen) > MAX_SEEN:
            self.seen.clear()
        self.seen[depth, states] = cost
        return False
