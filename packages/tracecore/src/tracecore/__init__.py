"""Hashing, hash-chained storage and replay reports: the base that solvi and corollary share."""

from .logs.archive import Archived
from .logs.chain import EMPTY, ERASURE, Entry, Head, Problem
from .logs.errors import LogDamaged, LogError, LogNotFound
from .logs.log import Log
from .logs.opening import backend_of, open_log
from .logs.transaction import Transaction, Writing
from .logs.verifier import Anchor, Progress
from .replay import Mismatch, MismatchKind, replay_report
from .values.codec import DecodeError, EncodeError, Opaque, decode, dumps, encode, find_opaque, loads, to_json
from .values.digests import digest, digest_encoded
from .values.fingerprints import fingerprint

__version__ = "0.1.0"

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
    "Transaction",
    "Writing",
    "__version__",
    "backend_of",
    "decode",
    "digest",
    "digest_encoded",
    "dumps",
    "encode",
    "find_opaque",
    "fingerprint",
    "loads",
    "open_log",
    "replay_report",
    "to_json",
]
