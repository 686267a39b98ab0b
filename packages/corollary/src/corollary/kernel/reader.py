"""Reading many things from a base as of one moment, for proofs, checks and the projector."""

from __future__ import annotations

from collections.abc import Iterable

from ..belief import Belief, Status
from ..justification import Justification
from ..proof_steps import ProofStep, new_step
from ..reads import Reads
from .state import AnIndex, State
from .tms.cells import Key, by_place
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
        if not node.live:
            return new_step(node.belief, OUT, 0.0, node.links[-1].record)
        link = node.valid[0] if len(node.valid) == 1 else self._state.supports.of(node)
        return new_step(node.belief, IN, node.worth or self._confidence(node), link.record)

    def steps_under(self, roots: Iterable[str], /) -> dict[str, ProofStep]:
        """The steps that some refs rest on, by ref, as `walk` orders them."""
        confidence = self._confidence
        done: dict[str, ProofStep] = {}
        entered: dict[str, ProofStep] = {}
        pending = [*roots][::-1]
        # A ref is met twice: on the way down, and then under an empty one once its antecedents are done.
        while pending:
            ref = pending.pop()
            if not ref:
                ref = pending.pop()
                done[ref] = entered[ref]
            elif ref not in entered:
                node = self._graph.find(ref)
                if node.live and len(node.valid) == 1:
                    record = node.valid[0].record
                    step = entered[ref] = new_step(node.belief, IN, node.worth or confidence(node), record)
                    needs = record.antecedents
                else:
                    step = entered[ref] = self.step(ref)
                    needs = step.antecedents
                if needs:
                    pending += (ref, "", *needs[::-1])
                else:
                    done[ref] = step
        return done

    def departing(self, steps: Iterable[tuple[str, ProofStep]], /) -> list[tuple[str, ProofStep]]:
        """The steps that need a closer look: all but the base's own, as sure as it is and unopposed."""
        find, others = self._graph.get, []
        for ref, step in steps:
            node = find(ref)
            if not (
                node is not None
                and node.belief is step.belief
                and node.worth == step.confidence
                and node.live
                and len(node.valid) == len(node.key.held) == 1
                and node.valid[0].record is step.justification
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
        known = self._graph.keys
        keys = (
            known.values() if scope is None else sorted({known[k] for k in scope if k in known}, key=by_place)
        )
        confidence = self._confidence
        return [(node.belief, node.worth or confidence(node)) for node in map(Key.usable, keys) if node]
