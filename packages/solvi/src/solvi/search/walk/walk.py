"""Walking the pieces of a space, one after another, until they are done or a limit is reached."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from itertools import chain

from ..evaluate.sieve import Judging
from ..limits import Limits
from ..outcomes import STOPPED
from ..problem import Problem
from ..spaces import Dive, Segment, Work
from ..tally import Tally
from .beam import Beam
from .breadth import Opener
from .cuts import Cuts
from .depth import Descent
from .finds import Finds
from .frontier import BestFirst, Frontier


def new_frontier(problem: Problem, tally: Tally, work: Iterable[Work]) -> Frontier:
    """These pieces, in the kind of queue that the search's strategy needs."""
    frontier = Frontier()
    if problem.options.strategy == "best":
        frontier = BestFirst(problem.options.maximize)
    elif problem.options.strategy == "beam" and problem.tree:
        frontier = Beam(problem, problem.tree, tally)
    for piece in work:
        frontier.push(piece)
    return frontier


class Walk:
    """Walks the pieces in a frontier into a tally. What is not done stays in the frontier."""

    def __init__(
        self,
        judging: Judging,
        tally: Tally,
        limits: Limits,
        frontier: Frontier,
        *,
        split: bool = False,
        opened: list[Dive] | None = None,
    ) -> None:
        """The last two are for workers.

        With `split`, what is left of a dive is queued as separate subtrees, to be shared out. With `opened`,
        each piece is opened by one level only, and the nodes found there go into that list.
        """
        self.tally, self.limits, self.frontier, self.split = tally, limits, frontier, split
        self.finds, problem = Finds(judging, tally), judging.problem
        self.cuts = Cuts(problem, problem.tree, tally) if problem.tree else None
        self.opener = None
        if self.cuts and (opened is not None or problem.options.strategy != "depth"):
            self.opener = Opener(self.finds, self.cuts, frontier.push if opened is None else opened.append)

    def run(self) -> None:
        """Walk."""
        while self.limits.stop is None and (piece := self.frontier.pop()) is not None:
            self.finds.start = piece.path
            if self.tally.kept.is_settled(piece.path):
                continue
            if isinstance(piece, Segment):
                self._walk_segment(piece)
            else:
                self._walk_dive(piece)
        self.finds.close()

    def split_up(self, piece: Work) -> Iterable[Work]:
        """A piece in a form that another process can walk, whatever order its `children` come in there."""
        if self.cuts is None or isinstance(piece, Segment) or piece.waiting:
            return [piece]
        return Descent(self.finds, self.cuts, piece).singles()

    def _walk_segment(self, segment: Segment) -> None:
        tally, finds, start, items = self.tally, self.finds, segment.path, iter(segment.items)
        before = tally.asked
        with closing(finds.judging.flat_sieve(items, finds, self.limits)) as sieve:
            for candidate, outcome in sieve:
                if outcome is STOPPED:
                    reached = segment.start + tally.asked - before
                    self.frontier.push(Segment(reached, segment.stop, chain([candidate], items)))
                elif finds.count(outcome)[0] and tally.kept.admits(outcome, (start, tally.asked)):
                    finds.keep(candidate, outcome, (start, tally.asked))
                    if tally.kept.is_settled(start):
                        return

    def _walk_dive(self, dive: Dive) -> None:
        assert self.cuts is not None
        if dive.waiting and not self.cuts.is_still_worth(dive):
            # Millions of waiting nodes may be cut in a row, with no ask to look at the clock.
            if self.limits.polls:
                self.limits.interrupted(self.tally.asked)
            return
        rest: Iterable[Work] = []
        if self.opener is not None:
            if left := self.opener.open(dive, self.limits):
                rest = self.split_up(left) if self.split else [left]
        elif not (descent := Descent(self.finds, self.cuts, dive)).run(self.limits):
            rest = descent.singles() if self.split else [descent.rest()]
        for piece in rest:
            self.frontier.push(piece)
