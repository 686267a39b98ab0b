"""NumPy's and pandas' values in the codec."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as drawn

from tracecore import EncodeError, Opaque, digest, dumps, fingerprint, loads
from tracecore.support import Readable


def round_trip(value, types=()):
    back = loads(dumps(value), types)
    assert type(back) is type(value)
    assert digest(back) == digest(value)
    return back


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    drawn.arrays(
        drawn.scalar_dtypes() | drawn.byte_string_dtypes() | drawn.unicode_string_dtypes(),
        drawn.array_shapes(min_side=0, max_side=12, max_dims=2),
    )
)
def test_any_array_comes_back(array):
    back = round_trip(array)
    assert back.dtype == array.dtype.newbyteorder("=")
    assert back.flags.writeable
    np.testing.assert_array_equal(back, array.astype(back.dtype), strict=True)


def test_object_and_structured_arrays():
    ragged = np.fromiter([[1, 2], [3, 4], None, date(2026, 3, 2)], object).reshape(2, 2)
    assert round_trip(ragged).tolist() == ragged.tolist()
    table = np.array([("ann", 3, (1.5, 2))], [("name", "U8"), ("hours", "i4"), ("place", "f8", (2,))])
    np.testing.assert_array_equal(round_trip(table), table, strict=True)


@pytest.mark.parametrize("side", [3, 30])
def test_a_digest_sees_items_shape_and_dtype_but_not_the_layout(side):
    array = np.arange(side * side, dtype="f8").reshape(side, side)
    assert digest(array) == digest(np.asfortranarray(array)) == digest(array.astype(">f8"))
    assert digest(array + np.nan) == digest(-(array + np.nan))
    changed = array.copy()
    changed[-1, -1] += 1
    assert (
        len({*map(digest, [array, changed, array.T, array.ravel(), array.astype("f4"), array.tolist()])}) == 6
    )


def test_numpy_numbers_are_stored_as_python_numbers():
    assert dumps([np.int64(3), np.float64(0.5), np.True_, np.str_("a"), np.array(7)]) == '[3,0.5,true,"a",7]'


@pytest.mark.parametrize(
    "value",
    [
        np.datetime64("2026-03-02"),
        np.datetime64("2026-03-02T08:00:00.000000001"),
        np.datetime64("NaT", "s"),
        np.timedelta64(90, "m"),
        pd.Timestamp("2026-03-02"),
        pd.Timestamp("2026-03-02 08:00:00.000000001"),
        pd.Timestamp("2026-10-25 00:30", tz="UTC").tz_convert("Europe/Paris"),
        pd.Timestamp("2026-10-25 01:30", tz="UTC").tz_convert("Europe/Paris"),
        pd.Timestamp("2026-03-02", tz="UTC"),
        pd.Timestamp("2026-03-02", tz=timezone(timedelta(hours=-3))),
        pd.Timedelta("1 day 3 ns"),
        pd.Period("2026-03", "M"),
        pd.Interval(pd.Timestamp("2026-03-02"), pd.Timestamp("2026-03-03"), "left"),
        pd.NaT,
        pd.NA,
    ],
    ids=repr,
)
def test_times(value):
    assert repr(round_trip(value)) == repr(value)
    assert repr(round_trip({value: 1})) == repr({value: 1})


@dataclass(frozen=True)
class Skill:
    name: str


def staff():
    return pd.DataFrame(
        {
            "name": ["Ann", None, "Zoë"],
            "hours": [38, 20, 0],
            "rate": [21.5, np.nan, 30.0],
            "lead": [True, False, False],
            "grade": pd.Categorical(["b", "a", None], ["b", "a"], ordered=True),
            "from": pd.to_datetime(["2026-03-02", None, "2026-01-01"]),
            "shift": pd.date_range("2026-03-28", periods=3, tz="Europe/Paris"),
            "rest": pd.to_timedelta([11, 12, None], "h"),
            "leave": pd.array([1, None, 3], "Int64"),
            "note": pd.array(["x", None, ""], "string"),
            "month": pd.period_range("2026-01", periods=3, freq="M"),
            "band": pd.cut([1, 5, 9], [0, 4, 10]),
            "mixed": [Decimal("1.10"), [1, 2], Skill("icu")],
            "words": pd.Series(["a", "b", "c"], dtype=object),
        }
    )


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[:0],
        lambda frame: frame[[]],
        lambda frame: frame.set_index("lead"),
        lambda frame: frame.set_index("shift").asfreq("D"),
        lambda frame: frame.set_index("month"),
        lambda frame: frame.set_index(["grade", "hours"]),
        lambda frame: frame[["hours", "hours", "rate"]],
        lambda frame: frame.groupby("lead")[["hours", "rate"]].agg(["sum", "max"]),
        lambda frame: pd.concat([frame] * 40),
        lambda frame: pd.DataFrame(),
    ],
)
def test_frames(shape):
    frame = shape(staff())
    pd.testing.assert_frame_equal(round_trip(frame, [Skill]), frame, check_exact=True)


def test_series_indexes_and_arrays():
    for _, column in staff().items():
        pd.testing.assert_series_equal(round_trip(column, [Skill]), column)
    days = pd.date_range("2026-03-02", periods=5, freq="B", name="day")
    assert round_trip(days).freq == days.freq
    assert list(round_trip(staff()["grade"].unique())) == list(staff()["grade"].unique())


def test_a_frames_digest_sees_cells_labels_and_dtypes():
    frame = staff()
    edited = staff()
    edited.loc[2, "rate"] = 30.01
    others = [edited, frame.rename(columns={"rate": "pay"}), frame[::-1], frame.astype({"hours": float})]
    assert digest(frame) == digest(staff())
    assert len({*map(digest, [frame, *others])}) == 5


def test_a_fingerprint_sees_a_frame_that_a_function_reads():
    def rate_from(frame):
        return lambda name: frame["rate"][name]

    one, other = pd.DataFrame({"rate": [1]}), pd.DataFrame({"rate": [2]})
    assert fingerprint(rate_from(one)) == fingerprint(rate_from(one.copy())) != fingerprint(rate_from(other))


@pytest.mark.parametrize(
    "value", [np.ma.array([1], mask=[True]), np.array([object()]), staff().groupby("lead"), np.dtype("f8")]
)
def test_what_cannot_be_stored_is_named(value):
    with pytest.raises(EncodeError, match="cannot be stored"):
        dumps(value)


@pytest.mark.parametrize(
    "text",
    [
        '{"$ndarray":["U999999999",[9],["a"]]}',
        '{"$ndarray":["O",[1],"AAAAAAAAAAA="]}',
        '{"$ndarray":["f8",[3],[1.0]]}',
        '{"$pandas":["read_pickle","x"]}',
        '{"$pandas":["array","dtype of a later pandas",[1]]}',
    ],
)
def test_what_cannot_be_built_stays_opaque(text):
    assert type(loads(text)) is Opaque
    assert dumps(loads(text)) == text


def test_without_the_libraries_values_stay_opaque_and_keep_their_digest():
    value = [staff(), np.eye(9)]
    code = (
        "import sys; sys.modules['numpy'] = sys.modules['pandas'] = None; import tracecore as t;"
        "value = t.loads(input()); print(*(item.name for item in value), t.digest(value))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=dumps(value), capture_output=True, text=True)
    assert done.stdout.split() == ["DataFrame", "ndarray", digest(value)], done.stderr


def test_they_are_shown_on_one_line():
    show = Readable(items=3, characters=80).repr
    assert show(np.arange(8).reshape(2, 4)) == "[[0, 1, 2, ...], [4, 5, 6, ...]]"
    assert show(staff()) == "<DataFrame of 3 rows: 'name', 'hours', 'rate', ...>"
    assert show(staff()["from"]) == "[2026-03-02 00:00, NaT, 2026-01-01 00:00]"
