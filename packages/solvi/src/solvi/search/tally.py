"""What a search has found and counted so far. Tallies of separate stretches add up."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .kept import Kept, Order
from .keys import Keys
from .outcomes import MAX_REFUSALS, Refusal, lumped
from .spaces import ROOT, Spot

BOUND, KEY = "bound", "key"  # in `pruned` and `broken`, beside the names of checks


class Broken(NamedTuple):
    """A promise that does not hold: a prune check's name, "bound" or "key". `candidate` lies below `node`."""

    promise: str
    node: Any
    candidate: Any
    why: str


class Nearest(NamedTuple):
    """A candidate that fails the fewest hard checks, with those checks and their reasons."""

    candidate: Any
    failed: list[str]
    reasons: list[str]


class Cut(NamedTuple):
    """A node that was not expanded because of a promise. For a key, `twin` is the node that was."""

    promise: str
    spot: Spot
    order: Order
    twin: Spot | None = None
    done: int = 0  # candidates below it that an audit has asked


@dataclass
class Tally:
    """The counts and finds of a walk."""

    kept: Kept
    asked: int = 0
    accepted: int = 0
    idle: int = 0  # nodes passed since the last ask
    rejected: Counter[str] = field(default_factory=Counter)
    pruned: Counter[str] = field(default_factory=Counter)
    undecided: int = 0
    cause: str | None = None
    unpruned: int = 0  # partial nodes on which a prune check failed to give an answer
    unpruned_cause: str | None = None
    deepest: int = 0  # the depth of the deepest candidate
    keys: Keys = field(default_factory=Keys)
    beam_width: int = 1
    beam_level: int = len(ROOT)  # how long the paths are that the beam is visiting
    # For audit.
    cuts: list[Cut] = field(default_factory=list)
    broken: dict[str, Broken] = field(default_factory=dict)
    audited: int = 0
    audit_gaps: int = 0
    # For explain: each set of hard checks that some candidate failed.
    failures: set[frozenset[str]] = field(default_factory=set)
    nearest: tuple[Order, Nearest] | None = None

    def count(self, refusals: dict[Refusal, int]) -> None:
        """Add up how often each refusal was given."""
        for refusal, times in refusals.items():
            if refusal.rejected is not None:
                self._reject(refusal.rejected, times)
            if refusal.pruned is not None:
                self.pruned[refusal.pruned] += times
            if refusal.cause is not None and refusal.rejected is None:
                self.unpruned += times
                self.unpruned_cause = self.unpruned_cause or refusal.cause
            elif refusal.cause is not None:
                self.undecided += times
                self.cause = self.cause or refusal.cause

    def note_broken(self, broken: Broken | None) -> None:
        """Keep the first evidence against each promise."""
        if broken is not None:
            self.broken.setdefault(broken.promise, broken)

    def is_nearest(self, failed: int, order: Order) -> bool:
        """Would a candidate at this place, failing so many checks, be the nearest?"""
        return self.nearest is None or (failed, order) < (len(self.nearest[1].failed), self.nearest[0])

    def merge(self, other: Tally) -> None:
        """Add what a worker found."""
        self.idle = other.idle if other.asked else max(self.idle, other.idle)
        self.asked += other.asked
        self.accepted += other.accepted
        for reason, times in other.rejected.items():
            self._reject(reason, times)
        self.pruned.update(other.pruned)
        self.undecided += other.undecided
        self.cause = self.cause or other.cause
        self.unpruned += other.unpruned
        self.unpruned_cause = self.unpruned_cause or other.unpruned_cause
        self.deepest = max(self.deepest, other.deepest)
        for entry in other.kept.entries:
            self.kept.add(entry.value, entry.order, entry.candidate, entry.depth)
        self.cuts += other.cuts
        self.broken = {**other.broken, **self.broken}
        self.failures |= other.failures
        if other.nearest and self.is_nearest(len(other.nearest[1].failed), other.nearest[0]):
            self.nearest = other.nearest

    def _reject(self, reason: str, times: int) -> None:
        has_room = len(self.rejected) < MAX_REFUSALS or reason in self.rejected
        self.rejected[reason if has_room else lumped(reason)] += times
