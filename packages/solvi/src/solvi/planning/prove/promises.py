"""Looking for a case against `prune` before a proof that rests on it is believed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations, islice
from random import Random
from typing import Any

from ...declare.pieces import failure_in
from ..evaluate.terms import Term, Terms
from ..problem import Problem
from ..shapes import Assign

PLANS = 5  # made at random, beside those that the search has found
PARTS = 12  # of each group


def broken_promises(problem: Problem[Assign], terms: Terms, plans: list[Any]) -> Iterator[str | None]:
    """Yields a check's name for each group that passes it although a part of that group fails; else None."""
    rng, domains = Random(0), problem.item_domains()
    made = [dict(zip(problem.shape.items, map(rng.choice, domains), strict=True)) for _ in range(PLANS)]
    for family in terms.groups:
        promised = [term for term in family.checks if term.part.name in problem.prune]
        for plan in [*plans, *made] if promised else ():
            groups: dict[Hashable, dict[Any, Any]] = {}
            for item, value in plan.items():
                for label in family.labels(item, value):
                    groups.setdefault(label, {})[item] = value
            for label, members in groups.items():
                yield from (term.part.name if _belied(term, label, members) else None for term in promised)


def _belied(term: Term, label: Hashable, members: dict[Any, Any]) -> bool:
    def passes(part: dict[Any, Any]) -> bool | None:
        try:
            return failure_in(term(label, part)) is None
        except Exception:  # the proof never took that for a failure
            return None

    sizes = sorted({1, 2, len(members) - 1} & {*range(1, len(members))})
    parts = (part for size in sizes for part in islice(combinations(members.items(), size), PARTS // 3))
    return bool(sizes and passes({**members})) and any(passes(dict(part)) is False for part in parts)
