"""Sealed proofs: the entries that recorded each step of a proof, with the proof that they are under a seal.

Nothing in one restates a belief. Its checker builds the steps again from those entries.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tracecore import Log, Seal, SealError, open_sealed, proven_entry

from ...belief import Status, parse_ref
from ...files import PathLike
from ...proof import Proof
from .calls import CHANGE, CONTENT, Call, versioned
from .event_codec import BELIEVING, expand_shapes
from .outline import Outline, Row, rows_of
from .start import originals, read_start

FORMAT, VERSION = "corollary.sealed-proof", 1


def seal_proof(log: Log, outline: Outline, proof: Proof, seal: PathLike) -> dict[str, Any]:
    """The sealed form of a proof of believed revisions, whose rows are all in `outline`."""
    ids, owners = [], dict[int, set[str]]()
    for step in proof.steps:
        if step.status is not Status.IN or step.justification is None:
            raise ValueError(f"{step.ref} is not believed, so it has no proof to seal")
        if (row := outline.rows.get(step.justification.id)) is None:
            raise ValueError(f"{step.ref} is not in the log yet; end the batch, and seal the log")
        ids.append(step.justification.id)
        for needed in (row, outline.made[step.ref]):
            owners.setdefault(needed.at, set()).update([step.ref] if needed.private else [])
    note, records = log.prove(list(originals(log, read_start(log, outline.origin), owners)), seal)
    fields = {"roots": list(proof.roots), "justifications": ids, "records": records, "seal": note}
    return {"format": FORMAT, "version": VERSION, **fields}


def open_proof(
    document: Mapping[str, Any] | str | bytes, public: PathLike
) -> tuple[list[str], Outline, Seal]:
    """The roots of a sealed proof, an outline with just its steps, and its seal."""
    data, seal = open_sealed(document, public, FORMAT, ("roots", "justifications", "records"))
    try:
        roots, rows = list(data["roots"]), _proven_rows(data["records"], seal)
        chosen = {rows[id].ref: rows[id] for id in data["justifications"]}
        made = {row.ref: row for row in rows.values() if row.new}
        needed = list(dict.fromkeys(roots))
        seen = set(needed)
        for ref in needed:
            needed += (fresh := [name for name in dict.fromkeys(chosen[ref].antecedents) if name not in seen])
            seen.update(fresh)
        if not roots or not len(needed) == len(chosen) == len(data["justifications"]):
            raise ValueError("its steps are not those that its roots rest on")
        outline = Outline()
        for row in rows.values():
            row.off, row.counts = False, chosen.get(row.ref) is row
            if row.counts or (row.new and row.ref in chosen):
                outline.add(row)
        records = {
            record["record"]["seq"] for record in data["records"] if record["record"]["kind"] == CHANGE
        }
        if records != {row.at for row in outline.rows.values()}:
            raise ValueError("it has a record that none of its steps comes from")
        outline.latest = {
            key: revision or 0 for key, revision in (parse_ref(made[ref].ref) for ref in chosen)
        }
    except SealError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        detail = f"no record has {error}" if isinstance(error, KeyError) else error
        raise SealError(f"this sealed proof was edited: {detail}") from None
    return roots, outline, seal


def _proven_rows(records: list[Any], seal: Seal) -> dict[str, Row]:
    """The justifications that the records have in full, by id. Content counts only for its own call."""
    rows, last, content = {}, -1, list[tuple[float, Any]]()
    for entry in (proven_entry(record, seal) for record in records):
        if entry.seq <= last or entry.kind not in (CONTENT, CHANGE):
            raise ValueError(f"the record {entry.id} has no place here")
        last = entry.seq
        if entry.kind == CONTENT:
            content.append((entry.time, entry.data))
            continue
        pieces = {data["owner"]: data["pieces"] for time, data in content if time == entry.time}
        call, content = Call(entry.seq, expand_shapes(versioned(entry)["events"]), pieces), []
        bare = {s["justification"]["id"] for s in call.shapes if s["do"] in BELIEVING and not s["content"]}
        for row in rows_of(call):
            if row.public["id"] in bare or (row.private and row.new == ("belief" in row.private)):
                rows[row.public["id"]] = row
    return rows
