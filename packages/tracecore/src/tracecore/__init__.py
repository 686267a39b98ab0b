"""Hashing, hash-chained storage and replay reports: the base that solvi and corollary share."""

from .logs.backends import backend_of, open_log
from .logs.chain import EMPTY, ERASURE, Entry, Head, Problem
from .logs.log import Anchor, Log, LogDamaged, LogError, LogNotFound, Progress, Transaction
from .replay import Mismatch, MismatchKind, replay_report
from .values.codec import DecodeError, EncodeError, Opaque, decode, dumps, encode, find_opaque, loads, to_json
from .values.digests import digest, digest_encoded
from .values.fingerprints import fingerprint

__version__ = "0.1.0"

__all__ = [
    "EMPTY",
    "ERASURE",
    "Anchor",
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
