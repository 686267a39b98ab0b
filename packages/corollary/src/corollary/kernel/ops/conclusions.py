"""Concluding: recording what a rule, a formula or a model drew from believed inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from ...belief import Belief, check_key, format_value, new_belief, values_equal
from ...errors import CircularDefeatError, FormulaError, NotBelievedError, UnresolvedConflictError
from ...formula import evaluate, formula_keys, reproduces
from ...justification import Justification
from ...records import as_keys
from ...values import SCALARS, detach
from ..events import Believe
from ..state import State
from ..tms.cells import Key, Link, Node, record_of
from ..tms.graph import Graph
from ..tms.step import Step
from ..wording import why_out


def believed(key: Key) -> Node:
    """The revision that gives a key its one believed value."""
    if node := key.usable():
        return node
    if key.held:
        sides = ", ".join(str(side.belief) for side in key.believed())
        raise UnresolvedConflictError(f"{key.name!r} has conflicting values ({sides}); resolve the conflict")
    raise NotBelievedError(f"{key.name!r} is not believed ({why_out(key.revisions[-1])})")


def antecedents_of(graph: Graph, names: Iterable[str]) -> list[Node]:
    """The believed revisions that keys or refs name. A ref may pick one side of a conflict."""
    ants = []
    for name in names:
        if first := graph.firsts.get(name):
            ants.append(first if first.live and not first.siblings else believed(first))
        elif (node := graph.find(name)).live:
            ants.append(node)
        else:
            raise NotBelievedError(f"{name!r} is not believed ({why_out(node)})")
    return ants


def key_list(keys: str | Iterable[str]) -> tuple[str, ...]:
    """Keys that need not exist, checked and each given once."""
    return tuple(dict.fromkeys(map(check_key, as_keys(keys))))


def run_formula(formula: str, ants: Iterable[Node]) -> float:
    """A formula's result. It may name only antecedents."""
    values = {ant.name: ant.belief.value for ant in ants}
    if strangers := [key for key in formula_keys(formula) if key not in values]:
        raise FormulaError(f"the formula uses {', '.join(strangers)}, which must be among its antecedents")
    return evaluate(formula, values)


def check_formula(formula: str, ants: Iterable[Node], value: Any) -> None:
    """Refuse a formula that does not give `value`."""
    result = run_formula(formula, ants)
    if not reproduces(result, value):
        raise FormulaError(
            f"formula {formula!r} evaluates to {format_value(result)}, but the value is {format_value(value)}"
        )


def conclude(
    state: State,
    now: datetime,
    name: str,
    value: Any,
    step: Step,
    ants: Sequence[Node],
    unless: tuple[str, ...],
    claim: str,
    metadata: Mapping[str, Any] | None,
    again: Node | None = None,
) -> Belief:
    """Support the believed revision that has this value, or else make a new one.

    When a revision is being derived `again`, that is the one to support if the value is the same.
    """
    graph = state.graph
    key = graph.keys.get(name)
    if again:
        action, node = "rederive", again if values_equal(value, again.belief.value) else None
    else:
        node = key.holding(value) if key else None
        action = "support" if node else "derive"
    if node:
        belief = node.belief
    else:
        belief = new_belief(
            name, value if type(value) in SCALARS else detach(value), step.source,
            key.next_revision() if key else 1, claim, step.confidence, now,
            detach(dict(metadata)) if metadata else None,
        )  # fmt: skip
    if unless or graph.gates:
        _refuse_circular_defeat(graph, name, node, ants, unless)
    before = (len(state.trail), len(state.history), state.outdatings) if state.watches.active else None
    if node or unless or not state.add_revision(action, belief, step, tuple(ants)):
        record = record_of(step, graph.issued + 1, node.ref if node else belief.ref, ants, unless, now)
        if node and not again and _repeats(record, node.links[-1]):
            return belief
        state.apply(Believe(action, record, None if node else belief))
    if before:
        _refuse_self_defeat(state, belief, *before)
    return belief


def _refuse_self_defeat(state: State, belief: Belief, steps: int, history: int, outdatings: int) -> None:
    """Take back a conclusion whose arrival has outdated a tracked rule that it rests on."""
    if state.outdatings != outdatings and not state.graph.node(belief.ref).live:
        state.undo(steps, history)
        raise CircularDefeatError(
            f"{belief.key!r} would depend on its own absence: it rests on a rule that looks for it, or for "
            "something that follows from it; give it a key that the rule does not read or match"
        )


def _repeats(record: Justification, last: Link) -> bool:
    """Whether a justification says just what the newest one says, and so would add nothing."""
    old = last.record
    if last.missing or record.antecedents != old.antecedents:
        return False
    return values_equal(replace(record, id=old.id, created_at=old.created_at), old)


def _refuse_circular_defeat(
    graph: Graph, name: str, node: Node | None, ants: Sequence[Node], unless: tuple[str, ...]
) -> None:
    """Raise if what follows from a conclusion leads back to its needs by a path with an `unless` on it."""
    if name in unless:
        raise CircularDefeatError(f"{name!r} cannot be believed unless {name!r}")
    for defeater in unless:
        graph.gate(defeater)
    # Every such loop leads from this conclusion to a defeater.
    if not (node in graph.defeating or name in graph.gates or graph.defeating_unknown):
        return
    if name in graph.past.unless or (node and graph.has_users_left(node)):
        graph.recall()
    gate = graph.gates.get(name)
    queue = [(link.node, False) for link in node.all_users()] if node else []
    queue += [(link.node, True) for link in gate.all_users()] if gate else []
    seen, needed = set(queue), set(ants)
    for reached, defeating in queue:
        if reached.name in unless or (defeating and reached in needed):
            raise CircularDefeatError(f"{name!r} would depend on its own absence, through {reached.ref}")
        if graph.has_users_left(reached):
            graph.recall()
        gate = graph.gates.get(reached.name)
        following = [(link.node, defeating) for link in reached.all_users()]
        following += [(link.node, True) for link in gate.all_users()] if gate else []
        for item in following:
            if item not in seen:
                seen.add(item)
                queue.append(item)
