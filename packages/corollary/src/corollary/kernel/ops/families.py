"""`for_each`: declaring a family of conclusions, and telling which of them are to be computed."""

from __future__ import annotations

import inspect
from datetime import datetime

from ...belief import is_key
from ...errors import InvalidKeyError, RuleError
from ...rules import Rule
from ..events import Declare, Withdraw
from ..state import State
from ..tms.cells import Node
from ..tms.watches import Family

DROPPED = "its for_each was dropped"


def declare(state: State, pattern: str, target: str, rule: Rule) -> Family:
    """Start a family, unless the base has this very one already."""
    family = Family.of(pattern, target, rule.name)
    members, conclusions = family.pattern, family.target
    for parsed in (members, conclusions):
        if not is_key(parsed.fill(parsed.names)):
            raise InvalidKeyError(f"invalid pattern {parsed.text!r}: keys have no whitespace or '@'")
    if members.parts(conclusions.fill("\0" * len(members.names))):
        raise ValueError(
            f"every key of {target!r} also matches {pattern!r}, so the conclusions would not end"
        )
    try:
        inspect.signature(rule.fn).bind(None, *members.names)
    except TypeError:
        wanted = ", ".join(members.names)
        raise RuleError(f"rule {rule.name!r} must take the arguments (base, {wanted})") from None
    except ValueError:
        pass  # it has no signature to check
    known = state.watches.families.get(target)
    if known is None:
        state.apply(Declare(target, pattern, rule.name))
    elif known.to_list() != family.to_list():
        raise ValueError(
            f"{target!r} is already kept for each {known.pattern.text!r} by rule {known.rule!r}; "
            "end that with drop_for_each first"
        )
    return state.watches.families[target]


def drop(state: State, now: datetime, target: str) -> list[Node]:
    """End a family and retract its conclusions. Returns what went `OUT`."""
    watches = state.watches
    if (family := watches.families.get(target)) is None:
        known = ", ".join(watches.families) or "none"
        raise ValueError(f"no for_each has the target {target!r}; there are: {known}")
    keys = filter(None, (state.graph.keys.get(family.target_of(m)) for m in watches.keys_of(family.pattern)))
    nodes = dict.fromkeys(node for key in keys for node in (*key.believed(), key.revisions[-1]))
    items: list[tuple[str, str | None, str]] = [
        (node.ref, None, DROPPED) for node in nodes if node.retracted is None and _is_of(node, family)
    ]
    state.apply(Declare(target, None, None))
    return [node for node in state.apply(Withdraw(now, items)) if not node.live] if items else []


def member_to_compute(state: State, name: str) -> tuple[Family, str] | None:
    """The believed member whose conclusion has this key, unless someone has retracted that conclusion.

    A retraction holds for as long as the member keeps its revision.
    """
    key = state.graph.keys.get(name)
    latest = key.revisions[-1] if key else None
    for family, member in state.watches.members_for(name):
        if state.watches.believed(member) and not (latest and _is_refused(latest, family)):
            return family, member
    return None


def lost_its_member(state: State, node: Node) -> bool:
    """Whether a revision is a family's, given that there is no member to compute it for."""
    return any(_is_of(node, family) for family, _ in state.watches.members_for(node.name))


def argument_order(family: Family, rule: Rule) -> list[int]:
    """Which placeholder goes to each of a rule's parameters: by name if they have the same, else in order."""
    names = family.pattern.names
    try:
        taken = list(inspect.signature(rule.fn).parameters)[1 : len(names) + 1]
    except ValueError:
        taken = []
    return [names.index(name) for name in (taken if set(taken) == set(names) else names)]


def _is_of(node: Node, family: Family) -> bool:
    step = node.links[-1].step
    return step.rule == family.rule and step.reads is not None


def _is_refused(node: Node, family: Family) -> bool:
    if node.retracted in (None, DROPPED) or not _is_of(node, family):
        return False
    ants = node.links[-1].ants  # the member comes first
    return bool(ants) and ants[0].live and not any(ant.erased for ant in ants)
