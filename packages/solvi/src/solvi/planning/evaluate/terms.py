"""A problem's checks and costs as functions of one piece, sorted into families that share their pieces."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from inspect import iscoroutinefunction
from typing import Any, NamedTuple

from ...declare.parts import Part
from ...declare.views import labels_from
from ...support.wording import error_text, show
from ..problem import Problem
from ..rulebook import Broken, Rulebook, raised
from ..shapes import Assign, Grid, Routes, Shape

MAX_ERRORS = 20  # a faulty part may raise on millions of pieces

# The views whose pieces a shape's moves keep track of. A part with any other runs on the whole plan.
_TRACKED = {Grid: ("rows", "columns", "counts"), Routes: ("rows",), Assign: ("groups",)}


class Term(NamedTuple):
    """A check or a cost, called as `fn(label, piece, *facts)`. One without a label is `fn(plan, *facts)`.

    `number` is a check's place among all hard checks. `part` is the catalog's own.
    """

    part: Part
    number: int
    fn: Callable[..., Any]
    facts: tuple[Any, ...]
    labelled: bool = True

    def __call__(self, label: Hashable, piece: Any) -> Any:
        """What the function returns for this piece."""
        return self.fn(label, piece, *self.facts) if self.labelled else self.fn(piece, *self.facts)


@dataclass
class Family:
    """Terms that run on the same pieces. For groups, `by` is the view's function with its facts."""

    checks: list[Term] = field(default_factory=list)
    costs: list[Term] = field(default_factory=list)
    by: Callable[[Any, Any], Any] | None = None

    def __bool__(self) -> bool:
        return bool(self.checks or self.costs)

    def labels(self, item: Hashable, value: Hashable) -> list[Hashable]:
        """The groups that an assignment falls under. Without them nothing can be judged, so errors escape."""
        try:
            return list(labels_from(self.by(item, value))) if self.by else [value]
        except Exception as error:
            name = (self.checks or self.costs)[0].part.name
            raise ValueError(
                f"{name}: its by= function failed for the item {show(item)} with the value {show(value)} "
                f"({error_text(error)})"
            ) from error


class Terms:
    """The families of one problem, and the errors that their terms have raised."""

    def __init__(self, problem: Problem[Shape]) -> None:
        self.rules = rules = problem.rules
        self.whole, self.rows, self.columns, self.counts = Family(), Family(), Family(), Family()
        self.checks: list[Term] = []
        self.errors: dict[tuple[str, Hashable], Broken] = {}
        self._on_plan = rules.on_plans()
        tracked = next((views for kind, views in _TRACKED.items() if isinstance(problem.shape, kind)), ())
        groups: dict[Any, Family] = {}
        for part in rules.parts:
            sweep = part.sweep
            if sweep and sweep.view.kind in tracked and _reads_plan_as_pieces(part, rules):
                args = rules.fixed_arguments(part)
                if sweep.view.kind == "groups":
                    family = groups.setdefault(sweep.view.by, Family(by=sweep.grouping(args)))
                else:
                    family = getattr(self, sweep.view.kind)
                term = Term(part, len(self.checks), sweep.on_piece, tuple(sweep.own_facts(args)))
            else:
                family, term = self.whole, self._whole_term(part)
            (family.checks if part.kind == "check" else family.costs).append(term)
            if part.kind == "check":
                self.checks.append(term)
        self.groups = list(groups.values())

    def carefully(self, term: Term, label: Hashable, piece: Any) -> Any:
        """What a term returns, with all that a whole part may wrap its result in taken off."""
        return term(label, piece) if term.labelled else self._on_plan(term.part, piece)

    def note_error(self, name: str, label: Hashable, error: Exception) -> None:
        """Keep the first errors for the report."""
        if len(self.errors) < MAX_ERRORS:
            self.errors.setdefault((name, label), raised(name, label, error))

    def add_errors(self, errors: list[Broken]) -> None:
        """Take in the errors that a worker met."""
        for error in errors[: MAX_ERRORS - len(self.errors)]:
            self.errors.setdefault((error.check, error.label), error)

    def _whole_term(self, part: Part) -> Term:
        rules, number = self.rules, len(self.checks)
        reads = [name for name in part.inputs if name in rules.varying]
        part.finish_types()
        if reads != [rules.into] or part.types.get(rules.into) or iscoroutinefunction(part.fn):
            return Term(part, number, partial(self._on_plan, part), (), labelled=False)
        args, at = rules.fixed_arguments(part), part.inputs.index(rules.into)
        return Term(
            part, number, partial(part.call, *args[:at]) if at else part.call, (*args[at + 1 :],), False
        )


def _reads_plan_as_pieces(part: Part, rules: Rulebook) -> bool:
    """Does a piece's result depend on that piece alone, and on no other part of the plan?"""
    sweep = part.sweep
    assert sweep is not None
    return sweep.view.fact == rules.into and rules.varying.isdisjoint((*sweep.own, *sweep.by_reads))
