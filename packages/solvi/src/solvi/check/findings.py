"""What lint reports."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    """One mistake. `level` is "error" or "warning"; `where` names a part, fact or question."""

    level: str
    code: str
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.level} {self.code} {self.where}: {self.message}"


def error(code: str, where: str, message: str) -> Finding:
    """Something that makes a question abstain or fail."""
    return Finding("error", code, where, message)


def warning(code: str, where: str, message: str) -> Finding:
    """Something that is probably not meant."""
    return Finding("warning", code, where, message)


@dataclass
class Report:
    """All findings, errors first."""

    findings: list[Finding]
    strict: bool = False

    @property
    def errors(self) -> list[Finding]:
        """The findings that always fail."""
        return [finding for finding in self.findings if finding.level == "error"]

    @property
    def warnings(self) -> list[Finding]:
        """The findings that fail only under `strict`."""
        return [finding for finding in self.findings if finding.level == "warning"]

    @property
    def ok(self) -> bool:
        """Is there no finding that fails?"""
        return not (self.findings if self.strict else self.errors)

    def codes(self) -> list[str]:
        """The code of each finding."""
        return [finding.code for finding in self.findings]

    def to_dict(self) -> dict[str, Any]:
        """`{"ok", "errors": n, "warnings": n, "findings"}` as JSON data."""
        findings = [asdict(finding) for finding in self.findings]
        return {
            "ok": self.ok,
            "errors": len(self.errors),
            "warnings": len(self.warnings),
            "findings": findings,
        }

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "no findings"
