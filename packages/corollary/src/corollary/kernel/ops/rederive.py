"""Deriving again what lost its support, inputs first, stopping wherever a value comes out the same."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tracecore import EncodeError

from ...belief import Belief
from ...changes import Derived, Pending, Rederivation
from ...errors import CircularDefeatError, FormulaError
from ...evidence.conclusions import Conclusion, task_of
from ...records import check_fraction, instant, typed
from ...textmatch import value_in_text
from ...values import TooDeep
from ..state import State
from ..step import Step
from ..tms.graph import Key, Link, Node, arguments
from ..tms.order import causes_first
from ..wording import defeated
from .conclusions import antecedents_of, check_formula, conclude, run_formula
from .strictness import audit_of

Rederiver = Callable[[Rederivation], Derived | None]

GAVE_UP = "model could not re-derive it"


def recipes(node: Node) -> list[Link]:
    """The different ways in which a revision was derived, newest first."""
    if len(node.links) == 1:
        return [*node.links] if node.links[0].record.rederivable else []
    # A value that often comes out the same has very many justifications, so each is looked at once.
    seen, found = node.recipes or (0, {})
    for link in node.links[seen:]:
        record = link.record
        if record.rederivable:
            recipe = record.rule, record.formula, record.inputs, record.unless
            found.pop(recipe, None)
            found[recipe] = link
    node.recipes = len(node.links), found
    return list(reversed(found.values()))


def awaits(key: Key) -> bool:
    """Whether a key has nothing `IN`, and a latest revision that could be derived again."""
    if key.live or not key.revisions:
        return False
    latest = key.revisions[-1]
    return latest.retracted is None and bool(recipes(latest))


class Repair:
    """One call of `propagate`."""

    def __init__(self, state: State, rederiver: Rederiver | None, formulas: bool) -> None:
        self._state, self._rederiver, self._formulas = state, rederiver, formulas
        self._keys = state.graph.keys
        self.rederived: list[Belief] = []

    def run(self, max_rounds: int) -> list[Pending]:
        """Go through the candidates for as long as that helps. Returns those that are left."""
        reasons: dict[Key, str] = {}
        candidates = self._candidates()
        for _ in range(max_rounds):
            progress = len(self.rederived)
            reasons = {key: self._attempt(key.revisions[-1]) for key in candidates if awaits(key)}
            candidates = self._candidates()
            if not candidates or progress == len(self.rederived):
                break
        untried = f"not reached in {max_rounds} rounds"
        return [Pending(key.revisions[-1].belief, reasons.get(key) or untried) for key in candidates]

    def _candidates(self) -> list[Key]:
        labels = self._state.labels
        labels.fallen = dict.fromkeys(filter(awaits, labels.fallen))
        keys = sorted(labels.fallen, key=lambda key: (instant(key.revisions[-1].belief.created_at), key.name))
        inputs: dict[Any, Any] = {
            key: map(self._keys.get, recipes(key.revisions[-1])[0].record.inputs) for key in keys
        }
        return causes_first(keys, inputs, keys)

    def _attempt(self, node: Node) -> str:
        """Try a revision's recipes. Returns why the newest did not work, or nothing if one did."""
        newest, *older = recipes(node)
        reason = self._follow(newest, self._rederiver)
        # A model is asked at most once: about the newest recipe that needs one.
        rederiver = self._rederiver if newest.record.rule else None
        for link in older if reason else ():
            if not self._follow(link, rederiver):
                return ""
            rederiver = rederiver if link.record.rule else None
        return reason

    def _follow(self, link: Link, rederiver: Rederiver | None) -> str:
        if link.record.unless and (reason := defeated(link)):
            return reason
        present: list[Node] = []
        missing: dict[str, None] = {}
        for name in link.record.inputs:
            key = self._keys.get(name)
            if node := key and key.usable():
                present.append(node)
            else:
                missing[name] = None
        try:
            if link.record.rule:
                return _waiting(missing) or self._by_rule(link, link.record.rule, present)
            return self._by_model(link, present, missing, rederiver)
        except CircularDefeatError as error:
            return str(error)
        except (EncodeError, TooDeep) as error:
            return f"the new value cannot be kept: {error}"

    def _by_rule(self, link: Link, name: str, ants: list[Node]) -> str:
        rule = self._state.rules.by_name.get(name)
        if rule is None:
            return f"rule {name!r} is not registered"
        try:
            value = rule.fn(*arguments(ants))
        except Exception as error:
            return f"rule {name!r} failed: {str(error) or type(error).__name__}"
        return self._record(link, value, self._state.rules.steps[name], ants)

    def _by_model(
        self, link: Link, present: list[Node], missing: dict[str, None], rederiver: Rederiver | None
    ) -> str:
        own_key = link.node.name
        later = [
            name for name in missing if name != own_key and name in self._keys and awaits(self._keys[name])
        ]
        if later:
            return _waiting(later)
        if self._formulas and link.record.formula:
            reason = self._by_formula(link, link.record.formula)
            if not reason or rederiver is None:
                return reason
        if rederiver is None:
            return "needs model re-derivation" + (f" (missing: {', '.join(missing)})" if missing else "")
        inputs = {node.name: node.belief for node in present}
        answer = rederiver(Rederivation(link.node.belief, link.record, inputs, tuple(missing)))
        # A model takes its time, and something may have been asserted meanwhile.
        self._state.now = self._state.clock()
        if not awaits(link.node.key) or link.node is not link.node.key.revisions[-1]:
            return ""  # the question was overtaken while it was being answered
        if answer is None:
            return GAVE_UP
        return self._accept(link, typed(answer, Derived, "what a re-deriver returns"), present)

    def _by_formula(self, link: Link, formula: str) -> str:
        """Every antecedent must be back, named in the formula or not: only a model may let one go."""
        current = {ant.name: ant.key.usable() for ant in link.ants}
        if reason := _waiting([name for name, node in current.items() if node is None]):
            return reason
        ants = [node for node in current.values() if node]
        try:
            value = run_formula(formula, ants)
        except FormulaError as error:
            return f"formula failed: {error}"
        return self._record(link, value, _model_step(link, ants, formula, None), ants)

    def _accept(self, link: Link, answer: Derived, ants: list[Node]) -> str:
        if answer.antecedents is not None:
            ants = antecedents_of(self._state.graph, answer.antecedents)
        ants = list(dict.fromkeys(ants))
        formula = answer.formula or link.record.formula
        try:
            if formula:
                check_formula(formula, ants, answer.value)
        except FormulaError as error:
            if answer.formula:
                return f"{GAVE_UP}: {error}"
            formula = None
        step = _model_step(link, ants, formula, answer.confidence)
        return self._record(link, answer.value, step, ants, typed(answer.claim or "", str, "claim"))

    def _record(self, link: Link, value: Any, step: Step, ants: list[Node], claim: str = "") -> str:
        old = link.node.belief
        state, is_inherited = self._state, not claim
        if old.claim and not claim:
            outdated = value_in_text(old.value, old.claim) and not value_in_text(value, old.claim)
            claim = "" if outdated else old.claim
        if state.strict and link.record.kind == "model":
            audit, task = audit_of(state), task_of(old.key, step.source.detail, step.note)
            made = Conclusion(old.key, value, claim, step.formula, [ant.belief for ant in ants], task)
            if is_inherited and audit.objections(made):  # the old words may have the old figures
                claim, made = "", replace(made, claim="")
            if refusal := audit.refusal(made):
                return f"{GAVE_UP}: {refusal}"
        unless = link.record.unless
        belief = conclude(
            state, state.now, old.key, value, step, ants, unless, claim, old.metadata, link.node
        )
        self.rederived.append(belief)
        return ""


def _model_step(link: Link, ants: list[Node], formula: str | None, certainty: float | None) -> Step:
    old = link.record
    # An antecedent outside the recipe joins it, or the next repair would not know of it.
    inputs = tuple(dict.fromkeys([*old.inputs, *(ant.name for ant in ants)]))
    certainty = old.confidence if certainty is None else check_fraction(certainty)
    return Step(old.kind, old.source, certainty, None, formula, old.note, inputs)


def _waiting(names: dict[str, None] | list[str]) -> str:
    return f"waiting for: {', '.join(names)}" if names else ""
