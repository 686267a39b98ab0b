"""What every part of an agent works with."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any

from ..errors import ModelError
from ..models import Model, Usage
from ..projector import Projection, Projector
from ..source import Source
from ..tools import Tool
from .records import Dependencies, StepRecord

if TYPE_CHECKING:
    from ..conflict import Conflict, Resolution
    from ..kernel import BeliefBase

logger = logging.getLogger("corollary")


def usage_of(outcome: str | ModelError) -> Usage:
    """The tokens that a reply or a failed call used, as far as the model has said."""
    usage = getattr(outcome, "usage", None)
    return usage if isinstance(usage, Usage) else Usage()


@dataclass(eq=False, repr=False)
class Context:
    """An agent's base, model and settings."""

    kb: BeliefBase
    model: Model
    tools: dict[str, Tool]
    projector: Projector
    dependencies: Dependencies
    resolver: Callable[[Conflict, BeliefBase], Resolution | None] | None
    max_steps: int
    repair_attempts: int
    self_consistency: int
    learn_from_checks: bool
    instructions: str
    system_prompt: str
    recompute_formulas: bool
    on_step: Callable[[StepRecord], object] | None
    #: The tokens that this agent's calls have used so far, repairs included, if its model reports them.
    usage: Usage = field(default_factory=Usage, init=False)
    _effects: list[Source] = field(default_factory=list, init=False)  # the running calls of `once` tools
    _counting: Lock = field(default_factory=Lock, init=False)
    _repairing: RLock = field(default_factory=RLock, init=False)

    @property
    def _source(self) -> Source:
        return Source.model(self.model.name)

    @property
    def _conservative(self) -> bool:
        return self.dependencies == Dependencies.CONSERVATIVE

    def _complete(self, prompt: str) -> str:
        try:
            reply = self.model.complete(self.system_prompt, prompt)
            if not isinstance(reply, str):
                raise ModelError(f"complete() returned a {type(reply).__name__}, not a str")
        except ModelError as error:
            logger.warning("model %s failed: %s", self.model.name, error)
            self._count(error)
            raise
        self._count(reply)
        return reply

    def _count(self, outcome: str | ModelError) -> None:
        with self._counting:
            self.usage += usage_of(outcome)

    def _project(
        self, task: str, scope: Iterable[str] | None, pinned: Collection[str], **options: Any
    ) -> Projection:
        # Pins matter only when beliefs are left out, and a subclass's `project` need not know of them.
        if pinned and (self.projector.relevant is not None or len(self.kb) > self.projector.max_beliefs):
            options["pinned"] = pinned
        keys = None if scope is None else [*scope, *pinned]
        return self.projector.project(self.kb, task=task, scope=keys, **options)

    def _learn(self, correct: bool, reason: str) -> None:
        if self.learn_from_checks:
            self.kb.record_outcome(self._source, correct, reason=reason)
