"""Why nothing fits: a least set of hard checks that no candidate passes together."""

from __future__ import annotations

from typing import Any

from .explore import Explorer, OutOfAsks
from .limits import Limits, Stop
from .spaces import Tree
from .tally import Tally
from .walk import Judging, note_failures


def look_below_cuts(judging: Judging, tree: Tree, tally: Tally, limits: Limits) -> Stop | None:
    """Note what the candidates that the search cut away fail. Returns what stopped that, if anything."""
    judge, problem = judging.judge, judging.problem
    explorer = Explorer(tree, limits.with_asks(limits.asks - tally.asked))
    governing = {check.name for check in problem.route.governing}

    def may_be_news(node: Any) -> bool:
        """All below a node fail what it fails, which is no news if some candidate fails just part of that."""
        if not problem.prune or not tally.failures:
            return True
        explorer.spend()
        false = judge.false_prune_checks(node) & governing
        return not any(failed <= false for failed in tally.failures)

    try:
        for candidate in explorer.candidates([tree.root], may_be_news):
            explorer.spend()
            note_failures(judge, tally, candidate, ((1,), explorer.asked))  # after all that the search saw
    except OutOfAsks:
        pass
    return explorer.limits.stop


def least_conflict(checks: list[str], failures: set[frozenset[str]]) -> list[str]:
    """Checks of which every candidate fails one, none of them spare; [] if the checks are not the cause."""
    if frozenset() in failures:
        return []
    conflict = list(checks)
    for check in reversed(checks):
        rest = [name for name in conflict if name != check]
        if not any(failed.isdisjoint(rest) for failed in failures):
            conflict = rest
    return conflict
