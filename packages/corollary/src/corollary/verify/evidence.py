"""Whether the evidence under a proof has a real source, says what is claimed, and is still current."""

from __future__ import annotations

from collections.abc import Iterator

from ..evidence.citations import Statement, review
from ..proof_steps import ProofStep, SupportGraph
from ..records import comparable
from ..source import Source, SourceKind
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult
from .screening import Screening


class GroundingCheck(BuiltInCheck):
    """Every premise comes from a tool, a document or a person."""

    name = "grounding"
    _all_clear = "every premise comes from a tool, a document or a person"

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
        for step in left.unusual:
            reason = step.justification
            if reason is None or reason.antecedents:
                continue
            if reason.kind == "model":
                yield self._warning(step.ref, f"is a model step with no antecedents ({reason.source})")
            elif reason.source.kind == SourceKind.ASSUMPTION:
                yield self._warning(step.ref, f"rests on an assumption ({reason.source})")
            elif reason.is_premise and not reason.source.grounded:
                yield self._error(step.ref, f"ungrounded premise: only {reason.source} says so")


class CitationCheck(BuiltInCheck):
    """Every quote or cell is in its document's current text, and states the value read from it."""

    name = "citation"
    _all_clear = "every quote is in its document and states its value"

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
        for step in left.unusual:
            reason = step.justification
            if reason is not None and reason.source.kind == "document" and reason.kind == "premise":
                yield from self._citation_faults(step, reason.source, ctx)

    def _citation_faults(
        self, step: ProofStep, source: Source, ctx: VerificationContext
    ) -> Iterator[CheckResult]:
        belief, text = step.belief, ctx.documents.get(source.name)
        if source.quote is None:
            yield self._warning(step.ref, f"cites document {source.name!r} without a quote")
            return
        if text is None:
            yield self._warning(step.ref, f"document {source.name!r} is not available", skipped=True)
        if objection := review(text, source, Statement(belief.key, belief.value, belief.claim)):
            message, fatal = objection
            yield self._error(step.ref, message) if fatal else self._doubt(step.ref, message, ctx)


class TemporalCheck(BuiltInCheck):
    """No evidence has expired, and no step was justified before what it rests on existed."""

    name = "temporal"
    _all_clear = "no evidence has expired, and every step follows its antecedents in time"

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
        steps = proof.by_ref
        for step in left.unusual:
            reason = step.justification
            if reason is None:
                continue
            if reason.valid_until is not None and reason.expired(ctx.at):
                yield self._error(step.ref, f"evidence expired at {reason.valid_until.isoformat()}")
            made = reason.created_at
            for ref in reason.antecedents:
                if ref not in steps:
                    continue
                since = steps[ref].belief.created_at
                if made < (since if since.tzinfo is made.tzinfo else comparable(since, made)):
                    yield self._error(step.ref, f"its justification is older than its antecedent {ref}")
