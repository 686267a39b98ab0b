"""Scores plans for NATURAL PLAN. It shares no code with the example, and reads the data set's own fields
where there are any: each judge returns (valid, matches golden, golden is the only answer)."""

import re
from datetime import datetime
from itertools import pairwise

DAYS = "Monday|Tuesday|Wednesday|Thursday|Friday"


def hours(time):
    parsed = datetime.strptime(time, "%I:%M%p" if time.endswith("M") else "%H:%M")
    return parsed.hour + parsed.minute / 60


def calendar(row, plan):
    task, _, rest = row["prompt_0shot"].partition("Here are the existing schedules")
    taken, day = [], None
    for new_day, side, time, until in re.findall(
        rf"({DAYS})|(before |after |)(\d+:\d+)(?: to (\d+:\d+))?", rest
    ):
        if new_day:
            day = new_day
        elif until:
            taken.append((day, hours(time), hours(until)))
        else:
            taken.append((day, 0, hours(time)) if side == "before " else (day, hours(time), 24))
    taken += [(day, 0, 24) for day in re.findall(rf"({DAYS})\.", rest)]
    free = [
        (day, half / 2, half / 2 + row["duration"])
        for day in re.findall(DAYS, task)
        for half in range(18, 35 - int(2 * row["duration"]))
        if not any(d == day and a < half / 2 + row["duration"] and half / 2 < b for d, a, b in taken)
    ]
    allowed = free[:1] if "earlist" in rest else free
    assert len(allowed) == row["num_solutions"], f"the judge misreads {row['id']}"
    valid = (plan["day"], hours(plan["start"]), hours(plan["end"])) in allowed
    matches = f" {plan['day']}, {plan['start']} - {plan['end']}" in row["golden_plan"]
    return valid, matches, row["num_solutions"] == 1


def meeting(row, plan):
    (place, start), *friends = row["constraints"]
    unmet, now = {name: rest for name, *rest in friends}, round(hours(start) * 60)
    for name in plan:
        if name not in unmet:
            return False, False, True
        there, window, minutes = unmet.pop(name)
        opens, closes = (round(hours(time) * 60) for time in window.split(" to "))
        now = max(now + (there != place and row["dist_matrix"][place][there]), opens) + minutes
        place = there
        if now > closes:
            return False, False, True
    return True, len(plan) == row["golden_score"], True


def trip(row, plan):
    cities = row["cities"].split("**")
    stays = dict(zip(cities, map(int, row["durations"].split("**")), strict=True))
    story, _, flights = row["prompt_0shot"].partition("direct flights:")
    flights = flights.partition(".")[0].strip().split(", ")
    valid = sorted(plan) == sorted(cities) and all(
        {f"{a} and {b}", f"{b} and {a}", f"from {a} to {b}"}.intersection(flights) for a, b in pairwise(plan)
    )
    for sentence in story.split("."):
        if valid and (days := [int(day) for day in re.findall(r"day (\d+)", sentence)]):
            (city,) = (city for city in cities if city in sentence)
            arrival = 1 + sum(stays[before] - 1 for before in plan[: plan.index(city)])
            valid = arrival <= days[0] and days[1] < arrival + stays[city]
    return valid, plan == cities, row["num_solutions"] == 1


JUDGES = {"calendar": calendar, "meeting": meeting, "trip": trip}
