"""What can be learned about routes by judging short ones: which items belong together, and in what order.

All of it only suggests where to look. Every route that is kept has been judged by the user's own functions.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import nsmallest
from itertools import pairwise
from math import dist, inf, isclose
from random import Random
from typing import Any

from ..evaluate.codegen import Judge, Verdict

END: Hashable = object()  # stands before the first item of a route, and after the last
NEAR = 40  # neighbours kept for each item
ALL_PAIRS = 200  # with more items, neighbours are sought only among those that landmarks place close by
LANDMARKS = 10
TRIALS = 30  # random routes on which a guess about the user's functions is tested


class _Lazy(dict[Hashable, Any]):
    def __init__(self, compute: Callable[[Hashable], Any]) -> None:
        self.compute = compute

    def __missing__(self, key: Hashable) -> Any:
        found = self[key] = self.compute(key)
        return found


class Nearness:
    """A model in which a route costs the sum of `alone[item]` and of `link[a][b]` for neighbours a, b.

    The link is much dearer if a followed by b breaks a check, even with no other item.

    Attributes:
        near: For each item, the nearest others, nearest first.
        bulk: For each item, how much it adds to what the checks find wrong with an overfull route.
        additive: Whether the model gave the true cost of all routes tried on one vehicle.
        rates: For each vehicle whose costs seem to rise in step with the model's, how steeply they do.
        blind: The numbers of the checks that seem not to care about the order within a route.
    """

    def __init__(self, judge: Judge, items: Sequence[Hashable], vehicles: Sequence[Hashable], rng: Random):
        self.judge, self.items, self.vehicles, self.rng = judge, items, vehicles, rng
        self.vehicle = vehicles[0]
        self.alone: dict[Hashable, float] = {}
        self.near: dict[Hashable, list[Hashable]] = {item: [] for item in items}
        self.bulk: dict[Hashable, float] = dict.fromkeys(items, 0.0)
        self.additive = False
        self.rates: dict[Hashable, float] = {}
        self.blind: set[int] = set()
        self.link = _Lazy(self._links_from)
        self._unfit: set[Hashable] = set()  # items that break a check even alone
        self._clash = 0.0

    def learn(self) -> Iterator[None]:
        """Fill in the attributes, pausing often."""
        rng, items = self.rng, self.items
        sample = rng.sample(items, min(len(items), TRIALS))
        self.vehicle = min(
            rng.sample(self.vehicles, min(len(self.vehicles), 8)),
            key=lambda vehicle: sum(len(self.judge(vehicle, (item,), inf)[1]) for item in sample),
        )
        for item in items:
            self.alone[item], faults = self._verdict((item,))
            if faults:
                self._unfit.add(item)
            yield
        self._clash = max(map(abs, self.alone.values()))
        yield from self._test_guesses()
        yield from self._find_neighbours()
        yield from self._weigh()

    def forget(self) -> None:
        """Drop the links if they have grown many; they are judged again when they are needed."""
        if sum(map(len, self.link.values())) > 1_500_000:
            self.link.clear()

    def _verdict(self, route: tuple[Hashable, ...]) -> Verdict:
        return self.judge(self.vehicle, route, inf)

    def _link(self, first: Hashable, second: Hashable) -> tuple[float, bool]:
        """What it adds to join two items, and whether that alone breaks a check."""
        cost, faults = self._verdict((first, second))
        clash = bool(faults) and self._unfit.isdisjoint((first, second))
        return cost - self.alone[first] - self.alone[second], clash

    def _links_from(self, first: Hashable) -> _Lazy:
        def link(second: Hashable) -> float:
            if first is END or second is END:
                return 0
            cost, clash = self._link(first, second)
            return cost + self._clash if clash else cost

        return _Lazy(link)

    def _distance(self, a: Hashable, b: Hashable) -> float:
        """If a route is a round trip from a depot, this is the distance between the two."""
        link: float = min(self.link[a][b], self.link[b][a]) if a != b else -self.alone[a]
        return link + (self.alone[a] + self.alone[b]) / 2

    def _find_neighbours(self) -> Iterator[None]:
        items, places = self.items, {}
        if len(items) > ALL_PAIRS:
            landmarks = self.rng.sample(items, LANDMARKS)
            for item in items:
                places[item] = [self._distance(item, landmark) for landmark in landmarks]
                yield
        for item in items:
            others = items
            if places:
                here = places[item]
                others = nsmallest(NEAR + 10, items, key=lambda other: dist(here, places[other]))
            away = {}
            for other in others:
                if other != item:
                    away[other] = self._distance(item, other)
                    yield
            self.near[item] = nsmallest(NEAR, away, key=away.__getitem__)

    def _test_guesses(self) -> Iterator[None]:
        rng, items = self.rng, self.items
        self.additive = True
        ordered, seen, routes = set[int](), set[int](), {}
        for trial in range(TRIALS):
            route = tuple(rng.sample(items, min(len(items), 3 + trial * trial // 15)))
            guess = sum(self.alone[item] for item in route) + sum(
                self._link(*pair)[0] for pair in pairwise(route)
            )
            cost, faults = self._verdict(route)
            routes[cost] = route
            self.additive &= isclose(cost, guess, rel_tol=1e-6)
            shuffled = dict(self._verdict(tuple(rng.sample(route, len(route))))[1])
            seen |= shuffled.keys()
            ordered |= {c for c, far in faults if not isclose(far, shuffled.pop(c, 0.0))} | shuffled.keys()
            yield
        self.blind = seen - ordered
        for vehicle in self.vehicles if self.additive and len(routes) >= 3 else ():
            x, y, z = rng.sample(list(routes), 3)
            at_x, at_y, at_z = (self.judge(vehicle, routes[cost], inf)[0] for cost in (x, y, z))
            rate = (at_y - at_x) / (y - x)
            if rate > 0 and isclose(at_z, at_x + rate * (z - x), rel_tol=1e-6):
                self.rates[vehicle] = rate
            yield

    def _weigh(self) -> Iterator[None]:
        crowd = tuple(self.rng.sample(self.items, min(len(self.items), 60)))
        for item in self.items if self.blind else ():
            rest = tuple(other for other in crowd if other != item)
            without, with_it = dict(self._verdict(rest)[1]), dict(self._verdict((*rest, item))[1])
            self.bulk[item] = sum(
                with_it.get(c, far) / far - 1 for c, far in without.items() if c in self.blind
            )
            yield
