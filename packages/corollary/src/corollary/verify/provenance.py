"""Whether the figures in a model's words and formulas come from what it was reasoning from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..evidence.conclusions import Conclusion, FigureAudit
from ..proof_steps import SupportGraph
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult


@dataclass
class NumericProvenanceCheck(BuiltInCheck):
    """Every figure in a model step is in an antecedent or the task, with its sign and scale.

    That goes for its claim, its text, the literals of its formula and, with `values`, a number that it
    gives with no formula. Dates, times, ordinals, bare whole numbers under `ignore_below` and (with
    `ignore_years`) years are skipped. A verifier's own instance, and any in a strict verification,
    has `ignore_below=0` and `values=True`.
    """

    ignore_below: float = 13
    ignore_years: bool = True
    values: bool = False

    name = "provenance"
    _all_clear = "every figure in a model's words comes from its antecedents"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        steps = proof.by_ref
        below = 0 if ctx.strict else self.ignore_below
        audit = FigureAudit(steps.get, ctx.documents, ignore_below=below, ignore_years=self.ignore_years)
        for step in proof.steps:
            reason = step.justification
            if reason is None or reason.kind != "model":
                continue
            made = Conclusion.of(step, [steps[ref].belief for ref in reason.antecedents if ref in steps])
            in_value = audit.in_value(made) if self.values or ctx.strict else ()
            for message in (*audit.in_formula(made), *in_value, *audit.in_words(made)):
                yield self._doubt(step.ref, message, ctx)
