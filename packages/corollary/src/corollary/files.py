"""What corollary's JSON files share: tagged values, and format and version checks."""

from __future__ import annotations

import gc
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any, TypeVar

from tracecore import EncodeError, decode, encode

from .values import MAX_DEPTH, detach

T = TypeVar("T")
Convert = Callable[[Any], Any]
PathLike = str | os.PathLike[str]

_MAX_PLAIN_BITS = 2000  # Python can be set to refuse longer decimal integers


class _NeedsTags(Exception):
    """A value is not plain JSON."""


def write_values(
    build: Callable[[Convert], T], default: Convert | None = None, *, always_tagged: bool = False
) -> tuple[T, bool]:
    """Call `build(write)`, which must pass each user value through `write`; also say if tags were needed.

    Data that JSON can hold is written as it is. One value that it cannot hold makes every value go
    through tracecore's tags, and the file then takes a higher version. `default` replaces values
    that have no stored form, which otherwise raise `TypeError`.
    """

    def run(write: Convert) -> T:
        return build(write if default is None else lambda value: write(_storable(value, default)))

    try:
        return (run(encode), True) if always_tagged else (run(_plain), False)
    except _NeedsTags:
        return run(encode), True


def value_reader(tagged: bool, types: Iterable[type] = ()) -> Convert:
    """The function that undoes `write_values` for one value."""
    return partial(decode, types=tuple(types)) if tagged else detach


def _plain(value: Any, room: int = MAX_DEPTH + 2) -> Any:
    kind = type(value)
    if kind is str:
        if value.isascii() or encode(value) is value:
            return value
    elif kind is int:
        if value.bit_length() < _MAX_PLAIN_BITS:
            return value
    elif kind is bool or value is None or (kind is float and isfinite(value)):
        return value
    elif room and (kind is list or kind is tuple):
        return [_plain(item, room - 1) for item in value]
    elif room and kind is dict and all(type(key) is str for key in value):
        return {key: _plain(item, room - 1) for key, item in value.items()}
    raise _NeedsTags


def _storable(value: Any, default: Convert) -> Any:
    if type(value) is dict:
        return {key: _storable(item, default) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_storable(item, default) for item in value]
    try:
        encode(value)
    except EncodeError:
        return default(value)
    return value


def check_header(data: Any, format: str, newest: int) -> int:
    """The version of a document that must be in `format` and no newer than `newest`."""
    found = data.get("format") if isinstance(data, Mapping) else None
    if found != format:
        raise ValueError(f"not a {format} snapshot: its format is {found!r}")
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"corrupt Corollary snapshot: its version must be an integer, not {version!r}")
    if version > newest:
        raise ValueError(
            f"this {format} snapshot has version {version}, newer than the {newest} "
            "that this release reads; upgrade corollary"
        )
    return version


@contextmanager
def reading() -> Iterator[None]:
    """Turn whatever a damaged document causes inside the block into one `ValueError`."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"corrupt Corollary snapshot: missing {error}") from error
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"corrupt Corollary snapshot: {error}") from error


class collector_paused:
    """A block that holds off the cycle collector, which finds nothing in bulk work but slows it."""

    def __enter__(self) -> None:
        self._was_on = gc.isenabled()
        if self._was_on:  # else another thread's pause may end just now, and no one would switch it back on
            gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_on:
            gc.enable()


def parse_json(text: str | bytes) -> Any:
    """Parse a document. Bytes may be in any encoding that JSON allows, with or without a BOM."""
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"corrupt Corollary snapshot: not valid JSON: {error}") from error


def read_json(path: PathLike) -> Any:
    """Parse the JSON file at `path`."""
    return parse_json(Path(path).read_bytes())
