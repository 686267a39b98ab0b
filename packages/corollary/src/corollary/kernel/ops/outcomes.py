"""What the ledger learns from confirmations, retractions and resolved conflicts."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from ...ledger import Outcome
from ..events import Record
from ..state import State
from ..tms.cells import Link, Node


def accountable(links: Iterable[Link]) -> list[str]:
    """The sources that answer for these justifications. A rule or a formula has no one to blame."""
    steps = (link.step for link in links)
    blamed = (step for step in steps if step.kind == "premise" or (step.kind == "model" and not step.formula))
    return list(dict.fromkeys(step.source.id for step in blamed))


def learn(state: State, now: datetime, node: Node, sources: Iterable[str], correct: bool, why: str) -> None:
    """Record that each of `sources` was right or wrong about a revision."""
    outcome = Outcome(now, correct, f"{node.ref}: {why}")
    for source in sources:
        state.apply(Record(source, outcome, node.ref))
