"""Rosters, routes, schedules and timetables from plain Python rules.

You write hard checks and costs, name the plan's shape, and call `solve`. `review` judges a plan that was made
elsewhere.

`api` checks the arguments, and `problem` joins a `rulebook` to one of the `shapes`. The `solver` lets
`improve` (annealing) and `prove` (exhaustive search) take turns; both judge pieces through `evaluate`, and
`team` spreads the annealing over workers. `result` holds what comes back, and `show` makes pictures and
tables of it.
"""

from ..declare.views import View, columns, counts, groups, rows
from .api import review, solve
from .progress import Progress
from .result.review import Review
from .result.run import PlanRun
from .result.stop import Stop
from .rulebook import Broken
from .shapes import Assign, Change, Grid, Order, Routes, Shape
from .show.reading import read_plan
from .show.sheet import read_csv

__all__ = [
    "Assign",
    "Broken",
    "Change",
    "Grid",
    "Order",
    "PlanRun",
    "Progress",
    "Review",
    "Routes",
    "Shape",
    "Stop",
    "View",
    "columns",
    "counts",
    "groups",
    "read_csv",
    "read_plan",
    "review",
    "rows",
    "solve",
]
