"""`solve` and `review`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from math import inf
from numbers import Integral, Real
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..declare.catalog import Catalog
from ..support.wording import show
from ..system import System
from .problem import Problem, pose, shape_in
from .progress import Progress, reporting
from .result import summary
from .result.review import Review, review_of
from .result.run import PlanRun
from .rulebook import Rulebook
from .shapes import Free, Shape
from .solver import Limits, Solver
from .team import Team

if TYPE_CHECKING:
    from ..storage import TraceStorage


def solve(
    catalog: Catalog | System,
    state: Any,
    shape: Shape | Callable[[dict[str, Any]], Shape],
    *,
    into: str = "plan",
    time_limit: float | None = 10,
    seed: int = 0,
    budget: int | None = None,
    prune: Iterable[str] = (),
    start: Any = None,
    pinned: Iterable[Any] = (),
    change_cost: Any = 0,
    workers: int = 1,
    executor: Any = None,
    storage: TraceStorage | str | os.PathLike[str] | None = None,
    progress: bool | Callable[[Progress], Any] = False,
    cancel: Callable[[], Any] | None = None,
) -> PlanRun:
    """Find a cheap plan of this shape that passes every hard check of the catalog.

    The run ends as soon as its result is proved. Otherwise a limit, `cancel` or Ctrl-C ends it, and it gives
    the best legal plan so far.

    Args:
        catalog: The hard checks and costs, and the functions that they read.
        state: The input facts.
        shape: A `Grid`, `Routes`, `Order` or `Assign`, or a function of the facts that gives one.
        into: The name under which the checks and costs read the plan.
        time_limit: Seconds to search for, or None for no limit.
        seed: With a `budget` that is reached before the time limit, one seed always gives the same plan.
        budget: How many moves to try.
        prune: Group checks that, once false, stay false when members are added. Proofs rely on this promise.
        start: An earlier plan to begin from. It may now be illegal.
        pinned: Cells as `(row, column position)`, or items, that keep what they have in `start`.
        change_cost: The price of each cell or item that differs from `start`.
        workers: How many processes search.
        executor: A `concurrent.futures` executor or a Dask client, whose workers search beside this process.
        storage: A store, path or database URL in which to record the run.
        progress: True for a live line on standard error, or a function that takes a `Progress`.
        cancel: A function that is called often; the search ends when it returns true.
    """
    started = monotonic()
    seconds = inf if time_limit is None else _number("time_limit", time_limit, Real, 0, "a number of seconds")
    moves = inf if budget is None else _number("budget", budget, Real, 0, "a number of moves")
    _number("workers", workers, Integral, 1, "a whole number")
    _number("seed", seed, Integral, -inf, "a whole number")
    if cancel is not None and not callable(cancel):
        raise TypeError("cancel must be a function, such as an Event's is_set")
    rules = Rulebook(catalog, state, into)
    problem = pose(rules, shape_in(shape, rules), start, pinned, change_cost, prune)
    with ExitStack() as stack:
        opening = monotonic()
        store = None if storage is None else _open(storage, stack)  # a bad path must not cost a whole search
        started += monotonic() - opening  # nor may a slow database use up the time limit
        team = (
            Team(problem, int(workers), executor, int(seed)) if workers > 1 or executor is not None else None
        )
        if team:
            stack.callback(team.close)
        with reporting(progress) as tell:
            solver = Solver(problem, Limits(started, seconds, moves, cancel, tell), int(seed), team)
            run = solver.run()
        if store is not None:
            run.stored_id = store.save_plan(run.to_dict())
    for name in solver.belied:
        reason = "a group passes it although a part of that group fails"
        warnings.warn(f"prune names {name}, but {reason}; it was solved without that promise", stacklevel=2)
    if run.errors:
        first = summary.broken_lines("error in", run.errors[:1])[0]
        warnings.warn(f"{first}; plans with such a piece were passed over (see run.errors)", stacklevel=2)
    return run


def review(
    catalog: Catalog | System,
    state: Any,
    plan: Any,
    *,
    shape: Shape | Callable[[dict[str, Any]], Shape] | None = None,
    into: str = "plan",
) -> Review:
    """Hold a plan that was made by hand, or by another solver, against the catalog's hard checks and costs.

    With `shape`, a plan that does not fit it is illegal too.
    """
    rules = Rulebook(catalog, state, into)
    if plan is None:
        raise TypeError("review needs a plan, not None; a run that found no legal plan has `nearest` instead")
    found = Free() if shape is None else shape_in(shape, rules)
    return review_of(Problem(rules, found), found.tidy(plan))


def _number(name: str, value: Any, kind: type, least: float, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, kind):
        raise TypeError(f"{name} must be {what}, not {show(value)}")
    number = float(value)  # type: ignore[arg-type]
    if not number >= least:
        raise ValueError(f"{name} must be {least} or more, not {show(value)}")
    return number


def _open(storage: TraceStorage | str | os.PathLike[str], stack: ExitStack) -> TraceStorage:
    from ..storage import open_storage

    store = open_storage(storage)
    if store is not storage:
        stack.callback(store.close)
    return store
