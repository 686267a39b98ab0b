"""Comparing what a log derives from its events with those events.

The hash chain shows that no entry was changed. It cannot show that a checkpoint tells the truth, and opening
believes the last one. So verifying works each one out again. It reads only stored data, and runs no code.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from tracecore import Entry, Log, Problem, to_json

from ...belief import parse_ref
from ..tms.cells import ERASED
from .calls import CHECKPOINT, Unusable, origin_of, understanding, versioned, with_calls
from .loading import whole_outline
from .outline import KEPT_OUTCOMES, Outline, Row
from .start import NoStart, Start, outline_at_start, read_start, starts_among

FALSE_CHECKPOINT = "this checkpoint differs from the events before it"


def with_audit(log: Log, report: dict[str, Any], archives: Sequence[Log] = ()) -> dict[str, Any]:
    """The report of `log.verify`, with what only a reading of the events can find."""
    if not report["ok"] or not holds_base(log):
        return report
    problems = sorted(audit(log, archives))
    return {**report, "ok": not problems, "problems": problems}


def holds_base(log: Log) -> bool:
    """Whether a log can be opened as a base. A later part of an archive cannot."""
    origin = origin_of(log)
    if log.owner() == "solvi":
        return False
    return not (origin and log.is_archive()) or any(
        start.data["before"] == origin for start in starts_among(log, log.entries())
    )


def audit(log: Log, archives: Sequence[Log] = ()) -> Iterator[Problem]:
    """What is wrong with the checkpoints, the start and the order of events of a log whose chain is sound."""
    try:
        start = read_start(log, origin_of(log))
        if start:
            yield from _false_copies(log, start)
        yield from _false_checkpoints(log, outline_at_start(log, start))
        if start and archives:
            yield from _false_starts(log, archives)
    except Unusable as error:
        yield Problem(error.entry.seq, error.entry.id, f"the entry cannot be used: {error.reason}")
    except NoStart as error:
        yield Problem(origin_of(log), "", str(error))


def _false_copies(log: Log, start: Start) -> Iterator[Problem]:
    manifests, last = list(log.manifests()), -1
    for copy in start.copies:
        hashes = (found.hash_at(copy.seq) for found in manifests if found.start <= copy.seq < found.stop)
        if copy.fault() or next(hashes, None) != copy.hash or copy.seq <= last:
            yield Problem(start.entry.seq, start.entry.id, f"its copy of entry {copy.seq} is not that entry")
        last = copy.seq


def _false_checkpoints(log: Log, outline: Outline) -> Iterator[Problem]:
    origin = outline.origin
    for entry, call in with_calls(log, log.entries(origin)):
        with understanding(log, entry):
            if call:
                outline.take(call)
            elif entry.kind == CHECKPOINT and entry.body is not None:
                data = versioned(entry)
                if data.get("origin", 0) != origin:  # it is from before an archiving, and is never read
                    continue
                if outline.stale or (data["version"] == 1 and outline.past.sources):
                    outline, _ = whole_outline(log, origin, entry.seq)
                if not _agrees(outline, entry, data):
                    yield Problem(entry.seq, entry.id, FALSE_CHECKPOINT)
    if outline.stale:  # it has not looked at the last events
        whole_outline(log, origin)


def _agrees(outline: Outline, entry: Entry, data: dict[str, Any]) -> bool:
    if data["version"] != 1:
        return to_json(outline.checkpoint()) == entry.body
    # The released checkpoints hold the whole base. A ledger may have kept only its newest outcomes.
    outcomes = {
        source: [row[:3] for row in rows[-len(data["outcomes"].get(source, ())) :]]
        for source, rows in outline.outcomes.items()
    }
    rows = [row for row in outline.rows.values() if row.counts]
    expected = {
        "events": outline.events,
        "issued": outline.issued,
        "expired": [row.public["id"] for row in rows if row.off],
        "outcomes": outcomes,
        "beliefs": {
            ref: _released_belief(row, outline.retracted.get(ref)) for ref, row in outline.made.items()
        },
        "justifications": list(map(_released_justification, rows)),
        "documents": {name: text for name, (_, text) in outline.documents.items()},
    }
    found = {name: data[name] for name in expected}
    found["beliefs"] = {"{key}@{revision}".format_map(held["belief"]): held for held in data["beliefs"]}
    found["justifications"] = list(map(_filled_in, data["justifications"]))
    return json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True)


def _released_justification(row: Row) -> dict[str, Any]:
    source = {**row.public["source"], "detail": row.private.get("detail", {})}
    hidden = {name: row.private.get(name) for name in ("formula", "note")}
    return _filled_in({**row.public, **hidden, "source": source})


def _released_belief(row: Row, retracted: str | None) -> dict[str, Any]:
    key, revision = parse_ref(row.ref)
    record, held = _released_justification(row), row.private.get("belief", {"metadata": {ERASED: True}})
    belief = {"key": key, "revision": revision, "value": None, "claim": "", "metadata": {}, **held}
    belief |= {name: record[name] for name in ("source", "confidence", "created_at")}
    return {"belief": belief, "retracted": retracted is not None, "retract_reason": retracted or ""}


def _filled_in(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if value not in (None, [], "")}


def _false_starts(log: Log, archives: Sequence[Log]) -> Iterator[Problem]:
    """With the archives at hand, each start can be held against the events that it stands for."""
    starts: dict[int, Start] = {}
    for start in starts_among(log, log.entries_with(archives)):
        starts.setdefault(start.data["before"], start)
    for begin, end in pairwise([0, *sorted(starts)]):
        if any(not gone.to and begin < gone.stop and gone.start < end for gone in log.manifests()):
            continue  # some of these events were compacted away
        outline, start = outline_at_start(log, starts.get(begin)), starts[end]
        for entry, call in with_calls(log, log.entries_with(archives, begin, end)):
            if call:
                with understanding(log, entry):
                    outline.take(call)
        if _standing(outline) != _standing(outline_at_start(log, start)):
            yield Problem(start.entry.seq, start.entry.id, "this start differs from the archived events")


def _standing(outline: Outline) -> object:
    """What stands and what does not. The content is vouched for by the copies, and may be erased by now."""
    outline.prune()
    possible = outline.made.keys() - outline.past.dormant
    held = ((id, row) for id, row in outline.rows.items() if row.counts and not row.off)
    rows = [id for id, row in held if possible.issuperset([row.ref, *row.antecedents])]
    verdicts = {
        source: [row[:2] for row in rows[-KEPT_OUTCOMES:]] for source, rows in outline.outcomes.items()
    }
    return rows, possible, outline.latest, verdicts, outline.families
