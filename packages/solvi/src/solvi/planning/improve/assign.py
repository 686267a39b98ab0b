"""The moves of an Assign: they give an item a new value, and move what stands in its way."""

from __future__ import annotations

from collections.abc import Hashable
from math import inf
from random import Random
from typing import Any, NamedTuple

from ..evaluate.codegen import Judge, Verdict
from ..evaluate.terms import Family, Terms
from ..problem import Problem
from ..shapes import Assign
from .board import WHOLE, Board, Move, Rated

MAX_CHAIN = 6  # items that one move may displace
MAX_OPTIONS = 400_000  # assignments whose groups are remembered
CHANGES = 1  # the number of the piece that holds the price of changes


class Option(NamedTuple):
    """One item with one value, and the numbers of the groups that this puts it in."""

    item: int
    value: Any
    mark: int
    checked: tuple[int, ...]  # groups that have a check
    others: tuple[int, ...]


class AssignBoard(Board[list[Option]]):
    """The pieces are the groups, which get their numbers as moves come upon them.

    Each group and each option has a random 64-bit mark, and a group's key is the XOR of its own mark and
    those of its members. So a move looks a verdict up without building the group (Zobrist hashing).
    """

    HOT, COLD = 0.3, 0.14

    def __init__(self, problem: Problem[Assign], terms: Terms, rng: Random) -> None:
        self.items = problem.shape.items
        super().__init__(problem, terms, rng, len(self.items), 0)
        self.domains = problem.item_domains()
        distinct = {id(domain): domain for domain in self.domains}
        lookups = {key: dict(zip(domain, domain, strict=True)) for key, domain in distinct.items()}
        self.allowed = [lookups[id(domain)] for domain in self.domains]
        self.free = [item for item, domain in enumerate(self.domains) if len(domain) > 1]
        self.components = _components(list({value: None for lookup in lookups.values() for value in lookup}))
        self.before = [problem.before[item] for item in self.items]
        self.families: list[tuple[Family, Judge, dict[Hashable, int]]] = [
            (family, _skipping_empty(self.judge_of(family)), {}) for family in terms.groups
        ]
        self.memo: dict[int, Verdict] = {}
        self.options: list[dict[Hashable, Option]] = [{} for _ in self.items]
        self.option_count = 0
        self.add_piece(None, self.judges[WHOLE])
        self.marks, self.keys = [0, 0], [0, 0]
        self.members: list[set[int]] = [set(), set()]
        self.current: list[Option] = []
        self._moved: list[Option] = []
        self.load(
            {
                item: old if problem.start is not None and old in allowed else rng.choice(domain)
                for item, old, allowed, domain in zip(
                    self.items, self.before, self.allowed, self.domains, strict=True
                )
            }
        )

    def moves(self) -> list[Move]:
        """Values that are tuples can also change one component at a time."""
        if not self.free:
            return []
        moves = [Move(self.reassign, 1.0), Move(self.swap, 1.0), Move(self.follow, 1.0)]
        if self.components:
            moves += [Move(self.adjust, 2.0), Move(self.adjust_together, 0.3)]
        return [*moves, Move(self.revert, 1.0)] if self.charge else moves

    def plan(self) -> dict[Hashable, Any]:
        """`{item: value}`."""
        return {item: option.value for item, option in zip(self.items, self.current, strict=True)}

    def load(self, plan: Any) -> None:
        """Fill the groups and judge them afresh."""
        self.keys[:], self._moved = self.marks, []
        for members in self.members:
            members.clear()
        options = (self._option(number, plan[item]) for number, item in enumerate(self.items))
        self.current = [option for option in options if option is not None]
        for option in self.current:
            self._toggle(option)
        rated = [self.rate(n, self.keys[n], inf, self._group) for n, ids in enumerate(self.members) if ids]
        price = self.charge * sum(option.value != self.before[option.item] for option in self.current)
        self.restart([*rated, (price, CHANGES, price, ())] if self.charge else rated)

    def plan_after(self, change: list[Option]) -> dict[Hashable, Any]:
        """The plan with these options."""
        return {**self.plan(), **{self.items[option.item]: option.value for option in change}}

    def apply(self, change: list[Option]) -> None:
        """Take the items out of their old groups, and put them into their new ones."""
        for option in change:
            self._toggle(self.current[option.item])
            self._toggle(option)
            self.current[option.item] = option

    def forget(self) -> None:
        """All groups share one memory of verdicts."""
        self.memo.clear()

    def bound_memory(self) -> None:
        """Also forget the groups of options, if there are too many."""
        super().bound_memory()
        if self.option_count > MAX_OPTIONS + self.size:
            self.options, self.option_count = [{option.value: option} for option in self.current], self.size

    def reassign(self, limit: float) -> float | None:
        """Give an item any of its values."""
        item = self._item()
        domain = self.domains[item]
        return self._displace(item, domain[int(self.random() * len(domain))], limit)

    def adjust(self, limit: float) -> float | None:
        """Change one component of an item's value."""
        item, random = self._item(), self.random
        at, domain = int(random() * self.components), self.domains[item]
        old, other = self.current[item].value, domain[int(random() * len(domain))]
        return self._displace(item, (*old[:at], other[at], *old[at + 1 :]), limit)  # type: ignore[index]

    def follow(self, limit: float) -> float | None:
        """Give an item the value of another in one of its groups, or some components of that value."""
        item, random = self._item(), self.random
        fellows = self._fellows(item)
        if len(fellows) < 2:
            return None
        value, domain = self.current[fellows[int(random() * len(fellows))]].value, self.domains[item]
        if self.components:
            at, other = int(random() * self.components), domain[int(random() * len(domain))]
            base: Any = other if random() < 0.5 else self.current[item].value
            value = (*base[:at], value[at], *base[at + 1 :])
        return self._displace(item, value, limit)

    def adjust_together(self, limit: float) -> float | None:
        """Give one component the same new value in all members of a group."""
        item, random = self._item(), self.random
        fellows, domain = self._fellows(item), self.domains[item]
        if not 1 < len(fellows) <= 2 * MAX_CHAIN:
            return None
        at, other = int(random() * self.components), domain[int(random() * len(domain))]
        change: dict[int, Option] = {}
        for fellow in fellows:
            old = self.current[fellow].value
            new = (*old[:at], other[at], *old[at + 1 :])  # type: ignore[index]
            if new != old and fellow not in change and not self._chain(fellow, new, change, 2):
                return None
        return self._attempt(list(change.values()), limit) if change else None

    def swap(self, limit: float) -> float | None:
        """Swap the values of two items."""
        item, other = self._item(), self.free[int(self.random() * len(self.free))]
        mine, yours = self.current[item].value, self.current[other].value
        if mine != yours and (one := self._option(item, yours)) and (two := self._option(other, mine)):
            return self._attempt([one, two], limit)
        return None

    def revert(self, limit: float) -> float | None:
        """Give an item back its value of the earlier plan."""
        changed = [item for item in self.free if self.current[item].value != self.before[item]]
        item = self.rng.choice(changed or self.free)
        return self._displace(item, self.before[item], limit)

    def _item(self) -> int:
        random = self.random
        if self.faults and random() < 0.5 and (members := tuple(self.members[self.a_broken_piece()])):
            return members[int(random() * len(members))]
        return self.free[int(random() * len(self.free))]

    def _fellows(self, item: int) -> tuple[int, ...]:
        groups = self.current[item].others or self.current[item].checked
        return tuple(self.members[groups[int(self.random() * len(groups))]]) if groups else ()

    def _displace(self, item: int, value: Any, limit: float) -> float | None:
        """Try a value. Mostly, items that it would clash with take the place that this one leaves."""
        change: dict[int, Option] = {}
        if value == self.current[item].value:
            return None
        length = 1 if self.random() < (0.5 if self.faults else 0.1) else MAX_CHAIN
        return (
            self._attempt(list(change.values()), limit) if self._chain(item, value, change, length) else None
        )

    def _chain(self, item: int, value: Any, change: dict[int, Option], length: int) -> bool:
        """Add an option to `change`, and those that make way for it, `length` at most (a Kempe chain)."""
        first = self._option(item, value)
        if first is None:
            return False
        current, members, scores = self.current, self.members, self.scores
        old, chain = current[item].value, [first]
        change[item] = first
        for option in chain:
            for group in option.checked if len(chain) < length else ():
                inside = members[group]
                if not inside or not inside.isdisjoint(change):
                    continue
                self._moved = [option]
                if self.rate(group, self.keys[group] ^ option.mark, inf, self._group)[3]:
                    other = self.rng.choice(tuple(inside)) if len(inside) > 1 else next(iter(inside))
                    way = self._option(other, self._mirrored(current[other].value, old, value))
                    if way is None or way is current[other]:
                        return bool(self.faults) or scores[group] > 0 or self.random() < 0.2
                    change[other] = way
                    chain.append(way)
        return True

    def _mirrored(self, value: Any, old: Any, new: Any) -> Any:
        """A value with `old` and `new` exchanged, component by component."""
        if not self.components:
            return new if value == old else old
        return tuple(
            [a if part == b else b if part == a else part for part, a, b in zip(value, old, new, strict=True)]
        )

    def _attempt(self, change: list[Option], limit: float) -> float | None:
        flips: dict[int, int] = {}
        current, scores, keys, floor, get = self.current, self.scores, self.keys, self.floor, flips.get
        touched = change + [current[option.item] for option in change]
        for _, _, mark, groups, _ in touched:  # groups with checks come first, as most moves fail there
            for group in groups:
                flips[group] = get(group, 0) ^ mark
        for _, _, mark, _, groups in touched:
            for group in groups:
                flips[group] = get(group, 0) ^ mark
        self._moved, rise, rated = change, 0.0, list[Rated]()
        if self.charge:
            before = self.before
            moved = sum(
                (o.value != before[o.item]) - (current[o.item].value != before[o.item]) for o in change
            )
            rise = self.charge * moved
            price = self.charge * (round(scores[CHANGES] / self.charge) + moved)
            rated.append((price, CHANGES, price, ()))
        room = limit - rise + self.slack() + sum(map(scores.__getitem__, flips)) - floor * len(flips)
        remembered = self.memo.get
        for group, flip in flips.items():
            key = keys[group] ^ flip
            verdict = remembered(key)
            if verdict is None or verdict[1]:
                found = self.rate(group, key, room, self._group)
                score = found[0]
            else:
                score = verdict[0]
                found = (score, group, score, ())
            room -= score - floor
            if not room >= 0:
                return None
            rise += score - scores[group]
            rated.append(found)
        return self.settle(change, rated, rise, limit)

    def _group(self, number: int, key: int) -> dict[Hashable, Any]:
        """A group's members once the move under way is made, in the order of the items."""
        current, items = self.current, self.items
        inside = {item: current[item] for item in self.members[number]}
        for option in self._moved:
            if number in option.checked or number in option.others:
                inside[option.item] = option
            else:
                inside.pop(option.item, None)
        return {items[item]: inside[item][1] for item in sorted(inside)}

    def _toggle(self, option: Option) -> None:
        members, keys, item, mark = self.members, self.keys, {option.item}, option.mark
        for group in option.checked + option.others:
            keys[group] ^= mark
            members[group] ^= item

    def _option(self, item: int, value: Any) -> Option | None:
        """None if the item may not take the value."""
        option = self.options[item].get(value)
        if option is None and value in self.allowed[item]:
            value = self.allowed[item][value]
            checked: list[int] = []
            others: list[int] = []
            for family, judge, numbers in self.families:
                for label in family.labels(self.items[item], value):
                    if label not in numbers:
                        numbers[label] = self._add_group(label, judge)
                    (checked if family.checks else others).append(numbers[label])
            option = Option(item, value, self.rng.getrandbits(64), tuple(checked), tuple(others))
            self.options[item][value] = option
            self.option_count += 1
        return option

    def _add_group(self, label: Hashable, judge: Judge) -> int:
        mark = self.rng.getrandbits(64)
        self.marks.append(mark)
        self.keys.append(mark)
        self.members.append(set())
        return self.add_piece(label, judge, self.memo)


def _skipping_empty(judge: Judge) -> Judge:
    return lambda label, members, room: judge(label, members, room) if members else (0, ())


def _components(values: list[Hashable]) -> int:
    """The length of the values if all are tuples of one length above 1, and otherwise 0."""
    lengths = {len(value) if isinstance(value, tuple) else 0 for value in values}
    return length if len(lengths) == 1 and (length := lengths.pop()) > 1 else 0
