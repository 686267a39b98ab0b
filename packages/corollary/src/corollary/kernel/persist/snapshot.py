"""A base as one JSON document, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import repeat
from operator import attrgetter
from typing import Any

from ...belief import Belief
from ...files import Convert, write_values
from ...justification import Justification
from ...records import check_fraction, texts, typed
from ...trust import TrustPolicy
from ..state import State
from ..tms.cells import Node
from ..tms.watches import Family
from . import snapshot_records
from .rebuild import Contents, rebuild

FORMAT = "corollary.beliefbase"
PLAIN_VERSION = 2
TAGGED_VERSION = 3
TRACKED_VERSION = 4  # tagged too, with a `for_each` or a justification that has `reads`


def to_dict(
    state: State, with_ledger: bool, records: Callable[[State, Convert], dict[str, Any]] | None = None
) -> dict[str, Any]:
    """The snapshot of a base. `records` may take the place of `dump`."""
    state.graph.recall()
    families = [family.to_list() for _, family in sorted(state.watches.families.items())]
    tracked = bool(families) or any(
        link.step.reads for links in state.graph.by_source.values() for link in links
    )
    contents, tagged = write_values(lambda write: (records or dump)(state, write), always_tagged=tracked)
    version = TRACKED_VERSION if tracked else TAGGED_VERSION if tagged else PLAIN_VERSION
    data = {"format": FORMAT, "version": version, **contents}
    if tracked:
        outdated = [link.record.id for link in state.graph.links() if link.off and link.step.reads]
        data |= {"for_each": families, "outdated": outdated}
    if any(map(_lacks_revisions, state.graph.firsts.values())):
        data["compacted"] = True
    if with_ledger:
        data["ledger"] = state.ledger.to_dict()
    if names := list(dict.fromkeys([*state.constraints.expected, *state.constraints.by_name])):
        data["constraints"] = names
    return data


def _lacks_revisions(key: Node) -> bool:
    return len(key.revisions) < key.revisions[-1].belief.revision if key.siblings else key.belief.revision > 1


def dump(state: State, write: Convert) -> dict[str, Any]:
    """The beliefs, justifications, documents and history, with users' values passed through `write`."""
    history = state.whole_history()
    nodes = list(state.graph.in_order())
    return {
        "beliefs": [belief_entry(node, write) for node in nodes],
        "justifications": [link.record.to_dict(write) for link in state.graph.links()],
        "documents": dict(state.documents),
        "reasons": reasons(state, nodes),
        "history": [
            {"at": event.at.isoformat(), "action": event.action, "ref": event.ref, "detail": event.detail}
            for event in history
        ],
    }


def belief_entry(node: Node, write: Convert) -> dict[str, Any]:
    """A revision as a snapshot holds it."""
    retracted = node.retracted is not None
    return {
        "belief": node.belief.to_dict(write),
        "retracted": retracted,
        "retract_reason": node.retracted or "",
    }


def reasons(state: State, nodes: list[Node]) -> dict[str, str]:
    """The reason for each revision's last change, by ref."""
    earlier = state.earlier_reasons
    return {node.belief.ref: why for node in nodes if (why := node.reason or earlier.get(node.ref))}


def fill(
    state: State,
    data: Mapping[str, Any],
    read: Convert,
    now: datetime,
    version: int = PLAIN_VERSION,
) -> None:
    """Undo `dump`, into an empty state, and label the graph as of `now`."""

    def listed(name: str) -> list[Any]:
        return typed(data.get(name, []), list, name)

    for name, text in typed(data.get("documents", {}), dict, "documents").items():
        state.documents[name] = typed(text, str, "a document")
    times = snapshot_records.Times()
    history = list(snapshot_records.events(listed("history"), times))
    state.history += history
    entries = typed(data["beliefs"], list, "beliefs")
    beliefs = snapshot_records.beliefs(entries, read, times)
    revisions = list(_revisions(zip(entries, beliefs, strict=True), data.get("compacted") is True))
    entries = typed(data["justifications"], list, "justifications")
    records = list(snapshot_records.justifications(entries, read, times))
    if version == 1:
        records = [_unfold_trust(record, state.trust) for record in records]
    ids, outdated = _checked_ids(records), set(texts(listed("outdated"), "outdated"))
    contents = Contents(
        revisions=revisions,
        arrivals=zip(records, repeat("")),
        is_off=lambda record: record.id in outdated or (bool(record.valid_until) and record.expired(now)),
        issued=max(map(int, filter(str.isdecimal, [id[1:] for id in ids if id[:1] == "j"])), default=0),
        families=[Family.of(*row) for row in listed("for_each")],
        # The file groups revisions by key, so only the history tells in what order they were made.
        order_made=map(attrgetter("ref"), history),
    )
    rebuild(state, contents)
    reasons = typed(data.get("reasons", {}), dict, "reasons")
    for node in state.graph.in_order():
        ref = node.known_ref or node.ref
        if not node.links:
            raise ValueError(f"{ref} has no justification")
        reason = reasons.get(ref, "")
        node.reason = node.reason or (reason if type(reason) is str else typed(reason, str, "a reason"))


def _revisions(beliefs: Iterable[tuple[Any, Belief]], compacted: bool) -> Iterator[tuple[Belief, str | None]]:
    latest: dict[str, int] = {}
    for entry, belief in beliefs:
        skipped = belief.revision - latest.get(belief.key, 0) - 1
        if skipped < 0 or (skipped and not compacted):
            raise ValueError(f"the revisions of {belief.key!r} are not numbered 1, 2, 3 and so on")
        latest[belief.key] = belief.revision
        if (retracted := entry.get("retracted", False)) is not False and typed(retracted, bool, "retracted"):
            yield belief, typed(entry.get("retract_reason") or "", str, "retract_reason")
        else:
            yield belief, None


def _checked_ids(records: list[Justification]) -> set[str]:
    ids = {record.id for record in records}
    if len(ids) < len(records):
        raise ValueError("two justifications have the same id")
    for record in records:
        if not 0 <= record.confidence <= 1:
            check_fraction(record.confidence)
        if record.kind == "premise" and (record.antecedents or record.unless):
            raise ValueError(f"premise {record.id} cannot have antecedents")
        if record.kind == "rule" and not record.rule:
            raise ValueError(f"{record.id} names no rule")
        if record.reads and record.kind != "rule":
            raise ValueError(f"{record.id} has reads, but is no rule's")
    return ids


def _unfold_trust(record: Justification, trust: TrustPolicy) -> Justification:
    """Version 1 stored a model step's certainty multiplied by the trust in its source."""
    if record.kind != "model":
        return record
    prior = trust.sources["rule"] if record.formula else trust.confidence_for(record.source)
    return replace(record, confidence=min(1.0, record.confidence / prior) if prior else 1.0)
