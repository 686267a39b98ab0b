"""From a finished walk to its record: the counts, the explanation, and the winner's full ask."""

from __future__ import annotations

from typing import Any

from ...engine.execute import Execution
from ...support.wording import show
from ...system import Ask, System
from ..evaluate.sieve import Judging
from ..limits import Limits, Stop
from ..problem import Problem
from ..tally import BOUND, Tally
from ..walk.ceilings import bound_if_any
from ..walk.conflict import least_conflict, look_below_cuts
from ..walk.frontier import Frontier
from . import summary
from .run import SearchRun, refusal


def explain(run: SearchRun, judging: Judging, tally: Tally, limits: Limits) -> None:
    """Give a run that accepted nothing its `conflict` and `nearest`."""
    problem = judging.problem
    stop: Stop | None = None if run.stop is Stop.COVERED else run.stop
    trusted: set[str] = set()
    if stop is None and problem.tree and tally.pruned:
        stop, trusted = look_below_cuts(judging, problem.tree, tally, limits)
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
        if checks := [check.name for check in problem.prune if check.name in trusted]:
            run.why_conflict += f", given that {summary.stay_false(checks)}"
        if tally.undecided:
            run.why_conflict += f"; a check that could not be evaluated counts as not passed ({tally.cause})"
    elif tally.failures:
        run.why_conflict = "none: some candidate passes every hard check, and is rejected for another reason"
    else:
        run.why_conflict = "none: the space has no candidates"


def record(run: SearchRun, problem: Problem, tally: Tally, left: Frontier) -> None:
    """Copy what was searched and what was found into the run."""
    tree, options, objective = problem.tree, problem.options, problem.options.objective
    run.objective = f"fact {objective}" if isinstance(objective, str) else _name(objective)
    if tree:
        run.bound, run.key, run.dominance = _name(tree.bound), _name(tree.key), _name(tree.dominance)
    run.beam_width = tally.beam_width if options.strategy == "beam" else None
    run.keep, run.held, run.strategy, run.audit = options.keep, problem.held, options.strategy, options.audit
    run.kept = [(problem.shown(entry.candidate), entry.value) for entry in tally.kept.ranked()]
    run.asked, run.accepted, run.exhausted = tally.asked, tally.accepted, run.stop is Stop.BUDGET
    run.rejected, run.pruned = dict(tally.rejected), dict(tally.pruned)
    run.undecided, run.cause = tally.undecided, tally.cause
    run.audited, run.audit_gaps, run.broken = tally.audited, tally.audit_gaps, list(tally.broken.values())
    if not (left or options.audit or BOUND in tally.pruned):  # a bound that cut nothing did no harm
        run.broken = [broken for broken in run.broken if broken.promise != BOUND]
    run.best_possible = None if run.broken else _best_possible(problem, tally, left)


def _best_possible(problem: Problem, tally: Tally, left: Frontier) -> Any:
    """The best of what was found and of the bounds on what is left; None if something left has no bound."""
    tree, values = problem.tree, [entry.value for entry in tally.kept.entries]
    if problem.options.objective is None or (left and not (tree and tree.bound and tally.asked + tally.idle)):
        return None
    bounds = left.bounds()
    if tree and tree.bound and any(bound is None for bound in bounds):
        bounds = [bound_if_any(tree, tree.root)]
        if bounds[0] is None:
            return None
    return (max if problem.options.maximize else min)(values + bounds, default=None)


def ask_winner(run: SearchRun, system: System, problem: Problem, store: bool) -> None:
    """Make the best candidate the winner, if the System itself agrees."""
    (best, value), objective = run.kept[0], problem.options.objective
    given, rejected = problem.state.admit(best if run.into is None else {run.into: best})
    execution, known = Execution(given), problem.digests if system.input_model is None else None
    ask = Ask(system.strategist, problem.plan_for(execution), execution, rejected, problem.early_exit, known)
    ask.run(system.workers)
    response = system.conclude(ask.respond(), store)
    why = refusal(response, run.question, problem.options.accept)
    if why is None and isinstance(objective, str) and response.values.get(objective) != value:
        why = f"its {objective} was {show(value)}, now {show(response.values.get(objective))}"
    if why is None:
        run.best, run.value, run.response = best, value, response
    else:
        run.stop, run.best_possible = Stop.REFUSED, None
        run.escalation = (
            f"the best candidate, {show(best)}, is not accepted when asked in full ({why}); "
            "if a fact changes between asks, search with hold=False"
        )


def _name(function: object) -> str | None:
    return None if function is None else str(getattr(function, "__name__", type(function).__name__))
