"""Where a search stopped, as data, and the way back from that data to a walk.

Nodes are stored by their place and found again by calling `children`, so they need no stored form.
A stamp over what is found there tells if the space is no longer the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

from tracecore import decode, digest, digest_encoded, fingerprint

from ...engine.records import computed_digest, write_value
from ..kept import Order, is_usable
from ..problem import Problem
from ..spaces import ROOT, Dive, Domains, Path, Segment, Space, Spot, Tree, Work, lasting, peek, snapshot
from ..tally import Cut, Tally

_CHUNK = 10_000  # candidates hashed at a time


class Cursor:
    """The state of one search. Turning it into data is put off, since most runs are never resumed."""

    def __init__(self, problem: Problem, space: Space, tally: Tally) -> None:
        self.problem, self.space, self.tally = problem, space, tally
        self.work: list[Work] = []
        self.due: Any = None  # the next candidate of a flat space

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.data,)

    @cached_property
    def identity(self) -> dict[str, str]:
        """Digests of all that must be the same when the search goes on."""
        problem = self.problem
        tree = problem.tree
        functions = [tree.children, tree.complete, tree.bound, tree.key] if tree else []
        options = [problem.question, problem.names, problem.maximize, problem.keep, problem.strategy]
        options += [[check.name for check in problem.prune], problem.audit, problem.explain]
        options += [fingerprint(x) if callable(x) else x for x in (problem.objective, problem.accept)]
        return {
            "system": problem.strategist.fingerprint(fresh=True)[1],
            "state": digest_encoded(problem.digests),
            "options": digest(options),
            "space": digest([function and fingerprint(function) for function in functions]),
        }

    def stop_at(self, work: list[Work]) -> None:
        """Note what is left to walk."""
        self.work, self.due = work, None
        if work or self.tally.cuts:
            _ = self.identity  # now, before the caller can change a constant
        else:
            self.tally.seen, self.tally.seen_before = {}, {}
        if work and self.problem.tree is None:
            first = min(work, key=lambda piece: piece.path)
            self.due = snapshot(next(iter(first.items), None)) if isinstance(first, Segment) else None
        if isinstance(self.space, list):
            self.space = self.space[: self._settled()]

    def _settled(self) -> int | None:
        """How many of a flat space's first candidates must stay the same; None if it may not even grow."""
        if not self.work:
            return self.tally.asked + 1
        last = max(self.work, key=lambda piece: piece.path)
        return last.start if isinstance(last, Segment) and last.stop is None else None

    @cached_property
    def data(self) -> dict[str, Any]:
        """The cursor as JSON data."""
        tally = self.tally
        self.work.sort(key=lambda piece: piece.path)
        seen = {**tally.seen_before, **{digest(key): spot for key, spot in tally.seen.items()}}
        return {
            "identity": self.identity,
            "stamp": self._stamp(),
            "work": [_write_piece(piece) for piece in self.work],
            "orders": [_write_order(entry.order) for entry in tally.kept.ranked()],
            "seen": {key: _write_spot(spot) for key, spot in seen.items()},
            "cuts": [
                [c.promise, list(c.spot.path), _write_order(c.order), _write_spot(c.twin), c.done]
                for c in tally.cuts
            ],
            "failures": sorted(map(sorted, tally.failures)),
            "nearest": tally.nearest and _write_order(tally.nearest[0]),
        }

    def restore(self, data: dict[str, Any]) -> list[Work]:
        """Take up a stopped search's data, if this is the same search. Returns what is left to walk."""
        for name, found in self.identity.items():
            if data["identity"][name] != found:
                what = f"{name} differ" if name == "options" else f"{name} differs"
                raise ValueError(
                    f"cannot resume: the {what} from the stopped run's; search again without resume="
                )
        if isinstance(self.space, Tree):
            self._restore_tree(self.space, data)
        else:
            self._restore_flat(self.space, data["work"])
        self.tally.failures = set(map(frozenset, data["failures"]))
        if self._stamp() != data["stamp"]:
            raise _another_space()
        return self.work

    def _restore_flat(self, space: Iterable[Any], spans: list[Any]) -> None:
        items, position = iter(space), 0
        for start, stop in spans:
            if isinstance(space, range):  # however long, it need not be stepped through
                items, position = iter(space[start:]), start
            next(islice(items, start - position, start - position), None)
            self.work.append(
                Segment(start, stop, items if stop is None else list(lasting(islice(items, stop - start))))
            )
            position = stop
        if self.work and isinstance(first := self.work[0], Segment):
            rest = iter(peek(first.items) or ())
            due = list(islice(rest, 1))
            self.due = due[0] if due else None
            self.work[0] = first._replace(items=chain(due, rest))

    def _restore_tree(self, tree: Tree, data: dict[str, Any]) -> None:
        find, classes = _Finder(tree), self.problem.strategist.classes()
        for path, floor, bound, waiting, ceiling in data["work"]:
            top = find.spot(path[:floor]).node
            bound = tree.bound(top) if waiting and tree.bound else decode(bound, classes)
            bound = bound if is_usable(bound) else None
            self.work.append(Dive(tuple(path), floor, top, bound, waiting, ceiling and find.spot(ceiling)))
        self.tally.seen_before = {key: path and find.spot(path) for key, path in data["seen"].items()}
        self.tally.cuts = [
            Cut(promise, find.spot(path), read_order(order), twin and find.spot(twin), done)
            for promise, path, order, twin, done in data["cuts"]
        ]

    def _stamp(self) -> str:
        """A digest of the held facts, and of the part of the space that decides what is left."""
        space, base = self.space, self.problem.base
        held = [computed_digest(name, base.records[name].value) for name in self.problem.held]
        if isinstance(space, Tree):
            nodes = (node for piece in self.work if isinstance(piece, Dive) for node in _passed(space, piece))
            found: Iterable[Any] = chain([space.root], nodes, (cut.spot.node for cut in self.tally.cuts))
        elif isinstance(space, Domains | range):
            found = [list(space.values.items()) if isinstance(space, Domains) else space]
        elif isinstance(space, Iterator):  # it cannot be read again, so only the next candidate is known
            found = [self.due]
        else:
            found = islice(space, self._settled())
        items = iter(found)
        chunks = iter(lambda: [write_value(item) for item in islice(items, _CHUNK)], [])
        return digest_encoded([held, [digest_encoded(chunk) for chunk in chunks]])


