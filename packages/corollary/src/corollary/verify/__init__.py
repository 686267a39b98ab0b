"""Check a proof by code: its shape, its sources, its arithmetic, its quotes, its times and its figures."""

from .check import Check, VerificationContext
from .evidence import CitationCheck, GroundingCheck, TemporalCheck
from .provenance import NumericProvenanceCheck
from .replay import ArithmeticCheck
from .report import CheckResult, Severity, VerificationReport
from .structure import StructureCheck
from .verifier import DEFAULT_CHECKS, Verifier

__all__ = [
    "DEFAULT_CHECKS",
    "ArithmeticCheck",
    "Check",
    "CheckResult",
    "CitationCheck",
    "GroundingCheck",
    "NumericProvenanceCheck",
    "Severity",
    "StructureCheck",
    "TemporalCheck",
    "VerificationContext",
    "VerificationReport",
    "Verifier",
]
