"""What a search for counterfactuals found."""

from __future__ import annotations

from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from ..engine.records import write_value
from ..support.wording import answer_text, show


@dataclass(frozen=True)
class Change:
    """One given fact changed from `now` to a value that is `op` (one of `= ≤ < ≥ >`) `to`."""

    fact: str
    now: Any
    to: Any
    op: str
    cost: float

    def __str__(self) -> str:
        return f"{self.fact} {self.op} {spell(self.to)} (now {spell(self.now)})"

    def to_dict(self) -> dict[str, Any]:
        """The change as JSON data."""
        return _as_data(self)


@dataclass(frozen=True)
class Counterfactual:
    """The `answer`, with its `status` and `why`, that the question gets once all `changes` are made."""

    answer: Any
    changes: list[Change]
    status: str
    why: str

    @property
    def cost(self) -> float:
        """The sum of the changes' costs."""
        return sum(change.cost for change in self.changes)

    def __str__(self) -> str:
        return f"{answer_text(self.answer)} if {' and '.join(map(str, self.changes))}"

    def to_dict(self) -> dict[str, Any]:
        """The counterfactual as JSON data, with its sentence under `text`."""
        changes = [change.to_dict() for change in self.changes]
        return {**_as_data(self), "changes": changes, "text": str(self)}


@dataclass(frozen=True)
class Counterfactuals:
    """The ways `found` to change a question's `answer`, the least first.

    `searched` lists the facts that were varied and `not_searched` says why others were not. `held` lists
    the model parts that kept their recorded output, `unavailable` those that have none. `exhausted` tells
    that `max_evals` ended the search, after `evals` evaluations.
    """

    question: str
    answer: Any
    found: list[Counterfactual]
    searched: list[str]
    not_searched: dict[str, str]
    held: list[str]
    unavailable: list[str]
    evals: int
    exhausted: bool

    @property
    def best(self) -> Counterfactual | None:
        """The least change, if any was found."""
        return self.found[0] if self.found else None

    def __str__(self) -> str:
        lines = [str(found) for found in self.found] or ["no change was found"]
        lines += [f"not searched: {fact} ({why})" for fact, why in self.not_searched.items()]
        lines += [f"held at its recorded output: {name}" for name in self.held]
        lines += [f"no recorded output, so no answer that needs it: {name}" for name in self.unavailable]
        lines += [f"stopped by max_evals after {self.evals} evaluations"] * self.exhausted
        return "\n  ".join([f"{self.question} = {answer_text(self.answer)}", *lines])

    def to_dict(self) -> dict[str, Any]:
        """The findings as JSON data."""
        return {**_as_data(self), "found": [found.to_dict() for found in self.found]}


def spell(value: Any) -> str:
    """A value as it reads in a sentence."""
    if isinstance(value, Enum):
        return spell(value.value)
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value) if isinstance(value, date | Decimal) else show(value)


def _as_data(finding: Any) -> dict[str, Any]:
    return {field.name: write_value(getattr(finding, field.name)) for field in fields(finding)}
