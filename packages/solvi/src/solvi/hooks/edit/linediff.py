"""Which lines of a file are new.

difflib is quadratic on repetitive files, or with `autojunk` calls their untouched lines new.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

# About a fifth of a second. Beyond it the edit is a rewrite, and lines are paired by content alone.
MAX_STEPS = 400_000


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines both start with, and how many more both end with."""
    shorter = min(len(old), len(new))
    start = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    return start, next((i for i in range(shorter - start) if old[-1 - i] != new[-1 - i]), shorter - start)


def added_indexes(old: list[str], new: list[str]) -> list[int]:
    """The positions in `new` of the lines that a shortest diff from `old` adds."""
    start, tail = common_ends(old, new)
    middle = range(start, len(new) - tail)
    old = old[start : len(old) - tail]
    # A line that only one side has is never paired, so the search need not see it.
    shared = set(old).intersection(new[start : middle.stop])
    candidates = [index for index in middle if new[index] in shared]
    before, after = [line for line in old if line in shared], [new[index] for index in candidates]
    inserted = _myers(before, after)
    if inserted is None:
        inserted = _surplus(before, after)
    return sorted([index for index in middle if new[index] not in shared] + [candidates[i] for i in inserted])


def _myers(old: list[str], new: list[str]) -> list[int] | None:
    """Myers' O(ND) search, or None if it takes too many steps."""
    # For each diagonal: how far along `old` its best path came, and that path's insertions as a linked list.
    furthest: dict[int, tuple[int, Any]] = {1: (0, ())}
    steps = distance = 0
    while steps < MAX_STEPS:
        for diagonal in range(-distance, distance + 1, 2):
            if diagonal == -distance or (
                diagonal != distance and furthest[diagonal - 1][0] < furthest[diagonal + 1][0]
            ):
                x, path = furthest[diagonal + 1]
                path = (x - diagonal - 1, path) if distance else path
            else:
                x, path = furthest[diagonal - 1]
                x += 1
            first = x
            while x < len(old) and x - diagonal < len(new) and old[x] == new[x - diagonal]:
                x += 1
            steps += 2 + x - first
            if x >= len(old) and x - diagonal >= len(new):
                inserted = []
                while path:
                    index, path = path
                    inserted.append(index)
                return inserted
            furthest[diagonal] = (x, path)
        distance += 1
    return None


def _surplus(old: list[str], new: list[str]) -> list[int]:
    """The lines of `new` that occur more often than they did."""
    left = Counter(old)
    inserted = []
    for index, line in enumerate(new):
        left[line] -= 1
        if left[line] < 0:
            inserted.append(index)
    return inserted
