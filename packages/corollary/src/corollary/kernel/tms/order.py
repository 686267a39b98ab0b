"""Orderings of graphs, without recursion."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(roots: Iterable[T], edges: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """The strongly connected components reachable from `roots`, each after those it has edges to."""
    place: dict[T, int | None] = {}  # in `open_items`; None once its component was given
    open_items: list[T] = []
    starts: list[int] = []  # where each component that may still grow begins in `open_items`
    walk: list[tuple[int, Iterator[T]]] = [(-1, iter(roots))]
    while walk:
        at, rest = walk[-1]
        for item in rest:
            if item not in place:
                place[item] = len(open_items)
                starts.append(len(open_items))
                walk.append((len(open_items), iter(edges(item))))
                open_items.append(item)
                break
            if (seen_at := place[item]) is not None:
                while starts[-1] > seen_at:
                    starts.pop()
        else:
            walk.pop()
            if starts and starts[-1] == at:
                component = open_items[starts.pop() :]
                del open_items[at:]
                place.update(dict.fromkeys(component))
                yield component


def causes_first(items: Sequence[T], causes: Mapping[T, Iterable[T]], breakers: Iterable[T]) -> list[T]:
    """`items`, each after its causes and otherwise in the given order.

    Causes that are not items are ignored. Where only loops are left, the first of `breakers`
    (the items, in any order) that still waits goes next.
    """
    place = {item: i for i, item in enumerate(items)}
    waits = [0] * len(items)
    effects: dict[int, list[int]] = {}
    for item, own_causes in causes.items():
        for cause in own_causes:
            if cause in place and cause != item:
                waits[place[item]] += 1
                effects.setdefault(place[cause], []).append(place[item])
    ready = [i for i, count in enumerate(waits) if not count]
    stuck = (place[item] for item in breakers if waits[place[item]] > 0)
    ordered = []
    for _ in items:
        i = heappop(ready) if ready else next(stuck)
        waits[i] = 0
        ordered.append(items[i])
        for effect in effects.get(i, ()):
            waits[effect] -= 1
            if not waits[effect]:
                heappush(ready, effect)
    return ordered
