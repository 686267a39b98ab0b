"""The words in which a base says what happened: reasons, history entries and explanations."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache

from tracecore.support import printable

from ..belief import Belief, format_value
from ..changes import Event, new_event
from ..reads import some_of
from .tms.cells import Gate, Link, Node

OUTDATED = "outdated by a key that its rule had not seen"

# Very many revisions have the same few reasons, and can share the text.
_derived_via = lru_cache(256)("derived via rule:{}".format)
_asserted_by = lru_cache(256)("asserted by {}".format)
_restored_via = lru_cache(256)("support restored via rule:{}".format)


def why_out(node: Node) -> str:
    """Why a node is `OUT`: it was retracted, or else what its latest justification lacks."""
    if node.retracted is not None:
        return f"retracted: {node.retracted}" if node.retracted else "retracted"
    link = node.links[-1]
    if link.off and not link.step.reads:
        return "expired"
    if link.off and all(ant.live for ant in link.ants):
        return OUTDATED
    if link.needs is not link.ants and (defeat := defeated(link)):
        return defeat if all(ant.live for ant in link.ants) else f"{_lost_support(link)}; {defeat}"
    return _lost_support(link)


def outdated_by(keys: list[str]) -> str:
    """The reason of a conclusion whose rule would now see these keys too."""
    return f"outdated by: {some_of(keys)}" if keys else OUTDATED


def _lost_support(link: Link) -> str:
    lost: dict[str, None] = {}
    for ant in link.ants:
        if not ant.live:
            lost[ant.name] = None
    return "lost support: " + ", ".join(lost)


def defeated(link: Link) -> str:
    """Names the `unless` keys of a link that are believed; empty if none is."""
    names = dict.fromkeys(cell.name for cell in link.needs if isinstance(cell, Gate) and not cell.live)
    return f"defeated by: {', '.join(names)}" if names else ""


def give_reasons(changed: Iterable[Node], support_of: Callable[[Node], Link]) -> None:
    """Note on each node of a cascade why it came back or went out.

    The commonest cases of `why_out` are spelled out for speed, and neighbours that have the same step or
    lost the same antecedent share one text.
    """
    step = lost = None
    back = gone = ""
    for node in changed:
        if node.live:
            link = node.valid[0] if len(node.valid) == 1 else support_of(node)
            if link.step is not step:
                step = link.step
                back = _restored_via(step.rule) if step.rule else f"support restored via {step.source}"
            node.reason = back
            continue
        link = node.links[-1]
        ants = link.ants
        if link.off or link.needs is not ants or node.retracted is not None:
            node.reason = why_out(node)
        elif link.missing == len(ants):
            if not link.lost:
                if len(ants) == 2 and ants[0].name != ants[1].name:
                    link.lost = f"lost support: {ants[0].name}, {ants[1].name}"
                else:
                    link.lost = f"lost support: {ants[0].name}" if len(ants) == 1 else _lost_support(link)
            node.reason = link.lost
        elif link.missing == 1 and not link.parked_at:
            if lost not in ants:
                lost = next(ant for ant in ants if not ant.live)
                gone = f"lost support: {lost.name}"
            node.reason = gone
        else:
            node.reason = _lost_support(link)


def why_in(link: Link) -> str:
    """Why a node came in when this link arrived."""
    step = link.step
    if link.action == "rederive":
        is_new = link is link.node.links[0]
        return f"re-derived: {format_value(link.node.belief.value)}" if is_new else "re-derived, unchanged"
    if step.rule:
        return _derived_via(step.rule)
    if step.kind == "model":
        return f"derived by {step.source}"
    if link.action != "renew" and not step.source.detail:
        return _asserted_by(step.source.id)
    return f"{'renewed' if link.action == 'renew' else 'asserted'} by {step.source}"


def history_event(entry: Event | Link) -> Event:
    """An entry of the history. A link stands for its own arrival, and is put in words only when read."""
    if isinstance(entry, Event):
        return entry
    return new_event(entry.made, entry.action, entry.node.ref, arrival_detail(entry))


def arrival_detail(link: Link) -> str:
    """What the history says of the arrival of a link."""
    step, action = link.step, link.action
    if step.kind == "premise" and action != "assert":
        return f"by {step.source}"
    value = format_value(link.node.belief.value)
    if action == "rederive":
        return f"= {value}"
    if step.kind == "premise":
        return f"= {value} by {step.source}"
    return f"= {value} {why_in(link)}"


def explain(
    node: Node,
    confidence: float,
    support: Link | None,
    why: str | None,
    users: Iterable[Belief],
    now: datetime,
) -> str:
    """A few lines on one revision."""
    lines = [f"{node.belief}  [{'IN' if node.live else 'OUT'}, confidence {confidence:.2f}]"]
    if node.belief.claim:
        lines.append(f"  claim:      {node.belief.claim}")
    if why:
        lines.append(f"  why OUT:    {why}")
    lines += (f"  {'*' if link is support else ' '} {_describe(link, now)}" for link in node.links)
    if refs := ", ".join(user.ref for user in users):
        lines.append(f"  used by:    {refs}")
    return "\n".join(map(printable, lines))


def _describe(link: Link, now: datetime) -> str:
    record = link.record
    parts = [f"{record.id:<6} {record.kind:<8} {record.describe()}"]
    if record.antecedents:
        parts.append(f"from {', '.join(record.antecedents)}")
    if record.unless:
        parts.append(f"unless {', '.join(record.unless)}")
    if record.reads and str(record.reads):
        parts.append(str(record.reads))
    if record.formula:
        parts.append(f"formula {record.formula}")
    if record.valid_until:
        parts.append(
            f"{'expired' if record.expired(now) else 'valid until'} {record.valid_until.isoformat()}"
        )
    if record.half_life:
        parts.append(f"half-life {record.half_life}, freshness {record.freshness(now):.2f}")
    return "; ".join(parts)
