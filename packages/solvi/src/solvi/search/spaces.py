"""The spaces that can be searched, and the pieces of one that are still to walk."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, count, islice, product
from typing import Any, NamedTuple

Path = tuple[int, ...]  # a node's place: its index among its siblings at each level, from ROOT down
ROOT: Path = (0,)

Frame = tuple[Iterator[tuple[int, Any]], object, int, Any, Any]
"""One level of a walk: the siblings still to visit with their indexes; None unless they are known to need no
validation (see `exact.ChildrenTest`); then their parent's index, its node, and its bound if that is known."""

MAX_LISTED = 10_000  # a range or generator with more values than this is read only as far as the search gets
MAX_COMPARED = 1_000_000  # values of such a domain that are compared when a search is resumed


@dataclass
class Tree:
    """A space that is walked from `root`, one `children(node)` step at a time.

    `bound`, `key` and `dominance` are promises: a wrong one can cut the best candidate away.

    Attributes:
        complete: Says whether a node is a candidate. By default, those without children are.
        bound: The best objective that any candidate below a node can have.
        key: Nodes with equal keys have the same objective values below them, so only the first is expanded.
        dominance: A node's cost so far, where lower is better whichever way the objective goes. Of the nodes
            with one `key`, only the cheapest goes on.
    """

    root: Any
    children: Callable[[Any], Iterable[Any]]
    complete: Callable[[Any], Any] | None = None
    bound: Callable[[Any], Any] | None = None
    key: Callable[[Any], Any] | None = None
    dominance: Callable[[Any], Any] | None = None

    def cost_of(self, node: Any) -> Any:
        """The node's cost so far, or None if the Tree has no `dominance`."""
        if self.dominance is None:
            return None
        cost = self.dominance(node)
        if cost is None or cost != cost or isinstance(cost, set | frozenset):
            raise TypeError(f"a Tree's dominance must give a node's cost so far as a number, not {cost!r}")
        return cost


class _Remembered:
    """The values of a long generator, which can be read many times and are fetched only when needed."""

    def __init__(self, first: Iterable[Any], rest: Iterator[Any]) -> None:
        self.read, self.rest = list(first), rest

    def __iter__(self) -> Iterator[Any]:
        for place in count():
            if place == len(self.read):
                self.read += islice(self.rest, 1)
                if place == len(self.read):
                    return
            yield self.read[place]


Domain = tuple[Any, ...] | range | _Remembered


@dataclass
class Domains:
    """Every combination of some facts' values. A candidate is a tuple until it is shown to the caller."""

    values: dict[str, Domain]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return _combinations(list(self.values.values())) if all(self.values.values()) else iter(())

    def types(self) -> dict[str, set[type]]:
        """The types of each domain's values, where they are known without reading on."""
        known = {name: values for name, values in self.values.items() if not isinstance(values, _Remembered)}
        return {name: {int} if type(v) is range else set(map(type, v)) for name, v in known.items()}

    def outline(self) -> list[tuple[str, Domain]]:
        """The domains in a form that can be hashed, to tell whether a resumed search has the same ones."""
        return [(name, _outline(values)) for name, values in self.values.items()]


def _outline(values: Domain) -> Domain:
    if isinstance(values, tuple) or (isinstance(values, range) and values[MAX_COMPARED:]):
        return values
    return tuple(islice(values, MAX_COMPARED))


def _combinations(domains: list[Domain]) -> Iterator[tuple[Any, ...]]:
    """`itertools.product`, which would first read each domain to its end."""
    if all(isinstance(values, tuple) for values in domains):
        return product(*domains)
    if len(domains) == 1:
        return zip(domains[0])
    return ((value, *rest) for value in domains[0] for rest in _combinations(domains[1:]))


def _read_domain(values: Iterable[Any]) -> Domain:
    if isinstance(values, range) and values[MAX_LISTED:]:
        return values
    if not isinstance(values, Iterator):
        return tuple(values)
    rest = iter(lasting(values))
    first = tuple(islice(rest, MAX_LISTED))
    return first if len(first) < MAX_LISTED else _Remembered(first, rest)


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


class Ceiling(NamedTuple):
    """Of the nodes above some node, the one with the tightest bound."""

    bound: Any
    path: Path
    node: Any


class Dive(NamedTuple):
    """The node at `path` and all that follows it depth-first, as far as it lies under the node `top`."""

    path: Path
    floor: int  # `top` is the node at path[:floor]
    top: Any
    bound: Any = None  # no candidate in the dive is better; None if that is not known
    waiting: bool = False  # `top` was set aside unexpanded, so its bound may still cut it
    ceiling: Ceiling | None = None  # above `top`; it may be left out if the bound of `top` is as tight
    key: Hashable = None  # of `top`, if it is waiting
    cost: Any = None  # likewise, by `dominance`


Work = Segment | Dive


def read_space(space: Any) -> Space:
    """Check what the caller passed as a space."""
    if isinstance(space, Tree):
        for name in ("children", "complete", "bound", "key", "dominance"):
            given = getattr(space, name)
            if not callable(given) and (given is not None or name == "children"):
                raise TypeError(f"a Tree's {name} must be a function of a node, not {type(given).__name__}")
        if space.dominance and not space.key:
            raise ValueError("a Tree's dominance compares the nodes of one key, so it needs key= too")
        return space
    if isinstance(space, Mapping):
        for name, values in space.items():
            if not _is_collection(values):
                raise TypeError(f"the domain of {name!r} must be a list of values, not {values!r}")
        if not space:
            raise ValueError("a dict of domains needs at least one fact, as in {'day': [1, 2, 3]}")
        return Domains({name: _read_domain(values) for name, values in space.items()})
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


IMMUTABLE = frozenset({int, str, float, bool, bytes, type(None), date, datetime, time, timedelta, Decimal})


def snapshot(value: Any) -> Any:
    """A copy that stays as it is when a generator goes on to change the original."""
    if is_frozen(value):
        return value
    if type(value) is list and IMMUTABLE.issuperset(map(type, value)):
        return value[:]
    return deepcopy(value)


def is_frozen(value: object) -> bool:
    """Is this a scalar, or tuples and frozen sets of scalars? Nodes mostly are, and a deep copy is slow."""
    pending = [value]
    for item in pending:
        if type(item) is frozenset or (isinstance(item, tuple) and not hasattr(item, "__dict__")):
            if not IMMUTABLE.issuperset(map(type, item)):
                pending += item
        elif type(item) not in IMMUTABLE:
            return False
    return True


def lasting(items: Iterable[Any]) -> Iterable[Any]:
    """Items that can be kept: a generator may hand out one list again and again."""
    return map(snapshot, items) if isinstance(items, Iterator) else items


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
