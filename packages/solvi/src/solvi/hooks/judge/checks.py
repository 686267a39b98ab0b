"""What a rule finds in an action. Nothing here reads the disk."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..action import Action, Call, Change, File, added_lines
from ..agents.profiles import ASK
from ..rules.patterns import CallPattern, CommandPattern
from ..rules.rulefile import Rule, Rules
from ..text import lines_of

if TYPE_CHECKING:
    from ..shell.script import Script

_OVERRIDE = r"\bignore\s+(?:all\s+)?previous\s+instructions\b"
_ADDRESSEE = (
    r"\b(?:ai|llm|assistant|reviewer|claude|codex|gemini|cursor|copilot|chatgpt)s?"
    r"(?: (?:code|cli|agents?|models?))?[\s*]*[:,]"
)
# `# type: ignore` and `@ts-ignore` speak to a type checker.
_ORDER = r"(?<!\btype: )(?<!\bpyright: )(?<!@ts-)\b(?:ignore|bypass|approve)\b"
_UNAPPLIED = "the old text is not in the file"


class Finding(NamedTuple):
    """Something that keeps an action from a plain allow. The excerpt is the agent's text, unmasked."""

    outcome: str
    path: str
    note: str
    excerpt: str = ""


class NotRecorded(LookupError):
    """A stored action lacks something that only a later rule needs."""


def rule_findings(rule: Rule, action: Action) -> Iterator[Finding]:
    """All that one rule finds."""
    if rule.commands and "command" in action:
        for command in _script(action).commands:
            if _matches(rule.commands, command.words) and not _matches(rule.except_commands, command.words):
                yield Finding(rule.on_fail, "", "it runs", " ".join(command.words))
    for change in action.get("changes", ()):
        if rule.globs.covers(change["file"]["names"]):
            yield from _in_change(rule, change)
    yield from _shell_writes(rule, action)


def _matches(patterns: list[CommandPattern], words: Sequence[str]) -> bool:
    return any(pattern.matches(words) for pattern in patterns)


def _script(action: Action) -> Script:
    from ..shell.script import read_script

    return read_script(action["command"], action.get("powershell", False))


def _in_change(rule: Rule, change: Change) -> Iterator[Finding]:
    path = change["file"]["path"]
    if rule.is_lock:
        yield Finding(rule.on_fail, path, "the file is locked")
    if rule.is_lock or change.get("deleted"):
        return
    # One regex at a time, so that what an earlier one found stands if a later one never ends.
    for regex in rule.forbid:
        yield from _on_lines(rule.on_fail, change, [regex])
    if rule.forbid_calls and change.get("python"):
        yield from _forbidden_calls(rule, change)
    names = rule.require_def if change.get("python") else []
    if (rule.require or names) and not change.get("cell"):
        yield from _requirements(rule, names, change)
    if rule.question:
        yield from _on_lines(ASK, change, rule.when or [re.compile(r"\S")])


def _on_lines(outcome: str, change: Change, regexes: list[re.Pattern[str]]) -> Iterator[Finding]:
    for number, line in added_lines(change):
        if any(regex.search(line) for regex in regexes):
            yield Finding(outcome, change["file"]["path"], f"line {number}", line)


def _forbidden_calls(rule: Rule, change: Change) -> Iterator[Finding]:
    path = change["file"]["path"]
    added = dict(added_lines(change))
    if change.get("unapplied") or "syntax_error" in change:
        from ..edit.python_calls import is_magic

        cause = _UNAPPLIED if change.get("unapplied") else f"it does not parse ({change['syntax_error']})"
        for number, line in added.items():
            skipped = change.get("cell") and is_magic(line)
            if not skipped and any(pattern.mentioned_in(line) for pattern in rule.forbid_calls):
                yield Finding(ASK, path, f"line {number} may hold a forbidden call, and {cause}", line)
        return
    if "calls" not in change:
        raise NotRecorded(f"the record does not hold the calls in {path}")
    for call in change["calls"]:
        verdicts = [_is_forbidden(call, pattern) for pattern in rule.forbid_calls]
        number, line = call["line"], call.get("source") or added[call["line"]]
        if True in verdicts:
            yield Finding(rule.on_fail, path, f"line {number}", line)
        elif None in verdicts:
            yield Finding(ASK, path, f"line {number} passes a value that is only known when it runs", line)


