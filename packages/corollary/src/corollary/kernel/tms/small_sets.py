"""Collections that nearly always hold very few items: a tuple while they do, and a list or a set beyond.

A tuple takes less room, an empty one takes none, and a node's links and its valid ones can be one object.
Fewer objects also spare the cycle collector.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

T = TypeVar("T")

FEW = 6  # the most that a tuple holds


def added(items: Sequence[T], item: T) -> Sequence[T]:
    """The collection with `item` at its end. Use the result in its place."""
    if type(items) is list:
        items.append(item)
        return items
    return (*items, item) if len(items) < FEW else [*items, item]


def joined(items: Collection[T], item: T) -> Collection[T]:
    """`added`, for a collection that has no order and must be quick to search."""
    if type(items) is set:
        items.add(item)
        return items
    return (*items, item) if len(items) < FEW else {*items, item}


def removed(items: Sequence[T], item: T) -> Sequence[T]:
    """The collection without `item`, which is in it. Use the result in its place."""
    rest = items if type(items) is list else list(items)
    if rest[-1] is item:
        rest.pop()
    else:
        rest.remove(item)
    return rest if len(rest) > FEW else tuple(rest)
