"""SHA-256 digests of values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain
from json.encoder import encode_basestring_ascii as _quoted
from math import isfinite
from operator import itemgetter
from typing import Any

from .codec import BIG, MAX_DEPTH, _encode, encode, to_sorted_json
from .tags import tag_for

_MANY = 16  # rows, from which writing them a column at a time is faster
_MAX_WIDTH, _MAX_LEVELS = 32, 3  # of a row that is taken apart into columns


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
    if tag_for(cls) == "$date":
        return sha256(f'{{"$date":"{value.isoformat()}"}}'.encode()).hexdigest()
    if cls is list and len(value) >= _MANY:
        row, columns = _table(value, _MAX_LEVELS)
        cells: list[Any] = [None] * (len(value) * len(columns))
        for place, column in enumerate(columns):
            cells[place :: len(columns)] = column
        rows = ",".join([row] * len(value)) % tuple(cells)
        return sha256(f"[{rows}]".encode()).hexdigest()
    return digest_encoded(encode(value))


def digest_encoded(data: Any) -> str:
    """The digest of the value that `data` encodes, with no need to decode it."""
    return sha256(to_sorted_json(data).encode()).hexdigest()


_BOOLS = digest_encoded(False), digest_encoded(True)


def _table(rows: Sequence[Any], levels: int) -> tuple[str, list[Iterable[Any]]]:
    """One `%` format that gives the JSON of each row, and the columns that fill it in.

    Large inputs are mostly rows of one shape, and this way every loop over them runs in C.
    """
    kinds, first = set(map(type, rows)), rows[0]
    kind = kinds.pop() if len(kinds) == 1 else None
    if (kind is int and min(rows) > -BIG and max(rows) < BIG) or (kind is float and isfinite(sum(rows))):
        return "%r", [rows]
    if kind is str and (joined := "".join(rows)).isascii():
        needs_escapes = len(_quoted(joined)) > len(joined) + 2
        return ("%s", [map(_quoted, rows)]) if needs_escapes else ('"%s"', [rows])
    if levels and kind in (dict, list, tuple) and len(first) <= _MAX_WIDTH and len(set(map(len, rows))) == 1:
        keys: Iterable[Any] = list(first) if kind is dict else range(len(first))
        if kind is not dict or _have_the_same_plain_keys(rows):
            cells = {key: _table(list(map(itemgetter(key), rows)), levels - 1) for key in sorted(keys)}
            columns = [column for _, found in cells.values() for column in found]
            if kind is dict:
                named = [f"{_quoted(key).replace('%', '%%')}:{cell}" for key, (cell, _) in cells.items()]
                return f"{{{','.join(named)}}}", columns
            listed = f"[{','.join(cell for cell, _ in cells.values())}]"
            return (listed if kind is list else f'{{"$tuple":{listed}}}'), columns
    return "%s", [map(to_sorted_json, _encode(list(rows), MAX_DEPTH - _MAX_LEVELS + levels))]


def _have_the_same_plain_keys(dicts: Sequence[dict[Any, Any]]) -> bool:
    keys = list(chain.from_iterable(dicts))
    if set(map(type, keys)) != {str} or len(set(keys)) != len(dicts[0]):
        return False
    return all(key.isascii() and key[:1] != "$" for key in dicts[0])
