"""The pieces of a space that wait to be walked, in the order to take them."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from typing import Any

from ..kept import Compare
from ..spaces import Dive, Work


class _Promising:
    """Orders bounds with the best first."""

    __slots__ = ("bound", "beats")

    def __init__(self, bound: Any, beats: Compare) -> None:
        self.bound, self.beats = bound, beats

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Promising) and bool(self.bound == other.bound)

    def __lt__(self, other: _Promising) -> bool:
        return bool(self.beats(self.bound, other.bound))


class Frontier:
    """A queue in the space's own order. A dive that waits with a known bound goes by that bound instead."""

    def __init__(self, work: Iterable[Work], beats: Compare | None) -> None:
        self._heap: list[tuple[int, _Promising | None, tuple[int, ...], Work]] = []
        self._beats = beats
        for piece in work:
            self.push(piece)

    def __len__(self) -> int:
        return len(self._heap)

    def push(self, piece: Work) -> None:
        """Queue a piece. No two pieces start at the same place."""
        if not (isinstance(piece, Dive) and piece.waiting):
            heapq.heappush(self._heap, (0, None, piece.path, piece))
        elif piece.bound is None or self._beats is None:
            heapq.heappush(self._heap, (1, None, piece.path, piece))
        else:
            heapq.heappush(self._heap, (2, _Promising(piece.bound, self._beats), piece.path, piece))

    def pop(self) -> Work:
        """Take the next piece."""
        return heapq.heappop(self._heap)[-1]

    def pieces(self) -> list[Work]:
        """All that waits, in no particular order."""
        return [entry[-1] for entry in self._heap]
