"""Leading a parallel search: share out the frontier, and add up what comes back.

A share is short. When its turn is over, its worker returns the rest in pieces, so that the work spreads
by itself, better incumbents reach everyone soon, and little is lost with a worker.
"""

from __future__ import annotations

import math
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from itertools import islice
from time import monotonic
from typing import Any

from ...support.wording import error_text
from ..kept import Entry
from ..limits import Limits, Stop
from ..spaces import Segment, Work, lasting
from ..tally import Tally
from ..walk.frontier import Frontier
from ..walk.walk import Judging, Walk
from ..walk.watch import sample
from .pool import Workers
from .worker import Done, Raised, Share

MIN_TURN, MAX_TURN = 0.005, 0.25  # seconds
TURN_OVER_DELAY = 50  # a turn lasts this many times as long as handing it over takes
POLL = 0.01  # seconds between looks at the clock
MAX_LOSSES = 3  # times in a row that workers are lost before the search gives up


def walk_in_parallel(
    judging: Judging, tally: Tally, limits: Limits, work: list[Work], workers: int | None, executor: Any
) -> list[Work]:
    """Walk `work` on many workers until it is done or a limit is reached, and return the rest."""
    walk, before = Walk(judging, tally, limits), tally.asked
    frontier = Frontier([part for piece in work for part in walk.shared_out(piece)], tally.kept.beats)
    lead = _Lead(Workers(judging, workers, executor), tally, limits, frontier)
    try:
        lead.run()
    finally:
        for future, (share, _) in lead.pending.items():  # whatever these find is not counted
            future.cancel()
            lead.put_back(share.work)
        lead.workers.close(wait=not lead.pending)
    if limits.stop is Stop.TIME and tally.asked == before:
        limits.restart()  # the leader does one node itself, so that resuming always gets somewhere
    return frontier.pieces()


class _Lead:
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
            done, _ = wait(self.pending, POLL if self.limits.polls else None, FIRST_COMPLETED)
            lost = [cause for future in done if (cause := self.collect(future))]
            if lost:
                self.recover(lost[0])
            self.limits.interrupted(self.tally.asked)

    def share_out(self) -> None:
        tally, limits = self.tally, self.limits
        while self.frontier and (free := self.workers.size - len(self.pending)):
            spare = limits.asks - tally.asked - sum(share.asks for share, _ in self.pending.values())
            if spare <= 0:
                return
            asks = math.ceil(min(self.asks, spare / free))
            if work := self.take(asks, free):
                seconds = min(4 * self.turn, (limits.deadline or math.inf) - monotonic())
                worst = tally.kept.worst
                worst = worst and Entry(worst.value, worst.order, None, worst.beats)
                share = Share(work, asks, seconds, tally.idle, limits.idle, worst)
                self.pending[self.workers.submit(share)] = share, monotonic()

    def take(self, asks: int, free: int) -> list[Work]:
        """The next pieces: enough to fill a turn, but leaving some for the other idle workers."""
        work: list[Work] = []
        count = min(asks, math.ceil(len(self.frontier) / max(free, 2)))
        while self.frontier and len(work) < count:
            piece = self.frontier.pop()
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
        tally, audit = self.tally, self.workers.judging.problem.audit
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

    def recover(self, cause: str) -> None:
        for future in wait(self.pending).done:
            self.collect(future)
        self.losses += 1
        self.asks = 1
        if self.losses > MAX_LOSSES:
            self.limits.stop, self.limits.detail = Stop.LOST, cause
        else:
            self.workers.replace_lost()
