"""The net changes of label since someone last asked."""

from __future__ import annotations

from collections import Counter
from itertools import repeat, starmap

from ...changes import Change, ChangeKind
from ...records import unfrozen
from .cells import Node
from .graph import Graph

_BlankChange = unfrozen(Change)


class ChangeLog:
    """Every change of a label, in order. A node that is listed an even number of times is as it was."""

    def __init__(self) -> None:
        self.flips: list[Node] = []
        self.has_repeats = False  # whether a node may be listed more than once
        self.direct: list[Node] = []  # those asserted, retracted, restored or expired themselves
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
                log.flips.append(node)
        log.flips += [node for node in graph.nodes() if node.live and node.ref not in believed]
        return log

    @classmethod
    def leading_from(cls, before: dict[Node, bool], direct: list[Node]) -> ChangeLog:
        """The shortest log for which `before` gives this."""
        log = cls()
        log.flips = [*before, *(node for node, was_live in before.items() if node.live is was_live)]
        log.has_repeats, log.direct = len(log.flips) > len(before), list(dict.fromkeys(direct))
        return log

    def before(self) -> dict[Node, bool]:
        """Whether each node that is listed was live at first."""
        return {node: node.live != (times % 2 == 1) for node, times in Counter(self.flips).items()}

    def note(self, changed: list[Node]) -> None:
        """Take note of some different nodes whose label has just changed."""
        self.has_repeats = bool(self.flips)
        self.flips += changed

    def truncate(self, flips: int, direct: int) -> None:
        """Go back to when the log had these lengths."""
        del self.flips[flips:], self.direct[direct:]

    def take_back(self, node: Node) -> None:
        """Forget the arrival of the newest node."""
        for nodes in (self.flips, self.direct):
            if nodes and nodes[-1] is node:
                nodes.pop()

    def shortened(self) -> ChangeLog:
        """A log that says the same, and lists no node more than twice."""
        log = self.leading_from(self.before(), self.direct)
        log.reasons = self.reasons
        return log

    def changed(self) -> list[Node]:
        """The nodes whose label is not what it was, in the order that each first changed."""
        if not self.has_repeats:
            return self.flips
        return [node for node, times in Counter(self.flips).items() if times % 2]

    def net(self) -> list[Change]:
        """A change for each of those."""
        came, went, nodes = ChangeKind.IN, ChangeKind.OUT, self.changed()
        changes = list(starmap(_BlankChange, repeat((), len(nodes))))
        for change, node in zip(changes, nodes, strict=True):
            change.kind = came if node.live else went
            change.belief = node.belief
            change.reason = node.reason or self.reasons.get(node, "")
            change.__class__ = Change
        return changes

    def kept(self, graph: Graph) -> list[Change]:
        """A `KEPT` entry for each believed conclusion that nothing touched."""
        before = self.before()
        keys = dict.fromkeys(node.name for node in self.direct if node.live is not before[node])
        reason = f"independent of {', '.join(keys)}" if keys else "unaffected"
        return [
            Change(ChangeKind.KEPT, node.belief, reason)
            for node in graph.in_order()
            if node.live and node not in before and any(link.step.kind != "premise" for link in node.links)
        ]
