"""Receipts: entries with their inclusion proofs and a seal, which need no store to be checked.

A receipt may be laid out in any way, but each number and escape in it has one permitted spelling, so that
no changed byte of a record, a proof or the seal goes unseen.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...values.codec import to_json
from ..chain import Entry
from . import merkle
from .notes import Seal, SealError, from_base64, read_seal, to_base64, verifier_key

FORMAT, VERSION = "tracecore.receipt", 1
_TYPES = (int, float, str, bool, str, str, str, str, str)  # of an entry's fields before its body


class Receipt(NamedTuple):
    """What a receipt was found to prove: that this `entry` is in the log of this `seal`."""

    entry: Entry
    seal: Seal


def proven_record(entry: Entry, path: list[bytes]) -> dict[str, Any]:
    """An entry, readable, with its inclusion proof."""
    if entry.body is None:
        raise ValueError(f"the record {entry.id} was erased, so there is nothing to give a receipt for")
    record = {**entry._asdict(), "more": bool(entry.more), "body": entry.data}
    return {"record": record, "proof": list(map(to_base64, path))}


def verify_receipt(receipt: Mapping[str, Any] | str | bytes, public: str | os.PathLike[str]) -> Receipt:
    """Check a receipt, given as data or as JSON, with a verifier key. Raises `SealError` if it is false."""
    data, seal = open_sealed(receipt, public, FORMAT, ("record", "proof"))
    return Receipt(proven_entry({"record": data["record"], "proof": data["proof"]}, seal), seal)


def open_sealed(
    document: Mapping[str, Any] | str | bytes,
    public: str | os.PathLike[str],
    format: str,
    fields: tuple[str, ...],
) -> tuple[Mapping[str, Any], Seal]:
    """A document of this format that has just these fields, and its seal, whose signature is checked."""
    key = verifier_key(public)
    data = document if isinstance(document, Mapping) else parse_receipt(document)
    if data.get("format") != format:
        raise SealError(f"this is not a {format}: its format is {str(data.get('format'))[:40]!r}")
    if type(data.get("version")) is not int or data["version"] != VERSION:
        raise SealError("the version of this receipt was edited, or it is of a newer release")
    if data.keys() != {"format", "version", "seal", *fields} or not isinstance(data["seal"], str):
        raise SealError(f"this receipt was edited: it must have {', '.join(fields)} and seal, and no more")
    return data, read_seal(data["seal"], key)


def proven_entry(proven: Any, seal: Seal) -> Entry:
    """Undo `proven_record`, if the entry is in the sealed log."""
    try:
        record, proof = proven["record"], proven["proof"]
        entry = Entry(**{**record, "body": to_json(record["body"])})
        is_sound = len(proven) == 2 and tuple(map(type, entry[:-1])) == _TYPES and type(proof) is list
        fault = entry.fault() if is_sound else "its fields are not those of an entry"
    except (TypeError, ValueError, LookupError, RecursionError):
        raise SealError("the record was edited: its fields are not those of an entry") from None
    if fault:
        raise SealError(f"the record is not as it was written: {fault}")
    path = list(map(from_base64, proof))
    if merkle.root_by_path(merkle.leaf(entry.hash), entry.seq, seal.count, path) != seal.root:
        raise SealError(f"the record {entry.id} is not in the sealed log, or its proof was edited")
    return entry


def parse_receipt(text: str | bytes) -> dict[str, Any]:
    """The data in a receipt's JSON, unchecked."""
    try:
        text = text.removeprefix("\ufeff") if isinstance(text, str) else text.decode("utf-8-sig")
        if any(escape != escape.lower() for escape in re.findall(r"\\(?:u....|\\)", text)):
            raise ValueError("an escape was respelled")
        data = json.loads(text, object_pairs_hook=_unique, parse_int=_exact(int), parse_float=_exact(float))
    except (ValueError, RecursionError) as error:
        raise SealError(f"this is not a receipt in UTF-8 JSON, or it was edited: {error}") from None
    if not isinstance(data, dict):
        raise SealError("this is not a receipt: it must be a JSON object")
    return data


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader would see the first of two values for one name, and the check the second."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a name is given twice")
    return found


def _exact(kind: Callable[[str], object]) -> Callable[[str], object]:
    def read(text: str) -> object:
        if repr(number := kind(text)) != text:
            raise ValueError("a number was respelled")
        return number

    return read
