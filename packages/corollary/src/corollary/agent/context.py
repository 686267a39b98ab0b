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


@dataclass(eq=False)
class Shared:
    """What the tasks and repairs of one agent, which may run at the same time, have in common."""

    effects: list[Source] = field(default_factory=list)  # the running calls of `once` tools
    counting: Lock = field(default_factory=Lock)  # guards `effects` and the agent's usage
    repairing: RLock = field(default_factory=RLock)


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
    #: What the agent's own modules share. This is no public API.
    internal: Shared = field(default_factory=Shared, init=False)


def source_of(agent: Context) -> Source:
    """The source under which the agent's model is recorded."""
    return Source.model(agent.model.name)


def is_conservative(agent: Context) -> bool:
    """Whether a conclusion rests on all that the model was shown, and not only on what it names."""
    return agent.dependencies == Dependencies.CONSERVATIVE


def complete(agent: Context, prompt: str) -> str:
    """Ask the model, and count the tokens that it used."""
    try:
        reply = agent.model.complete(agent.system_prompt, prompt)
        if not isinstance(reply, str):
            raise ModelError(f"complete() returned a {type(reply).__name__}, not a str")
    except ModelError as error:
        logger.warning("model %s failed: %s", agent.model.name, error)
        _count(agent, error)
        raise
    _count(agent, reply)
    return reply


def _count(agent: Context, outcome: str | ModelError) -> None:
    with agent.internal.counting:
        agent.usage += usage_of(outcome)


def project(
    agent: Context, task: str, scope: Iterable[str] | None, pinned: Collection[str], **options: Any
) -> Projection:
    """The prompt for a task. The `pinned` keys are shown whatever else is left out."""
    projector = agent.projector
    # Pins matter only when beliefs are left out, and a subclass's `project` need not know of them.
    if pinned and (projector.relevant is not None or len(agent.kb) > projector.max_beliefs):
        options["pinned"] = pinned
    keys = None if scope is None else [*scope, *pinned]
    return projector.project(agent.kb, task=task, scope=keys, **options)


def learn(agent: Context, correct: bool, reason: str) -> None:
    """Tell the ledger how the model did in a check, if the agent learns from those."""
    if agent.learn_from_checks:
        agent.kb.record_outcome(source_of(agent), correct, reason=reason)
