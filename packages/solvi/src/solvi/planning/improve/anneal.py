"""Simulated annealing: make random moves, and keep a worse plan ever more seldom as the temperature falls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import nlargest
from math import exp, inf, log
from statistics import fmean
from typing import Any, NamedTuple

from .board import Board, Rated
from .prices import Prices

BATCH = 400  # work between two changes of prices and temperature; judging one piece is one unit of work
TRY = 0.5  # the work of drawing a move
PROBES = 600  # sample moves from which the temperatures are taken
STOCK = 2  # work between two copies of the best plan, as a multiple of what the last copy took
STEER = 0.03  # how far one batch may steer the temperature
GROWTH = 5  # each cycle is this many times as long as the one before


class Span(NamedTuple):
    """The effort that a search may take, in seconds or in moves. The first cycle takes `first` of it."""

    spent: Callable[[], float]
    total: float
    first: float


class Annealer:
    """Improves a board. `best` is the cheapest legal plan so far, and `nearest` the least illegal."""

    def __init__(self, board: Board[Any], budget: float = inf) -> None:
        self.board, self.budget, self.prices = board, budget, Prices(board)
        self.kinds = board.moves()
        self.best: Any = None
        self.best_cost: Any = inf
        self.nearest: Any = None
        self.moves = 0
        self.hot = self.cold = self.temperature = self.typical = 1.0
        self._distance = (inf, inf)
        self._steering, self._uphill, self._batches = 1.0, 0, 0
        self._due = self._checked = 0.0  # in moves
        self._gain = [1.0] * len(self.kinds)  # how much each kind of move has changed the score of late
        self._spent = [1.0] * len(self.kinds)  # and for how much work
        self._credit = [0.0] * len(self.kinds)
        self.take_stock()

    def run(self, span: Span) -> Iterator[None]:
        """Anneal in ever longer cycles, pausing after each few moves. It goes on until the caller stops."""
        yield from self.warm_up()
        length = span.first
        while self.kinds and self.moves < self.budget:
            begin = span.spent()
            if not self.board.charge and span.total - begin < (1 + GROWTH / 2) * length:
                length = max(span.total - begin, span.first)
            yield from self.cool(Span(span.spent, length, 0), 0.0, 1.0)
            if self.best is not None:
                self.board.load(self.best)
            yield from self.calibrate()
            if self.board.charge:  # a repair lies near the earlier plan, so many short tries serve best
                self.hot = max(self.cold, self.hot * 0.1 ** self.board.random())
                length = min(length * 1.1, span.total / 10)
            else:
                length *= GROWTH

    def cool(self, span: Span, start: float, end: float) -> Iterator[None]:
        """Spend the span on going from one stage of a cycle to another, where 0 is hot and 1 is cold."""
        begin = span.spent()
        while self.kinds and self.moves < self.budget and (done := (span.spent() - begin) / span.total) < 1:
            stage, moves, uphill = start + (end - start) * done, self.moves, self._uphill
            self.temperature = self._steering * self.hot * (self.cold / self.hot) ** stage
            yield from self.batch(stage)
            if shares := self.board.UPHILL:
                wanted = (self.moves - moves) * shares[0] * (shares[1] / shares[0]) ** stage
                step = max(-2.0, (wanted - self._uphill + uphill) / (wanted + 1))
                self._steering = min(max(self._steering * exp(STEER * step), 0.01), 10.0)
        self.take_stock()

    def warm_up(self) -> Iterator[None]:
        """Learn the checks' units and the scale of the costs, and let the board prepare."""
        if self.kinds:
            yield from self.calibrate(units=True)
            self.prices.reset(10 * self.typical)
            yield from self.board.prepare()
            self.take_stock()
            yield from self.calibrate(units=True)
            self.prices.reset(2 * self.typical)
            self.temperature = self.hot

    def offer(self, plan: Any, cost: Any) -> None:
        """Take in a legal plan that was found elsewhere."""
        if cost < self.best_cost:
            self.best, self.best_cost = plan, cost

    def troubles(self) -> list[tuple[str, Any]]:
        """The checks and labels of the pieces that have been broken longest, worst first."""
        board, checks = self.board, self.board.terms.checks
        worst = nlargest(3, board.boosts, key=board.boosts.__getitem__)
        return [
            (checks[check].part.name, board.labels[number]) for number, check in worst if check < len(checks)
        ]

    def batch(self, stage: float) -> Iterator[None]:
        """Give each kind of move its share of one batch of work, and then adapt the prices."""
        board, size = self.board, max(BATCH, self.board.size // 2)
        rates = [gain / spent for gain, spent in zip(self._gain, self._spent, strict=True)]
        mean = sum(rates) / len(rates) or 1.0
        shares = [kind.share * (0.3 + rate / mean) for kind, rate in zip(self.kinds, rates, strict=True)]
        for number, share in enumerate(shares):
            self._credit[number] += size * share / sum(shares)
            while self._credit[number] > 0 and self.moves < self.budget:
                self._credit[number] -= self._make(number, min(self._credit[number], 40))
                yield
            self._gain[number] *= 0.99
            self._spent[number] = self._spent[number] * 0.99 + 1e-9
        if self.moves >= self._due:
            self.take_stock()
        self.prices.adapt(self.temperature, stage)
        board.bound_memory()
        self._batches += 1
        if self._batches % 40 == 1:
            board.learn_slopes()
        yield

    def _make(self, number: int, allowance: float) -> float:
        """Make moves of one kind until they have done this much work. Returns the work done."""
        board, make, temperature = self.board, self.kinds[number].make, self.temperature
        random, work, faults = board.random, board.work, board.faults
        before, tries, gain, most = work[0], 0, 0.0, self.budget - self.moves
        end = before + allowance
        while work[0] + tries * TRY < end and tries < most:
            tries += 1
            # The threshold is drawn first, so that a move can be dropped as soon as it is sure to pass it.
            if (rise := make(-temperature * log(1.0 - random()))) is not None:
                gain += min(abs(rise), 3 * temperature) / temperature
                self._uphill += rise > 0
                if not faults and board.cost < self.best_cost and self.moves + tries >= self._due:
                    self.take_stock()
        self.moves += tries
        done = work[0] - before + tries * TRY
        self._gain[number] += gain
        self._spent[number] += done
        return done

    def take_stock(self) -> None:
        """Keep the current plan if it is the best, or the least illegal."""
        board, work = self.board, self.board.work[0]
        if (
            not board.faults and board.cost < self.best_cost
        ) or self.moves > self._checked + 100 * board.size:
            board.confirm()
            self._checked = self.moves
        if not board.faults:
            if type(board.cost) is float and board.cost < self.best_cost:
                board.reprice()  # or rounding alone could pass for a gain
            if board.cost < self.best_cost:
                self.best, self.best_cost = board.plan(), board.cost
                self._due = self.moves + STOCK * (board.work[0] - work + board.size // 200)
        elif self.best is None and (distance := self.prices.distance()) < self._distance:
            self.nearest, self._distance = board.plan(), distance

    def calibrate(self, units: bool = False) -> Iterator[None]:
        """Set the temperatures from what sample moves would add to the cost of the current plan."""
        board, samples = self.board, list[list[Rated]]()
        shares, end = [kind.share for kind in self.kinds], board.work[0] + 10 * PROBES
        for kind in board.rng.choices(self.kinds, shares, k=4 * PROBES):
            board.samples = samples
            kind.make(inf)
            board.samples = None
            yield
            if len(samples) >= PROBES or board.work[0] > end:
                break
        if units:
            self.prices.learn_units(samples)
        rises = [sum(cost - board.costs[number] for _, number, cost, _ in rated) for rated in samples]
        sizes = sorted(abs(rise) for rise in rises if abs(rise) > 1e-9 * abs(board.cost))
        if sizes:
            self.typical = sizes[len(sizes) // 2]
            self.hot, self.cold = board.temperatures(self.typical, fmean(sizes[: 1 + len(sizes) // 10]))
            self.cold = min(self.cold, self.hot)
        elif units:
            self.hot = self.cold = 0.3
