"""What the rules find in the text of a shell command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..action import Action
from ..agents.profiles import ASK, DENY
from ..rules.programs import CommandLine
from ..rules.rule import Rule, Rules
from ..shell.command import Command
from ..shell.script import Script, read_script
from .findings import Finding, NotRecorded

# In SQL these are data or comments, so a `DROP` within them does nothing.
_SQL_TEXT = r"(?s)'(?:[^']|'')*'|(?<!\S)--\s[^\n]*|/\*.*?\*/"
# Through these, a command finds a terminal where there is no person.
_GIVE_A_TERMINAL = ("script", "expect", "unbuffer", "tmux", "screen", "socat")


def script_of(action: Action) -> Script:
    """The action's command, as read."""
    return read_script(action["command"], action.get("powershell", False))


@lru_cache(maxsize=1)
def _lines(script: Script) -> list[tuple[Command, CommandLine]]:
    return [(command, CommandLine(command.words, command.env)) for command in script.commands]


def matched(rule: Rule, action: Action) -> Iterator[Finding]:
    """The simple commands that a rule's `commands` cover."""
    if rule.branches and "branch" not in action:
        raise NotRecorded("the record does not hold the branch")
    branches = [action.get("branch", "")]
    for command, line in _lines(script_of(action)):
        if rule.commands.cover(line) and any(map(rule.applies_on, branches)) and _meets(rule, command):
            if not rule.statements:
                yield Finding(rule.on_fail, "", "it runs", " ".join(command.words))
            for statement in _statements(command, line) if rule.statements else ():
                if any(regex.search(statement) for regex in rule.statements):
                    yield Finding(rule.on_fail, "", f"it has {command.program} run", statement)
        if rule.branches and command.program == "git":
            branches = _branches_after(line, branches)


def _meets(rule: Rule, command: Command) -> bool:
    """Whether a command meets the rule's `when` and `if_printed`."""
    if rule.when and not any(regex.search(" ".join(command.words)) for regex in rule.when):
        return False
    if not rule.if_printed or command.node is None:
        return True
    from ..shell.output import is_shown

    return is_shown(command.node)


def _statements(command: Command, line: CommandLine) -> Iterator[str]:
    """The statements among a database client's arguments and in its standard input."""
    for text in (*(operand.text for operand in line.operands), command.stdin.text or ""):
        code = re.sub(_SQL_TEXT, lambda found: "''" if found[0][0] == "'" else " ", text)
        # A line that starts with a backslash or a dot is for the client, and needs no semicolon.
        yield from filter(None, map(str.strip, re.split(r"(?m);|^\s*[\\.]\w+[^\n;(]*$", code)))


def _branches_after(line: CommandLine, branches: list[str]) -> list[str]:
    """The branches that may be checked out after a git command."""
    operands = [operand.text for operand in line.operands if not operand.is_value]
    created = [
        o.text for o in line.operands[1:] if o.flag in ("-b", "-B", "-c", "-C", "--create", "--orphan")
    ]
    if operands[:1] not in (["switch"], ["checkout"]) or "--" in line.flags:
        return branches
    if created:
        return created[-1:]
    if len(operands) != 2:
        return branches
    # `git checkout a.py` names a file, and the branch stays.
    return [operands[1], *(branches if operands[0] == "checkout" and "." in operands[1] else ())]


def unreadable(rules: Rules, action: Action) -> Iterator[Finding]:
    """Shell text of which it is unknown what it runs."""
    script = script_of(action)
    for text in script.unparsed:
        yield Finding(ASK, "", "it does not parse as bash", text)
    for note, command in script.hidden if any(rule.commands.patterns for rule in rules.all) else ():
        yield Finding(ASK, "", note, " ".join(command.words))


def on_the_guard(action: Action) -> Iterator[Finding]:
    """Commands that would switch the guard off, or give the agent a pass."""
    for command, line in _lines(script_of(action)):
        if line.program in _GIVE_A_TERMINAL and "hook allow" in " ".join(
            [*line.words, command.stdin.text or ""]
        ):
            yield Finding(DENY, "", "only a person may run", "solvi hook allow")
        verb = [operand.text for operand in line.operands[:2]]
        if line.program == "solvi" and verb[:1] == ["hook"] and not line.flags & {"--help", "--dry-run"}:
            if verb[1:] == ["allow"]:
                yield Finding(DENY, "", "only a person may run", " ".join(command.words))
            elif verb[1:] in (["install"], ["uninstall"]):
                yield Finding(ASK, "", "the settings are changed by", " ".join(command.words))
