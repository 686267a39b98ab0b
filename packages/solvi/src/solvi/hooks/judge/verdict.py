"""Judging an action by every rule, within the time limit, and wording the result."""

from __future__ import annotations

from collections.abc import Iterator

from ..action import Action, added_lines, paths_of
from ..agents.profiles import ALLOW, ASK, DENY
from ..rules.rulefile import Rule, Rules
from ..text import clip, printable
from . import checks, timelimit
from .checks import Finding
from .masking import Masker, strings_in
from .timelimit import Deadline, TimeUp, time_limit

MAX_FINDINGS = 5
MAX_REASON = 9_800  # leaves room for an agent's preface under 10,000
MAX_RECORDED = 2**20  # characters of one action
# Each rule that follows a slow one still gets this long, since one of them may deny.
_GRACE_SECONDS = 0.2
_MOST_OVERTIME = 1.0


class Failure:
    """What one rule found, or one of the guard's own checks (then `rule` is None)."""

    def __init__(self, name: str, why: str, rule: Rule | None = None) -> None:
        self.name, self.why, self.rule = name, why, rule
        self.findings: list[Finding] = []

    @property
    def outcome(self) -> str:
        """Deny if any finding denies, else ask."""
        return DENY if any(finding.outcome == DENY for finding in self.findings) else ASK

    def gather(self, findings: Iterator[Finding], seconds: float) -> None:
        """Keep the first few findings, those that deny before those that ask."""
        strongest = self.rule.on_fail if self.rule else ASK
        try:
            with time_limit(seconds):
                for finding in findings:
                    alike = [kept for kept in self.findings if kept.outcome == finding.outcome]
                    if len(alike) < MAX_FINDINGS and finding not in alike:
                        self.findings.append(finding)
                    elif len(alike) == MAX_FINDINGS and finding.outcome == strongest:
                        break
        except TimeUp:
            note = f"the check did not finish within {timelimit.CHECK_SECONDS:g} s; is a regex slow?"
            self.findings.insert(0, Finding(ASK, "", note))
        self.findings = sorted(self.findings, key=lambda finding: finding.outcome != DENY)[:MAX_FINDINGS]

    def lines(self) -> list[str]:
        """A line for each finding."""
        return [
            printable(
                ": ".join(filter(None, (clip(path, 200), clip(note, 1500), clip(excerpt.strip(), 160))))
            )
            for _, path, note, excerpt in self.findings
        ]


class Verdict:
    """The failures of an action, with secrets masked, and the form of the action that may be stored."""

    def __init__(self, rules: Rules, action: Action, deadline: Deadline | None = None) -> None:
        self.rules, self.action = rules, action
        self.paths, self.command = paths_of(action), action.get("command")
        self.failures = _examine(rules, action, deadline or Deadline())
        try:
            with time_limit(timelimit.CHECK_SECONDS / 3):
                self._mask(Masker(rules))
        except TimeUp:
            self.action, self.command = {"withheld": "masking its secrets took too long"}, None
            for failure in self.failures:
                failure.findings = [finding._replace(excerpt="") for finding in failure.findings]

    def _mask(self, masker: Masker) -> None:
        for change in self.action.get("changes", ()) if self.command else ():
            masker.learn(line for _, line in added_lines(change))
        self.paths = [masker.mask(path) for path in self.paths]
        self.command = self.command and masker.mask(self.command)
        has_secret = False
        for failure in self.failures:
            masked = [Finding(outcome, *map(masker.mask, texts)) for outcome, *texts in failure.findings]
            has_secret |= masked != failure.findings
            failure.findings, failure.why = masked, masker.mask(failure.why)
        # None of the text is kept: it could not replay, and a match may be only the start of a secret.
        if sum(map(len, strings_in(self.action))) > MAX_RECORDED:
            self.action = {"withheld": "it is too large to keep"}
        elif has_secret or masker.finds_any(self.action):
            self.action = {"withheld": "it held a secret, which was masked"}

    @property
    def outcome(self) -> str:
        """Deny beats ask beats allow."""
        return self.failures[0].outcome if self.failures else ALLOW

    def reason(self, subject: str | None = None) -> str:
        """The explanation for the agent and the user; empty for an allow."""
        if not self.failures:
            return ""
        edit = f"the edit of {', '.join(self.paths)}" if self.paths else "this call"
        subject = printable(clip(subject or (f"the command `{self.command}`" if self.command else edit), 600))
        heading = f"solvi denies {subject}" if self.outcome == DENY else f"solvi asks about {subject}"
        # When many rules fail, each gets less room, so that all are named.
        for findings, room in ((MAX_FINDINGS, 4000), (2, 1000), (1, 300), (0, 100), (0, 0)):
            lines = [heading]
            for failure in self.failures:
                why = printable(clip(failure.why, room)) if room else ""
                lines.append(f"- {printable(failure.name)}{': ' if why else ''}{why}")
                lines += [f"    {line}" for line in failure.lines()[:findings]]
            if len(reason := "\n".join(lines)) <= MAX_REASON:
                break
        return clip(reason, MAX_REASON)


def _examine(rules: Rules, action: Action, deadline: Deadline) -> list[Failure]:
    """The failures, those that deny first."""
    pending = [
        (
            Failure("unreadable", "The guard cannot tell what this call does."),
            checks.unreadable(rules, action),
        ),
        (Failure("own-files", "The guard depends on these files."), checks.own_files(action)),
        (
            Failure("instructions", "This reads as an order to a model or reviewer."),
            checks.instructions(action),
        ),
    ]
    for rule in rules.all:
        why = " ".join(f"{rule.why} {rule.question}".split())
        pending.append((Failure(rule.id, why, rule), checks.rule_findings(rule, action)))
    for failure, findings in pending:
        left = deadline.left
        failure.gather(findings, max(left, _GRACE_SECONDS if left > -_MOST_OVERTIME else _GRACE_SECONDS / 20))
    return sorted((f for f, _ in pending if f.findings), key=lambda failure: failure.outcome != DENY)
