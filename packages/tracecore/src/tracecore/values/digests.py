"""SHA-256 digests of values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import sha256
from json.encoder import encode_basestring_ascii as _quoted
from math import isfinite
from typing import Any

from .codec import BIG, MAX_DEPTH, decode, encode, to_sorted_json
from .tags import tag_for

_LARGE = 64  # items, from which a value is worth taking apart into columns
_SMALL = 1000  # counts and dates come up again and again, so their digests are remembered
_BIG_DIGITS, _DIGITS_TO_ZEROS = len(str(BIG)), bytes.maketrans(b"123456789", b"0" * 9)
_CONTAINERS = frozenset({list, tuple, dict})


def digest(value: Any) -> str:
    """The hex digest of a value: blind to the order of dicts and sets, but not to types."""
    cls: type = type(value)
    if cls is int and -BIG < value < BIG:  # the commonest facts skip the JSON encoder
        return _small_int(value) if -_SMALL < value < _SMALL else sha256(b"%d" % value).hexdigest()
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
        return _date(value)
    return digest_encoded(encode(value))


def digest_encoded(data: Any) -> str:
    """The digest of the value that `data` encodes, with no need to decode it."""
    return sha256(to_sorted_json(data).encode()).hexdigest()


def decode_with_digest(data: Any, types: Iterable[type] = ()) -> tuple[Any, str]:
    """The value that parsed JSON stands for, and its digest. Plain data may be returned as it is."""
    if type(data) in _CONTAINERS and 1 < len(data) < _LARGE and (text := _text_if_plain(data)):
        return data, sha256(text).hexdigest()
    value = decode(data, types)
    return value, digest(value)


def _text_if_plain(data: Any) -> bytes | None:
    """The sorted text of parsed JSON, if it shows that there is no tag, and that `encode` would add none."""
    try:
        text = to_sorted_json(data).encode()
    except (ValueError, RecursionError):  # such as a number that is not finite
        return None
    has_tag, has_surrogate = b'"$' in text, b"\\ud" in text
    has_big_number = b"0" * _BIG_DIGITS in text.translate(_DIGITS_TO_ZEROS)
    may_be_deep = text.count(b"[") + text.count(b"{") > MAX_DEPTH
    return None if has_tag or has_surrogate or has_big_number or may_be_deep else text


_BOOLS = digest_encoded(False), digest_encoded(True)


@cache
def _small_int(value: int) -> str:
    return digest_encoded(value)


@lru_cache(maxsize=1024)
def _date(value: Any) -> str:
    return sha256(f'{{"$date":"{value.isoformat()}"}}'.encode()).hexdigest()


def _holds_a_large_value(mapping: dict[Any, Any]) -> bool:
    for value in mapping.values():  # noqa: SIM110  # a generator would slow down every small dict
        if type(value) in _CONTAINERS and len(value) >= _LARGE:
            return True
    return False
