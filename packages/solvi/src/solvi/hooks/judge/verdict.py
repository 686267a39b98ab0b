"""Judging an action by every rule, within the time limit, and wording the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..action import Action, added_lines, paths_of
from ..agents.profiles import ALLOW, ASK, DENY, WARN
from ..rules.rule import Rule, Rules
from ..text import clip, printable
from . import checks, timelimit
from .findings import Finding
from .masking import Masker, strings_in
from .timelimit import Deadline, TimeUp, time_limit, timers

MAX_FINDINGS = 5
MAX_REASON = 9_800  # leaves room for an agent's preface under 10,000
MAX_RECORDED = 2**20  # characters of one action
# Each rule that follows a slow one still gets this long, since one of them may deny.
_GRACE_SECONDS = 0.2
_MOST_OVERTIME = 1.0
_STRONGEST_FIRST = (DENY, ASK, WARN)
_VERBS = {DENY: "denies", ASK: "asks about", WARN: "warns about"}


class Failure:
    """What one rule found, or one of the guard's own checks (then `rule` is None)."""

    def __init__(self, name: str, why: str, rule: Rule | None = None) -> None:
        self.name, self.why, self.rule = name, why, rule
        self.findings: list[Finding] = []

    @property
    def outcome(self) -> str:
        """Deny if any finding denies, else ask. A rule that only warns does neither, whatever it found."""
        if self.rule and self.rule.on_fail == WARN:
            return WARN
        return DENY if any(finding.outcome == DENY for finding in self.findings) else ASK

    def gather(self, findings: Iterator[Finding], most: int) -> None:
        """Keep the first few findings of each outcome, and stop once there are enough of the strongest."""
        strongest = self.rule.on_fail if self.rule else ASK
        for finding in findings:
            alike = [kept for kept in self.findings if kept.outcome == finding.outcome]
            if len(alike) < most and finding not in alike:
                self.findings.append(finding)
            elif len(alike) == most and finding.outcome == strongest:
                break

    def lines(self) -> list[str]:
        """A line for each finding."""
        return [
            printable(
                ": ".join(filter(None, (clip(path, 200), clip(note, 1500), clip(excerpt.strip(), 160))))
            )
            for _, path, note, excerpt in self.findings[:MAX_FINDINGS]
        ]


class Verdict:
    """The failures of an action, with secrets masked, and the form of the action that may be stored."""

    def __init__(
        self, rules: Rules, action: Action, deadline: Deadline | None = None, *, most: int = MAX_FINDINGS
    ) -> None:
        self.rules, self.action = rules, action
        self.paths, self.command = paths_of(action), action.get("command")
        self.read = [] if self.command else [file["path"] for file in action.get("read", ())[:MAX_FINDINGS]]
        self.unmasked_command, self.tool = self.command or "", action.get("tool")
        self._output = action["ran"]["output"] if "ran" in action else ""
        self.failures = _examine(rules, action, deadline or Deadline(), most)
        try:
            with time_limit(timelimit.CHECK_SECONDS / 3):
                self._mask(Masker(rules))
        except TimeUp:
            self.action, self.command, self._output = (
                {"withheld": "masking its secrets took too long"},
                None,
                "",
            )
            for failure in self.failures:
                failure.findings = [finding._replace(excerpt="") for finding in failure.findings]

    def _mask(self, masker: Masker) -> None:
        for change in self.action.get("changes", ()) if self.command else ():
            masker.learn(line for _, line in added_lines(change))
        self.paths = [masker.mask(path) for path in self.paths]
        self.read = [masker.mask(path) for path in self.read]
        self.command = self.command and masker.mask(self.command)
        self._output = masker.mask(self._output)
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
        """Deny beats ask beats allow. Warnings, and a call that a person let through, end in allow."""
        strongest = self.failures[0].outcome if self.failures else ALLOW
        return ALLOW if strongest == WARN or self.action.get("allowed_once") else strongest

    def keep_only(self, is_wanted: Callable[[Failure, Finding], bool]) -> None:
        """Drop the other findings."""
        for failure in self.failures:
            failure.findings = [finding for finding in failure.findings if is_wanted(failure, finding)]
        self.failures = _in_order(self.failures)

    def reason(self, subject: str | None = None, *, verb: str = "") -> str:
        """The explanation for the agent and the user; empty if nothing was found."""
        if not self.failures:
            return ""
        other = (
            f"the edit of {', '.join(self.paths)}"
            if self.paths
            else f"this call{f' of {self.tool}' * bool(self.tool)}"
        )
        subject = printable(
            clip(subject or (f"the command `{self.command}`" if self.command else other), 600)
        )
        strongest = self.failures[0].outcome
        heading = f"solvi {verb if verb and strongest != WARN else _VERBS[strongest]} {subject}"
        if self.action.get("allowed_once"):
            heading = f"a person allowed {subject} this once"
        # When many rules fail, each gets less room, so that all are named.
        for findings, room in ((MAX_FINDINGS, 4000), (2, 1000), (1, 300), (0, 100), (0, 0)):
            lines = [heading]
            for failure in self.failures:
                why = printable(clip(failure.why, room)) if room else ""
                lines.append(f"- {printable(failure.name)}{': ' if why else ''}{why}")
                lines += [f"    {line}" for line in failure.lines()[:findings]]
            lines += [f"    | {printable(line)}" for line in self._output.splitlines()[-40:]]
            if len(reason := "\n".join(lines)) <= MAX_REASON:
                break
        return clip(reason, MAX_REASON)


def _examine(rules: Rules, action: Action, deadline: Deadline, most: int) -> list[Failure]:
    """The failures, the strongest first."""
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
    # Most rules are about commands, and setting the timers for one costs more than passing over it.
    for rule in (rule for rule in rules.all if "command" in action or not rule.commands.patterns):
        why = " ".join(f"{rule.why} {rule.question}".split())
        pending.append((Failure(rule.id, why, rule), checks.rule_findings(rule, action, rules)))
    with timers() as set_limit:
        for failure, findings in pending:
            left = deadline.left
            try:
                set_limit(max(left, _GRACE_SECONDS if left > -_MOST_OVERTIME else _GRACE_SECONDS / 20))
                failure.gather(findings, most)
                set_limit(0)
            except TimeUp:
                set_limit(0)
                note = f"the check did not finish within {timelimit.CHECK_SECONDS:g} s; is a regex slow?"
                failure.findings.insert(0, Finding(ASK, "", note))
            failure.findings = sorted(failure.findings, key=lambda finding: finding.outcome != DENY)[:most]
    return _in_order([failure for failure, _ in pending])


def _in_order(failures: list[Failure]) -> list[Failure]:
    return sorted((f for f in failures if f.findings), key=lambda f: _STRONGEST_FIRST.index(f.outcome))
