"""Whether each formula and rule gives its step's value again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tracecore import find_opaque

from ..belief import Belief
from ..errors import FormulaError
from ..formula import evaluate, reproduces
from ..proof_steps import SupportGraph
from ..reads import Reads, some_of
from ..rules import Rule
from ..values import SCALARS, contrast, detach, values_equal
from ..view import Recorded, UnrecordedRead
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult
from .screening import Screening


@dataclass
class ArithmeticCheck(BuiltInCheck):
    """Every formula gives its value within `rel_tol`, and every rule gives its value when run again.

    A rule that tracks what it reads must read only what its step shows, and have left out no believed key.
    """

    rel_tol: float = 1e-6

    name = "arithmetic"
    _all_clear = "every formula and rule gives its value again"

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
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
            if reason.reads and (fault := _omission(reason.reads, inputs, ctx)):
                yield self._error(step.ref, fault)
            if (rule := ctx.rules.get(reason.rule)) is None:
                yield self._warning(step.ref, f"rule {reason.rule!r} unavailable, so not run", skipped=True)
            elif fault := _rule_fault(rule, inputs, value, reason.reads):
                if lost := find_opaque([value, *(belief.value for belief in inputs)]):
                    fault += f" (a {lost.name} was loaded without its class; pass it in types=)"
                yield self._error(step.ref, fault)

    def _formula_fault(self, formula: str, inputs: list[Belief], value: object) -> str | None:
        values = {}
        for belief in inputs:
            values[belief.key] = belief.value
        try:
            result = evaluate(formula, values)
        except FormulaError as error:
            return str(error)
        if ((type(value) is int or type(value) is float) and result == value) or reproduces(
            result, value, rel_tol=self.rel_tol
        ):
            return None
        return f"formula {formula!r} gives {_contrast(result, value)}"


def _omission(reads: Reads, inputs: list[Belief], ctx: VerificationContext) -> str:
    """Names the keys, in the base or the step itself, that a rule would see and that its reads lack."""
    if ctx.kb is not None and reads.open_ended:
        with ctx.kb.internal.reading() as reader:
            if keys := reader.newcomers(reads):
                return f"leaves out {some_of(keys)}, which the base believes and its rule would read"
    return Recorded(reads, inputs).left_out()


def _rule_fault(rule: Rule, inputs: list[Belief], value: object, reads: Reads | None) -> str | None:
    try:
        if reads:
            result = Recorded(reads, inputs).run(rule, reads.args)
        else:
            # Copies, so that a rule that changes its arguments cannot change the proof or the base.
            arguments = []
            for belief in inputs:
                given = belief.value
                arguments.append(given if type(given) in SCALARS else detach(given))
            result = rule.fn(*arguments) if type(rule) is Rule else rule(*arguments)
    except UnrecordedRead as error:
        return f"rule {rule.name!r} {error}"
    except Exception as error:
        return f"rule {rule.name!r} raised {type(error).__name__}: {error}"
    return None if values_equal(result, value) else f"rule {rule.name!r} gives {_contrast(result, value)}"


def _contrast(result: object, value: object) -> str:
    return ", not ".join(contrast(result, value))
