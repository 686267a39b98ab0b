"""How far off a piece is, when its check only says False.

If all failures counted alike, a broken piece could drift, or take on every awkward item, until no single move
could mend it. So it counts as further off, the less it resembles pieces that have passed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence, Sized
from operator import ne

SLOPE = 0.25


class Sizes:
    """For routes and groups: the least and the greatest size that seem to pass each such check."""

    def __init__(self) -> None:
        self.ranges: dict[int, tuple[int, int]] = {}
        self._seen: set[int] = set()  # checks whose range is more than a guess

    def distance(self, check: int, label: Hashable, piece: Sized) -> float:
        """1 for a piece of a size that has passed, and 1 more for each member beyond that."""
        least, most = self.ranges.setdefault(check, (1, 1))
        return 1 + max(0, least - len(piece), len(piece) - most)

    def learn(self, passing: Callable[[int], list[int]], largest: int) -> bool:
        """Take in the sizes of the pieces that now pass each check. Has any distance changed?"""
        before = dict(self.ranges)
        for check, (least, most) in before.items():
            if sizes := passing(check):
                sizes += [least, most] if check in self._seen else []
                self.ranges[check] = min(sizes), max(sizes)
                self._seen.add(check)
            elif check not in self._seen:  # nothing has passed yet, so try the other direction
                self.ranges[check] = (largest, largest) if most == 1 else (1, 1)
        return before != self.ranges


class Witnesses:
    """For a Grid's rows: a line that passes, for each such check and each row that has failed it."""

    def __init__(self) -> None:
        self.lines: dict[tuple[int, Hashable], Sequence[Hashable]] = {}

    def distance(self, check: int, label: Hashable, line: Sequence[Hashable]) -> float:
        """1, and a share of that for each cell that differs from the witness."""
        return 1 + SLOPE * sum(map(ne, line, self.lines.setdefault((check, label), ())))
