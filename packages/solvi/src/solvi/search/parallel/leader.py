"""Leading a parallel search: share out the frontier, and add up what comes back.

A share is short. When its turn is over, its worker returns the rest in pieces, so that the work spreads
by itself, better incumbents reach everyone soon, and little is lost with a worker.

A Tree with a key, or a beam, goes in rounds instead, since the leader must see each node before it is
expanded: the workers open the first nodes of the frontier by one level, and the leader takes in the result.
"""

from __future__ import annotations

import math
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from itertools import islice
from time import monotonic
from typing import Any

from ...support.wording import error_text
from ..evaluate.sieve import Judging
from ..kept import Entry
from ..limits import Limits, Stop
from ..spaces import Dive, Segment, Tree, Work, lasting
from ..tally import Tally
from ..walk.cuts import Cuts, sample
from ..walk.frontier import Frontier
from ..walk.walk import Walk
from .pool import Pool, Workers
from .worker import Done, Raised, Share

MIN_TURN, MAX_TURN = 0.005, 0.25  # seconds
TURN_OVER_DELAY = 50  # a turn lasts this many times as long as handing it over takes
POLL = 0.01  # seconds between looks at the clock
MAX_LOSSES = 3  # times in a row that workers are lost before the search gives up
TRIAL = 0.5  # seconds of rounds after which the leader goes on alone, if the workers have not been faster


def walk_in_parallel(
    judging: Judging,
    tally: Tally,
    limits: Limits,
    frontier: Frontier,
    workers: int | None,
    executor: Pool | None,
) -> None:
    """Walk the frontier on many workers. They leave some of it at a limit, or when they do not pay."""
    problem, before = judging.problem, tally.asked
    frontier.split_up(Walk(judging, tally, limits, Frontier()).split_up)
    team = Workers(judging, workers, executor)
    if problem.tree and (problem.tree.key or problem.options.strategy == "beam"):
        lead: _Lead = _Rounds(team, tally, limits, frontier, problem.tree)
    else:
        lead = _Lead(team, tally, limits, frontier)
    try:
        lead.run()
    finally:
        lead.close()
    if limits.stop is Stop.TIME and tally.asked == before:
        limits.restart()  # the leader does one node itself, so that resuming always gets somewhere


class _Lead:
    """Gives each worker another share as soon as it is free."""

    def __init__(self, workers: Workers, tally: Tally, limits: Limits, frontier: Frontier) -> None:
        self.workers, self.tally, self.limits, self.frontier = workers, tally, limits, frontier
        self.pending: dict[Future[Any], tuple[Share, float]] = {}
        self.asks = 1  # that fill a turn, as far as is known
        self.delay = math.inf  # the least time that handing over a share has taken
        self.losses = 0

    @property
    def turn(self) -> float:
        return min(MAX_TURN, max(MIN_TURN, TURN_OVER_DELAY * self.delay))

    def run(self) -> None:
        while self.limits.stop is None:
            self.share_out()
            if not self.pending:
                return
            self.recover(self.collect_finished())

    def collect_finished(self) -> str | None:
        """Wait a moment, and take in the shares that are over. Returns the cause if a worker was lost."""
        # `wait` never hears of a future that was cancelled before it started, so each is asked as well.
        wait(self.pending, POLL, FIRST_COMPLETED)
        causes = [self.collect(future) for future in list(self.pending) if future.done()]
        if gone := self.workers.gone():
            self.limits.stop, self.limits.detail = Stop.LOST, gone
        self.limits.interrupted(self.tally.asked)
        return next(filter(None, causes), None)

    def close(self) -> None:
        for future, (share, _) in self.pending.items():  # whatever these find is not counted
            future.cancel()
            self.put_back(share.work)
        self.workers.close(wait=not self.pending)

    def share_out(self) -> None:
        while self.frontier and (free := self.workers.size - len(self.pending)):
            spare = (
                self.limits.asks - self.tally.asked - sum(share.asks for share, _ in self.pending.values())
            )
            if spare <= 0:
                return
            asks = math.ceil(min(self.asks, spare / free))
            if work := self.take(asks, free):
                self.send(work, asks, 4 * self.turn, one_level=False)

    def send(self, work: list[Work], asks: int, seconds: float, one_level: bool) -> None:
        seconds = min(seconds, (self.limits.deadline or math.inf) - monotonic())
        worst = self.tally.kept.worst
        worst = worst and Entry(worst.value, worst.order, None, worst.beats)
        share = Share(work, asks, seconds, self.tally.idle, self.limits.idle, worst, one_level)
        self.pending[self.workers.submit(share)] = share, monotonic()

    def take(self, asks: int, free: int) -> list[Work]:
        """The next pieces: enough to fill a turn, but leaving some for the other idle workers."""
        work: list[Work] = []
        count = min(asks, math.ceil(len(self.frontier) / max(free, 2)))
        while len(work) < count and (piece := self.frontier.pop()) is not None:
            if self.tally.kept.is_settled(piece.path):
                continue
            if isinstance(piece, Segment):
                return self.cut(piece, asks)
            work.append(piece)
        return work

    def cut(self, segment: Segment, size: int) -> list[Work]:
        items = iter(segment.items)
        first = list(lasting(islice(items, size)))
        stop = segment.start + len(first)
        if len(first) == size and stop != segment.stop:
            self.frontier.push(Segment(stop, segment.stop, items))
        return [Segment(segment.start, stop, first)] if first else []

    def put_back(self, work: list[Work]) -> None:
        for piece in work:
            self.frontier.push(piece)

    def collect(self, future: Future[Any]) -> str | None:
        """Take in a finished share. Returns the cause if its worker was lost."""
        share, sent = self.pending.pop(future)
        try:
            result = self.workers.result(future)
        except (Exception, CancelledError) as error:
            self.limits.asks -= share.asks  # it may have made them all
            self.put_back(share.work)
            return error_text(error)
        if isinstance(result, Raised):
            raise result.error
        if result is None:
            self.put_back(share.work)
        else:
            self.add(result, monotonic() - sent)
        return None

    def add(self, done: Done, elapsed: float) -> None:
        tally, audit = self.tally, self.workers.judging.problem.options.audit
        tally.merge(done.tally)
        if audit is not True and len(tally.cuts) > 2 * audit:
            tally.cuts = sample(tally.cuts, audit)
        self.put_back(done.left)
        if done.stop is Stop.ENDLESS:
            self.limits.stop = done.stop
        self.losses = 0
        self.delay = min(self.delay, max(0.0, elapsed - done.seconds))
        if done.tally.asked and done.seconds:
            self.asks = max(1, min(2 * self.asks, int(self.turn * done.tally.asked / done.seconds)))

    def recover(self, cause: str | None) -> None:
        """After a loss, let the other shares finish, and start afresh or give up."""
        if cause is None:
            return
        while self.pending and self.limits.stop is None:
            self.collect_finished()
        self.losses += 1
        self.asks = 1
        if self.losses > MAX_LOSSES:
            self.limits.stop, self.limits.detail = Stop.LOST, cause
        elif self.limits.stop is None:
            self.workers.replace_lost()


