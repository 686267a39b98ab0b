"""The scale that a number has without showing it: 4.2 cited from "$4.2 million", and what is made of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from tracecore.support.textmatch import Passage, as_number, is_same_number

from ..belief import Belief
from ..documents.scales import label_scales
from ..errors import FormulaError
from ..formula.analysis import formula_scales
from ..proof_steps import ProofStep
from .citations import lent_scales

#: Gives the step for a ref, if there is one.
Fetch = Callable[[str], ProofStep | None]
Scales = frozenset[int]
UNSCALED: Scales = frozenset({0})


class Lending:
    """Works out, once for each step, the powers of ten by which its value may be multiplied."""

    def __init__(self, fetch: Fetch, documents: Mapping[str, str]) -> None:
        self._fetch, self._documents = fetch, documents
        self._known: dict[str, Scales] = {}

    def of(self, ref: str) -> Scales:
        """The scales of a step. The walk keeps its own stack, since a proof may be of any depth."""
        pending, entered = [ref], set()
        while pending:
            top = pending[-1]
            step = None if top in self._known else self._fetch(top)
            if step is None or as_number(step.belief.value) is None:
                self._known.setdefault(pending.pop(), UNSCALED if step is None else self._of_words(step))
            elif top not in entered and step.antecedents:
                entered.add(top)
                pending += (other for other in step.antecedents if other not in entered)
            else:
                self._known[pending.pop()] = self._of_step(step)
        return self._known[ref]

    def of_result(self, formula: str, antecedents: Sequence[Belief]) -> Scales:
        """The scales of what a formula computes from some beliefs."""
        return _computed(formula, {belief.key: self.of(belief.ref) for belief in antecedents})

    def _of_step(self, step: ProofStep) -> Scales:
        reason, belief = step.justification, step.belief
        if reason is None:
            return UNSCALED
        if reason.is_premise:
            if reason.source.kind != "document" or reason.source.quote is None:
                return self._of_words(step)
            return _or_unscaled(
                lent_scales(self._documents.get(reason.source.name), reason.source, belief.value)
            )
        inputs = [found.belief for ref in reason.antecedents if (found := self._fetch(ref))]
        scales = {each.key: self._known.get(each.ref, UNSCALED) for each in inputs}
        if reason.formula:
            return _computed(reason.formula, scales)
        if reason.kind == "model":  # it can only have copied the number
            inputs = [each for each in inputs if as_number(each.value) == as_number(belief.value)]
        return _or_unscaled(power for each in inputs for power in scales[each.key])

    @staticmethod
    def _of_words(step: ProofStep) -> Scales:
        """What a tool or a person said of a number's scale: "in millions", or "was $4.2 million"."""
        belief = step.belief
        if not step.is_premise or belief.source.kind == "document":
            return UNSCALED
        passage, number = Passage.of(belief.claim), as_number(belief.value)
        figures = (f for f in passage.figures if number and is_same_number(number.copy_abs(), f.amount))
        beside = [power for figure in figures for power in passage.powers(figure)]
        return _or_unscaled(beside or label_scales(belief.claim))


def _computed(formula: str, scales: Mapping[str, Scales]) -> Scales:
    try:
        return formula_scales(formula, scales)
    except FormulaError:
        return UNSCALED


def _or_unscaled(powers: Iterable[int]) -> Scales:
    return frozenset(powers) or UNSCALED
