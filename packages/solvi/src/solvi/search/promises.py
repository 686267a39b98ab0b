"""The audit: looking below the nodes that were cut for a candidate that should not be there."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from random import Random
from typing import Any

from ..wording import show
from .explore import Explorer, OutOfAsks
from .judge import AcceptedYetCut, Refusal
from .kept import is_usable
from .limits import Limits, Stop
from .spaces import Tree
from .tally import BOUND, KEY, Broken, Cut, Tally
from .walk import Judging
from .watch import broken_bound, sample


def audit(judging: Judging, tree: Tree, tally: Tally, limits: Limits) -> Stop | None:
    """Check the promises behind `tally.cuts`. Returns what stopped it, unless that was its own allowance."""
    allowance = judging.problem.audit
    explorer = Explorer(tree, limits.with_asks(math.inf if allowance is True else allowance - tally.audited))
    auditor = _Auditor(judging, tree, tally, explorer)
    cuts = (
        sorted(tally.cuts, key=lambda cut: cut.spot.path)
        if allowance is True
        else sample(tally.cuts, allowance)
    )
    turns = deque((cut, auditor.probe(cut, None if allowance is True else Random(0))) for cut in cuts)
    try:
        while turns:
            cut, probe = turns[0]
            if cut.promise in tally.broken or next(probe, None) is None:
                turns.popleft()
            elif allowance is not True:  # a sample is spread over all the cuts
                turns.rotate(-1)
    except OutOfAsks:
        pass
    tally.audited += explorer.asked
    stop = None if explorer.limits.stop is Stop.BUDGET else explorer.limits.stop
    tally.cuts = [cut for cut, _ in turns] if stop else []
    return stop


class _Auditor:
    def __init__(self, judging: Judging, tree: Tree, tally: Tally, explorer: Explorer) -> None:
        self.judging, self.tree, self.tally, self.explorer = judging, tree, tally, explorer
        self.values_below: dict[tuple[int, ...], tuple[list[Any], Iterator[Any]]] = {}

    def probe(self, cut: Cut, rng: Random | None) -> Iterator[bool]:
        """Ask one more candidate below the cut each time this is advanced."""
        node = cut.spot.node
        bound = self.tree.bound(node) if cut.promise == BOUND and self.tree.bound else None
        for candidate in self.explorer.candidates(self.tree.children(node), rng=rng):
            value = self.value_of(candidate)
            if type(value) is not Refusal and (broken := self.disproof(cut, bound, candidate, value)):
                self.tally.broken[cut.promise] = broken
            yield True

    def value_of(self, candidate: Any) -> Any:
        self.explorer.spend()
        outcome = self.judging.complete(candidate)
        return outcome.value if type(outcome) is AcceptedYetCut else outcome

    def disproof(self, cut: Cut, bound: Any, candidate: Any, value: Any) -> Broken | None:
        """What an accepted candidate below a cut shows about the promise."""
        node, kept = cut.spot.node, self.tally.kept
        if cut.twin is not None:
            if not kept.admits(value, cut.order) or self.twin_reaches(cut, value):
                return None
            what = "an accepted candidate" if value is None else f"one of value {show(value)}"
            why = f"{show(node)} has the key of {show(cut.twin.node)}, but only it has {what} below it"
            return Broken(KEY, node, candidate, f"{why}: {show(candidate)}")
        if is_usable(bound):
            return (
                broken_bound(node, bound, candidate, value)
                if kept.beats and kept.beats(value, bound)
                else None
            )
        if cut.promise in self.judging.judge.false_prune_checks(candidate):
            return None
        why = f"{cut.promise} is false on {show(node)}, but not on {show(candidate)} below it"
        return Broken(cut.promise, node, candidate, why)

    def twin_reaches(self, cut: Cut, value: Any) -> bool:
        """Does the node that was expanded in this one's place have a candidate of this value below it?"""
        assert cut.twin is not None
        below = self.explorer.candidates(self.tree.children(cut.twin.node))
        values, rest = self.values_below.setdefault(cut.twin.path, ([], below))
        if value in values:
            return True
        for candidate in rest:
            found = self.value_of(candidate)
            if type(found) is not Refusal and found not in values:
                values.append(found)
                if found == value:
                    return True
        return False
