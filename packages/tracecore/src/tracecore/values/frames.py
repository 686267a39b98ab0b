"""pandas' frames, series, indexes and times as simpler values, and back.

It is imported when the first of them turns up. Columns are reduced to NumPy arrays wherever they can be.
"""

from __future__ import annotations

from datetime import timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd


def split(value: Any) -> list[Any]:
    """The kind of a pandas value, followed by what `join` needs to build it again."""
    if value is pd.NaT or value is pd.NA:
        return ["NaT" if value is pd.NaT else "NA"]
    if type(value) is pd.DataFrame:
        return ["DataFrame", value.columns, value.index, [_cells(column) for _, column in value.items()]]
    if type(value) is pd.Series:
        return ["Series", value.name, value.index, _cells(value)]
    if isinstance(value, pd.Index):
        return _split_index(value)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _split_array(value)
    if isinstance(value, pd.Timestamp):
        return ["Timestamp", value.to_datetime64(), _zone_name(value.tz)]
    if isinstance(value, pd.Timedelta):
        return ["Timedelta", value.to_timedelta64()]
    if isinstance(value, pd.Period):
        return ["Period", value.ordinal, value.freqstr]
    if isinstance(value, pd.Interval):
        return ["Interval", value.left, value.right, value.closed]
    raise TypeError("of pandas, only frames, series, indexes, arrays, times and intervals have a stored form")


def join(simple: list[Any]) -> Any:
    """Undo `split`."""
    kind, *parts = simple
    return _BUILDERS[kind](*parts)


def _cells(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _split_index(index: Any) -> list[Any]:
    if isinstance(index, pd.RangeIndex):
        return ["RangeIndex", index.name, range(index.start, index.stop, index.step)]
    if isinstance(index, pd.MultiIndex):
        return ["MultiIndex", [index.get_level_values(level) for level in range(index.nlevels)]]
    step = getattr(index, "freq", None)
    # A frequency with holidays of its own is not told by its name, so it is left out.
    named = step and not isinstance(index, pd.PeriodIndex) and step == _offset(step.freqstr)
    return ["Index", index.name, _cells(index), index.freqstr if named else None]


def _split_array(array: Any) -> list[Any]:
    if isinstance(array, pd.Categorical):
        return ["Categorical", array.categories, array.codes, bool(array.ordered)]
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return ["zoned", array.tz_convert(None).to_numpy(), _zone_name(array.tz)]
    return ["array", str(array.dtype), list(array)]


def _offset(name: str) -> Any:
    try:
        return pd.tseries.frequencies.to_offset(name)
    except ValueError:
        return None


def _zone_name(zone: tzinfo | None) -> str | int | None:
    """A zone's name in the IANA database, or the seconds by which a fixed one is ahead of UTC."""
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if (offset := zone.utcoffset(None)) is None:
        raise TypeError(f"its time zone {zone!r} has no name; convert it, as in tz_convert('Europe/Paris')")
    return int(offset.total_seconds())


def _in_zone(utc: Any, zone: str | int | None) -> Any:
    if zone is None:
        return utc
    # ZoneInfo vets the name, and pandas then picks its own kind of zone, which before version 3 is pytz's.
    place = ZoneInfo(zone).key if isinstance(zone, str) else timezone(timedelta(seconds=zone))
    return utc.tz_localize("UTC").tz_convert(place)


def _index(name: Any, cells: Any, step: str | None) -> Any:
    index = pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False)
    return index if step is None else type(index)(index, freq=step)


def _series(name: Any, index: Any, cells: Any) -> Any:
    return pd.Series(cells, index=index, dtype=cells.dtype, name=name)


def _frame(columns: Any, index: Any, cells: list[Any]) -> Any:
    # Columns go in by position and rows get their labels last, since labels of either may repeat.
    rows = pd.RangeIndex(len(index))
    frame = pd.DataFrame({place: _series(None, rows, column) for place, column in enumerate(cells)}, rows)
    return frame.set_axis(columns, axis="columns").set_axis(index, axis="index")


_BUILDERS: dict[str, Any] = {
    "NaT": lambda: pd.NaT,
    "NA": lambda: pd.NA,
    "DataFrame": _frame,
    "Series": _series,
    "Index": _index,
    "RangeIndex": lambda name, numbers: pd.RangeIndex.from_range(numbers, name),
    "MultiIndex": lambda levels: pd.MultiIndex.from_arrays(levels),
    "Categorical": lambda categories, codes, ordered: pd.Categorical.from_codes(codes, categories, ordered),
    "zoned": lambda utc, zone: _in_zone(pd.DatetimeIndex(utc), zone).array,
    "array": lambda dtype, cells: pd.array(cells, dtype=dtype),
    "Timestamp": lambda utc, zone: _in_zone(pd.Timestamp(utc), zone),
    "Timedelta": lambda duration: pd.Timedelta(duration),
    "Period": lambda ordinal, step: pd.Period(ordinal=ordinal, freq=step),
    "Interval": lambda left, right, closed: pd.Interval(left, right, closed),
}
