"""A base's records as JSON-ready data. Values that JSON lacks carry tracecore's tags."""

from __future__ import annotations

from typing import Any

from tracecore import encode

from ..belief import Belief
from ..changes import Event, Propagation
from ..conflict import Conflict
from ..kernel import BeliefBase
from ..proof_steps import content
from ..source import Source
from ..verify import VerificationReport

Data = dict[str, Any]


def source(kb: BeliefBase, revision: Belief) -> Source:
    """Who vouches for a revision now. Once its evidence has expired, that is not who said it first."""
    support = kb.support(revision.ref)
    return revision.source if support is None else support.source


def belief(kb: BeliefBase, revision: Belief) -> Data:
    """A revision as it stands now."""
    return {
        "key": revision.key,
        "ref": revision.ref,
        "value": content(revision.value),
        "claim": revision.claim,
        "source": source(kb, revision).id,
        "status": str(kb.status(revision.ref)),
        "confidence": kb.confidence(revision.ref),
        "why_out": kb.why_out(revision.ref),
    }


def why(kb: BeliefBase, key: str) -> Data:
    """A revision with its justifications and the refs that use it directly."""
    with kb.internal.reading() as base:
        revision = base.step(key).belief
    support = kb.support(key)
    return belief(kb, revision) | {
        "support": support and support.id,
        "justifications": [reason.to_dict(encode) for reason in kb.justifications(key)],
        "used_by": [user.ref for user in kb.dependents(key, transitive=False)],
    }


def conflict(kb: BeliefBase, clash: Conflict) -> Data:
    """A conflict and its sides."""
    return {
        "id": clash.id,
        "kind": str(clash.kind),
        "subject": clash.subject,
        "description": clash.description,
        "beliefs": [belief(kb, side) for side in clash.beliefs],
    }


def event(entry: Event) -> Data:
    """An entry of the history."""
    return {"at": entry.at.isoformat(), "action": entry.action, "ref": entry.ref, "detail": entry.detail}


def outcome(beliefs: list[Belief], propagation: Propagation) -> Data:
    """The refs that an edit wrote or retracted, and what followed."""
    return {
        "refs": [revision.ref for revision in beliefs],
        "changes": [{"kind": str(c.kind), "ref": c.ref, "reason": c.reason} for c in propagation],
        "pending": [{"ref": p.belief.ref, "reason": p.reason} for p in propagation.pending],
        "conflicts": [clash.id for clash in propagation.conflicts],
    }


def verification(report: VerificationReport) -> Data:
    """What the checks found."""
    errors, warnings = (
        [{"check": result.check, "ref": result.ref, "message": result.message} for result in results]
        for results in (report.errors, report.warnings)
    )
    return {"ok": report.ok, "errors": errors, "warnings": warnings}
