"""Listing conflicts, and applying their resolutions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from ...belief import Belief, format_value, values_equal
from ...conflict import Conflict, ConflictKind, Resolution
from ...proof import Proof
from ...proof_steps import walk
from ...records import typed
from ..events import Resolve, Withdraw
from ..reader import Reader
from ..state import State
from ..tms.cells import Key, Node, by_place
from .outcomes import accountable, learn

Sides = Belief | str | Iterable[Belief | str]


def conflicted_keys(state: State) -> list[Key]:
    """The keys that have different values `IN`, in base order."""
    labels = state.labels
    labels.contested = {key: None for key in labels.contested if len(key.held) > 1}
    return sorted(filter(Key.conflicted, labels.contested), key=by_place)


def open_conflicts(state: State, reader: Reader) -> list[Conflict]:
    """The value conflicts, then the violated constraints."""

    def conflict(kind: ConflictKind, subject: str, nodes: Sequence[Node], description: str) -> Conflict:
        beliefs = tuple([node.belief for node in nodes])
        proofs = tuple(
            [Proof((n.ref,), tuple(walk([n.ref], reader.step).values()), reader.now) for n in nodes]
        )
        return Conflict(f"{kind}:{subject}", kind, subject, beliefs, description, proofs)

    found = []
    for key in conflicted_keys(state):
        sides = key.believed()
        values: list[Any] = []
        for node in sides:
            if not any(values_equal(node.belief.value, value) for value in values):
                values.append(node.belief.value)
        description = f"{len(values)} incompatible values ({', '.join(map(format_value, values))})"
        found.append(conflict(ConflictKind.VALUE, key.name, sides, description))
    return found + [conflict(ConflictKind.CONSTRAINT, *each) for each in state.constraints.violated()]


def decide(state: State, conflict: Conflict, keep: Sides | None, retract: Sides | None) -> tuple[str, ...]:
    """The refs to retract, given the sides to keep or those to retract."""
    given = retract if keep is None else keep
    if given is None or (keep is not None and retract is not None):
        raise ValueError("pass exactly one of keep= and retract=")
    refs = tuple(dict.fromkeys(map(conflict.side, [given] if isinstance(given, Belief | str) else given)))
    if keep is None:
        return refs
    if gone := [ref for ref in refs if not state.graph.find(ref).live]:
        raise ValueError(f"cannot keep {gone[0]}, which is no longer IN; ask for the conflicts again")
    return conflict.all_but(*refs)


def apply_resolution(state: State, now: datetime, conflict: Conflict, resolution: Resolution) -> None:
    """Retract what a resolution names and, if it is authoritative, teach the ledger."""
    sides = [state.graph.find(ref) for ref in conflict.refs]
    if strangers := [ref for ref in resolution.retract if ref not in conflict.refs]:
        raise ValueError(
            f"{strangers[0]!r} is not part of {conflict.id}, whose sides are {', '.join(conflict.refs)}"
        )
    losers = [node for node in sides if node.ref in resolution.retract and node.retracted is None]
    if not losers:
        return
    reason = typed(resolution.reason, str, "reason") or default_reason(conflict)
    state.apply(Withdraw(now, [(node.ref, None, reason) for node in losers]))
    state.apply(Resolve(now, conflict.id, [node.ref for node in losers]))
    if resolution.authoritative:
        for node in losers:
            learn(state, now, node, accountable(state.graph.links_of(node)), False, reason)
        # That a constraint holds again says nothing of whether the other values are true.
        for node in sides if conflict.kind == ConflictKind.VALUE else ():
            if node.live:
                learn(state, now, node, accountable(state.graph.links_of(node)), True, reason)


def default_reason(conflict: Conflict) -> str:
    """The reason of a resolution that gives none."""
    return f"resolved conflict {conflict.id}"
