"""Storing what is left of a tree by its places, and finding the nodes again by calling `children`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from tracecore import decode, digest_encoded

from ...engine.records import write_value
from ...support.wording import error_text
from ..kept import is_usable
from ..keys import Twin
from ..spaces import ROOT, Ceiling, Dive, Path, Spot, Tree, lasting, snapshot
from ..walk.ceilings import bound_if_any

_MARK = 16  # hex digits of a digest that tell whether a queued node is the same


def another_space() -> ValueError:
    """The error for a space that is not the stopped run's."""
    return ValueError(
        "cannot resume: the space or a held fact differs from the stopped run's. Pass the space from its "
        "start, with candidates and children in the same order every time (sort any set)"
    )


def damaged(error: Exception) -> ValueError:
    """The error for a cursor that cannot be read."""
    return ValueError(f"cannot resume: the run's cursor is damaged ({error_text(error)})")


def write_dive(dive: Dive) -> list[Any]:
    """A dive as JSON data, without its nodes."""
    above = None if dive.ceiling is None else list(dive.ceiling.path)
    return [list(dive.path), dive.floor, write_value(dive.bound), dive.waiting, above]


def write_queue(waiting: Iterable[Dive]) -> list[list[Any]]:
    """The nodes of a best-first queue, in their order, each with a mark by which it can be checked alone."""
    return [[*write_dive(dive), _mark(dive, turn)] for turn, dive in enumerate(waiting)]


def _mark(dive: Dive, turn: int) -> str:
    return digest_encoded([turn, list(dive.path), dive.floor, write_value(dive.top)])[:_MARK]


class Finder:
    """Finds nodes by their paths, asking for each node's children once."""

    def __init__(self, tree: Tree, classes: Iterable[type]) -> None:
        self.tree, self.classes = tree, classes
        self.root: list[Any] = [tree.root, None, []]  # a node, its children not yet read, and those read

    @classmethod
    def on_copies(cls, tree: Tree, classes: Iterable[type]) -> Finder:
        """A finder that may be kept, since the generators that it leaves half read change only copies."""
        return cls(replace(tree, children=lambda node: tree.children(snapshot(node))), classes)

    def spot(self, path: Iterable[int]) -> Spot:
        """The node at a path."""
        found: Path = tuple(path)
        entry = self.root
        for index in found[len(ROOT) :]:
            entry[1] = entry[1] or iter(lasting(self.tree.children(entry[0])))
            entry[2] += [[node, None, []] for node in islice(entry[1], max(0, index + 1 - len(entry[2])))]
            if index >= len(entry[2]):
                raise another_space()
            entry = entry[2][index]
        return Spot(found, entry[0])

    def dive(self, stored: list[Any]) -> Dive:
        """Undo `write_dive`."""
        path, floor, bound, waiting, above = stored
        top = self.spot(path[:floor]).node
        bound = None if waiting and self.tree.bound else decode(bound, self.classes)
        limit = bound_if_any(self.tree, self.spot(above).node) if above else None
        ceiling = None if limit is None else Ceiling(limit, *self.spot(above))
        dive = Dive(tuple(path), floor, top, bound if is_usable(bound) else None, waiting, ceiling)
        return self._rated(dive) if waiting else dive

    def again(self, waiting: Dive) -> Dive:
        """A node that a stopped run set aside, as the tree rates it now. Raises if it has changed."""
        top = self.spot(waiting.path[: waiting.floor]).node
        if write_value(top) != write_value(waiting.top):
            raise another_space()
        return self._rated(waiting._replace(top=top))

    def _rated(self, waiting: Dive) -> Dive:
        tree, top = self.tree, waiting.top
        if tree.bound:
            waiting = waiting._replace(bound=bound if is_usable(bound := tree.bound(top)) else None)
        return waiting._replace(key=tree.key(top), cost=tree.cost_of(top)) if tree.key else waiting


@dataclass
class SavedQueue:
    """What `write_queue` gave, as the backlog of a best-first queue."""

    stored: list[list[Any]]
    find: Finder
    taken: int = 0

    def __len__(self) -> int:
        return len(self.stored) - self.taken

    def __iter__(self) -> Iterator[Dive]:
        return map(self._read, range(self.taken, len(self.stored)))

    def take(self) -> list[Dive]:
        """The next node. If its bound has changed, it says nothing of the others, so they all come too."""
        dives = [self._read(self.taken)]
        if write_value(dives[0].bound) != self.stored[self.taken][2]:
            dives = list(self)
        self.taken += len(dives)
        return dives

    def _read(self, turn: int) -> Dive:
        try:
            stored = self.stored[turn]
            mark, dive = stored[5], self.find.dive(stored[:5])
        except (LookupError, TypeError) as error:
            raise damaged(error) from error
        if _mark(dive, turn) != mark:
            raise another_space()
        return dive


class SavedTwins(Mapping[str, Twin]):
    """The keys of a saved run, by digest, with their costs. Of millions, a resume may need only a few."""

    def __init__(self, seen: dict[str, Any], costs: dict[str, Any] | None, classes: Iterable[type]) -> None:
        if costs is not None and len(costs) != len(seen):
            raise LookupError("not every key has a cost")
        self._seen, self._costs, self._classes = seen, costs, classes

    def __getitem__(self, key: str) -> Twin:
        if key not in self._seen:
            raise KeyError(key)
        return Twin(None if self._costs is None else decode(self._costs[key], self._classes))

    def __iter__(self) -> Iterator[str]:
        return iter(self._seen)

    def __len__(self) -> int:
        return len(self._seen)
