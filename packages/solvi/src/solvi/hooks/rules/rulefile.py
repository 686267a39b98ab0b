"""Reading and validating a rules file."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tracecore import digest

from ..agents.profiles import ASK, DENY
from ..errors import HookError
from ..text import with_lf
from .globs import Globs
from .patterns import CallPattern, CommandPattern

T = TypeVar("T")

_CHECKS = ("forbid", "require", "forbid_calls", "require_def")
_COMMAND_KEYS = ("id", "why", "on_fail", "commands", "except_commands")
_KEYS = (*_COMMAND_KEYS, "paths", *_CHECKS, "question", "when", "redact", "calibration")


class Rule:
    """One validated `[[rule]]` table."""

    def __init__(self, table: dict[str, Any]) -> None:
        _check_keys(table)
        self.id: str = _scalar(table, "id", "")
        self.why: str = _scalar(table, "why", "")
        self.question: str = _scalar(table, "question", "")
        self.redact: bool = _scalar(table, "redact", False)
        self.on_fail: str = _scalar(table, "on_fail", DENY)
        self.paths: list[str] = _list(table, "paths", _glob)
        self.globs = Globs(self.paths)
        self.forbid = _list(table, "forbid", re.compile)
        self.require = _list(table, "require", lambda regex: re.compile(regex, re.MULTILINE))
        self.when = _list(table, "when", re.compile)
        self.forbid_calls = _list(table, "forbid_calls", CallPattern)
        self.require_def = _list(table, "require_def", _function_name)
        self.commands = _list(table, "commands", CommandPattern)
        self.except_commands = _list(table, "except_commands", CommandPattern)
        self._check_values(table)
        has_checks = any(table.get(key) for key in (*_CHECKS, "commands"))
        self.is_lock = not has_checks and not self.question
        if self.question and not has_checks:
            self.on_fail = ASK
        self.hash = digest({key: value for key, value in table.items() if key != "calibration"})

    def _check_values(self, table: dict[str, Any]) -> None:
        if not self.id.strip():
            raise HookError("'id' is missing or empty; give each rule a name of its own")
        if self.on_fail not in (DENY, ASK):
            raise HookError(f'\'on_fail\' must be "deny" or "ask", not {self.on_fail!r}')
        if "paths" in table and not self.globs.included:
            raise HookError("'paths' covers nothing; it needs a glob that does not start with !")
        if "question" in table and not self.question.strip():
            raise HookError("'question' is empty")
        if "when" in table and not self.question:
            raise HookError("'when' needs a 'question' to ask")
        checks = [key for key in (*_CHECKS, "commands") if key in table]
        if checks and not self.question and not any(table[key] for key in checks):
            raise HookError(f"{checks[0]!r} is an empty list, so the rule checks nothing")


class Rules:
    """The rules of one file, in order, with a hash that ignores comments and layout."""

    def __init__(self, rules: list[Rule]) -> None:
        self.all = rules
        self.hash = digest([rule.hash for rule in rules])


def load_rules(path: str) -> Rules:
    """Read a rules file. A `HookError` names the file, the rule and the key at fault."""
    try:
        with open(path, "rb") as file:
            text = with_lf(file.read().decode())
        if not text.strip():
            raise HookError("it is empty; to have no rules, write `rule = []`")
        return _read_document(_parse_json(text) if path.lower().endswith(".json") else parse_toml(text))
    except FileNotFoundError:
        raise HookError(f"the rules file {path} is missing; `solvi hook install` writes a sample") from None
    except OSError as error:
        raise HookError(f"the rules file {path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HookError(f"the rules file {path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise HookError(f"the rules file {path} is invalid: {error}") from None


def parse_toml(text: str) -> Any:
    """TOML as plain data."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(text)


def _parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=unique_keys)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a repeated key, of which `json` would keep only the last."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} appears twice in one object")
        table[key] = value
    return table


def _read_document(document: Any) -> Rules:
    if not isinstance(document, dict):
        raise HookError("it must be an object with the key 'rule'")
    rules: dict[str, Rule] = {}
    for key, tables in document.items():
        if key not in ("rule", "rules"):
            raise HookError(f"unknown key {key!r} at the top; every key belongs under a [[rule]] line")
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise HookError(f"{key!r} must be a list of tables, each opened by [[{key}]]")
        for table in tables:
            try:
                rule = Rule(table)
                if rule.id in rules:
                    raise HookError("duplicate 'id'; give each rule a name of its own")
            except HookError as error:
                name = repr(table["id"]) if table.get("id") else f"number {len(rules) + 1}"
                raise HookError(f"rule {name}: {error}") from None
            rules[rule.id] = rule
    return Rules(list(rules.values()))


def _check_keys(table: dict[str, Any]) -> None:
    for key in table:
        if key not in _KEYS:
            raise HookError(f"unknown key {key!r}; the keys are {', '.join(_KEYS)}")
        if "commands" in table and key not in _COMMAND_KEYS:
            raise HookError(f"{key!r} does not combine with 'commands'; give it a rule of its own")
    if "commands" not in table:
        if "except_commands" in table:
            raise HookError("'except_commands' needs 'commands'")
        if "paths" not in table:
            raise HookError("it needs 'paths' or 'commands'")


def _scalar(table: dict[str, Any], key: str, default: T) -> T:
    value = table.get(key, default)
    if not isinstance(value, type(default)):
        raise HookError(f"{key!r} must be {'true or false' if default is False else 'a string'}")
    return value


def _list(table: dict[str, Any], key: str, read: Callable[[str], T]) -> list[T]:
    value = table.get(key, [])
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise HookError(f"{key!r} must be a string or a list of strings")
    if not all(item if key in ("forbid", "require", "when") else item.strip() for item in items):
        raise HookError(f"{key!r} holds an empty string")
    try:
        return [read(item) for item in items]
    except HookError as error:
        raise HookError(f"{key!r}: {error}") from None
    except (re.error, OverflowError, ValueError) as error:
        raise HookError(f"{key!r} holds a bad regex: {error}") from None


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
