"""Beliefs with justifications: correct one fact and what followed from it repairs itself."""

from .belief import Belief, Status
from .changes import Change, ChangeKind, Derived, Event, Pending, Propagation, Rederivation
from .conflict import Conflict, ConflictKind, Constraint, Resolution
from .errors import (
    CircularDefeatError,
    CitationError,
    ContractViolation,
    CorollaryError,
    FormulaError,
    InvalidKeyError,
    ModelError,
    ModelRefusalError,
    NotBelievedError,
    ReadOnlyError,
    RuleError,
    UnknownBeliefError,
    UnresolvedConflictError,
    VerificationError,
)
from .justification import Justification, JustificationKind
from .proof import Proof, ProofDiff, ProofStep
from .rules import Rule, rule
from .source import Source, SourceKind
from .trust import TrustPolicy
from .verify import CheckResult, Severity, VerificationReport, Verifier

__version__ = "0.1.0"

__all__ = [
    "Belief",
    "Change",
    "ChangeKind",
    "CheckResult",
    "CircularDefeatError",
    "CitationError",
    "Conflict",
    "ConflictKind",
    "Constraint",
    "ContractViolation",
    "CorollaryError",
    "Derived",
    "Event",
    "FormulaError",
    "InvalidKeyError",
    "Justification",
    "JustificationKind",
    "ModelError",
    "ModelRefusalError",
    "NotBelievedError",
    "Pending",
    "Proof",
    "ProofDiff",
    "ProofStep",
    "Propagation",
    "ReadOnlyError",
    "Rederivation",
    "Resolution",
    "Rule",
    "RuleError",
    "Severity",
    "Source",
    "SourceKind",
    "Status",
    "TrustPolicy",
    "UnknownBeliefError",
    "UnresolvedConflictError",
    "VerificationError",
    "VerificationReport",
    "Verifier",
    "rule",
]
