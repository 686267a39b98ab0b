"""NumPy's arrays and times as simpler values, and back. It is imported when the first of them turns up."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from math import prod
from typing import Any

import numpy as np

_LISTED = 64  # items: a smaller array of numbers stays readable, and a larger one is packed as bytes
_MAX_BYTES = 2**32  # a stored width of text could otherwise ask for any amount of memory
_NUMBERS = "biufcmM"
_DTYPE = re.compile(r"b1|[iu][1248]|f[248]|c8|c16|[mM]8(\[\w+\])?|[US]\d+|O|T")


def split_array(array: np.ndarray[Any, Any]) -> list[Any]:
    """`[dtype, shape, items]`. Equal arrays give equal results, however they lie in memory."""
    flat, shape = array.ravel(), list(array.shape)
    if array.dtype.names is not None:
        return ["fields", shape, [[name, flat[name]] for name in array.dtype.names]]
    name = _dtype_name(array.dtype)
    if flat.dtype.kind not in _NUMBERS or flat.size <= _LISTED:
        return [name, shape, _times(flat) if flat.dtype.kind in "mM" else flat.tolist()]
    packed = flat.astype(f"<{name}")
    if packed.dtype.kind in "fc":  # the bits of a NaN differ between processors
        floats = packed.view(packed.real.dtype)
        floats[np.isnan(floats)] = np.nan
    return [name, shape, b64encode(packed.tobytes()).decode()]


def join_array(simple: list[Any]) -> np.ndarray[Any, Any]:
    """Undo `split_array`."""
    name, shape, items = simple
    if name == "fields":
        array = np.empty(len(items[0][1]), [(field, cells.dtype, cells.shape[1:]) for field, cells in items])
        for field, cells in items:
            array[field] = cells
        return array.reshape(shape)
    dtype = _dtype(name)
    if dtype.itemsize * max(prod(shape), len(items) * isinstance(items, list)) > _MAX_BYTES:
        raise ValueError(f"an array is larger than the limit of {_MAX_BYTES // 2**30} GiB")
    if isinstance(items, str):
        return np.frombuffer(b64decode(items), dtype.newbyteorder("<")).astype(dtype).reshape(shape)
    if name == "O":  # `np.array` would take lists among the items for one more dimension
        return np.fromiter(items, dtype, len(items)).reshape(shape)
    return np.array(items, dtype).reshape(shape)


def split_scalar(scalar: np.generic) -> list[Any]:
    """`[dtype, item]`, for a scalar whose type matters."""
    name, _, (item,) = split_array(np.array([scalar]))
    return [name, item]


def join_scalar(simple: list[Any]) -> Any:
    """Undo `split_scalar`."""
    name, item = simple
    return join_array([name, [1], [item]])[0]


def _times(times: np.ndarray[Any, Any]) -> list[Any]:
    """Moments as ISO text, and durations as counts of their unit."""
    if times.dtype.kind == "M":
        return list(np.datetime_as_string(times.astype(times.dtype.newbyteorder("="))).tolist())
    counts = zip(times.astype("i8").tolist(), np.isnat(times), strict=True)
    return ["NaT" if absent else count for count, absent in counts]


def _dtype_name(dtype: np.dtype[Any]) -> str:
    name = dtype.kind if dtype.kind in "OT" else dtype.str[1:]
    if not _DTYPE.fullmatch(name):
        raise TypeError(f"its dtype {dtype} differs between machines; convert it with astype")
    return name


def _dtype(name: str) -> np.dtype[Any]:
    if not _DTYPE.fullmatch(name):
        raise ValueError(f"unknown dtype {name!r}")
    return np.dtype(name)
