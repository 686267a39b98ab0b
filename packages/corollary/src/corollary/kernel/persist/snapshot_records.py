"""Reading a snapshot's records quickly.

Most records differ from an earlier one of the same source in only a few fields. Those few are checked here,
and the rest is shared with the earlier record. Any other record goes to its class's `from_dict`, which also
words the error for a damaged one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

from ...belief import Belief, is_key, new_belief
from ...changes import Event, new_event
from ...files import Convert
from ...justification import Justification, new_justification
from ...records import parse_time

_BELIEF_OWN = itemgetter("key", "revision", "claim", "value", "created_at")
_BELIEF_SHARED = itemgetter("source", "confidence", "metadata")
_RECORD_OWN = itemgetter("id", "conclusion", "antecedents", "inputs", "created_at")
_RECORD_SHARED = itemgetter(
    "source", "confidence", "kind", "unless", "rule", "formula", "valid_until", "half_life", "note"
)
_UNKNOWN = (KeyError, TypeError)  # a field is lacking or odd, or the source is new


class Times(dict[str, datetime]):
    """Times by their text, so that the records of one call share one object, as they did when saved."""

    def __missing__(self, text: str) -> datetime:
        moment = self[text] = parse_time(text)
        return moment


def events(entries: Iterable[Any], times: Times) -> Iterator[Event]:
    """The entries of a history."""
    for entry in entries:
        action, ref, detail = entry["action"], entry["ref"], entry.get("detail", "")
        if not type(action) is type(ref) is type(detail) is str:
            raise TypeError("the action, ref and detail of an event must be strings")
        yield new_event(times[entry["at"]], action, ref, detail)


def beliefs(entries: Iterable[Any], read: Convert, times: Times) -> Iterator[Belief]:
    """What `Belief.from_dict` gives for the belief of each entry."""
    earlier: dict[str, tuple[Any, Belief]] = {}
    for entry in entries:
        data = entry["belief"]
        try:
            key, revision, claim, value, at = _BELIEF_OWN(data)
            shared = _BELIEF_SHARED(data)
            known, like = earlier[shared[0]["name"]]
        except _UNKNOWN:
            pass
        else:
            typed = type(key) is type(claim) is str and type(revision) is int and type(shared[1]) is float
            if typed and shared == known and is_key(key):
                yield new_belief(key, read(value), like.source, revision, claim, shared[1], times[at], None)
                continue
        belief = Belief.from_dict(data, read)
        if data.get("metadata") == {} and not belief.source.detail:
            earlier[belief.source.name] = (data["source"], belief.confidence, {}), belief
        yield belief


def justifications(entries: Iterable[Any], read: Convert, times: Times) -> Iterator[Justification]:
    """What `Justification.from_dict` gives for each entry."""
    earlier: dict[str, tuple[Any, Justification]] = {}
    for data in entries:
        shared = None
        try:
            id, ref, antecedents, inputs, at = _RECORD_OWN(data)
            shared = _RECORD_SHARED(data)
            known, like = earlier[shared[0]["name"]]
            "".join(antecedents + inputs)  # refuses any item that is not text
        except _UNKNOWN:
            pass
        else:
            typed = type(id) is type(ref) is str and type(inputs) is list and type(shared[1]) is float
            if typed and shared == known and "reads" not in data:
                yield new_justification(
                    id, ref, like.kind, tuple(antecedents), like.unless, tuple(inputs), like.source,
                    like.rule, like.formula, shared[1], like.valid_until, None, like.note, times[at], None,
                )  # fmt: skip
                continue
        record = Justification.from_dict(data, read)
        if shared and not (record.source.detail or record.half_life):
            earlier[record.source.name] = shared, record
        yield record
