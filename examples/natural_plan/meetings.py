"""Meeting planning: the order of visits that meets the most friends in one day."""

from dataclasses import dataclass
from typing import NamedTuple

from reading import NAME, TIME, Grammar, clock, minutes, note, require, span

from solvi import Catalog, Fail, Question, System
from solvi.search import SearchRun, Tree, search

BUDGET = 5_000_000  # asks; past it the best plan so far comes back, marked as not exact

GRAMMAR = Grammar(
    travel=[rf"(?P<origin>{NAME}) to (?P<place>{NAME}): (?P<minutes>\d+)"],
    start=[rf"You arrive at (?P<place>{NAME}) at (?P<time>{TIME})"],
    window=[rf"(?P<who>{NAME}) will be at (?P<place>{NAME}) from (?P<start>{TIME}) to (?P<end>{TIME})"],
    length=[rf"You(?:'d| would) like to meet (?P<who>{NAME}) for a minimum of (?P<minutes>\d+) minutes?"],
    no_constraint=[
        f"You are visiting {NAME} for the day and want to meet as many friends as possible",
        "Solve the problem by considering various different schedules and picking the best one to optimize "
        "your goals",
        r"Travel distances \(in minutes\)",
        "Your response should start with 'SOLUTION:'",
        "CONSTRAINTS",
    ],
)

Order = tuple[str, ...]


class Friend(NamedTuple):
    """Where and when a friend can be met, and for how long. Times are minutes since midnight."""

    place: str
    arrives: int
    leaves: int
    minutes: int


@dataclass(frozen=True)
class Day:
    """The `place` and `time` of the start, the friends, and the minutes of `travel[origin, place]`."""

    place: str
    time: int
    friends: dict[str, Friend]
    travel: dict[tuple[str, str], int]


catalog = Catalog()
QUESTIONS = [Question("valid", "Can the friends be met in this order?", requires=["friends_met"])]


@catalog.fn
def problem(text: str) -> Day:
    """The text as typed facts. It does not read the candidate, so a search runs it once."""
    travel, windows, lengths, starts = {}, {}, {}, set()
    for kind, said in GRAMMAR.read(text):
        if kind == "travel":
            note(travel, (said["origin"], said["place"]), int(said["minutes"]))
        elif kind == "start":
            starts.add((said["place"], minutes(said["time"])))
        elif kind == "window":
            note(windows, said["who"], (said["place"], *span(said["start"], said["end"])))
        elif kind == "length":
            note(lengths, said["who"], int(said["minutes"]))
    require(len(starts) == 1, "one sentence must say 'You arrive at ...'")
    for who in [*windows, *lengths]:
        require(who in windows, f"no sentence says where and when {who} can be met")
        require(who in lengths, f"no sentence says for how long to meet {who}")
    day = Day(*starts.pop(), {who: Friend(*windows[who], lengths[who]) for who in windows}, travel)
    known = {day.place, *(place for _, place in travel)}
    for origin, _ in travel:
        require(origin in known, f"{origin!r} is not a place that can be reached")
    places = [friend.place for friend in day.friends.values()]
    for place in places:
        travel[place, place] = 0
        for origin in [day.place, *places]:
            require((origin, place) in travel, f"no sentence gives the time from {origin} to {place}")
    return day


@catalog.fn
def ends(problem: Day, order: Order) -> list[int]:
    """When each meeting ends, if each starts as early and is as short as it can be."""
    place, time, times = problem.place, problem.time, []
    for who in order:
        friend = problem.friends[who]
        time = max(time + problem.travel[place, friend.place], friend.arrives) + friend.minutes
        place = friend.place
        times.append(time)
    return times


@catalog.fn
def friends_met(order: Order) -> int:
    """The objective."""
    return len(order)


@catalog.check(hard=True, then={"valid": "no"})
def met_once(order: Order) -> bool:
    """A friend is met twice."""
    return len(set(order)) == len(order)


@catalog.check(hard=True, then={"valid": "no"})
def in_time(problem: Day, order: Order, ends: list[int]) -> bool | Fail:
    """A friend leaves before the meeting is over."""
    for who, end in zip(order, ends, strict=True):
        if end > problem.friends[who].leaves:
            return Fail(f"{who} leaves before {clock(end)}")
    return True


@catalog.rule("valid")
def valid() -> bool:
    """An order that passes the hard checks is valid."""
    return True


def orders(facts: dict[str, Day]) -> Tree:
    """Every order of some of the friends. Trying early leavers first soon finds a good day."""
    day = facts["problem"]
    names = sorted(day.friends, key=lambda who: day.friends[who].leaves)

    def one_more(order: Order) -> list[Order]:
        return [(*order, who) for who in names if who not in order]

    def most_friends(order: Order) -> int:
        # Travel is left out, since a detour may be quicker than the direct way.
        now = ends(day, order)[-1] if order else day.time
        rest = [friend for who, friend in day.friends.items() if who not in order]
        return len(order) + sum(max(now, friend.arrives) + friend.minutes <= friend.leaves for friend in rest)

    return Tree((), one_more, complete=lambda order: True, bound=most_friends)


def solve(system: System, text: str) -> SearchRun:
    """Find the longest order that works. One that is late stays late, so nothing below it is asked."""
    return search(
        system,
        {"text": text},
        "valid",
        orders,
        into="order",
        objective="friends_met",
        prune="in_time",
        budget=BUDGET,
    )


def plan(run: SearchRun) -> list[str]:
    """The friends, in the order they are met."""
    return list(run.best)
