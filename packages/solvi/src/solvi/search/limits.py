"""When a search has to stop, and how it ended."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from time import monotonic
from typing import Any

MIN_IDLE = 1_000_000  # a walk may pass this many nodes in a row without an ask, or 100 for each of its budget


class Stop(str, Enum):
    """How a search ended."""

    COVERED = "covered"  # every candidate was asked or cut
    ENOUGH = "enough"  # no objective, and the first `keep` were found
    BUDGET = "budget"
    TIME = "time"
    CANCELLED = "cancelled"
    ENDLESS = "endless"  # too many nodes in a row were neither candidates nor asked
    LOST = "lost"  # workers kept failing
    REFUSED = "refused"  # the full ask did not accept the winner

    def __str__(self) -> str:
        return self.value


class Limits:
    """A walk compares its counts with the two gates, and calls `reached` or `stalled` only past them."""

    def __init__(
        self,
        asks: int | float,
        idle: int | float,
        deadline: float | None = None,
        cancel: Callable[[], Any] | None = None,
        report: Callable[[int], None] | None = None,
    ) -> None:
        self.asks, self.idle = asks, idle
        self.deadline, self.cancel, self.report = deadline, cancel, report
        self.polls = deadline is not None or cancel is not None or report is not None
        self.stop: Stop | None = None
        self.detail: str | None = None
        self._moved = False
        self._due = deadline  # or the moment for `_before_deadline`, until that has been called
        self._before_deadline: Callable[[], None] | None = None

    @property
    def gates(self) -> tuple[int | float, int | float]:
        """The counts of asks and of idle nodes from which the walk must check with us."""
        return (0, 0) if self.polls else (self.asks, self.idle)

    def with_asks(self, asks: int | float) -> Limits:
        """The same clock with another allowance, for work that is counted apart."""
        return Limits(asks, self.idle, self.deadline, self.cancel)

    def before_deadline(self, seconds: float, call: Callable[[], None]) -> None:
        """Make a call once, when no more than this much time is left."""
        if self.deadline is not None:
            self._due, self._before_deadline = self.deadline - seconds, call

    def restart(self) -> None:
        """Allow one more node, whatever the clock says."""
        self.stop, self._moved = None, False

    def reached(self, asked: int) -> bool:
        """Must the walk stop instead of making one more ask?"""
        if asked >= self.asks:
            self.stop = Stop.BUDGET
            return True
        return self.interrupted(asked)

    def stalled(self, asked: int, idle: int) -> bool:
        """Must the walk stop instead of passing one more node without an ask?"""
        if idle >= self.idle:
            self.stop = Stop.ENDLESS
            return True
        return self.interrupted(asked)

    def interrupted(self, asked: int) -> bool:
        """Is the time up, or has the caller cancelled?"""
        if self.report is not None:
            self.report(asked)
        if not self._moved:  # one node always gets done, so resuming again and again comes to an end
            self._moved = True
        elif self._due is not None and monotonic() >= self._due and self._is_late():
            self.stop = Stop.TIME
        elif self.cancel is not None and self.cancel():
            self.stop = Stop.CANCELLED
        return self.stop is not None

    def _is_late(self) -> bool:
        if self._before_deadline is not None:
            self._before_deadline()
            self._due, self._before_deadline = self.deadline, None
        return self._due is not None and monotonic() >= self._due
