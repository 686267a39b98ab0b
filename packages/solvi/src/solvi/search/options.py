"""The arguments of a search that shape its result, checked on their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..acceptance import Accept

Objective = Callable[[Any], Any] | str | None
STRATEGIES = ("depth", "best", "beam")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the caller asked for. `search` describes each field."""

    question: str
    into: str | None
    objective: Objective
    maximize: bool
    prune: list[str]
    keep: int
    accept: Accept
    hold: bool
    strategy: str
    audit: bool | int
    explain: bool

    def __post_init__(self) -> None:
        check_number("keep", self.keep, least=1, whole=True)
        if not isinstance(self.maximize, int):
            raise TypeError(f"maximize must be True or False, not {self.maximize!r}")
        if not (self.objective is None or isinstance(self.objective, str) or callable(self.objective)):
            raise TypeError(f"objective must be a function or the name of a fact, not {self.objective!r}")
        if self.strategy not in STRATEGIES:
            raise ValueError(f'strategy must be "depth", "best" or "beam", not {self.strategy!r}')
        if not isinstance(self.audit, int) or self.audit < 0:
            raise ValueError(f"audit must be True or a number of extra asks, not {self.audit!r}")


def check_number(name: str, number: object, *, least: int, whole: bool = False) -> None:
    """Raise unless the argument called `name` is a number of at least `least`."""
    if not isinstance(number, int | float) or (whole and not isinstance(number, int)):
        raise TypeError(f"{name} must be a {'whole ' * whole}number, not {number!r}")
    if not number >= least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
