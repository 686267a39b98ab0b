"""A roster as a user would write it."""

from itertools import pairwise

from solvi import Catalog, Fail
from solvi.planning import Grid, counts, rows

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
SHIFTS = ["-", "early", "late"]
STATE = {"most": {"Ada": 5, "Ben": 4, "Cleo": 3, "Dev": 4}, "least": 3, "need": 1, "away": []}
SHAPE = Grid(list(STATE["most"]), DAYS, SHIFTS)


def catalog(costs=True):
    cat = Catalog()

    @cat.check(hard=True, each=rows("plan"))
    def rested(person, shifts):
        return ("late", "early") not in pairwise(shifts)

    @cat.check(hard=True, each=rows("plan"))
    def not_too_many(person, shifts, most):
        over = len(shifts) - shifts.count("-") - most[person]
        return over <= 0 or Fail(f"{over} too many", by=over)

    @cat.check(hard=True, each=rows("plan"))
    def enough(person, shifts, least):
        return len(shifts) - shifts.count("-") >= least

    @cat.check(hard=True, each=rows("plan"))
    def present(person, shifts, away):
        return all(shifts[day] == "-" for who, day in away if who == person)

    @cat.check(hard=True, each=counts("plan"))
    def covered(day, on_duty, need):
        short = sum(max(0, need - on_duty[shift]) for shift in SHIFTS[1:])
        return not short or Fail(f"{short} short", by=short)

    if costs:

        @cat.cost(each=rows("plan"))
        def switches(person, shifts):
            return sum(a != b for a, b in pairwise(shifts))

    return cat
