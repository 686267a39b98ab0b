"""A plain walk below one node, with no cuts: for an audit, and for explaining."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from random import Random
from typing import Any

from ..limits import Limits
from ..spaces import Tree, lasting, peek

MIN_DEPTH = 2500  # levels below a node that are always explored
POLL = 256  # nodes without an ask between looks at the clock
SHUFFLED = 10_000  # children beyond these stay in order, since there may be no end to them
COMPARED = 100  # nodes of one key that a newcomer is compared with, to keep the walk linear


class OutOfAsks(Exception):
    """A limit was reached; `limits.stop` says which."""


class NoEnd(Exception):
    """The tree goes on and on below a node. Often only the cut that is being looked under ends it."""


class Explorer:
    """Visits nodes and counts asks against limits of its own."""

    def __init__(self, tree: Tree, limits: Limits, depth: int, idle: int | float) -> None:
        """`depth` is as deep as the search is known to have gone; `idle` nodes may pass without an ask."""
        self.tree, self.limits = tree, limits
        self.max_depth, self.max_idle = max(MIN_DEPTH, 2 * depth), idle
        self.asked = 0

    def spend(self) -> None:
        """Count one ask, or raise if there is none left."""
        if self.limits.reached(self.asked):
            raise OutOfAsks
        self.asked += 1

    def candidates(
        self,
        nodes: Iterable[Any],
        enter: Callable[[Any], bool] | None = None,
        rng: Random | None = None,
        skip: int = 0,
    ) -> Iterator[tuple[Any, list[Any]]]:
        """Each candidate among `nodes` and below them, with its ancestors, depth-first.

        The first `skip` are passed over. With `rng`, children come in random order.
        """
        tree, idle = self.tree, 0
        entered: dict[Any, list[Any]] = {}
        stack, ancestors = [_shuffled(nodes, rng)], list[Any]()
        while stack:
            for node in stack[-1]:
                if tree.complete(node) if tree.complete else peek(tree.children(node)) is None:
                    idle, skip = 0, skip - 1
                    if skip < 0:
                        yield node, ancestors
                elif (idle := idle + 1) % POLL == 0 and skip <= 0 and self.limits.interrupted(self.asked):
                    raise OutOfAsks
                if len(stack) > self.max_depth or idle > self.max_idle:
                    raise NoEnd
                if tree.key is not None:
                    # A key is not trusted here, but a node met again is the same node: that ends cycles.
                    equals = entered.setdefault(tree.key(node), [])
                    if node in equals[:COMPARED]:
                        continue
                    equals.append(node)
                if enter is None or enter(node):
                    stack.append(_shuffled(tree.children(node), rng))
                    ancestors.append(node)
                    break
            else:
                stack.pop()
                del ancestors[-1:]


def _shuffled(nodes: Iterable[Any], rng: Random | None) -> Iterator[Any]:
    rest = iter(lasting(peek(nodes) or ()))
    if rng is None:
        return rest
    first = list(islice(rest, SHUFFLED))
    rng.shuffle(first)
    return chain(first, rest)
