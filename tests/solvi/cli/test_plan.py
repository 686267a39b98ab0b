import json
from pathlib import Path

import pytest

from solvi import JSONLStorage
from solvi.loading import Loader

PLAN = "plan catalog.py --budget 9000"


@pytest.fixture
def ward(solvi):
    solvi("init --template roster")
    return solvi


def test_a_sick_call_from_the_csv_or_the_json(ward):
    first = ward(f"{PLAN} --csv r.csv --save run.json --html r.html --json")
    assert first["legal"] and first == json.loads(Path("run.json").read_text())
    table = [line.split(",") for line in Path("r.csv").read_text("utf-8-sig").splitlines()]
    name = next(row[0] for row in table[1:] if row[4] != "off")
    with open("away.csv", "a", encoding="utf-8") as file:
        file.write(f"{name.upper()},5 March 2026,Sick\n")
    assert f"breaks present for {name}: is away on Thu 5 Mar" in ward("plan catalog.py --review r.csv", 1)

    Path("excel.csv").write_text("\r\n".join(";".join(row) for row in table), "utf-8")
    Path("bare.json").write_text(json.dumps({row[0]: row[1:] for row in table[1:]}))
    again = f"{PLAN} --change-cost 100 --pin-before 'thu 5 mar' --pin 'Hugo:Sun 15 Mar' --json --start"
    runs = [ward(f"{again} {start}") for start in ("excel.csv", "run.json", "bare.json")]
    assert runs[0]["changes"] == runs[1]["changes"] == runs[2]["changes"] != []
    assert len(runs[0]["pinned"]) == 8 * 3 + 1


def test_stored_plans_are_listed_shown_and_replayed(ward, edit):
    stored = ward(f"{PLAN} --store p.jsonl --csv first.csv --json")["stored_id"]
    assert f"{stored}" in ward("log p.jsonl") and "(plan) cost" in ward("log p.jsonl")
    assert "replays" in ward(
        f"show p.jsonl {stored} --system catalog.py:cat --csv again.csv --html again.html"
    )
    assert Path("again.csv").read_bytes() == Path("first.csv").read_bytes()
    assert "every decision and plan replays" in ward("replay p.jsonl --system catalog.py:system")
    assert ward(f"report p.jsonl --id {stored} --system catalog.py:system --json")["replay"]["failed"] == 0

    edit("catalog.py", "return 2 * sum(a == c", "return 1 + 2 * sum(a == c")
    assert stored in ward("replay p.jsonl --system catalog.py:cat", 1)
    assert ward("report p.jsonl --system catalog.py:system --json")["replay"]["failed"] == 1


def test_a_catalog_without_questions_can_be_linted(ward):
    Path("bare.py").write_text("from catalog import cat")
    assert ward("check bare.py --strict --json")["ok"]


def test_a_record_that_claims_a_lower_cost_does_not_replay(ward):
    run = ward(f"{PLAN} --json")
    with JSONLStorage("p.jsonl") as store, Loader() as loader:
        store.save_plan(run)
        forged = store.save_plan({**run, "cost": -1})
        assert [failure["id"] for failure in store.replay_all(loader.rules("catalog.py")[1])] == [forged]


def test_no_plan_names_the_conflict_and_keeps_the_earlier_csv(ward, edit):
    edit("staff.csv", "Greta,4,7", "Greta,8,7")
    Path("r.csv").write_text("earlier")
    output = ward("plan catalog.py --csv r.csv --html r.html --store p.jsonl", 1)
    assert "Greta cannot keep contract" in output and Path("r.csv").read_text() == "earlier"
    assert "Greta cannot keep contract" in Path("r.html").read_text("utf-8")
    assert "none found, exact" in ward("log p.jsonl")
    stored = ward("log p.jsonl --json")[0]["id"]
    assert "Greta" in ward(f"show p.jsonl {stored}")
    assert "none found" in ward(f"report p.jsonl --id {stored} --system catalog.py")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pin Ada", "name it with --start"),
        ("--start r.csv --pin Adaa", "no row 'Adaa'"),
        ("--start r.csv --pin-before Thu", "no column 'Thu'"),
        ("--start gone.csv", "gone.csv: No such file"),
        ("--start example.json", "neither a saved run nor a plan"),
        ("--html gone/r.html", "a folder that exists"),
        ("--csv catalog.py", "named twice"),
        ("example.json --csv staff.csv", "named twice"),
        ('--state \'{"staff": "gone.csv"}\'', "cannot read"),
        ('--state \'{"staff": "cover.csv"}\'', "has no column 'name'"),
    ],
)
def test_misuse(ward, options, message):
    Path("r.csv").write_text("row,Mon 2 Mar\nAda,off\n")
    assert message in ward(f"{PLAN} {options}", 2)
