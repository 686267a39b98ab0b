"""The sorted JSON of a large value, written a column at a time.

Large inputs are mostly rows of a few shapes. Taking the same cell of every row at once lets each loop over
the rows run in C. The text is always that of `to_sorted_json(encode(value))`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from json.encoder import encode_basestring_ascii as _quoted
from math import isfinite
from operator import countOf, itemgetter
from typing import Any

from ..support.tables import count_text_keys
from .codec import BIG, MAX_DEPTH, encode_within, survives_json, to_sorted_json
from .tags import tag_for

MANY = 24  # rows, from which writing them a column at a time is faster
_MAX_WIDTH = 32  # of a row that is taken apart into columns
_LEAST_ROOM = MAX_DEPTH - 4  # what lies deeper is left to the encoder, which notices cycles
_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ('{"$tuple":[', "]}")}
_WORDS = {True: "true", False: "false", None: "null"}

Columns = list[str | Sequence[str]]
"""The text of some rows, from left to right: a string that all share, or one string for each row."""


def large_json(value: Any, room: int = MAX_DEPTH) -> str:
    """The text of a list, tuple or dict that is not empty. `room` is how deep it may still nest."""
    if type(value) is not dict:
        start, end = _BRACKETS[type(value)]
        return start + _joined(_columns(value, room - 1), len(value)) + end
    if not _are_plain_keys(value):
        return to_sorted_json(encode_within(value, room))
    keys = sorted(value)
    columns = [*_strings(keys), ":", *_columns(list(map(value.__getitem__, keys)), room - 1)]
    return "{" + _joined(columns, len(keys)) + "}"


def _joined(columns: Columns, count: int) -> str:
    """All the rows, with commas between."""
    row: Columns = []
    for column in [*columns, ","]:
        if row and isinstance(column, str) and isinstance(row[-1], str):
            row[-1] += column
        else:
            row.append(column)
    cells: list[Any] = row * count
    for place, column in enumerate(row):
        if not isinstance(column, str):
            cells[place :: len(row)] = column
    cells[-1] = cells[-1][:-1]
    return "".join(cells)


def _columns(rows: Sequence[Any], room: int) -> Columns:
    if len(rows) < MANY or room < _LEAST_ROOM:
        return [_one_by_one(rows, room)]
    kind: Any = type(rows[0])
    if countOf(map(type, rows), kind) < len(rows):
        return _by_shape(rows, list(map(type, rows)), room)
    if kind is dict:
        return _dicts(rows, room)
    if kind is list or kind is tuple:
        return _sequences(rows, room)
    if kind is str and survives_json("".join(rows)):
        return _strings(rows)
    if kind is int:
        distinct = set(rows)
        if min(distinct) > -BIG and max(distinct) < BIG:
            return _each_once(rows, distinct, repr)
    if kind is float and isfinite(sum(rows)):
        return [list(map(repr, rows))]
    if kind is bool or rows[0] is None:
        return [list(map(_WORDS.__getitem__, rows))]
    if tag_for(kind) == "$date":
        return ['{"$date":"', *_each_once(rows, set(rows), kind.isoformat), '"}']
    return [_one_by_one(rows, room)]


def _is_large(value: Any) -> bool:
    return type(value) in (list, tuple, dict) and len(value) >= MANY


def _one_by_one(rows: Iterable[Any], room: int) -> list[str]:
    return [
        large_json(row, room)
        if room >= _LEAST_ROOM and _is_large(row)
        else to_sorted_json(encode_within(row, room))
        for row in rows
    ]


def _each_once(rows: Sequence[Any], distinct: Collection[Any], write: Callable[[Any], str]) -> Columns:
    """Values that repeat much are written once and looked up."""
    if len(distinct) * 2 < len(rows):
        write = {value: write(value) for value in distinct}.__getitem__
    return [list(map(write, rows))]


def _strings(rows: Sequence[str]) -> Columns:
    joined = "".join(rows)
    needs_escapes = len(_quoted(joined)) > len(joined) + 2
    return [list(map(_quoted, rows))] if needs_escapes else ['"', rows, '"']


def _dicts(rows: Sequence[dict[Any, Any]], room: int) -> Columns:
    first, keys = rows[0], count_text_keys(rows)
    if keys is None:
        return [_one_by_one(rows, room)]
    if keys != len(first) * len(rows):
        return _by_shape(rows, list(map(tuple, rows)), room)
    if not 0 < len(first) <= _MAX_WIDTH or not _are_plain_keys(first):
        return [_one_by_one(rows, room)]
    try:  # if every row has these keys, the count above leaves no room for another
        cells = {key: list(map(itemgetter(key), rows)) for key in sorted(first)}
    except KeyError:
        return _by_shape(rows, list(map(tuple, rows)), room)
    columns: Columns = []
    for key, column in cells.items():
        columns += ",", f"{_quoted(key)}:", *_columns(column, room - 1)
    return ["{", *columns[1:], "}"]


def _sequences(rows: Sequence[Any], room: int) -> Columns:
    lengths = list(map(len, rows))
    if lengths.count(width := lengths[0]) < len(rows):
        return _by_shape(rows, lengths, room)
    if width > _MAX_WIDTH:
        return [_one_by_one(rows, room)]
    columns: Columns = []
    for place in range(width):
        columns += ",", *_columns(list(map(itemgetter(place), rows)), room - 1)
    start, end = _BRACKETS[type(rows[0])]
    return [start, *columns[1:], end]


def _by_shape(rows: Sequence[Any], shapes: Sequence[Hashable], room: int) -> Columns:
    """Rows of several shapes: those of one shape are written together, and then all are put back in order."""
    groups: dict[Hashable, list[Any]] = {shape: [] for shape in set(shapes)}
    if len(groups) * MANY > len(rows):
        return [_one_by_one(rows, room)]
    for shape, row in zip(shapes, rows, strict=True):
        groups[shape].append(row)
    texts = {}
    for shape, group in groups.items():
        columns = [[c] * len(group) if isinstance(c, str) else c for c in _columns(group, room)]
        texts[shape] = map("".join, zip(*columns, strict=True))
    return [list(map(next, map(texts.__getitem__, shapes)))]


def _are_plain_keys(keys: Collection[Any]) -> bool:
    """Is a dict with these keys stored as the JSON object that it looks like?"""
    if countOf(map(type, keys), str) < len(keys):
        return False
    joined = "".join(keys)
    return survives_json(joined) and not (len(keys) == 1 and joined[:1] == "$")
