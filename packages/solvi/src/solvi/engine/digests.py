"""The digests of the given facts. A large table that is passed again and again is hashed only once.

Hashing a value means writing it as canonical JSON, which is slow. To see whether it is still the same, it is
enough to write it with `marshal`, which is several times faster and tells all of Python's plain types apart.
"""

from __future__ import annotations

import marshal
from hashlib import sha256
from time import perf_counter
from typing import Any

from tracecore import EncodeError, digest, dumps

SLOW = 0.0002  # seconds of hashing from which a value is worth remembering
MAX_REMEMBERED = 64
CONTAINERS = frozenset({list, dict, tuple})

# By a value's id, which is only a hint: the hash of its marshalled bytes, and their digest once they repeat.
_slow: dict[int, tuple[bytes, str | None]] = {}


def given_digests(given: dict[str, Any]) -> dict[str, str]:
    """The digest of each given fact. One that cannot be stored is an error: nothing could replay."""
    digests = {}
    for name, value in given.items():
        try:
            digests[name] = container_digest(value) if type(value) in CONTAINERS else digest(value)
        except EncodeError as error:
            raise EncodeError(f"the given fact {name!r} cannot be recorded: {error}") from None
    return digests


def container_digest(value: Any) -> str:
    """`digest(value)`, taken from memory if the value has not changed since it was last slow to hash."""
    if (last := _slow.get(id(value))) is not None and (found := _if_unchanged(value, *last)):
        return found
    started = perf_counter()
    found = digest(value)
    if perf_counter() - started < SLOW:
        _slow.pop(id(value), None)
    elif last is None:
        if len(_slow) >= MAX_REMEMBERED:
            _slow.clear()
        _slow[id(value)] = b"", None
    return found


def _if_unchanged(value: Any, last_mark: bytes, known: str | None) -> str | None:
    try:
        written = marshal.dumps(value)
    except ValueError:  # it holds something other than plain types
        return None
    mark = sha256(written).digest()
    if mark != last_mark:
        known = None
    elif known is None:
        # `marshal` writes arrays and NumPy's numbers as bare bytes, so with those it proves nothing.
        copy = marshal.loads(written)
        known = "" if '"$bytes"' in dumps(copy) else digest(copy)
    _slow[id(value)] = mark, known
    return known
