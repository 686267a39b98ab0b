"""Hashing, hash-chained storage and replay reports: the base that solvi and corollary share."""

from typing import TYPE_CHECKING

from .logs.archive import Archived
from .logs.chain import EMPTY, ERASURE, Entry, Head, Problem
from .logs.errors import LogDamaged, LogError, LogNotFound
from .logs.log import Log
from .logs.opening import backend_of, open_log
from .logs.transaction import Transaction, Writing
from .logs.verifier import Anchor, Progress
from .replay import Mismatch, MismatchKind, replay_report
from .values.codec import DecodeError, EncodeError, Opaque, decode, dumps, encode, find_opaque, loads, to_json
from .values.digests import decode_with_digest, digest, digest_encoded
from .values.fingerprints import fingerprint

if TYPE_CHECKING:
    from .logs.salvage import Salvaged
    from .logs.seals.notes import Seal, SealError, keygen
    from .logs.seals.receipts import Receipt, open_sealed, parse_receipt, proven_entry, verify_receipt

__version__ = "0.2.0"

__all__ = [
    "EMPTY",
    "ERASURE",
    "Anchor",
    "Archived",
    "DecodeError",
    "EncodeError",
    "Entry",
    "Head",
    "Log",
    "LogDamaged",
    "LogError",
    "LogNotFound",
    "Mismatch",
    "MismatchKind",
    "Opaque",
    "Problem",
    "Progress",
    "Receipt",
    "Salvaged",
    "Seal",
    "SealError",
    "Transaction",
    "Writing",
    "__version__",
    "backend_of",
    "decode",
    "decode_with_digest",
    "digest",
    "digest_encoded",
    "dumps",
    "encode",
    "find_opaque",
    "fingerprint",
    "keygen",
    "loads",
    "open_log",
    "open_sealed",
    "parse_receipt",
    "proven_entry",
    "replay_report",
    "to_json",
    "verify_receipt",
]

# These are imported when first used, because a hook process pays for every import.
_LATE = {
    "logs.salvage": ("Salvaged",),
    "logs.seals.notes": ("Seal", "SealError", "keygen"),
    "logs.seals.receipts": ("Receipt", "open_sealed", "parse_receipt", "proven_entry", "verify_receipt"),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        from importlib import import_module

        for module, names in _LATE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
