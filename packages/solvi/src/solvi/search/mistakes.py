"""Warnings about a search that runs, but probably not as its caller meant."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random
from time import monotonic

from ..acceptance import CHECKS
from ..support.wording import choices, show
from .problem import Problem
from .spaces import Tree, lasting, peek, snapshot
from .tally import Tally

# The look for a deeper leaf calls `children` this often at most, for this long, and reads this many of each.
PROBE_CALLS, PROBE_SECONDS, PROBE_CHILDREN = 64, 0.1, 32


class SearchWarning(UserWarning):
    """A search ran, but probably not as its caller meant."""


def warn(messages: Iterable[str]) -> None:
    """Give each message as a warning at the line that called `search`."""
    for message in messages:
        warnings.warn(message, SearchWarning, stacklevel=3)


def in_the_setup(problem: Problem) -> Iterator[str]:
    """What is suspect before any candidate is judged."""
    strategist, route, question = problem.strategist, problem.route, problem.options.question
    parts, wanted = strategist.catalog.parts, strategist.upstream(route.uncomputable)
    for name in problem.names:
        if name not in problem.plan.reads() | wanted:
            absent = wanted - parts.keys() - problem.base.given.keys()
            hint = f"; {choices(name, absent)}" if absent else ""
            yield f"no part in the flow of {question!r} reads {name!r}, the candidate{hint}"
    if question not in strategist.catalog.rules:
        yield (
            f"the question {question!r} has no rule, so it abstains on every candidate that passes the "
            f"checks; add @catalog.rule({question!r}) on a function that returns its answer"
        )
    for name in problem.options.prune:
        if name not in route.parts:
            yield f"the prune check {name!r} is not in the flow of {question!r}, so it cuts nothing"
        elif problem.options.accept == CHECKS and parts[name] not in route.governing:
            yield f"the prune check {name!r} is soft, so it may cut candidates that would be accepted"
    for name in strategist.loose_checks():
        if name not in route.parts:
            why = problem.plan.flow.skipped[name]
            yield f"the hard check {name!r} is not applied ({why}); give it those facts, or name it in then="


def in_the_walk(problem: Problem, tally: Tally) -> Iterator[str]:
    """What is suspect once the space has been walked."""
    if tally.unpruned:
        nodes = f"{tally.unpruned} partial node{'s' * (tally.unpruned != 1)}"
        yield (
            f"a prune check could not be evaluated on {nodes}, and cut nothing there, first: "
            f"{tally.unpruned_cause}; have it return True where it is too early to tell"
        )
    tree, best = problem.tree, max(tally.kept.entries, default=None)
    if tree is None or tree.complete is not None or best is None or best.depth is None:
        return
    # Without an objective the walk ends at the first leaves, so it may never have met a deeper one.
    if best.depth < tally.deepest or (problem.options.objective is None and _goes_deeper(tree, best.depth)):
        yield (
            f"the best candidate, {show(best.candidate)}, may be a dead end: it is a leaf at depth "
            f"{best.depth}, and the tree goes deeper elsewhere. Every leaf counts as a candidate unless "
            "the Tree has complete=, a function that says which nodes are finished"
        )


def _goes_deeper(tree: Tree, depth: int) -> bool:
    """Does one of a few random ways down from the root get below this depth?"""
    rng, deadline = Random(0), monotonic() + PROBE_SECONDS
    node, reached = snapshot(tree.root), 0
    with suppress(Exception):  # the search itself would not have visited these nodes
        for _ in range(min(PROBE_CALLS, 8 * (depth + 1)) if 0 < depth < PROBE_CALLS else 0):
            children = list(islice(lasting(peek(tree.children(node)) or ()), PROBE_CHILDREN))
            node, reached = (rng.choice(children), reached + 1) if children else (snapshot(tree.root), 0)
            if reached > depth or monotonic() > deadline:
                break
    return reached > depth
