"""From the caller's arguments to a Problem: read the space, compute the held facts, and plan the flow."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from ..acceptance import CHECKS
from ..engine.digests import given_digests
from ..engine.execute import Execution
from ..engine.intake import as_dict
from ..engine.verdict import root_causes
from ..strategist import Plan, Strategist
from ..support.wording import choices
from ..system import System
from .options import Options
from .problem import Problem, State
from .spaces import Domains, Space, Tree, read_space


def prepare(system: System, given: object, space: Any, options: Options) -> tuple[Problem, Space]:
    """The problem, and the space to walk. Raises if the arguments do not fit together."""
    strategist, model = system.strategist, system.strategist.input_model
    state = State(as_dict(given), model, validated=model is not None and isinstance(given, model))
    taken = set(getattr(given, "model_fields_set", state.facts))  # a model's defaults may be replaced
    from_facts = callable(space) and not isinstance(space, Iterable)
    names: tuple[str, ...] = () if options.into is None else (options.into,)
    if not from_facts:
        space = read_space(space)
        names = _candidate_names(strategist, space, options.into, taken)
    admitted, rejected = _without(state, () if from_facts else names).admit({})
    computed = Execution({name: value for name, value in admitted.items() if name not in names})
    digests = given_digests(computed.given)  # better to fail now than after the search
    if options.hold or from_facts:
        computed.steps(strategist.computable(computed.given).values())
    if from_facts:
        space = read_space(space(_Facts(computed)))
        names = _candidate_names(strategist, space, options.into, taken)
    base = _held(strategist, computed, names, options.hold)
    plan, loose = _plan(strategist, [*base.given, *names], options.question)
    route, tree = plan.routes[options.question], space if isinstance(space, Tree) else None
    _check_tree(strategist, tree, options)
    _check_objective(strategist, plan, names, options)
    if options.hold and route.rule and all(name in base.values for name in route.rule.inputs):
        base.step(route.rule)
        base = _held(strategist, base, names, hold=True)
    # A forced answer may be accepted, and then the objective's fact must not have been skipped.
    needs_every_step = isinstance(options.objective, str) and options.accept != CHECKS
    parts = strategist.catalog.parts
    problem = Problem(
        strategist=strategist,
        options=options,
        state=_without(state, names),
        base=base,
        rejected=rejected,
        digests={name: digests[name] for name in base.given},
        names=names,
        domain_types=space.types() if isinstance(space, Domains) and model is None else {},
        tree=tree,
        plan=plan,
        loose_checks=loose,
        prune=[part for name, part in parts.items() if name in options.prune and name in route.parts],
        early_exit=bool(system.early_exit) and not needs_every_step,
    )
    return problem, space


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


def _without(state: State, names: Collection[str]) -> State:
    return state._replace(facts={name: value for name, value in state.facts.items() if name not in names})


def _candidate_names(
    strategist: Strategist, space: Space, into: str | None, taken: set[str]
) -> tuple[str, ...]:
    """The facts that a candidate is given as."""
    if isinstance(space, Domains):
        if into is not None:
            raise ValueError("a dict of domains names its own facts, so leave out into=")
        names = tuple(space.values)
    elif isinstance(into, str):
        names = (into,)
    else:
        raise ValueError("pass into=, the name of the fact that each candidate is given as")
    for name in names:
        if name in strategist.catalog.parts:
            raise ValueError(f"the candidate's fact {name!r} is also the name of a part; rename one")
        if name in taken:
            raise ValueError(f"the candidate's fact {name!r} is already in the state; take it out")
    return names


def _held(strategist: Strategist, computed: Execution, names: tuple[str, ...], hold: bool) -> Execution:
    """`computed` without its failed steps, or anything that came from a default that a candidate replaces."""
    base = Execution({name: value for name, value in computed.given.items() if name not in names})
    steps = strategist.catalog.steps()
    for name, record in computed.records.items():
        if hold and record.error is None and all(read in base.values for read in steps[name].inputs):
            base.note(record, steps[name])
    base.coerced.update({key: value for key, value in computed.coerced.items() if key[0] in base.values})
    return base


def _plan(strategist: Strategist, given: list[str], question: str) -> tuple[Plan, tuple[str, ...]]:
    """The question's plan with every loose hard check that can be computed, and the names of those."""
    plan = strategist.plan(given, (question,))
    outside = [name for name in strategist.loose_checks() if name not in plan.routes[question].parts]
    ready = strategist.computable(given) if outside else {}
    loose = tuple(name for name in outside if name in ready)
    return strategist.plan(given, (question,), loose), loose


def _check_tree(strategist: Strategist, tree: Tree | None, options: Options) -> None:
    if options.prune and tree is None:
        raise ValueError("prune cuts below the nodes of a Tree, and this space is not one")
    if tree and tree.bound and options.objective is None:
        raise ValueError("the Tree has a bound, which is a limit on an objective; pass objective=")
    if options.strategy == "best" and not (tree and tree.bound):
        raise ValueError('strategy="best" expands the best bound first, so it needs a Tree with a bound')
    if options.strategy == "beam" and tree is None:
        raise ValueError('strategy="beam" goes down a Tree level by level, and this space is not one')
    checks = [name for name, part in strategist.catalog.parts.items() if part.kind == "check"]
    for name in options.prune:
        if name not in checks:
            raise ValueError(f"prune names {name!r}, which is not a check; {choices(name, checks)}")


def _check_objective(strategist: Strategist, plan: Plan, names: tuple[str, ...], options: Options) -> None:
    objective, question = options.objective, options.question
    if not isinstance(objective, str):
        return
    known = {*plan.flow.steps, *plan.reads(), *names}
    if objective not in known | strategist.upstream(plan.routes[question].uncomputable):
        is_part = objective in strategist.catalog.parts
        hint = "add it to the question's requires" if is_part else choices(objective, known)
        raise ValueError(f"the objective {objective!r} is not a fact in the flow of {question!r}; {hint}")
