"""The best candidates so far."""

from __future__ import annotations

import heapq
import operator
from collections.abc import Callable
from typing import Any

from .spaces import Path

# Where a candidate stands in the space's own order: the start of the stretch it was found in, then a
# count. Ties go by this, never by who finished first, so every way of walking keeps the same candidates.
Order = tuple[Path, int]
Compare = Callable[[Any, Any], Any]


def is_usable(value: Any) -> bool:
    """Can this objective value or bound be ranked? None and NaN cannot, nor a tuple that holds one."""
    if isinstance(value, (tuple, list)):
        return all(map(is_usable, value))
    return value is not None and bool(value == value)


class Entry:
    """A kept candidate. `a < b` means that `a` ranks worse."""

    __slots__ = ("value", "order", "candidate", "beats", "depth")

    def __init__(
        self, value: Any, order: Order, candidate: Any, beats: Compare | None, depth: int | None = None
    ) -> None:
        self.value, self.order, self.candidate, self.beats = value, order, candidate, beats
        self.depth = depth  # in a Tree

    def __lt__(self, other: Entry) -> bool:
        if self.beats is None or self.value == other.value:
            return self.order > other.order
        return bool(self.beats(other.value, self.value))


class Kept:
    """The `keep` best entries, in a heap with the worst on top.

    `maximize` is None without an objective: then earlier is better.
    """

    def __init__(self, keep: int, maximize: bool | None) -> None:
        self.keep = keep
        self.beats: Compare | None = None if maximize is None else operator.gt if maximize else operator.lt
        self.matches: Compare = operator.ge if maximize else operator.le
        self.entries: list[Entry] = []
        self.worst: Entry | None = None  # what a newcomer must outrank; None while there is room
        self._orders: set[Order] = set()  # of the entries, and of some that were pushed out

    def admits(self, value: Any, order: Order) -> bool:
        """Would a candidate of this value, at this place, be kept?"""
        worst = self.worst
        if worst is None:
            return True
        if self.beats is None or worst.value == value:
            return order < worst.order
        return bool(self.beats(value, worst.value))

    def add(self, value: Any, order: Order, candidate: Any, depth: int | None = None) -> None:
        """Keep the candidate if it ranks high enough, unless a narrower beam has found it before."""
        if self.keep > 1:
            if order in self._orders:
                return
            if len(self._orders) > 2 * self.keep:
                self._orders = {entry.order for entry in self.entries}
            self._orders.add(order)
        entry, entries = Entry(value, order, candidate, self.beats, depth), self.entries
        (heapq.heappush if len(entries) < self.keep else heapq.heappushpop)(entries, entry)
        if len(entries) == self.keep and (self.worst is None or self.worst < entries[0]):
            self.worst = entries[0]

    def bar(self, start: Path) -> tuple[Compare | None, Any]:
        """`(clears, value)`: from `start` on, only what `clears(it, value)` can be kept. None: all can."""
        if self.worst is None or self.beats is None:
            return None, None
        return (self.matches if start < self.worst.order[0] else self.beats), self.worst.value

    def is_settled(self, start: Path) -> bool:
        """Without an objective: are enough candidates kept that come before anything from `start` on?"""
        return self.beats is None and self.worst is not None and start >= self.worst.order[0]

    def ranked(self) -> list[Entry]:
        """The entries, best first."""
        return sorted(self.entries, reverse=True)
