"""Keeps every label at the least solution while the graph changes.

Two invariants hold between calls of `settle`:

- A link that is not off is in the `watchers` of all it needs if it is valid, and otherwise only in
  those of its `blocker`. So a change never visits links that something else keeps invalid, however
  many outdated revisions there are.
- A live node has a valid link whose antecedents all have lower stamps. So no loop holds itself up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from .confidence import forget
from .graph import Cell, Gate, Graph, Key, Link, Node, by_seq
from .order import causes_first


class Labels:
    """The labels of one graph, and the keys that their changes call attention to."""

    def __init__(self, graph: Graph) -> None:
        self._gates = graph.gates
        self._next_stamp = count(1).__next__
        self._late = False  # whether this settling has met a link with a cause newer than its node
        self.live_count = 0
        # Each holds at least the keys it names. Whoever reads one drops those that no longer belong.
        self.contested: dict[Key, None] = {}  # several revisions are IN
        self.fallen: dict[Key, None] = {}  # none is IN, and one might be derived again

    def switch_on(self, link: Link) -> None:
        """Let a link count. Its node must be settled afterwards."""
        link.off = False
        for cell in link.needs:
            if not cell.live:
                link.blocker = cell
                cell.watchers[link] = None
                return
        link.blocker = None
        for cell in link.needs:
            cell.watchers[link] = None
        link.node.valid.append(link)
        if link.node.worth is not None:
            forget(link.node)

    def switch_off(self, link: Link) -> None:
        """Stop a link from counting. Its node must be settled afterwards."""
        link.off = True
        if link.blocker is not None:
            del link.blocker.watchers[link]
            return
        for cell in link.needs:
            del cell.watchers[link]
        link.node.valid.remove(link)
        forget(link.node)

    def admit(self, node: Node) -> None:
        """Bring in a new node that has a valid link. Unless its key has a gate, nothing else can follow."""
        node.live = True
        node.stamp = self._next_stamp()
        self.live_count += 1
        if node.key.live:
            self.contested[node.key] = None
        node.key.live.append(node)

    def settle(self, seeds: Sequence[Node]) -> list[Node]:
        """Follow a change to the links or retraction of `seeds` through the graph.

        Returns the nodes whose label is now different: causes before effects, else in order of creation.
        """
        self._late = False
        falling = []
        for node in seeds:
            if node.live and (node.retracted is not None or not _grounded(node)):
                node.live = False
                falling.append(node)
        flips = self._fall(falling) if falling else []
        risen = self._rise(self._raise([*seeds, *flips]))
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
            return _causal_order(changed, seeds, [*flips, *gates])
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
                        fell = self._fall([gate])
                        flips += fell + self._rise(self._raise(fell))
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

    def _fall(self, cells: list[Any]) -> list[Node]:
        """Take out all that rested on `cells`, which are marked already. Returns the nodes now out."""
        fallen = self.fallen
        for cell in cells:
            if type(cell) is Node:
                cell.key.live.remove(cell)
                fallen[cell.key] = None
            for link in cell.watchers:
                link.blocker = cell
                for other in link.needs:
                    if other is not cell:
                        del other.watchers[link]
                if link.late:
                    self._late = True
                node = link.node
                node.valid.remove(link)
                if node.worth is not None:
                    forget(node)
                if node.live and not (node.valid and _grounded(node)):
                    node.live = False
                    cells.append(node)
        nodes = _without_gate(cells)
        self.live_count -= len(nodes)
        return nodes

    def _rise(self, cells: list[Any]) -> list[Node]:
        """Bring in all that waited for `cells`, which are marked already. Returns the nodes now in."""
        next_stamp = self._next_stamp
        for cell in cells:
            if type(cell) is Node:
                live = cell.key.live
                if live:
                    self.contested[cell.key] = None
                live.append(cell)
            watchers = cell.watchers
            for link in [*watchers]:
                if link.blocker is not cell:
                    continue
                for other in link.needs:
                    if not other.live:
                        link.blocker = other
                        other.watchers[link] = watchers.pop(link)
                        break
                else:
                    link.blocker = None
                    for other in link.needs:
                        if other is not cell:
                            other.watchers[link] = None
                    if link.late:
                        self._late = True
                    node = link.node
                    node.valid.append(link)
                    if node.worth is not None:
                        forget(node)
                    if not node.live and node.retracted is None:
                        node.live = True
                        node.stamp = next_stamp()
                        cells.append(node)
        nodes = _without_gate(cells)
        self.live_count += len(nodes)
        return nodes


def _without_gate(cells: list[Any]) -> list[Node]:
    """A cascade starts from nodes or from one gate, and reaches only nodes."""
    return cells[1:] if cells and type(cells[0]) is Gate else cells


def _grounded(node: Node) -> bool:
    """Whether a live node has a valid link that cannot be resting on the node itself."""
    return any(all(ant.stamp < node.stamp for ant in link.ants) for link in node.valid)


def _causal_order(changed: list[Node], seeds: Sequence[Node], flipped: list[Cell]) -> list[Node]:
    """`changed`, which is in the order that they flipped, with causes first and otherwise oldest first."""
    by_key: dict[str, list[Node]] = {}
    for node in changed:
        by_key.setdefault(node.name, []).append(node)
    causes: dict[Any, list[Any]] = {node: [] for node in changed}
    for node in seeds:
        causes.pop(node, None)
    for link in dict.fromkeys(link for cell in flipped for link in cell.watchers):
        for cell in link.needs if link.node in causes else ():
            causes[link.node] += by_key.get(cell.name, ()) if isinstance(cell, Gate) else (cell,)
    return causes_first(sorted(changed, key=by_seq), causes, changed)
