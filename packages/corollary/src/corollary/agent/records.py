"""What an agent hands back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..belief import Belief
from ..changes import Change
from ..errors import CorollaryError, ModelError
from ..models import Usage
from ..records import TextEnum

if TYPE_CHECKING:
    from ..kernel import BeliefBase
    from ..proof import Proof
    from ..verify import Check, VerificationReport


class Dependencies(TextEnum):
    """What a model's conclusion rests on: all that it was shown, or only what it says it used."""

    CONSERVATIVE = "conservative"
    DECLARED = "declared"


@dataclass(frozen=True)
class StepRecord:
    """One call to the model, and what became of its actions. `dropped` counts those after the answer."""

    index: int
    prompt: str
    response: str
    accepted: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    dropped: int = 0
    usage: Usage = field(default_factory=Usage)


def why_unanswered(steps: Sequence[StepRecord]) -> str:
    """How a run that gave no answer ended."""
    last = f"; last rejected: {steps[-1].rejected[-1]}" if steps and steps[-1].rejected else ""
    return f"the agent ran out of steps after {len(steps)}{last}"


@dataclass(frozen=True)
class NarrowResult:
    """The antecedents that a conclusion needs, those that it does not, and the model calls spent."""

    key: str
    kept: tuple[str, ...]
    pruned: tuple[str, ...]
    calls: int


@dataclass
class Report:
    """The outcome of a run. It reads the base live, so `answer` follows later corrections and repairs."""

    task: str
    key: str
    kb: BeliefBase = field(repr=False)
    completed: bool = False
    steps: list[StepRecord] = field(default_factory=list, repr=False)
    changes: list[Change] = field(default_factory=list, repr=False)
    error: ModelError | None = None

    @property
    def belief(self) -> Belief | None:
        """The answer's belief, or `None` if the task was not answered or the answer is `OUT`."""
        with self.kb.internal.reading() as base:
            return base.step(self.key).belief if self.completed and self.key in self.kb else None

    @property
    def answer(self) -> str | None:
        """The answer's text, while it is believed."""
        belief = self.belief
        return None if belief is None else str(belief.value)

    @property
    def stale(self) -> bool:
        """Whether the task was answered, and the answer has since lost its support."""
        return self.completed and self.key not in self.kb

    @property
    def proof(self) -> Proof:
        """The answer's proof as it stands now. Raises `CorollaryError` if the task was not answered."""
        if not self.completed:
            cause = self.error or f"{why_unanswered(self.steps)}; see report.rejections"
            raise CorollaryError(f"the task was not answered, so there is no proof: {cause}")
        return self.kb.proof(self.key)

    @property
    def rejections(self) -> list[str]:
        """Everything that the runtime rejected, in order."""
        return [rejection for step in self.steps for rejection in step.rejected]

    @property
    def usage(self) -> Usage:
        """The tokens that the run used, if its model reports them."""
        return sum((step.usage for step in self.steps), Usage())

    def verify(
        self,
        checks: Iterable[Check] | None = None,
        *,
        raise_on_error: bool = False,
        strict: bool | None = None,
    ) -> VerificationReport:
        """Check the answer's proof against the base, strictly if that is strict."""
        report = self.proof.verify(self.kb, checks=checks, strict=strict)
        return report.raise_for_errors() if raise_on_error else report

    def __str__(self) -> str:
        return self.answer or "(no answer)"
