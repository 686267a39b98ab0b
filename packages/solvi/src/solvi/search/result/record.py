"""The fields of a search's record. `summary` puts them into words, and `run` adds the methods."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...response import Response
from ..limits import Stop
from ..tally import Broken, Nearest
from .cursor import Cursor


@dataclass
class RunRecord:
    """The data of a `SearchRun`, which describes each field."""

    question: str
    into: str | None
    space: str
    best: Any = None
    value: Any = None
    response: Response | None = None
    kept: list[tuple[Any, Any]] = field(default_factory=list)
    asked: int = 0
    accepted: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    pruned: dict[str, int] = field(default_factory=dict)
    exhausted: bool = False
    budget: int | None = 0
    objective: str | None = None
    maximize: bool = True
    prune: list[str] = field(default_factory=list)
    bound: str | None = None
    keep: int = 1
    held: list[str] = field(default_factory=list)
    escalation: str | None = None
    seconds: float = 0.0
    stop: Stop = Stop.COVERED
    stop_detail: str | None = None
    undecided: int = 0
    cause: str | None = None
    key: str | None = None
    strategy: str = "depth"
    best_possible: Any = None
    audit: bool | int = False
    audited: int = 0
    audit_gaps: int = 0
    broken: list[Broken] = field(default_factory=list)
    conflict: list[str] | None = None
    nearest: Nearest | None = None
    why_conflict: str | None = None
    cursor: Cursor | dict[str, Any] | None = field(default=None, repr=False, compare=False)
    dominance: str | None = None
    beam_width: int | None = None
    resumed: int = 0

    @property
    def exact(self) -> bool:
        """Did the search cover the space, with no promise found broken?"""
        return self.stop in (Stop.COVERED, Stop.ENOUGH) and not self.exhausted and not self.broken
