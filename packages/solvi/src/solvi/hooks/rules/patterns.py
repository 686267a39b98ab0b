"""The two small pattern languages of a rules file: shell commands and Python calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ..errors import HookError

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


def program_name(word: str) -> str:
    """The base name of a program."""
    return word.rpartition("/")[2].removesuffix(".exe")


class CommandPattern:
    """A pattern such as `git push -f|--force`: a program, flags in any order, and operands in order."""

    def __init__(self, pattern: str) -> None:
        terms = [term.split("|") for term in pattern.split()]
        if not all(all(term) for term in terms):
            raise HookError(f"{pattern!r} has an empty alternative; write a|b without spaces")
        if terms[0][0].startswith("-") or terms[0] == _SKIP:
            raise HookError(f"{pattern!r} must start with a program's name, or * for any")
        self._programs = [program_name(program) for program in terms[0]]
        self._flags = [term for term in terms[1:] if _is_flag(term[0])]
        self._operands = [term for term in terms[1:] if not _is_flag(term[0])]

    def matches(self, words: Sequence[str]) -> bool:
        """Whether a simple command, given as its words, matches."""
        if not _any_match(self._programs, [program_name(words[0])]):
            return False
        flags, operands = _sort_words(words[1:])
        return all(_any_match(term, flags) for term in self._flags) and self._match_operands(operands)

    def _match_operands(self, operands: list[tuple[str, bool]]) -> bool:
        # All readings are followed at once: a state is how many terms have been matched so far.
        terms = self._operands
        states = {0}
        for operand, may_be_value in [*operands, (None, False)]:
            for index, term in enumerate(terms):
                if index in states and term == _SKIP:
                    states.add(index + 1)
            if len(terms) in states or operand is None:
                break
            waiting = {state for state in states if may_be_value or terms[state] == _SKIP}
            states = waiting | {state + 1 for state in states if _any_match(terms[state], [operand])}
        return len(terms) in states


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _sort_words(words: Sequence[str]) -> tuple[set[str], list[tuple[str, bool]]]:
    """Every spelling of the flags, and each operand with whether it may be a flag's value instead."""
    flags: set[str] = set()
    operands = []
    after_flag = False
    for word in words:
        if "--" in flags or not _is_flag(word):
            operands.append((word, after_flag))
            after_flag = False
            continue
        name, has_value, _ = word.partition("=")
        flags |= {word, name}
        for letter in name[1:]:
            if not letter.isalnum():
                break
            flags.add("-" + letter)
        after_flag = word != "--" and not has_value
    return flags, operands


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
