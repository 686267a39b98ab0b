"""The agent's public face."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..changes import Propagation
from ..conflict import Conflict, Resolution
from ..contract import SYSTEM_PROMPT
from ..contract.actions import is_answer_key
from ..kernel import BeliefBase
from ..models import Model, resolve_model
from ..projector import Projector
from ..records import as_keys, typed
from ..rules import Rule
from ..source import Source
from ..tools import Tool
from ..tools.definition import by_name
from ..trust import TrustPolicy
from .context import Context, is_conservative
from .job import TASK_DOCUMENT, Job
from .modes import Awaiting, Blocking, finish
from .records import Dependencies, NarrowResult, Report, StepRecord
from .repair import repair
from .run import run
from .sidecalls import narrow
from .toolcalls import rerun_outdated

SUNK = 0.75  # of an earlier answer's confidence


class Agent(Context):
    """Works on tasks with a model, and keeps what holds in a belief base.

    The model only proposes. The runtime calls the tools, checks quotes and formulas, and records what
    each conclusion rests on: all that the model saw (`dependencies="conservative"`), or what it lists
    (`"declared"`). `documents`, `rules`, `trust` and `strict=True` are put onto the base. A document
    that the base has with another text is replaced, and the citations that no longer hold are withdrawn.

    `resolver` settles conflicts before each step, and `on_step` is called with each `StepRecord`.
    `self_consistency=k` asks for each claim without a formula k times and lowers its certainty if the
    replies differ. `learn_from_checks` records checked quotes and formulas in the trust ledger.
    `repair_attempts` limits the calls for one belief, and with `recompute_formulas` a belief that has a
    formula is repaired without the model.
    """

    def __init__(
        self,
        model: Model | str,
        beliefs: BeliefBase | None = None,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        *,
        documents: Mapping[str, str] | None = None,
        rules: Iterable[Rule | Callable[..., Any]] = (),
        trust: TrustPolicy | Mapping[str, float] | None = None,
        projector: Projector | None = None,
        dependencies: Dependencies | str = "conservative",
        resolver: Callable[[Conflict, BeliefBase], Resolution | None] | None = None,
        max_steps: int = 12,
        repair_attempts: int = 2,
        self_consistency: int = 1,
        learn_from_checks: bool = True,
        instructions: str = "",
        system_prompt: str = SYSTEM_PROMPT,
        recompute_formulas: bool = False,
        on_step: Callable[[StepRecord], object] | None = None,
        strict: bool = False,
    ) -> None:
        if dependencies not in list(Dependencies):
            raise ValueError(f"unknown dependencies {dependencies!r}; choose from {', '.join(Dependencies)}")
        super().__init__(
            kb=BeliefBase() if beliefs is None else typed(beliefs, BeliefBase, "beliefs"),
            model=resolve_model(model),
            tools=by_name(tools),
            projector=Projector() if projector is None else projector,
            dependencies=Dependencies(dependencies),
            resolver=resolver,
            max_steps=_at_least(1, max_steps, "max_steps"),
            repair_attempts=_at_least(0, repair_attempts, "repair_attempts"),
            self_consistency=_at_least(1, self_consistency, "self_consistency"),
            learn_from_checks=learn_from_checks,
            instructions=instructions,
            system_prompt=system_prompt,
            recompute_formulas=recompute_formulas,
            on_step=on_step,
        )
        policy = TrustPolicy.from_mapping(trust) if isinstance(trust, Mapping) else trust
        for given in self.tools.values():  # an unknown level fails here, not after the tool has run
            (policy or self.kb.trust).tool_confidence(given.trust)
        if strict:
            self.kb.strict = True
        if policy is not None:
            self.kb.trust = policy
        for rule in rules:
            self.kb.register_rule(rule)
        for name, text in (documents or {}).items():
            if self.kb.documents.get(name, text) == text:
                self.kb.add_document(name, text)
            else:
                self.kb.replace_document(name, text)
        self._has_warned = False

    @property
    def beliefs(self) -> BeliefBase:
        """The belief base: another name for `kb`."""
        return self.kb

    def run(
        self,
        task: str,
        *,
        max_steps: int | None = None,
        instructions: str = "",
        scope: Iterable[str] | None = None,
        user: str | None = None,
    ) -> Report:
        """Work on a task until it is answered, the steps run out, or the model fails (`report.error`).

        With `scope`, the model sees only those keys and what this run adds. With `user`, the task is that
        person's own words: the model may record a fact from it as their word, with its quote.
        """
        job = self._job(task, max_steps, instructions, scope, user)
        return self._watched(finish(run(self, Blocking(), job)))

    async def arun(
        self,
        task: str,
        *,
        max_steps: int | None = None,
        instructions: str = "",
        scope: Iterable[str] | None = None,
        user: str | None = None,
    ) -> Report:
        """As `run`. The async tools of one response run concurrently on the caller's event loop."""
        job = self._job(task, max_steps, instructions, scope, user)
        async with Awaiting(self.kb) as mode:
            return self._watched(await run(self, mode, job))

    def repair(self, *, include_kept: bool = False, investigate: bool = False) -> Propagation:
        """Derive again all that lost its support. What the model cannot derive stays pending.

        With `investigate`, what does not follow from its old inputs is worked out again with the tools and
        documents, for the same task and under the same key. Tools marked `once` are not offered.
        """
        return finish(repair(self, Blocking(), include_kept, investigate))

    async def arepair(self, *, include_kept: bool = False, investigate: bool = False) -> Propagation:
        """As `repair`, in a worker thread."""
        async with Awaiting(self.kb) as mode:
            return await repair(self, mode, include_kept, investigate)

    def reverify(self, *, include_kept: bool = False, investigate: bool = False) -> Propagation:
        """Run again the tool calls whose results have expired or faded, then repair."""
        finish(rerun_outdated(self, Blocking()))
        return self.repair(include_kept=include_kept, investigate=investigate)

    async def areverify(self, *, include_kept: bool = False, investigate: bool = False) -> Propagation:
        """As `reverify`. Async tools run concurrently on the caller's event loop."""
        async with Awaiting(self.kb) as mode:
            await rerun_outdated(self, mode)
        return await self.arepair(include_kept=include_kept, investigate=investigate)

    def narrow(self, key: str) -> NarrowResult:
        """Ask for a model's conclusion without each antecedent in turn, and drop those it does not need."""
        return narrow(self, key)

    def _job(
        self,
        task: str,
        max_steps: int | None,
        instructions: str,
        scope: Iterable[str] | None,
        user: str | None,
    ) -> Job:
        steps = self.max_steps if max_steps is None else _at_least(1, max_steps, "max_steps")
        if user is not None:
            Source.human(user)  # refuses a blank name
            if TASK_DOCUMENT in self.kb.documents:
                raise ValueError(
                    f"with user=, {TASK_DOCUMENT!r} names the user's words; rename that document"
                )
        keys = None if scope is None else as_keys(scope)
        return Job(typed(task, str, "task"), self.tools, steps, instructions, keys, user)

    def _watched(self, report: Report) -> Report:
        """Warn, once, when answers grow less sure only because each rests on all before it."""
        if self._has_warned or not is_conservative(self):
            return report
        with self.kb.internal.reading() as base:
            support = self.kb.support(report.key) if report.completed else None
            earlier = base.believed(filter(is_answer_key, support.inputs)) if support else []
            best = max((confidence for _, confidence in earlier), default=0)
            now = self.kb.confidence(report.key) if earlier else 0
        if len(earlier) > 1 and now < SUNK * best:
            self._has_warned = True
            warnings.warn(
                f"this agent's confidence has sunk from {best:.2f} to {now:.2f}, because each answer rests "
                "on all that the model was shown, earlier answers included. Show it less with "
                "Agent(projector=Projector(relevant=12)) or run(scope=...)",
                stacklevel=3,
            )
        return report

    def __repr__(self) -> str:
        return f"Agent(model={self.model.name!r}, tools={list(self.tools)}, beliefs={len(self.kb)})"


def _at_least(least: int, number: int, name: str) -> int:
    if number < least:
        raise ValueError(f"{name} must be at least {least}; got {number}")
    return number
