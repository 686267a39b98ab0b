"""Covering the plans of an Order and of Routes. Nothing is known of a partial sequence, so all are tried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Hashable, Iterator
from itertools import combinations, permutations
from math import inf
from operator import itemgetter, ne

from ..problem import Problem
from ..shapes import Order, Routes
from .trial import Exact, Trial

Line = tuple[Hashable, ...]
Offers = dict[frozenset[Hashable], list[tuple[Exact, Line]]]  # a vehicle's legal routes, by their items


def cover_order(problem: Problem[Order], trial: Trial) -> Iterator[None]:
    """Judge every distinct order of the items that are not pinned."""
    held = sorted((at, item) for item, places in problem.held.items() for at in places)
    free = Counter(item for item in problem.shape.items if item not in problem.held)
    before = (*(problem.start or ()), *[object()] * len(problem.shape.items))
    cost_of, items = trial.judge(trial.terms.whole, None), list(free)
    for numbers in _arrangements([number for number, item in enumerate(items) for _ in range(free[item])]):
        line = [items[number] for number in numbers]
        for at, item in held:
            line.insert(at, item)
        price = trial.charge and trial.charge * sum(map(ne, line, before))
        if price + trial.whole_floor() < trial.bound:
            trial.offer(tuple(line), price + cost_of(tuple(line)))
        trial.work += 0.5
        yield


def _arrangements(numbers: list[int]) -> Iterator[list[int]]:
    """Each distinct order of sorted numbers, in dictionary order. The list is changed in place."""
    while True:
        yield numbers
        at = len(numbers) - 2
        while at >= 0 and numbers[at] >= numbers[at + 1]:
            at -= 1
        if at < 0:
            return
        other = len(numbers) - 1
        while numbers[other] <= numbers[at]:
            other -= 1
        numbers[at], numbers[other] = numbers[other], numbers[at]
        numbers[at + 1 :] = numbers[:at:-1]


def cover_routes(problem: Problem[Routes], trial: Trial) -> Iterator[None]:
    """List each vehicle's legal routes, and then share the items out in every way."""
    shape, offers = problem.shape, []
    for vehicle in shape.vehicles:
        offers.append((yield from _legal_routes(problem, trial, vehicle)))
    whole, every = trial.judge(trial.terms.whole, None), frozenset(shape.items)
    droppable = {item for item in shape.optional if problem.held.get(item) is None}
    cheapest: dict[tuple[int, frozenset[Hashable]], Exact] = {}
    stack: list[tuple[Exact, tuple[Line, ...], frozenset[Hashable]]] = [(0, (), every)]
    while stack:
        cost, routes, left = stack.pop()
        trial.work += 0.3
        yield
        if len(routes) == len(offers):
            if left <= droppable:
                dropped = trial.charge * sum(problem.before[item] is not None for item in left)
                plan = dict(zip(shape.vehicles, routes, strict=True))
                trial.offer(plan, cost + dropped + whole(plan))
        elif trial.terms.whole or cost < cheapest.get((len(routes), left), inf):
            cheapest[len(routes), left] = cost
            trial.work += len(offers[len(routes)]) / 50
            last = len(routes) == len(offers) - 1
            for items, found in offers[len(routes)].items():
                if items <= left and (not last or left - items <= droppable):
                    stack += [(cost + price, (*routes, route), left - items) for price, route in found]


def _legal_routes(problem: Problem[Routes], trial: Trial, vehicle: Hashable) -> Generator[None, None, Offers]:
    shape, held = problem.shape, problem.held
    cost_of, offers = trial.judge(trial.terms.rows, vehicle), Offers()
    fixed = [item for item in held if held[item] == vehicle]
    free = [item for item in shape.items if item not in held]
    fewest = len(set(free).difference(shape.optional)) if len(shape.vehicles) == 1 else 0
    for length in range(fewest, len(free) + 1):
        for items in combinations(free, length):
            price, found = trial.charge * sum(problem.before[item] != vehicle for item in items), []
            for route in permutations((*fixed, *items)):
                if (cost := cost_of(route)) < inf:
                    found.append((cost + price, route))
                    if not trial.terms.whole:  # then nothing else sees the order within a route
                        found = [min(found, key=itemgetter(0))]
                        if not trial.costs(trial.terms.rows):
                            break
                yield
            if found:
                offers[frozenset((*fixed, *items))] = found
    return offers
