"""Which valid justification counts as a belief's support: the newest that does not rest on the belief."""

from __future__ import annotations

from heapq import heapify, heappop, heappush

from .cells import Link, Node, by_seq
from .order import components


class Supports:
    """Chooses supports so that they form no loop, and depend on the graph alone, not on its past."""

    def __init__(self) -> None:
        self.chosen: dict[Node, Link] = {}  # must be cleared when the graph changes

    def of(self, node: Node) -> Link:
        """The support of a live node."""
        if len(node.valid) == 1:
            return node.valid[0]
        newest = max(node.valid, key=by_seq)
        if not newest.ants or not node.users:
            return newest
        if node not in self.chosen:
            for component in components([node], self._open_antecedents):
                self.chosen.update(_choose(component))
        return self.chosen[node]

    def _open_antecedents(self, node: Node) -> list[Node]:
        return [ant for link in node.valid for ant in link.ants if ant not in self.chosen]


def _choose(component: list[Node]) -> dict[Node, Link]:
    """Supports within one strongly connected component: any without a loop first, then newer ones."""
    links = sorted((link for node in component for link in node.valid), key=by_seq)
    chosen = _oldest_supports(component, links)
    improved = True
    while improved:
        improved = False
        for link in links:
            if link.seq > chosen[link.node].seq and not _rests_on_itself(link, chosen):
                chosen[link.node] = link
                improved = True
    return chosen


def _oldest_supports(component: list[Node], links: list[Link]) -> dict[Node, Link]:
    users: dict[Node, list[Link]] = {node: [] for node in component}
    waits = dict.fromkeys(links, 0)
    for link in links:
        for ant in link.ants:
            if ant in users:
                users[ant].append(link)
                waits[link] += 1
    ready = [(link.seq, link) for link in links if not waits[link]]
    heapify(ready)
    chosen: dict[Node, Link] = {}
    while ready:
        _, link = heappop(ready)
        if chosen.setdefault(link.node, link) is link:
            for user in users[link.node]:
                waits[user] -= 1
                if not waits[user]:
                    heappush(ready, (user.seq, user))
    return chosen


def _rests_on_itself(link: Link, chosen: dict[Node, Link]) -> bool:
    stack, seen = list(link.ants), set()
    while stack:
        node = stack.pop()
        if node is link.node:
            return True
        if node in chosen and node not in seen:
            seen.add(node)
            stack += chosen[node].ants
    return False
