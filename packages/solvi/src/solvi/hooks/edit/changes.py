"""From a file's text before and after an edit to the `Change` that rules judge."""

from __future__ import annotations

import os
from collections import Counter

from ..action import Change, File
from ..rules.rule import Rule, Rules
from ..text import lines_of, read_text
from .linediff import added_indexes

# Up to this many characters, calls are noted even if no rule asks: a later rule can be tried on the log.
_ALWAYS_PARSED = 50_000


def changed(file: File, old: str, new: str, rules: Rules, *, cell: str | None = None) -> Change:
    """A file that now holds `new`, or a notebook cell of the type `cell`."""
    lines = lines_of(new)
    before = lines_of(old)
    added = added_indexes(before, lines)
    change = _written(file, cell)
    covering = _covering(rules, file)
    change |= _lost_lines(covering, before, lines)
    if len(added) == len(lines):
        change.update({"added": {"1": new}, "whole": True})
    else:
        change["added"] = _runs(lines, added)
        if not cell and any(rule.require or (rule.require_def and "python" in change) for rule in covering):
            change["text"] = new
    if "python" in change and (len(new) <= _ALWAYS_PARSED or any(rule.forbid_calls for rule in covering)):
        from .python_calls import changed_calls

        try:
            change["calls"] = changed_calls(old, new, {index + 1 for index in added}, cell=bool(cell))
        except SyntaxError as error:
            change["syntax_error"] = f"line {error.lineno}" if error.lineno else error.msg
    return change


def unapplied(file: File, new_text: str) -> Change:
    """An edit whose old text is not in the file, so that only its new text is known."""
    change = _written(file, None)
    change.update({"added": {"1": new_text}, "unapplied": True})
    return change


def deleted(file: File, rules: Rules, old: str | None = None) -> Change:
    """A file or a cell that goes away. Without `old`, its text is read from the disk if a rule needs it."""
    change: Change = {"file": file, "deleted": True}
    if keeping := [rule for rule in _covering(rules, file) if rule.keep]:
        text = read_text(str(file["names"][0][1])) if old is None else old
        change |= _lost_lines(keeping, lines_of(text or ""), [])
    return change


def _covering(rules: Rules, file: File) -> list[Rule]:
    return [rule for rule in rules.all if rule.checks_lines and rule.globs.covers(file["names"])]


def _lost_lines(rules: list[Rule], old: list[str], new: list[str]) -> Change:
    """The lines that a rule keeps and that now occur less often. One that only moves or is indented stays."""
    regexes = [regex for rule in rules for regex in rule.keep]
    if not regexes:
        return {}
    gone = Counter(map(str.strip, old)) - Counter(map(str.strip, new))
    lost = (line for line in dict.fromkeys(old) if line.strip() in gone)
    return {"removed": [line for line in lost if any(regex.search(line) for regex in regexes)]}


def _written(file: File, cell: str | None) -> Change:
    change: Change = {"file": file, "existed": os.path.lexists(str(file["names"][0][1]))}
    if cell:
        change["cell"] = True
    if cell == "code" or (not cell and any(str(name[1]).lower().endswith(".py") for name in file["names"])):
        change["python"] = True
    return change


def _runs(lines: list[str], added: list[int]) -> dict[str, str]:
    runs: dict[int, list[str]] = {}
    first = 0
    for index in added:
        if index != first + len(runs.get(first, ())):
            first = index
        runs.setdefault(first, []).append(lines[index] + "\n")
    return {str(first + 1): "".join(run) for first, run in runs.items()}
