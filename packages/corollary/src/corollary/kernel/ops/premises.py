"""Asserting: whether a premise makes a new revision, supports one, renews one or revives one."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import Any

from ...belief import Belief, new_belief, values_equal
from ...errors import CitationError
from ...justification import Justification, JustificationKind
from ...records import check_duration, check_fraction, typed
from ...source import Source
from ...values import detach
from ..events import Believe, Expire
from ..state import State
from ..tms.cells import Key, Link, Node, record_of
from ..tms.step import Step, saying
from .outcomes import accountable, learn

PREMISE = JustificationKind.PREMISE


def assert_premise(
    state: State,
    now: datetime,
    name: str,
    value: Any,
    source: Source,
    claim: str,
    confidence: float | None,
    valid_until: datetime | None,
    half_life: timedelta | None,
    supersede: bool,
    metadata: Mapping[str, Any] | None,
) -> Belief:
    """Record that `source` says `name` has `value`."""
    if source.kind == "rule":
        raise ValueError(f"a premise cannot come from {source}; use derive to apply a rule")
    prior = state.trust.confidence_for(source) if confidence is None else check_fraction(confidence)
    if half_life is not None:
        check_duration(half_life, "half_life")

    key, node = state.graph.keys.get(name), None
    rivals: tuple[str, ...] = ()
    if key is not None:
        _expire_key(state, now, key)
        node = key.holding(value) or _revivable(key, value)
        if supersede:
            rivals = tuple(n.ref for n in key.believed() if not values_equal(n.belief.value, value))
    if valid_until or half_life or source.detail or type(source) is not Source:
        step = Step(PREMISE, source, prior, None, None, "", (), None, valid_until, half_life)
    else:
        step = saying(source.id, prior)
    if node is None:
        revision, extras = key.next_revision() if key else 1, detach(dict(metadata)) if metadata else None
        belief = new_belief(name, detach(value), source, revision, claim, prior, now, extras)
        if rivals or not state.add_revision("assert", belief, step, ()):
            record = record_of(step, state.graph.issued + 1, belief.ref, (), (), now)
            state.apply(Believe("assert", record, belief, None, rivals))
        return belief

    record = record_of(step, state.graph.issued + 1, node.ref, (), (), now)
    earlier = next((link.record.id for link in node.links if _same_voice(link, source)), None)
    confirmed = [] if earlier else _confirmed_by(node, record)
    state.apply(Believe("renew" if earlier or not node.live else "support", record, None, earlier, rivals))
    if confirmed:
        learn(state, now, node, [*confirmed, source.id], True, "independently confirmed")
    return node.belief


def deadline(now: datetime, valid_until: datetime | None, ttl: timedelta | None) -> datetime | None:
    """When evidence given now stops being valid."""
    if valid_until is not None:
        if (typed(valid_until, datetime, "valid_until").tzinfo is None) != (now.tzinfo is None):
            raise ValueError(
                f"valid_until is {'naive' if now.tzinfo else 'timezone-aware'} and the base's clock is not; "
                "give both a timezone, or neither"
            )
        return valid_until
    if ttl is None:
        return None
    typed(ttl, timedelta, "ttl")
    try:
        # By way of UTC, since adding to a local time skips or repeats an hour when the clocks change.
        return (now.astimezone(timezone.utc) + ttl).astimezone(now.tzinfo) if now.tzinfo else now + ttl
    except OverflowError:
        raise ValueError(f"a ttl of {ttl} ends outside the calendar; leave it out for no expiry") from None


def document_text(state: State, name: str) -> str:
    """The text of a registered document."""
    if name not in state.documents:
        raise CitationError(f"unknown document {name!r}; register it with add_document")
    return state.documents[name]


def _expire_key(state: State, now: datetime, key: Key) -> None:
    if state.expiries:
        links = (link for node in key.believed() for link in node.valid)
        if due := [(link.node.ref, link.record.id) for link in links if link.record.expired(now)]:
            state.apply(Expire(due))


def _revivable(key: Key, value: Any) -> Node | None:
    latest = key.revisions[-1]
    if latest.retracted is None and values_equal(latest.belief.value, value):
        return latest if any(link.off for link in latest.links) else None
    return None


def _same_voice(link: Link, source: Source) -> bool:
    """Whether a link is this source's own premise. Another call, quote or origin is other evidence."""
    theirs = link.step.source
    return (
        link.step.kind == "premise" and theirs.id == source.id and values_equal(theirs.detail, source.detail)
    )


def _confirmed_by(node: Node, newcomer: Justification) -> list[str]:
    """The sources of a node's live premises, if the newcomer is independent of them all."""
    live = [link for link in node.links if link.step.kind == "premise" and not link.off]
    origin = newcomer.source.origin
    if newcomer.expired(newcomer.created_at) or any(link.step.source.origin == origin for link in live):
        return []
    return accountable(live)
