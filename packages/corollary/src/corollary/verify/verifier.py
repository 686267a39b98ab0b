"""Run checks over a proof."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from ..proof_steps import Base, SupportGraph
from ..records import utc_now
from .check import BuiltInCheck, Check, VerificationContext
from .compare import with_held_values
from .evidence import CitationCheck, GroundingCheck, TemporalCheck
from .provenance import NumericProvenanceCheck
from .replay import ArithmeticCheck
from .report import VerificationReport
from .structure import StructureCheck

#: The classes of the built-in checks, in the order in which they run.
DEFAULT_CHECKS: tuple[type[BuiltInCheck], ...] = (
    StructureCheck,
    GroundingCheck,
    ArithmeticCheck,
    CitationCheck,
    TemporalCheck,
    NumericProvenanceCheck,
)


class Verifier:
    """Runs `checks`, which are instances, or all the built-in ones if none are given."""

    def __init__(self, checks: Iterable[Check] | None = None) -> None:
        self.checks: list[Check] = [check() for check in DEFAULT_CHECKS] if checks is None else list(checks)
        for given in self.checks:
            if isinstance(given, type):
                raise TypeError(f"checks must be instances: pass {given.__name__}(), not the class")

    def verify(
        self, proof: SupportGraph, *, kb: Base | None = None, at: datetime | None = None
    ) -> VerificationReport:
        """Check a proof as of `at`, by default the base's time or else now.

        Only with `kb` can a forged step be told from a true one, a rule be run or a document be read.
        """
        if kb is None:
            ctx = VerificationContext(at or utc_now())
        else:
            with kb.internal.reading() as reader:
                ctx = VerificationContext(at or kb.now(), kb, kb.documents, kb.rules)
                proof = with_held_values(proof, reader)
        return VerificationReport(tuple(result for check in self.checks for result in check.run(proof, ctx)))
