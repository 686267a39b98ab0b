"""What a check is given and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, Protocol, runtime_checkable

from ..proof_steps import Base, SupportGraph
from ..rules import Rule
from .report import CheckResult, Severity, new_result
from .screening import Screening

_ERROR, _WARNING = Severity.ERROR, Severity.WARNING


@dataclass(frozen=True)
class VerificationContext:
    """The time to judge by, and the base with its documents and rules (empty without one)."""

    at: datetime
    kb: Base | None = None
    documents: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, Rule] = field(default_factory=dict)
    #: Whether a figure with a doubtful sign, scale, period or origin is an error, and not a warning.
    strict: bool = False


@runtime_checkable
class Check(Protocol):
    """Anything with a `name` and a `run` is a check."""

    @property
    def name(self) -> str:
        """The name that its results carry."""

    def run(self, proof: Any, ctx: VerificationContext, /) -> Iterable[CheckResult]:
        """What is wrong with a `Proof`, as failed results. A clean one gets a single pass."""


class BuiltInCheck(ABC):
    """A check that only has to list its findings."""

    name: str
    _all_clear: ClassVar[str]

    def run(self, proof: SupportGraph, ctx: VerificationContext) -> list[CheckResult]:
        """The findings, or a single pass for a clean proof."""
        return self.run_screened(proof, ctx, Screening(proof.steps))

    def run_screened(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> list[CheckResult]:
        """`run`, for a verifier that has screened the proof."""
        return list(self._findings(proof, ctx, left)) or [_passed(self.name, self._all_clear)]

    @abstractmethod
    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]: ...

    def _error(self, ref: str | None, message: str) -> CheckResult:
        return new_result(self.name, False, message, ref, _ERROR, False)

    def _doubt(self, ref: str, message: str, ctx: VerificationContext) -> CheckResult:
        return new_result(self.name, False, message, ref, _ERROR if ctx.strict else _WARNING, False)

    def _warning(self, ref: str, message: str, *, skipped: bool = False) -> CheckResult:
        return new_result(self.name, False, message, ref, _WARNING, skipped)


@lru_cache(maxsize=64)
def _passed(check: str, message: str) -> CheckResult:
    return CheckResult(check, True, message)
