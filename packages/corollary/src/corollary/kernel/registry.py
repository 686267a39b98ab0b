"""The rules of one base, by name."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace as with_fields
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

from ..errors import RuleError
from ..justification import JustificationKind
from ..rules import Rule, rule
from ..source import Source
from .tms.graph import Graph
from .tms.step import Step

RuleLike = Rule | Callable[..., Any]


class _ByName:
    """Is pickled as the name of a module's attribute, and comes back as that attribute."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.path,)


def picklable(given: Rule) -> Rule | _ByName:
    """Pickle cannot find a function by a name that `@rule` has taken over, so the rule goes by it."""
    module, name = getattr(given.fn, "__module__", ""), getattr(given.fn, "__qualname__", "")
    return _ByName(f"{module}:{name}") if getattr(sys.modules.get(module), name, None) is given else given


class Registry:
    """Rules are code, so they are never stored. Registering one is undone like any other change."""

    def __init__(self, graph: Graph, trail: list[tuple[Any, ...]]) -> None:
        self._graph, self._trail = graph, trail
        self.by_name: dict[str, Rule] = {}
        self.steps: dict[str, Step] = {}
        self._lambdas: dict[int, str] = {}  # names by the function's id; its rule keeps the function alive
        self._numbered = 0

    def find(self, given: RuleLike | str) -> Rule:
        """The rule with this name, or this rule or function once it is registered."""
        if type(given) is Rule and self.by_name.get(given.name) is given:
            return given
        if not isinstance(given, str):
            if isinstance(given, FunctionType) and self._is_another_closure(given):
                return self.register(rule(given, name=self._name_lambda(given, given.__name__)))
            return self.register(given)
        if given not in self.by_name:
            raise RuleError(f"unknown rule {given!r}; register it with register_rule, or pass the function")
        return self.by_name[given]

    def register(self, given: RuleLike, replace: bool = False) -> Rule:
        """Add a rule or function under its name. Lambdas are numbered."""
        if isinstance(given, Rule):
            new = given
        else:
            name = self._lambdas.get(id(given)) or getattr(given, "__name__", "")
            if (known := self.by_name.get(name)) and known.fn == given:
                return known
            new = rule(given)
        if new.name == "<lambda>":
            new = with_fields(new, name=self._name_lambda(new.fn))
        old = self.by_name.get(new.name)
        if old and old.fn != new.fn and not replace:
            raise RuleError(
                f"another function is already registered as rule {new.name!r}; "
                "give this one its own name, or swap them with register_rule(..., replace=True)"
            )
        self._trail.append((self._set, new.name, old))
        self._set(new.name, new)
        return new

    def listed(self) -> tuple[list[Rule], list[str], int]:
        """The rules, the names that were made up for some of them, and the last number in such a name."""
        return list(self.by_name.values()), list(self._lambdas.values()), self._numbered

    def take_all(self, rules: list[Rule], made_up: list[str], numbered: int) -> None:
        """Start out with what another registry has `listed`."""
        for each in rules:
            self._set(each.name, each)
        self._lambdas = {id(self.by_name[name].fn): name for name in made_up if name in self.by_name}
        self._numbered = numbered

    def missing(self, declared: list[str]) -> list[str]:
        """The names of the rules that are used or `declared`, and not registered."""
        used = {link.step.rule for links in self._graph.by_source.values() for link in links}
        return sorted({name for name in (*used, *declared) if name and name not in self.by_name})

    def _is_another_closure(self, fn: FunctionType) -> bool:
        """Whether the rule of this name was made by the same `def`, around other values."""
        known = self.by_name.get(fn.__name__) if fn.__closure__ else None
        return known is not None and known.fn is not fn and getattr(known.fn, "__code__", None) is fn.__code__

    def _name_lambda(self, fn: Callable[..., Any], stem: str = "lambda") -> str:
        known = self.by_name.get(self._lambdas.get(id(fn), ""))
        if known and known.fn is fn:
            return known.name
        self._trail.append((setattr, self, "_numbered", self._numbered))
        while True:
            self._numbered += 1
            name = f"{stem}:{self._numbered}"
            # A loaded base may use the name for a lambda that this process has never seen.
            source, graph = f"rule:{name}", self._graph
            if not (name in self.by_name or graph.by_source.get(source) or source in graph.past.sources):
                self._lambdas[id(fn)] = name
                return name

    def _set(self, name: str, new: Rule | None) -> None:
        if new is None:
            self._lambdas.pop(id(self.by_name.pop(name).fn), None)
            del self.steps[name]
        else:
            self.by_name[name] = new
            self.steps[name] = Step(JustificationKind.RULE, Source.rule(name), new.confidence, name)
