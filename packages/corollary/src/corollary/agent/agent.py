"""The agent's public face."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..changes import Propagation
from ..conflict import Conflict, Resolution
from ..contract import SYSTEM_PROMPT
from ..kernel import BeliefBase
from ..models import Model, resolve_model
from ..projector import Projector
from ..records import as_keys, typed
from ..rules import Rule
from ..tools import Tool, tool
from ..trust import TrustPolicy
from .context import Context
from .modes import Awaiting, Blocking, Mode, finish
from .records import Dependencies, NarrowResult, Report, StepRecord
from .repair import repair
from .run import run
from .sidecalls import narrow
from .toolcalls import rerun_outdated


class Agent(Context):
    """Works on tasks with a model, and keeps what holds in a belief base.

    The model only proposes. The runtime calls the tools, checks quotes and formulas, and records what
    each conclusion rests on: all that the model saw (`dependencies="conservative"`), or what it lists
    (`"declared"`). `documents`, `rules`, `trust` and `strict=True` are put onto the base.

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
            tools=_by_name(tools),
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
            self.kb.add_document(name, text)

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
    ) -> Report:
        """Work on a task until it is answered, the steps run out, or the model fails (`report.error`).

        With `scope`, the model sees only those keys and what this run adds.
        """
        return finish(self._run(Blocking(), task, max_steps, instructions, scope))

    async def arun(
        self,
        task: str,
        *,
        max_steps: int | None = None,
        instructions: str = "",
        scope: Iterable[str] | None = None,
    ) -> Report:
        """As `run`. The async tools of one response run concurrently on the caller's event loop."""
        async with Awaiting(self.kb) as mode:
            return await self._run(mode, task, max_steps, instructions, scope)

    def repair(self, *, include_kept: bool = False) -> Propagation:
        """Derive again all that lost its support. What the model cannot derive stays pending."""
        return finish(repair(self, Blocking(), include_kept))

    async def arepair(self, *, include_kept: bool = False) -> Propagation:
        """As `repair`, in a worker thread."""
        return await repair(self, Awaiting(self.kb), include_kept)

    def reverify(self, *, include_kept: bool = False) -> Propagation:
        """Run again the tool calls whose results have expired or faded, then repair."""
        finish(rerun_outdated(self, Blocking()))
        return self.repair(include_kept=include_kept)

    async def areverify(self, *, include_kept: bool = False) -> Propagation:
        """As `reverify`. Async tools run concurrently on the caller's event loop."""
        async with Awaiting(self.kb) as mode:
            await rerun_outdated(self, mode)
        return await self.arepair(include_kept=include_kept)

    def narrow(self, key: str) -> NarrowResult:
        """Ask for a model's conclusion without each antecedent in turn, and drop those it does not need."""
        return narrow(self, key)

    async def _run(
        self, mode: Mode, task: str, max_steps: int | None, instructions: str, scope: Iterable[str] | None
    ) -> Report:
        steps = self.max_steps if max_steps is None else _at_least(1, max_steps, "max_steps")
        return await run(
            self,
            mode,
            typed(task, str, "task"),
            steps,
            instructions,
            None if scope is None else as_keys(scope),
        )

    def __repr__(self) -> str:
        return f"Agent(model={self.model.name!r}, tools={list(self.tools)}, beliefs={len(self.kb)})"


def _at_least(least: int, number: int, name: str) -> int:
    if number < least:
        raise ValueError(f"{name} must be at least {least}; got {number}")
    return number


def _by_name(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for given in tools:
        made = given if isinstance(given, Tool) else tool(given)
        if named.setdefault(made.name, made) != made:
            raise ValueError(f"two tools are named {made.name!r}; rename one with tool(fn, name=...)")
    return named
