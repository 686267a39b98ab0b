"""One search for a plan: the annealing and the proofs take turns until one of them, or the clock, ends it.

Turns are measured in work and never in time, so that a seed and a budget give the same plan on any machine.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf
from time import monotonic
from typing import Any, NamedTuple, cast

from ..declare.pieces import label_text
from .evaluate.terms import Terms
from .improve.anneal import Annealer, Span
from .improve.boards import board_for
from .problem import Problem
from .progress import Progress
from .prove.promises import broken_promises
from .prove.prover import Prover
from .result import summary
from .result.review import review_of, setting_of
from .result.run import PlanRun
from .result.stop import Stop
from .shapes import Assign, Grid, Shape
from .team import Team

TURN = 300  # work that the annealing does before the proofs get their share
SHRINK = 500_000  # work, beyond a multiple of the proof's own, that may go into cutting a conflict down
POLL, REPORT = 0.005, 0.1  # seconds between calls of `cancel`, and of `progress`
FIRST_SHARE, FIRST_SECONDS, FIRST_MOVES = 0.025, 1.0, 30_000  # the most that the first cycle takes


class Limits(NamedTuple):
    """When to stop, and whom to tell. A limit that is not set is infinite."""

    started: float
    seconds: float
    moves: float
    cancel: Callable[[], Any] | None
    tell: Callable[[Progress], Any] | None


class Solver:
    """Use it once: `run` searches, and gives the record."""

    def __init__(self, problem: Problem[Shape], limits: Limits, seed: int, team: Team | None) -> None:
        self.problem, self.limits, self.seed, self.team = problem, limits, seed, team
        self.terms = Terms(problem)
        self.annealer = Annealer(board_for(problem, self.terms, seed), limits.moves)
        self.prover = Prover(problem, self.terms)
        self.history: list[tuple[float, Any]] = []
        self.belied: list[str] = []  # checks that `prune` names, but that do not keep its promise
        self._shown: Any = None  # the plan that the prover was last shown

    @property
    def moves(self) -> int:
        """Of all workers."""
        return self.annealer.moves + (self.team.moves if self.team else 0)

    def run(self) -> PlanRun:
        """Search until there is a proof or a limit is reached."""
        try:
            stop = self._drive(self._search())
            self.annealer.take_stock()
            if self.prover.stop is Stop.IMPOSSIBLE and stop is None:
                self._drive(self._shrink())
        except KeyboardInterrupt:
            stop = Stop.CANCELLED
        self._note_best()
        self._tell()
        satisfied = self.annealer.best is not None and not self.problem.minimises
        return self._record(Stop.SATISFIED if satisfied else self.prover.stop or stop or Stop.UNDECIDED)

    def _drive(self, steps: Iterator[None]) -> Stop | None:
        """Take steps until they end, or give the limit that ended them."""
        limits, poll, report = self.limits, 0.0, 0.0
        deadline = limits.started + limits.seconds
        for _ in steps:
            if (now := monotonic()) >= poll:
                if now >= deadline:
                    return Stop.TIME
                if limits.cancel is not None and limits.cancel():
                    return Stop.CANCELLED
                if now >= report:
                    self._tell()
                    report = now + REPORT
                poll = min(now + POLL, deadline)
        if self.prover.stop is not None:
            return None
        return Stop.BUDGET if self.moves >= limits.moves else Stop.TIME if monotonic() >= deadline else None

    def _search(self) -> Iterator[None]:
        annealer, minimises = self.annealer, self.problem.minimises
        work, last, known = annealer.board.work, 0.0, inf
        for _ in self._annealing():
            if annealer.best_cost < known:
                known = self._note_best()
                if not minimises:
                    return
            if (now := work[0] + annealer.moves / 2) - last >= TURN:
                yield from self._prove(now - last)
                last = now
                if self.prover.stop is not None:
                    return
            yield
        while self.moves < self.limits.moves and self.prover.share(annealer.best is not None):
            yield from self._prove(TURN)  # there is no move to make, so all is up to the proofs

    def _annealing(self) -> Iterator[None]:
        limits, counted = self.limits, self.limits.moves < inf
        if counted:
            span = Span(
                lambda: self.moves, limits.moves, max(1, min(FIRST_MOVES, FIRST_SHARE * limits.moves))
            )
        else:
            first = max(1e-3, min(FIRST_SECONDS, FIRST_SHARE * limits.seconds))
            span = Span(lambda: monotonic() - limits.started, limits.seconds, first)
        return self.team.run(self.annealer, span, counted) if self.team else self.annealer.run(span)

    def _prove(self, annealed: float) -> Iterator[None]:
        annealer, prover = self.annealer, self.prover
        has_plan = annealer.best is not None
        if not has_plan:
            prover.suspect(annealer.troubles())
        if not (share := prover.share(has_plan)):
            return
        if annealer.best is not self._shown:
            prover.take(annealer.best)
        bound = prover.trial.bound
        yield from prover.work(annealed * share / (1 - share), has_plan)
        if prover.trial.bound < bound:
            cost = prover.trial.bound
            annealer.offer(prover.trial.plan, cost if type(cost) is int else float(cost))
        self._shown = annealer.best
        if prover.stop is not None and self.problem.prune and isinstance(self.problem.shape, Assign):
            yield from self._test_promises()

    def _test_promises(self) -> Iterator[None]:
        """If `prune` names a check wrongly, the proof is void, and starts again without that name."""
        annealer, problem, stop = self.annealer, self.problem, self.prover.stop
        plans = [
            plan for plan in (annealer.best, annealer.nearest, annealer.board.plan()) if plan is not None
        ]
        self.prover.stop = None  # in case time runs out here
        for name in broken_promises(cast(Problem[Assign], problem), self.terms, plans):
            if name is not None:
                self.belied.append(name)
                self.problem = replace(
                    problem, prune=tuple(other for other in problem.prune if other != name)
                )
                self.prover, self._shown = Prover(self.problem, self.terms), None
                return
            yield
        self.prover.stop = stop

    def _shrink(self) -> Iterator[None]:
        most = SHRINK + 30 * self.prover.spent
        for work in self.prover.shrink_conflict():
            if work > most:
                return
            yield

    def _note_best(self) -> Any:
        cost = self.annealer.best_cost
        if cost < (self.history[-1][1] if self.history else inf):
            self.history.append((self._seconds(), cost))
        return cost

    def _seconds(self) -> float:
        return round(monotonic() - self.limits.started, 4)

    def _tell(self) -> None:
        if self.limits.tell is not None:
            plan = self.annealer.best
            cost = None if plan is None else self.annealer.best_cost
            self.limits.tell(Progress(self.moves, plan, cost, self._seconds()))

    def _record(self, stop: Stop) -> PlanRun:
        problem, annealer, prover = self.problem, self.annealer, self.prover
        run = PlanRun(**setting_of(problem), stop=stop, prune=problem.prune, seed=self.seed, moves=self.moves)
        plan = prover.trial.plan if stop is Stop.OPTIMAL else annealer.best
        if plan is None:
            nearest = annealer.board.plan() if annealer.nearest is None else annealer.nearest
            run.nearest = review_of(problem, nearest)
            run.stop = Stop.REFUSED if run.nearest.legal and stop.exact else stop
        elif (review := review_of(problem, plan)).legal:
            vars(run).update(vars(review))
            found_at = self.history[-1][0] if self.history else self._seconds()
            run.history = [*(p for p in self.history[:-1] if p[1] > review.cost), (found_at, review.cost)]
            if stop is Stop.IMPOSSIBLE or not _close(review.cost, annealer.best_cost):
                run.stop = Stop.REFUSED
        else:
            run.nearest, run.stop = review, Stop.REFUSED
        if run.stop is Stop.IMPOSSIBLE and prover.conflict is not None:
            run.conflict, run.conflict_minimal = list(prover.conflict), prover.minimal
            run.why_conflict = summary.conflict_text(
                run.conflict, [self._name(*pair) for pair in run.conflict]
            )
            if not prover.minimal:
                run.why_conflict += " (some of these may be spare)"
        run.errors, run.seconds = list(self.terms.errors.values()), self._seconds()
        return run

    def _name(self, check: str, label: Any) -> str:
        """A piece as people know it: a column by its heading."""
        shape, terms = self.problem.shape, self.terms
        if isinstance(shape, Grid) and any(
            t.part.name == check for t in terms.counts.checks + terms.columns.checks
        ):
            heading = shape.columns[label]
            return f"column {heading}" if isinstance(heading, int) else label_text(heading)
        return "the plan" if label is None else label_text(label)


def _close(recorded: Any, searched: Any) -> bool:
    """The search adds costs as floats, so it may be off by rounding, and by no more."""
    return bool(abs(float(recorded) - searched) <= 1e-6 * max(1.0, abs(searched)))
