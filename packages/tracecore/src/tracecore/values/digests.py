"""SHA-256 digests of values."""

from __future__ import annotations

from hashlib import sha256
from json.encoder import encode_basestring_ascii as _quoted
from math import isfinite
from typing import Any

from .codec import BIG, encode, to_sorted_json
from .tags import tag_for

_LARGE = 64  # items, from which a value is worth taking apart into columns
_CONTAINERS = frozenset({list, tuple, dict})


def digest(value: Any) -> str:
    """The hex digest of a value: blind to the order of dicts and sets, but not to types."""
    cls: type = type(value)
    if cls is int and -BIG < value < BIG:  # the commonest facts skip the JSON encoder
        return sha256(b"%d" % value).hexdigest()
    if cls is bool:
        return _BOOLS[value]
    if cls is str and value.isascii():
        return sha256(_quoted(value).encode()).hexdigest()
    if cls is float and isfinite(value):
        return sha256(repr(value).encode()).hexdigest()
    if cls in _CONTAINERS:
        if len(value) >= _LARGE or (cls is dict and _holds_a_large_value(value)):
            from .columns import large_json  # a hook process meets no such value, and pays for every import

            return sha256(large_json(value).encode()).hexdigest()
    elif tag_for(cls) == "$date":
        return sha256(f'{{"$date":"{value.isoformat()}"}}'.encode()).hexdigest()
    return digest_encoded(encode(value))


def digest_encoded(data: Any) -> str:
    """The digest of the value that `data` encodes, with no need to decode it."""
    return sha256(to_sorted_json(data).encode()).hexdigest()


_BOOLS = digest_encoded(False), digest_encoded(True)


def _holds_a_large_value(mapping: dict[Any, Any]) -> bool:
    for value in mapping.values():  # noqa: SIM110  # a generator would slow down every small dict
        if type(value) in _CONTAINERS and len(value) >= _LARGE:
            return True
    return False
