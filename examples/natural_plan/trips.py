"""Trip planning: the order of cities that uses only direct flights and keeps every appointment."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from reading import NAME, Grammar, note, one_of, require

from solvi import Catalog, Fail, Question, System
from solvi.search import SearchRun, Tree, search

BUDGET = 5_000_000  # asks; past it the search stops, marked as not exact

CITY = rf"(?P<city>{NAME})"
DAYS = r"(?P<days>[1-9]\d*) days?"
DATES = r"day (?P<first>\d+) (?:and|to) day (?P<last>\d+)"
EVENT = r"an? (?:wedding|workshop|conference|annual show)"

GRAMMAR = Grammar(
    outline=[rf"You plan to visit (?P<cities>\d+) (?:\w+ )?cit(?:y|ies) for {DAYS} in total"],
    closing=[
        f"Find a trip plan of visiting the cities for {DAYS} by taking direct flights to commute between them"
    ],
    stay=[
        f"You (?:plan to stay in|would like to visit) {CITY} for {DAYS}",
        f"You want to spend {DAYS} in {CITY}",
    ],
    event=[
        f"You (?:are going to|have to) attend {EVENT} in {CITY} between {DATES}",
        f"You (?:plan to visit relatives|want to meet a friend) in {CITY} between {DATES}",
        f"You would like to meet your friends at {CITY} between {DATES} to tour together",
        f"During {DATES}, you have to attend {EVENT} in {CITY}",
        f"From {DATES}, there is {EVENT} you want to attend in {CITY}",
    ],
    flights=[r"Here are the cities that have direct flights: ?(?P<flights>(?:\bSt\.|[^.;:])*)"],
    no_constraint=["You only take direct flights to commute between cities"],
)

Order = tuple[str, ...]


class Event(NamedTuple):
    """Days that must be spent in a city."""

    city: str
    first: int
    last: int


@dataclass(frozen=True)
class Trip:
    """The `days` in all, the days to stay in each city, the events, and each flight as `(from, to)`."""

    days: int
    stays: dict[str, int]
    events: list[Event]
    flights: set[tuple[str, str]]


catalog = Catalog()
QUESTIONS = [Question("valid", "Does this order of cities make the trip?")]


@catalog.fn
def problem(text: str) -> Trip:
    """The text as typed facts. It does not read the candidate, so a search runs it once."""
    totals, stays, events, routes = {}, {}, [], []
    for kind, said in GRAMMAR.read(text):
        if kind in ("outline", "closing"):
            for what, number in said.items():
                note(totals, what, int(number))
        elif kind == "stay":
            note(stays, said["city"], int(said["days"]))
        elif kind == "event":
            events.append(Event(said["city"], int(said["first"]), int(said["last"])))
        elif kind == "flights":
            routes += re.split(", ?", said["flights"].strip())
    require("cities" in totals, "one sentence must say 'You plan to visit ... cities for ... days in total'")
    require(
        totals["cities"] == len(stays), f"{totals['cities']} cities are planned, but {len(stays)} have a stay"
    )
    require(routes or len(stays) == 1, "no sentence lists the direct flights")
    for city, first, last in events:
        require(first <= last, f"the event in {city} ends before it starts")
    flights = set()
    for route in filter(None, routes):
        one_way = re.fullmatch(f"(?i)from ({NAME}) to ({NAME})", route)
        found = one_way or re.fullmatch(f"(?i)({NAME}) and ({NAME})", route)
        require(found, f"no rule reads the flight {route!r}")
        a, b = (one_of(city, stays) for city in found.groups())
        flights |= {(a, b)} if one_way else {(a, b), (b, a)}
    return Trip(totals["days"], stays, [Event(one_of(city, stays), *days) for city, *days in events], flights)


@catalog.check(hard=True, then={"valid": "no"})
def days_add_up(problem: Trip) -> bool:
    """The stays do not add up to the length of the trip, a flight's day counting for both cities."""
    return sum(problem.stays.values()) - (len(problem.stays) - 1) == problem.days


@catalog.check(hard=True, then={"valid": "no"})
def direct_flights(problem: Trip, order: Order) -> bool:
    """Two cities in a row have no direct flight."""
    return problem.flights.issuperset(pairwise(order))


@catalog.check(hard=True, then={"valid": "no"})
def events_kept(problem: Trip, order: Order) -> bool | Fail:
    """An event lies outside the stay in its city, or begins before that city can still be reached."""
    today, arrivals = 1, {}
    for city in order:
        arrivals[city] = today
        today += problem.stays[city] - 1
    for city, first, last in problem.events:
        if first < arrivals.get(city, today) or last >= arrivals.get(city, last) + problem.stays[city]:
            return Fail(f"not in {city} from day {first} to day {last}")
    return True


@catalog.rule("valid")
def valid(problem: Trip, order: Order) -> bool:
    """An order that passes the hard checks is valid once it has every city."""
    return sorted(order) == sorted(problem.stays)


def orders(facts: dict[str, Trip]) -> Tree:
    """Every order of the cities, built one city at a time."""
    cities = facts["problem"].stays
    return Tree(
        (),
        lambda order: [(*order, city) for city in cities if city not in order],
        complete=lambda order: len(order) == len(cities),
    )


def solve(system: System, text: str) -> SearchRun:
    """Find an order that works, and whether there is a second. No later city mends a failed check."""
    prune = ["days_add_up", "direct_flights", "events_kept"]
    return search(system, {"text": text}, "valid", orders, into="order", prune=prune, keep=2, budget=BUDGET)


def plan(run: SearchRun) -> list[str]:
    """The cities, in the order they are visited."""
    return list(run.best)
