"""Annealing on many cores or machines.

One long cycle is cut into rounds. In each, every worker cools a plan of its own by one stage. Between rounds
the worse half of the workers take over the plans of the better half, so the effort goes where it pays.
"""

from __future__ import annotations

import uuid
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future, wait
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from ..search.parallel import shipping
from ..search.parallel.pool import as_executor, new_pool, size_of
from ..support.wording import error_text
from .evaluate.terms import Terms
from .improve.anneal import Annealer, Span
from .improve.boards import board_for
from .problem import Problem
from .rulebook import Broken, Rulebook
from .shapes import Shape

ROUND = 0.5  # seconds; also how long a worker may go on after the search has ended
MOVES = 20_000  # of one worker in a round, when a budget sets the pace
GRACE = 0.25  # the share of a round that the leader waits for late workers; they join the next one

_idle: dict[str, list[Annealer]] = {}  # in a worker, the annealers of the latest search that are not at work


class Leg(NamedTuple):
    """One worker's part in a round: where to start, and how long to go on."""

    plan: Any
    stages: tuple[float, float]
    temperatures: tuple[float, float]
    seed: str
    seconds: float
    moves: float


class Result(NamedTuple):
    """Where a leg ended, and the best legal plan that its worker has seen."""

    plan: Any
    score: float
    best: Any
    best_cost: Any
    moves: int
    errors: list[Broken]


def run_leg(token: str, packed_problem: bytes, packed_leg: bytes) -> bytes:
    """What a worker does. It reuses what earlier rounds taught it, unless the result must be repeatable."""
    leg: Leg = shipping.loads(packed_leg)
    end = monotonic() + leg.seconds
    for other in _idle.keys() - {token}:
        _idle.pop(other, None)
        shipping.forget(other)
    try:
        annealer = _idle[token].pop()
    except LookupError:
        catalog, given, into, *setting = shipping.loads(packed_problem)
        problem = Problem(Rulebook(catalog, given, into), *setting)
        annealer = Annealer(board_for(problem, Terms(problem), leg.seed))
        for _ in annealer.warm_up():
            pass
    before = annealer.moves
    for _ in _steps(annealer, leg._replace(seconds=max(end - monotonic(), leg.seconds / 10))):
        if monotonic() > end + leg.seconds:
            break
    packed = shipping.dumps(_result(annealer, before), token)
    if leg.moves == inf:
        _idle.setdefault(token, []).append(annealer)
    return packed


def _steps(annealer: Annealer, leg: Leg) -> Iterator[None]:
    annealer.board.load(leg.plan)
    annealer.hot, annealer.cold = leg.temperatures
    span = Span(monotonic, leg.seconds, 0) if leg.moves == inf else Span(lambda: annealer.moves, leg.moves, 0)
    most = annealer.budget
    annealer.budget = min(most, annealer.moves + leg.moves)
    yield from annealer.cool(span, *leg.stages)
    annealer.budget = most


def _result(annealer: Annealer, moves_before: int) -> Result:
    board, moves = annealer.board, annealer.moves - moves_before
    errors = list(board.terms.errors.values())
    return Result(board.plan(), board.score(), annealer.best, annealer.best_cost, moves, errors)


class Team:
    """The caller's process leads, and anneals as one of the team. `moves` counts those of the others."""

    def __init__(self, problem: Problem[Shape], workers: int, executor: Any, seed: int) -> None:
        self.executor: Executor | None = None if executor is None else as_executor(executor)
        self.ours, self.seed, self.moves = executor is None, seed, 0
        self.others = workers - 1 if self.ours else workers if workers > 1 else size_of(self.executor)
        self.token, rules = uuid.uuid4().hex, problem.rules
        setting = (problem.shape, problem.start, problem.pinned, problem.change_cost)
        try:
            self.problem = shipping.dumps((rules.catalog, rules.given, rules.into, *setting), self.token)
        except Exception as error:
            raise TypeError(
                f"the problem cannot be sent to other workers ({error_text(error)}); "
                "open locks, files and connections inside the parts, or use one worker"
            ) from error
        self._running: dict[int, Future[bytes]] = {}

    def run(self, leader: Annealer, span: Span, counted: bool) -> Iterator[None]:
        """Anneal for what is left of the span, which is in moves if `counted` and otherwise in seconds."""
        yield from leader.warm_up()
        yield from leader.cool(Span(span.spent, span.first, 0), 0.0, 1.0)  # an easy problem ends here
        yield from leader.calibrate()
        self.executor = self.executor or new_pool(self.others)
        number, plans = 0, [leader.board.plan()] * (1 + self.others)
        while leader.kinds and (left := span.total - span.spent()) > 0:
            longest = left if left < inf else 400 * (MOVES if counted else ROUND)
            rounds = max(1, round(longest / (MOVES * (1 + self.others) if counted else ROUND)))
            for stage in range(rounds):
                number += 1
                share = min(longest / rounds, span.total - span.spent())
                moves = share // (1 + self.others) if counted else inf
                stages, temperatures = (stage / rounds, (stage + 1) / rounds), (leader.hot, leader.cold)
                legs = [
                    Leg(
                        plan,
                        stages,
                        temperatures,
                        f"{self.seed} {number} {at}",
                        60 if counted else share,
                        moves,
                    )
                    for at, plan in enumerate(plans)
                ]
                results = yield from self._round(leader, legs)
                ranked = sorted(results, key=lambda result: result.score)
                plans = [ranked[at % ((len(ranked) + 1) // 2)].plan for at in range(len(plans))]

    def _round(self, leader: Annealer, legs: list[Leg]) -> Generator[None, None, list[Result]]:
        assert self.executor is not None
        mine, running, before = legs[0], self._running, leader.moves
        try:
            for at, leg in enumerate(legs[1 : 1 + self.others]):
                if at not in running and leg.moves and leg.seconds > 0:
                    packed = shipping.dumps(leg, self.token)
                    running[at] = self.executor.submit(run_leg, self.token, self.problem, packed)
        except Exception as error:  # a broken or closed executor
            self._lose(error)
        yield from _steps(leader, mine._replace(moves=max(1, mine.moves), seconds=max(mine.seconds, 1e-3)))
        results = [_result(leader, before)]
        patience = monotonic() + (GRACE * mine.seconds if mine.moves == inf else inf)
        while wait(running.values(), timeout=0.005).not_done and monotonic() < patience:
            yield
        for at in [at for at, future in running.items() if future.done()]:
            try:
                results.append(shipping.loads(running.pop(at).result()))
            except Exception as error:
                self._lose(error)
        for result in results[1:]:
            self.moves += result.moves
            leader.offer(result.best, result.best_cost)
            leader.board.terms.add_errors(result.errors)
        return results

    def _lose(self, error: Exception) -> None:
        if self.others:
            warnings.warn(
                f"a worker was lost ({error_text(error)}); the search goes on in this process", stacklevel=2
            )
        self.others = 0

    def close(self) -> None:
        """Let the workers go. One that is at work stops at the end of its leg."""
        for future in self._running.values():
            future.cancel()
        if self.ours and self.executor is not None:
            self.executor.shutdown(wait=False)
        _idle.pop(self.token, None)
        shipping.forget(self.token)
