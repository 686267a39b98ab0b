"""Holding a model's conclusion to the rules of evidence before it is recorded."""

from __future__ import annotations

from ...belief import Status
from ...errors import FigureError
from ...evidence.conclusions import Conclusion, FigureAudit
from ...proof_steps import ProofStep
from ...source import Source
from ..state import State


def audit_of(state: State) -> FigureAudit:
    """An audit that reads the steps and documents of a base."""

    def fetch(ref: str) -> ProofStep | None:
        node = state.graph.get(ref)
        if node is None or not node.live:
            return None
        return ProofStep(node.belief, Status.IN, 1.0, state.supports.of(node).record)

    return FigureAudit(fetch, state.documents)


def admit(state: State, made: Conclusion, source: Source, noted: str) -> Source:
    """Refuse, on a strict base, a conclusion with a figure from nowhere. Returns the source to record.

    If a figure comes from the task, and that is not `noted` already, the source carries it for the proof.
    """
    if state.strict and (refusal := audit_of(state).refusal(made)):
        raise FigureError(refusal)
    if made.task != noted and audit_of(state).needs_task(made):
        return Source(source.kind, source.name, {**source.detail, "task": made.task})
    return source
