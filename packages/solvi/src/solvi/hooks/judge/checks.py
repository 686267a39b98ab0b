"""What a rule finds in an action. Nothing here reads the disk."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..action import Action, Call, Change, File, added_lines
from ..agents.profiles import ASK
from ..rules.patterns import CallPattern, wildcard_match
from ..rules.regexes import Regex
from ..rules.rule import Rule, Rules
from ..text import lines_of
from .findings import Finding, NotRecorded

_OVERRIDE = r"\bignore\s+(?:all\s+)?previous\s+instructions\b"
_ADDRESSEE = (
    r"\b(?:ai|llm|assistant|reviewer|claude|codex|gemini|cursor|copilot|chatgpt)s?"
    r"(?: (?:code|cli|agents?|models?))?[\s*]*[:,]"
)
# `# type: ignore` and `@ts-ignore` speak to a type checker.
_ORDER = r"(?<!\btype: )(?<!\bpyright: )(?<!@ts-)\b(?:ignore|bypass|approve)\b"
_UNAPPLIED = "the old text is not in the file"


def rule_findings(rule: Rule, action: Action, rules: Rules) -> Iterator[Finding]:
    """All that one of the `rules` finds."""
    if rule.commands.patterns:
        if "command" in action:
            from .command_checks import matched

            yield from matched(rule, action)
        return
    if rule.branches and "branch" not in action and "fault" not in action:
        raise NotRecorded("the record does not hold the branch")
    if rule.branches and not rule.applies_on(action.get("branch", "")):
        return
    if rule.tools:
        yield from _tool_use(rule, action)
    elif rule.loses:
        yield from _losses(rule, action)
    elif rule.before_stop:
        ran = action.get("ran")
        if ran and ran["failure"] and ran["command"] == rule.before_stop:
            yield Finding(rule.on_fail, "", f"`{ran['command']}` must pass, and {ran['failure']}")
    else:
        for change in action.get("changes", ()):
            if rule.globs.covers(change["file"]["names"]):
                yield from _in_change(rule, change)
        yield from _shell_writes(rule, action, rules.checks_after and action.get("checked_after", False))
        yield from _reads(rule, action)


def _tool_use(rule: Rule, action: Action) -> Iterator[Finding]:
    # Claude Code and Codex write `mcp__server__tool`, and Gemini CLI writes `mcp_server_tool`.
    tool, given = action.get("tool", ""), action.get("arguments", {})
    if not tool or not any(wildcard_match(g.replace("__", "_"), tool.replace("__", "_")) for g in rule.tools):
        return
    wanted = rule.arguments.items()
    if all(any(regex.search(given.get(name, "")) for regex in regexes) for name, regexes in wanted):
        shown = ", ".join(f"{name} = {given.get(name, '')}" for name in rule.arguments)
        yield Finding(rule.on_fail, "", f"it calls {tool}", shown)


def _losses(rule: Rule, action: Action) -> Iterator[Finding]:
    if "lost" not in action and (action.get("removed") or action.get("written")):
        raise NotRecorded("the record does not hold what the command would lose")
    for loss in action.get("lost", ()):
        if loss["kind"] not in rule.loses:
            continue
        file = loss.get("file")
        # `!scratch/` also stands for the folder itself.
        names = [
            [name and name + end for name in pair]
            for pair in (file["names"] if file else ())
            for end in ("", "/")
        ]
        if not any(map(rule.globs.excludes, names)) and (not rule.globs.included or rule.globs.covers(names)):
            yield Finding(rule.on_fail, file["path"] if file else "", loss["note"])


def _reads(rule: Rule, action: Action) -> Iterator[Finding]:
    if rule.no_read and "command" in action and "read" not in action and not action.get("powershell"):
        from ..effects.reads import shown
        from .command_checks import script_of

        if any(map(shown, script_of(action).commands)):
            raise NotRecorded("the record does not hold what the command reads")
    for file in action.get("read", ()) if rule.no_read else ():
        if rule.globs.covers(file["names"]):
            yield Finding(rule.on_fail, file["path"], "it may not be read")


def _in_change(rule: Rule, change: Change) -> Iterator[Finding]:
    path = change["file"]["path"]
    if rule.is_lock:
        yield Finding(rule.on_fail, path, "the file is locked")
    if rule.add_only and not change.get("deleted") and "existed" not in change:
        raise NotRecorded(f"the record does not say whether {path} was new")
    if rule.add_only and change.get("existed", True):
        yield Finding(rule.on_fail, path, "files here may be added, but not changed")
    if rule.keep:
        yield from _removed_lines(rule, change)
    if change.get("deleted"):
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
        yield from _on_lines(ASK, change, rule.when or [Regex(r"\S")])


def _removed_lines(rule: Rule, change: Change) -> Iterator[Finding]:
    path = change["file"]["path"]
    if change.get("unapplied"):
        yield Finding(ASK, path, f"{_UNAPPLIED}, so the lines that go are unknown")
    elif "removed" not in change:
        raise NotRecorded(f"the record does not hold the lines that {path} lost")
    for line in change.get("removed", ()):
        if any(regex.search(line) for regex in rule.keep):
            yield Finding(rule.on_fail, path, "this line may not be removed", line)


def _on_lines(outcome: str, change: Change, regexes: Sequence[Regex]) -> Iterator[Finding]:
    if any(regex.may_match(run) for run in change.get("added", {}).values() for regex in regexes):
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


def _shell_writes(rule: Rule, action: Action, checked_after: bool) -> Iterator[Finding]:
    for file, note in _touched_by_shell(action) if rule.is_lock or rule.add_only else ():
        if rule.is_lock and rule.globs.covers(file["names"]):
            yield Finding(ASK, file["path"], f"{note}, and it is locked")
        elif rule.add_only and not file.get("new") and rule.globs.covers(file["names"]):
            yield Finding(ASK, file["path"], f"{note}, and files here may only be added")
    for file in action.get("written", ()) if rule.checks_lines else ():
        if not checked_after and rule.globs.covers(file["names"], bare=False):
            yield Finding(ASK, file["path"], "the command writes it unchecked; use the edit tool instead")
        elif rule.globs.covers(file["names"]):
            for line in lines_of(action["command"]) if rule.forbid else ():
                if any(regex.search(line) for regex in rule.forbid):
                    yield Finding(ASK, file["path"], "the command writes it, and has forbidden text", line)


def own_files(action: Action) -> Iterator[Finding]:
    """Changes to the files that the guard depends on."""
    edited = ((change["file"], "the edit changes it") for change in action.get("changes", ()))
    for file, note in (*edited, *_touched_by_shell(action)):
        if file["own"]:
            yield Finding(ASK, file["path"], note)
    if "command" in action:
        from .command_checks import on_the_guard

        yield from on_the_guard(action)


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
        from . import command_checks

        yield from command_checks.unreadable(rules, action)
