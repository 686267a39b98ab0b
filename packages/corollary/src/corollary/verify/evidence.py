"""Whether the evidence under a proof has a real source, says what is claimed, and is still current."""

from __future__ import annotations

from collections.abc import Iterator

from ..proof_steps import ProofStep, SupportGraph
from ..records import comparable
from ..source import Source, SourceKind
from ..textmatch import CitationFault, citation_fault, value_in_text
from ..values import format_value
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult


class GroundingCheck(BuiltInCheck):
    """Every premise comes from a tool, a document or a person."""

    name = "grounding"
    _all_clear = "every premise comes from a tool, a document or a person"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        for step in proof.steps:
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
    """Every quote is in its document's current text, and states the value read from it."""

    name = "citation"
    _all_clear = "every quote is in its document and states its value"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        for step in proof.steps:
            reason = step.justification
            if reason is not None and reason.kind == "premise" and reason.source.kind == "document":
                yield from self._citation_faults(step, reason.source, ctx.documents.get(reason.source.name))

    def _citation_faults(self, step: ProofStep, source: Source, text: str | None) -> Iterator[CheckResult]:
        quote, value = source.quote, step.belief.value
        if quote is None:
            yield self._warning(step.ref, f"cites document {source.name!r} without a quote")
            return
        if text is None:
            yield self._warning(step.ref, f"document {source.name!r} is not available", skipped=True)
            fault = None if value_in_text(value, quote) else CitationFault.VALUE_MISSING
        else:
            fault = citation_fault(text, quote, value)
        if fault is CitationFault.QUOTE_MISSING:
            yield self._error(step.ref, f"quote not found in document {source.name!r}: {format_value(quote)}")
        elif fault is CitationFault.VALUE_MISSING:
            yield self._error(step.ref, f"quote does not state {format_value(value)}: {format_value(quote)}")


class TemporalCheck(BuiltInCheck):
    """No evidence has expired, and no step was justified before what it rests on existed."""

    name = "temporal"
    _all_clear = "no evidence has expired, and every step follows its antecedents in time"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        steps = proof.by_ref
        for step in proof.steps:
            reason = step.justification
            if reason is None:
                continue
            if reason.valid_until is not None and reason.expired(ctx.at):
                yield self._error(step.ref, f"evidence expired at {reason.valid_until.isoformat()}")
            made = reason.created_at
            for ref in reason.antecedents:
                if ref in steps and made < comparable(steps[ref].belief.created_at, made):
                    yield self._error(step.ref, f"its justification is older than its antecedent {ref}")
