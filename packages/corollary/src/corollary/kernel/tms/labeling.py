"""Works out which revisions are `IN` after a change, looking only at what the change can reach.

A node is a revision, and is live when it is `IN`. A link is a justification. It needs its antecedents and,
for each `unless` key, a gate that is live while that key is not believed. One call of `settle` does this:

1. Fall. A node that has lost its last valid link goes out, and so on through all that rested on it.
2. Rise. A node that has a valid link and is not retracted comes in, and so on.
3. The gates of the keys that changed are opened or closed, which may start further falls and rises.

Loops. If `a` supports `b` and `b` supports `a`, both still have a valid link when their real support goes.
So each node gets a stamp as it comes in, and stays in only while it has a valid link whose
antecedents all have lower stamps. A node that fails this test goes out with the fall, and comes back with
the rise if its link is still valid by then.

Parking. Each link counts the needs that it is `missing`, and is valid when that is none. A much-corrected
belief leaves behind very many invalid links, and updating all their counts would make each change slower
than the last. So when a need goes out, the links that were invalid already are parked there: that need stops
telling them of its changes. Only when everything else that such a link needs is back does it look again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .cells import Cell, Gate, Key, Link, Node, Siblings, by_seq
from .confidence import forget
from .graph import Graph
from .order import causes_first
from .small_sets import added, removed


class Labels:
    """The labels of one graph, and the keys that their changes call attention to."""

    def __init__(self, graph: Graph) -> None:
        self._gates = graph.gates
        self._next_stamp = graph.tick
        self._settling = 0  # counts the calls of `settle`
        self._woken: list[Link] = []  # parked links whose other needs are all back, to be looked at again
        # Usually a cause is older than its effect, so that sorting the changes by age puts causes first.
        self._late = False  # whether this call has met a link for which that may not be so
        self.live_count = 0
        # These two are added to as things change, and thinned out only by the code that reads them.
        self.contested: dict[Key, None] = {}  # the keys with several revisions IN
        self.fallen: set[Key] = set()  # some revision of each key that has none IN and might be derived again

    def switch_on(self, link: Link) -> None:
        """Let a link count. Its node must be settled afterwards."""
        link.off = False
        link.missing -= 1
        if not link.missing:
            self._confirm(link)

    def switch_off(self, link: Link) -> None:
        """Stop a link from counting. Its node must be settled afterwards."""
        link.off = True
        link.missing += 1
        if link.missing == 1:
            link.node.valid = removed(link.node.valid, link)
            forget(link.node)

    def _confirm(self, link: Link) -> None:
        """Make a link with nothing missing valid, unless a need at which it is parked is out."""
        if link.parked_at:
            link.unpark()
        if not link.missing:
            node = link.node
            node.valid = node.links if len(node.links) == 1 else added(node.valid, link)
            if node.worth is not None:
                forget(node)

    def hold(self, node: Node, siblings: Siblings) -> None:
        """Note that one of the revisions of a key has come in."""
        if siblings.held:
            self.contested[siblings.key] = None
        siblings.held.append(node)

    def settle(self, seeds: Sequence[Node]) -> list[Node]:
        """Follow a change to the links or retraction of `seeds` through the graph.

        Returns the nodes whose label is now different: causes before effects, else in order of creation.
        """
        self._late = False
        self._settling += 1
        falling = []
        for node in seeds:
            if node.live and (node.retracted is not None or not _grounded(node)):
                node.live = False
                falling.append(node)
        flips, doubtful = self._fall(falling)
        risen = self._rise(self._raise([*seeds, *doubtful]))
        mixed = bool(flips and risen)
        flips += risen
        gates = self._settle_gates(flips) if self._gates else ()
        for node in seeds:
            if not node.live:
                self.fallen.add(node)
        changed = flips
        if mixed or gates:
            changed = [node for node, times in Counter(flips).items() if times % 2]
        if len(changed) > 1 and self._late:
            return _causal_order(changed, seeds, [*flips, *gates], self._settling)
        changed.sort(key=by_seq)
        return changed

    def _settle_gates(self, flips: list[Node]) -> list[Gate]:
        """Open and close gates until they agree with their keys. No loop has a gate, so this ends."""
        moved, done = [], 0
        while done < len(flips):
            gates = {self._gates[node.name]: node.key for node in flips[done:] if node.name in self._gates}
            done = len(flips)
            for gate in sorted(gates, key=by_seq):
                if gate.live == bool(gates[gate].held):
                    moved.append(gate)
                    gate.live = not gate.live
                    if gate.live:
                        flips += self._rise([gate])
                    else:
                        fell, doubtful = self._fall([gate])
                        flips += fell + self._rise(self._raise(doubtful))
        return moved

    def _raise(self, nodes: Sequence[Node]) -> list[Node]:
        """Mark those of `nodes` live that have reason to be."""
        rising = []
        for node in nodes:
            if node.valid and not node.live and node.retracted is None:
                node.live = True
                node.stamp = self._next_stamp()
                rising.append(node)
        return rising

    def _fall(self, cells: list[Any]) -> tuple[list[Node], list[Node]]:
        """Take out all that rested on `cells`, which the caller has already set to not live.

        Returns the nodes that went out, and also those of them that still had a valid link. That link may be
        part of a loop, so they are doubtful until the fall is over.
        """
        settling, doubtful, outdated = self._settling, [], False
        for cell in cells:
            if cell.siblings:
                cell.siblings.held.remove(cell)
            for link in cell.users:
                if link.missing:
                    if link.since == settling:
                        link.missing += 1
                    else:
                        outdated = True
                    continue
                link.missing, link.since = 1, settling
                if link.late:
                    self._late = True
                node = link.node
                if node.worth is not None:
                    forget(node)
                if len(node.valid) == 1:
                    node.valid = ()
                    if node.live:
                        node.live = False
                        cells.append(node)
                    continue
                node.valid = removed(node.valid, link)
                if node.live and not _grounded(node):
                    node.live = False
                    cells.append(node)
                    doubtful.append(node)
            if outdated:
                _park(cell, settling)
                outdated = False
        nodes = _without_gate(cells)
        self.fallen.update(nodes)
        self.live_count -= len(nodes)
        return nodes, doubtful

    def _rise(self, cells: list[Any]) -> list[Node]:
        """Bring in all that waited for `cells`, which the caller has set live. Returns the nodes now in."""
        nodes = self._spread(cells)
        # A link is unparked only once every live cell has told its users, or it would count one twice.
        while self._woken:
            links, self._woken = self._woken, []
            for link in links:
                self._confirm(link)
            self._late = self._late or any(link.late for link in links)
            nodes += self._spread(self._raise([link.node for link in links]))
        return nodes

    def _spread(self, cells: list[Any]) -> list[Node]:
        """One wave of a rise. It stops at parked links, and leaves them in `_woken`."""
        stamp = self._next_stamp()
        for cell in cells:
            if cell.stamp == stamp:  # nodes that do not rest on each other may share one
                stamp = self._next_stamp()
            if cell.siblings:
                self.hold(cell, cell.siblings)
            for link in cell.users:
                link.missing = missing = link.missing - 1
                if missing:
                    continue
                if link.parked_at:
                    self._woken.append(link)
                    continue
                if link.late:
                    self._late = True
                node = link.node
                node.valid = node.links if len(node.links) == 1 else added(node.valid, link)
                if node.worth is not None:
                    forget(node)
                if not node.live and node.retracted is None:
                    node.live = True
                    node.stamp = stamp
                    cells.append(node)
        nodes = _without_gate(cells)
        self.live_count += len(nodes)
        return nodes


def _park(cell: Cell, settling: int) -> None:
    """Park at a cell that has just gone out the links that were invalid before this call of `settle`."""
    users, hearing = cell.users, []
    cell.parked = parked = cell.parked or {}
    for link in users:
        if link.since == settling:
            hearing.append(link)
        else:
            parked[link] = None
            link.parked_at = link.parked_at or []
            link.parked_at.append(cell)
    cell.users = hearing


def _without_gate(cells: list[Any]) -> list[Node]:
    """A cascade starts from nodes or from one gate, and reaches only nodes."""
    return cells[1:] if cells and type(cells[0]) is Gate else cells


def _grounded(node: Node) -> bool:
    """Whether a live node has a valid link that cannot be resting on the node itself."""
    return any(all(ant.stamp < node.stamp for ant in link.ants) for link in node.valid)


def _causal_order(
    changed: list[Node], seeds: Sequence[Node], flipped: list[Cell], settling: int
) -> list[Node]:
    """`changed`, which is in the order that they flipped, with causes first and otherwise oldest first."""
    by_key: dict[str, list[Node]] = {}
    for node in changed:
        by_key.setdefault(node.name, []).append(node)
    causes: dict[Any, list[Any]] = {node: [] for node in changed}
    for node in seeds:
        causes.pop(node, None)
    for link in dict.fromkeys(link for cell in flipped for link in cell.users):
        if link.node in causes and (not link.missing or link.since == settling):
            for cell in link.needs:
                causes[link.node] += by_key.get(cell.name, ()) if isinstance(cell, Gate) else (cell,)
    return causes_first(sorted(changed, key=by_seq), causes, changed)
