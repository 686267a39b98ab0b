"""Proofs: the support of a belief as a record that can be shown, stored, compared and verified."""

from ..proof_steps import ProofStep
from .diff import ProofDiff
from .proof import Proof

__all__ = ["Proof", "ProofDiff", "ProofStep"]
