"""Walking one piece of a tree depth-first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from ..limits import Limits
from ..outcomes import PARTIAL, STOPPED, Outcome
from ..spaces import Dive, Frame, Path, Tree, peek, snapshot
from ..tally import BOUND
from .ceilings import Ceilings, bound_if_any, path_of
from .cuts import Cuts
from .finds import Finds

MAX_SIBLINGS = 1_000_000  # that can be handed to other workers


class Descent:
    """One dive under way. `frames` has a frame for each level from its top down to the current node."""

    def __init__(self, finds: Finds, cuts: Cuts, dive: Dive) -> None:
        self.finds, self.cuts, self.dive = finds, cuts, dive
        self.tree, self.tally = cuts.tree, finds.tally
        self.frames = frames_at(self.tree, dive)
        self.ceilings = Ceilings(self.tree, self.tally.kept.beats, dive, self.frames)
        self.index = 0  # of the current node among its siblings
        self.clears, self.bar = self.tally.kept.bar(dive.path)
        self.settled = False  # nothing further on can be kept

    def run(self, limits: Limits) -> bool:
        """Walk until the dive is done, or until a limit is reached; then the result is False."""
        tree, frames = self.tree, self.frames
        may_cut = tree.key is not None or tree.bound is not None
        with closing(self.finds.judging.tree_sieve(frames, self.finds, limits)) as sieve:
            for self.index, node, outcome, below in sieve:
                if outcome is not PARTIAL and not self._goes_below(node, outcome):
                    if outcome is STOPPED or self.settled:
                        return self.settled
                elif not may_cut or self.cuts.expands(node, self.place, (self.dive.path, self.tally.asked)):
                    below = tree.children(node) if tree.complete else below
                    if below is not None:
                        frames.append((enumerate(below), None, self.index, node, None))
        return True

    def place(self) -> Path:
        """Where the current node is."""
        return path_of(self.dive, self.frames, self.index)

    def _goes_below(self, node: Any, outcome: Outcome) -> bool:
        """Take in a node's outcome, and say whether its children may be visited."""
        tally, start = self.tally, self.dive.path
        if outcome is STOPPED:
            put_back(self.frames, self.index, node)
            return False
        accepted, value, cut = self.finds.count(outcome)
        depth = self.dive.floor + len(self.frames) - 2
        if depth > tally.deepest:
            tally.deepest = depth
        is_kept = accepted and (self.clears is None or self.clears(value, self.bar))
        if (is_kept or (accepted and self.cuts.audit)) and BOUND not in tally.broken:
            tally.note_broken(self.ceilings.broken_by(node, value))
        if is_kept:
            self.finds.keep(node, value, (start, tally.asked), depth)
            self.clears, self.bar = tally.kept.bar(start)
            self.settled = tally.kept.is_settled(start)
        if cut and not self.settled:
            self.cuts.note(cut, node, self.place, (start, tally.asked))
        return not (cut or self.settled)

    def rest(self) -> Dive:
        """What is left of a dive that has stopped, as one piece."""
        frames, bound = self.frames, self.dive.bound
        if self.tree.bound is not None and len(frames) > 1:
            # All that is left lies below the highest node that still has children to visit.
            highest = next(frame for frame in frames[1:] if next(frame[0], None))
            bound = bound_if_any(self.tree, highest[3])
        return self.dive._replace(path=self.place(), bound=bound, waiting=False)

    def singles(self) -> Iterator[Dive]:
        """What is left, as a piece for each node. Each carries its node, so no other process need find it."""
        for level in reversed(range(len(self.frames))):
            parent, ceiling = path_of(self.dive, self.frames[: level + 1], 0)[:-1], self.ceilings.above(level)
            for count, (index, node) in enumerate(self.frames[level][0]):
                if count == MAX_SIBLINGS:
                    raise ValueError(
                        f"a node has over {MAX_SIBLINGS:,} children, too many to share among workers"
                    )
                yield Dive((*parent, index), len(parent) + 1, snapshot(node), self.dive.bound, False, ceiling)


def frames_at(tree: Tree, dive: Dive) -> list[Frame]:
    """The frames of a walk that is about to visit the dive's first node."""
    frames: list[Frame] = [(iter([(dive.path[dive.floor - 1], dive.top)]), None, 0, None, None)]
    for index in dive.path[dive.floor :]:
        found = next(frames[-1][0], None)
        if found is None:
            raise ValueError("the tree has changed: children(node) must give the same nodes each time")
        siblings = islice(enumerate(peek(tree.children(found[1])) or ()), index, None)
        frames.append((siblings, None, *found, None))
    return frames


def put_back(frames: list[Frame], index: int, node: Any) -> None:
    """Make a node the next of the last frame again."""
    frames[-1] = chain([(index, node)], frames[-1][0]), *frames[-1][1:]
