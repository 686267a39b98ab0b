"""`search`: set a problem up, walk its space, and ask the winner in full."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from tracecore import find_opaque

from ..acceptance import CHECKS
from ..execute import Execution
from ..system import Ask, System
from ..wording import as_names, error_text, show
from . import summary
from .cursor import Cursor, read_order
from .explain import least_conflict, look_below_cuts
from .kept import is_usable
from .limits import MIN_IDLE, Limits, Stop
from .problem import Problem, warn
from .progress import Progress, reporting
from .promises import audit as audit_promises
from .run import SearchRun, refusal
from .spaces import Dive, Work, kind_of, whole
from .tally import Tally
from .walk import Judging, Walk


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
        space: An iterable of candidates, a dict `{fact: values}`, a `Tree`, or a function that
            gets the facts computed from `state` and returns one of these.
        into: The fact that a candidate is given as. A dict of domains names its own.
        objective: A function of the candidate, or the name of a fact. Without one, the first accepted wins.
        maximize: Whether the largest objective wins, or the smallest.
        prune: Checks that, once false on a Tree's node, are false on every node below it.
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
    _check_numbers(system, keep=keep, budget=budget, workers=workers, time_limit=time_limit)
    if cancel is not None and not callable(cancel):
        raise TypeError("cancel must be a function, such as an Event's is_set")
    budget = int(min(budget, sys.maxsize))
    problem = Problem(
        *(system.strategist, question, objective, maximize, keep, accept),
        *(hold, strategy, audit or False, bool(explain), bool(system.early_exit)),
    )
    space = problem.prepare(state, space, into, prune)
    tree, tally = problem.tree, Tally(problem.new_kept())
    cursor = Cursor(problem, space, tally)
    work = [whole(space)] if resume is None else _take_up(resume, cursor)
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
            from .parallel import walk_in_parallel

            work = walk_in_parallel(judging, tally, limits, work, workers, executor)
        # After workers, this only finds out whether another ask is due.
        work = Walk(judging, tally, limits).run(work)
        stop = limits.stop if work else None
        if stop is None and tree and tally.cuts:
            stop = audit_promises(judging, tree, tally, limits)
        run.stop = stop or (Stop.ENOUGH if objective is None and tally.kept.worst else Stop.COVERED)
        run.stop_detail = limits.detail
        if explain and not tally.kept.entries:
            _explain(run, judging, tally, limits)
    _record(run, problem, tally, work)
    cursor.stop_at(work)
    run.cursor = cursor
    if run.kept:
        _ask_winner(run, system, problem, store)
    else:
        run.escalation = summary.nothing_accepted(run)
    if run.undecided:
        warn(summary.undecided(run))
    run.seconds = monotonic() - started + (resume.seconds if resume else 0.0)
    if store and system.storage is not None:
        system.storage.save_search(run.to_dict(resumable=False))
    return run


def _check_numbers(system: Any, **numbers: Any) -> None:
    if not isinstance(system, System):
        raise TypeError(f"search needs a System, not {type(system).__name__}")
    for name, number in numbers.items():
        least = 0 if name == "time_limit" else 1
        if number is None and name in ("workers", "time_limit"):
            continue
        if not isinstance(number, int if name in ("keep", "workers") else int | float):
            raise TypeError(f"{name} must be a {'whole ' * least}number, not {number!r}")
        if not number >= least:
            raise ValueError(f"{name} must be at least {least}, not {number}")


def _take_up(run: SearchRun, cursor: Cursor) -> list[Work]:
    """Fill the cursor's tally from a stopped run, and return what is left to walk."""
    if not isinstance(run, SearchRun):
        raise TypeError("resume takes a SearchRun; load a saved one with SearchRun.from_dict(data, system)")
    data = run.cursor.data if isinstance(run.cursor, Cursor) else run.cursor
    if data is None:
        raise ValueError("cannot resume: this run has no cursor; save a run with to_dict() to go on from it")
    if lost := find_opaque([run.kept, run.nearest]):
        raise ValueError(f"cannot resume: the run holds a {lost.name}; load it with from_dict(types=[...])")
    tally, names = cursor.tally, cursor.problem.names
    try:
        tally.asked = run.asked
        work = cursor.restore(data)
        for (candidate, value), order in zip(run.kept, data["orders"], strict=True):
            candidate = candidate if run.into else tuple(candidate[name] for name in names)
            tally.kept.add(value, read_order(order), candidate)
        tally.nearest = (read_order(data["nearest"]), run.nearest) if run.nearest else None
    except (LookupError, TypeError) as error:
        raise ValueError(f"cannot resume: the run's cursor is damaged ({error_text(error)})") from error
    tally.accepted, tally.audited, tally.audit_gaps = run.accepted, run.audited, run.audit_gaps
    tally.rejected, tally.pruned = Counter(run.rejected), Counter(run.pruned)
    tally.undecided, tally.cause = run.undecided, run.cause
    tally.broken = {broken.promise: broken for broken in run.broken}
    return work


