"""SHA-256 digests of values."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from .codec import BIG, encode, to_sorted_json


def digest(value: Any) -> str:
    """The hex digest of a value: blind to the order of dicts and sets, but not to types."""
    if type(value) is int and -BIG < value < BIG:  # the commonest fact skips the JSON encoder
        return sha256(b"%d" % value).hexdigest()
    return digest_encoded(encode(value))


def digest_encoded(data: Any) -> str:
    """The digest of the value that `data` encodes, with no need to decode it."""
    return sha256(to_sorted_json(data).encode()).hexdigest()
