"""The view of a base that a rule of `compute` or `for_each` is given, and running such a rule again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import methodcaller
from typing import Any, NoReturn

from tracecore import find_opaque

from .belief import Belief, check_key, is_key
from .errors import CorollaryError, NotBelievedError, RuleError, UnknownBeliefError
from .patterns import Pattern, parse_pattern
from .reads import Reads, some_of
from .values import detach

__all__ = ["View"]


class AbsentKey(UnknownBeliefError, NotBelievedError):
    """A rule asked for a key that is not believed. It is not told whether the key ever was."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return f"{self.key!r} is not believed"

    def __repr__(self) -> str:
        return str(self)


class UnrecordedRead(CorollaryError):
    """A rule that is run again reads something of which its justification has no record."""


class Facts(ABC):
    """What stands behind a `View` for one run of a rule: a base, or the record of an earlier run."""

    def __init__(self) -> None:
        self._failure: BaseException | None = None

    @abstractmethod
    def has(self, key: str) -> bool:
        """Whether a key is believed."""

    @abstractmethod
    def value(self, key: str) -> Any:
        """A copy of the value of a key that is believed."""

    @abstractmethod
    def matching(self, pattern: Pattern) -> Iterable[str]:
        """The believed keys that match a pattern, sorted."""

    def fail(self, error: BaseException) -> NoReturn:
        """End the run with this error, even if the rule catches it."""
        self._failure = self._failure or error
        raise error

    def run(self, fn: Callable[..., Any], args: Sequence[Any]) -> Any:
        """The result of a rule."""
        if lost := find_opaque([arg for arg in args if type(arg) is not str] or None):
            raise TypeError(f"it was given a {lost.name}; pass that class in types= when loading")
        door = [self]
        try:
            result = fn(View(door), *map(detach, args))
        finally:
            door.clear()
            if self._failure:
                raise self._failure
        if hasattr(result, "__next__") or hasattr(result, "__await__"):
            getattr(result, "close", bool)()
            raise TypeError(f"it must return a value, such as a list, and not a {type(result).__name__}")
        return result


class View:
    """The believed values of a base, by key. The conclusion will rest on all that the rule reads here."""

    __slots__ = ("_door",)

    def __init__(self, door: list[Facts]) -> None:
        self._door = door  # emptied when the rule returns

    @property
    def _facts(self) -> Facts:
        if not self._door:
            raise RuleError("a view can be read only while its rule runs")
        return self._door[0]

    def __contains__(self, key: str) -> bool:
        if isinstance(key, str) and is_key(key):
            return self._facts.has(check_key(key))
        # Text with a space, as a value that is used as a key may be, names nothing. Braces are a slip.
        if not isinstance(key, str) or "{" in key:
            check_key(key)
        return False

    def __getitem__(self, key: str) -> Any:
        """The value of a key. One that is not believed raises a `KeyError`."""
        if key not in self:
            raise AbsentKey(key)
        return self._facts.value(key)

    def get(self, key: str, default: Any = None) -> Any:
        """The value of a key, or `default` if it is not believed."""
        return self._facts.value(key) if key in self else default

    def match(self, pattern: str) -> dict[Any, Any]:
        """The values of the believed keys that match a pattern, in the order of the keys as text.

        `match("customer:{id}:balance")` gives `{"42": 10, "43": -5}`. With several placeholders, each value
        is under a tuple. A placeholder never spans a colon.
        """
        parsed, facts, found = parse_pattern(pattern), self._facts, {}
        for key in facts.matching(parsed):
            if (parts := parsed.parts(key)) is None:
                facts.fail(UnrecordedRead(f"lists {key} under {pattern}, which it does not match"))
            found[parts if len(parts) > 1 else parts[0]] = facts.value(key)
        return found

    def __iter__(self) -> NoReturn:
        raise TypeError("a view cannot be listed; use match with a pattern such as 'customer:{id}:balance'")


class Recorded(Facts):
    """What a justification says that its rule read. Any other read is an `UnrecordedRead`."""

    def __init__(self, reads: Reads, antecedents: Iterable[Belief]) -> None:
        super().__init__()
        self._reads, self._absent = reads, set(reads.absent)
        self._values = {belief.key: belief.value for belief in antecedents}

    def has(self, key: str) -> bool:
        """Whether the key is among the antecedents."""
        if (key in self._values) == (key in self._absent):
            self.fail(UnrecordedRead(f"reads {key}, which the step shows neither as used nor as absent"))
        return key in self._values

    def value(self, key: str) -> Any:
        """The antecedent's value."""
        if key not in self._values:
            self.fail(UnrecordedRead(f"reads {key}, which is not among the step's antecedents"))
        return detach(self._values[key])

    def matching(self, pattern: Pattern) -> Iterable[str]:
        """The keys that are recorded for the pattern."""
        if pattern.text not in self._reads.matched:
            self.fail(UnrecordedRead(f"matches {pattern.text}, of which the step has no record"))
        return sorted(self._reads.matched[pattern.text])

    def left_out(self) -> str:
        """Names any antecedents that match a recorded pattern and are not listed under it."""
        known = sorted(self._values)
        for text, members in self._reads.matched.items():
            pattern, listed = parse_pattern(text), set(members)
            start = text.partition("{")[0]
            near = takewhile(methodcaller("startswith", start), _from(known, start))
            if missed := [key for key in near if key not in listed and pattern.parts(key)]:
                return f"leaves {some_of(missed)} out of {text}"
        return ""


def _from(keys: list[str], start: str) -> Iterable[str]:
    return map(keys.__getitem__, range(bisect_left(keys, start), len(keys)))
