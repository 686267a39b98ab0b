"""Opening one level of a tree: judging a node's children, and setting aside those that are worth expanding.

Best-first search, beams, and workers that share a Tree with a key all go this way.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ..limits import Limits
from ..outcomes import PARTIAL, STOPPED, Outcome
from ..spaces import Ceiling, Dive, Path, peek, snapshot
from ..tally import BOUND
from .ceilings import broken_bound, exceeds
from .cuts import Cuts
from .depth import frames_at
from .finds import Finds


class Opener:
    """Opens pieces of a tree, and passes each node that is to be expanded later to `set_aside`."""

    def __init__(self, finds: Finds, cuts: Cuts, set_aside: Callable[[Dive], None]) -> None:
        self.finds, self.cuts, self.set_aside = finds, cuts, set_aside
        self.tree, self.tally = cuts.tree, finds.tally
        self.is_beam = finds.problem.options.strategy == "beam"

    def open(self, dive: Dive, limits: Limits) -> Dive | None:
        """Visit the children of the dive's top, or the top itself. Returns the rest if a limit is reached."""
        finds, frames = self.finds, frames_at(self.tree, dive)[-1:]
        parent, ceiling = dive.path[:-1], dive.ceiling
        if len(dive.path) > dive.floor and not self._is_tighter(ceiling, dive.bound):
            ceiling = None if dive.bound is None else Ceiling(dive.bound, parent, dive.top)
        with closing(finds.judging.tree_sieve(frames, finds, limits)) as sieve:
            for index, node, outcome, below in sieve:
                path = (*parent, index)
                if outcome is STOPPED:
                    return dive._replace(path=path, waiting=False)
                if outcome is PARTIAL:
                    self._consider(node, path, ceiling)
                    continue
                goes_below = self._goes_below(node, outcome, path, ceiling)
                if self.tally.kept.is_settled(path):
                    break
                if goes_below and (self.tree.complete or below is not None):
                    self._consider(
                        node, path, ceiling, may_be_leaf=self.is_beam and self.tree.complete is not None
                    )
        return None

    def _goes_below(self, node: Any, outcome: Outcome, path: Path, ceiling: Ceiling | None) -> bool:
        """Take in a node's outcome, and say whether its children may be visited."""
        tally, order, depth = self.tally, (path, 0), len(path) - 1
        accepted, value, cut = self.finds.count(outcome)
        tally.deepest = max(tally.deepest, depth)
        if accepted:
            beats = tally.kept.beats
            if ceiling and beats and BOUND not in tally.broken and exceeds(value, ceiling.bound, beats):
                tally.note_broken(broken_bound(ceiling.node, ceiling.bound, snapshot(node), value))
            if tally.kept.admits(value, order):
                self.finds.keep(node, value, order, depth)
        if cut:
            self.cuts.note(cut, node, lambda: path, order)
        return not cut

    def _consider(self, node: Any, path: Path, ceiling: Ceiling | None, may_be_leaf: bool = False) -> None:
        """Set a node aside, unless its key or its bound rules it out."""
        tree, cuts, order = self.tree, self.cuts, (path, 0)
        key = cost = None
        if tree.key is not None:
            key, cost = tree.key(node), tree.cost_of(node)
            if cuts.by_key(key, cost, node, lambda: path, order):
                return
        bound = cuts.bound_of(node)
        if self.tally.kept.worst and cuts.by_bound(bound, node, lambda: path, order):
            return
        if may_be_leaf and peek(tree.children(node)) is None:  # it would take a place in the beam for nothing
            return
        if tree.key is not None:
            cuts.claim(key, cost, node, path)
        ceiling = ceiling if self._is_tighter(ceiling, bound) else None
        self.set_aside(Dive((*path, 0), len(path), snapshot(node), bound, True, ceiling, key, cost))

    def _is_tighter(self, ceiling: Ceiling | None, bound: Any) -> bool:
        beats = self.tally.kept.beats
        return ceiling is not None and beats is not None and (bound is None or beats(bound, ceiling.bound))
