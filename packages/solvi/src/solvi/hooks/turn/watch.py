"""What really changed on disk during a turn, judged by the rules for edits.

Files are compared with a commit, so the changes include the person's own uncommitted work. What the rules
find at the prompt is therefore accepted, and only findings beyond those are put down to the agent.
"""

from __future__ import annotations

import os
import time
from collections import Counter

from tracecore import digest

from ..git import git, git_folder, names_in, nearest, try_git
from ..judge.findings import Finding
from ..judge.verdict import Failure, Verdict
from ..project import Project
from ..rules.rule import Rules
from ..scan import change_since, changed_since
from ..text import read_text
from .memory import Memory, stamp

SECONDS = 10.0  # for one look; the files left over wait for the next
_MOST_FINDINGS = 200
# While one of these is in git's folder, the files hold what the commit named beside it brings. REBASE_HEAD
# itself may be left behind when a rebase ends.
_MERGING = {
    "MERGE_HEAD": "MERGE_HEAD",
    "CHERRY_PICK_HEAD": "CHERRY_PICK_HEAD",
    "rebase-merge": "REBASE_HEAD",
    "rebase-apply": "REBASE_HEAD",
}


class Watch:
    """One look at a project's files. It updates `memory`."""

    def __init__(self, project: Project, rules: Rules, memory: Memory) -> None:
        self._project, self._rules, self._memory = project, rules, memory
        self._verdicts: dict[str, Verdict] = {}
        self._base = memory["base"] = self._next_base()
        self._changed = self._without_merged(changed_since(project.root, self._base))
        self.stamps = {name: stamp(project.path(name)) for name in self._changed}
        self.unchecked = 0
        seen, self._seen = memory.get("files", {}), {}
        end = time.monotonic() + SECONDS
        for name, own in self.stamps.items():
            full = f"{own} {self._base} {rules.hash}"
            if name in seen and seen[name]["stamp"] == full:
                self._seen[name] = seen[name]
            elif time.monotonic() < end:
                marks = [
                    self._mark(name, f, found) for f in self._verdict(name).failures for found in f.findings
                ]
                self._seen[name] = {"stamp": full, "marks": marks}
            else:
                self.unchecked += 1
        memory["files"] = self._seen

    def accept_all(self) -> None:
        """Take the files as they are now for the person's own."""
        self._memory["at_the_prompt"] = self.stamps
        self._memory["accepted"] = {name: seen["marks"] for name, seen in self._seen.items() if seen["marks"]}

    def accept_confirmed(self, command: str = "") -> None:
        """Accept what a person was asked about and agreed to. `command` is the one that has just run."""
        accepted = self._memory.setdefault("accepted", {})
        for asked in self._memory.pop("asked", []):
            ran = bool(command) and asked["command"] == digest(command)
            edited = [
                name for name, before in asked["files"].items() if before != stamp(self._project.path(name))
            ]
            for name in self._seen.keys() & (self._seen if ran else edited):
                marks = (mark for mark in self._new_marks(name) if mark.rpartition(" ")[0] in asked["rules"])
                accepted[name] = [*accepted.get(name, ()), *marks]

    def changed_in_this_turn(self) -> list[str]:
        """The files that differ from how they were at the prompt."""
        before = self._memory.get("at_the_prompt", {})
        return sorted(name for name in {*before, *self.stamps} if before.get(name) != self.stamps.get(name))

    def findings(self, *, untold: bool) -> list[Verdict]:
        """A verdict for each file with findings that are the agent's. With `untold`, each is given once."""
        verdicts, told = [], self._memory.get("told", {})
        self._memory["told"] = {}
        for name in self.changed_in_this_turn():
            if marks := self._new_marks(name):
                self._memory["told"][name] = marks
                if not untold or Counter(marks) - Counter(told.get(name, ())):
                    verdicts.append(self._narrowed(name, marks))
        return verdicts

    def _new_marks(self, name: str) -> list[str]:
        marks = self._seen[name]["marks"] if name in self._seen else []
        if "at_the_prompt" not in self._memory:
            # A new install has not been committed yet, and nothing says that it was there before.
            marks = [mark for mark in marks if not mark.startswith("own-files ")]
        return list((Counter(marks) - Counter(self._memory.get("accepted", {}).get(name, ()))).elements())

    def _narrowed(self, name: str, marks: list[str]) -> Verdict:
        verdict = self._verdict(name)
        verdict.keep_only(lambda failure, finding: self._mark(name, failure, finding) in marks)
        return verdict

    def _verdict(self, name: str) -> Verdict:
        if name not in self._verdicts:
            change = change_since(self._project, self._rules, self._base, name, self._changed[name])
            action = self._project.on_its_branch(
                {"changes": [change], "instruction_check": True}, self._rules
            )
            self._verdicts[name] = Verdict(self._rules, action, most=_MOST_FINDINGS)
        return self._verdicts[name]

    def _mark(self, name: str, failure: Failure, finding: Finding) -> str:
        # A line is known by its text, since its number shifts. Any other finding is about the whole file.
        about = finding.excerpt.strip() or ascii(read_text(self._project.path(name)))
        return f"{failure.name} {digest(ascii(about))[:16]}"

    def _next_base(self) -> str:
        """The earlier base while the agent only commits on top of it; after a pull or checkout, HEAD."""
        root, base = self._project.root, self._memory.get("base")
        steps = [
            line.partition(" ")
            for line in (try_git(root, "reflog", "-100", "--format=%H %gs") or "").splitlines()
        ]
        for commit, _, how in steps:
            if commit == base:
                return commit
            if not how.startswith(("commit:", "commit (amend):")):
                return commit if base else steps[0][0]
        head = try_git(root, "rev-parse", "--verify", "HEAD")
        # Before the first commit, files are compared with the empty tree.
        return (head or git(root, "hash-object", "-t", "tree", "--stdin")).strip()

    def _without_merged(self, changed: dict[str, str]) -> dict[str, str]:
        root = self._project.root
        for sign, other in _MERGING.items():
            if os.path.exists(os.path.join(git_folder(nearest(root, ".git") or root), sign)):
                brought = try_git(
                    root, "diff", "--name-only", "--no-renames", "--relative", "-z", f"HEAD...{other}"
                )
                changed = {name: changed[name] for name in changed.keys() - set(names_in(brought))}
        return changed
