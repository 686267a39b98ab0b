"""One exhaustive search's view of the rules, and what that search has found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from fractions import Fraction
from math import inf
from typing import Any

from ...declare.pieces import amount_in, failure_in
from ..evaluate.terms import Family, Term, Terms

Exact = int | Fraction | float
"""A sum of costs without rounding. The only floats are the two infinities."""

Pair = tuple[str, Hashable]
"""A check's name and a piece's label."""

Search = Callable[["Trial"], Iterator[None]]
"""Covers every plan that could cost less than the trial's bound, and reports each that does."""


class TooLarge(Exception):
    """A search has found that it would fill the memory, and gives up."""


def exact(amount: Any) -> Exact:
    """A cost as a number that adds up without rounding."""
    return amount if type(amount) is int else Fraction(*amount_in(amount).as_integer_ratio())


class Trial:
    """With `only`, just those checks count, and costs do not: the question is whether they can all hold.

    Attributes:
        bound: Only a plan that costs less is of interest.
        plan: The plan that costs `bound`.
        used: Every pair that has ruled something out. If the search finds no plan, these are to blame.
        undecided: Whether something was ruled out only because a part raised.
        work: Grows with the effort spent, by about one for each piece judged.
    """

    def __init__(self, terms: Terms, charge: Any = 0, only: Collection[Pair] | None = None) -> None:
        self.terms, self.only, self.charge = terms, only, exact(charge)
        self.bound: Exact = inf
        self.plan: Any = None
        self.used: dict[Pair, None] = {}
        self.undecided = False
        self.work = 0.0

    def checks(self, family: Family, label: Hashable) -> list[Term]:
        """The checks that count for a piece."""
        return [term for term in family.checks if self.only is None or (term.part.name, label) in self.only]

    def costs(self, family: Family) -> list[Term]:
        """The costs that count."""
        return family.costs if self.only is None else []

    def judge(self, family: Family, label: Hashable) -> Callable[[Any], Exact]:
        """A function that gives a piece's cost, or infinity if the piece is illegal."""
        checks, costs, output = self.checks(family, label), self.costs(family), self.terms.carefully

        def cost_of(piece: Any) -> Exact:
            self.work += 0.5
            raised = False
            for term in checks:
                try:
                    if (out := output(term, label, piece)) is not True and failure_in(out) is not None:
                        self.used[term.part.name, label] = None
                        if term is not checks[0]:  # the next piece is much like this one
                            checks.insert(0, checks.pop([t is term for t in checks].index(True)))
                        return inf
                except Exception as error:
                    raised = True
                    self.terms.note_error(term.part.name, label, error)
            cost: Exact = 0
            for term in costs:
                try:
                    cost += exact(output(term, label, piece))
                except Exception as error:
                    raised = True
                    self.terms.note_error(term.part.name, label, error)
            self.undecided |= raised
            return inf if raised else cost

        return cost_of

    def whole_floor(self) -> Exact:
        """The least that the whole plan's own costs may add. Not even the sign of a cost is known."""
        return -inf if self.costs(self.terms.whole) else 0

    def offer(self, plan: Any, cost: Exact) -> None:
        """Report a plan with its full cost, which is infinite if it is illegal."""
        if cost < self.bound:
            self.plan, self.bound = plan, cost
