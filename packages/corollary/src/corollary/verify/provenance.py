"""Whether the figures in a model's words come from what it was reasoning from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from tracecore.support.textmatch import Figure, as_number, find_figures, normalise

from ..belief import Belief
from ..proof_steps import SupportGraph
from .check import BuiltInCheck, VerificationContext
from .report import CheckResult


@dataclass
class NumericProvenanceCheck(BuiltInCheck):
    """Every figure in a model step's claim or text is in an antecedent, or is its formula's result.

    Dates, times, ordinals, whole numbers under `ignore_below` and (with `ignore_years`) years are skipped.
    """

    ignore_below: float = 13
    ignore_years: bool = True

    name = "provenance"
    _all_clear = "every figure in a model's words comes from its antecedents"

    def _findings(self, proof: SupportGraph, ctx: VerificationContext) -> Iterator[CheckResult]:
        steps = proof.by_ref
        sizes: dict[str, list[Decimal]] = {}
        for step in proof.steps:
            reason = step.justification
            if reason is None or reason.kind != "model":
                continue
            stated = [figure for figure in _figures(step.belief) if not self._skips(figure)]
            if not stated:
                continue
            known = set(_size(step.belief.value) if reason.formula else ())
            for ref in steps.keys() & reason.antecedents:
                if ref not in sizes:
                    sizes[ref] = _sizes_in(steps[ref].belief)
                known.update(sizes[ref])
            ranked = sorted(known)
            unexplained = (figure for figure in stated if not figure.stated(ranked))
            for message in dict.fromkeys(map(_complaint, unexplained)):
                yield self._warning(step.ref, message)

    def _skips(self, figure: Figure) -> bool:
        if figure.in_date or figure.ordinal or figure.written[0].isalpha():
            return True
        if figure.amount.as_tuple().exponent != 0 or (figure.unit and max(figure.scales) > 0):
            return False
        is_year = figure.written.isdigit() and not figure.currency and 1900 <= figure.amount <= 2100
        return figure.amount < self.ignore_below or (is_year and self.ignore_years)


def _figures(belief: Belief) -> list[Figure]:
    texts = [text for text in (belief.claim, belief.value) if isinstance(text, str) and text]
    return [figure for text in texts for figure in find_figures(normalise(text))]


def _size(value: object) -> list[Decimal]:
    number = as_number(value)
    return [] if number is None else [number.copy_abs()]


def _sizes_in(belief: Belief) -> list[Decimal]:
    return _size(belief.value) + [f.amount.scaleb(p) for f in _figures(belief) for p in (0, f.power)]


def _complaint(figure: Figure) -> str:
    number = f"{figure.amount:f}"
    as_written = "" if figure.written == number else f" (written {figure.written!r})"
    return f"states {figure.sign}{number}, which does not follow from its antecedents{as_written}"
