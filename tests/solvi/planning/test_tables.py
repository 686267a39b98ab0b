"""Plans as CSV and as DataFrames, and the tables that users hand in."""

import csv
import io
from datetime import date, time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solvi import Catalog
from solvi.planning import Assign, Grid, Order, Routes, read_csv, read_plan, review
from tests.solvi.planning.problems import cases

DAYS = [date(2026, 3, 4), date(2026, 4, 3)]
GRID = Grid(["Zoë", "007"], DAYS, ["-", "9-17", "Late"])
ROSTER = {"Zoë": ("9-17", "-"), "007": ("Late", "Late")}


def judged(plan, shape=None):
    return review(Catalog(), {}, plan, shape=shape)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return save


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(cases(), st.data())
def test_every_shape_comes_back_from_its_csv(tmp_path, case, data):
    plan = data.draw(st.sampled_from(case.plans))
    judged(plan, case.shape).to_csv(tmp_path / "plan.csv")
    assert read_plan(tmp_path / "plan.csv", case.shape) == plan


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(st.text("aA=+-@'\",;\t\n 01é", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True)
)
def test_any_text_comes_back_and_none_is_a_formula(tmp_path, names):
    plan, shape = dict(zip(names, reversed(names), strict=True)), Assign(dict.fromkeys(names, names))
    text = judged(plan, shape).to_csv(tmp_path / "plan.csv")
    assert read_plan(tmp_path / "plan.csv", shape) == plan
    assert not [c for row in csv.reader(io.StringIO(text)) for c in row if c[0] in "=+-@" and c != "-"]


def test_only_text_that_a_spreadsheet_would_change_is_marked():
    changed = ["=1+1", "+49 30", "-x", "@a", "007", "9-17", "1e5", "MAR1", "true", "06:00", "1" * 16]
    kept = ["-", "12", "2026-03-02", "Mon 2 Mar", "May", "E1", "Room 2", -3, 1.5]
    lines = judged((*changed, *kept)).to_csv().splitlines()[1:]
    assert [line.partition(",")[2] for line in lines] == [*(f"'{text}" for text in changed), *map(str, kept)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffrow;04.03.2026;03.04.2026\r\nZoë;9-17;-\r\n7;Late;Late\r\n;;\r\n",
        "Ward 3,,\n\nName,3/4/2026,4/3/2026\n'007, late ,LATE\n\nzoe\u0308,'9-17,-\n",
        "2026-04-03,2026-03-04,row\n-,9-17,Zoë\nLate,Late,007\n",
        "sep=\t\nrow\t3 April 2026\t2026-03-04 00:00:00\t\nZoë\t-\t9-17\t\n007\tLate\tLate\t\n",
    ],
)
def test_a_grid_that_a_spreadsheet_saved_again(saved, text):
    assert read_plan(saved(text), GRID) == ROSTER


def test_values_that_look_alike_stay_apart(saved):
    values = ["=a", "'=a", "a", "A", "007", 7, 1e-05]
    plan, shape = dict(enumerate(values)), Assign(dict.fromkeys(range(len(values)), values))
    assert read_plan(saved(judged(plan, shape).to_csv().replace("1e-05", "1.00E-05")), shape) == plan


def test_times_tuples_and_sorted_lines(saved):
    shape = Assign({("maths", 1): [(time(14), "A"), (time(9), "B")]})
    text = "Item 1,Item 2,Value 1,Value 2\nmaths,1.0,2:00 PM,a\n"
    assert read_plan(saved(text), shape) == {("maths", 1): (time(14), "A")}
    text = "item;vehicle;position\nc;van;1,5\na;van;2\nb;van;1\nd;;\n"
    assert read_plan(saved(text), Routes("abcd", ["van"], "d")) == {"van": ("b", "c", "a")}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("row,2026-03-04,2026-04-03\nZoë,Lat,-", r"line 2: the shape has no value 'Lat'.*Late"),
        ("row,2026-03-04,2026-04-03\nZoë,-,-\nZOË,-,-", "line 3: 'Zoë' stands in the file twice"),
        ("row,03/04/2026\nZoë,-", "not clear which column '03/04/2026' is"),
        ("name,age\nZoë,3", "has none of the Grid's columns"),
        ('row,2026-03-04\n"Zoë,-', "line 2 is not valid CSV"),
        ("\n", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(saved, lines, message):
    with pytest.raises(ValueError, match=message):
        read_plan(saved(lines), GRID)


def test_what_the_shape_has_lost_is_passed_over_with_a_warning(saved):
    with pytest.warns(UserWarning) as caught:
        plan = read_plan(saved("row,2026-03-03,2026-03-04\nZoë,-,Late\nGone,-,-\n"), GRID)
    assert plan == {"Zoë": ("Late", None)}
    assert ["'2026-03-03'" in str(caught[0].message), "'Gone'" in str(caught[1].message)] == [True, True]


def test_pandas_frames_keep_the_values_as_they_are():
    frame = judged(ROSTER, GRID).to_frame()
    assert (list(frame.index), list(frame.columns), frame.loc["Zoë", DAYS[0]]) == (
        ["Zoë", "007"],
        DAYS,
        "9-17",
    )
    frame = judged({0: (2,)}, Routes([1, 2], [0, 1], optional=[1])).to_frame()
    assert frame.to_csv(index=False).split() == ["vehicle,position,item", "0,1,2", "1,,", ",,1"]
    assert judged(("=a",), Order(["=a"])).to_frame().to_dict("records") == [{"position": 1, "item": "=a"}]
    assert list(judged({"a": (1, "x")}, Assign({"a": [(1, "x")]})).to_frame()) == [
        "item",
        "value_1",
        "value_2",
    ]


COLUMNS = {"name": ["Ada", "Ben"], "first_day": date, "hours": float}


def test_read_csv(saved):
    text = "Staff;;;\n\nHours;Note;First day;NAME\n7,5;a, b;03/04/2026;ada\n;;;\n8;;13/04/2026;Ben\n"
    assert read_csv(saved(text), COLUMNS) == [
        {"name": "Ada", "first_day": date(2026, 4, 3), "hours": 7.5},
        {"name": "Ben", "first_day": date(2026, 4, 13), "hours": 8},
    ]
    with pytest.raises(ValueError, match='save it as "CSV UTF-8"'):
        read_csv(saved(text, "utf-16"), COLUMNS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Ada,03/04/2026,8", "line 2, column 'first_day': .* write 2026-04-03 or 2026-03-04"),
        ("Ada,2026-03-04,1.250", "thousands or decimals"),
        ("Ada,2026-03-04,7,5", "more cells than the header"),
        ("Ada,2026-03-04", "an empty cell is not a number"),
        ("Adam,2026-03-04,8", "'Adam' is not known.*Ada"),
    ],
)
def test_read_csv_does_not_guess(saved, line, message):
    with pytest.raises(ValueError, match=message):
        read_csv(saved(f"name,first_day,hours\n{line}"), COLUMNS)
