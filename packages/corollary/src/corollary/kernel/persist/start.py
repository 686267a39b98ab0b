"""Where a base begins once its oldest entries were archived or compacted away.

A `start` entry lists what the base still needs of them. It does not restate any belief: the `kept` entries
before it are copies of the original entries, which the hashes that the log keeps of those still vouch for.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, takewhile
from typing import Any, NamedTuple

from tracecore import Entry, Log, LogError

from ...belief import parse_ref
from ...ledger import Outcome
from ...records import parse_time
from .. import events
from .calls import CHANGE, CONTENT, KEPT, START, VERSION, Call, new_call, understanding, versioned, with_calls
from .event_codec import document_owner, pack
from .outline import Outline, rows_of

FEW_CALLS = 200  # up to so many are looked up one by one, and for more the log is read through


class NoStart(LogError):
    """A log lacks its first entries, and what stands for them."""


class Start(NamedTuple):
    """A `start` entry, with the copies that go with it and the reasons that its own events give."""

    entry: Entry
    data: dict[str, Any]
    copies: list[Entry]
    reasons: dict[str, list[Any]]


def read_start(log: Log, origin: int) -> Start | None:
    """The start of a log that begins at position `origin`. A log that has all its entries needs none."""
    if not origin:
        return None
    for entry in log.entries(kind=START):
        with understanding(log, entry):
            if (data := versioned(entry))["before"] == origin:  # the first counts, so no later one can lie
                earlier = log.entries(0, entry.seq, reverse=True)
                kept = takewhile(lambda found: found.kind == KEPT, earlier)
                return _new_start(entry, data, reversed(list(kept)))
    raise NoStart(
        f"{log.location} lacks its first {origin} entries and does not say what they amounted to, "
        "so it cannot be opened as a belief base; open the store that it was archived from"
    )


def starts_among(log: Log, entries: Iterable[Entry]) -> Iterator[Start]:
    """Every start among these entries, also those that a later one has replaced."""
    kept: list[Entry] = []
    for entry in entries:
        if entry.kind == KEPT:
            kept.append(entry)
            continue
        if entry.kind == START:
            with understanding(log, entry):
                start = _new_start(entry, versioned(entry), kept)
            yield start
        kept = []


def _new_start(entry: Entry, data: dict[str, Any], kept: Iterable[Entry]) -> Start:
    bodies = [found.data for found in kept if found.body is not None]
    copies = [Entry(*body["entry"]) for body in bodies if "entry" in body]
    return Start(entry, data, copies, {body["owner"]: body["pieces"] for body in bodies if "pieces" in body})


def outline_at_start(log: Log, start: Start | None) -> Outline:
    """The outline from which the entries that are still in the log go on."""
    if start is None:
        return Outline()
    data = start.data
    with understanding(log, start.entry):
        outline = Outline(data["before"])
        wanted = {id: (off, counts) for id, off, counts in data["justifications"]}
        for _, call in with_calls(log, start.copies):
            assert call is not None
            for row in rows_of(call):
                if row.public["id"] in wanted:
                    row.off, row.counts = wanted.pop(row.public["id"])
                    outline.add(row)
            for name in (shape["name"] for shape in call.shapes if shape["do"] == "document"):
                if data["documents"].get(name) == call.seq and (
                    texts := call.content.get(document_owner(name))
                ):
                    outline.documents[name] = call.seq, texts[-1]["text"]
        if wanted:
            raise ValueError(f"justification {min(wanted)} is in none of the entries kept with it")
        if any(shape["do"] not in ("withdraw", "outcome", "for_each") for shape in data["events"]):
            raise ValueError("a start may only retract, record outcomes and declare a for_each")
        outline.documents = {n: outline.documents[n] for n in data["documents"] if n in outline.documents}
        outline.take(Call(start.entry.seq, data["events"], start.reasons))
        revisions = {key: revision or 0 for key, revision in map(parse_ref, outline.made)}
        outline.latest = {key: revisions[key] for key in data["keys"]}
        outline.events, outline.issued = data["count"], data["issued"]
    return outline


def start_entries(
    log: Log, old: Start | None, outline: Outline, cut: int, time: float
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kinds and bodies of a start at `cut`, given the pruned outline of all before it, up to `time`."""
    for entry in originals(log, old, owners_by_call(outline)):
        owner = {"owner": entry.data["owner"]} if entry.kind == CONTENT else {}
        yield KEPT, {**owner, "entry": list(entry)}
    retractions = [(ref, None, reason) for ref, reason in outline.retracted.items()]
    happened: list[events.Mutation] = [events.Withdraw(datetime.min, list(retractions))]
    for source, outcomes in outline.outcomes.items():
        for at, correct, reason, ref in outcomes:
            happened.append(events.Record(source, Outcome(parse_time(at), correct, reason), ref))
    happened += (events.Declare(target, pattern, rule) for pattern, target, rule in outline.families.values())
    call = new_call(cut, map(pack, happened))
    for name, pieces in call.content.items():
        yield KEPT, {"owner": name, "pieces": pieces}
    yield (
        START,
        {
            "version": VERSION,
            "before": cut,
            "time": time,
            "count": outline.events,
            "issued": outline.issued,
            "keys": list(outline.latest),
            "justifications": [[id, row.off, row.counts] for id, row in outline.rows.items()],
            "documents": {name: at for name, (at, _) in outline.documents.items()},
            "events": call.shapes,
        },
    )


def owners_by_call(outline: Outline) -> dict[int, set[str]]:
    """The positions of the calls that an outline draws on, each with the owners of the content needed."""
    owners: dict[int, set[str]] = {}
    for row in outline.rows.values():
        owners.setdefault(row.at, set()).add(row.ref)
    for name, (at, _) in outline.documents.items():
        owners.setdefault(at, set()).add(document_owner(name))
    return owners


def originals(log: Log, start: Start | None, owners: dict[int, set[str]]) -> Iterator[Entry]:
    """The `change` entries at these positions, each after its `content` entries for these owners."""
    here = sorted(at for at in owners if start is None or at >= start.data["before"])
    if len(here) > FEW_CALLS:
        found: Iterable[Entry] = log.entries(_call_at(log, here[0])[0].seq, here[-1] + 1)
    else:
        found = (entry for at in here for entry in _call_at(log, at))
    content: list[Entry] = []
    for entry in chain(start.copies if start else (), found):
        if entry.kind == CONTENT and entry.body is not None:
            content.append(entry)
        elif entry.kind == CHANGE:
            if entry.seq in owners:
                yield from (piece for piece in content if piece.data["owner"] in owners[entry.seq])
                yield entry
            content = []


def _call_at(log: Log, seq: int) -> list[Entry]:
    """The `change` entry at this position, after all its content."""
    backwards = log.entries(0, seq + 1, reverse=True)
    return list(takewhile(lambda entry: entry.seq == seq or entry.kind == CONTENT, backwards))[::-1]
