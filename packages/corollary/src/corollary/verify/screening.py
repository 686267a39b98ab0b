"""One quick pass over a proof, which spares four checks the steps that none of them could object to."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..belief import Status
from ..justification import JustificationKind
from ..proof_steps import ProofStep, SupportGraph
from ..source import SourceKind


class Screening(NamedTuple):
    """What is left to check of a proof's structure, grounding, citations and times."""

    unusual: Sequence[ProofStep]
    is_whole: bool = False  # each step is there once, after its antecedents, and supports a root


def screen(proof: SupportGraph) -> Screening:
    """Set aside the ordinary steps of a whole proof. Of any other proof, every step is unusual.

    An ordinary step is `IN`, well formed and does not expire. A tool or a person said it, or else a named
    rule or a model concluded it from antecedents that are no newer.
    """
    believed, tool, human = Status.IN, SourceKind.TOOL, SourceKind.HUMAN
    premise, rule, model = JustificationKind.PREMISE, JustificationKind.RULE, JustificationKind.MODEL
    made: dict[str, datetime] = {}
    used, unusual = list(proof.roots), []
    try:
        for ref, step in proof.by_ref.items():
            belief, reason = step.belief, step.justification
            if reason is None:
                return Screening(proof.steps)
            kind, needs = reason.kind, reason.antecedents
            if needs:
                ordinary = (kind is rule and bool(reason.rule)) or kind is model
                for need in needs:
                    if reason.created_at < made[need]:
                        ordinary = False
                used += needs
            else:
                ordinary = kind is premise and (reason.source.kind is tool or reason.source.kind is human)
            if not (
                ordinary
                and step.status is believed
                and reason.valid_until is None
                and reason.conclusion == ref
                and 0.0 <= step.confidence <= 1.0
                and 0.0 <= belief.confidence <= 1.0
                and 0.0 <= reason.confidence <= 1.0
            ):
                unusual.append(step)
            made[ref] = belief.created_at
    except (KeyError, TypeError):  # an antecedent comes later or never, or only some times have a zone
        return Screening(proof.steps)
    is_whole = 0 < len(made) == len(proof.steps) and made.keys() == set(used)
    return Screening(unusual, True) if is_whole else Screening(proof.steps)
