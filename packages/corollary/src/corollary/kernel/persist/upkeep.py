"""Making a base's log shorter, and mending a salvaged one."""

from __future__ import annotations

from typing import NamedTuple

from tracecore import Log, LogError
from tracecore import Transaction as LogTransaction

from ..tms.cells import ERASED
from .calls import CHANGE, CHECKPOINT, DECISIONS, origin_of, with_calls
from .loading import whole_outline
from .outline import KEPT_OUTCOMES
from .start import read_start, start_entries


class Shortened(NamedTuple):
    """How many old `revisions` a base has let go of, and how many `entries` left its log."""

    revisions: int
    entries: int


def shorten(log: Log, cut: int, target: Log | None, outcomes: int) -> Shortened:
    """Move the entries before position `cut` to `target` or, without one, drop them.

    A start takes their place in the same write. It keeps at least this many `outcomes` of each source.
    """
    forgotten = 0

    def add_start(transaction: LogTransaction) -> None:
        nonlocal forgotten
        origin = origin_of(log)
        decisions = (entry for kind in DECISIONS for entry in log.entries(0, cut, kind=kind))
        if target is None and (decision := next((e for e in decisions if e.body is not None), None)):
            raise LogError(
                f"{log.location} also holds solvi's record {decision.id}, which compacting would lose; "
                "archive the base instead"
            )
        old, (outline, _) = read_start(log, origin), whole_outline(log, origin, cut)
        outline.prune(*_reached_later(log, cut))
        for rows in outline.outcomes.values():
            del rows[: -max(outcomes, KEPT_OUTCOMES)]
        forgotten = outline.past.revisions
        last = next(log.entries(0, cut, kind=CHANGE, reverse=True), None)
        time = last.time if last else old.data["time"] if old else 0.0
        # These are of no more use, and would keep what is to be forgotten.
        transaction.erase((entry.seq for entry in log.entries(cut, kind=CHECKPOINT)), "outdated", time=time)
        for kind, body in start_entries(log, old, outline, cut, time):
            transaction.append(kind, body)

    moved = log.archive(cut, target, also=add_start)
    return Shortened(forgotten, moved.moved)


def _reached_later(log: Log, cut: int) -> tuple[set[str], set[str]]:
    """The refs that the calls from `cut` on restore, and those from which they take a justification."""
    restored, thinned = set(), set[str]()
    for _, call in with_calls(log, log.entries(cut)):
        for shape in call.shapes if call else ():
            if shape["do"] == "restore":
                restored.add(shape["ref"])
            elif shape["do"] == "withdraw":
                thinned.update(ref for ref, link_id, _ in shape["items"] if link_id)
    return restored, thinned


def emptied_refs(log: Log) -> list[str]:
    """The revisions whose content was erased although the log has lost the call that erased them."""
    outline = whole_outline(log, origin_of(log))[0]
    rows = outline.made.items()
    return [ref for ref, row in rows if "belief" not in row.private and outline.retracted.get(ref) != ERASED]
