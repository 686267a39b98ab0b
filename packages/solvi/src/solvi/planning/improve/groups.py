"""The groups of an Assign, kept up to date as items change their values. `assign` adds the moves."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import inf
from random import Random
from typing import Any

from ..evaluate.codegen import Judge, Verdict
from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Assign
from .board import WHOLE, Board, Rated
from .sight import Bundle, Sight
from .slopes import Sizes

MAX_LINKS = 5_000_000  # what the remembered options and groups may hold, in units of about 24 bytes
CHANGES = 1  # the number of the piece that holds the price of changes

Link = tuple[int, int]
"""A group's number, and the mark that a member adds to its key."""

Option = tuple[int, Any, tuple[Link, ...], tuple[Link, ...]]
"""An item's number, a value, its links to groups that have a check, and all its links, with those first."""


class _Kind:
    """The groups of one bundle of terms."""

    def __init__(self, bundle: Bundle, judge: Judge) -> None:
        self.terms, self.sees = bundle
        self.judge: Judge = lambda label, members, room: judge(label, members, room) if members else (0, ())
        self.numbers: dict[Hashable, int] = {}
        self.links: dict[tuple[Hashable, Any], Link] = {}  # members that look alike share one


class GroupsBoard(Board[list[Option]]):
    """The pieces are the groups, which get their numbers as moves come upon them.

    A group's key is the sum of a random mark of its own and of one for each member, so a move looks a verdict
    up without building the group (Zobrist hashing). Members that seem alike to the terms have the same mark;
    see `sight`. The verdicts of `unconfirmed` groups may rest on that guess.
    """

    def __init__(self, problem: Problem[Assign], terms: Terms, rng: Random) -> None:
        self.items = problem.shape.items
        super().__init__(problem, terms, rng, len(self.items), 0)
        self.domains = problem.item_domains()
        distinct = {id(domain): domain for domain in self.domains}
        lookups = {key: dict(zip(domain, domain, strict=True)) for key, domain in distinct.items()}
        self.allowed = [lookups[id(domain)] for domain in self.domains]
        self.components = _components({value for lookup in lookups.values() for value in lookup})
        self.before = [problem.before[item] for item in self.items]
        self.sizes = Sizes()
        self.memo: dict[int, Verdict] = {}
        self.add_piece(None, self.judges[WHOLE])
        self.current: list[Option] = []
        self.moved: list[Option] = []  # the move under way
        self.unconfirmed: set[int] = set()
        starts = zip(self.items, self.before, self.allowed, self.domains, strict=True)
        plan = {
            item: old if problem.start is not None and old in allowed else rng.choice(domain)
            for item, old, allowed, domain in starts
        }
        self._regroup([[Bundle(family)] for family in terms.groups], plan)

    def _regroup(self, bundles: list[list[Bundle]], plan: Any) -> None:
        self.kinds = [
            [_Kind(bundle, self.judge_of(bundle.terms, self.sizes.distance)) for bundle in found]
            for found in bundles
        ]
        self.kind_of: dict[int, _Kind] = {}
        self.marks, self.keys = [0, 0], [0, 0]
        self.members: list[set[int]] = [set(), set()]
        self.options: list[dict[Hashable, Option]] = [{} for _ in self.items]
        self.link_count = 0
        self.memo.clear()
        self.drop_pieces(after=CHANGES)
        self.load(plan)

    def prepare(self) -> Iterator[None]:
        """Learn what the terms look at."""
        sight, bundles = Sight(self.plan(), self.allowed, self.components, self.rng), []
        for family in self.terms.groups:
            bundles.append((yield from sight.bundles(family, self.judge_of)))
        self._regroup(bundles, self.plan())

    def plan(self) -> dict[Hashable, Any]:
        """`{item: value}`."""
        return {item: option[1] for item, option in zip(self.items, self.current, strict=True)}

    def load(self, plan: Any) -> None:
        """Fill the groups and judge them afresh."""
        self.keys[:], self.moved = self.marks, []
        for members in self.members:
            members.clear()
        options = (self.option(number, plan[item]) for number, item in enumerate(self.items))
        self.current = [option for option in options if option is not None]
        for item, _, _, links in self.current:
            for group, mark in links:
                self.keys[group] += mark
                self.members[group].add(item)
        self.unconfirmed = {group for group, members in enumerate(self.members) if members}
        rated = [self.rate(group, self.keys[group], inf, self.group) for group in self.unconfirmed]
        price = self.charge * sum(value != self.before[item] for item, value, _, _ in self.current)
        self.restart([*rated, (price, CHANGES, price, ())] if self.charge else rated)

    def confirm(self) -> None:
        """Judge the groups whose verdicts were guessed. Terms that belie a guess are guessed at no more."""
        self.moved = []
        while self.unconfirmed:
            group = self.unconfirmed.pop()
            if (kind := self.kind_of[group]).sees is None:
                continue
            verdict = kind.judge(self.labels[group], self.group(group), inf)
            if verdict != (self.costs[group], self.faults.get(group, ())):
                kind.sees = None
                self._regroup([[Bundle(k.terms, k.sees) for k in kinds] for kinds in self.kinds], self.plan())

    def plan_after(self, change: list[Option]) -> dict[Hashable, Any]:
        """The plan with these options."""
        return {**self.plan(), **{self.items[option[0]]: option[1] for option in change}}

    def apply(self, change: list[Option]) -> None:
        """Take the items out of their old groups, and put them into their new ones."""
        members, keys = self.members, self.keys
        for option in change:
            item = option[0]
            for group, mark in self.current[item][3]:
                keys[group] -= mark
                members[group].remove(item)
                self.unconfirmed.add(group)
            for group, mark in option[3]:
                keys[group] += mark
                members[group].add(item)
                self.unconfirmed.add(group)
            self.current[item] = option

    def learn_slopes(self) -> None:
        """From the sizes of the groups that pass."""

        def passing(check: int) -> list[int]:
            kinds = (
                k for kinds in self.kinds for k in kinds if any(t.number == check for t in k.terms.checks)
            )
            groups = (group for kind in kinds for group in kind.numbers.values() if self.members[group])
            return [len(self.members[group]) for group in groups if not self.fails(group, check)]

        if self.sizes.learn(passing, self.size):
            self.judge_afresh()

    def forget(self) -> None:
        """All groups share one memory of verdicts."""
        self.memo.clear()

    def bound_memory(self) -> None:
        """Also forget the options and groups that moves have come upon, if they have grown many."""
        super().bound_memory()
        if self.link_count > MAX_LINKS + 200 * self.size:
            self._regroup([[Bundle(k.terms, k.sees) for k in kinds] for kinds in self.kinds], self.plan())

    def attempt(self, change: list[Option], limit: float) -> float | None:
        """Judge a move, and make it if the score rises by no more than `limit`."""
        shifts: dict[int, int] = {}
        current, scores, keys, floor, get = self.current, self.scores, self.keys, self.floor, shifts.get
        for option in change:
            for group, mark in option[3]:
                shifts[group] = get(group, 0) + mark
        for option in change:
            for group, mark in current[option[0]][3]:
                shifts[group] = get(group, 0) - mark
        self.moved, rise, rated = change, 0.0, list[Rated]()
        if self.charge:
            before = self.before
            more = sum((value != before[i]) - (current[i][1] != before[i]) for i, value, _, _ in change)
            rise, price = self.charge * more, self.charge * (round(scores[CHANGES] / self.charge) + more)
            rated.append((price, CHANGES, price, ()))
        touched = [group for group, shift in shifts.items() if shift]
        room = limit - rise + sum([scores[group] for group in touched]) - floor * len(touched)
        room += self.slack() if self.has_whole else 0.0
        remembered = self.memo.get
        self.work[0] += 1
        for group in touched:
            key = keys[group] + shifts[group]
            verdict = remembered(key)
            if verdict is None or verdict[1]:
                room -= self.rate(group, key, room, self.group)[0] - floor
            else:
                room -= verdict[0] - floor
            if not room >= 0:
                return None
        for group in touched:
            rated.append(found := self.rate(group, keys[group] + shifts[group], inf, self.group))
            rise += found[0] - scores[group]
        self.work[0] += 2
        return self.settle(change, rated, rise, limit)

    def group(self, number: int, key: int = 0) -> dict[Hashable, Any]:
        """A group's members once the move under way is made, in the order of the items."""
        current, items = self.current, self.items
        inside = {item: current[item][1] for item in self.members[number]}
        for item, value, _, links in self.moved:
            for group, _ in links:
                if group == number:
                    inside[item] = value
                    break
            else:
                inside.pop(item, None)
        return {items[item]: inside[item] for item in sorted(inside)}

    def option(self, item: int, value: Any) -> Option | None:
        """None if the item may not take the value."""
        option = self.options[item].get(value)
        if option is None and value in self.allowed[item]:
            option = self.options[item][value] = self._new_option(item, self.allowed[item][value])
        return option

    def _new_option(self, item: int, value: Any) -> Option:
        checked: list[Link] = []
        others: list[Link] = []
        parts = (*value, item) if self.components else (value, item)  # as `Bundle.sees` numbers them
        for family, kinds in zip(self.terms.groups, self.kinds, strict=True):
            labels = family.labels(self.items[item], value)
            for kind in kinds:
                found = checked if kind.terms.checks else others
                if kind.sees is None:
                    found += [self._new_link(kind, label) for label in labels]
                    continue
                links, look = kind.links, tuple([parts[aspect] for aspect in kind.sees])
                for label in labels:
                    if (link := links.get((label, look))) is None:
                        link = links[label, look] = self._new_link(kind, label)
                    found.append(link)
        self.link_count += 8 + len(checked) + len(others)
        self.work[0] += 2
        return item, value, tuple(checked), (*checked, *others)

    def _new_link(self, kind: _Kind, label: Hashable) -> Link:
        if label not in kind.numbers:
            number = kind.numbers[label] = self.add_piece(label, kind.judge, self.memo)
            self.kind_of[number] = kind
            self.marks.append(self.rng.getrandbits(60))
            self.keys.append(self.marks[-1])
            self.members.append(set())
            self.link_count += 30
        self.link_count += 6
        return kind.numbers[label], self.rng.getrandbits(56)


def _components(values: set[Hashable]) -> int:
    """The length of the values if all are tuples of one length above 1, and otherwise 0."""
    lengths = {len(value) if isinstance(value, tuple) else 0 for value in values}
    return length if len(lengths) == 1 and (length := lengths.pop()) > 1 else 0
