"""Where a search stopped, as data, and the way back from that data to a walk.

Nodes are stored by their place and found again by calling `children`, so they need no stored form.
A stamp over what is found there tells if the space is no longer the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from tracecore import digest, digest_encoded, encode, fingerprint

from ...engine.records import computed_digest, write_value
from ..kept import Order
from ..keys import Keys, Twin
from ..problem import Problem
from ..spaces import (
    Dive,
    Domains,
    Segment,
    Space,
    Spot,
    Tree,
    Work,
    lasting,
    peek,
    snapshot,
)
from ..tally import Cut, Tally
from ..walk.frontier import BestFirst, Frontier
from ..walk.walk import new_frontier
from .places import Finder, SavedQueue, SavedTwins, another_space, write_dive, write_queue

_CHUNK = 10_000  # candidates hashed at a time
MANY_OPEN = 200  # nodes, from which finding them all again would take a noticeable part of a time limit


class Cursor:
    """The state of one search. Turning it into data is put off, since most runs are never resumed."""

    def __init__(self, problem: Problem, space: Space, tally: Tally) -> None:
        self.problem, self.space, self.tally = problem, space, tally
        self.work: Frontier | list[Work] = []
        self.due: Any = None  # the next candidate of a flat space

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.data,)

    @cached_property
    def identity(self) -> dict[str, str]:
        """Digests of all that must be the same when the search goes on."""
        problem, tree, asked = self.problem, self.problem.tree, self.problem.options
        functions = [tree.children, tree.complete, tree.bound, tree.key] if tree else []
        functions += [tree.dominance] if tree and tree.dominance else []
        options = [asked.question, problem.names, asked.maximize, asked.keep, asked.strategy]
        options += [[check.name for check in problem.prune], asked.audit, asked.explain]
        options += [fingerprint(x) if callable(x) else x for x in (asked.objective, asked.accept)]
        return {
            "system": problem.strategist.fingerprint(fresh=True)[1],
            "state": digest_encoded(problem.digests),
            "options": digest(options),
            "space": digest([function and fingerprint(function) for function in functions]),
        }

    def stop_at(self, work: Frontier | list[Work]) -> None:
        """Note what is left to walk."""
        self.work, self.due = work, None
        if work or self.tally.cuts:
            _ = self.identity  # now, before the caller can change a constant
        else:
            self.tally.keys = Keys()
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
        tally, options, tree = self.tally, self.problem.options, self.problem.tree
        long = self.long_queue()
        work = sorted(long.unranked() if long else self.work, key=lambda piece: piece.path)
        queue = write_queue(long.ranked()) if long else []
        twins = tally.keys.by_digest()
        data = {
            "identity": self.identity,
            "stamp": self._stamp(work, len(queue)),
            "work": [_write_piece(piece) for piece in work],
            "orders": [_write_order(entry.order) for entry in tally.kept.ranked()],
            "seen": {key: list(twin.path or ()) if options.audit else None for key, twin in twins.items()},
            "cuts": [
                [c.promise, list(c.spot.path), _write_order(c.order), _write_spot(c.twin), c.done]
                for c in tally.cuts
            ],
            "failures": sorted(map(sorted, tally.failures)),
            "nearest": tally.nearest and _write_order(tally.nearest[0]),
        }
        if tree and tree.dominance:
            data["costs"] = {key: encode(twin.cost) for key, twin in twins.items()}
        if options.strategy == "beam":
            data["beam"] = [tally.beam_width, tally.beam_level]
        if queue:
            data["queue"] = queue
        return data

    def long_queue(self) -> BestFirst | None:
        """What is left to walk, if that is a best-first queue of many nodes."""
        return self.work if isinstance(self.work, BestFirst) and len(self.work) >= MANY_OPEN else None

    def restore(self, stopped: Cursor | dict[str, Any]) -> tuple[dict[str, Any], Frontier]:
        """Take up a stopped search, if this is the same one. Returns its data, and what is left to walk.

        The nodes of a long best-first queue are found again only at their turn, so that a time limit holds.
        """
        if isinstance(stopped, Cursor) and self.problem.tree:
            return self._take_over(stopped)
        data = stopped.data if isinstance(stopped, Cursor) else stopped
        left = new_frontier(self.problem, self.tally, self._restore(data))
        if isinstance(left, BestFirst) and "queue" in data:
            left.draw_on(SavedQueue(data["queue"], self._lasting_finder()))
        return data, left

    def _take_over(self, stopped: Cursor) -> tuple[dict[str, Any], Frontier]:
        """`restore` for a tree in memory. Its keys and a long queue are copied, and not made into data."""
        queue = stopped.long_queue()
        rest = Cursor(stopped.problem, stopped.space, replace(stopped.tally, keys=Keys()))
        rest.work, rest.identity = queue.unranked() if queue else stopped.work, stopped.identity
        work = self._restore(rest.data)
        self.tally.keys = stopped.tally.keys.copy()
        if not queue:
            return rest.data, new_frontier(self.problem, self.tally, work)
        find = self._lasting_finder()
        left = queue.resumed(find.again)
        if isinstance(queue.backlog, SavedQueue):
            left.backlog = replace(queue.backlog, find=find)
        for piece in work:
            left.push(piece)
        return rest.data, left

    def _lasting_finder(self) -> Finder:
        assert self.problem.tree is not None
        return Finder.on_copies(self.problem.tree, self.problem.strategist.classes())

    def _restore(self, data: dict[str, Any]) -> list[Work]:
        for name, found in self.identity.items():
            if data["identity"][name] != found:
                what = f"{name} differ" if name == "options" else f"{name} differs"
                raise ValueError(
                    f"cannot resume: the {what} from the stopped run's; search again without resume="
                )
        space = self.space
        work = self._restore_tree(space, data) if isinstance(space, Tree) else self._restore_flat(space, data)
        self.work = work
        self.tally.failures = set(map(frozenset, data["failures"]))
        if self._stamp(work, len(data.get("queue", ()))) != data["stamp"]:
            raise another_space()
        return work

    def _restore_flat(self, space: Iterable[Any], data: dict[str, Any]) -> list[Work]:
        items, position, work = iter(space), 0, list[Work]()
        for start, stop in data["work"]:
            if isinstance(space, range):  # however long, it need not be stepped through
                items, position = iter(space[start:]), start
            next(islice(items, start - position, start - position), None)
            work.append(
                Segment(start, stop, items if stop is None else list(lasting(islice(items, stop - start))))
            )
            position = stop
        if work and isinstance(first := work[0], Segment):
            rest = iter(peek(first.items) or ())
            due = list(islice(rest, 1))
            self.due = due[0] if due else None
            work[0] = first._replace(items=chain(due, rest))
        return work

    def _restore_tree(self, tree: Tree, data: dict[str, Any]) -> list[Work]:
        find, tally, seen = Finder(tree, self.problem.strategist.classes()), self.tally, data["seen"]
        twins = tally.keys.before = SavedTwins(seen, data["costs"] if tree.dominance else None, find.classes)
        if self.problem.options.audit:
            tally.keys.before = {
                key: Twin(twins[key].cost, *find.spot(path)) if path else twins[key]
                for key, path in seen.items()
            }
        tally.cuts = [
            Cut(promise, find.spot(path), read_order(order), twin and find.spot(twin), done)
            for promise, path, order, twin, done in data["cuts"]
        ]
        if self.problem.options.strategy == "beam":
            tally.beam_width, tally.beam_level = data["beam"]
        return list(map(find.dive, data["work"]))

    def _stamp(self, work: list[Work], queued: int) -> str:
        """A digest of the held facts, the part of the space that decides `work`, and a queue's length."""
        space, base = self.space, self.problem.base
        held = [computed_digest(name, base.records[name].value) for name in self.problem.held]
        if isinstance(space, Tree):
            nodes = (node for piece in work if isinstance(piece, Dive) for node in _passed(space, piece))
            found: Iterable[Any] = chain([space.root], nodes, (cut.spot.node for cut in self.tally.cuts))
        elif isinstance(space, Domains | range):
            found = [space.outline() if isinstance(space, Domains) else space]
        elif isinstance(space, Iterator):  # it cannot be read again, so only the next candidate is known
            found = [self.due]
        else:
            found = islice(space, self._settled())
        items = iter(found)
        chunks = iter(lambda: [write_value(item) for item in islice(items, _CHUNK)], [])
        return digest_encoded(
            [held, [digest_encoded(chunk) for chunk in chunks], *([queued] if queued else [])]
        )


def read_order(data: list[Any]) -> Order:
    """An order from its stored form."""
    return tuple(data[0]), data[1]


def _write_order(order: Order) -> list[Any]:
    return [list(order[0]), order[1]]


def _write_spot(spot: Spot | None) -> list[int] | None:
    return None if spot is None else list(spot.path)


def _write_piece(piece: Work) -> list[Any]:
    return [piece.start, piece.stop] if isinstance(piece, Segment) else write_dive(piece)


def _passed(tree: Tree, dive: Dive) -> Iterator[Any]:
    """A dive's top, and at each level below it the children up to the one on its path."""
    node = dive.top
    yield node
    for index in () if dive.waiting else dive.path[dive.floor :]:
        for child in islice(tree.children(node), index + 1):
            yield child
            node = child
