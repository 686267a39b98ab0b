"""Deriving again what lost its support, inputs first, stopping wherever a value comes out the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from tracecore import EncodeError

from ...belief import Belief, stored_metadata
from ...changes import Derived, Pending, Rederivation
from ...errors import CircularDefeatError, FormulaError, RuleError
from ...evidence.conclusions import Conclusion, task_of
from ...records import check_fraction, instant, typed
from ...rules import Rule
from ...source import Source
from ...textmatch import value_in_text
from ...values import TooDeep
from ...view import AbsentKey
from ..state import State
from ..tms.cells import Link, Node, arguments
from ..tms.order import causes_first
from ..tms.step import Step
from ..tms.watches import Family
from ..wording import defeated
from . import families
from .conclusions import antecedents_of, check_formula, conclude, run_formula
from .recipes import awaits, inputs_of, recipes
from .strictness import audit_of
from .tracking import Postponed, Recorder, retire_earlier

Rederiver = Callable[[Rederivation], Derived | None]

GAVE_UP = "model could not re-derive it"


class Repair:
    """One call of `propagate`."""

    def __init__(self, state: State, rederiver: Rederiver | None, formulas: bool) -> None:
        self._state, self._rederiver, self._formulas = state, rederiver, formulas
        self._keys = state.graph.keys
        self._untried: dict[str, None] = {}  # the keys that this round has yet to begin on
        self._orders: dict[Family, list[int]] = {}
        self._raises = False  # whether a rule's failure ends the call, or only leaves its key pending
        self.rederived: list[Belief] = []

    def run(self, max_rounds: int) -> list[Pending]:
        """Go through the candidates for as long as that helps. Returns those that are left."""
        reasons: dict[str, str] = {}
        candidates = self._candidates()
        for _ in range(max_rounds):
            progress = len(self.rederived)
            reasons = self._round(candidates)
            candidates = self._candidates()
            if not candidates or progress == len(self.rederived):
                break
        untried = f"not reached in {max_rounds} rounds"
        left = filter(self._is_wanted, candidates)
        return [Pending(self._last_belief(name), reasons.get(name) or untried) for name in left]

    def start(self, family: Family, raises: bool) -> None:
        """Compute the conclusions that one family lacks. With `raises`, a rule that fails ends the call."""
        watches, self._raises = self._state.watches, raises
        self._round([name for name in watches.due if any(f is family for f, _ in watches.members_for(name))])
        watches.due = dict.fromkeys(filter(self._is_wanted, watches.due))

    def _candidates(self) -> list[str]:
        """The keys to try, each after those that it was last derived from.

        Some may not be wanted yet: a family's conclusion is, once its member has been derived again.
        """
        labels, watches, keys = self._state.labels, self._state.watches, self._keys
        keys_fallen = {key.name: key for key in labels.fallen}
        names = dict.fromkeys(name for name, key in keys_fallen.items() if awaits(key))
        if watches.active:
            fallen = (name for name in keys_fallen if any(watches.members_for(name)))
            names |= {name: None for name in (*fallen, *watches.due) if not watches.believed(name)}
        wanted = [name for name in names if self._is_wanted(name)] if watches.active else names
        labels.fallen = {keys[name] for name in wanted if name in keys}
        watches.due = {name: None for name in wanted if name not in keys}
        order = sorted(names, key=self._age)
        return causes_first(order, {name: self._inputs(name) for name in order}, order)

    def _age(self, name: str) -> tuple[timedelta, str]:
        key = self._keys.get(name)
        return instant(key.revisions[-1].belief.created_at) if key else timedelta.min, name

    def _inputs(self, name: str) -> Iterable[str]:
        key = self._keys.get(name)
        if key is None or not (links := recipes(key.revisions[-1])):
            return [member for _, member in self._state.watches.members_for(name)]
        return inputs_of(links[0])

    def _is_wanted(self, name: str) -> bool:
        state, key = self._state, self._keys.get(name)
        if not state.watches.active:
            return key is not None and awaits(key)
        if key and key.held:
            return False
        if families.member_to_compute(state, name):
            return True
        return key is not None and awaits(key) and not families.lost_its_member(state, key.revisions[-1])

    def _last_belief(self, name: str) -> Belief:
        if name in self._keys:
            return self._keys[name].revisions[-1].belief
        family, _ = next(self._state.watches.members_for(name))
        return Belief(name, None, Source.rule(family.rule), revision=0, created_at=self._state.now)

    def _round(self, names: list[str]) -> dict[str, str]:
        """Try each key once, and give the reasons of those that failed.

        A tracked rule may read keys that it never read before. If some of those are still to be tried, they
        go first, or the rule would take them for absent and record a conclusion that is outdated at once.
        """
        reasons: dict[str, str] = {}
        untried = self._untried = dict.fromkeys(names)
        for first in names:
            stack = [first]
            while stack:
                name = stack[-1]
                untried.pop(name, None)
                try:
                    if name not in reasons:
                        reasons[name] = self._try(name, out_of_turn=len(stack) > 1)
                    stack.pop()
                except Postponed as wait:
                    stack += reversed(wait.names)
        return reasons

    def _try(self, name: str, out_of_turn: bool) -> str:
        if out_of_turn and (earlier := [other for other in self._inputs(name) if other in self._untried]):
            raise Postponed(earlier)
        if not self._is_wanted(name):
            return ""
        if self._state.watches.families and (found := families.member_to_compute(self._state, name)):
            return self._guarded(self._for_member, name, *found)
        return self._attempt(self._keys[name].revisions[-1])

    def _guarded(self, attempt: Callable[..., str], *args: Any) -> str:
        """The reason that an attempt gives, or why the base would not take its result."""
        try:
            return attempt(*args)
        except (CircularDefeatError, EncodeError, TooDeep) as error:
            if self._raises:
                raise
            is_loop = isinstance(error, CircularDefeatError)
            return str(error) if is_loop else f"the new value cannot be kept: {error}"

    def _for_member(self, name: str, family: Family, member: str) -> str:
        if (rule := self._state.rules.by_name.get(family.rule)) is None:
            return f"rule {family.rule!r} is not registered"
        if self._keys[member].conflicted():
            return _waiting([member])
        if family not in self._orders:
            self._orders[family] = families.argument_order(family, rule)
        parts = family.pattern.parts(member) or ()
        recorder = Recorder(self._state, self._untried)
        recorder.has(member)
        outcome = self._track(recorder, name, rule, [parts[i] for i in self._orders[family]])
        if isinstance(outcome, str):
            return outcome
        latest = self._keys[name].revisions[-1] if name in self._keys else None
        again = latest if latest and latest.retracted is None else None
        self.rederived.append(conclude(self._state, self._state.now, name, *outcome, (), "", None, again))
        retire_earlier(self._state, self.rederived[-1])
        return ""

    def _by_tracked_rule(self, link: Link, name: str, args: Sequence[Any]) -> str:
        if (rule := self._state.rules.by_name.get(name)) is None:
            return f"rule {name!r} is not registered"
        outcome = self._track(Recorder(self._state, self._untried), link.node.name, rule, args)
        if isinstance(outcome, str):
            return outcome
        self._record(link, *outcome)
        retire_earlier(self._state, self.rederived[-1])
        return ""

    def _track(
        self, recorder: Recorder, name: str, rule: Rule, args: Sequence[Any]
    ) -> tuple[Any, Step, list[Node]] | str:
        """What a tracked rule concludes for a key, or why it does not."""
        try:
            return recorder.derivation(rule, args)
        except AbsentKey as error:
            return _waiting([error.key])
        except Exception as error:
            if recorder.disputed:
                return _waiting([recorder.disputed])
            if self._raises:
                raise RuleError(f"rule {rule.name!r} failed on {name!r}: {error!r}") from error
            return f"rule {rule.name!r} failed: {str(error) or type(error).__name__}"

    def _attempt(self, node: Node) -> str:
        """Try a revision's recipes. Returns why the newest did not work, or nothing if one did."""
        newest, *older = recipes(node)
        reason = self._guarded(self._follow, newest, self._rederiver)
        # A model is asked at most once: about the newest recipe that needs one.
        rederiver = self._rederiver if newest.step.rule else None
        for link in older if reason else ():
            if not self._guarded(self._follow, link, rederiver):
                return ""
            rederiver = rederiver if link.step.rule else None
        return reason

    def _follow(self, link: Link, rederiver: Rederiver | None) -> str:
        if link.step.unless and (reason := defeated(link)):
            return reason
        if link.step.rule and link.step.reads:
            return self._by_tracked_rule(link, link.step.rule, link.step.reads.args)
        present: list[Node] = []
        missing: dict[str, None] = {}
        for name in inputs_of(link):
            key = self._keys.get(name)
            if node := key.usable() if key else None:
                present.append(node)
            else:
                missing[name] = None
        if link.step.rule:
            return _waiting(missing) or self._by_rule(link, link.step.rule, present)
        return self._by_model(link, present, missing, rederiver)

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
        if self._formulas and link.step.formula:
            reason = self._by_formula(link, link.step.formula)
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
        formula = answer.formula or link.step.formula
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
        if state.strict and link.step.kind == "model":
            audit, task = audit_of(state), task_of(old.key, step.source.detail, step.note)
            made = Conclusion(old.key, value, claim, step.formula, [ant.belief for ant in ants], task)
            if is_inherited and audit.objections(made):  # the old words may have the old figures
                claim, made = "", replace(made, claim="")
            if refusal := audit.refusal(made):
                return f"{GAVE_UP}: {refusal}"
        unless = link.step.unless
        belief = conclude(
            state, state.now, old.key, value, step, ants, unless, claim, stored_metadata(old), link.node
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
