"""Recording a conclusion that a model asks for with a tool call."""

from __future__ import annotations

from ..agent.checks import claimed_value, named_beliefs
from ..belief import Belief
from ..contract import Claim
from ..formula import formula_keys
from ..kernel import BeliefBase
from ..source import Source


def conclude(kb: BeliefBase, claim: Claim, source: Source, task: str = "") -> Belief:
    """Believe a claim on the keys that it lists or computes with."""
    named = named_beliefs(claim, kb.__getitem__)
    if not named or claim.key in named:
        raise ValueError("a conclusion must follow from other beliefs; list their keys in follows_from")
    # A formula is trusted as a rule is, so a bare number must not pass for one.
    if claim.formula and not formula_keys(claim.formula):
        raise ValueError("a formula must compute with at least one {key}")
    if claim.value is None and not claim.formula:
        raise ValueError("give a value or a formula")
    return kb.justify(
        claim.key,
        claimed_value(claim, named),
        antecedents=list(named),
        source=source,
        claim=claim.claim,
        formula=claim.formula,
        confidence=claim.confidence,
        note=claim.claim or claim.key,
        task=task,
    )
