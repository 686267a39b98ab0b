"""Whether the figures in a model's conclusion come from its antecedents or its task."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tracecore.support.textmatch import Figure, Passage, as_number

from ..belief import Belief
from ..documents.scales import PERCENT, scale_words
from ..formula.run import is_rounded
from ..proof_steps import ProofStep
from ..values import format_value
from .amounts import SMALL, Amounts, checked_figures, spelled_amounts
from .lending import Fetch, Lending
from .literals import literal_objections

_ANSWER_KEY = re.compile(r"answer(?::[0-9]+)?")
_MAX_LISTED = 6


@dataclass(frozen=True)
class Conclusion:
    """What a model concluded, and what from."""

    key: str
    value: Any
    claim: str
    formula: str | None
    antecedents: Sequence[Belief]
    task: str = ""

    @classmethod
    def of(cls, step: ProofStep, antecedents: Sequence[Belief]) -> Conclusion:
        """The conclusion that a model's step records."""
        belief, reason = step.belief, step.justification
        assert reason is not None
        task = task_of(belief.key, reason.source.detail, reason.note)
        return cls(belief.key, belief.value, belief.claim, reason.formula, antecedents, task)


def task_of(key: str, detail: Mapping[str, Any], note: str) -> str:
    """The task that a step was made for, if it is recorded: in its source, or as the note of an answer."""
    return str(detail.get("task") or (note if note and _ANSWER_KEY.fullmatch(key) else ""))


class FigureAudit:
    """Judges conclusions. What it learns of an antecedent is kept for the next one."""

    def __init__(
        self,
        fetch: Fetch,
        documents: Mapping[str, str],
        *,
        ignore_below: float = 0,
        ignore_years: bool = True,
    ) -> None:
        self._fetch, self._lending = fetch, Lending(fetch, documents)
        self._ignore_below, self._ignore_years = ignore_below, ignore_years
        self._amounts: dict[str, Amounts] = {}

    def objections(self, made: Conclusion) -> list[str]:
        """Everything that strict checking holds against a conclusion."""
        return [*literal_objections(made.formula, made.task), *self.in_value(made), *self.in_words(made)]

    def refusal(self, made: Conclusion) -> str | None:
        """The objections for a model to read, with what its antecedents do hold."""
        if not (objections := self.objections(made)):
            return None
        numeric = [belief for belief in made.antecedents if as_number(belief.value) is not None]
        held = [self._holding(belief) for belief in numeric[-_MAX_LISTED:]]
        return f"it {'; it '.join(objections[:_MAX_LISTED])}" + (
            f". They hold {', '.join(held)}" if held else ""
        )

    def needs_task(self, made: Conclusion) -> bool:
        """Whether some figure of a conclusion is explained by its task alone."""
        if not re.search(r"\d", made.task):
            return False
        without = self.objections(replace(made, task=""))
        return bool(without) and without != self.objections(made)

    def in_value(self, made: Conclusion) -> Iterator[str]:
        """A number that no formula computed is a copy of one in an antecedent, or a small count."""
        number = as_number(made.value)
        if made.formula or number is None or (0 <= number < SMALL and number == int(number)):
            return
        if not any(is_rounded(made.value, float(other)) for other in self._known(made, True).numbers):
            yield (
                f"has the value {format_value(made.value)}, which does not follow from its antecedents "
                "(a computed number needs a formula)"
            )

    def in_words(self, made: Conclusion) -> Iterator[str]:
        """A figure in a claim or a text is in an antecedent or the task, or is the formula's result."""
        texts = dict.fromkeys(text for text in (made.claim, made.value) if isinstance(text, str) and text)
        passages = [Passage.of(text) for text in texts]
        open_ = [(f, p) for p in passages for f in checked_figures(p, self._ignore_below, self._ignore_years)]
        # Lent scales take a walk to the citations, so they are worked out only if a figure needs them.
        for scaled in (True,) if any(figure.power == PERCENT for figure, _ in open_) else (False, True):
            known = self._known(made, scaled) if open_ else None
            open_ = [
                (figure, passage)
                for figure, passage in open_
                if known and not known.explains(figure, passage)
            ]
        yield from dict.fromkeys(_complaint(figure) for figure, _ in open_)
        for words in dict.fromkeys(words for passage in passages for words in spelled_amounts(passage)):
            given = [made.task, *(f"{belief.value} {belief.claim}" for belief in made.antecedents)]
            if not any(words in text.lower() for text in given):
                yield f"states {words!r}, which cannot be checked (write it in digits)"

    def _known(self, made: Conclusion, scaled: bool) -> Amounts:
        known = Amounts()
        for belief in made.antecedents:
            known.update(self._amounts_of(belief))
            if scaled and as_number(belief.value) is not None:
                known.add_value(belief.value, self._lending.of(belief.ref))
        known.add_text(made.task)
        known.add_name(made.key)
        known.names.add(str(len(made.antecedents)) if len(made.antecedents) > 1 else "")
        if made.formula:
            known.add_value(
                made.value, self._lending.of_result(made.formula, made.antecedents) if scaled else ()
            )
            known.add_name(re.sub(r"\{.*?\}", "", made.formula))
        elif as_number(made.value) is not None and not scaled and 0 <= made.value < SMALL:
            known.names.add(format_value(made.value))
        return known

    def _amounts_of(self, belief: Belief) -> Amounts:
        if belief.ref not in self._amounts:
            amounts = self._amounts[belief.ref] = Amounts()
            amounts.add_value(belief.value)
            amounts.add_name(belief.key)
            if belief.claim:
                # Its claim may restate the value without its sign: "fell 5" does not make -5 a 5.
                words, number = Amounts(), as_number(belief.value)
                words.add_text(belief.claim)
                amounts.numbers |= {n for n in words.numbers if not number or n != number.copy_negate()}
            if arguments := belief.source.detail.get("args"):
                amounts.add_name(" ".join(map(str, arguments.values())))
        return self._amounts[belief.ref]

    def _holding(self, belief: Belief) -> str:
        scale = scale_words(tuple(sorted(self._lending.of(belief.ref) - {0})))
        return f"{belief.key} = {format_value(belief.value)}" + (f" ({scale})" if scale else "")


def _complaint(figure: Figure) -> str:
    number = f"{figure.amount:f}"
    as_written = "" if figure.written == number else f" (written {figure.written!r})"
    return f"states {figure.sign}{number}, which does not follow from its antecedents{as_written}"