def _explain(run: SearchRun, judging: Judging, tally: Tally, limits: Limits) -> None:
    problem = judging.problem
    stop: Stop | None = None if run.stop is Stop.COVERED else run.stop
    if stop is None and problem.tree and tally.pruned:
        stop = look_below_cuts(judging, problem.tree, tally, limits)
    run.nearest = tally.nearest and tally.nearest[1]
    if stop is not None:
        run.why_conflict = (
            f"not known: {summary.stopper(stop, run.budget, limits.detail)} ended that work first"
        )
        return
    run.conflict = least_conflict([check.name for check in problem.route.governing], tally.failures)
    if tally.broken:
        run.conflict = run.nearest = None
        run.why_conflict = "none: a broken promise cut away a candidate that is accepted"
    elif run.conflict:
        together = " together" * (len(run.conflict) > 1)
        run.why_conflict = f"no candidate passes {' and '.join(run.conflict)}{together}"
    elif tally.failures:
        run.why_conflict = "none: some candidate passes every hard check, and is rejected for another reason"
    else:
        run.why_conflict = "none: the space has no candidates"


def _record(run: SearchRun, problem: Problem, tally: Tally, left: list[Work]) -> None:
    tree, objective = problem.tree, problem.objective
    run.objective = f"fact {objective}" if isinstance(objective, str) else _name(objective)
    run.bound, run.key = (_name(tree.bound), _name(tree.key)) if tree else (None, None)
    run.keep, run.held, run.strategy, run.audit = problem.keep, problem.held, problem.strategy, problem.audit
    run.kept = [(problem.shown(entry.candidate), entry.value) for entry in tally.kept.ranked()]
    run.asked, run.accepted, run.exhausted = tally.asked, tally.accepted, run.stop is Stop.BUDGET
    run.rejected, run.pruned = dict(tally.rejected), dict(tally.pruned)
    run.undecided, run.cause = tally.undecided, tally.cause
    run.audited, run.audit_gaps, run.broken = tally.audited, tally.audit_gaps, list(tally.broken.values())
    run.best_possible = None if run.broken else _best_possible(problem, tally, left)


def _best_possible(problem: Problem, tally: Tally, left: list[Work]) -> Any:
    """The best of what was found and of the bounds on what is left; None if something left has no bound."""
    tree, values = problem.tree, [entry.value for entry in tally.kept.entries]
    if problem.objective is None or (left and not (tree and tree.bound and tally.asked + tally.idle)):
        return None
    bounds = [piece.bound for piece in left if isinstance(piece, Dive)]
    if tree and tree.bound and any(bound is None for bound in bounds):
        bounds = [tree.bound(tree.root)]
        if not is_usable(bounds):
            return None
    return (max if problem.maximize else min)(values + bounds, default=None)


def _ask_winner(run: SearchRun, system: System, problem: Problem, store: bool) -> None:
    best, value = run.kept[0]
    facts = best if problem.into is None else {problem.into: best}
    given, rejected = problem.admit(facts)
    known = problem.digests if system.input_model is None else None
    ask = Ask(system.strategist, Execution(given), rejected, (run.question,), problem.early_exit, known)
    ask.run(system.workers)
    response = system._conclude(ask, store)
    why = refusal(response, run.question, problem.accept)
    if why is None and isinstance(problem.objective, str) and response.values.get(problem.objective) != value:
        why = f"its {problem.objective} was {show(value)}, now {show(response.values.get(problem.objective))}"
    if why is None:
        run.best, run.value, run.response = best, value, response
    else:
        run.stop, run.best_possible = Stop.REFUSED, None
        run.escalation = (
            f"the best candidate, {show(best)}, is not accepted when asked in full ({why}); "
            "if a fact changes between asks, search with hold=False"
        )


def _names(checks: Any) -> list[str]:
    """Checks by name, also where the functions themselves were passed."""
    return [getattr(check, "__name__", check) for check in as_names([checks] if callable(checks) else checks)]


def _name(function: Any) -> str | None:
    return None if function is None else str(getattr(function, "__name__", type(function).__name__))
