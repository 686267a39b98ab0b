"""The moves of an Order: they move, swap or reverse items, near by or far away."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from math import inf
from operator import ne
from random import Random
from typing import Any

from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Order
from .board import WHOLE, Board, Move

Line = tuple[Hashable, ...]

NEIGHBOURS = 6  # for each item, how many are remembered of those that it has stood beside


class OrderBoard(Board[Line]):
    """The only piece is the whole plan. `line` holds the items that are not pinned, and moves change that."""

    UPHILL = (0.02, 0.0025)

    def __init__(self, problem: Problem[Order], terms: Terms, rng: Random) -> None:
        items, start = problem.shape.items, problem.start or ()
        self.held = sorted((at, item) for item, places in problem.held.items() for at in places)
        free = Counter(item for item in items if item not in problem.held)
        super().__init__(problem, terms, rng, free.total(), len(items))
        before = (*start, *[object()] * len(items))
        self.judges[WHOLE] = self.charged(self.judges[WHOLE], lambda _, plan: sum(map(ne, plan, before)))
        self.has_whole = False  # it is rated like any other piece here, so that its verdicts are remembered
        self.repeats = len(free) < self.size
        self.beside: dict[Hashable, list[Hashable]] = {item: [] for item in free}
        self.pins = set(problem.held)
        self.before = self._nearest_to(start, free)
        self.line: Line = ()
        self.load(self.plan_after(self.before))

    def _nearest_to(self, start: Line, free: Counter[Hashable]) -> Line:
        """The free items in the order of `start`, followed by any that it lacks."""
        line = []
        for item in start:
            if free[item] > 0:
                free[item] -= 1
                line.append(item)
        rest = list(free.elements())
        if self.repeats:
            self.rng.shuffle(rest)
        return (*line, *rest)

    def temperatures(self, typical: float, small: float) -> tuple[float, float]:
        """Only a first guess: sample moves say little of the small steps between good orders."""
        return 0.4 * small, 0.1 * small

    def moves(self) -> list[Move]:
        """Repeated items get a move that keeps their sequence; distinct ones move towards old neighbours."""
        if len(self.beside) < 2:
            return []
        moves = [Move(self.swap, 1.0), Move(self.shift_block, 0.5)]
        if self.repeats:
            moves += [Move(self.shift, 6.0), Move(self.push, 0.5), Move(self.reverse, 0.2)]
        else:
            moves += [Move(self.shift, 2.0), Move(self.reverse, 1.0), Move(self.rejoin, 2.0)]
        return [*moves, Move(self.revert, 1.0)] if self.charge else moves

    def plan(self) -> Line:
        """The items in order."""
        return self.plan_after(self.line)

    def load(self, plan: Any) -> None:
        """Judge the plan afresh."""
        self.line = tuple(item for item in plan if item not in self.pins)
        self.restart([self.rate(WHOLE, plan, inf)])

    def plan_after(self, change: Line) -> Line:
        """The free items, with the pinned ones in their places."""
        if not self.held:
            return change
        plan = list(change)
        for at, item in self.held:
            plan.insert(at, item)
        return tuple(plan)

    def apply(self, change: Line) -> None:
        """Take the line, and remember one pair of its neighbours."""
        self.line = change
        if not self.repeats:
            at = int(self.random() * (self.size - 1))
            for item, other in (change[at : at + 2], change[at : at + 2][::-1]):
                if other not in (known := self.beside[item]):
                    known[:] = [other, *known[: NEIGHBOURS - 1]]

    def shift(self, limit: float) -> float | None:
        """Move the first item of a stretch to its end, or the last to its start."""
        (start, end), line = self._stretch(), self.line
        cut = start + 1 if self.random() < 0.5 else end - 1
        return self._try(line[:start] + line[cut:end] + line[start:cut] + line[end:], limit)

    def shift_block(self, limit: float) -> float | None:
        """Move a few neighbouring items together, turned round or not."""
        (start, end), line, random = self._stretch(), self.line, self.random
        length = min(2 + int(random() * random() * 8), end - start - 1)
        step = 1 if random() < 0.6 else -1
        if random() < 0.5:
            middle = line[start + length : end] + line[start : start + length][::step]
        else:
            middle = line[end - length : end][::step] + line[start : end - length]
        return self._try(line[:start] + middle + line[end:], limit)

    def swap(self, limit: float) -> float | None:
        """Swap the two ends of a stretch."""
        (start, end), line = self._stretch(), list(self.line)
        line[start], line[end - 1] = line[end - 1], line[start]
        return self._try(tuple(line), limit)

    def reverse(self, limit: float) -> float | None:
        """Turn a stretch round."""
        (start, end), line = self._stretch(), self.line
        return self._try(line[:start] + line[start:end][::-1] + line[end:], limit)

    def push(self, limit: float) -> float | None:
        """Move all copies of one item within a stretch to that stretch's start or end."""
        (start, end), line = self._stretch(), self.line
        late = self.random() < 0.5
        item = line[start if late else end - 1]
        others = tuple([other for other in line[start:end] if other != item])
        copies = (item,) * (end - start - len(others))
        return self._try(line[:start] + (others + copies if late else copies + others) + line[end:], limit)

    def rejoin(self, limit: float) -> float | None:
        """Bring an item next to one that it has stood beside, or next to a neighbour of that one."""
        line, random = self.line, self.random
        here = int(random() * self.size)
        other = line[here]
        for _ in range(1 if random() < 0.6 else 2):
            if known := self.beside[other]:
                other = known[int(random() * len(known))]
        there, way = line.index(other), random()
        if way < 0.5:
            start, end = (here, there) if here < there else (there, here)
            if way < 0.25:
                start, end = start + 1, end + 1
            return self._try(line[:start] + line[start:end][::-1] + line[end:], limit)
        length = 1 + int(random() * 3)
        start, end = (here, here + length) if random() < 0.5 else (max(0, here + 1 - length), here + 1)
        if start <= there < end:
            return None
        block, rest = line[start:end][:: 1 if start == here else -1], line[:start] + line[end:]
        at = rest.index(other)
        new = rest[: at + 1] + block + rest[at + 1 :] if way < 0.75 else rest[:at] + block[::-1] + rest[at:]
        return self._try(new, limit)

    def revert(self, limit: float) -> float | None:
        """Swap an item back into a position that it had in the earlier plan."""
        line, before = list(self.line), self.before
        wrong = [at for at, item in enumerate(line) if item != before[at]]
        if not wrong:
            return None
        here = self.rng.choice(wrong)
        there = self.rng.choice([at for at in wrong if line[at] == before[here]])
        line[here], line[there] = line[there], line[here]
        return self._try(tuple(line), limit)

    def _stretch(self) -> tuple[int, int]:
        """Two or more neighbouring positions. Short stretches are the likeliest, unless items repeat."""
        random, size = self.random, self.size
        if self.repeats and random() < 0.9:  # a short move then seldom changes the cost, and wastes a call
            length = min(size, 2 + int(size * (0.12 + 0.25 * random())))
        else:
            length = min(size, 1 + int(size ** random() * (1 + 2 * random())))
        start = int(random() * (size - length + 1))
        return start, start + length

    def _try(self, line: Line, limit: float) -> float | None:
        if line == self.line:
            return None
        return self.settle_pieces(line, [(WHOLE, self.plan_after(line))], [], 0.0, limit)
