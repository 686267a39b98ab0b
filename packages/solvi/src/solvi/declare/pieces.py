"""Running a check or a cost on each piece of a plan, and reading what it returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from ..support.wording import error_text, show
from .outputs import Fail, native
from .views import Pieces, View, cut

MAX_NAMED = 100  # a trace names this many failed pieces of one check, and counts the others


class PieceError(Exception):
    """A part raised, or returned something of the wrong kind, for one piece of a plan."""


class Sweep:
    """A function of one piece, as a function of the whole plan and of the facts in `inputs`.

    `on_piece` takes a label, a piece and the facts named in `own`. `by` takes an item, a value and the facts
    named in `by_reads`.
    """

    def __init__(
        self,
        view: View,
        is_check: bool,
        on_piece: Callable[..., Any],
        own: tuple[str, ...],
        by: Callable[..., Any] | None,
        by_reads: tuple[str, ...],
    ) -> None:
        self.view, self.is_check = view, is_check
        self.on_piece, self.own, self.by, self.by_reads = on_piece, own, by, by_reads
        self.inputs = tuple(dict.fromkeys((view.fact, *own, *by_reads)))

    def own_facts(self, args: Sequence[Any]) -> list[Any]:
        """Out of the values of `inputs`, those that `on_piece` takes."""
        return [args[self.inputs.index(name)] for name in self.own]

    def grouping(self, args: Sequence[Any]) -> Callable[[Any, Any], Any] | None:
        """The view's `by` as a function of an item and a value alone."""
        by, facts = self.by, [args[self.inputs.index(name)] for name in self.by_reads]
        return (lambda item, value: by(item, value, *facts)) if by and facts else by

    def pieces(self, args: Sequence[Any]) -> Pieces:
        """The labels and pieces of the plan, which comes first in `args`."""
        return cut(self.view, args[0], self.grouping(args))

    def __call__(self, *args: Any) -> Any:
        """A cost's total, or a check's verdict with reasons that name the failed pieces."""
        read, facts = failure_in if self.is_check else amount_in, self.own_facts(args)
        found: dict[Hashable, Any] = {}
        for label, piece in self.pieces(args):
            try:
                found[label] = read(self.on_piece(label, piece, *facts))
            except Exception as error:
                raise PieceError(f"{label_text(label)}: {error_text(error)}") from error
        if not self.is_check:
            return total(found.values())
        failed = [(label, fail) for label, fail in found.items() if fail is not None]
        reasons = [
            f"{label_text(label)}: {'; '.join(fail.reasons) or 'failed'}"
            for label, fail in failed[:MAX_NAMED]
        ]
        if len(failed) > MAX_NAMED:
            reasons.append(f"and {len(failed) - MAX_NAMED} more")
        return not failed or Fail(*reasons, by=sum(distance(fail) for _, fail in failed))


def label_text(label: Hashable) -> str:
    """A piece's label as people read it."""
    return label if isinstance(label, str) else show(label) if isinstance(label, tuple) else str(label)


def failure_in(output: Any) -> Fail | None:
    """What a check returned, as None for a pass or as a `Fail`."""
    if isinstance(output, Fail):
        return output
    if type(verdict := native(output)) is not bool:
        raise TypeError(f"a check must return a bool or Fail, not {show(output)}")
    return None if verdict else Fail()


def distance(fail: Fail) -> float:
    """How far off a failed piece is. A failure always counts for something, so the default is 1."""
    try:
        far = abs(float(fail.by or 1))
    except (TypeError, ValueError, OverflowError):
        return 1.0
    return far if 0 < far < 1e100 else 1.0


def amount_in(output: Any) -> Any:
    """What a cost returned, if that is a finite number."""
    amount = native(output)
    if isinstance(amount, int):
        return int(amount)
    if not hasattr(amount, "as_integer_ratio") or not math.isfinite(amount):
        raise TypeError(f"a cost must return a finite number, not {show(output)}")
    return amount


def total(amounts: Iterable[Any]) -> Any:
    """A sum that does not depend on the order of its terms. It is a float if any of them is."""
    terms = list(amounts)
    if not any(isinstance(term, float) for term in terms):
        try:
            return sum(terms)
        except TypeError:  # a Decimal and a Fraction do not add
            pass
    return math.fsum(terms)
