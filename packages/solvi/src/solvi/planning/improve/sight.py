"""Guessing what a group's checks and costs look at.

A check that counts a group's members gives one verdict for all groups of that size, and a cost of periods
does not care about rooms. If verdicts are remembered by only what matters, nearly all are known already.
This is a guess from samples, so the board confirms its verdicts before any plan is reported.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Sequence
from math import inf
from random import Random
from typing import Any, NamedTuple

from ..evaluate.codegen import Judge
from ..evaluate.terms import Family

TRIALS = 150  # changes to a group, for each thing that its terms might look at
ITEM = -1  # stands for the item, beside the positions of a value's components


class Bundle(NamedTuple):
    """Terms of one family that look at the same things. `sees` is None if they may look at everything."""

    terms: Family
    sees: tuple[int, ...] | None = None


class Sight:
    """Changes one member of a sample group at a time, and watches which terms notice."""

    def __init__(
        self, plan: dict[Hashable, Any], domains: Sequence[dict[Any, Any]], components: int, rng: Random
    ) -> None:
        self.plan, self.items, self.components, self.rng = plan, list(plan), components, rng
        self.domains = dict(zip(plan, domains, strict=True))
        self.lists = {id(domain): list(domain) for domain in {id(d): d for d in domains}.values()}

    def bundles(
        self, family: Family, judge_of: Callable[[Family], Judge]
    ) -> Generator[None, None, list[Bundle]]:
        """The family's terms, sorted by what they seem to look at. Its checks stay together."""
        parts = [Family(family.checks)] * bool(family.checks) + [Family([], [cost]) for cost in family.costs]
        judges, seen = [judge_of(part) for part in parts], [list[int]() for _ in parts]
        groups: dict[Hashable, dict[Hashable, Any]] = {}
        places = []
        for item, value in self.plan.items():
            for label in family.labels(item, value):
                groups.setdefault(label, {})[item] = value
                places.append((label, item))
            yield
        aspects = range(ITEM, max(1, self.components))
        for aspect in aspects:
            for label, item in self.rng.choices(places, k=min(TRIALS, 2 * len(places))):
                unsure = [number for number, found in enumerate(seen) if aspect not in found]
                if unsure and (changed := self._changed(family, label, groups[label], item, aspect)):
                    for number in unsure:
                        if judges[number](label, changed, inf) != judges[number](
                            label, {**groups[label]}, inf
                        ):
                            seen[number].append(aspect)
                yield
        merged: dict[tuple[int, ...], Family] = {}
        for part, found in zip(parts, seen, strict=True):
            terms = merged.setdefault(tuple(found), Family())
            terms.checks += part.checks
            terms.costs += part.costs
        return [Bundle(terms, sees if len(sees) < len(aspects) else None) for sees, terms in merged.items()]

    def _changed(
        self, family: Family, label: Hashable, group: dict[Hashable, Any], item: Hashable, aspect: int
    ) -> dict[Hashable, Any] | None:
        """A group that a plan could have, and that differs from this one in one aspect of one member."""
        old, choice = group[item], self.rng.choice
        for _ in range(12 if aspect == ITEM else 4):
            other, value = item, old
            if aspect == ITEM:
                other = choice(self.items)
            else:
                value = choice(self.lists[id(self.domains[item])])
                if self.components:
                    value = (*old[:aspect], value[aspect], *old[aspect + 1 :])
            if (other not in group or value != old) and value in self.domains[other]:
                value = self.domains[other][value]
                if label in family.labels(other, value):
                    members = {**group, item: None, other: value}
                    return {i: members[i] for i in self.items if i in members and (i != item or i == other)}
        return None
