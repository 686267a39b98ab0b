"""Reading rules files: their own rules, the packs that they switch on, and one file layered over another."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from ..agents.profiles import ASK, DENY, WARN
from ..errors import HookError
from ..git import stashed
from ..text import with_lf
from .packs import PACKS
from .parsed import parse_once, parse_toml
from .rule import Rule, Rules, Table, strings

_OFF = "off"
_TOP_KEYS = ("packs", "adjust", "shell_writes")
# In an adjustment, these replace the pack's value. Every other key adds to the pack's list.
_REPLACED = ("on_fail", "why", "branches", "redact", "if_printed")


class RulesFile:
    """What one file says. A `HookError` names the file, the rule and the key at fault."""

    def __init__(self, path: str, cache: str | None = None) -> None:
        self.own: dict[str, Rule] = {}
        self.packs: Sequence[str] = ()
        self.adjusted: dict[str, Rule | None] = {}  # None switches a pack's rule off
        self.checks_after: bool | None = None
        try:
            text = with_lf(_text_of(path))
            if not text.strip():
                raise HookError("it is empty; to have no rules, write `rule = []`")
            if path.lower().endswith(".json"):
                self._read(_parse_json(text))
            else:
                self._read(parse_once(path, text, cache) if cache else parse_toml(text))
        except FileNotFoundError:
            raise HookError(
                f"the rules file {path} is missing; `solvi hook install` writes a sample"
            ) from None
        except OSError as error:
            raise HookError(f"the rules file {path} cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise HookError(f"the rules file {path} is not UTF-8 text; save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise HookError(f"the rules file {path} is invalid: {error}") from None

    def _read(self, document: object) -> None:
        if not isinstance(document, dict):
            raise HookError("it must be an object with the key 'rule'")
        for key, value in document.items():
            if key in ("rule", "rules"):
                self._read_rules(key, value)
            elif key not in _TOP_KEYS:
                raise HookError(
                    f"unknown key {key!r} at the top, where only {', '.join(_TOP_KEYS)} stand; "
                    "every other key belongs under a [[rule]] line"
                )
        self.packs = strings(document, "packs")
        for name in self.packs:
            if name not in PACKS:
                raise HookError(f"there is no pack {name!r}; choose from {', '.join(PACKS)}")
        if (writes := document.get("shell_writes")) is not None:
            if writes not in ("ask", "check-after"):
                raise HookError(f'\'shell_writes\' must be "ask" or "check-after", not {writes!r}')
            self.checks_after = writes == "check-after"
        adjustments = document.get("adjust", {})
        if not isinstance(adjustments, dict):
            raise HookError("'adjust' must be a table, opened by [adjust]")
        for name, change in adjustments.items():
            try:
                self.adjusted[name] = _adjusted(name, change)
            except HookError as error:
                raise HookError(f"[adjust] {name}: {error}") from None

    def _read_rules(self, key: str, tables: object) -> None:
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise HookError(f"{key!r} must be a list of tables, each opened by [[{key}]]")
        for table in tables:
            try:
                if misplaced := next((name for name in _TOP_KEYS if name in table), None):
                    raise HookError(f"{misplaced!r} belongs at the top of the file, before any [[rule]] line")
                rule = Rule(table)
                if rule.id in self.own:
                    raise HookError("duplicate 'id'; give each rule a name of its own")
            except HookError as error:
                name = repr(table["id"]) if table.get("id") else f"number {len(self.own) + 1}"
                raise HookError(f"rule {name}: {error}") from None
            self.own[rule.id] = rule


def load_rules(*paths: str, caches: str | None = None) -> Rules:
    """The rules of these files together. Where two speak of the same rule, the later one counts.

    `caches` is the folder in which the parsed files are kept.
    """
    files = [
        RulesFile(path, caches and os.path.join(caches, f"rules-{at}.json")) for at, path in enumerate(paths)
    ]
    on = {name for file in files for name in file.packs}
    rules: dict[str, Rule | None] = {
        rule.id: rule for name in PACKS if name in on for rule in pack_rules(name)
    }
    checks_after = False
    for file in files:
        rules |= {name: rule for name, rule in file.adjusted.items() if name in rules}
        rules |= file.own
        checks_after = checks_after if file.checks_after is None else file.checks_after
    return Rules([rule for rule in rules.values() if rule], checks_after=checks_after)


def pack_rules(name: str) -> Iterator[Rule]:
    """The rules of a pack, as they are without adjustments."""
    return (Rule(table, name) for table in PACKS[name])


def _adjusted(name: str, change: object) -> Rule | None:
    found = ((pack, table) for pack, tables in PACKS.items() for table in tables if table["id"] == name)
    pack, table = next(found, ("", None))
    if table is None:
        raise HookError("no pack has a rule of that name; `solvi hook packs` lists them")
    if change not in (_OFF, DENY, ASK, WARN) and not isinstance(change, dict):
        raise HookError(f'it must be "{_OFF}", "{WARN}", "{ASK}", "{DENY}" or a table of keys')
    keys: Table = change if isinstance(change, dict) else {"on_fail": change}
    if keys.get("on_fail") == _OFF:
        return None
    if "id" in keys:
        raise HookError("'id' cannot be changed")
    added = {key: [*strings(table, key), *strings(keys, key)] for key in keys if key not in _REPLACED}
    rule = Rule({**table, **keys, **added}, pack)
    if keys.keys() != {"on_fail"} or rule.on_fail not in (DENY, ASK, WARN):
        rule.validate()
    return rule


def _text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode()
    except FileNotFoundError:
        # Without its rules the guard asks about every call, even the `git stash pop` that brings them back.
        if (text := stashed(path)) is None:
            raise
        return text


def _parse_json(text: str) -> object:
    return json.loads(text, object_pairs_hook=unique_keys)


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An `object_pairs_hook` that refuses a repeated key, of which `json` would keep only the last."""
    table: dict[str, object] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} appears twice in one object")
        table[key] = value
    return table
