"""Whether the figures in a model's words and formulas come from what it was reasoning from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..evidence.conclusions import Conclusion, FigureAudit, task_of
from ..evidence.literals import literal_objections
from ..proof_steps import SupportGraph
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult
from .screening import Screening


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

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
        steps, audit = proof.by_ref, None
        below = 0 if ctx.strict else self.ignore_below
        for ref, step in proof.with_refs():
            reason = step.justification
            if reason is None or reason.kind != "model":
                continue
            belief = step.belief
            if reason.formula and not belief.claim and not isinstance(belief.value, str):  # it has no words
                detail, note = reason.source.detail, reason.note
                task = task_of(belief.key, detail, note) if detail or note else ""
                for message in literal_objections(reason.formula, task):
                    yield self._doubt(ref, message, ctx)
                continue
            audit = audit or FigureAudit(
                steps.get, ctx.documents, ignore_below=below, ignore_years=self.ignore_years
            )
            made = Conclusion.of(step, [steps[used].belief for used in reason.antecedents if used in steps])
            in_value = audit.in_value(made) if self.values or ctx.strict else ()
            for message in (*literal_objections(made.formula, made.task), *in_value, *audit.in_words(made)):
                yield self._doubt(ref, message, ctx)
