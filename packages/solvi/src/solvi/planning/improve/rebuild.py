"""Ruin and recreate: take stretches out of neighbouring routes, and put each item back where it fits best."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from math import inf
from typing import Any, Protocol

from .board import WHOLE, Board, Rated
from .nearness import END, Nearness

Route = tuple[Hashable, ...]
Edit = list[tuple[int, Route]]  # routes by number
Place = tuple[float, Route, Rated]  # what an item adds to a route, the longer route, and its verdict

REMOVED = 8  # items that one move takes out, on average
LONGEST = 10  # stretch taken out of one route
NEIGHBOURS = 12  # an item is first offered to the routes of this many neighbours
WIDEN = 0.3  # how often all routes are asked, if none of those takes it legally
BLINK = 0.03  # how often a best place is passed over, so that rebuilding does not always end alike


class Fleet(Protocol):
    """What rebuilding needs of the board of routes, beyond what every board has."""

    nearness: Nearness
    routes: list[Route]
    where: dict[Hashable, int]
    home: dict[Hashable, int]
    held: dict[Hashable, int]
    optional: set[Hashable]
    out: int

    def an_item(self) -> Hashable:
        """An item at random."""


class Rebuilder:
    """Works on a draft: a copy of the routes, with a verdict for each that has changed."""

    def __init__(self, board: Any) -> None:
        self.board: Board[Edit] = board
        self.fleet: Fleet = board
        self.ready = False
        self.routes: list[Route] = []
        self.rated: dict[int, Rated] = {}
        self.moved: dict[Hashable, int] = {}  # where the draft has an item; 0 while it is taken out
        self.bounty: dict[Hashable, float] = {}  # what the whole plan's parts charge for leaving an item out

    def build(self, items: list[Hashable]) -> Iterator[None]:
        """Place these items anew, the farthest first, pausing after each."""
        board, fleet = self.board, self.fleet
        yield from self._learn_bounties()
        self._begin()
        taken = set(items)
        for number, route in enumerate(fleet.routes):
            if not taken.isdisjoint(route):
                self._write(number, tuple(item for item in route if item not in taken))
        self.moved = dict.fromkeys(items, 0)
        for item in sorted(items, key=fleet.nearness.alone.__getitem__, reverse=True):
            self._insert(item)
            yield
        board.load(board.plan_after([(number, self.routes[number]) for number in self.rated]))
        self.ready = True

    def ruin_and_recreate(self, limit: float) -> float | None:
        """The move."""
        board = self.board
        if not self.ready:
            return None
        self._begin()
        items = self._ruin()
        for item in self._in_some_order(items):
            self._insert(item)
        old = self.fleet.routes
        edit = [(number, self.routes[number]) for number in self.rated if self.routes[number] != old[number]]
        rated = [self.rated[number] for number, _ in edit]
        rise = sum(found[0] - board.scores[found[1]] for found in rated)
        return board.settle(edit, rated, rise, limit) if edit and rise <= limit + board.slack() else None

    def _begin(self) -> None:
        self.routes, self.rated, self.moved = self.fleet.routes.copy(), {}, {}

    def _write(self, number: int, route: Route) -> None:
        self.routes[number], self.rated[number] = route, self.board.rate(number, route, inf)

    def _ruin(self) -> list[Hashable]:
        fleet, random = self.fleet, self.board.random
        longest = min(LONGEST, self.board.size / max(1, sum(map(bool, fleet.routes))))
        wanted: float = 1 + int(random() * (4 * REMOVED / (1 + longest) - 1))
        first, taken = fleet.an_item(), list[Hashable]()
        for item in (first, *fleet.nearness.near[first]):
            number = fleet.where[item]
            if item in self.moved or (number in self.rated and number != fleet.out and random() < 0.9):
                continue
            route = self.routes[number]
            length = 1 if number == fleet.out else 1 + int(random() * min(len(route), longest))
            spared = 0
            if 1 < length < len(route) and random() < 0.5:  # some items in the middle of the stretch stay
                spared = 1 + int(random() * (len(route) - length))
            start = max(
                0, min(route.index(item) - int(random() * (length + spared)), len(route) - length - spared)
            )
            cut, end = start + int(random() * length), start + length + spared
            stretch = route[start:cut] + route[cut + spared : end]
            self._write(number, route[:start] + route[cut : cut + spared] + route[end:])
            self.moved.update(dict.fromkeys(stretch, 0))
            taken += stretch
            if (wanted := wanted - (0.3 if number == fleet.out else 1)) <= 0:
                break
        return taken

    def _in_some_order(self, items: list[Hashable]) -> list[Hashable]:
        nearness, way = self.fleet.nearness, self.board.random()
        self.board.rng.shuffle(items)
        if way < 0.35:
            items.sort(key=nearness.bulk.__getitem__, reverse=True)
        elif way < 0.65:
            items.sort(key=nearness.alone.__getitem__, reverse=way < 0.55)
        return items

    def _insert(self, item: Hashable) -> None:
        fleet, board, routes, moved = self.fleet, self.board, self.routes, self.moved
        out, where = fleet.out, fleet.where
        if item in fleet.held:
            offers = {fleet.held[item]}
        else:
            offers = {moved.get(other, where[other]) for other in fleet.nearness.near[item][:NEIGHBOURS]}
            offers.update((where[item], fleet.home.get(item, out), *self._empty_vehicles()))
        best: Place | None = None
        if item in fleet.optional and fleet.held.get(item, out) == out:
            route = (*routes[out], item)
            found = board.rate(out, route, inf)
            # The noise lets in an item that pays only once its neighbours come too.
            noise = fleet.nearness.alone[item] * board.random() if board.random() < 0.1 else 0.0
            best = found[0] - self._score(out) + self.bounty.get(item, 0.0) + abs(noise), route, found
        best = self._best_place(item, offers - {0, out}, best)
        if item not in fleet.held and (
            best is None or (best[2][3] and (not self.ready or board.random() < WIDEN))
        ):
            others = [number for number in range(1, out) if number not in offers]
            best = self._best_place(item, others, best)
        assert best is not None
        _, route, found = best
        number = moved[item] = found[1]
        routes[number], self.rated[number] = route, found

    def _empty_vehicles(self) -> list[int]:
        """A few, and only one of those that seem to cost the same."""
        routes, labels, rates = self.routes, self.board.labels, self.fleet.nearness.rates
        empty = [number for number in range(1, self.fleet.out) if not routes[number]]
        if len(empty) < 2:
            return empty
        first = int(self.board.random() * len(empty))
        kinds = {rates.get(labels[number], -number): number for number in empty[first:] + empty[:first]}
        return list(kinds.values())[:3]

    def _best_place(self, item: Hashable, offers: Iterable[int], best: Place | None) -> Place | None:
        """The cheapest place in these routes, or `best`. The model says which places are worth judging."""
        board, nearness, routes = self.board, self.fleet.nearness, self.routes
        link, alone, rates, labels = nearness.link, nearness.alone[item], nearness.rates, board.labels
        onward, ranked = link[item], []
        for number in offers:
            guesses, links = [], link[END]
            for following in routes[number]:
                guesses.append(links[item] + onward[following] - links[following])
                links = link[following]
            guesses.append(links[item])
            rate = rates.get(labels[number], 0.0)
            ranked.append(((min(guesses) + alone) * (rate or 1), number, rate, guesses))
        ranked.sort()
        board.work[0] += len(ranked) // 2
        least = inf if best is None else best[0]
        for first_guess, number, rate, guesses in ranked:
            route, wanted = routes[number], 1 if rate else 3
            if rate and route and first_guess >= least:
                continue
            old = self._score(number)
            for _ in range(min(len(guesses), 6)):
                guess = min(guesses)
                if rate and route and rate * (guess + alone) >= least:
                    break
                at = guesses.index(guess)
                guesses[at] = inf
                if best is not None and board.random() < BLINK:
                    continue
                longer = (*route[:at], item, *route[at:])
                found = board.rate(number, longer, least + old - board.floor)
                if found[0] - old < least:
                    least, best = found[0] - old, (found[0] - old, longer, found)
                faults = found[3] or board.memos[number][longer][1]
                wanted -= not faults
                if not wanted or (
                    faults and faults[0][0] in nearness.blind
                ):  # no other order would mend that
                    break
        return best

    def _score(self, number: int) -> float:
        found = self.rated.get(number)
        return self.board.scores[number] if found is None else found[0]

    def _learn_bounties(self) -> Iterator[None]:
        board, fleet = self.board, self.fleet
        if not board.has_whole:
            return
        plan = {v: tuple(i for i in route if i not in fleet.optional) for v, route in board.plan().items()}
        vehicle, without = min(plan, key=lambda v: len(plan[v])), board.judges[WHOLE](None, plan, inf)[0]
        for item in fleet.where:
            if item in fleet.optional:
                cost, _ = board.judges[WHOLE](None, {**plan, vehicle: (*plan[vehicle], item)}, inf)
                self.bounty[item] = without - cost
                yield
