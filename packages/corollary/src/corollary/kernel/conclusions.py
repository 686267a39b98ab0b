"""Concluding: recording what a rule, a formula or a model drew from believed inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..belief import Belief, check_key, format_value, new_belief
from ..errors import CircularDefeatError, FormulaError, NotBelievedError, UnresolvedConflictError
from ..formula import evaluate, formula_keys, reproduces
from ..justification import JustificationKind, new_justification
from ..records import as_keys
from ..rules import Rule
from ..source import Source
from ..values import SCALARS, detach
from .events import Believe
from .graph import Graph, Key, Node
from .premises import own_copy
from .state import State
from .wording import why_out


@dataclass(slots=True)
class Step:
    """A justification that does not have its conclusion yet."""

    kind: JustificationKind
    source: Source
    ants: Sequence[Node]
    inputs: tuple[str, ...]
    unless: tuple[str, ...]
    confidence: float
    rule: str | None = None
    formula: str | None = None
    note: str = ""


def believed(key: Key) -> Node:
    """The revision that gives a key its one believed value."""
    if node := key.usable():
        return node
    if key.live:
        sides = ", ".join(str(side.belief) for side in key.believed())
        raise UnresolvedConflictError(f"{key.name!r} has conflicting values ({sides}); resolve the conflict")
    raise NotBelievedError(f"{key.name!r} is not believed ({why_out(key.revisions[-1])})")


def antecedent(graph: Graph, name: str) -> Node:
    """The believed revision that a key or ref names. A ref may pick one side of a conflict."""
    if key := graph.keys.get(name):
        return key.live[0] if len(key.live) == 1 else believed(key)
    node = graph.find(name)
    if not node.live:
        raise NotBelievedError(f"{name!r} is not believed ({why_out(node)})")
    return node


def key_list(keys: str | Iterable[str]) -> tuple[str, ...]:
    """Keys that need not exist, checked and each given once."""
    return tuple(dict.fromkeys(map(check_key, as_keys(keys))))


def rule_step(state: State, rule: Rule, ants: Sequence[Node], unless: tuple[str, ...]) -> Step:
    """The step of applying a registered rule."""
    inputs = tuple([ant.key.name for ant in ants])
    source = state.rules.sources[rule.name]
    return Step(JustificationKind.RULE, source, ants, inputs, unless, rule.confidence, rule.name)


def run_rule(rule: Rule, ants: Sequence[Node]) -> Any:
    """A rule's result. It gets copies, so that it cannot change a belief by changing an argument."""
    return rule.fn(*[v if type(v := ant.belief.value) in SCALARS else detach(v) for ant in ants])


def run_formula(formula: str, ants: Iterable[Node]) -> float:
    """A formula's result. It may name only antecedents."""
    values = {ant.key.name: ant.belief.value for ant in ants}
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
    claim: str,
    metadata: Mapping[str, Any] | None,
) -> Belief:
    """Support the believed revision that has this value, or else make a new one."""
    key = state.graph.keys.get(name)
    if node := key and key.holding(value):
        return support(state, now, "support", node, step)
    return revise(state, now, "derive", name, value, step, claim, metadata)


def support(state: State, now: datetime, action: str, node: Node, step: Step) -> Belief:
    """Give an existing revision another justification."""
    _justify(state, now, action, node.ref, step, None)
    return node.belief


def revise(
    state: State,
    now: datetime,
    action: str,
    name: str,
    value: Any,
    step: Step,
    claim: str,
    metadata: Mapping[str, Any] | None,
) -> Belief:
    """Make the next revision of a key."""
    key = state.graph.keys.get(name)
    revision = len(key.revisions) + 1 if key else 1
    belief = new_belief(
        name, detach(value), step.source, revision, claim, step.confidence, now, own_copy(metadata)
    )
    _justify(state, now, action, f"{name}@{revision}", step, belief)
    return belief


def _justify(state: State, now: datetime, action: str, ref: str, step: Step, new: Belief | None) -> None:
    graph = state.graph
    if step.unless or graph.gates:
        _refuse_circular_defeat(graph, ref, step)
    record = new_justification(
        f"j{graph.issued + 1}", ref, step.kind, tuple([ant.ref for ant in step.ants]), step.unless,
        step.inputs, step.source, step.rule, step.formula, step.confidence, None, None, step.note, now,
    )  # fmt: skip
    state.apply(Believe(action, record, new))


def _refuse_circular_defeat(graph: Graph, ref: str, step: Step) -> None:
    """Raise if what follows from `ref` leads back to `step` along a path that has an `unless` on it."""
    name = ref.rpartition("@")[0]
    if name in step.unless:
        raise CircularDefeatError(f"{name!r} cannot be believed unless {name!r}")
    # Every such loop enters some defeater through a justification that needs something.
    for defeater in step.unless:
        graph.gate(defeater)
    if not graph.derived_defeater and name not in graph.gates:
        return
    node, gate = graph.nodes.get(ref), graph.gates.get(name)
    queue = [(link.node, False) for link in node.users] if node else []
    queue += [(link.node, True) for link in gate.users] if gate else []
    seen, ants = set(queue), set(step.ants)
    for reached, defeating in queue:
        if reached.key.name in step.unless or (defeating and (reached in ants or reached is node)):
            raise CircularDefeatError(f"{name!r} would depend on its own absence, through {reached.ref}")
        gate = graph.gates.get(reached.key.name)
        following = [(link.node, defeating) for link in reached.users]
        following += [(link.node, True) for link in gate.users] if gate else []
        for item in following:
            if item not in seen:
                seen.add(item)
                queue.append(item)
