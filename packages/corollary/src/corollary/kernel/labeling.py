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
from operator import attrgetter
from typing import Any

from .confidence import forget
from .graph import Cell, Gate, Graph, Key, Link, Node, by_seq
from .order import causes_first


class Labels:
    """The labels of one graph, and the keys that their changes call attention to."""

    def __init__(self, graph: Graph) -> None:
        self._gates = graph.gates
        self._next_stamp = count(1).__next__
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

    def settle(self, seeds: Sequence[Node]) -> list[Node]:
        """Follow a change to the links or retraction of `seeds` through the graph.

        Returns the nodes whose label is now different: causes before effects, else in order of creation.
        """
        moved: list[Link] = []  # the links that became valid or invalid
        falling = []
        for node in seeds:
            if node.live and (node.retracted is not None or not _grounded(node)):
                node.live = False
                falling.append(node)
        flips = self._fall(falling, moved) if falling else []
        flips += self._rise(self._raise([*seeds, *flips]), moved)
        if self._gates:
            self._settle_gates(flips, moved)
        for node in seeds:
            if not node.live:
                self.fallen[node.key] = None
        return _net(flips, seeds, moved) if len(flips) > 1 else flips

    def _settle_gates(self, flips: list[Node], moved: list[Link]) -> None:
        """Open and close gates until they agree with their keys. No loop has a gate, so this ends."""
        done = 0
        while done < len(flips):
            gates = {self._gates[n.key.name]: n.key for n in flips[done:] if n.key.name in self._gates}
            done = len(flips)
            for gate in sorted(gates, key=by_seq):
                if gate.live == bool(gates[gate].live):
                    gate.live = not gate.live
                    if gate.live:
                        flips += self._rise([gate], moved)
                    else:
                        fell = self._fall([gate], moved)
                        flips += fell + self._rise(self._raise(fell), moved)

    def _raise(self, nodes: Sequence[Node]) -> list[Any]:
        """Mark those of `nodes` live that have reason to be."""
        rising = []
        for node in nodes:
            if node.valid and not node.live and node.retracted is None:
                node.live = True
                node.stamp = self._next_stamp()
                rising.append(node)
        return rising

    def _fall(self, cells: list[Any], moved: list[Link]) -> list[Node]:
        """Take out all that rested on `cells`, which are marked already. Returns the nodes that went out."""
        for cell in cells:
            for link in cell.watchers:
                link.blocker = cell
                for other in link.needs:
                    if other is not cell:
                        del other.watchers[link]
                moved.append(link)
                node = link.node
                node.valid.remove(link)
                if node.worth is not None:
                    forget(node)
                if node.live and not (node.valid and _grounded(node)):
                    node.live = False
                    cells.append(node)
        nodes = cells[1:] if type(cells[0]) is Gate else cells
        self.live_count -= len(nodes)
        fallen = self.fallen
        for node in nodes:
            key = node.key
            key.live.remove(node)
            fallen[key] = None
        return nodes

    def _rise(self, cells: list[Any], moved: list[Link]) -> list[Node]:
        """Bring in all that waited for `cells`, which are marked already. Returns the nodes that came in."""
        next_stamp = self._next_stamp
        for cell in cells:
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
                        other.watchers[link] = None
                    moved.append(link)
                    node = link.node
                    node.valid.append(link)
                    if node.worth is not None:
                        forget(node)
                    if not node.live and node.retracted is None:
                        node.live = True
                        node.stamp = next_stamp()
                        cells.append(node)
        nodes = cells[1:] if cells and type(cells[0]) is Gate else cells
        self.live_count += len(nodes)
        for node in nodes:
            live = node.key.live
            if live:
                self.contested[node.key] = None
            live.append(node)
        return nodes


def _grounded(node: Node) -> bool:
    """Whether a live node has a valid link that cannot be resting on the node itself."""
    return any(all(ant.stamp < node.stamp for ant in link.ants) for link in node.valid)


def _net(flips: list[Node], seeds: Sequence[Node], moved: list[Link]) -> list[Node]:
    """The nodes that flipped an odd number of times, in the order that `settle` promises."""
    if len(set(flips)) < len(flips):
        flips = [node for node, times in Counter(flips).items() if times % 2]
    ordered = sorted(flips, key=by_seq)
    if not any(map(attrgetter("late"), moved)):
        return ordered
    by_key: dict[str, list[Cell]] = {}
    for node in ordered:
        by_key.setdefault(node.key.name, []).append(node)
    causes: dict[Any, list[Any]] = {node: [] for node in ordered}
    for link in moved:
        if link.node in causes:
            for cell in link.needs:
                causes[link.node] += by_key.get(cell.name, ()) if isinstance(cell, Gate) else (cell,)
    for node in seeds:
        causes.pop(node, None)
    return causes_first(ordered, causes, flips)
