"""Run checks over a proof."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from ..proof_steps import Base, SupportGraph
from ..records import utc_now
from .check import BuiltInCheck, Check, VerificationContext
from .compare import with_held_values
from .evidence import CitationCheck, GroundingCheck, TemporalCheck
from .provenance import NumericProvenanceCheck
from .replay import ArithmeticCheck
from .report import CheckResult, VerificationReport
from .screening import screen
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
_USUAL_RUN = BuiltInCheck.run  # only this one may be passed by for `run_screened`


def _built_in() -> Iterator[Check]:
    for check in DEFAULT_CHECKS:
        yield (
            NumericProvenanceCheck(ignore_below=0, values=True)
            if check is NumericProvenanceCheck
            else check()
        )


class Verifier:
    """Runs `checks`, which are instances, or all the built-in ones if none are given."""

    def __init__(self, checks: Iterable[Check] | None = None) -> None:
        self.checks: list[Check] = list(_built_in() if checks is None else checks)
        for given in self.checks:
            if isinstance(given, type):
                raise TypeError(f"checks must be instances: pass {given.__name__}(), not the class")

    def verify(
        self,
        proof: SupportGraph,
        *,
        kb: Base | None = None,
        at: datetime | None = None,
        strict: bool | None = None,
    ) -> VerificationReport:
        """Check a proof as of `at`, by default the base's time or else now.

        Only with `kb` can a forged step be told from a true one, a rule be run or a document be read.
        With `strict`, which is by default the base's own setting, each doubt about a figure is an error.
        """
        if kb is None:
            ctx = VerificationContext(at or utc_now(), strict=bool(strict))
        else:
            with kb.internal.reading() as reader:
                strict = kb.strict if strict is None else strict
                ctx = VerificationContext(at or kb.now(), kb, kb.documents, kb.rules, strict)
                proof = with_held_values(proof, reader)
        results: list[CheckResult] = []
        left = screen(proof)
        for check in self.checks:
            if type(check) in DEFAULT_CHECKS and getattr(check.run, "__func__", None) is _USUAL_RUN:
                results += check.run_screened(proof, ctx, left)  # type: ignore[attr-defined]
            else:
                results += check.run(proof, ctx)
        return VerificationReport(tuple(results))