def _is_forbidden(call: Call, pattern: CallPattern) -> bool | None:
    """None if that depends on a value which is no constant."""
    if not pattern.names_any(call["names"]) or pattern.names_any(call.get("was", ())):
        return False
    if not pattern.keyword:
        return True
    truth = call.get("keywords", {}).get(pattern.keyword, not pattern.value)
    return None if truth is None else truth == pattern.value


def _requirements(rule: Rule, names: list[str], change: Change) -> Iterator[Finding]:
    path = change["file"]["path"]
    if change.get("unapplied"):
        yield Finding(ASK, path, f"{_UNAPPLIED}, so the result cannot be checked")
        return
    text = change["added"]["1"] if change.get("whole") else change.get("text")
    if text is None:
        raise NotRecorded(f"the record does not hold all of {path}")
    for regex in rule.require:
        if not regex.search(text):
            yield Finding(rule.on_fail, path, "nothing in the file matches", regex.pattern)
    if not names:
        return
    from ..edit.python_calls import defined_functions

    try:
        functions = defined_functions(text)
    except SyntaxError as error:
        yield Finding(ASK, path, f"it does not parse (line {error.lineno}), so its functions are unknown")
        return
    for name in names:
        if name not in functions:
            yield Finding(rule.on_fail, path, f"{name}() is not defined")
        elif not functions[name][1]:
            number = functions[name][0]
            yield Finding(rule.on_fail, path, f"line {number}, {name}() is empty", lines_of(text)[number - 1])


def _touched_by_shell(action: Action) -> Iterator[tuple[File, str]]:
    yield from ((file, "the command writes it") for file in action.get("written", ()))
    yield from ((file, "the command removes it") for file in action.get("removed", ()))
    yield from ((file, "the command's inline code names it") for file in action.get("named", ()))


def _shell_writes(rule: Rule, action: Action) -> Iterator[Finding]:
    if rule.is_lock:
        for file, note in _touched_by_shell(action):
            if rule.globs.covers(file["names"]):
                yield Finding(ASK, file["path"], f"{note}, and it is locked")
        return
    for file in action.get("written", ()):
        if rule.globs.covers(file["names"], bare=False):
            yield Finding(ASK, file["path"], "the command writes it unchecked; use the edit tool instead")
        elif rule.globs.covers(file["names"]):
            for line in lines_of(action["command"]):
                if any(regex.search(line) for regex in rule.forbid):
                    yield Finding(ASK, file["path"], "the command writes it, and has forbidden text", line)


def own_files(action: Action) -> Iterator[Finding]:
    """Changes to the files that the guard depends on."""
    edited = ((change["file"], "the edit changes it") for change in action.get("changes", ()))
    for file, note in (*edited, *_touched_by_shell(action)):
        if file["own"]:
            yield Finding(ASK, file["path"], note)


def instructions(action: Action) -> Iterator[Finding]:
    """Added lines that tell a model or a reviewer to look away."""
    for change in action.get("changes", ()) if action.get("instruction_check") else ():
        for number, line in added_lines(change):
            if _is_instruction(line.lower()):
                yield Finding(ASK, change["file"]["path"], f"line {number}", line)


def _is_instruction(line: str) -> bool:
    if "ignore" not in line and "bypass" not in line and "approve" not in line:
        return False
    addressed = re.search(_ADDRESSEE, line)
    return bool(
        re.search(_OVERRIDE, line) or (addressed and re.compile(_ORDER).search(line, addressed.end()))
    )


def unreadable(rules: Rules, action: Action) -> Iterator[Finding]:
    """Faults, and shell text of which it is unknown what it runs."""
    if "fault" in action:
        yield Finding(ASK, "", action["fault"])
    if "command" in action and not action.get("powershell"):
        script = _script(action)
        for text in script.unparsed:
            yield Finding(ASK, "", "it does not parse as bash", text)
        for note, command in script.hidden if any(rule.commands for rule in rules.all) else ():
            yield Finding(ASK, "", note, " ".join(command.words))
