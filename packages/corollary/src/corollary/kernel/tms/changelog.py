"""The net changes of label since someone last asked."""

from __future__ import annotations

from ...changes import Change, ChangeKind, new_change
from .cells import Node
from .graph import Graph


class ChangeLog:
    """The nodes whose label changed, in the order that each first did."""

    def __init__(self) -> None:
        self.before: dict[Node, bool] = {}  # whether each was live
        self.direct: dict[Node, None] = {}  # those asserted, retracted, restored or expired themselves
        self.reasons: dict[Node, str] = {}  # for those that were read anew, and so have none

    @classmethod
    def since(cls, believed: dict[str, Node], graph: Graph) -> ChangeLog:
        """The log that leads from these `IN` revisions of an earlier graph to the labels of this one."""
        log = cls()
        for ref, old in believed.items():
            node = graph.get(ref)
            if node is None:
                node, old.live, old.reason = old, False, "no longer in the store's live state"
            if not node.live:
                log.before[node] = True
        log.before.update({node: False for node in graph.nodes() if node.live and node.ref not in believed})
        return log

    def note(self, changed: list[Node]) -> None:
        """Take note of nodes whose label has just changed."""
        before = self.before
        for node in changed:
            if node not in before:
                before[node] = not node.live

    def truncate(self, changed: int, direct: int) -> None:
        """Go back to when the log had these lengths."""
        while len(self.before) > changed:
            self.before.popitem()
        while len(self.direct) > direct:
            self.direct.popitem()

    def net(self) -> list[Change]:
        """A change for each node whose label is not what it was."""
        came, went = ChangeKind.IN, ChangeKind.OUT
        return [
            new_change(went if was_live else came, node.belief, node.reason or self.reasons.get(node, ""))
            for node, was_live in self.before.items()
            if node.live is not was_live
        ]

    def kept(self, graph: Graph) -> list[Change]:
        """A `KEPT` entry for each believed conclusion that nothing touched."""
        keys = dict.fromkeys(node.name for node in self.direct if node.live is not self.before[node])
        reason = f"independent of {', '.join(keys)}" if keys else "unaffected"
        return [
            new_change(ChangeKind.KEPT, node.belief, reason)
            for node in graph.in_order()
            if node.live
            and node not in self.before
            and any(link.step.kind != "premise" for link in node.links)
        ]
