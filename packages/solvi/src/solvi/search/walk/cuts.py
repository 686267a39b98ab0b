"""Ruling out a subtree by its key or its bound, and noting each cut for the audit."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable
from typing import Any

from ..kept import Order, is_usable
from ..keys import Twin
from ..problem import Problem
from ..spaces import Dive, Path, Spot, Tree, peek, snapshot
from ..tally import BOUND, KEY, Cut, Tally

Place = Callable[[], Path]  # a path costs as much as it is long, so it is built only on demand
_ANY_NODE = Twin()  # all that a plain key needs to remember


def sample(cuts: list[Cut], size: int) -> list[Cut]:
    """A seeded choice that does not depend on the order in which the cuts were made."""
    return heapq.nsmallest(size, cuts, key=lambda cut: (hash(cut.spot.path) % 1_000_003, cut.spot.path))


class Cuts:
    """Decides whether a node that passed its prune checks is worth expanding."""

    def __init__(self, problem: Problem, tree: Tree, tally: Tally) -> None:
        self.tree, self.tally, self.audit = tree, tally, problem.options.audit
        # Depth-first, the earlier of two equal nodes stands for their key, even if workers meet it later.
        self.earlier_wins = problem.options.strategy == "depth"

    def bound_of(self, node: Any) -> Any:
        """The node's bound, or None if it has none that can cut."""
        bound = self.tree.bound(node) if self.tree.bound else None
        return bound if type(bound) is int or is_usable(bound) else None

    def expands(self, node: Any, place: Place, order: Order) -> bool:
        """Should a depth-first walk go on to the node's children?"""
        tree = self.tree
        if tree.key is not None:
            key, cost = tree.key(node), tree.cost_of(node)
            if self.by_key(key, cost, node, place, order):
                return False
        if tree.bound and self.tally.kept.worst and self.by_bound(self.bound_of(node), node, place, order):
            return False
        if tree.key is not None:
            self.claim(key, cost, node, place() if self.audit else None)
        return True

    def by_key(self, key: Hashable, cost: Any, node: Any, place: Place, order: Order) -> bool:
        """Cut the node if another of its key is as good."""
        twin = self.tally.keys.twin(key)
        if twin is None or (cost is not None and cost < twin.cost):
            return False
        if self.earlier_wins and twin.path and cost == twin.cost and place() < twin.path:
            return False
        self._cut_for(twin, node, place, order)
        return True

    def by_bound(self, bound: Any, node: Any, place: Place, order: Order) -> bool:
        """Cut the node if no candidate within its bound could be kept."""
        if bound is None or self.tally.kept.admits(bound, order):
            return False
        self.tally.pruned[BOUND] += 1
        self.note(BOUND, node, place, order)
        return True

    def claim(self, key: Hashable, cost: Any, node: Any, path: Path | None) -> None:
        """Let a node stand for its key."""
        if self.audit:
            twin = Twin(cost, path, snapshot(node))
        else:
            path = path if self.earlier_wins else None
            twin = _ANY_NODE if cost is None and path is None else Twin(cost, path)
        self.tally.keys.twins[key] = twin

    def admits(self, opened: Dive) -> bool:
        """Check the key of a node that a worker has opened, since only the leader knows every key."""
        if self.tree.key is not None:
            path = opened.path[:-1]
            if self.by_key(opened.key, opened.cost, opened.top, lambda: path, (path, 0)):
                return False
            self.claim(opened.key, opened.cost, opened.top, path)
        return True

    def is_still_worth(self, waiting: Dive) -> bool:
        """Is a node that was set aside still needed, after what has been found since?"""
        path = waiting.path[:-1]
        if self.tree.dominance is not None:
            twin = self.tally.keys.twin(waiting.key)
            if twin is not None and twin.cost < waiting.cost:
                self._cut_for(twin, waiting.top, lambda: path, (path, 0))
                return False
        return not self.by_bound(waiting.bound, waiting.top, lambda: path, (path, 0))

    def note(self, promise: str, node: Any, place: Place, order: Order, twin: Spot | None = None) -> None:
        """Remember a cut for the audit, if there is anything below it."""
        if self.audit and peek(self.tree.children(node := snapshot(node))) is not None:
            cuts = self.tally.cuts
            cuts.append(Cut(promise, Spot(place(), node), order, twin))
            if self.audit is not True and len(cuts) > 2 * self.audit:
                cuts[:] = sample(cuts, self.audit)

    def _cut_for(self, twin: Twin, node: Any, place: Place, order: Order) -> None:
        self.tally.pruned[KEY] += 1
        if self.audit and twin.path and twin.node != node:  # an equal node has the same subtree for certain
            self.note(KEY, node, place, order, Spot(twin.path, twin.node))