def read_order(data: list[Any]) -> Order:
    """An order from its stored form."""
    return tuple(data[0]), data[1]


def _write_order(order: Order) -> list[Any]:
    return [list(order[0]), order[1]]


def _write_spot(spot: Spot | None) -> list[int] | None:
    return spot and list(spot.path)


def _write_piece(piece: Work) -> list[Any]:
    if isinstance(piece, Segment):
        return [piece.start, piece.stop]
    return [
        list(piece.path),
        piece.floor,
        write_value(piece.bound),
        piece.waiting,
        _write_spot(piece.ceiling),
    ]


def _another_space() -> ValueError:
    return ValueError(
        "cannot resume: the space or a held fact differs from the stopped run's. Pass the space from its "
        "start, with candidates and children in the same order every time (sort any set)"
    )


def _passed(tree: Tree, dive: Dive) -> Iterator[Any]:
    """A dive's top, and at each level below it the children up to the one on its path."""
    node = dive.top
    yield node
    for index in () if dive.waiting else dive.path[dive.floor :]:
        for child in islice(tree.children(node), index + 1):
            yield child
            node = child


class _Finder:
    """Finds nodes by their paths, asking for each node's children once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.root: list[Any] = [tree.root, None, []]  # a node, its children not yet read, and those read

    def spot(self, path: Iterable[int]) -> Spot:
        found: Path = tuple(path)
        entry = self.root
        for index in found[len(ROOT) :]:
            entry[1] = entry[1] or iter(lasting(self.tree.children(entry[0])))
            entry[2] += [[node, None, []] for node in islice(entry[1], max(0, index + 1 - len(entry[2])))]
            if index >= len(entry[2]):
                raise _another_space()
            entry = entry[2][index]
        return Spot(found, entry[0])
