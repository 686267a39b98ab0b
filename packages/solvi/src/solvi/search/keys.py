"""The keys of the nodes that a walk has expanded, so that it does not walk the same subtree twice."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from tracecore import digest

from ..support.wording import show
from .spaces import Path


class Twin(NamedTuple):
    """The node that stands for all of one key. Only what the search needs of it is kept."""

    cost: Any = None  # by the Tree's `dominance`
    path: Path | None = None
    node: Any = None


class Keys:
    """The twin of each key. Those from before a resume are known only by their key's digest."""

    def __init__(self) -> None:
        self.twins: dict[Hashable, Twin] = {}
        self.before: Mapping[str, Twin] = {}

    def twin(self, key: Hashable) -> Twin | None:
        """The node that stands for this key, if there is one yet."""
        try:
            found = self.twins.get(key)
        except TypeError as error:
            raise TypeError(f"a Tree's key must be hashable, such as a tuple, not {show(key)}") from error
        return self.before.get(digest(key)) if found is None and self.before else found

    def copy(self) -> Keys:
        """Keys that can grow without touching these."""
        keys = Keys()
        keys.twins, keys.before = self.twins.copy(), self.before
        return keys

    def by_digest(self) -> dict[str, Twin]:
        """Every twin, in the form in which a stopped run is saved."""
        return {**self.before, **{digest(key): twin for key, twin in self.twins.items()}}
