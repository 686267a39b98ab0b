import json
import re
import runpy
import sys
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi import System
from tests.benchmarks.natural_plan_judge import JUDGES

EXAMPLE = Path(__file__).parents[2] / "examples" / "natural_plan"
PLANS = {
    "calendar": [
        {"day": "Tuesday", "start": "13:00", "end": "14:00"},
        {"day": "Friday", "start": "10:30", "end": "11:00"},
    ],
    "meeting": [["Carla", "Sofia", "Nuno"], ["Lotte", "Wout"]],
    "trip": [["Gdansk", "Kaunas", "Tartu", "Turku", "Malmo"], ["Turin", "St. Gallen", "Graz"]],
}


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        yield runpy.run_path(str(EXAMPLE / "solve.py"))


@pytest.fixture
def solve(example, tmp_path, capsys, monkeypatch):
    """Run the program on a file with this content: its exit status and what it printed."""

    def run(kind, content):
        (tmp_path / "in.jsonl").write_bytes(content.encode())
        monkeypatch.setattr(sys, "argv", ["solve.py", kind, str(tmp_path / "in.jsonl")])
        return example["main"](), [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def shipped(kind):
    return (EXAMPLE / "problems" / f"{kind}.jsonl").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", PLANS)
def test_the_shipped_problems(solve, kind):
    ids = [json.loads(line)["id"] for line in shipped(kind).splitlines()]
    due = [
        {"id": i, "plan": p, "exact": True, "replayed": True} for i, p in zip(ids, PLANS[kind], strict=True)
    ]
    assert solve(kind, shipped(kind)) == (0, due)
    as_typed = shipped(kind).replace(". ", ".  ").replace(" for ", "\\r\\nFOR ").replace("'", "’")
    assert solve(kind, "\ufeff" + as_typed.replace("\n", "\r\n\r\n")) == (0, due)


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("calendar", "Mei is free", "Mei hates mornings. Mei is free", "'Mei hates mornings'"),
        ("calendar", "after 14:00.", "after 14:00 unless it rains.", "unless it rains"),
        ("calendar", "Mei is free the entire week.", "", "the schedule of Mei"),
        ("calendar", "Jonas would", "Jona would", "'Jona' is not one of"),
        ("calendar", "entire week.", "entire week. Monday.", "stands alone"),
        ("calendar", "9:00 to 11:30", "11:30 to 9:00", "ends before it starts"),
        ("calendar", "9:00 to 11:30", "9:00 to 11:75", "11:75 is not a time"),
        ("meeting", "You arrive", "Avoid the bridge. You arrive", "'Avoid the bridge'"),
        ("meeting", "Belem to Baixa", "No trams Belem to Baixa", "'No trams Belem' is not a place"),
        ("meeting", "Belem to Estrela: 15.", "", "from Belem to Estrela"),
        ("meeting", "Belem to Estrela: 15.", "Belem to Estrela: 15.5.", "no rule reads"),
        ("meeting", "You arrive", "Belem to Estrela: 9. You arrive", "disagree"),
        ("meeting", "You'd like to meet Rui for a minimum of 100 minutes.", "", "how long to meet Rui"),
        ("trip", "3 days in Tartu.", "3 days in Tartu or Riga.", "'Tartu' is not one of"),
        ("trip", "You want to spend 3 days in Tartu.", "", "4 have a stay"),
        ("trip", "Turku and Malmo", "Turku via Malmo", "the flight 'Turku via Malmo'"),
        ("trip", "Gdansk and Turku.", "Gdansk and Turku. No flights on day 3.", "No flights on day 3"),
    ],
)
def test_what_cannot_be_read_is_an_error_for_that_problem_alone(solve, kind, old, new, cause):
    status, (bad, good) = solve(kind, shipped(kind).replace(old, new, 1))
    assert (status, list(bad), good["plan"]) == (1, ["id", "error"], PLANS[kind][1])
    assert cause in bad["error"]


def test_a_bad_line_is_named_and_the_rest_go_on(solve):
    status, found = solve("trip", '{"id": 1,\n[]\n{"id": 3}\n' + shipped("trip"))
    assert [(line["id"], line["error"][:6]) for line in found[:3]] == [
        (None, "line 1"),
        (None, "line 2"),
        (3, "line 3"),
    ]
    assert (status, [line["plan"] for line in found[3:]]) == (1, PLANS["trip"])


def test_a_problem_without_a_plan_says_so(solve):
    status, (found, _) = solve("trip", shipped("trip").replace("12 days", "13 days"))
    assert (status, found["plan"], found["exact"]) == (0, None, True)
    assert found["why"].startswith("nothing accepted in the whole space")


def test_the_demo(example, capsys):
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(EXAMPLE / "demo.py"), run_name="__main__")
    assert len(re.findall(r"asked; exact: |verify +ok|replay +ok", capsys.readouterr().out)) == 9


NAMES = ["Ann", "Bo", "Cy", "Di"]
windows = st.tuples(st.integers(1, 4), st.integers(0, 4), st.integers(1, 90))


@settings(max_examples=40)
@given(st.lists(windows, min_size=4, max_size=4), st.lists(st.integers(0, 200), min_size=25, max_size=25))
def test_the_most_friends_equal_brute_force_even_when_detours_are_quicker(example, windows, times):
    places = ["Home", *(f"{name} Street" for name in NAMES)]
    travel = {a: {b: times[5 * i + j] for j, b in enumerate(places) if b != a} for i, a in enumerate(places)}
    friends = [
        [name, place, f"{hour}:00PM to {hour + hours}:00PM", minutes]
        for name, place, (hour, hours, minutes) in zip(NAMES, places[1:], windows, strict=True)
    ]
    text = "".join(f"{a} to {b}: {travel[a][b]}. " for a in travel for b in travel[a])
    text += "You arrive at Home at 12:00PM. " + " ".join(
        f"{name} will be at {place} from {window}. You'd like to meet {name} for a minimum of {n} minutes."
        for name, place, window, n in friends
    )
    row = {"constraints": [["Home", "12:00PM"], *friends], "dist_matrix": travel, "golden_score": 0}
    orders = [order for count in range(5) for order in permutations(NAMES, count)]
    row["golden_score"] = max(len(order) for order in orders if JUDGES["meeting"](row, order)[0])
    kind = example["KINDS"]["meeting"]
    run = kind.solve(System(kind.catalog, kind.QUESTIONS), text)
    assert run.exact and JUDGES["meeting"](row, kind.plan(run)) == (True, True, True)


@pytest.mark.parametrize("kind", JUDGES)
def test_a_sample_of_the_public_problems(solve, shared_data, kind):
    lines = (shared_data / "natural-plan" / f"{kind}.jsonl").read_text(encoding="utf-8").splitlines()[::8]
    status, results = solve(kind, "\n".join(lines))
    assert status == 0
    for row, found in zip(map(json.loads, lines), results, strict=True):
        valid, golden, only_one = JUDGES[kind](row, found["plan"])
        assert valid and found["exact"] and found["replayed"] and (golden or not only_one), row["id"]
        if kind == "trip" and only_one:  # the judge can also say no
            assert not JUDGES[kind](row, found["plan"][::-1])[0]
