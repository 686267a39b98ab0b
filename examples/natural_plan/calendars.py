"""Calendar scheduling: the earliest slot at which everyone is free and willing."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from reading import NAME, TIME, Grammar, clock, minutes, one_of, require, span

from solvi import Catalog, Fail, Question, System
from solvi.search import SearchRun, search

DAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
SPANS = rf"{TIME} to {TIME}(?:, {TIME} to {TIME})*"
WHEN = rf"(?P<day>{DAY})(?: (?P<side>before|after) (?P<time>{TIME}))?"
LENGTHS = {"half an hour": 30, "one hour": 60, "an hour": 60, "one and a half hours": 90, "two hours": 120}

GRAMMAR = Grammar(
    task=[
        rf"You need to schedule a meeting for (?P<people>[^.;:]+?) "
        rf"for (?P<length>{'|'.join(LENGTHS)}|[1-9]\d* minutes) "
        rf"between the work hours of (?P<opens>{TIME}) to (?P<closes>{TIME}) "
        rf"on (?:either )?(?P<days>{DAY}(?:(?:,? or|,) {DAY})*)"
    ],
    busy=[
        rf"(?P<who>{NAME}) (?:is busy|has meetings|has blocked their calendar) "
        rf"on (?P<times>{DAY} during {SPANS}(?:, {DAY} during {SPANS})*)"
    ],
    free=[
        rf"(?P<who>{NAME})(?:'s calendar is wide open| is free| ?has no meetings) "
        r"the (?:entire|whole) (?:day|week)"
    ],
    unwilling=[
        rf"(?P<who>{NAME}) (?:can ?not meet|do(?:es)? not want to meet|would rather not meet"
        rf"|would like to avoid more meetings) on {WHEN}"
    ],
    nor_then=[WHEN],
    no_constraint=[
        # The search always takes the earliest slot.
        "(?:The group would like to meet|You would like to schedule the meeting) "
        "at their earlie?st availability",
        "You are an expert at scheduling meetings",
        "You are given a few constraints on the existing schedule of each participant, the meeting duration, "
        "and possibly some preferences on the meeting time",
        "Note there exists a solution that works with existing schedule of every participant",
        "Here are a few example tasks and solutions",
        "Here are the existing schedules for everyone during the days?",
        "Find a time that works for everyone's schedule and constraints",
        "TASK|SOLUTION",
    ],
)


class Block(NamedTuple):
    """A time that someone cannot or will not give, in minutes since midnight."""

    who: str
    day: str
    start: int
    end: int


@dataclass(frozen=True)
class Calendar:
    """A meeting of `length` minutes to fit into the `hours` of one of the `days`."""

    length: int
    days: list[str]
    hours: tuple[int, int]
    busy: list[Block]
    unwilling: list[Block]


catalog = Catalog()
QUESTIONS = [Question("valid", "Does this slot work for everyone?")]


@catalog.fn
def problem(text: str) -> Calendar:
    """The text as typed facts. It does not read the candidate, so a search runs it once."""
    sentences = list(GRAMMAR.read(text))
    tasks = [said for kind, said in sentences if kind == "task"]
    require(len(tasks) == 1, "one sentence must say 'You need to schedule a meeting for ...'")
    task = tasks[0]
    people = re.split(r"(?i),? and |, ", task["people"])
    busy, unwilling, scheduled, speaker = [], [], set(), ""
    for kind, said in sentences:
        who = one_of(said["who"], people) if "who" in said else speaker
        if kind in ("busy", "free"):
            scheduled.add(who)
            for day, spans in re.findall(rf"(?i)({DAY}) during ({SPANS})", said.get("times", "")):
                times = re.findall(rf"(?i)({TIME}) to ({TIME})", spans)
                busy += [Block(who, day.title(), *span(start, end)) for start, end in times]
        elif kind in ("unwilling", "nor_then"):
            require(who, f"{said['day']!r} stands alone, with no preference before it to continue")
            side = (said["side"] or "").lower()
            start = minutes(said["time"]) if side == "after" else 0
            end = minutes(said["time"]) if side == "before" else 24 * 60
            unwilling.append(Block(who, said["day"].title(), start, end))
        speaker = who if kind in ("unwilling", "nor_then") else ""
    for person in people:
        require(person in scheduled, f"no sentence gives the schedule of {person}")
    length = LENGTHS.get(task["length"].lower()) or int(task["length"].split()[0])
    days = re.findall(DAY, task["days"].title())
    return Calendar(length, days, span(task["opens"], task["closes"]), busy, unwilling)


@catalog.fn
def end(problem: Calendar, start: int) -> int:
    """When the meeting ends."""
    return start + problem.length


@catalog.check(hard=True, then={"valid": "no"})
def in_work_hours(problem: Calendar, start: int, end: int) -> bool:
    """The meeting lies outside the work hours."""
    return problem.hours[0] <= start and end <= problem.hours[1]


@catalog.check(hard=True, then={"valid": "no"})
def all_free(problem: Calendar, day: str, start: int, end: int) -> bool | Fail:
    """Someone is busy then."""
    return clear_of(problem.busy, day, start, end)


@catalog.check(hard=True, then={"valid": "no"})
def all_willing(problem: Calendar, day: str, start: int, end: int) -> bool | Fail:
    """Someone would rather not meet then."""
    return clear_of(problem.unwilling, day, start, end)


@catalog.rule("valid")
def valid() -> bool:
    """A slot that passes the hard checks is valid."""
    return True


def clear_of(blocks: list[Block], day: str, start: int, end: int) -> bool | Fail:
    """True, or the first block that the meeting overlaps."""
    for block in blocks:
        if block.day == day and block.start < end and start < block.end:
            return Fail(f"not for {block.who} on {day} from {clock(block.start)} to {clock(block.end)}")
    return True


def slots(facts: dict[str, Calendar]) -> dict[str, list[str] | list[int]]:
    """Every half hour of every day, the earliest first."""
    return {"day": facts["problem"].days, "start": list(range(0, 24 * 60, 30))}


def solve(system: System, text: str) -> SearchRun:
    """Find the first slot that works, and whether there is a second."""
    return search(system, {"text": text}, "valid", slots, keep=2)


def plan(run: SearchRun) -> dict[str, str]:
    """The winning slot."""
    facts = run.response.values
    return {"day": facts["day"], "start": clock(facts["start"]), "end": clock(facts["end"])}
