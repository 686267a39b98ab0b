"""A base as one JSON document, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ...belief import Belief
from ...changes import Event
from ...files import Convert, write_values
from ...justification import Justification
from ...records import check_fraction, texts, typed
from ...trust import TrustPolicy
from ..state import State
from ..tms.changelog import ChangeLog
from ..tms.graph import Cell, Gate, Graph, Link, Node
from ..tms.order import components
from ..tms.watches import Family
from . import snapshot_records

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
        link.record.reads for node in state.graph.nodes.values() for link in node.links
    )
    contents, tagged = write_values(lambda write: (records or dump)(state, write), always_tagged=tracked)
    version = TRACKED_VERSION if tracked else TAGGED_VERSION if tagged else PLAIN_VERSION
    data = {"format": FORMAT, "version": version, **contents}
    if tracked:
        outdated = [link.record.id for link in state.graph.links() if link.off and link.record.reads]
        data |= {"for_each": families, "outdated": outdated}
    if any(len(key.revisions) < key.revisions[-1].belief.revision for key in state.graph.keys.values()):
        data["compacted"] = True
    if with_ledger:
        data["ledger"] = state.ledger.to_dict()
    if names := list(dict.fromkeys([*state.constraints.expected, *state.constraints.by_name])):
        data["constraints"] = names
    return data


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
    return {node.ref: why for node in nodes if (why := node.reason or state.earlier_reasons.get(node.ref))}


def fill(
    state: State,
    data: Mapping[str, Any],
    read: Convert,
    expired: Callable[[Justification], bool],
    version: int = PLAIN_VERSION,
) -> None:
    """Undo `dump`, into an empty state, and label the graph."""
    graph = state.graph
    for name, text in typed(data.get("documents", {}), dict, "documents").items():
        state.documents[name] = typed(text, str, "a document")
    times = snapshot_records.Times()
    history = list(snapshot_records.events(typed(data.get("history", []), list, "history"), times))
    state.history += history
    entries = typed(data["beliefs"], list, "beliefs")
    beliefs = zip(entries, snapshot_records.beliefs(entries, read, times), strict=True)
    _add_nodes(graph, beliefs, history, data.get("compacted") is True)
    for ref, reason in typed(data.get("reasons", {}), dict, "reasons").items():
        if node := graph.nodes.get(ref):
            node.reason = reason if type(reason) is str else typed(reason, str, "a reason")
    entries = typed(data["justifications"], list, "justifications")
    records = list(snapshot_records.justifications(entries, read, times))
    if version == 1:
        records = [_unfold_trust(record, state.trust) for record in records]
    _add_links(graph, records)
    outdated = set(texts(data.get("outdated", ()), "outdated"))
    families = [Family.of(*row) for row in typed(data.get("for_each", []), list, "for_each")]
    label(state, (lambda j: j.id in outdated or expired(j)) if outdated else expired, families)


def label(state: State, expired: Callable[[Justification], bool], families: Iterable[Family]) -> None:
    """Label a graph whose links are all still off, and start its families."""
    for nodes in _strata(state.graph):
        for node in nodes:
            for link in node.links:
                if not expired(link.record):
                    state.switch_on(link)
        state.relabel(nodes)
    if state.drop_outdated():  # evidence has expired since, which let in a key that it had defeated
        state.changes = ChangeLog()
    state.trail.clear()
    for family in families:
        state.watches.declare(family.target.text, family)


def _add_nodes(
    graph: Graph, beliefs: Iterable[tuple[Any, Belief]], history: list[Event], compacted: bool
) -> None:
    for entry, belief in beliefs:
        key = graph.keys.get(belief.key)
        skipped = belief.revision - (key.next_revision() if key else 1)
        if skipped < 0 or (skipped and not compacted):
            raise ValueError(f"the revisions of {belief.key!r} are not numbered 1, 2, 3 and so on")
        node = graph.add_node(belief, belief.ref)
        node.note_stand_ins()
        if (retracted := entry.get("retracted", False)) is not False and typed(retracted, bool, "retracted"):
            node.retracted = typed(entry.get("retract_reason") or "", str, "retract_reason")
    # The file groups revisions by key, so only the history tells in what order they were made.
    made = dict.fromkeys([*map(graph.nodes.get, map(attrgetter("ref"), history)), *graph.nodes.values()])
    for seq, node in enumerate(filter(None, made), 1):
        node.seq = seq


def _add_links(graph: Graph, records: list[Justification]) -> None:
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
        graph.add_link(record, graph.nodes[record.conclusion])
    numbers = [id[1:] for id in ids if id[:1] == "j"]
    graph.issued = max(map(int, filter(str.isdecimal, numbers)), default=0)
    if bare := next((node for node in graph.nodes.values() if not node.links), None):
        raise ValueError(f"{bare.ref} has no justification")


def _strata(graph: Graph) -> Iterable[list[Node]]:
    """The nodes in groups to be labelled one after another: a defeater before what it defeats."""
    if not graph.gates:
        yield list(graph.nodes.values())
        return

    def needs(cell: Any) -> Iterable[Cell]:
        if isinstance(cell, Gate):
            return graph.keys[cell.name].revisions if cell.name in graph.keys else ()
        links: list[Link] = cell.links
        return [need for link in links for need in link.needs]

    cells: list[Any] = list(graph.nodes.values())
    for component in components(cells, needs):
        gate = next((cell for cell in component if isinstance(cell, Gate)), None)
        if gate is None:
            yield component
        elif len(component) > 1:
            raise ValueError(f"{gate.name!r} depends on its own absence")


def _unfold_trust(record: Justification, trust: TrustPolicy) -> Justification:
    """Version 1 stored a model step's certainty multiplied by the trust in its source."""
    if record.kind != "model":
        return record
    prior = trust.sources["rule"] if record.formula else trust.confidence_for(record.source)
    return replace(record, confidence=min(1.0, record.confidence / prior) if prior else 1.0)
