"""A search that is ready to run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..declare.parts import Part
from ..engine.execute import Execution
from ..engine.intake import Rejected, admit, amend
from ..strategist import Plan, Route, Strategist
from .kept import Kept
from .options import Options
from .spaces import Tree

if TYPE_CHECKING:
    from pydantic import BaseModel


class State(NamedTuple):
    """The caller's state, and the input model that it goes through together with each candidate."""

    facts: dict[str, Any]
    model: type[BaseModel] | None
    validated: bool  # the caller passed an instance of the model

    def admit(self, more: dict[str, Any]) -> tuple[dict[str, Any], Rejected]:
        """The whole input with these further facts, and those that the model rejects."""
        if self.model is not None and self.validated:
            return amend(self.facts, more, self.model)
        return admit({**self.facts, **more}, self.model)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """All that judging and walking need, and nothing that cannot go to another process."""

    strategist: Strategist
    options: Options
    state: State
    base: Execution  # the given facts and the held ones
    rejected: Rejected  # the facts of the state that the input model refused
    digests: dict[str, str]  # of the given facts
    names: tuple[str, ...]  # the facts that a candidate is given as
    domain_types: dict[str, set[type]]  # the types in each domain, so that its values are checked only once
    tree: Tree | None
    plan: Plan
    loose_checks: tuple[str, ...]  # hard checks that `ask` would leave out of the flow, and a search applies
    prune: list[Part]  # the prune checks that are in the flow, in catalog order
    early_exit: bool

    @property
    def route(self) -> Route:
        """How the question gets its answer."""
        return self.plan.routes[self.options.question]

    @property
    def held(self) -> list[str]:
        """The facts that are computed once."""
        return [name for name, record in self.base.records.items() if record.kind != "rule"]

    def plan_for(self, execution: Execution) -> Plan:
        """The plan for one input. It differs from `plan` if the input model rejected a fact."""
        return self.strategist.plan(execution.given, (self.options.question,), self.loose_checks)

    def new_kept(self) -> Kept:
        """An empty set of best candidates."""
        return Kept(self.options.keep, None if self.options.objective is None else self.options.maximize)

    def facts(self, candidate: Any) -> dict[str, Any]:
        """The given facts that a candidate stands for."""
        into = self.options.into
        return dict(zip(self.names, candidate, strict=True)) if into is None else {into: candidate}

    def shown(self, candidate: Any) -> Any:
        """A candidate as the caller sees it."""
        return self.facts(candidate) if self.options.into is None else candidate
