"""From a finished walk to its record: the counts, the explanation, and the winner's full ask."""

from __future__ import annotations

from typing import Any

from ...engine.execute import Execution
from ...support.wording import show
from ...system import Ask, System
from ..kept import is_usable
from ..limits import Limits, Stop
from ..problem import Problem
from ..spaces import Dive, Work
from ..tally import Tally
from ..walk.conflict import least_conflict, look_below_cuts
from ..walk.walk import Judging
from . import summary
from .run import SearchRun, refusal


def explain(run: SearchRun, judging: Judging, tally: Tally, limits: Limits) -> None:
    """Give a run that accepted nothing its `conflict` and `nearest`."""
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


def record(run: SearchRun, problem: Problem, tally: Tally, left: list[Work]) -> None:
    """Copy what was searched and what was found into the run."""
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


def ask_winner(run: SearchRun, system: System, problem: Problem, store: bool) -> None:
    """Make the best candidate the winner, if the System itself agrees."""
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


def _name(function: Any) -> str | None:
    return None if function is None else str(getattr(function, "__name__", type(function).__name__))
