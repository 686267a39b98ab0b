"""Whether each formula and rule gives its step's value again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tracecore import find_opaque

from ..belief import Belief
from ..errors import FormulaError
from ..formula import evaluate, reproduces
from ..proof_steps import SupportGraph
from ..rules import Rule
from ..values import SCALARS, contrast, detach, values_equal
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult


@dataclass
class ArithmeticCheck(BuiltInCheck):
    """Every formula gives its value within `rel_tol`, and every rule gives its value when run again."""

    rel_tol: float = 1e-6

    name = "arithmetic"
    _all_clear = "every formula and rule gives its value again"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        steps = proof.by_ref
        for step in proof.steps:
            reason = step.justification
            if reason is None or (reason.formula is None and reason.rule is None):
                continue
            inputs = []
            try:
                for ref in reason.antecedents:
                    inputs.append(steps[ref].belief)
            except KeyError as absent:
                yield self._warning(step.ref, f"cannot be recomputed without {absent.args[0]}", skipped=True)
                continue
            value = step.belief.value
            if reason.formula is not None and (fault := self._formula_fault(reason.formula, inputs, value)):
                yield self._error(step.ref, fault)
            if reason.rule is None:
                continue
            if (rule := ctx.rules.get(reason.rule)) is None:
                yield self._warning(step.ref, f"rule {reason.rule!r} unavailable, so not run", skipped=True)
            elif fault := _rule_fault(rule, inputs, value):
                if lost := find_opaque([value, *(belief.value for belief in inputs)]):
                    fault += f" (a {lost.name} was loaded without its class; pass it in types=)"
                yield self._error(step.ref, fault)

    def _formula_fault(self, formula: str, inputs: list[Belief], value: object) -> str | None:
        try:
            result = evaluate(formula, {belief.key: belief.value for belief in inputs})
        except FormulaError as error:
            return str(error)
        if (type(value) in (int, float) and result == value) or reproduces(
            result, value, rel_tol=self.rel_tol
        ):
            return None
        return f"formula {formula!r} gives {_contrast(result, value)}"


def _rule_fault(rule: Rule, inputs: list[Belief], value: object) -> str | None:
    try:
        # Copies, so that a rule that changes its arguments cannot change the proof or the base.
        arguments = []
        for belief in inputs:
            given = belief.value
            arguments.append(given if type(given) in SCALARS else detach(given))
        result = rule.fn(*arguments) if type(rule) is Rule else rule(*arguments)
    except Exception as error:
        return f"rule {rule.name!r} raised {type(error).__name__}: {error}"
    return None if values_equal(result, value) else f"rule {rule.name!r} gives {_contrast(result, value)}"


def _contrast(result: object, value: object) -> str:
    return ", not ".join(contrast(result, value))
