"""Keeps every label at the least solution while the graph changes.

Two invariants hold between calls of `settle`:

- A link is valid exactly when it has nothing `missing`. One that an earlier change left invalid is
  parked at each further need that goes out, and hears from none of those until it would be valid
  again. So outdated revisions cost a change nothing, however many there are.
- A live node has a valid link whose antecedents all have lower stamps. So no loop holds itself up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .confidence import forget
from .graph import Cell, Gate, Graph, Key, Link, Node, by_seq
from .order import causes_first
from .small_sets import added, removed


class Labels:
    """The labels of one graph, and the keys that their changes call attention to."""

    def __init__(self, graph: Graph) -> None:
        self._gates = graph.gates
        self._next_stamp = graph.tick
        self._settling = 0
        self._woken: list[Link] = []  # parked links that all they hear from has come back to
        self._late = False  # whether this settling has met a link with a cause newer than its node
        self.live_count = 0
        # Each holds at least the keys it names. Whoever reads one drops those that no longer belong.
        self.contested: dict[Key, None] = {}  # several revisions are IN
        self.fallen: dict[Key, None] = {}  # none is IN, and one might be derived again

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
            link.node.valid = added(link.node.valid, link)
            if link.node.worth is not None:
                forget(link.node)

    def admit(self, link: Link) -> None:
        """`switch_on` and `settle` for a new node whose link lacks nothing and whose key has no gate."""
        node, key = link.node, link.node.key
        link.off, link.missing = False, 0
        node.valid = node.links
        node.live, node.stamp = True, node.seq
        self.live_count += 1
        if key.live:
            self.contested[key] = None
        key.live = key.revisions if len(key.revisions) == 1 else added(key.live, node)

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
                self.fallen[node.key] = None
        changed = flips
        if mixed or gates:
            changed = [node for node, times in Counter(flips).items() if times % 2]
        if len(changed) > 1 and self._late:
            return _causal_order(changed, seeds, [*flips, *gates], self._settling)
        return sorted(changed, key=by_seq)

    def _settle_gates(self, flips: list[Node]) -> list[Gate]:
        """Open and close gates until they agree with their keys. No loop has a gate, so this ends."""
        moved, done = [], 0
        while done < len(flips):
            gates = {self._gates[node.name]: node.key for node in flips[done:] if node.name in self._gates}
            done = len(flips)
            for gate in sorted(gates, key=by_seq):
                if gate.live == bool(gates[gate].live):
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
        """Take out all that rested on `cells`, which are marked already.

        Returns the nodes now out, and those of them that had a valid link which may rest on themselves.
        """
        fallen, settling, doubtful = self.fallen, self._settling, []
        for cell in cells:
            if type(cell) is Node:
                key = cell.key
                key.live = () if len(key.live) == 1 else removed(key.live, cell)
                fallen[key] = None
            outdated = False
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
                node.valid = () if len(node.valid) == 1 else removed(node.valid, link)
                if node.worth is not None:
                    forget(node)
                if node.live and not (node.valid and _grounded(node)):
                    node.live = False
                    cells.append(node)
                    if node.valid:
                        doubtful.append(node)
            if outdated:
                _park(cell, settling)
        nodes = _without_gate(cells)
        self.live_count -= len(nodes)
        return nodes, doubtful

    def _rise(self, cells: list[Any]) -> list[Node]:
        """Bring in all that waited for `cells`, which are marked already. Returns the nodes now in."""
        nodes = self._spread(cells)
        # Links are unparked only between waves, when every marked cell has told its users.
        while self._woken:
            links, self._woken = self._woken, []
            for link in links:
                self._confirm(link)
            self._late = self._late or any(link.late for link in links)
            nodes += self._spread(self._raise([link.node for link in links]))
        return nodes

    def _spread(self, cells: list[Any]) -> list[Node]:
        next_stamp = self._next_stamp
        for cell in cells:
            if type(cell) is Node:
                key = cell.key
                if key.live:
                    self.contested[key] = None
                key.live = key.revisions if len(key.revisions) == 1 else added(key.live, cell)
            for link in cell.users:
                link.missing -= 1
                if link.missing:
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
                    node.stamp = next_stamp()
                    cells.append(node)
        nodes = _without_gate(cells)
        self.live_count += len(nodes)
        return nodes


def _park(cell: Cell, settling: int) -> None:
    """Stop telling the links that were invalid before this settling about a cell that just went out."""
    users, parked = cell.users, cell.parked or {}
    cell.users, cell.parked = [], parked
    for link in users:
        if link.since == settling:
            cell.users.append(link)
        else:
            parked[link] = None
            link.parked_at = link.parked_at or []
            link.parked_at.append(cell)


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
