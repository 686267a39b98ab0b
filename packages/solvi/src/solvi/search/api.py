"""`search`: set a problem up, walk its space, and ask the winner in full."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from ..acceptance import CHECKS
from ..support.wording import as_names
from ..system import System
from .limits import MIN_IDLE, Limits, Stop
from .problem import Problem, warn
from .progress import Progress, reporting
from .result import conclude, summary
from .result.cursor import Cursor
from .result.resume import take_up
from .result.run import SearchRun
from .spaces import kind_of, whole
from .tally import Tally
from .walk.audit import audit as audit_promises
from .walk.walk import Judging, Walk


def search(
    system: System,
    state: Any,
    question: str,
    space: Any,
    *,
    into: str | None = None,
    objective: Callable[[Any], Any] | str | None = None,
    maximize: bool = True,
    prune: str | Iterable[str] = (),
    keep: int = 1,
    budget: int = 10000,
    accept: Any = CHECKS,
    store: bool = True,
    hold: bool = True,
    strategy: str = "depth",
    audit: bool | int = False,
    explain: bool = False,
    time_limit: float | None = None,
    cancel: Callable[[], Any] | None = None,
    resume: SearchRun | None = None,
    progress: bool | Callable[[Progress], Any] | None = None,
    workers: int | None = None,
    executor: Any = None,
) -> SearchRun:
    """Find the best candidate of `space` that `system` accepts for `question`, given `state`.

    Args:
        space: Where candidates come from: any iterable, `{fact: values}` for every combination, or a
            `Tree`. A function is called with the facts computed from `state`, to give one of these.
        into: The fact that a candidate is given as. A dict of domains names its own.
        objective: A fact's name, or a function that scores a candidate. With none, the first accepted wins.
        maximize: Whether the largest objective wins, or the smallest.
        prune: Checks whose failure on a Tree's node rules out its whole subtree.
        keep: How many of the best candidates to keep.
        budget: The most asks that this call makes.
        accept: "checks" (every governing hard check passes), one or more answers, or a function of
            the Response. A candidate on which the question abstains is never accepted.
        store: Whether the winner's ask and the run go to the system's storage.
        hold: Whether facts that do not depend on the candidate are computed only once.
        strategy: "depth", or "best" to expand the node with the best bound first.
        audit: Extra asks to spend on checking the promises of prune, bound and key; True checks them all.
        explain: When nothing is accepted, find the `conflict` and the `nearest` candidate.
        time_limit: Seconds after which the search ends with the best so far.
        cancel: A function polled between candidates; the search ends when it returns true.
        resume: A stopped run of the same search, to go on from.
        progress: True for a live display, or a function that gets a `Progress` ten times a second.
        workers: How many processes share the work.
        executor: A `concurrent.futures` executor, or a Dask client, to share it on instead.
    """
    started, prune = monotonic(), _names(prune)
    if not isinstance(system, System):
        raise TypeError(f"search needs a System, not {type(system).__name__}")
    _check_numbers(keep=keep, budget=budget, workers=workers, time_limit=time_limit)
    if cancel is not None and not callable(cancel):
        raise TypeError("cancel must be a function, such as an Event's is_set")
    budget = int(min(budget, sys.maxsize))
    problem = Problem(
        system.strategist,
        question,
        objective=objective,
        maximize=maximize,
        keep=keep,
        accept=accept,
        hold=hold,
        strategy=strategy,
        audit=audit or False,
        explain=bool(explain),
        early_exit=bool(system.early_exit),
    )
    space = problem.prepare(state, space, into, prune)
    tree, tally = problem.tree, Tally(problem.new_kept())
    cursor = Cursor(problem, space, tally)
    work = [whole(space)] if resume is None else take_up(resume, cursor)
    if time_limit is not None:
        _ = cursor.identity  # within the limit rather than after it
    in_parallel = executor is not None or (workers or 1) > 1
    if in_parallel and tree and tree.key:
        warn("a Tree with a key is walked by one worker, since each node depends on the keys before it")
        in_parallel = False
    run = SearchRun(
        question, into, kind_of(space), budget=tally.asked + budget, maximize=maximize, prune=prune
    )
    judging = Judging(problem)
    with reporting(progress, problem, tally) as report:
        deadline = None if time_limit is None else started + time_limit
        limits = Limits(run.budget, max(MIN_IDLE, 100 * budget), deadline, cancel, report)
        if in_parallel and work:
            from .parallel.leader import walk_in_parallel

            work = walk_in_parallel(judging, tally, limits, work, workers, executor)
        # After workers, this only finds out whether another ask is due.
        work = Walk(judging, tally, limits).run(work)
        stop = limits.stop if work else None
        if stop is None and tree and tally.cuts:
            stop = audit_promises(judging, tree, tally, limits)
        run.stop = stop or (Stop.ENOUGH if objective is None and tally.kept.worst else Stop.COVERED)
        run.stop_detail = limits.detail
        if explain and not tally.kept.entries:
            conclude.explain(run, judging, tally, limits)
    conclude.record(run, problem, tally, work)
    cursor.stop_at(work)
    run.cursor = cursor
    if run.kept:
        conclude.ask_winner(run, system, problem, store)
    else:
        run.escalation = summary.nothing_accepted(run)
    if run.undecided:
        warn(summary.undecided(run))
    run.seconds = monotonic() - started + (resume.seconds if resume else 0.0)
    if store and system.storage is not None:
        system.storage.save_search(run.to_dict(resumable=False))
    return run


def _check_numbers(**numbers: Any) -> None:
    for name, number in numbers.items():
        least = 0 if name == "time_limit" else 1
        if number is None and name in ("workers", "time_limit"):
            continue
        if not isinstance(number, int if name in ("keep", "workers") else int | float):
            raise TypeError(f"{name} must be a {'whole ' * least}number, not {number!r}")
        if not number >= least:
            raise ValueError(f"{name} must be at least {least}, not {number}")


def _names(checks: Any) -> list[str]:
    """Checks by name, also where the functions themselves were passed."""
    return [getattr(check, "__name__", check) for check in as_names([checks] if callable(checks) else checks)]
