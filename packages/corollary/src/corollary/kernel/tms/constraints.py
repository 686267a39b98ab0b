"""The constraints of one base, each checked again only after one of its keys changed."""

from __future__ import annotations

from typing import Any

from ...conflict import Constraint
from .cells import Node, arguments
from .graph import Graph


class Constraints:
    """Constraints are code, so they are never stored. Adding one is undone like any other change."""

    def __init__(self, graph: Graph, trail: list[tuple[Any, ...]]) -> None:
        self._graph, self._trail = graph, trail
        self.by_name: dict[str, Constraint] = {}
        self.by_key: dict[str, dict[str, None]] = {}
        self.expected: tuple[str, ...] = ()  # the names that a loaded base was saved with
        self._places: dict[str, int] = {}
        self._unchecked: dict[str, None] = {}
        self._violated: dict[str, tuple[list[Node], str]] = {}

    def add(self, constraint: Constraint) -> None:
        """Add a constraint, in place of any of the same name."""
        self._trail.append((self._set, constraint.name, self.by_name.get(constraint.name)))
        self._set(constraint.name, constraint)

    def missing(self) -> list[str]:
        """The names of the expected constraints that were not added again."""
        return [name for name in self.expected if name not in self.by_name]

    def check_all(self) -> None:
        """Take note that anything may have changed."""
        self._unchecked, self._violated = dict.fromkeys(self.by_name), {}

    def notice(self, changed: list[Node]) -> None:
        """Take note that these nodes changed."""
        for node in changed:
            if names := self.by_key.get(node.name):
                self._unchecked.update(names)
                for name in names:
                    self._violated.pop(name, None)

    def violated(self) -> list[tuple[str, list[Node], str]]:
        """The name, nodes and description of each constraint that does not hold, in order of adding."""
        if self._unchecked:
            for name in list(self._unchecked):
                if found := self._check(self.by_name[name]):
                    self._violated[name] = found
            self._unchecked = {}
        return [
            (name, *self._violated[name]) for name in sorted(self._violated, key=self._places.__getitem__)
        ]

    def _check(self, constraint: Constraint) -> tuple[list[Node], str] | None:
        nodes = []
        for name in constraint.keys:
            key = self._graph.keys.get(name)
            if not (node := key.usable() if key else None):
                return None
            nodes.append(node)
        try:
            if constraint.predicate(*arguments(nodes)):
                return None
            description = constraint.description or f"constraint {constraint.name!r} violated"
        except Exception as error:
            description = f"constraint {constraint.name!r} raised {error!r}"
        return list(dict.fromkeys(nodes)), description

    def _set(self, name: str, constraint: Constraint | None) -> None:
        for key in self.by_name[name].keys if name in self.by_name else ():
            self.by_key[key].pop(name, None)
        self._violated.pop(name, None)
        if constraint is None:
            del self.by_name[name], self._places[name]
            self._unchecked.pop(name, None)
            return
        self.by_name[name] = constraint
        self._places.setdefault(name, len(self._places))
        self._unchecked[name] = None
        for key in constraint.keys:
            self.by_key.setdefault(key, {})[name] = None
