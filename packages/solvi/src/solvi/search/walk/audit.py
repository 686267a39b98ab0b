"""The audit: looking below the nodes that were cut for a candidate that should not be there."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from random import Random
from typing import Any

from ...support.wording import show
from ..evaluate.sieve import Judging
from ..kept import is_usable
from ..limits import Limits, Stop
from ..outcomes import AcceptedYetCut, Refusal
from ..spaces import Path, Spot, Tree
from ..tally import BOUND, KEY, Broken, Cut, Tally
from .ceilings import broken_bound, exceeds
from .cuts import sample
from .explore import Explorer, NoEnd, OutOfAsks

SAMPLE_IDLE = 10_000  # nodes that a sampling probe may pass in search of a candidate


def audit(judging: Judging, tree: Tree, tally: Tally, limits: Limits) -> Stop | None:
    """Check the promises behind `tally.cuts`. Returns what stopped it, unless that was its own allowance."""
    allowance = judging.problem.options.audit
    full = allowance is True
    depth = max(len(cut.spot.path) for cut in tally.cuts)
    asks, idle = (math.inf, limits.idle) if full else (allowance - tally.audited, SAMPLE_IDLE)
    explorer = Explorer(tree, limits.with_asks(asks), depth, idle)
    auditor = _Auditor(judging, tree, tally, explorer)
    # Keys go last: what they seem to have lost may turn out to lie below another cut.
    in_order = sorted(tally.cuts, key=lambda cut: (cut.twin is not None, cut.spot.path))
    cuts = in_order if full else sample(tally.cuts, allowance)
    turns = deque((cut, auditor.probe(cut, None if full else Random(0))) for cut in cuts)
    while turns and explorer.limits.stop is None:
        cut, probe = turns[0]
        try:
            more = cut.promise not in tally.broken and next(probe, False)
        except OutOfAsks:
            break
        except NoEnd:
            more, tally.audit_gaps = False, tally.audit_gaps + 1
        if not more:
            turns.popleft()
            continue
        turns[0] = cut._replace(done=cut.done + 1), probe
        if not full:  # a sample is spread over all the cuts
            turns.rotate(-1)
    tally.audited += explorer.asked
    stop = None if explorer.limits.stop is Stop.BUDGET else explorer.limits.stop
    tally.cuts = [cut for cut, _ in turns] if stop else []
    return stop


class _Auditor:
    def __init__(self, judging: Judging, tree: Tree, tally: Tally, explorer: Explorer) -> None:
        self.judging, self.tree, self.tally, self.explorer = judging, tree, tally, explorer
        self.below_twins: dict[Path, tuple[list[Any], Iterator[tuple[Any, Any]]]] = {}
        self.not_lost_to_keys = [entry.value for entry in tally.kept.entries]

    def probe(self, cut: Cut, rng: Random | None) -> Iterator[bool]:
        """Ask one more candidate below the cut each time this is advanced."""
        node = cut.spot.node
        bound = self.tree.bound(node) if cut.promise == BOUND and self.tree.bound else None
        for candidate, _ in self.explorer.candidates(self.tree.children(node), rng=rng, skip=cut.done):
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
        matters, known = kept.admits(value, cut.order), self.not_lost_to_keys
        if cut.twin is not None:
            # The twin may reach a value only through the very node that was cut.
            if not matters or (
                (self.is_matched(value, known) or self.tally.broken) and self.reaches(cut.twin, value)
            ):
                return None
            why = f"{show(node)} has the key of {show(cut.twin.node)}, which loses {show(candidate)} below it"
            return Broken(KEY, node, candidate, why if value is None else f"{why}, of value {show(value)}")
        if matters and self.tree.key and value not in known:
            known.append(value)
        if is_usable(bound):
            beaten = kept.beats and exceeds(value, bound, kept.beats)
            return broken_bound(node, bound, candidate, value) if beaten else None
        still_false = cut.promise in self.judging.judge.false_prune_checks(candidate)
        return None if still_false else broken_check(cut.promise, node, candidate)

    def is_matched(self, value: Any, others: list[Any]) -> bool:
        """Is this value among the others? Under dominance, a better one will do too."""
        beats = self.tally.kept.beats if self.tree.dominance else None
        return any(other == value or (beats and not exceeds(value, other, beats)) for other in others)

    def reaches(self, twin: Spot, value: Any) -> bool:
        """Does the node that was expanded in another's place have a match for this value below it?"""
        below = self.explorer.candidates(self.tree.children(twin.node))
        values, rest = self.below_twins.setdefault(twin.path, ([], below))
        if self.is_matched(value, values):
            return True
        for candidate, _ in rest:
            found = self.value_of(candidate)
            if type(found) is not Refusal and found not in values:
                values.append(found)
                if self.is_matched(value, [found]):
                    return True
        return False


def broken_check(check: str, node: Any, candidate: Any) -> Broken:
    """The record of a prune check that did not stay false."""
    why = f"{check} is false on {show(node)}, but not on {show(candidate)} below it"
    return Broken(check, node, candidate, why)
