"""What can become of a node when it is judged."""

from __future__ import annotations

from typing import Any, Final, NamedTuple

MAX_REFUSALS = 1000  # causes quote values, and memory must not grow with the number of candidates
NO_VALUE = "no objective value"


def lumped(reason: str) -> str:
    """What a reason of rejection is counted under once there are `MAX_REFUSALS` different ones."""
    return "abstained: other causes" if reason.startswith("abstained: ") else reason


class Refusal:
    """Why a node was rejected, cut, or both; `cause` is set if a part failed. Equal ones are one object."""

    __slots__ = ("rejected", "pruned", "cause")

    def __init__(self, rejected: str | None, pruned: str | None, cause: str | None) -> None:
        self.rejected, self.pruned, self.cause = rejected, pruned, cause


class AcceptedYetCut(NamedTuple):
    """A candidate that is accepted although a prune check is false on it."""

    value: Any
    pruned: str


Outcome = Any
"""What becomes of a node: a Refusal, an AcceptedYetCut, one of the two below, or else its objective value."""

PARTIAL: Final = object()  # the node is no candidate, and no prune check is false on it
STOPPED: Final = object()  # a limit was reached before the node was judged
