"""SHA-256 digests of values."""

from __future__ import annotations

from hashlib import sha256
from itertools import chain
from typing import Any

from .codec import BIG, MAX_DEPTH, encode, to_sorted_json

_LARGE = 64  # items, from which checking that a value needs no tags is cheaper than encoding it
_SCALARS = frozenset({str, int, float, bool, type(None)})
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def digest(value: Any) -> str:
    """The hex digest of a value: blind to the order of dicts and sets, but not to types."""
    cls = type(value)
    if cls is int and -BIG < value < BIG:  # the commonest facts skip the JSON encoder
        return sha256(b"%d" % value).hexdigest()
    if cls is bool:
        return _BOOLS[value]
    if (cls is list or cls is dict) and len(value) >= _LARGE and (text := _untagged_json(value)):
        return sha256(text).hexdigest()
    return digest_encoded(encode(value))


def digest_encoded(data: Any) -> str:
    """The digest of the value that `data` encodes, with no need to decode it."""
    return sha256(to_sorted_json(data).encode()).hexdigest()


_BOOLS = digest_encoded(False), digest_encoded(True)


def _untagged_json(value: Any) -> bytes | None:
    """The JSON of a value that certainly needs no tags. It is checked a level at a time, for speed."""
    level = [value]
    for depth in range(MAX_DEPTH):
        kinds = set(map(type, level)) - _SCALARS
        if not kinds:
            break
        dicts = [item for item in level if type(item) is dict] if dict in kinds else []
        lists = [item for item in level if type(item) is list] if list in kinds else []
        if not kinds <= {dict, list} or not set(map(type, chain.from_iterable(dicts))) <= {str}:
            return None
        # A value that contains itself would multiply its levels without end.
        if depth > 1 and len(set(map(id, dicts + lists))) < len(dicts + lists):
            return None
        level = [*chain.from_iterable(map(dict.values, dicts)), *chain.from_iterable(lists)]
    else:
        return None
    try:
        text = to_sorted_json(value).encode()
    except ValueError:  # NaN, or an integer too long to print
        return None
    # These may be a key like a tag, a surrogate, and an integer past BIG.
    return None if b'{"$' in text or b"\\ud" in text or b"0" * 19 in text.translate(_ZEROS) else text
