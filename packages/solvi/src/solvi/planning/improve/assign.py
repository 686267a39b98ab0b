"""The moves of an Assign: they give an item a new value, and move what stands in its way."""

from __future__ import annotations

from math import inf
from random import Random
from typing import Any

from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Assign
from .board import Move
from .groups import GroupsBoard, Option

MAX_CHAIN = 5  # items that one move may displace
LONG = 0.15  # the share of moves that may displace more than one other item
FOCUS = 0.6  # how often an item whose groups cost nothing is passed over
FORCE = 0.03  # the share of moves from a legal plan that do not look out for clashes


class AssignBoard(GroupsBoard):
    """An Assign with its moves."""

    def __init__(self, problem: Problem[Assign], terms: Terms, rng: Random) -> None:
        super().__init__(problem, terms, rng)
        self.free = [item for item, domain in enumerate(self.domains) if len(domain) > 1]

    def temperatures(self, typical: float, small: float) -> tuple[float, float]:
        """Most moves at random do much harm, so the useful heat is far below the typical rise."""
        return max(0.06 * typical, 0.4 * small), 0.11 * small

    def moves(self) -> list[Move]:
        """Values that are tuples can also change one component at a time."""
        if not self.free:
            return []
        moves = [Move(self.reassign, 1.0), Move(self.swap, 1.0), Move(self.follow, 1.0)]
        if self.components:
            moves += [Move(self.adjust, 2.0), Move(self.adjust_together, 0.3)]
        return [*moves, Move(self.revert, 1.0)] if self.charge else moves

    def reassign(self, limit: float) -> float | None:
        """Give an item any of its values."""
        item = self._item()
        domain = self.domains[item]
        return self._displace(item, domain[int(self.random() * len(domain))], limit)

    def adjust(self, limit: float) -> float | None:
        """Change one component of an item's value."""
        item, random = self._item(), self.random
        at, domain = int(random() * self.components), self.domains[item]
        other: Any = domain[int(random() * len(domain))]
        old = self.current[item][1]
        return self._displace(item, (*old[:at], other[at], *old[at + 1 :]), limit)

    def follow(self, limit: float) -> float | None:
        """Give an item the value of another in one of its groups, or one component of that value."""
        item, random = self._item(), self.random
        fellows = self._fellows(item)
        if len(fellows) < 2:
            return None
        value, domain = self.current[fellows[int(random() * len(fellows))]][1], self.domains[item]
        if self.components:
            at, other = int(random() * self.components), domain[int(random() * len(domain))]
            base: Any = other if random() < 0.5 else self.current[item][1]
            value = (*base[:at], value[at], *base[at + 1 :])
        return self._displace(item, value, limit)

    def adjust_together(self, limit: float) -> float | None:
        """Give one component the same new value in all members of a group."""
        item, random = self._item(), self.random
        fellows, domain = self._fellows(item), self.domains[item]
        if not 1 < len(fellows) <= 12:
            return None
        at, change = int(random() * self.components), dict[int, Option]()
        other: Any = domain[int(random() * len(domain))]
        for fellow in fellows:
            old = self.current[fellow][1]
            new = (*old[:at], other[at], *old[at + 1 :])
            if new != old and fellow not in change and not self._chain(fellow, new, change, 2):
                return None
        return self.attempt(list(change.values()), limit) if change else None

    def swap(self, limit: float) -> float | None:
        """Swap the values of two items."""
        item, other = self._item(), self.free[int(self.random() * len(self.free))]
        mine, yours = self.current[item][1], self.current[other][1]
        if mine != yours and (one := self.option(item, yours)) and (two := self.option(other, mine)):
            return self.attempt([one, two], limit)
        return None

    def revert(self, limit: float) -> float | None:
        """Give an item back its value of the earlier plan."""
        changed = [item for item in self.free if self.current[item][1] != self.before[item]]
        item = self.rng.choice(changed or self.free)
        return self._displace(item, self.before[item], limit)

    def _item(self) -> int:
        random, free, scores = self.random, self.free, self.scores
        if self.faults and random() < 0.5 and (members := tuple(self.members[self.a_broken_piece()])):
            return members[int(random() * len(members))]
        while True:
            item = free[int(random() * len(free))]
            if random() > FOCUS:
                return item
            for group, _ in reversed(self.current[item][3]):
                if scores[group]:
                    return item

    def _fellows(self, item: int) -> tuple[int, ...]:
        _, _, checked, links = self.current[item]
        first = len(checked) if len(links) > len(checked) else 0
        return (
            tuple(self.members[links[first + int(self.random() * (len(links) - first))][0]]) if links else ()
        )

    def _displace(self, item: int, value: Any, limit: float) -> float | None:
        """Try a value. Mostly, items that it would clash with take the place that this one leaves."""
        if value == self.current[item][1]:
            return None
        way, change = self.random(), dict[int, Option]()
        if way < (0.4 if self.faults else FORCE):
            return self.attempt([option], limit) if (option := self.option(item, value)) else None
        if self._chain(item, value, change, MAX_CHAIN if way > 1 - LONG else 2):
            return self.attempt(list(change.values()), limit)
        return None

    def _chain(self, item: int, value: Any, change: dict[int, Option], length: int) -> bool:
        """Add an option to `change`, and those that make way for it, `length` at most (a Kempe chain)."""
        first = self.option(item, value)
        if first is None:
            return False
        current, members, keys, remembered = self.current, self.members, self.keys, self.memo.get
        old, chain = current[item][1], [first]
        change[item] = first
        for option in chain:
            for group, mark in option[2]:
                inside = members[group]
                if not inside or not inside.isdisjoint(change):
                    continue
                if (verdict := remembered(keys[group] + mark)) is None:
                    self.moved = [option]
                    verdict = self.rate(group, keys[group] + mark, inf, self.group)[2:]
                if not verdict[1]:
                    continue
                if len(chain) >= length:
                    return bool(self.faults) and self.random() < 0.3
                other = self.rng.choice(tuple(inside)) if len(inside) > 1 else next(iter(inside))
                way = self.option(other, self._mirrored(current[other][1], old, value))
                if way is None or way is current[other]:
                    return bool(self.faults) and self.random() < 0.3
                change[other] = way
                chain.append(way)
        return True

    def _mirrored(self, value: Any, old: Any, new: Any) -> Any:
        """A value with `old` and `new` exchanged, component by component."""
        if value == new or not self.components:
            return new if value == old else old
        return tuple([a if v == b else b if v == a else v for v, a, b in zip(value, old, new, strict=True)])
