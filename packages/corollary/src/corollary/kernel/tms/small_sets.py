"""Collections that nearly always hold one item or none: a tuple while they do, and a list beyond.

A key's revisions and its live ones can then be one object, and so can a node's links and its valid
ones. Fewer objects spare the cycle collector, which otherwise takes a third of the time of building.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def added(items: Sequence[T], item: T) -> Sequence[T]:
    """The collection with `item` at its end. Use the result in its place."""
    if isinstance(items, list):
        items.append(item)
        return items
    return [*items, item] if items else (item,)


def removed(items: Sequence[T], item: T) -> Sequence[T]:
    """The collection without `item`, which is in it. Use the result in its place."""
    if not isinstance(items, list):
        return ()
    if items[-1] is item:
        items.pop()
    else:
        items.remove(item)
    return items if len(items) > 1 else tuple(items)
