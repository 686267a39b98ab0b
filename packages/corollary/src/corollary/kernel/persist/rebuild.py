"""The one way to fill an empty state from records: for a snapshot, a checkpoint, or the copy of a trial.

Labels and indexes are never stored or copied. They are worked out again here, by the code that keeps them up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ...belief import Belief
from ...justification import Justification
from ...values import SCALARS
from ..state import State
from ..tms.cells import Cell, Gate, Link, Node
from ..tms.changelog import ChangeLog
from ..tms.graph import Graph
from ..tms.order import components
from ..tms.past import Past
from ..tms.watches import Family


@dataclass(kw_only=True)
class Contents:
    """All that the labels of a base follow from."""

    revisions: Iterable[tuple[Belief, str | None]]  # each with the reason for its retraction, if any
    arrivals: Iterable[tuple[Justification, str]]  # oldest first, each with what the history calls it
    is_off: Callable[[Justification], bool]  # whether it has expired or is outdated
    issued: int  # the number of the last justification
    families: Iterable[Family]
    # These two are needed only where `revisions` is in another order.
    order_made: Iterable[str] | None = None  # refs; the first mention counts
    order_of_keys: Iterable[str] = ()
    past: Past = field(default_factory=Past)  # what was left in a log


def rebuild(state: State, contents: Contents) -> list[Link]:
    """Put contents into an empty state, and label them. Gives the justifications."""
    graph = state.graph
    nodes: dict[str, Node] = {}
    for belief, retracted in contents.revisions:
        node = graph.add_node(belief)
        nodes[node.ref], node.retracted = node, retracted
        if type(belief.value) not in SCALARS:
            node.note_stand_ins()
    if contents.order_made is not None:
        made = dict.fromkeys([*map(nodes.get, contents.order_made), *nodes.values()])
        for seq, node in enumerate(filter(None, made), 1):
            node.seq = seq
    graph.order_keys(contents.order_of_keys)
    graph.past, graph.issued = contents.past, contents.issued
    for name in sorted(graph.past.unless):
        graph.gate(name)
    named = nodes.__getitem__
    links = [
        graph.add_link(record, named(record.conclusion), tuple(map(named, record.antecedents)), action)
        for record, action in contents.arrivals
    ]
    _label(state, contents.is_off)
    for family in contents.families:
        state.watches.declare(family.target.text, family)
    return links


def image_of(state: State) -> dict[str, Any]:
    """All that a state holds, as flat lists from which `state_from` makes another. Records are shared."""
    state.graph.recall()
    graph, links = state.graph, state.graph.links()
    nodes = graph.nodes()
    return {
        "settings": (state.trust, state.ledger, state.clock),
        "revisions": [(node.belief, node.retracted) for node in nodes],
        "reasons": {node.ref: (node.reason, node.lacks) for node in nodes},
        "arrivals": [(link.record, link.action) for link in links],
        "off": {link.record.id for link in links if link.off},
        "issued": graph.issued,
        "families": list(state.watches.families.values()),
        "keys": list(graph.keys),
        "changed": {node.ref: was_live for node, was_live in state.changes.before().items()},
        "changed_directly": [node.ref for node in state.changes.direct],
        "documents": dict(state.documents),
        "history": list(state.history),
        "earlier": (list(state.earlier), dict(state.earlier_reasons)),
        "strict": state.strict,
        "rules": state.rules.listed(),
        "constraints": (list(state.constraints.by_name.values()), state.constraints.expected),
    }


def state_from(image: dict[str, Any]) -> State:
    """A new state with the contents of an image, which it takes over."""
    state = State(*image["settings"])
    contents = Contents(
        revisions=image["revisions"],
        arrivals=image["arrivals"],
        is_off=lambda record: record.id in image["off"],
        issued=image["issued"],
        families=image["families"],
        order_of_keys=image["keys"],
    )
    rebuild(state, contents)
    nodes = {node.ref: node for node in state.graph.nodes()}
    for ref, node in nodes.items():
        node.reason, node.lacks = image["reasons"][ref]
    before = {nodes[ref]: was_live for ref, was_live in image["changed"].items()}
    state.changes = ChangeLog.leading_from(before, [nodes[ref] for ref in image["changed_directly"]])
    state.documents, state.history, state.strict = image["documents"], image["history"], image["strict"]
    state.earlier, state.earlier_reasons = image["earlier"]
    state.rules.take_all(*image["rules"])
    constraints, state.constraints.expected = image["constraints"]
    for constraint in constraints:
        state.constraints.add(constraint)
    return state


def _label(state: State, is_off: Callable[[Justification], bool]) -> None:
    for nodes in _strata(state.graph):
        for node in nodes:
            for link in node.links:
                if not is_off(link.record):
                    state.switch_on(link)
        state.relabel(nodes)
    if state.drop_outdated():  # evidence has expired since, which let in a key that it had defeated
        state.changes = ChangeLog()
    state.trail.clear()


def _strata(graph: Graph) -> Iterable[list[Node]]:
    """The nodes in groups to be labelled one after another: a defeater before what it defeats."""
    if not graph.gates:
        yield graph.nodes()
        return

    def needs(cell: Any) -> Iterable[Cell]:
        if isinstance(cell, Gate):
            return graph.keys[cell.name].revisions if cell.name in graph.keys else ()
        links: list[Link] = cell.links
        return [need for link in links for need in link.needs]

    cells: list[Any] = graph.nodes()
    for component in components(cells, needs):
        gate = next((cell for cell in component if isinstance(cell, Gate)), None)
        if gate is None:
            yield component
        elif len(component) > 1:
            raise ValueError(f"{gate.name!r} depends on its own absence")
