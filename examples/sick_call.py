"""Roster a ward for two weeks, then mend the roster when a nurse calls in sick.

Usage: python examples/sick_call.py [FOLDER]    writes the pictures and the CSV file into FOLDER
"""

import sys
from itertools import groupby, pairwise
from pathlib import Path

from solvi import Catalog, Fail
from solvi.planning import Grid, counts, review, rows, solve

NURSES = ["Ada", "Ben", "Cleo", "Dev", "Esra", "Femi", "Greta", "Hugo"]
DAYS = [f"{day} {date}" for date, day in enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"] * 2, 2)]
SHIFTS, OFF = ["early", "late", "night"], "off"
WARD = {
    "need": [{"early": 2, "late": 2, "night": 1}] * 5 + [{"early": 1, "late": 1, "night": 1}] * 2,
    "wishes": {"Ben": [4, 5], "Cleo": [9], "Esra": [12, 13]},
    "sick": {},
}

cat = Catalog()
each_nurse, each_day = rows("plan"), counts("plan")


@cat.check(hard=True, each=each_day)
def covered(day, on_duty, need):
    """Each shift has the nurses that it needs."""
    short = sum(max(0, wanted - on_duty[shift]) for shift, wanted in need[day % 7].items())
    return not short or Fail(f"{short} short", by=short)


@cat.check(hard=True, each=each_nurse)
def rested(nurse, shifts):
    """Nobody starts earlier than on the day before."""
    return not any(OFF not in (a, b) and SHIFTS.index(b) < SHIFTS.index(a) for a, b in pairwise(shifts))


@cat.check(hard=True, each=each_nurse)
def five_in_a_row(nurse, shifts):
    """Nobody works more than five days without a break."""
    return all(off or len(list(days)) <= 5 for off, days in groupby(shifts, OFF.__eq__))


@cat.check(hard=True, each=each_nurse)
def healthy(nurse, shifts, sick):
    """Nobody works while sick."""
    return all(shifts[day] == OFF for day in sick.get(nurse, ())) or Fail("is sick")


@cat.cost(each=each_nurse)
def unfair_load(nurse, shifts):
    """Everyone should work about eight shifts, two of them at night."""
    return (len(shifts) - shifts.count(OFF) - 8) ** 2 + (shifts.count("night") - 2) ** 2


@cat.cost(each=each_nurse)
def wishes_missed(nurse, shifts, wishes):
    """Days that a nurse asked to have off, and works."""
    return 5 * sum(shifts[day] != OFF for day in wishes.get(nurse, ()))


@cat.cost(each=each_nurse)
def switches(nurse, shifts):
    """Nurses prefer a run of one shift, and their days off together."""
    return sum(a != b for a, b in pairwise(shifts))


@cat.cost(each=each_day)
def overstaffed(day, on_duty, need):
    """Shifts beyond the need."""
    return 10 * sum(max(0, on_duty[shift] - wanted) for shift, wanted in need[day % 7].items())


def main(folder: Path, seconds: float = 3) -> None:
    """Plan, take the sick call, plan again, and write the pictures."""
    shape = Grid(NURSES, DAYS, [OFF, *SHIFTS])
    first = solve(cat, WARD, shape, time_limit=seconds)
    print(f"A roster for {len(NURSES)} nurses and {len(DAYS)} days: {first}\n")
    if first.plan is None:
        sys.exit(1)

    thursday = DAYS.index("Thu 5")
    nurse = next(name for name in NURSES if first.plan[name][thursday] != OFF)
    ward = {**WARD, "sick": {nurse: [thursday, thursday + 1]}}
    (broken,) = review(cat, ward, first.plan, shape=shape).broken
    print(f"{nurse} calls in sick for Thursday and Friday, so the roster breaks `{broken.check}`.")
    worked = [(name, day) for name in NURSES for day in range(thursday)]
    mended = solve(cat, ward, shape, start=first.plan, pinned=worked, change_cost=20, time_limit=seconds)
    print(f"Mended, with the days already worked left alone: {mended}\n")

    folder.mkdir(parents=True, exist_ok=True)
    first.to_html(folder / "roster.html", title="Ward roster")
    mended.to_html(folder / "mended.html", title=f"Ward roster, after {nurse}'s sick call")
    mended.to_csv(folder / "mended.csv")
    print(f"Open {folder / 'mended.html'} for the picture, or {folder / 'mended.csv'} in a spreadsheet.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
