"""What checks find."""

from __future__ import annotations

from dataclasses import dataclass, field

from tracecore.support import printable

from ..errors import VerificationError
from ..records import TextEnum


class Severity(TextEnum):
    """An error fails a verification; a warning does not."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class CheckResult:
    """One finding of a check about the step `ref`, or its word that it found nothing.

    `skipped` marks a warning that says only that something could not be checked.
    """

    check: str
    passed: bool
    message: str
    ref: str | None = None
    severity: Severity = Severity.ERROR
    skipped: bool = field(default=False, kw_only=True, repr=False, compare=False)

    def __str__(self) -> str:
        mark = "ok" if self.passed else "warn" if self.severity == Severity.WARNING else "FAIL"
        subject = f"{self.ref}: " if self.ref else ""
        return printable(f"{mark:<4} {self.check:<12} {subject}{self.message}")


def new_result(
    check: str, passed: bool, message: str, ref: str | None, severity: Severity, skipped: bool
) -> CheckResult:
    """A result, without the call for each field that a frozen class makes. A proof may have thousands."""
    result = object.__new__(CheckResult)
    fields = vars(result)
    fields["check"], fields["passed"], fields["message"] = check, passed, message
    fields["ref"], fields["severity"], fields["skipped"] = ref, severity, skipped
    return result


@dataclass(frozen=True)
class VerificationReport:
    """The results of every check. It is true when there are no errors."""

    results: tuple[CheckResult, ...]

    @property
    def errors(self) -> list[CheckResult]:
        """The findings that fail the proof."""
        warning = Severity.WARNING
        return [each for each in self.results if not each.passed and each.severity != warning]

    @property
    def warnings(self) -> list[CheckResult]:
        """The findings that deserve a look."""
        return [each for each in self.results if not each.passed and each.severity == Severity.WARNING]

    @property
    def ok(self) -> bool:
        """Whether there are no errors."""
        return not self.errors

    def raise_for_errors(self) -> VerificationReport:
        """Raise `VerificationError` if there are errors, else return the report."""
        if errors := self.errors:
            raise VerificationError("\n  ".join(["the proof failed verification:", *map(str, errors)]), self)
        return self

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        checks = len({result.check for result in self.results})
        counts = f"{checks} checks, {len(self.errors)} errors, {len(self.warnings)} warnings"
        headline = f"Verification {'PASSED' if self.ok else 'FAILED'}: {counts}"
        return "\n  ".join([headline, *map(str, self.results)])
