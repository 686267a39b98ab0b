"""What every kind of walk does with a candidate once it is judged."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from tracecore import EncodeError, encode

from ..evaluate.judge import Judge
from ..evaluate.sieve import Judging
from ..kept import Order
from ..outcomes import AcceptedYetCut, Outcome, Refusal
from ..spaces import Path, snapshot
from ..tally import Nearest, Tally


class Finds:
    """Counts the outcomes of one walk, and keeps its best candidates, in a tally."""

    def __init__(self, judging: Judging, tally: Tally) -> None:
        self.judging, self.problem, self.tally = judging, judging.problem, tally
        self.counts: dict[Refusal, int] = defaultdict(int)
        self.start: Path = ()  # of the piece being walked

    def evaluate(self, candidate: Any) -> Outcome:
        """Judge a candidate for a sieve that cannot. To explain, every check runs until one is accepted."""
        if self.problem.options.explain and not self.tally.kept.entries:
            return note_failures(self.judging.judge, self.tally, candidate, (self.start, self.tally.asked))
        return self.judging.complete(candidate)

    def count(self, outcome: Outcome) -> tuple[bool, Any, str | None]:
        """Count a node's outcome. Returns whether it is accepted, its value, and the check that cuts it."""
        if type(outcome) is Refusal:
            self.counts[outcome] += 1
            return False, None, outcome.pruned
        self.tally.accepted += 1
        if type(outcome) is AcceptedYetCut:
            self.tally.pruned[outcome.pruned] += 1
            return True, outcome.value, outcome.pruned
        return True, outcome, None

    def keep(self, candidate: Any, value: Any, order: Order, depth: int | None = None) -> None:
        """Keep an accepted candidate that ranks high enough."""
        kept = self.tally.kept
        if not kept.entries:  # better to fail now than at the end of the search
            try:
                encode(candidate)
            except EncodeError as error:
                raise EncodeError(
                    f"the candidate for {', '.join(self.problem.names)} cannot be recorded: {error}"
                ) from None
        kept.add(snapshot(value), order, snapshot(candidate), depth)

    def close(self) -> None:
        """Add the counts of refusals to the tally."""
        self.tally.count(self.counts)
        self.counts.clear()


def note_failures(judge: Judge, tally: Tally, candidate: Any, order: Order) -> Outcome:
    """Judge a candidate in full, and note which hard checks it fails if it is rejected."""
    execution = judge.begin(candidate)
    outcome = judge.conclude(candidate, execution)
    if type(outcome) is Refusal:
        unmet = judge.unmet(execution)
        tally.failures.add(frozenset(unmet))
        if tally.is_nearest(len(unmet), order):
            reasons = [reason for found in unmet.values() for reason in found] or [str(outcome.rejected)]
            tally.nearest = order, Nearest(judge.problem.shown(snapshot(candidate)), list(unmet), reasons)
    return outcome
