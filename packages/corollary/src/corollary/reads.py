"""What a rule of `compute` or `for_each` looked for when it ran."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .files import Convert
from .patterns import parse_pattern
from .records import texts, typed
from .values import detach, format_value

__all__ = ["Reads"]

MAX_NAMED = 5


@dataclass(frozen=True, slots=True)
class Reads:
    """The arguments that a tracked rule was given, the keys it found `absent`, and the keys it `matched`.

    The keys that it did find are its justification's antecedents. `matched` has, for each pattern, every key
    that was believed and matched it.
    """

    args: tuple[Any, ...] = field(default=(), hash=False)
    absent: tuple[str, ...] = ()
    matched: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    @property
    def open_ended(self) -> bool:
        """Whether a key that was not believed at the time could change the result."""
        return bool(self.absent or self.matched)

    def to_dict(self, write: Convert = detach) -> dict[str, Any]:
        """The reads as plain data, the arguments passed through `write`."""
        return {
            "args": [write(arg) for arg in self.args],
            "absent": list(self.absent),
            "matched": {pattern: list(keys) for pattern, keys in self.matched.items()},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], read: Convert = detach) -> Reads:
        """Undo `to_dict`."""
        matched = typed(data.get("matched", {}), dict, "matched")
        return cls(
            tuple(map(read, typed(data.get("args", []), list, "args"))),
            texts(data.get("absent", ()), "absent"),
            {parse_pattern(pattern).text: texts(keys, "matched") for pattern, keys in matched.items()},
        )

    def __str__(self) -> str:
        parts = [f"given {', '.join(map(format_value, self.args))}"] if self.args else []
        for pattern, keys in self.matched.items():
            parts.append(f"{pattern} matched {len(keys):,} key{'s' * (len(keys) != 1)}")
        return "; ".join([*parts, f"absent: {', '.join(self.absent)}"] if self.absent else parts)


def some_of(keys: list[str]) -> str:
    """The first few of some keys, and how many more there are."""
    more = len(keys) - MAX_NAMED
    return ", ".join(keys[:MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")
