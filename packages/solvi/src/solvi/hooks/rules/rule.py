"""One validated rule, and the set of rules that judges a call."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from tracecore import digest

from ..agents.profiles import ASK, DENY, WARN
from ..errors import HookError
from .globs import Globs
from .patterns import CallPattern, Commands, command_pattern, wildcard_match
from .regexes import Regex

T = TypeVar("T")
Table = Mapping[str, object]

LOSS_KINDS = ("uncommitted", "discarded", "tracked", "history", "outside", "unknown")
MOST_STOP_SECONDS = 570  # the agent waits 600 for the hook
_COMMON = ("id", "why", "on_fail", "branches")
_CHECKS = ("forbid", "require", "forbid_calls", "require_def", "keep")
# The key that gives a rule its kind, and the other keys of that kind.
_KINDS = {
    "commands": ("except_commands", "statements", "when", "if_printed"),
    "tools": ("arguments",),
    "loses": ("paths",),
    "before_stop": ("paths", "timeout"),
    "paths": (*_CHECKS, "except_text", "add_only", "no_read", "question", "when", "redact", "calibration"),
}
_KEYS = tuple(dict.fromkeys([*_COMMON, *(key for kind, keys in _KINDS.items() for key in (kind, *keys))]))
_REGEX_KEYS = ("forbid", "require", "when", "keep", "except_text", "statements")


class Rule:
    """A `[[rule]]` table, or a rule of the built-in `pack`.

    A pack's patterns are known to be sound, so they are compiled only when a call needs them.
    """

    def __init__(self, table: Table, pack: str = "") -> None:
        if not pack:
            _check_keys(table)
        self.table, self.pack = table, pack
        self.id = _scalar(table, "id", "")
        self.why = _scalar(table, "why", "")
        self.on_fail = _scalar(table, "on_fail", DENY)
        self.branches = _list(table, "branches", str)
        self.paths = _list(table, "paths", _glob)
        self._excuses = _list(table, "except_text", Regex)
        self.forbid = _list(table, "forbid", lambda regex: Regex(regex, unless=self._excuses))
        self.require = _list(table, "require", lambda regex: Regex(regex, re.MULTILINE))
        self.keep = _list(table, "keep", Regex)
        self.question = _scalar(table, "question", "")
        self.when = _list(table, "when", Regex)
        self.redact = _scalar(table, "redact", False)
        self.add_only = _scalar(table, "add_only", False)
        self.no_read = _scalar(table, "no_read", False)
        self.forbid_calls = _list(table, "forbid_calls", CallPattern)
        self.require_def = _list(table, "require_def", _function_name)
        self.commands = Commands(strings(table, "commands"), strings(table, "except_commands"))
        self.statements = _list(table, "statements", lambda regex: Regex(regex, re.IGNORECASE | re.DOTALL))
        self.if_printed = _scalar(table, "if_printed", False)
        self.tools = _list(table, "tools", str)
        self.arguments = _arguments(table)
        self.loses = _list(table, "loses", _loss_kind)
        self.before_stop = _scalar(table, "before_stop", "")
        self.timeout = _scalar(table, "timeout", 300)
        if not pack:
            self.validate()
        self.checks_lines = any(map(table.get, _CHECKS)) or bool(self.question)
        self.is_about_files = _kind(table) == "paths"
        self.is_lock = self.is_about_files and not (self.checks_lines or self.add_only or self.no_read)
        only_asks = self.question and not any(table.get(key) for key in (*_CHECKS, "add_only", "no_read"))
        if only_asks and self.on_fail != WARN:
            self.on_fail = ASK

    @cached_property
    def globs(self) -> Globs:
        """The files that the rule covers."""
        return Globs(self.paths)

    @cached_property
    def hash(self) -> str:
        """A digest of what the rule says."""
        return digest({key: value for key, value in self.table.items() if key != "calibration"})

    def applies_on(self, branch: str) -> bool:
        """Whether `branches` lets the rule apply on this branch."""
        wanted = [glob for glob in self.branches if not glob.startswith("!")] or ["*"]
        unwanted = [glob[1:] for glob in self.branches if glob.startswith("!")]
        return any(wildcard_match(g, branch) for g in wanted) and not any(
            wildcard_match(g, branch) for g in unwanted
        )

    def validate(self) -> None:
        """Raise a `HookError` that names the key at fault, if there is one."""
        table = self.table
        _check_keys(table)
        for key in _REGEX_KEYS:
            _list(table, key, re.compile)
        for key in ("commands", "except_commands"):
            _list(table, key, command_pattern)
        if not self.id.strip():
            raise HookError("'id' is missing or empty; give each rule a name of its own")
        if self.on_fail not in (DENY, ASK, WARN):
            raise HookError(f'\'on_fail\' must be "deny", "ask" or "warn", not {self.on_fail!r}')
        if "paths" in table and not self.globs.included and not self.loses:
            raise HookError("'paths' covers nothing; it needs a glob that does not start with !")
        for key in ("question", "before_stop"):
            if key in table and not str(table[key]).strip():
                raise HookError(f"{key!r} is empty")
        if "when" in table and not self.question and "commands" not in table:
            raise HookError("'when' needs a 'question' to ask")
        if "except_text" in table and not self.forbid:
            raise HookError("'except_text' needs 'forbid'")
        if not 0 < self.timeout <= MOST_STOP_SECONDS:
            raise HookError(f"'timeout' must be between 1 and {MOST_STOP_SECONDS} seconds")
        checks = [key for key in (*_CHECKS, "commands", "tools", "loses") if key in table]
        if checks and not self.question and not any(table[key] for key in checks):
            raise HookError(f"{checks[0]!r} is an empty list, so the rule checks nothing")


class Rules:
    """The rules in force, in order, with a hash that ignores comments and layout.

    With `checks_after`, a file written through the shell is checked once the command has run.
    """

    def __init__(self, rules: list[Rule], *, checks_after: bool = False) -> None:
        self.all, self.checks_after = rules, checks_after
        parts = [rule.hash for rule in rules if not rule.pack]
        if packed := [rule.table for rule in rules if rule.pack]:
            parts.append(repr(packed))  # one text is much quicker to hash than many tables
        self.hash = digest(parts + ["checks after"] * checks_after)


def _kind(table: Table) -> str | None:
    return next((kind for kind in _KINDS if kind in table), None)


def _check_keys(table: Table) -> None:
    kind = _kind(table)
    for key in table:
        if key not in _KEYS:
            raise HookError(f"unknown key {key!r}; the keys are {', '.join(_KEYS)}")
        if key in _COMMON or key == kind or (kind and key in _KINDS[kind]):
            continue
        needed = next((name for name, keys in reversed(_KINDS.items()) if key in keys), None)
        if kind not in (None, "paths"):
            raise HookError(f"{key!r} does not combine with {kind!r}; give it a rule of its own")
        if needed != "paths":
            raise HookError(f"{key!r} needs {needed!r}")
    if kind is None:
        raise HookError("it needs 'paths' or 'commands', or one of 'tools', 'loses' and 'before_stop'")


def _scalar(table: Table, key: str, default: T) -> T:
    value = table.get(key, default)
    if type(value) is not type(default):
        wanted = {bool: "true or false", int: "a whole number"}.get(type(default), "a string")
        raise HookError(f"{key!r} must be {wanted}")
    return value


def strings(table: Table, key: str) -> Sequence[str]:
    """A key's list of strings, where a single one needs no brackets."""
    value = table.get(key, ())
    items = [value] if isinstance(value, str) else value
    if isinstance(items, tuple):  # only a pack has tuples, and what it holds is known to be sound
        return items
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise HookError(f"{key!r} must be a string or a list of strings")
    if not all(item if key in _REGEX_KEYS else item.strip() for item in items):
        raise HookError(f"{key!r} holds an empty string")
    return items


def _list(table: Table, key: str, read: Callable[[str], T]) -> list[T]:
    if key not in table:
        return []
    items = strings(table, key)
    try:
        return [read(item) for item in items]
    except HookError as error:
        raise HookError(f"{key!r}: {error}") from None
    except (re.error, OverflowError, ValueError) as error:
        raise HookError(f"{key!r} holds a bad regex: {error}") from None


def _arguments(table: Table) -> dict[str, list[re.Pattern[str]]]:
    given = table.get("arguments", {})
    if not isinstance(given, dict):
        raise HookError("'arguments' must be a table of regexes, such as { branch = '^main$' }")
    return {name: _list(given, name, re.compile) for name in given}


def _loss_kind(kind: str) -> str:
    if kind not in LOSS_KINDS:
        raise HookError(f"{kind!r} is not one of {', '.join(LOSS_KINDS)}")
    return kind


def _glob(glob: str) -> str:
    if glob != glob.strip():
        raise HookError(f"{glob!r} starts or ends with a space")
    if "\\" in glob:
        raise HookError(f"{glob!r} has a backslash; separate folders with /")
    return glob


def _function_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise HookError(f"{name!r} is not the name of a function")
    return name
