"""The two small pattern languages of a rules file: shell commands and Python calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile

from ..errors import HookError
from .programs import CommandLine, is_flag, program_name

_SKIP = ["..."]


def wildcard_match(glob: str, text: str) -> bool:
    """Whether `text` is the glob, in which `*` stands for anything and the rest is literal."""
    if "*" not in glob:
        return glob == text
    first, *middle, last = glob.split("*")
    start, end = len(first), len(text) - len(last)
    if start > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        start = text.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True


def _any_match(globs: Sequence[str], texts: Iterable[str]) -> bool:
    return any(wildcard_match(glob, text) for text in texts for glob in globs)


def _has_flag(line: CommandLine, term: Sequence[str]) -> bool:
    if _any_match(term, line.flags) or any(map(line.abbreviates, term)):
        return True
    # `-t prod` counts as `-t=prod`, but only for a term with a value: `-*f*` must not match `-m fix`.
    short = (each for each in line.operands if each.flag and not each.flag.startswith("--"))
    return _any_match([glob for glob in term if "=" in glob], (f"-{o.flag[-1]}={o.text}" for o in short))


class CommandPattern:
    """A pattern such as `git push -f|--force`: a program, flags in any order, and operands in order.

    Terms of the form `NAME=value` before the program are sought in the command's environment.
    """

    def __init__(self, pattern: str) -> None:
        terms = [term.split("|") for term in pattern.split()]
        if not all(all(term) for term in terms):
            raise HookError(f"{pattern!r} has an empty alternative; write a|b without spaces")
        self._settings = list(takewhile(lambda term: "=" in term[0] and not is_flag(term[0]), terms[:-1]))
        program, *terms = terms[len(self._settings) :]
        if program[0].startswith("-") or program == _SKIP:
            raise HookError(f"{pattern!r} must start with a program's name, or * for any")
        self._programs = [program_name(name) for name in program]
        self._flags = [term for term in terms if is_flag(term[0])]
        self._operands = [term for term in terms if not is_flag(term[0])]

    def matches(self, line: CommandLine) -> bool:
        """Whether a simple command matches."""
        return (
            _any_match(self._programs, [line.program])
            and all(_any_match(term, line.env) for term in self._settings)
            and all(_has_flag(line, term) for term in self._flags)
            and self._match_operands(line)
        )

    def names(self, operand: str) -> bool:
        """Whether one of the pattern's operands matches this one."""
        return any(_any_match(term, [operand]) for term in self._operands)

    def _match_operands(self, line: CommandLine) -> bool:
        # A value attached to its flag, as in `--git-dir=push`, counts only if the pattern has that flag.
        operands = [
            each
            for each in line.operands
            if each.text == line.words[each.at] or any(_any_match(term, [each.flag]) for term in self._flags)
        ]
        # All readings are followed at once: a state is how many terms have been matched so far.
        terms = self._operands
        states = {0}
        for operand in [*operands, None]:
            for index, term in enumerate(terms):
                if index in states and term == _SKIP:
                    states.add(index + 1)
            if len(terms) in states or operand is None:
                break
            waiting = {state for state in states if operand.flag or terms[state] == _SKIP}
            states = waiting | {state + 1 for state in states if _any_match(terms[state], [operand.text])}
        return len(terms) in states


class Commands:
    """A rule's `commands` and `except_commands`."""

    def __init__(self, patterns: Sequence[str], exceptions: Sequence[str]) -> None:
        self.patterns, self._exceptions = patterns, exceptions

    def cover(self, line: CommandLine) -> bool:
        """Whether a command matches a pattern and is not excused.

        Where a program acts on each operand in turn, an exception excuses only the operands that it names.
        """
        if not _matching(self.patterns, line):
            return False
        excuses = _matching(self._exceptions, line)
        targets = line.targets() if excuses else []
        alone = [(target, line.with_only(target)) for target in targets]
        at_fault = [(target, single) for target, single in alone if _matching(self.patterns, single)]
        return not excuses or not all(
            _matching(self._exceptions, single)
            or (".." not in target.text and any(excuse.names(target.text) for excuse in excuses))
            for target, single in at_fault
        )


command_pattern = cache(CommandPattern)


def _matching(patterns: Sequence[str], line: CommandLine) -> list[CommandPattern]:
    # Most patterns are about other programs, and are never parsed.
    likely = [text for text in patterns if (line.program in text or "*" in text) and _may_match(text, line)]
    return [pattern for pattern in map(command_pattern, likely) if pattern.matches(line)]


def _may_match(pattern: str, line: CommandLine) -> bool:
    """False only if the pattern is for another program."""
    first = pattern.split(None, 1)[0]
    return line.program in first or "*" in first or "=" in first


class CallPattern:
    """A pattern such as `os.*` or `subprocess.*(shell=True)`."""

    def __init__(self, pattern: str) -> None:
        name, _, argument = pattern.replace(" ", "").partition("(")
        self.name = name.removeprefix("builtins.")
        self.keyword, _, value = argument.removesuffix(")").partition("=")
        self.value = value == "True"
        named = all(part.replace("*", "_").isidentifier() for part in name.split("."))
        if not named or (self.keyword and not (self.keyword.isidentifier() and value in ("True", "False"))):
            raise HookError(
                f"{pattern!r} is not a call pattern such as eval, os.* or subprocess.*(shell=True)"
            )

    def names_any(self, names: Iterable[str]) -> bool:
        """Whether the pattern's name matches one of the dotted names that a call may stand for."""
        return _any_match([self.name], names)

    def mentioned_in(self, line: str) -> bool:
        """Whether a line has one of the pattern's names as a word."""
        names = [name for name in (*self.name.split("."), self.keyword) if name.strip("*")]
        return _any_match(names, re.findall(r"\w+", line))
