"""The pieces of a space that wait to be walked, in the order to take them."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from ..spaces import Dive, Path, Work


class Frontier:
    """A queue of pieces in the space's own order. No two pieces start at the same place."""

    def __init__(self, work: Iterable[Work] = ()) -> None:
        self._in_order: list[tuple[Path, Work]] = []
        for piece in work:
            self.push(piece)

    def __len__(self) -> int:
        return len(self._in_order)

    def __iter__(self) -> Iterator[Work]:
        """All that waits, in no particular order."""
        return (piece for _, piece in self._in_order)

    @property
    def ready(self) -> int:
        """How many pieces can be taken before the outcome of those under way is known."""
        return len(self)

    def push(self, piece: Work) -> None:
        """Queue a piece."""
        heapq.heappush(self._in_order, (piece.path, piece))

    def pop(self) -> Work | None:
        """Take the next piece, if any is left."""
        return heapq.heappop(self._in_order)[1] if self._in_order else None

    def split_up(self, split: Callable[[Work], Iterable[Work]]) -> None:
        """Replace each piece that may be under way by its parts."""
        pieces, self._in_order = self._in_order, []
        for _, piece in pieces:
            for part in split(piece):
                self.push(part)

    def bounds(self) -> list[Any]:
        """Bounds that between them cover all that waits. A piece that has none gives None."""
        return [piece.bound if isinstance(piece, Dive) else None for piece in self]


class Backlog(Protocol):
    """Waiting nodes, best bound first, that take time to fetch."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Dive]: ...

    def take(self) -> list[Dive]:
        """Give up one or more. None of those that stay has a better bound than the last."""


class BestFirst(Frontier):
    """A queue in which the nodes that wait with a bound come last, and the best bound first among them."""

    def __init__(self, maximize: bool) -> None:
        super().__init__()
        self._maximize = maximize
        # Each of `_ranked` is a rank, the fields of a Dive, and `_resumes` as it was when the node came.
        # There may be millions, and the garbage collector learns to pass over plain tuples, but not over
        # named ones; its pauses would overrun a time limit.
        self._ranked: list[tuple[Any, ...]] = []
        self._resumes = 0  # how many stopped runs this queue has come through
        self._find_again: Callable[[Dive], Dive] | None = None
        self.backlog: Backlog | None = None
        self._stand_in: Path = ()  # of the ranked node that stands for all of the backlog

    def __len__(self) -> int:
        return len(self._in_order) + len(self._ranked) + len(self.backlog or ())

    def __iter__(self) -> Iterator[Work]:
        yield from super().__iter__()
        yield from (Dive(*entry[1:-1]) for entry in self._ranked)
        yield from self.backlog or ()

    def unranked(self) -> list[Work]:
        """The pieces that do not wait with a bound."""
        return list(super().__iter__())

    def ranked(self) -> list[Dive]:
        """The other pieces, best first."""
        dives = [*(Dive(*entry[1:-1]) for entry in self._ranked), *(self.backlog or ())]
        return sorted(dives, key=lambda dive: (hope(dive, self._maximize), dive.path))

    def resumed(self, find_again: Callable[[Dive], Dive]) -> BestFirst:
        """A new queue with the ranked nodes of this one. Each goes through `find_again` at its turn."""
        queue = BestFirst(self._maximize)
        queue._ranked, queue._resumes, queue._find_again = self._ranked.copy(), self._resumes + 1, find_again
        queue._stand_in = self._stand_in
        return queue

    def draw_on(self, backlog: Backlog) -> None:
        """Queue the next of a backlog's nodes. Each further one follows when the one before is taken."""
        self.backlog, before = backlog, len(self._ranked)
        while backlog and len(self._ranked) == before:  # a node that has no bound cannot stand for others
            for dive in backlog.take():
                self.push(dive)
                self._stand_in = dive.path

    def push(self, piece: Work) -> None:
        """Queue a piece."""
        if isinstance(piece, Dive) and piece.waiting and piece.bound is not None:
            heapq.heappush(self._ranked, (rank(piece.bound, self._maximize), *piece, self._resumes))
        else:
            super().push(piece)

    def pop(self) -> Work | None:
        """Take the next piece, if any is left."""
        if self._in_order or not self._ranked:
            return super().pop()
        entry = heapq.heappop(self._ranked)
        dive = Dive(*entry[1:-1])
        if self.backlog and dive.path == self._stand_in:
            self.draw_on(self.backlog)
        return self._find_again(dive) if self._find_again and entry[-1] < self._resumes else dive

    def bounds(self) -> list[Any]:
        """Of the ranked nodes, the first has the bound that covers them all."""
        first = [Dive(*entry[1:-1]) for entry in self._ranked[:1]]
        return [piece.bound for piece in (*super().__iter__(), *first) if isinstance(piece, Dive)]


def hope(node: Dive, maximize: bool) -> tuple[Any, ...]:
    """Sorts nodes by bound. One without a bound could lead to anything, so it comes first."""
    return () if node.bound is None else (rank(node.bound, maximize),)


def rank(bound: Any, maximize: bool) -> Any:
    """A value that sorts better bounds first."""
    if not maximize:
        return bound
    return -bound if type(bound) is int or type(bound) is float else _Negated(bound)


class _Negated:
    """Stands for minus a bound that is no plain number, such as a tuple or a date."""

    __slots__ = ("bound",)

    def __init__(self, bound: Any) -> None:
        self.bound = bound

    def __neg__(self) -> Any:
        return self.bound

    def __eq__(self, other: Any) -> bool:
        return bool(self.bound == -other)

    def __lt__(self, other: Any) -> bool:
        return bool(self.bound > -other)

    def __gt__(self, other: Any) -> bool:
        return bool(self.bound < -other)
