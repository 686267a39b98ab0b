"""A plain walk below one node, with no cuts: for an audit, and for explaining."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from random import Random
from typing import Any

from .limits import Limits
from .spaces import Tree, lasting, peek

SHUFFLED = 10_000  # children beyond these stay in order, since there may be no end to them
COMPARED = 100  # nodes of one key that a newcomer is compared with, to keep the walk linear


class OutOfAsks(Exception):
    """A limit was reached; `limits.stop` says which."""


class Explorer:
    """Visits nodes and counts asks against limits of its own."""

    def __init__(self, tree: Tree, limits: Limits) -> None:
        self.tree, self.limits = tree, limits
        self.asked = self._idle = 0

    def spend(self) -> None:
        """Count one ask, or raise if there is none left."""
        if self.limits.reached(self.asked):
            raise OutOfAsks
        self.asked, self._idle = self.asked + 1, 0

    def candidates(
        self, nodes: Iterable[Any], enter: Callable[[Any], bool] | None = None, rng: Random | None = None
    ) -> Iterator[Any]:
        """The candidates among `nodes` and below them, depth-first; in random order with `rng`."""
        tree = self.tree
        entered: dict[Any, list[Any]] = {}
        stack = [_shuffled(nodes, rng)]
        while stack:
            for node in stack[-1]:
                self._idle += 1
                if self.limits.stalled(self.asked, self._idle):
                    raise OutOfAsks
                if tree.complete(node) if tree.complete else peek(tree.children(node)) is None:
                    yield node
                if tree.key is not None:
                    # A key is not trusted here, but a node met again is the same node: that ends cycles.
                    equals = entered.setdefault(tree.key(node), [])
                    if node in equals[:COMPARED]:
                        continue
                    equals.append(node)
                if enter is None or enter(node):
                    stack.append(_shuffled(tree.children(node), rng))
                    break
            else:
                stack.pop()


def _shuffled(nodes: Iterable[Any], rng: Random | None) -> Iterator[Any]:
    rest = iter(lasting(nodes))
    if rng is None:
        return rest
    first = list(islice(rest, SHUFFLED))
    rng.shuffle(first)
    return chain(first, rest)
