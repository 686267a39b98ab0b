"""Policies that end conflicts. Any function `(conflict, kb) -> Resolution | None` is one too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from .belief import Belief
from .conflict import Conflict, ConflictKind, Resolution
from .kernel import BeliefBase
from .records import as_keys, instant

__all__ = ["AskHuman", "PreferHigherConfidence", "PreferNewest", "PreferSource", "Resolver"]

Resolver = Callable[[Conflict, BeliefBase], Resolution | None]


@dataclass
class PreferHigherConfidence:
    """Keeps the most confident value, or drops a constraint's least confident belief. The newer wins a tie.

    It declines when the gap to the runner-up is less than `margin`.
    """

    margin: float = 0.0

    def __call__(self, conflict: Conflict, kb: BeliefBase) -> Resolution | None:
        """Decide one conflict."""
        chosen, rival = _choose(conflict, lambda belief: (kb.confidence(belief.ref), _age(belief)))
        if rival and abs(kb.confidence(chosen.ref) - kb.confidence(rival.ref)) < self.margin:
            return None
        return _resolution(conflict, chosen, f"preferred the more confident side of {conflict.id}")


@dataclass
class PreferNewest:
    """Keeps the newest value, or drops a constraint's oldest belief."""

    def __call__(self, conflict: Conflict, kb: BeliefBase) -> Resolution:
        """Decide one conflict."""
        chosen, _ = _choose(conflict, _age)
        return _resolution(conflict, chosen, f"preferred the newer side of {conflict.id}")


@dataclass
class PreferSource:
    """Keeps the value from the best-ranked source, or drops a constraint's worst. It declines a tie.

    `order` lists kinds and `kind:name` ids, best first. The default is the trust policy's `source_rank`.
    """

    order: Sequence[str] | None = None

    def __call__(self, conflict: Conflict, kb: BeliefBase) -> Resolution | None:
        """Decide one conflict."""
        policy = kb.trust if self.order is None else replace(kb.trust, source_rank=as_keys(self.order))
        chosen, rival = _choose(conflict, lambda belief: (-policy.rank(belief.source), _age(belief)))
        if rival and policy.rank(rival.source) == policy.rank(chosen.source):
            return None
        return _resolution(conflict, chosen, f"preferred the better source in {conflict.id}")


@dataclass
class AskHuman:
    """Lets `ask(conflict)` name the value to keep, or the belief to drop from a constraint, or `None`.

    With `learn`, the ledger takes the answer as the truth about the sources involved.
    """

    ask: Callable[[Conflict], Belief | str | None]
    learn: bool = field(default=True, kw_only=True)

    def __call__(self, conflict: Conflict, kb: BeliefBase) -> Resolution | None:
        """Decide one conflict."""
        answer = self.ask(conflict)
        if answer is None:
            return None
        return _resolution(conflict, answer, f"a person decided {conflict.id}", self.learn)


def _age(belief: Belief) -> tuple[timedelta, int]:
    return instant(belief.created_at), belief.revision


def _choose(
    conflict: Conflict, merit: Callable[[Belief], tuple[object, object]]
) -> tuple[Belief, Belief | None]:
    """The side to act on (a value conflict's best, a constraint's worst), and its closest rival."""
    chosen, *others = sorted(conflict.beliefs, key=merit, reverse=conflict.kind == ConflictKind.VALUE)
    different = conflict.all_but(chosen.ref)
    return chosen, next((other for other in others if other.ref in different), None)


def _resolution(conflict: Conflict, chosen: Belief | str, reason: str, learn: bool = False) -> Resolution:
    ref = conflict.side(chosen)
    refs = conflict.all_but(ref) if conflict.kind == ConflictKind.VALUE else (ref,)
    return Resolution(conflict.id, refs, reason, learn)
