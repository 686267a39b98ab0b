"""The spaces that can be searched, and the pieces of one that are still to walk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, NamedTuple

Path = tuple[int, ...]  # a node's place: its index among its siblings at each level, from ROOT down
ROOT: Path = (0,)


@dataclass
class Tree:
    """A space that is walked from `root`, one `children(node)` step at a time.

    `complete(node)` says whether a node is a candidate; by default, those without children are.
    `bound(node)` promises the best objective that any candidate below the node can have.
    `key(node)` promises that nodes with equal keys have the same objective values below them, so
    only the first of them is expanded.
    """

    root: Any
    children: Callable[[Any], Iterable[Any]]
    complete: Callable[[Any], Any] | None = None
    bound: Callable[[Any], Any] | None = None
    key: Callable[[Any], Any] | None = None


@dataclass
class Domains:
    """Every combination of some facts' values. A candidate is a tuple until it is shown to the caller."""

    values: dict[str, tuple[Any, ...]]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return product(*self.values.values())


Space = Tree | Iterable[Any]


class Segment(NamedTuple):
    """The candidates of a flat space from index `start` up to `stop` (None: to its end)."""

    start: int
    stop: int | None
    items: Iterable[Any]

    @property
    def path(self) -> Path:
        """Where the segment begins."""
        return (self.start,)


class Spot(NamedTuple):
    """A node with its place in the tree."""

    path: Path
    node: Any


class Dive(NamedTuple):
    """The node at `path` and all that follows it depth-first, as far as it lies under the node `top`."""

    path: Path
    floor: int  # `top` is the node at path[:floor]
    top: Any
    bound: Any = None  # no candidate in the dive is better; None if that is not known
    waiting: bool = False  # `top` was set aside unexpanded, so its bound may still cut it
    ceiling: Spot | None = None  # under audit: the node above `top` with the tightest bound


Work = Segment | Dive


def read_space(space: Any) -> Space:
    """Check what the caller passed as a space."""
    if isinstance(space, Tree):
        for name in ("children", "complete", "bound", "key"):
            given = getattr(space, name)
            if not callable(given) and (given is not None or name == "children"):
                raise TypeError(f"a Tree's {name} must be a function of a node, not {type(given).__name__}")
        return space
    if isinstance(space, Mapping):
        for name, values in space.items():
            if not _is_collection(values):
                raise TypeError(f"the domain of {name!r} must be a list of values, not {values!r}")
        if not space:
            raise ValueError("a dict of domains needs at least one fact, as in {'day': [1, 2, 3]}")
        return Domains({name: tuple(lasting(values)) for name, values in space.items()})
    if not _is_collection(space):
        raise TypeError(
            "space must be a list or other iterable of candidates, a dict of domains, a Tree, "
            f"or a function of the facts that returns one of these, not {type(space).__name__}"
        )
    return space  # type: ignore[no-any-return]


def kind_of(space: Space) -> str:
    """The space's kind as a run records it."""
    return "tree" if isinstance(space, Tree) else "domains" if isinstance(space, Domains) else "candidates"


def whole(space: Space) -> Work:
    """All of a space as one piece of work."""
    if isinstance(space, Tree):
        return Dive(ROOT, len(ROOT), space.root)
    return Segment(0, None, iter(space))


def peek(items: Iterable[Any] | None) -> Iterable[Any] | None:
    """The same items, or None if there are none. At most one is read."""
    if items is None or type(items) is list or type(items) is tuple:
        return items or None
    rest = iter(items)
    for first in rest:
        return chain([first], rest)
    return None


_IMMUTABLE = frozenset({int, str, float, bool, bytes, type(None)})


def snapshot(value: Any) -> Any:
    """A copy that stays as it is when a generator goes on to change the original."""
    if type(value) in _IMMUTABLE:
        return value
    if type(value) in (tuple, list) and _IMMUTABLE.issuperset(map(type, value)):
        return value[:]
    return deepcopy(value)


def lasting(items: Iterable[Any]) -> Iterable[Any]:
    """Items that can be kept: a generator may hand out one list again and again."""
    return map(snapshot, items) if isinstance(items, Iterator) else items


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
