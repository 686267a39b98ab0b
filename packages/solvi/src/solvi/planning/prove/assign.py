"""Covering the plans of an Assign, by backtracking with forward checking.

Each pair of an item and a value is an option, and has one bit. A set of options is an integer, so a node of
the search is little more than two of them: the options still alive, and those chosen.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product
from math import inf, prod
from typing import Any, NamedTuple

from ...declare.pieces import failure_in
from ..evaluate.terms import Family, Term
from ..problem import Problem
from ..shapes import Assign
from .trial import Exact, TooLarge, Trial

AT_FIRST, LATER = 5_000, 32  # a group's possible memberships are listed once they are no more than this
MEMORY = 30_000_000  # bytes, roughly, for each of: the groups, their tables, and two kinds of verdict

Table = list[tuple[Exact, int]]  # a group's legal memberships with their costs, cheapest first


class Group:
    """One piece. `options` has all that fall under it, and `items` the numbers of their items."""

    def __init__(self, family: Family, label: Hashable) -> None:
        self.family, self.label = family, label
        self.options = 0
        self.items: dict[int, None] = {}


class Layout:
    """The options and groups of a problem. Searches that differ in their checks share one."""

    def __init__(self, problem: Problem[Assign], families: list[Family]) -> None:
        self.problem, self.families, self.items = problem, families, problem.shape.items
        self.options: list[tuple[int, Hashable]] = []
        self.of_item: list[int] = []
        self.groups_of: list[list[Group]] = []
        self.groups: dict[tuple[int, Hashable], Group] = {}
        self.unchanged = 0  # the options of the earlier plan
        self.barred: dict[tuple[Group, int, int], int] = {}  # by check and members, what cannot join
        self.capacity = MEMORY // (sum(map(len, problem.item_domains())) // 7 + 150)  # in sets of options
        self._learning = self._number()

    def learn(self, trial: Trial) -> Iterator[None]:
        """Number the options and find their groups, or go on from where another search got to."""
        for _ in self._learning:
            trial.work += 1
            if len(self.groups) > self.capacity:
                raise TooLarge
            yield

    def _number(self) -> Iterator[None]:
        for item, domain in enumerate(self.problem.item_domains()):
            self.of_item.append((1 << len(domain)) - 1 << len(self.options))
            for value in domain:
                bit, groups = 1 << len(self.options), []
                for number, family in enumerate(self.families):
                    for label in family.labels(self.items[item], value):
                        group = self.groups.setdefault((number, label), Group(family, label))
                        group.options |= bit
                        group.items[item] = None
                        groups.append(group)
                self.options.append((item, value))
                self.groups_of.append(groups)
                if self.problem.start is not None and value == self.problem.before[self.items[item]]:
                    self.unchanged |= bit
                yield

    def members(self, options: int) -> dict[Hashable, Any]:
        """`{item: value}` for these options, in the order of the items."""
        return {self.items[item]: value for item, value in map(self.options.__getitem__, numbers_in(options))}


def numbers_in(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class _Node(NamedTuple):
    alive: int
    chosen: int
    open: list[int]  # items that have no value yet
    tables: dict[Group, Table]


def cover_assign(layout: Layout, trial: Trial) -> Iterator[None]:
    """Try every value of every item, dropping options as soon as a group rules them out."""
    yield from layout.learn(trial)
    yield from _Backtracking(layout, trial).run()


class _Backtracking:
    """A check that `prune` names bars options from a group as it fills. Other parts go by tables."""

    def __init__(self, layout: Layout, trial: Trial) -> None:
        self.layout, self.trial, self.doubtful = layout, trial, False
        self.whole = trial.judge(trial.terms.whole, None)
        self.weights = [1] * len(layout.items)  # how often each item has had a part in a dead end
        self.promised: dict[Group, list[Term]] = {}
        self.judges: dict[Group, Callable[[Any], Exact]] = {}
        self.verdicts: dict[tuple[Group, int], Exact] = {}
        self.with_tables: list[Group] = []
        self.tabled: list[list[Group]] = [[] for _ in layout.items]
        self.costed = 0  # groups that have a cost
        for group in layout.groups.values():
            checks, costs = trial.checks(group.family, group.label), trial.costs(group.family)
            if promised := [term for term in checks if term.part.name in layout.problem.prune]:
                self.promised[group] = promised
            if checks or costs:
                self.judges[group] = trial.judge(group.family, group.label)
            if costs or len(checks) > len(promised):
                self.with_tables.append(group)
                self.costed += bool(costs)
                for item in group.items:
                    self.tabled[item].append(group)
        self.barring = [[g for g in groups if g in self.promised] for groups in layout.groups_of]

    def run(self) -> Iterator[None]:
        layout, trial = self.layout, self.trial
        alive, tables = (1 << len(layout.options)) - 1, dict[Group, Table]()
        for group in self.promised:
            alive = self._bar(group, alive, 0)
            yield
        most = min(AT_FIRST, layout.capacity // max(1, len(self.with_tables)))
        for group in self.with_tables:
            for members in self._memberships(group, alive, most) or ():
                self._verdict(group, members)
                yield
            alive = self._narrow(group, alive, 0, tables, most)
        stack = [self._children(_Node(alive, 0, list(range(len(layout.items))), tables), None)]
        while stack:
            child = next(stack[-1], None)
            if child is None:
                stack.pop()
            else:
                stack.append(self._children(*child))
            trial.work += 0.5
            yield

    def _children(self, node: _Node, last: int | None) -> Iterator[tuple[_Node, int]]:
        layout, trial, weights = self.layout, self.trial, self.weights
        alive, of_item, floor = node.alive, layout.of_item, self._floor(node)
        if floor >= trial.bound:
            return
        if not node.open:
            self._finish(node)
            return
        # The item with the fewest options for its weight goes first (dom/wdeg).
        ranks = [(alive & of_item[item]).bit_count() / weights[item] for item in node.open]
        trial.work += len(ranks) / 20
        item = node.open[ranks.index(min(ranks))]
        if not (options := alive & of_item[item]):
            weights[item] += 1
            weights[item if last is None else last] += 1
            return
        rest = [other for other in node.open if other != item]
        for number in (*numbers_in(options & layout.unchanged), *numbers_in(options & ~layout.unchanged)):
            if floor >= trial.bound:
                return
            chosen, tables = node.chosen | 1 << number, node.tables.copy()
            left = alive ^ options | 1 << number
            for group in self.barring[number]:
                left = self._bar(group, left, chosen)
            for group in self.tabled[item]:
                left = left and self._narrow(group, left, chosen, tables, LATER)
            if left:
                yield _Node(left, chosen, rest, tables), item
            else:
                weights[item] += 1

    def _floor(self, node: _Node) -> Exact:
        """No plan below this node costs less."""
        if not node.alive and self.layout.items:
            return inf
        floor = self.trial.whole_floor()
        if self.costed:
            costs = [table[0][0] for group, table in node.tables.items() if group.family.costs]
            floor += sum(costs) if len(costs) == self.costed else -inf
        return floor + self._price_of_changes(node.alive)

    def _price_of_changes(self, alive: int) -> Exact:
        charge = self.trial.charge
        return charge and charge * (len(self.layout.items) - (alive & self.layout.unchanged).bit_count())

    def _finish(self, node: _Node) -> None:
        members, cost = self.layout.members, self._price_of_changes(node.chosen)
        cost += sum(table[0][0] for table in node.tables.values())
        for group in self.promised if self.doubtful else ():
            inside = node.chosen & group.options
            if inside and self.judges[group](members(inside)) == inf:
                return
        plan = members(node.chosen)
        self.trial.offer(plan, cost + self.whole(plan))

    def _bar(self, group: Group, alive: int, chosen: int) -> int:
        """Drop the options that would make the group fail a promised check."""
        inside = chosen & group.options
        for term in self.promised[group]:
            if (barred := self.layout.barred.get((group, term.number, inside))) is None:
                barred = self._barred(group, term, inside)
            if barred & alive:
                self.trial.used[term.part.name, group.label] = None
                alive &= ~barred
        return alive

    def _barred(self, group: Group, term: Term, inside: int) -> int:
        layout, barred, sure, others = self.layout, 0, True, group.options
        for number in numbers_in(inside):
            others &= ~layout.of_item[layout.options[number][0]]
        for number in numbers_in(others):
            self.trial.work += 0.7
            try:
                if failure_in(term(group.label, layout.members(inside | 1 << number))) is not None:
                    barred |= 1 << number
            except Exception:  # the group may be one that no plan has, so it is judged again when it is full
                sure, self.doubtful = False, True
        if sure:
            if len(layout.barred) > layout.capacity:
                layout.barred.clear()
            layout.barred[group, term.number, inside] = barred
        return barred

    def _narrow(self, group: Group, alive: int, chosen: int, tables: dict[Group, Table], most: int) -> int:
        """Update the group's table, and drop the options that are in none of its rows. 0 if it has none."""
        if (table := tables.get(group)) is None:
            if (memberships := self._memberships(group, alive, most)) is None:
                return alive
            rows = ((self._verdict(group, members), members) for members in memberships)
            table = sorted(row for row in rows if row[0] < inf)
        else:
            inside, dead = chosen & group.options, group.options & ~alive
            self.trial.work += len(table) / 30
            table = [row for row in table if not row[1] & dead and row[1] & inside == inside]
        tables[group], supported = table, ~group.options
        for _, members in table:
            supported |= members
        return alive & supported if table else 0

    def _memberships(self, group: Group, alive: int, most: int) -> Iterable[int] | None:
        """Each set of members that the group may yet have, unless there are more than `most`."""
        live = [alive & self.layout.of_item[item] for item in group.items]
        self.trial.work += len(live) / 10
        if prod((left & group.options).bit_count() + bool(left & ~group.options) for left in live) > most:
            return None
        choices = [
            [1 << number for number in numbers_in(left & group.options)] + [0] * bool(left & ~group.options)
            for left in live
        ]
        return map(sum, product(*choices))

    def _verdict(self, group: Group, members: int) -> Exact:
        self.trial.work += 0.1
        if members and (group, members) not in self.verdicts:
            if len(self.verdicts) > self.layout.capacity:
                self.verdicts.clear()
            self.verdicts[group, members] = self.judges[group](self.layout.members(members))
        return self.verdicts.get((group, members), 0)
