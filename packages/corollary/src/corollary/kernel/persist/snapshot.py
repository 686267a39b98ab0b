"""A base as one JSON document, and back."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...belief import Belief
from ...changes import Event, new_event
from ...files import Convert, write_values
from ...justification import Justification
from ...records import check_fraction, parse_time, texts, typed
from ...trust import TrustPolicy
from ..state import State
from ..tms.changelog import ChangeLog
from ..tms.graph import Cell, Gate, Graph, Link, Node
from ..tms.order import components
from ..tms.watches import Family

FORMAT = "corollary.beliefbase"
PLAIN_VERSION = 2
TAGGED_VERSION = 3
TRACKED_VERSION = 4  # tagged too, with a `for_each` or a justification that has `reads`


def to_dict(state: State, with_ledger: bool) -> dict[str, Any]:
    """The snapshot of a base."""
    state.graph.recall()
    families = [family.to_list() for _, family in sorted(state.watches.families.items())]
    tracked = bool(families) or any(
        link.record.reads for node in state.graph.nodes.values() for link in node.links
    )
    contents, tagged = write_values(lambda write: dump(state, write), always_tagged=tracked)
    version = TRACKED_VERSION if tracked else TAGGED_VERSION if tagged else PLAIN_VERSION
    data = {"format": FORMAT, "version": version, **contents}
    if tracked:
        outdated = [link.record.id for link in state.graph.links() if link.off and link.record.reads]
        data |= {"for_each": families, "outdated": outdated}
    if any(len(key.revisions) + 1 < key.next_revision() for key in state.graph.keys.values()):
        data["compacted"] = True
    if with_ledger:
        data["ledger"] = state.ledger.to_dict()
    if names := list(dict.fromkeys([*state.constraints.expected, *state.constraints.by_name])):
        data["constraints"] = names
    return data


def to_json(data: dict[str, Any]) -> bytes:
    """A snapshot as indented JSON."""
    import pydantic_core  # the standard library indents in pure Python, at a tenth of the speed

    try:
        return pydantic_core.to_json(data, indent=2) + b"\n"
    except pydantic_core.PydanticSerializationError:  # text that is not valid Unicode
        return json.dumps(data, indent=2).encode() + b"\n"


def dump(state: State, write: Convert) -> dict[str, Any]:
    """The beliefs, justifications, documents and history, with users' values passed through `write`."""
    history = state.whole_history()
    nodes = list(state.graph.in_order())
    reasons = ((node.ref, node.reason or state.earlier_reasons.get(node.ref)) for node in nodes)
    return {
        "beliefs": [
            {
                "belief": node.belief.to_dict(write),
                "retracted": node.retracted is not None,
                "retract_reason": node.retracted or "",
            }
            for node in nodes
        ],
        "justifications": [link.record.to_dict(write) for link in state.graph.links()],
        "documents": dict(state.documents),
        "reasons": {ref: reason for ref, reason in reasons if reason},
        "history": [
            {"at": event.at.isoformat(), "action": event.action, "ref": event.ref, "detail": event.detail}
            for event in history
        ],
    }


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
    history = [_event(entry) for entry in typed(data.get("history", []), list, "history")]
    state.history += history
    _add_nodes(graph, typed(data["beliefs"], list, "beliefs"), history, read, data.get("compacted") is True)
    for ref, reason in typed(data.get("reasons", {}), dict, "reasons").items():
        if ref in graph.nodes:
            graph.nodes[ref].reason = typed(reason, str, "a reason")
    records = [
        Justification.from_dict(j, read) for j in typed(data["justifications"], list, "justifications")
    ]
    if version == 1:
        records = [_unfold_trust(record, state.trust) for record in records]
    _add_links(graph, records)
    outdated = set(texts(data.get("outdated", ()), "outdated"))
    families = [Family.of(*row) for row in typed(data.get("for_each", []), list, "for_each")]
    label(state, lambda record: record.id in outdated or expired(record), families)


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


def _event(entry: Mapping[str, Any]) -> Event:
    action, ref, detail = entry["action"], entry["ref"], entry.get("detail", "")
    if not type(action) is type(ref) is type(detail) is str:
        raise TypeError("the action, ref and detail of an event must be strings")
    return new_event(parse_time(entry["at"]), action, ref, detail)


def _add_nodes(
    graph: Graph, entries: list[Any], history: list[Event], read: Convert, compacted: bool
) -> None:
    for entry in entries:
        belief = Belief.from_dict(entry["belief"], read)
        key = graph.keys.get(belief.key)
        skipped = belief.revision - (key.next_revision() if key else 1)
        if skipped < 0 or (skipped and not compacted):
            raise ValueError(f"the revisions of {belief.key!r} are not numbered 1, 2, 3 and so on")
        node = graph.add_node(belief, belief.ref)
        node.note_stand_ins()
        if typed(entry.get("retracted", False), bool, "retracted"):
            node.retracted = typed(entry.get("retract_reason") or "", str, "retract_reason")
    # The file groups revisions by key, so only the history tells in what order they were made.
    made = dict.fromkeys([*(event.ref for event in history if event.ref in graph.nodes), *graph.nodes])
    for seq, ref in enumerate(made, 1):
        graph.nodes[ref].seq = seq


def _add_links(graph: Graph, records: list[Justification]) -> None:
    if len({record.id for record in records}) < len(records):
        raise ValueError("two justifications have the same id")
    for record in records:
        check_fraction(record.confidence)
        if record.kind == "premise" and (record.antecedents or record.unless):
            raise ValueError(f"premise {record.id} cannot have antecedents")
        if record.kind == "rule" and not record.rule:
            raise ValueError(f"{record.id} names no rule")
        if record.reads and record.kind != "rule":
            raise ValueError(f"{record.id} has reads, but is no rule's")
        graph.add_link(record, graph.nodes[record.conclusion])
        if record.id[:1] == "j" and record.id[1:].isdecimal():
            graph.issued = max(graph.issued, int(record.id[1:]))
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
