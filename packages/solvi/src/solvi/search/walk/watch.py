"""What a tree walk does at each node only when asked to: keys, best-first order, and notes for an audit."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from tracecore import digest

from ...support.wording import show
from ..kept import Compare, Order, is_usable
from ..problem import Problem
from ..spaces import Dive, Path, Spot, Tree, peek, snapshot
from ..tally import BOUND, KEY, Broken, Cut, Tally
from .frontier import Frontier

Ceiling = tuple[Any, Spot] | None  # the tightest bound above a node, and whose it is
Place = Callable[[], Path]  # a path costs as much as it is long, so it is built only on demand
_UNSEEN: Any = object()


def needs_watch(problem: Problem, tree: Tree) -> bool:
    """Has the caller asked for anything that a Watch does?"""
    return bool(tree.key or problem.audit or problem.strategy == "best")


def sample(cuts: list[Cut], size: int) -> list[Cut]:
    """A seeded choice that does not depend on the order in which the cuts were made."""
    return heapq.nsmallest(size, cuts, key=lambda cut: (hash(cut.spot.path) % 1_000_003, cut.spot.path))


class Watch:
    """Decides whether a node that passed its prune checks is expanded now, later or never."""

    def __init__(self, problem: Problem, tree: Tree, tally: Tally, frontier: Frontier) -> None:
        self.tree, self.tally, self.frontier = tree, tally, frontier
        self.audit, self.best_first = problem.audit, problem.strategy == "best"
        self.ceilings: list[Ceiling] = []  # by depth in the current dive

    def begin(self, dive: Dive, ancestors: list[Any]) -> None:
        """Start on a dive whose first node lies below `ancestors`."""
        if self.audit:
            self.ceilings = [dive.ceiling and (self.bound_of(dive.ceiling.node), dive.ceiling)]
            for depth, node in enumerate(ancestors):
                place = partial(tuple, islice(dive.path, dive.floor + depth))
                self.lower_ceiling(depth, self.bound_of(node), node, place)

    def bound_of(self, node: Any) -> Any:
        """The node's bound, or None if it has none that can cut."""
        bound = self.tree.bound(node) if self.tree.bound else None
        return bound if is_usable(bound) else None

    def ceiling_at(self, depth: int) -> Spot | None:
        """The node with the tightest bound above a node at this depth."""
        ceiling = self.ceilings[depth] if self.audit else None
        return ceiling and ceiling[1]

    def expands(self, node: Any, depth: int, place: Place, order: Order) -> bool:
        """Should the walk go on to the node's children now?"""
        tree, tally = self.tree, self.tally
        if tree.key is not None:
            key = tree.key(node)
            try:
                twin = tally.seen.get(key, _UNSEEN)
            except TypeError as error:
                raise TypeError(f"a Tree's key must be hashable, such as a tuple, not {show(key)}") from error
            if twin is _UNSEEN and tally.seen_before:
                twin = tally.seen_before.get(digest(key), _UNSEEN)
            if twin is not _UNSEEN:
                tally.pruned[KEY] += 1
                if self.audit and twin.node != node:  # an equal node has the same subtree for certain
                    self.note_cut(KEY, node, place, order, twin)
                return False
        bound = self.bound_of(node) if self.audit or self.best_first or tally.kept.worst else None
        if bound is not None and not tally.kept.admits(bound, order):
            tally.pruned[BOUND] += 1
            self.note_cut(BOUND, node, place, order)
            return False
        if tree.key is not None:
            tally.seen[key] = Spot(place(), snapshot(node)) if self.audit else None
        if self.best_first:
            path = place()
            self.frontier.push(
                Dive((*path, 0), len(path), snapshot(node), bound, True, self.ceiling_at(depth))
            )
            return False
        if self.audit:
            self.lower_ceiling(depth, bound, node, place)
        return True

    def is_still_worth(self, dive: Dive) -> bool:
        """Can a node that was set aside still beat what has been found since?"""
        order = (dive.path[:-1], 0)
        if dive.bound is None or self.tally.kept.admits(dive.bound, order):
            return True
        self.tally.pruned[BOUND] += 1
        self.note_cut(BOUND, dive.top, lambda: order[0], order)
        return False

    def lower_ceiling(self, depth: int, bound: Any, node: Any, place: Place) -> None:
        """Enter a node: its bound is a ceiling for all below it."""
        ceiling, beats = self.ceilings[depth], self.tally.kept.beats
        if bound is not None and beats and (ceiling is None or beats(ceiling[0], bound)):
            ceiling = bound, Spot(place(), snapshot(node))
        self.ceilings[depth + 1 :] = [ceiling]

    def note_accepted(self, node: Any, value: Any, depth: int) -> None:
        """Hold an accepted candidate against the bounds above it."""
        ceiling, beats = self.ceilings[depth] if self.audit else None, self.tally.kept.beats
        if ceiling and beats and exceeds(value, ceiling[0], beats) and BOUND not in self.tally.broken:
            self.tally.broken[BOUND] = broken_bound(ceiling[1].node, ceiling[0], snapshot(node), value)

    def note_cut(self, promise: str, node: Any, place: Place, order: Order, twin: Spot | None = None) -> None:
        """Remember a cut for the audit, if there is anything below it."""
        if self.audit and peek(self.tree.children(node := snapshot(node))) is not None:
            cuts = self.tally.cuts
            cuts.append(Cut(promise, Spot(place(), node), order, twin))
            if self.audit is not True and len(cuts) > 2 * self.audit:
                cuts[:] = sample(cuts, self.audit)


def exceeds(value: Any, bound: Any, beats: Compare) -> bool:
    """Does a value beat a bound by more than the rounding of floats?"""
    floats = isinstance(value, float) or isinstance(bound, float)
    return bool(beats(value, bound)) and not (floats and math.isclose(value, bound, rel_tol=1e-12))


def broken_check(check: str, node: Any, candidate: Any) -> Broken:
    """The record of a prune check that did not stay false."""
    why = f"{check} is false on {show(node)}, but not on {show(candidate)} below it"
    return Broken(check, node, candidate, why)


def broken_bound(node: Any, bound: Any, candidate: Any, value: Any) -> Broken:
    """The record of a candidate that beats the bound of a node above it."""
    why = f"the bound of {show(node)} is {show(bound)}, but {show(candidate)} below it reaches {show(value)}"
    return Broken(BOUND, node, candidate, why)
