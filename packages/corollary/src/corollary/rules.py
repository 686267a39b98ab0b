"""Rules: plain functions that derive one belief from others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload

from .records import check_fraction

__all__ = ["Rule", "rule"]


@dataclass(frozen=True)
class Rule:
    """A named function of its inputs' values. It must give the same result whenever it is run again."""

    name: str
    fn: Callable[..., Any]
    confidence: float = 1.0
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"a rule needs a name, got {self.name!r}")
        if not callable(self.fn):
            raise TypeError(f"rule {self.name!r} needs a function, got {self.fn!r}")
        object.__setattr__(self, "confidence", check_fraction(self.confidence, "a rule's confidence"))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the function."""
        return self.fn(*args, **kwargs)


@overload
def rule(
    fn: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    confidence: float = 1.0,
    description: str | None = None,
) -> Rule: ...
@overload
def rule(
    fn: None = None, /, *, name: str | None = None, confidence: float = 1.0, description: str | None = None
) -> Callable[[Callable[..., Any]], Rule]: ...
def rule(
    fn: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    confidence: float = 1.0,
    description: str | None = None,
) -> Rule | Callable[[Callable[..., Any]], Rule]:
    """Make a function a `Rule`, as `@rule` or `@rule(confidence=0.9)`.

    The name defaults to the function's, and the description to its docstring's first paragraph.
    """

    def wrap(fn: Callable[..., Any]) -> Rule:
        summary = " ".join((fn.__doc__ or "").strip().split("\n\n")[0].split())
        own_name = getattr(fn, "__name__", type(fn).__name__)
        return Rule(name or own_name, fn, confidence, summary if description is None else description)

    return wrap if fn is None else wrap(fn)
