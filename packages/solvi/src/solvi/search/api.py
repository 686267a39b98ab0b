"""`search`: set a problem up, walk its space, and ask the winner in full."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..acceptance import CHECKS, read_accept
from ..support.wording import as_names, choices
from ..system import System
from . import mistakes
from .collector import full_collections, last_stretch
from .evaluate.sieve import Judging
from .limits import MIN_IDLE, Limits, Stop
from .options import Objective, Options, check_number
from .prepare import prepare
from .progress import Progress, reporting
from .result import conclude, summary
from .result.cursor import Cursor
from .result.resume import take_up
from .result.run import SearchRun
from .spaces import Tree, kind_of, whole
from .tally import Tally
from .walk.audit import audit as audit_promises
from .walk.frontier import Frontier
from .walk.walk import Walk, new_frontier

if TYPE_CHECKING:
    from .parallel.pool import Pool

DEFAULT_BUDGET = 10_000
LIFT_BUDGET = "that budget is the default, so pass budget=None to search for the whole time limit"


def search(
    system: System,
    state: object,
    question: str,
    space: Any,
    *,
    into: str | None = None,
    objective: Objective = None,
    maximize: bool = True,
    prune: str | Iterable[str] = (),
    keep: int = 1,
    budget: float | None = DEFAULT_BUDGET,
    accept: Any = CHECKS,
    store: bool = True,
    hold: bool = True,
    strategy: str = "depth",
    audit: bool | int = False,
    explain: bool = False,
    time_limit: float | None = None,
    cancel: Callable[[], object] | None = None,
    resume: SearchRun | None = None,
    progress: bool | Callable[[Progress], object] | None = None,
    workers: int | None = None,
    executor: Pool | None = None,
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
        budget: The most asks that this call makes, or None for no limit.
        accept: "checks" (every governing hard check passes), one or more answers, or a function of
            the Response. A candidate on which the question abstains is never accepted.
        store: Whether the winner's ask and the run go to the system's storage.
        hold: Whether facts that do not depend on the candidate are computed only once.
        strategy: How to walk a Tree: "depth" first, the "best" bound first, or in a "beam" that widens until
            it drops no node.
        audit: Extra asks to spend on checking the promises of prune, bound and key; True checks them all.
        explain: When nothing is accepted, find the `conflict` and the `nearest` candidate.
        time_limit: Seconds after which the search ends with the best so far.
        cancel: A function polled between candidates; the search ends when it returns true.
        resume: A stopped run of the same search, to go on from.
        progress: True for a live display, or a function that gets a `Progress` ten times a second.
        workers: How many processes share the work.
        executor: A `concurrent.futures` executor, or a Dask client, to share it on instead.
    """
    started = monotonic()
    _check_arguments(system, question, budget, time_limit, workers, cancel)
    options = Options(
        question=question,
        into=into,
        objective=objective,
        maximize=maximize,
        prune=_names(prune),
        keep=keep,
        accept=read_accept(accept, system.strategist.answers[question]),
        hold=hold,
        strategy=strategy,
        audit=audit or False,
        explain=bool(explain),
    )
    earlier = resume.seconds if isinstance(resume, SearchRun) else 0.0
    piles_up = strategy != "depth" or (isinstance(space, Tree) and space.key is not None)
    stretch = last_stretch(time_limit, earlier) if piles_up else 0.0
    with full_collections() as put_off:
        if time_limit and stretch >= time_limit:  # after a long run, one collection may outlast this call
            put_off()
        problem, space = prepare(system, state, space, options)
        mistakes.warn(mistakes.in_the_setup(problem))
        judging, tally = Judging(problem), Tally(problem.new_kept())
        cursor = Cursor(problem, space, tally)
        left = (
            new_frontier(problem, tally, [whole(space)])
            if resume is None
            else take_up(resume, cursor, judging)
        )
        if time_limit is not None:
            _ = cursor.identity  # within the limit rather than after it
        allowed = sys.maxsize if budget is None else int(min(budget, sys.maxsize))
        run = SearchRun(question, into, kind_of(space), maximize=maximize, prune=options.prune)
        run.budget, run.resumed = None if budget is None else tally.asked + allowed, tally.asked
        with reporting(progress, problem, tally) as report:
            deadline = None if time_limit is None else started + time_limit
            limits = Limits(tally.asked + allowed, max(MIN_IDLE, 100 * allowed), deadline, cancel, report)
            if stretch:
                limits.before_deadline(stretch, put_off)
            if left and (executor is not None or (workers or 1) > 1):
                from .parallel.leader import walk_in_parallel

                walk_in_parallel(judging, tally, limits, left, workers, executor)
            _walk(run, judging, tally, limits, left)
        if run.stop is Stop.BUDGET and budget == DEFAULT_BUDGET and time_limit is not None:
            run.stop_detail = LIFT_BUDGET
        conclude.record(run, problem, tally, left)
        cursor.stop_at(left)
        run.cursor = cursor
        if run.kept:
            conclude.ask_winner(run, system, problem, store)
        else:
            run.escalation = summary.nothing_accepted(run)
        mistakes.warn([summary.undecided(run)] if run.undecided else [])
        mistakes.warn(mistakes.in_the_walk(problem, tally))
        run.seconds = monotonic() - started + earlier
        if store and system.storage is not None:
            system.storage.save_search(run.to_dict(resumable=False))
    return run


def _walk(run: SearchRun, judging: Judging, tally: Tally, limits: Limits, frontier: Frontier) -> None:
    """Walk what is left, then audit and explain, and note in the run how that ended."""
    tree, options = judging.problem.tree, judging.problem.options
    Walk(judging, tally, limits, frontier).run()
    stop = limits.stop if frontier else None
    if stop is None and tree and tally.cuts:
        stop = audit_promises(judging, tree, tally, limits)
    run.stop = stop or (Stop.ENOUGH if options.objective is None and tally.kept.worst else Stop.COVERED)
    run.stop_detail = limits.detail
    if options.explain and not tally.kept.entries:
        conclude.explain(run, judging, tally, limits)


def _check_arguments(
    system: object, question: object, budget: object, time_limit: object, workers: object, cancel: object
) -> None:
    if not isinstance(system, System):
        raise TypeError(f"search needs a System, not {type(system).__name__}")
    if not isinstance(question, str):
        raise TypeError(f"question must be a question's name, not {type(question).__name__}")
    if question not in system.questions:
        raise ValueError(f"unknown question {question!r}; {choices(question, system.questions)}")
    if budget is not None:
        check_number("budget", budget, least=1)
    if time_limit is not None:
        check_number("time_limit", time_limit, least=0)
    if workers is not None:
        check_number("workers", workers, least=1, whole=True)
    if cancel is not None and not callable(cancel):
        raise TypeError("cancel must be a function, such as an Event's is_set")


def _names(checks: Any) -> list[str]:
    """Checks by name, also where the functions themselves were passed."""
    return [getattr(check, "__name__", check) for check in as_names([checks] if callable(checks) else checks)]
