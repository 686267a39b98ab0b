"""Why nothing fits: a least set of hard checks that no candidate passes together."""

from __future__ import annotations

from typing import Any

from ...support.wording import show
from ..evaluate.judge import Judge
from ..evaluate.sieve import Judging
from ..limits import Limits, Stop
from ..outcomes import Refusal
from ..spaces import Tree
from ..tally import KEY, Broken, Tally
from .audit import broken_check
from .explore import Explorer, NoEnd, OutOfAsks
from .finds import note_failures


def look_below_cuts(
    judging: Judging, tree: Tree, tally: Tally, limits: Limits
) -> tuple[Stop | None, set[str]]:
    """Note which checks are failed by the candidates that the search cut away.

    Returns what stopped that, if anything, and the prune checks that were trusted to stay false.
    """
    judge, problem = judging.judge, judging.problem
    explorer = Explorer(tree, limits.with_asks(limits.asks - tally.asked), 0, limits.idle)
    governing = {check.name for check in problem.route.governing}
    trusted: set[str] = set()

    def may_be_news(node: Any) -> bool:
        """All below a node fail what it fails, which is no news if some candidate fails just part of that."""
        if not problem.prune or not tally.failures:
            return True
        explorer.spend()
        false = judge.false_prune_checks(node) & governing
        known = [failed for failed in tally.failures if failed <= false]
        trusted.update(*known)
        return not known

    try:
        for candidate, ancestors in explorer.candidates([tree.root], may_be_news):
            explorer.spend()
            after_all = ((1,), explorer.asked)
            if type(note_failures(judge, tally, candidate, after_all)) is not Refusal:
                tally.failures.add(frozenset())
                tally.broken.update((b.promise, b) for b in _blame(judge, tree, candidate, ancestors))
                break
    except OutOfAsks:
        pass
    except NoEnd:
        return Stop.ENDLESS, trusted
    return explorer.limits.stop, trusted


def _blame(judge: Judge, tree: Tree, candidate: Any, ancestors: list[Any]) -> list[Broken]:
    """The promises that hid an accepted candidate from the search."""
    still_false = judge.false_prune_checks(candidate)
    for node in ancestors:
        if false := judge.false_prune_checks(node):
            return [broken_check(check, node, candidate) for check in sorted(false - still_false)]
    return [Broken(KEY, tree.root, candidate, f"equal keys cut away {show(candidate)}, which is accepted")]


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
