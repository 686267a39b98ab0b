"""The searches and plans of a store, as a report lists them."""

from __future__ import annotations

from collections import deque
from typing import Any

from .stored import SEARCH, Stored

MAX_LISTED = 50  # the latest runs; earlier ones are only counted


class Runs:
    """Counts runs of one kind, and keeps a row for each of the latest."""

    def __init__(self) -> None:
        self._count = self._exact = 0
        self._latest: deque[dict[str, Any]] = deque(maxlen=MAX_LISTED)

    def add(self, stored: Stored) -> None:
        """Count one run."""
        row = run_row(stored)
        self._count += 1
        self._exact += row["exact"]
        self._latest.appendleft(row)

    def to_dict(self) -> dict[str, Any]:
        """The counts, and the rows with the latest first."""
        return {"count": self._count, "exact": self._exact, "latest": list(self._latest)}


def run_row(stored: Stored) -> dict[str, Any]:
    """What a stored search or plan aimed for, what it reached, and whether that is exact."""
    run = stored.body["run"]
    row = {"id": stored.id, "time": stored.time, "exact": bool(run["exact"]), "why_exact": run["why_exact"]}
    if stored.kind == SEARCH:
        copied = {name: run[name] for name in ("question", "objective", "maximize", "value", "undecided")}
        return {**row, **copied, "found": run["response"] is not None}
    found = run["plan"] is not None
    return {**row, "objective": "cost", "maximize": False, "value": run["cost"], "found": found}
