"""Hashing, hash-chained storage and replay reports: the base that solvi and corollary share."""

from .backends import backend_of, open_log
from .chain import ERASURE, Entry, Head, Problem
from .codec import DecodeError, EncodeError, Opaque, decode, dumps, encode, find_opaque, loads, to_json
from .digests import digest, digest_encoded
from .fingerprints import fingerprint
from .log import Log, LogDamaged, LogError, LogNotFound, Transaction
from .replay import Mismatch, MismatchKind, replay_report

__version__ = "0.1.0"

__all__ = [
    "ERASURE",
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
