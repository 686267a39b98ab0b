"""Hashing, hash-chained storage and replay reports: the base that solvi and corollary share."""

from .codec import DecodeError, EncodeError, Opaque, decode, dumps, encode, find_opaque, loads, to_json
from .digests import digest, digest_encoded
from .fingerprints import fingerprint
from .replay import Mismatch, MismatchKind, replay_report

__version__ = "0.1.0"

__all__ = [
    "DecodeError",
    "EncodeError",
    "Mismatch",
    "MismatchKind",
    "Opaque",
    "__version__",
    "decode",
    "digest",
    "digest_encoded",
    "dumps",
    "encode",
    "find_opaque",
    "fingerprint",
    "loads",
    "replay_report",
    "to_json",
]