class _Rounds(_Lead):
    """Shares out the next nodes only when every worker is back.

    Each round takes the nodes that come first, so the nodes of any one depth are met in the same order as by
    a single worker. The same nodes then stand for their keys, and none is expanded in vain.
    """

    def __init__(
        self, workers: Workers, tally: Tally, limits: Limits, frontier: Frontier, tree: Tree
    ) -> None:
        super().__init__(workers, tally, limits, frontier)
        self.cuts = Cuts(workers.judging.problem, tree, tally)
        self.opened: list[Dive] = []
        self.nodes = 1  # that fill one worker's turn, as far as is known
        self.shares: list[list[Work]] = []  # of the last round
        self.began = self.busy = 0.0  # when that round began, and how long its workers took in all
        self.spent = self.saved = 0.0  # over the rounds in which each worker had a share

    def share_out(self) -> None:
        if self.pending:
            return
        self.take_in()
        spare = self.limits.asks - self.tally.asked
        if spare <= 0 or not self.pays():
            return
        self.began, self.busy, count = monotonic(), 0.0, int(min(self.workers.size, spare))
        work = self.next_nodes(count * self.nodes)
        self.shares = [work[start::count] for start in range(min(count, len(work)))]
        for share in self.shares:
            # A lost worker's allowance counts as spent, so it is generous but not the whole budget.
            self.send(share, int(min(spare // count, 100 * len(share))), 4 * MAX_TURN, one_level=True)

    def next_nodes(self, count: int) -> list[Work]:
        work: list[Work] = []
        while len(work) < count and (self.frontier.ready or not work):
            piece = self.frontier.pop()
            if not isinstance(piece, Dive):
                break
            if self.tally.kept.is_settled(piece.path):
                continue
            if not piece.waiting or self.cuts.is_still_worth(piece):
                work.append(piece)
            elif self.limits.polls and self.limits.interrupted(self.tally.asked):
                break  # millions of waiting nodes may be cut in a row
        return work

    def pays(self) -> bool:
        """Learn from the last round. Nodes that take less time than sending them are better done here."""
        if self.busy:
            each = self.busy / sum(map(len, self.shares))
            self.nodes = max(1, min(2 * self.nodes, int(self.turn / each)))
        if self.busy and len(self.shares) == self.workers.size > 1 and self.nodes > 1:
            took = monotonic() - self.began
            self.spent, self.saved = self.spent + min(took, MAX_TURN), self.saved + self.busy - took
        return self.spent < TRIAL or self.saved > 0

    def add(self, done: Done, elapsed: float) -> None:
        super().add(done, elapsed)
        self.opened += done.opened
        self.busy += done.seconds

    def take_in(self) -> None:
        opened, self.opened = sorted(self.opened, key=lambda dive: dive.path), []
        self.put_back([dive for dive in opened if self.cuts.admits(dive)])

    def close(self) -> None:
        self.take_in()
        super().close()
