"""A plan under change, with the score of each piece, so that a move is judged by the pieces it touches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from math import fsum, inf
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ..evaluate.codegen import Faults, Guess, Judge, Verdict, compile_judge
from ..evaluate.terms import Family, Terms
from ..problem import Problem
from ..shapes import Shape

WHOLE = 0  # the number of the piece that is the whole plan
MEMORY = 120_000_000  # bytes, roughly, that remembered verdicts may take

C = TypeVar("C")

Rated = tuple[float, int, Any, Faults]
"""A piece's score, number, cost and faults. The score is the cost plus the price of the faults."""

TOO_DEAR: Rated = (inf, WHOLE, None, ())


class Move(NamedTuple):
    """A kind of change, and the share of the effort that it gets until experience says otherwise.

    `make(limit)` tries one change at random. It keeps the change if the score rises by no more than `limit`,
    and then returns by how much; otherwise it returns None.
    """

    make: Callable[[float], float | None]
    share: float


class Board(ABC, Generic[C]):
    """What all shapes share. `C` is how a shape describes a change.

    Invariant, after `confirm`: `costs`, `scores` and `faults` are what judging every piece of `plan()` afresh
    would give, and `cost` is the sum of `costs`, up to rounding since the last `reprice`.
    """

    # If set, the temperature is steered so that this share of moves goes uphill as a cycle starts, and ends.
    UPHILL: ClassVar[tuple[float, float] | None] = None

    def __init__(self, problem: Problem[Shape], terms: Terms, rng: Random, size: int, width: int) -> None:
        """`size` counts the cells or items, and `width` the values in a typical piece."""
        self.terms, self.rng, self.random, self.size = terms, rng, rng.random, size
        self.charge = float(problem.change_cost) if problem.charges else 0.0
        self.prices = [1.0] * (len(terms.checks) + 1)
        self.boosts: dict[tuple[int, int], float] = {}  # raises one check's price for one piece
        self.work = [0]
        self.has_whole = bool(terms.whole)
        self.labels: list[Hashable] = []
        self.judges: list[Judge] = []
        self.memos: list[dict[Any, Verdict]] = []
        self.costs: list[Any] = []
        self.scores: list[float] = []
        self.faults: dict[int, Faults] = {}
        self.cost: Any = 0
        self.floor = 0.0  # no piece is expected to cost less; a move that needs one to is dropped early
        self.samples: list[list[Rated]] | None = None  # while it is a list, moves are noted and not made
        self._capacity, self._forgot_at = MEMORY // (8 * width + 260), 0
        self.add_piece(None, self.judge_of(terms.whole))

    @abstractmethod
    def moves(self) -> list[Move]:
        """The kinds of change that this plan allows."""

    @abstractmethod
    def temperatures(self, typical: float, small: float) -> tuple[float, float]:
        """The first and last temperature of a cycle, given how much sample moves changed the cost."""

    @abstractmethod
    def plan(self) -> Any:
        """The current plan, as new plain data."""

    @abstractmethod
    def load(self, plan: Any) -> None:
        """Make a plan that fits the shape the current one."""

    @abstractmethod
    def plan_after(self, change: C) -> Any:
        """The plan that a change would give."""

    @abstractmethod
    def apply(self, change: C) -> None:
        """Make a change whose pieces have been judged."""

    def prepare(self) -> Iterator[None]:
        """Learn what the moves need to know, pausing often so that the caller can look at the clock."""
        return iter(())

    def confirm(self) -> None:
        """Make the invariant hold, if it may rest on guesses."""

    def judge_of(self, family: Family, guess: Guess | None = None) -> Judge:
        """The judge of a family, at this board's prices."""
        return compile_judge(self.terms, family, self.prices, self.work, guess)

    def learn_slopes(self) -> None:
        """Update how far off those pieces count whose checks only say False; see `slopes`."""

    def fails(self, number: int, check: int) -> bool:
        """Does this piece now fail this check?"""
        return any(failed == check for failed, _ in self.faults.get(number, ()))

    def judge_afresh(self) -> None:
        """Forget all verdicts, those of the current plan too."""
        self.forget()
        self.load(self.plan())

    def charged(self, judge: Judge, changes: Callable[[Any, Any], int]) -> Judge:
        """A judge that adds the price of `changes(label, piece)` changes, if they have one."""
        charge = self.charge

        def with_changes(label: Hashable, piece: Any, room: float) -> Verdict:
            cost, faults = judge(label, piece, room)
            return cost if cost is None else cost + charge * changes(label, piece), faults

        return with_changes if charge else judge

    def add_piece(self, label: Hashable, judge: Judge, memo: dict[Any, Verdict] | None = None) -> int:
        """Give a piece its number."""
        self.labels.append(label)
        self.judges.append(judge)
        self.memos.append({} if memo is None else memo)
        self.costs.append(0)
        self.scores.append(0)
        return len(self.labels) - 1

    def drop_pieces(self, after: int) -> None:
        """Forget the pieces with a higher number than this. A `load` must follow."""
        for pieces in (self.labels, self.judges, self.memos, self.costs, self.scores):
            del pieces[after + 1 :]
        self.boosts.clear()

    def penalty(self, number: int, faults: Faults) -> float:
        """The price of a piece's faults."""
        price, prices, boosts = 0.0, self.prices, self.boosts
        for check, far in faults:
            price += prices[check] * far * boosts.get((number, check), 1.0)
        return price

    def rate(
        self, number: int, key: Any, room: float, build: Callable[[int, Any], Any] | None = None
    ) -> Rated:
        """Score a piece, or give `TOO_DEAR` on seeing that its faults alone cost more than `room`.

        The verdict is remembered under `key`, which is the piece itself unless `build(number, key)` makes it.
        """
        memo = self.memos[number]
        verdict = memo.get(key)
        if verdict is None or (verdict[0] is None and self.penalty(number, verdict[1]) <= room):
            piece = key if build is None else build(number, key)
            verdict = memo[key] = self.judges[number](
                self.labels[number], piece, room if not verdict else inf
            )
        cost, faults = verdict
        if not faults:
            return cost, number, cost, faults
        return TOO_DEAR if cost is None else (cost + self.penalty(number, faults), number, cost, faults)

    def slack(self) -> float:
        """How much a move may yet gain on the whole plan's own checks and costs."""
        return self.scores[WHOLE] - self.floor if self.has_whole else 0.0

    def settle_pieces(
        self, change: C, pieces: list[tuple[int, Any]], rated: list[Rated], rise: float, limit: float
    ) -> float | None:
        """Rate these further pieces, each a number and a value, and `settle`; give up once hopeless."""
        scores, floor = self.scores, self.floor
        room = limit - rise + (scores[WHOLE] - floor if self.has_whole else 0.0)
        for number, _ in pieces:
            room += scores[number] - floor
        for number, piece in pieces:
            if room < 0:
                return None
            found = self.rate(number, piece, room)
            room -= found[0] - floor
            rise += found[0] - scores[number]
            rated.append(found)
        return self.settle(change, rated, rise, limit) if room >= 0 else None

    def settle(self, change: C, rated: list[Rated], rise: float, limit: float) -> float | None:
        """Finish a move whose pieces have been rated: make it if the score rises by at most `limit`."""
        if self.has_whole:
            whole = self._rate_whole(self.plan_after(change), limit - rise + self.slack())
            rise += whole[0] - self.scores[WHOLE]
            rated.append(whole)
        if not rise <= limit or rise == inf:
            return None
        if self.samples is not None:
            self.samples.append(rated)
            return None
        self.commit(rated)
        self.apply(change)
        return rise

    def commit(self, rated: list[Rated]) -> None:
        """Take these as the pieces' verdicts."""
        costs, scores = self.costs, self.scores
        for score, number, cost, faults in rated:
            self.cost += cost - costs[number]
            costs[number], scores[number] = cost, score
            if faults:
                self.faults[number] = faults
            elif self.faults:
                self.faults.pop(number, None)
            if cost < self.floor:
                self.floor = 2.0 * cost

    def restart(self, rated: list[Rated]) -> None:
        """Finish a `load`: these are the verdicts of all pieces that are not empty, but for the whole."""
        self.faults.clear()
        self.costs[:] = self.scores[:] = [0] * len(self.costs)
        self.commit([*rated, self._rate_whole(self.plan(), inf)] if self.has_whole else rated)
        self.reprice()

    def reprice(self) -> None:
        """Bring the scores in line with prices that have changed, and undo any drift in the sum."""
        for number, faults in self.faults.items():
            self.scores[number] = self.costs[number] + self.penalty(number, faults)
        cost = sum(self.costs)
        self.cost = cost if type(cost) is int else fsum(self.costs)

    def score(self) -> float:
        """The cost of the current plan, plus the price of all that it breaks."""
        return fsum(self.scores)

    def bound_memory(self) -> None:
        """Forget all verdicts once they could fill the memory allowed. Those that matter soon come back."""
        if self.work[0] - self._forgot_at > self._capacity:
            self._forgot_at = self.work[0]
            self.forget()

    def forget(self) -> None:
        """Drop all that is only remembered for speed."""
        for memo in self.memos:
            memo.clear()

    def a_broken_piece(self) -> int:
        """The number of a broken piece, at random. There must be one."""
        pick = int(self.random() * len(self.faults))
        return next(islice(self.faults, pick, None))

    def _rate_whole(self, plan: Any, room: float) -> Rated:
        cost, faults = self.judges[WHOLE](None, plan, room)
        return TOO_DEAR if cost is None else (cost + self.penalty(WHOLE, faults), WHOLE, cost, faults)
