"""How a search for a plan ended. Whether its result is exact follows from this alone."""

from __future__ import annotations

from enum import Enum


class Stop(str, Enum):
    """How `solve` ended."""

    OPTIMAL = "optimal"  # every other plan was shown to be illegal or no cheaper
    SATISFIED = "satisfied"  # a legal plan was found, and there is nothing to minimise
    IMPOSSIBLE = "impossible"  # every plan was shown to be illegal
    UNDECIDED = "undecided"  # all plans were covered, but a part raised on some
    TIME = "time"
    BUDGET = "budget"
    CANCELLED = "cancelled"  # by `cancel` or by Ctrl-C
    REFUSED = "refused"  # asked again, the parts did not say what they had said during the search

    def __str__(self) -> str:
        return self.value

    @property
    def exact(self) -> bool:
        """Is the result proved?"""
        return self in (Stop.OPTIMAL, Stop.SATISFIED, Stop.IMPOSSIBLE)
