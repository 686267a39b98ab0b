"""Holding a log against a seal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from ..chain import Entry
from ..verifier import Verifier
from .notes import SealError, note_of, read_seal, verifier_key
from .receipts import proven_entry, proven_record
from .tree import Hashed, inclusion_proofs, root_of


def verify_sealed(
    examine: Callable[[], Verifier], seal: str | PathLike[str], public: str | PathLike[str]
) -> dict[str, Any]:
    """See `Log.verify`. `examine` judges the log and keeps its hashes; no cache has a part in this."""
    key, note = verifier_key(public), note_of(seal)
    found = examine()
    try:
        sealed = read_seal(note, key)
    except SealError as error:
        found.report(0, "", str(error))
        return found.summary()
    if found.problems:
        return found.summary()
    if (count := found.head.count) < sealed.count:
        found.report(count, "", f"the tail was cut: the seal counts {sealed.count} entries, not {count}")
    elif root_of(found.hashes, sealed.count) != sealed.root:
        found.report(0, "", f"the first {sealed.count} entries are not the sealed ones: rewritten, or a fork")
    else:
        return {**found.summary(), "sealed": sealed.count}
    return found.summary()


def proven_records(
    log: Hashed, entries: Sequence[Entry], seal: str | PathLike[str]
) -> tuple[str, list[dict[str, Any]]]:
    """See `Log.prove`."""
    sealed = read_seal(note_of(seal), None)
    paths = inclusion_proofs(log, [entry.seq for entry in entries], sealed)
    records = list(map(proven_record, entries, paths))
    for record in records:  # none is handed out that would be refused
        proven_entry(record, sealed)
    return sealed.note, records
