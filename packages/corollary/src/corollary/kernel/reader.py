"""Reading many things from a base as of one moment, for proofs, checks and the projector."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..belief import Belief, Status
from ..justification import Justification
from ..proof_steps import ProofStep, new_step
from ..reads import Reads
from .state import AnIndex, State
from .tms.cells import Link, Node, by_place
from .transaction import Lock

IN, OUT = Status.IN, Status.OUT


class Reader:
    """`with reader:` holds the base's lock and reads its clock once."""

    def __init__(self, state: State, lock: Lock) -> None:
        self.lock, self._state = lock, state
        self._graph = state.graph

    def __enter__(self) -> Reader:
        self.lock.acquire()
        try:
            self.now = self._state.clock()
            self._confidence = self._state.weigh(self.now).of
        except BaseException:
            self.lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.lock.release()

    def step(self, key_or_ref: str, /) -> ProofStep:
        """A revision with its support or, if it is `OUT`, its latest justification."""
        node = self._graph.find(key_or_ref)
        record = self._link_shown(node).record
        return new_step(node.belief, IN if node.live else OUT, self._confidence(node), record)

    def ref_of(self, key_or_ref: str, /) -> str:
        """The ref of the revision that a name means."""
        return self._graph.find(key_or_ref).ref

    def _link_shown(self, node: Node) -> Link:
        if not node.live:
            return node.links[-1]
        return node.valid[0] if len(node.valid) == 1 else self._state.supports.of(node)

    def steps_under(self, roots: Iterable[str], /) -> dict[str, ProofStep]:
        """The steps that some refs rest on, by ref, as `walk` orders them."""
        nodes, links = self._under([*map(self._graph.find, roots)])
        self._state.confidences.work_out_in_order(nodes)
        steps = {}
        for node, link in zip(nodes, links, strict=True):
            record = link.step if type(link.step) is Justification else link.record
            if node.live:
                steps[node.known_ref or node.ref] = new_step(node.belief, IN, node.worth, record)
            else:
                steps[node.ref] = new_step(node.belief, OUT, 0.0, record)
        return steps

    def _under(self, roots: list[Node]) -> tuple[list[Node], list[Link]]:
        """The nodes that `roots` rest on, each after its antecedents, and the link that is shown for each."""
        links: list[Link] = []
        entered: set[Node] = set()
        # On the way down a node gives way to its link, which waits under the antecedents.
        pending: list[Any] = roots[::-1]
        while pending:
            node = pending.pop()
            if type(node) is Link:
                links.append(node)
            elif node not in entered:
                entered.add(node)
                link = node.valid[0] if node.live and len(node.valid) == 1 else self._link_shown(node)
                if link.ants:
                    pending.append(link)
                    pending += link.ants[::-1]
                else:
                    links.append(link)
        return [link.node for link in links], links

    def departing(self, steps: Iterable[tuple[str, ProofStep]], /) -> list[tuple[str, ProofStep]]:
        """The steps that need a closer look: all but the base's own, as sure as it is and unopposed."""
        firsts, others = self._graph.firsts, []
        for ref, step in steps:
            belief = step.belief
            node = firsts.get(belief.key)
            if node is not None and node.siblings:
                node = node.siblings.held[0] if len(node.siblings.held) == 1 else None
            if not (
                node is not None
                and node.belief is belief
                and node.worth == step.confidence
                and node.live
                and len(node.valid) == 1
                and node.valid[0].step is step.justification
            ):
                others.append((ref, step))
        return others

    def justification(self, ref: str, id: str, /) -> Justification | None:
        """A justification of a revision, unless it was replaced or withdrawn."""
        link = self._graph.link(ref, id)
        return link.record if link else None

    def conflicted(self, key: str, /) -> bool:
        """Whether a key has different values `IN`."""
        found = self._graph.keys.get(key)
        return found is not None and len(found.held) > 1 and found.conflicted()

    def newcomers(self, reads: Reads, /) -> list[str]:
        """The believed keys that a rule with these reads has not seen, and would see now."""
        return self._state.watches.newcomers(reads)

    def index(self, kind: type[AnIndex]) -> AnIndex:
        """The base's one index of this class, made at first use and told of the keys that changed since."""
        return self._state.index(kind)

    def calls(self, tool: str, /) -> list[Justification]:
        """The recorded results of a tool, whether they are still believed or not."""
        return [link.record for link in self._graph.said_by(f"tool:{tool}")]

    def believed(self, scope: Iterable[str] | None = None) -> list[tuple[Belief, float]]:
        """The one believed revision of each key that has one, with its confidence, in base order."""
        known = self._graph.firsts
        keys = (
            known.values() if scope is None else sorted({known[k] for k in scope if k in known}, key=by_place)
        )
        confidence = self._confidence
        nodes = [key if key.live and not key.siblings else key.usable() for key in keys]
        return [(node.belief, node.worth or confidence(node)) for node in nodes if node]
