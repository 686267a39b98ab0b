"""What a part may return besides a plain value."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator, Mapping
from enum import Enum
from typing import Any, Final

from ..support.fields import Fields


class _Missing(Enum):
    MISSING = "MISSING"

    def __repr__(self) -> str:
        return "MISSING"

    __str__ = __repr__

    def __bool__(self) -> bool:
        return False


MISSING: Final = _Missing.MISSING
"""The value of a step that failed."""


def is_numpy_scalar(value: object) -> bool:
    """Is this one of NumPy's numbers, booleans or strings? Asking does not import NumPy."""
    return type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()


def native(value: Any) -> Any:
    """A NumPy scalar as Python's own, and any other value as it is."""
    return value.item() if is_numpy_scalar(value) else value


class Fail(Fields):
    """A check's "no" with its reasons. It is falsy, so `return fits or Fail("too long")` works.

    `by` says how far off a plan is, in the check's own unit. It only guides `solvi.planning.solve`.
    """

    __slots__ = ("reasons", "by")

    def __init__(self, *reasons: object, by: float | None = None) -> None:
        self.reasons = [*map(str, reasons)]
        self.by = by

    def _fields(self) -> dict[str, Any]:
        return {"reasons": self.reasons} if self.by is None else super()._fields()

    def __bool__(self) -> bool:
        return False


class Quote(Fields):
    """A value read from `text[start:end]` of the fact named `source`."""

    __slots__ = ("value", "start", "end", "source", "confidence")

    def __init__(
        self, value: Any, start: int, end: int, source: str = "doc", confidence: float = 1.0
    ) -> None:
        self.value = value
        self.start = start
        self.end = end
        self.source = source
        self.confidence = confidence


class Decision(Fields):
    """A value chosen among several, with the probability of each; its confidence is `probs[value]`."""

    __slots__ = ("value", "probs")

    def __init__(self, value: Any, probs: Mapping[Any, float]) -> None:
        self.value = value
        self.probs = dict(probs)


PLAIN_TYPES: Final = frozenset({bool, int, float, str, tuple, list, dict, type(None)})
WRAPPERS: Final = (Fail, Quote, Decision, Awaitable, Iterator)


def is_plain(output: object) -> bool:
    """Is this an ordinary value, with nothing in it to unwrap or wait for?"""
    return type(output) in PLAIN_TYPES or not isinstance(output, WRAPPERS)
