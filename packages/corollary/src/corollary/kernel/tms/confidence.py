"""Effective confidence, worked out on demand and remembered until something it read changes.

Invariant: a node that has a `worth` is among the `readers` of each antecedent it used, and those have
one too. So forgetting visits only figures that were worked out, and never costs more than they did.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from heapq import heapify, heappop, heappush
from math import prod
from typing import Any

from ...justification import JustificationKind
from ...ledger import TrustLedger
from ...records import instant
from ...source import Source
from ...trust import TrustPolicy
from .cells import Link, Node
from .graph import Graph
from .small_sets import joined

_PREMISE, _MODEL = JustificationKind.PREMISE, JustificationKind.MODEL


def forget(node: Node) -> None:
    """Drop the remembered confidence of a node and of all that rests on it."""
    stack = [node]
    while stack:
        node = stack.pop()
        node.worth = None
        if node.readers:
            stack += node.readers
            node.readers = ()


class Confidences:
    """The confidences in one graph. Call `update` before a series of `of`."""

    def __init__(self, graph: Graph, trust: TrustPolicy, ledger: TrustLedger) -> None:
        self._graph, self._trust, self._ledger = graph, trust, ledger
        self._now = datetime.min
        self._tick = 0
        self._settings: tuple[Any, ...] = ()
        self._readers: dict[str, dict[Node, None]] = {}  # the nodes that read each source's reliability
        self._timed: dict[Node, None] = {}  # those whose figure holds only for this instant
        self._deadlines: list[tuple[timedelta, int, Node]] = []  # a heap of when others stop holding
        self._has_deadline: set[int] = set()  # the links in that heap

    def follow(self, ledger: TrustLedger, parted: int) -> None:
        """Go over to a ledger that was the same as the present one at the tick `parted`."""
        self._forget_readers(self._ledger.book.changed_since(min(self._tick, parted))[1])
        self._ledger, self._tick = ledger, parted

    def update(self, now: datetime, trust: TrustPolicy) -> None:
        """Forget what the clock, the policy and the ledger have outdated."""
        ledger = self._ledger
        policy = type(trust), trust.corroboration, ledger.prior_weight, ledger.memory_half_life
        if self._settings != (policy, trust.sources, trust.overrides):
            if self._settings:
                for node in self._graph.in_order():
                    node.worth = None
            self._settings = policy, dict(trust.sources), dict(trust.overrides)
        if ledger.book.tick != self._tick:
            self._tick, sources = ledger.book.changed_since(self._tick)
            self._forget_readers(sources)
        if self._timed and instant(now) != instant(self._now):
            for node in self._timed:
                forget(node)
            self._timed = {}
        while self._deadlines and self._deadlines[0][0] <= instant(now):
            _, seq, node = heappop(self._deadlines)
            self._has_deadline.remove(seq)
            forget(node)
        self._now, self._trust = now, trust

    def of(self, node: Node) -> float:
        """A node's effective confidence."""
        if not node.live:
            return 0.0
        if node.worth is None:
            self._work_out(node)
        return node.worth  # type: ignore[return-value]

    def work_out_in_order(self, nodes: list[Node]) -> None:
        """Give each live one of `nodes` its `worth`. That is quickest if each comes after its antecedents."""
        for node in nodes:
            if node.worth is None and node.live:
                links = node.valid
                for ant in links[0].ants:
                    if ant.worth is None:
                        break
                else:
                    if len(links) == 1:
                        node.worth = self._best(node, links)
                        continue
                self._work_out(node)

    def _forget_readers(self, sources: list[str]) -> None:
        for source in sources:
            for node in self._readers.pop(source, ()):
                if node.worth is not None:
                    forget(node)

    def _work_out(self, root: Node) -> None:
        stack, opened = [root], set()
        while stack:
            node = stack[-1]
            if node.worth is None:
                height = len(stack)
                for link in node.valid:
                    for ant in link.ants:
                        if ant.worth is None:
                            stack.append(ant)
                if len(stack) == height:
                    node.worth = self._best(node, node.valid)
                elif node in opened:
                    self._work_out_loops(node)
                else:
                    opened.add(node)
                    continue
                del stack[height:]
            stack.pop()

    def _work_out_loops(self, root: Node) -> None:
        """The least solution above `root`. No step adds confidence, so the best open figure is final."""
        waits: dict[Link, int] = {}
        users: dict[Node, list[Link]] = {root: []}
        queue = [root]
        for node in queue:
            for link in node.valid:
                unknown = [ant for ant in link.ants if ant.worth is None]
                waits[link] = len(unknown)
                for ant in unknown:
                    if ant not in users:
                        queue.append(ant)
                    users.setdefault(ant, []).append(link)
        heap = [(-self._best(n, [link for link in n.valid if not waits[link]]), n.seq, n) for n in queue]
        heapify(heap)
        while heap:
            figure, _, node = heappop(heap)
            if node.worth is None:
                node.worth = -figure
                for link in users[node]:
                    waits[link] -= 1
                    if not waits[link]:
                        heappush(heap, (-self._best(link.node, [link]), link.node.seq, link.node))

    def _best(self, node: Node, links: Sequence[Link]) -> float:
        """The most that `links` give a node, their antecedents being known."""
        best = 0.0
        origins: dict[str, float] | None = None
        for link in links:
            step = link.step
            if step.valid_until is not None and self._lapsed(link, instant(step.valid_until)):
                continue
            if step.kind is _PREMISE:
                worth = self._reliability(node, step.source, step.confidence)
                if step.half_life is not None:
                    worth *= link.record.freshness(self._now)
                    self._timed[node] = None
                if len(links) > 1:
                    origins, origin = origins or {}, step.source.origin
                    origins[origin] = max(worth, origins.get(origin, 0.0))
            else:
                weakest: Any = 1.0
                for ant in link.ants:
                    if not ant.readers:
                        ant.readers = (node,)
                    elif node not in ant.readers:
                        ant.readers = joined(ant.readers, node)
                    if ant.worth < weakest:
                        weakest = ant.worth
                worth = step.confidence
                if step.kind is _MODEL:
                    worth *= self._trust_in_step(link)
                worth *= weakest
            if worth > best:
                best = worth
        if origins and len(origins) > 1 and self._trust.corroboration:
            # Sorted, since a product of floats depends on their order and that of `links` is arbitrary.
            return max(best, 1 - prod(1 - worth for worth in sorted(origins.values())))
        return best

    def _trust_in_step(self, link: Link) -> float:
        if link.step.formula:
            return self._trust.sources["rule"]
        source = link.step.source
        return self._reliability(link.node, source, self._trust.confidence_for(source))

    def _reliability(self, reader: Node, source: Source, prior: float) -> float:
        self._readers.setdefault(source.id, {})[reader] = None
        if source.id not in self._ledger.book.tracks:
            return prior
        if self._ledger.memory_half_life is not None:
            self._timed[reader] = None
        return self._ledger.reliability(source, prior, at=self._now)

    def _lapsed(self, link: Link, deadline: timedelta) -> bool:
        """Whether a link's time is up although no refresh has said so yet."""
        if deadline <= instant(self._now):
            self._timed[link.node] = None  # a clock can be set back
            return True
        if link.seq not in self._has_deadline:
            self._has_deadline.add(link.seq)
            heappush(self._deadlines, (deadline, link.seq, link.node))
        return False
