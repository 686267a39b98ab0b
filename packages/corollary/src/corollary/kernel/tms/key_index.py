"""Which keys match which patterns, kept up without ever comparing every key with every pattern.

Patterns that have their placeholders in the same places share a shape, and a program has only a few shapes,
however many patterns it makes (`order:1:line:{n}`, `order:2:line:{n}` and so on). For each shape, keys and
patterns are filed under the text that the shape fixes, and only those in one drawer are compared.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ...patterns import Pattern, Shape, fixed_text


class _Cabinet:
    """The keys and the patterns of one shape, by their fixed text."""

    def __init__(self) -> None:
        self.keys: defaultdict[str, list[str]] = defaultdict(list)
        self.patterns: dict[str, list[Pattern]] = {}


class KeyIndex:
    """It knows nothing of labels and forgets no key, so an undo need not touch it."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.patterns_of: dict[str, tuple[str, ...]] = dict.fromkeys(keys, ())
        self._keys_of: dict[str, list[str]] = {}
        self._cabinets: dict[int, dict[Shape, _Cabinet]] = {}  # by the number of parts between colons

    def add_key(self, key: str) -> tuple[str, ...]:
        """The patterns that a key matches. From now on it is among the keys of later patterns too."""
        if (found := self.patterns_of.get(key)) is None:
            found, spans = (), key.split(":")
            for shape, cabinet in self._cabinets.get(len(spans), {}).items():
                drawer = fixed_text(shape, spans)
                cabinet.keys[drawer].append(key)
                for pattern in cabinet.patterns.get(drawer, ()):
                    if pattern.parts(key):
                        self._keys_of[pattern.text].append(key)
                        found += (pattern.text,)
            self.patterns_of[key] = found
        return found

    def keys_of(self, pattern: Pattern) -> list[str]:
        """The keys that match a pattern, believed or not. From now on the list is kept up."""
        if (keys := self._keys_of.get(pattern.text)) is None:
            cabinet, drawer = self._cabinet(pattern.shape), fixed_text(pattern.shape, pattern.text.split(":"))
            keys = self._keys_of[pattern.text] = list(filter(pattern.parts, cabinet.keys.get(drawer, ())))
            cabinet.patterns.setdefault(drawer, []).append(pattern)
            for key in keys:
                self.patterns_of[key] += (pattern.text,)
        return keys

    def _cabinet(self, shape: Shape) -> _Cabinet:
        cabinets = self._cabinets.setdefault(len(shape), {})
        if shape not in cabinets:
            cabinet = _Cabinet()
            for key in self.patterns_of:
                if key.count(":") == len(shape) - 1:
                    cabinet.keys[fixed_text(shape, key.split(":"))].append(key)
            cabinets[shape] = cabinet
        return cabinets[shape]
