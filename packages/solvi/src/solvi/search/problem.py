"""A search's arguments, checked, with the facts that are computed once."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..acceptance import CHECKS, Accept, read_accept
from ..declare.parts import Part
from ..engine.execute import Execution
from ..engine.intake import Rejected, admit, amend, as_dict
from ..engine.records import given_digests
from ..engine.verdict import root_causes
from ..strategist import Plan, Route, Strategist
from ..support.wording import as_names, choices
from .kept import Kept
from .spaces import Domains, Space, Tree, read_space


class SearchWarning(UserWarning):
    """A search ran, but probably not as its caller meant."""


def warn(message: str, depth: int = 0) -> None:
    """Warn at the line that called `search`, from `depth` calls below it."""
    warnings.warn(message, SearchWarning, stacklevel=3 + depth)


class _Facts(dict[str, Any]):
    """What a space function gets. Asking for a fact that is not there tells why."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution.values)
        self._records = execution.records

    def __missing__(self, name: str) -> Any:
        causes = "; ".join(root_causes([name], self._records))
        raise KeyError(
            f"the fact {name!r} could not be computed from the state; {causes or choices(name, self)}"
        )


@dataclass
class Problem:
    """All that judging and walking need, and nothing that cannot go to another process."""

    strategist: Strategist
    question: str
    objective: Callable[[Any], Any] | str | None
    maximize: bool
    keep: int
    accept: Accept
    hold: bool
    strategy: str
    audit: bool | int
    explain: bool
    early_exit: bool
    state: dict[str, Any] = field(init=False)  # as the caller passed it
    validated: bool = field(init=False)  # it is an instance of the input model
    base: Execution = field(init=False)  # the given facts and the held ones
    rejected: Rejected = field(init=False)
    digests: dict[str, str] = field(init=False)  # of the given facts
    into: str | None = field(init=False)
    names: tuple[str, ...] = field(init=False)  # the facts that a candidate is given as
    domain_types: dict[str, set[type]] = field(default_factory=dict)  # so that a domain is checked only once
    tree: Tree | None = field(init=False)
    plan: Plan = field(init=False)
    prune: list[Part] = field(init=False)  # those in the flow, in catalog order
    asks_partial: bool = field(init=False)

    @property
    def route(self) -> Route:
        """How the question gets its answer."""
        return self.plan.routes[self.question]

    @property
    def held(self) -> list[str]:
        """The facts that are computed once."""
        return [name for name, record in self.base.records.items() if record.kind != "rule"]

    def new_kept(self) -> Kept:
        """An empty set of best candidates."""
        return Kept(self.keep, None if self.objective is None else self.maximize)

    def facts(self, candidate: Any) -> dict[str, Any]:
        """The given facts that a candidate stands for."""
        return dict(zip(self.names, candidate, strict=True)) if self.into is None else {self.into: candidate}

    def admit(self, facts: dict[str, Any]) -> tuple[dict[str, Any], Rejected]:
        """The whole input for these facts of a candidate, as the input model has it."""
        model = self.strategist.input_model
        return amend(self.state, facts, model) if self.validated else admit({**self.state, **facts}, model)

    def shown(self, candidate: Any) -> Any:
        """A candidate as the caller sees it."""
        return self.facts(candidate) if self.into is None else candidate

    def prepare(self, state: Any, space: Any, into: str | None, prune: str | Iterable[str]) -> Space:
        """Check the arguments against each other, compute the held facts, and return the space to walk."""
        self._check_options()
        self.state, self.validated = as_dict(state), isinstance(state, self.strategist.input_model or ())
        lazy = callable(space) and not isinstance(space, Iterable)
        if not lazy:
            space = read_space(space)
            self._name_candidates(space, into, state)
        self._compute_once(self.names if not lazy else () if into is None else (into,), self.hold or lazy)
        if lazy:
            space = read_space(space(_Facts(self.base)))
            self._name_candidates(space, into, state)
        self._drop_unheld()
        self.tree = space if isinstance(space, Tree) else None
        self.plan = self.strategist.plan([*self.base.given, *self.names], (self.question,))
        self._check_flow(as_names(prune))
        rule = self.route.rule
        if self.hold and rule and all(name in self.base.values for name in rule.inputs):
            self.base.step(rule)
            self._drop_unheld()
        return space  # type: ignore[no-any-return]

    def _check_options(self) -> None:
        questions = self.strategist.questions
        if not isinstance(self.question, str):
            raise TypeError(f"question must be a question's name, not {type(self.question).__name__}")
        if not isinstance(self.maximize, int):
            raise TypeError(f"maximize must be True or False, not {self.maximize!r}")
        if self.question not in questions:
            raise ValueError(f"unknown question {self.question!r}; {choices(self.question, questions)}")
        if not (self.objective is None or isinstance(self.objective, str) or callable(self.objective)):
            raise TypeError(f"objective must be a function or the name of a fact, not {self.objective!r}")
        if self.strategy not in ("depth", "best"):
            raise ValueError(f'strategy must be "depth" or "best", not {self.strategy!r}')
        if not isinstance(self.audit, int) or self.audit < 0:
            raise ValueError(f"audit must be True or a number of extra asks, not {self.audit!r}")
        self.accept = read_accept(self.accept, self.strategist.answers[self.question])
        if isinstance(self.objective, str) and self.accept != CHECKS:
            self.early_exit = False  # a forced answer may be accepted, and must not skip the objective's fact

    def _name_candidates(self, space: Space, into: str | None, state: Any) -> None:
        if isinstance(space, Domains):
            if into is not None:
                raise ValueError("a dict of domains names its own facts, so leave out into=")
            self.names = tuple(space.values)
            if self.strategist.input_model is None:
                self.domain_types = {name: set(map(type, values)) for name, values in space.values.items()}
        elif not isinstance(into, str):
            raise ValueError("pass into=, the name of the fact that each candidate is given as")
        else:
            self.names = (into,)
        self.into = into
        for name in self.names:
            if name in self.strategist.catalog.parts:
                raise ValueError(f"the candidate's fact {name!r} is also the name of a part; rename one")
            if name in getattr(state, "model_fields_set", self.state):
                raise ValueError(f"the candidate's fact {name!r} is already in the state; take it out")
            self.state.pop(name, None)  # a model's default

    def _compute_once(self, names: tuple[str, ...], compute: bool) -> None:
        given, self.rejected = self.admit({})
        self.base = Execution({name: value for name, value in given.items() if name not in names})
        self.digests = given_digests(self.base.given)  # better to fail now than after the search
        if compute:
            self.base.steps(self.strategist.computable(self.base.given).values())

    def _drop_unheld(self) -> None:
        """Forget failed steps, and whatever was computed from a default that a candidate replaces."""
        old = self.base
        self.base = Execution({name: value for name, value in old.given.items() if name not in self.names})
        steps = self.strategist.catalog.steps()
        for name, record in old.records.items():
            if self.hold and record.error is None and all(n in self.base.values for n in steps[name].inputs):
                self.base.note(record, steps[name])
        self.base.coerced.update({key: v for key, v in old.coerced.items() if key[0] in self.base.values})
        self.digests = {name: self.digests[name] for name in self.base.given}

    def _check_flow(self, prune: list[str]) -> None:
        parts, route, tree = self.strategist.catalog.parts, self.route, self.tree
        if prune and tree is None:
            raise ValueError("prune cuts below the nodes of a Tree, and this space is not one")
        if tree and tree.bound and self.objective is None:
            raise ValueError("the Tree has a bound, which is a limit on an objective; pass objective=")
        if self.strategy == "best" and not (tree and tree.bound):
            raise ValueError('strategy="best" expands the best bound first, so it needs a Tree with a bound')
        checks = [name for name, part in parts.items() if part.kind == "check"]
        for name in prune:
            if name not in checks:
                raise ValueError(f"prune names {name!r}, which is not a check; {choices(name, checks)}")
        read = {name for part in self.plan.first + self.plan.rest for name in part.inputs}
        known = {*self.plan.flow.steps, *read, *self.names}
        wanted = self.strategist.upstream(route.uncomputable)
        if isinstance(self.objective, str) and self.objective not in known | wanted:
            raise ValueError(
                f"the objective {self.objective!r} is not a fact in the flow of {self.question!r}; "
                + (
                    "add it to the question's requires"
                    if self.objective in parts
                    else choices(self.objective, known)
                )
            )
        for name in self.names:
            if name not in read | wanted:
                absent = wanted - parts.keys() - self.base.given.keys()
                hint = f"; {choices(name, absent)}" if absent else ""
                warn(f"no part in the flow of {self.question!r} reads {name!r}, the candidate{hint}", 2)
        for name in prune:
            if name not in route.parts:
                warn(
                    f"the prune check {name!r} is not in the flow of {self.question!r}, so it cuts nothing", 2
                )
            elif self.accept == CHECKS and parts[name] not in route.governing:
                warn(f"the prune check {name!r} is soft, so it may cut candidates that would be accepted", 2)
        required = {name for question in self.strategist.questions.values() for name in question.requires}
        for name in checks:
            loose = parts[name].hard and not parts[name].then and name not in {*required, *route.parts}
            if loose and not self.strategist.upstream([name]) <= {*parts, *self.base.given}:
                why = self.plan.flow.skipped[name]
                warn(f"the hard check {name!r} is not applied ({why}); give it then= or require it", 2)
        self.asks_partial = bool(prune)
        self.prune = [part for name, part in parts.items() if name in prune and name in route.parts]
