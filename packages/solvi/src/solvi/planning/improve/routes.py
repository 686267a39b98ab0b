"""The moves of Routes: they move, swap and reconnect items, mostly next to their near neighbours."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import inf
from random import Random
from typing import Any

from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Routes
from .board import Board, Move
from .nearness import Nearness
from .rebuild import Edit, Rebuilder, Route
from .slopes import Sizes


class RoutesBoard(Board[Edit]):
    """The pieces are the routes, numbered from 1. One more, `out`, holds the items that are left out."""

    def __init__(self, problem: Problem[Routes], terms: Terms, rng: Random) -> None:
        shape = problem.shape
        self.items, self.vehicles, self.optional = shape.items, shape.vehicles, set(shape.optional)
        super().__init__(problem, terms, rng, len(self.items), 4 * len(self.items) // len(self.vehicles))
        self.is_fresh, before = problem.start is None, problem.before

        def changes(vehicle: Hashable, route: Route) -> int:
            return sum(before[item] != vehicle for item in route)

        self.sizes = Sizes()
        judge = self.judge_of(terms.rows, self.sizes.distance)
        self.nearness = Nearness(judge, self.items, self.vehicles, rng)
        numbers = {
            vehicle: self.add_piece(vehicle, self.charged(judge, changes)) for vehicle in self.vehicles
        }
        self.out = self.add_piece(None, self.charged(lambda label, route, room: (0, ()), changes))
        self.home = (
            {} if self.is_fresh else {item: numbers.get(before[item], self.out) for item in self.items}
        )
        self.held = {item: self.home[item] for item in problem.held}
        self.routes: list[Route] = []
        self.where: dict[Hashable, int] = {}
        self.rebuilder = Rebuilder(self)
        self.strays: list[Hashable] = []
        self.load(self._nearest_to(problem.start or {}))

    def _nearest_to(self, start: dict[Hashable, Route]) -> dict[Hashable, Route]:
        """The earlier plan as far as it fits, with the other items dealt out in turn."""
        plan: dict[Hashable, list[Hashable]] = {vehicle: [] for vehicle in self.vehicles}
        unplaced = dict.fromkeys(self.items)
        for vehicle in self.vehicles:
            for item in start.get(vehicle, ()):
                if item in unplaced:
                    del unplaced[item]
                    plan[vehicle].append(item)
        self.strays = [item for item in unplaced if self.is_fresh or item not in self.optional]
        for turn, item in enumerate(item for item in self.strays if item not in self.optional):
            plan[self.vehicles[turn % len(plan)]].append(item)
        return {vehicle: tuple(route) for vehicle, route in plan.items()}

    def prepare(self) -> Iterator[None]:
        """Learn which items are near each other, and put each that has no place yet where it fits best."""
        if self.items and self.terms.rows:
            yield from self.nearness.learn()
            yield from self.rebuilder.build(self.strays)

    def temperatures(self, typical: float, small: float) -> tuple[float, float]:
        """Ruin and recreate needs little heat, and nothing moves below a fiftieth of the typical rise."""
        return 0.25 * typical, 0.02 * typical

    def moves(self) -> list[Move]:
        """Ruin and recreate needs checks or costs for each route; the other moves do not."""
        if not self.items:
            return []
        moves = [Move(self.relocate, 1.0), Move(self.swap, 1.0), Move(self.reconnect, 1.0)]
        moves.append(Move(self.send_anywhere, 0.2))
        if len(self.vehicles) > 1:
            moves.append(Move(self.swap_vehicles, 0.1))
        if self.terms.rows:
            moves.append(Move(self.rebuilder.ruin_and_recreate, 25.0))
        return [*moves, Move(self.revert, 1.0)] if self.charge else moves

    def plan(self) -> dict[Hashable, Route]:
        """`{vehicle: route}`."""
        return dict(zip(self.vehicles, self.routes[1:-1], strict=True))

    def load(self, plan: Any) -> None:
        """Judge every route afresh."""
        visited = {item for route in plan.values() for item in route}
        left_out = tuple(item for item in self.items if item not in visited)
        self.routes = [(), *(plan[vehicle] for vehicle in self.vehicles), left_out]
        self.where = {item: number for number, route in enumerate(self.routes) for item in route}
        self.restart([self.rate(number, route, inf) for number, route in enumerate(self.routes) if number])

    def plan_after(self, change: Edit) -> dict[Hashable, Route]:
        """The plan with these routes."""
        return {
            **self.plan(),
            **{self.labels[number]: route for number, route in change if number != self.out},
        }

    def apply(self, change: Edit) -> None:
        """Write the routes."""
        for number, route in change:
            self.routes[number] = route
            self.where.update(dict.fromkeys(route, number))

    def learn_slopes(self) -> None:
        """From the lengths of the routes that pass."""

        def passing(check: int) -> list[int]:
            return [
                len(route) for n, route in enumerate(self.routes[:-1]) if route and not self.fails(n, check)
            ]

        if self.sizes.learn(passing, self.size):
            self.judge_afresh()

    def forget(self) -> None:
        """Also the links between items."""
        super().forget()
        self.nearness.forget()

    def an_item(self) -> Hashable:
        """An item at random; often one of a broken route."""
        random, among = self.random, self.items
        if self.faults and random() < 0.3:
            among = self.routes[self.a_broken_piece()] or among
        return among[int(random() * len(among))]

    def relocate(self, limit: float) -> float | None:
        """Move an item, and perhaps the next few, beside a neighbour."""
        (here, route, start), (there, target, at), random = *self._pair(), self.random
        end = start + 1 + int(random() * random() * 4)
        block, rest = route[start:end], route[:start] + route[end:]
        if here == there:
            if start <= at < end:
                return None
            target, at = rest, at if at < start else at - len(block)
        if random() < 0.5:
            target = target[: at + 1] + block + target[at + 1 :]
        else:
            target = target[:at] + block[::-1] + target[at:]
        return self._try([(there, target)] if here == there else [(there, target), (here, rest)], limit)

    def swap(self, limit: float) -> float | None:
        """Swap an item, or two, with one or two at or beside a neighbour."""
        (here, route, start), (there, target, at), random = *self._pair(), self.random
        at = min(len(target) - 1, max(0, at + int(random() * 3) - 1))
        if here == there:
            line = list(route)
            line[start], line[at] = line[at], line[start]
            return self._try([(here, tuple(line))], limit)
        end, stop = start + 1 + (random() < 0.25), at + 1 + (random() < 0.25)
        mine, yours = (
            route[:start] + target[at:stop] + route[end:],
            target[:at] + route[start:end] + target[stop:],
        )
        return self._try([(here, mine), (there, yours)], limit)

    def reconnect(self, limit: float) -> float | None:
        """Make two neighbours adjacent, by reversing what lies between or by trading the routes' ends."""
        (here, route, start), (there, target, at) = self._pair()
        way = self.random() < 0.5
        if here == there:
            low, high = min(start, at) + way, max(start, at) + way
            return self._try([(here, route[:low] + route[low:high][::-1] + route[high:])], limit)
        head, tail = route[: start + 1], route[start + 1 :]
        if way:
            return self._try([(here, head + target[at:]), (there, target[:at] + tail)], limit)
        return self._try([(here, head + target[at::-1]), (there, tail[::-1] + target[at + 1 :])], limit)

    def send_anywhere(self, limit: float) -> float | None:
        """Move an item to any place of any vehicle, or leave it out."""
        item = self.an_item()
        leave = item in self.optional and self.random() < 0.3
        return self._send(item, self.out if leave else 1 + int(self.random() * len(self.vehicles)), limit)

    def revert(self, limit: float) -> float | None:
        """Give an item back to its vehicle of the earlier plan."""
        item = self.rng.choice([i for i in self.items if self.where[i] != self.home[i]] or self.items)
        return self._send(item, self.home[item], limit)

    def swap_vehicles(self, limit: float) -> float | None:
        """Let two vehicles trade their whole routes, or turn one route round."""
        here, there = self.where[self.an_item()], 1 + int(self.random() * len(self.vehicles))
        if here == there:
            return self._try([(here, self.routes[here][::-1])], limit)
        return self._try([(here, self.routes[there]), (there, self.routes[here])], limit)

    def _send(self, item: Hashable, there: int, limit: float) -> float | None:
        here = self.where[item]
        rest = tuple(other for other in self.routes[here] if other != item)
        target = rest if here == there else self.routes[there]
        at = int(self.random() * (len(target) + 1))
        target = (*target[:at], item, *target[at:])
        return self._try([(there, target)] if here == there else [(there, target), (here, rest)], limit)

    def _pair(self) -> tuple[tuple[int, Route, int], tuple[int, Route, int]]:
        """An item and a neighbour, each as its route's number, its route and its position there."""
        item, random = self.an_item(), self.random
        near = self.nearness.near[item]
        other = (
            near[int(random() * random() * len(near) * 0.6)]
            if near
            else self.items[int(random() * self.size)]
        )
        here, there = self.where[item], self.where[other]
        route, target = self.routes[here], self.routes[there]
        return (here, route, route.index(item)), (there, target, target.index(other))

    def _try(self, edit: Edit, limit: float) -> float | None:
        if edit[0][1] == self.routes[edit[0][0]]:
            return None
        for number, route in edit:
            if number == self.out and not self.optional.issuperset(route):
                return None
            if self.held and any(self.held.get(item, number) != number for item in route):
                return None
        return self.settle_pieces(edit, edit, [], 0.0, limit)
