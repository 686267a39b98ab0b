"""All that a search's generated code depends on, besides its plan. Searches of one shape share that code."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ...declare.parts import Part
from ..options import Options
from ..spaces import Tree
from .judge import Judge


class TreeShape(NamedTuple):
    """Which functions a Tree has, and how it is walked."""

    has_complete: bool
    has_bound: bool
    maximizes: bool
    asks_partial: bool  # `prune` is set, so partial nodes are asked too
    audited: bool
    descends: bool  # the sieve can go below a node without asking the walk


class Shape(NamedTuple):
    """The writers see only this and the plan, so no value of one search can get into the code of another."""

    question: str
    names: tuple[str, ...]  # the facts that a candidate is given as
    from_domains: bool  # a candidate is a tuple of those facts
    modelled: bool  # the input model coerces them
    domain_types: tuple[tuple[str, type], ...]  # of the domains whose values all have one type
    held: tuple[str, ...]  # the facts that are known beforehand
    prune: tuple[Part, ...]
    objective: str | bool  # a fact's name, or whether there is a function
    tree: TreeShape | None
    explain: bool
    # Without these, the Judge is called instead. An `accept` function needs a whole Response.
    writes_partial: bool
    writes_complete: bool
    harmless: frozenset[str] = frozenset()  # the checks whose forced answer is accepted
    # Once the checks have passed: the rule's answer must be read, is known to be accepted, or is unusual.
    answer: Literal["read", "accepted", "unusual"] = "unusual"


def shape_of(judge: Judge) -> Shape:
    """The shape of this Judge's search."""
    problem, options = judge.problem, judge.options
    writes_complete = options.hold and not callable(options.accept)
    forced = judge.route.forced if writes_complete else {}
    return Shape(
        question=options.question,
        names=problem.names,
        from_domains=options.into is None,
        modelled=judge.model is not None,
        domain_types=tuple(
            (name, next(iter(ts))) for name, ts in problem.domain_types.items() if len(ts) == 1
        ),
        held=tuple(problem.base.values),
        prune=tuple(problem.prune),
        objective=options.objective if isinstance(options.objective, str) else options.objective is not None,
        tree=_tree_shape(problem.tree, options) if problem.tree else None,
        explain=options.explain,
        writes_partial=options.hold,
        writes_complete=writes_complete,
        harmless=frozenset(check for check, answer in forced.items() if judge.accepts(answer, "forced")),
        answer=_answer(judge) if writes_complete else "unusual",
    )


def _tree_shape(tree: Tree, options: Options) -> TreeShape:
    return TreeShape(
        has_complete=bool(tree.complete),
        has_bound=bool(tree.bound),
        maximizes=bool(options.maximize),
        asks_partial=bool(options.prune),
        audited=bool(options.audit),
        descends=not tree.key and not options.audit and options.strategy == "depth",
    )


def _answer(judge: Judge) -> Literal["read", "accepted", "unusual"]:
    base, route, rule = judge.problem.base, judge.route, judge.route.rule
    if rule is None or route.uncomputable:
        return "unusual"
    for name, record in base.records.items():
        if record.confidence < judge.least_confidence and (name in route.behind_rule or name == rule.name):
            return "unusual"
    return (
        "accepted"
        if rule.name in base.values and judge.refusal_of(base.values[rule.name]) is None
        else "read"
    )
