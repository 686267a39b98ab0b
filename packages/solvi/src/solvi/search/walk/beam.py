"""Widening beams: going down a tree level by level, with only the most promising nodes of each level.

The first beam is one node wide. If a beam had to drop a node, another of twice the width starts from the
root. The best candidates so far are carried over, so their values cut more and more of the tree. A beam that
drops nothing has covered the space.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..keys import Keys
from ..problem import Problem
from ..spaces import ROOT, Dive, Tree, Work
from ..tally import BOUND, Tally
from .cuts import Cuts
from .frontier import Frontier, hope

GROWTH = 2
SPARE = 4  # the next level is trimmed early when it holds this many times the width, to save memory
MIN_TRIMMED = 1000


class Beam(Frontier):
    """The pieces of the level being expanded, the nodes of the next level, and the next beam's start."""

    def __init__(self, problem: Problem, tree: Tree, tally: Tally) -> None:
        super().__init__()
        self._tree, self._tally, self._options = tree, tally, problem.options
        self._cuts = Cuts(problem, tree, tally)
        self._next: list[Dive] = []
        self._again: Dive | None = None  # the root, with a bound that covers every node that was dropped

    def __len__(self) -> int:
        return self.ready + len(self._next) + (self._again is not None)

    def __iter__(self) -> Iterator[Work]:
        yield from super().__iter__()
        yield from self._next
        yield from [self._again] if self._again else []

    @property
    def ready(self) -> int:
        """How many pieces are left of the level being expanded."""
        return len(self._in_order)

    def push(self, piece: Work) -> None:
        """Queue a piece for this level, the next level or the next beam, as its depth says."""
        assert isinstance(piece, Dive)
        tally = self._tally
        if piece.waiting and len(piece.path) > tally.beam_level:
            self._next.append(piece)
            if len(self._next) > max(MIN_TRIMMED, SPARE * tally.beam_width):
                self._trim()
        elif piece.path == ROOT and tally.beam_level > len(ROOT):
            self._again = piece
        else:
            super().push(piece)

    def pop(self) -> Work | None:
        """Take the next piece. When a level is used up, go on to the next, or to a wider beam."""
        if not self.ready:
            self._trim()
            if self._next:
                self._tally.beam_level += 1
                level, self._next = self._next, []
                for piece in level:
                    super().push(piece)
            elif self._again:
                return self._widen(self._again)
        return super().pop()

    def _trim(self) -> None:
        """Keep the best of the next level."""
        kept, width = self._tally.kept, self._tally.beam_width
        level = [n for n in self._next if not kept.is_settled(n.path) and self._cuts.is_still_worth(n)]
        if len(level) > width:
            level.sort(key=self._promise)
            dropped = [level[width], *([self._again] if self._again else [])]
            self._again = Dive(ROOT, len(ROOT), self._tree.root, min(dropped, key=self._hope).bound)
        self._next = level[:width]

    def _hope(self, node: Dive) -> tuple[Any, ...]:
        return hope(node, self._options.maximize)

    def _promise(self, node: Dive) -> tuple[Any, ...]:
        return self._hope(node), node.cost, node.path

    def _widen(self, root: Dive) -> Dive | None:
        tally, self._again = self._tally, None
        # An audit needs each cut on record, so it gets a beam that drops nothing.
        if (
            root.bound is not None
            and not self._options.audit
            and not tally.kept.admits(root.bound, (ROOT, 0))
        ):
            tally.pruned[BOUND] += 1
            return None
        tally.beam_width, tally.beam_level = tally.beam_width * GROWTH, len(ROOT)
        tally.keys, tally.cuts = Keys(), []  # they relied on subtrees that were then dropped
        return root
