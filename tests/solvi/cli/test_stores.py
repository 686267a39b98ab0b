import json
from pathlib import Path

import pytest

from tests.tracecore.logs import backends as logs
from tracecore import open_log

SYSTEM = "--system catalog.py:system"


def fill(shop, where="d.jsonl"):
    """Store a yes, a forced no and an abstention."""
    states = [{"price": 1, "quantity": 8, "budget": 9}, {"price": 9, "quantity": 8, "budget": 9}, {}]
    line = f"ask catalog.py:system - --store {where} --json"
    return [shop(line, code=int(not state), stdin=json.dumps(state))["stored_id"] for state in states]


@pytest.fixture
def ids(shop):
    return fill(shop)


def test_every_verb_on_every_backend(shop, location):
    first, *others = fill(shop, location)
    assert shop(f"replay {location} {SYSTEM} --json") == []
    assert shop(f"diff {location} {SYSTEM} --json")["total"] == 3
    assert shop(f"report {location} --json")["questions"]["approve"]["status"] == {
        "ok": 1,
        "forced": 1,
        "abstain": 1,
    }
    assert shop(f"show {location} {first} --json")["answers"] == {"approve": ["yes", 1.0, "ok"]}
    assert shop(f"erase {location} {first} --reason asked --json") == {"erased": [first]}
    assert "erased before" in shop(f"erase {location} {first}")
    assert "erased  True" in shop(f"show {location} {first}")
    assert [item["id"] for item in shop(f"log {location} --json")] == others
    head = shop(f"copy {location} copy.db --json")["head"]
    assert shop("verify copy.db --json") == {
        "ok": True,
        "count": 4,
        "head": head,
        "legacy": 0,
        "problems": [],
    }
    assert "already holds records" in shop(f"copy {location} copy.db", 2)


def test_log_filters(shop, ids):
    def listed(options):
        return [ids.index(item["id"]) for item in shop(f"log d.jsonl {options} --json")]

    assert listed("--status forced") == listed("--safeguard hard_check") == listed("--answer no") == [1]
    assert listed("-n 2 --question approve") == [1, 2]
    assert listed("--until 2001-01-01") == listed("--model none") == listed("--kind search") == []
    _, row = shop("log d.jsonl --status forced").splitlines()
    assert row.endswith("approve=no (forced)")
    assert 1 in listed(f"--since {row.split()[2]}")


def test_damage_is_reported_by_every_verb(shop, ids, edit):
    edit("d.jsonl", '"price":9', '"price":1')
    assert shop("verify d.jsonl --json", 1)["problems"][0][:2] == [1, ids[1]]
    assert ids[1] in shop("verify d.jsonl", 1)
    assert "data damaged" in shop(f"replay d.jsonl {SYSTEM}", 1)
    assert "damaged" in shop(f"diff d.jsonl {SYSTEM}", 1)
    assert "damaged at entry 1" in shop("copy d.jsonl new.jsonl", 1)
    assert "DAMAGED" in shop("log d.jsonl")
    assert "This record is damaged" in shop(f"show d.jsonl {ids[1]}")
    assert "Damaged records: 1" in shop("report d.jsonl")


def test_an_anchor_exposes_a_rewrite(shop, ids):
    anchor = shop("verify d.jsonl").split()[-1]
    shop(f"verify d.jsonl --anchor {anchor}")
    fill(shop, "other.jsonl")
    shop(f"verify other.jsonl --anchor {anchor}", 1)
    assert "COUNT:HASH" in shop("verify d.jsonl --anchor 3", 2)


def test_verify_and_copy_take_any_tracecore_log(solvi):
    with open_log("other.jsonl") as log:
        entry = log.append("event", {"what": 1})
    assert solvi("copy other.jsonl other.db --json")["head"] == solvi("verify other.db --json")["head"]
    assert "what  1" in solvi(f"show other.db {entry.id}")


def test_replay_and_diff_after_a_change(shop, ids, edit):
    assert "every decision replays" in shop(f"replay d.jsonl {SYSTEM}")
    edit("catalog.py", "quantity <= 10", "quantity <=  5")
    assert [failure["id"] for failure in shop(f"replay d.jsonl {SYSTEM} --json", 1)] == ids[:1]
    assert "recorded True, now False" in shop(f"replay d.jsonl {SYSTEM} --trust-models", 1)
    assert "approve: yes → no" in shop(f"diff d.jsonl {SYSTEM}", 1)
    assert shop(f"diff d.jsonl {SYSTEM} --limit 1 --json", 1).keys() >= {
        "changed",
        "errors",
        "catalog",
        "by_question",
    }
    assert shop(f"report d.jsonl {SYSTEM} --json")["replay"]["failed"] == 1
    shop(f"diff d.jsonl {SYSTEM} --status forced")
    assert "nothing was replayed" in shop(f"replay d.jsonl {SYSTEM} --until 2001-01-01")


def test_report_files(shop, ids):
    shop("report d.jsonl --md out/r.md --html out/r.html --examples 1")
    assert Path("out/r.md").read_text() == shop("report d.jsonl --examples 1")
    assert "<svg" in Path("out/r.html").read_text()
    assert shop(f"report d.jsonl --id {ids[1]} --json")["given"]["price"] == 9
    assert "standard output" in shop("report d.jsonl --md - --json", 2)


def test_no_report_is_written_over_a_store(shop, ids):
    shop("copy d.jsonl d.db")
    for store in ("d.jsonl", "sqlite:///d.db"):
        for out in ("./d.jsonl", "d.jsonl.head", "d.db"):
            assert "belongs to a store" in shop(f"report {store} --html {out}", 2)
        assert shop(f"verify {store} --json")["count"] == 3


def test_misuse(shop, ids):
    for line, message in {
        "verify gone.jsonl": "gone.jsonl",
        "log gone.db": "gone.db",
        "copy gone.jsonl gone.db": "gone.jsonl",
        "verify ftp://host/x": "unknown URL scheme",
        "show d.jsonl 0123": "no record with the id",
        "erase d.jsonl ''": "no record with the id",
        "report d.jsonl --id 0123": "no record with the id",
        f"report d.jsonl --id {ids[0]} --status ok": "no filters",
        "report d.jsonl --question aprove": "did you mean 'approve'?",
        f"replay d.jsonl {SYSTEM} --question aprove": "did you mean 'approve'?",
        f"diff d.jsonl {SYSTEM} --safeguard hardcheck": "did you mean 'hard_check'?",
        "log d.jsonl --since 03/04/2026": "2026-03-01",
        "log d.jsonl --status fine": "fine",
    }.items():
        assert message in shop(line, 2), line
    assert not list(Path().glob("gone*"))


@pytest.mark.parametrize("secret", ["//me:hunter2@", "//me:hun@ter/2@"])
def test_no_message_holds_a_password(shop, secret, tmp_path):
    url = f"postgresql:{secret}/db?host={tmp_path}&password=hunter2"  # a socket folder with no server in it
    for line in (
        "verify {}",
        "{}",
        "verify d.jsonl {}",
        "ask {} example.json",
        "ask catalog.py:system {}",
        "test {}",
        "check {}",
    ):
        output = shop(line.format(url), 2)
        assert "hun" not in output, line
        assert "ter" not in output.replace("ter ", ""), line


def test_erase_leaves_the_records_of_other_programs_alone(solvi):
    with open_log("base.jsonl") as log:
        entry = log.append("change", {"key": "a"})
        assert "the program that wrote it" in solvi(f"erase base.jsonl {entry.id}", 2)
        assert list(log.entries()) == [entry]


def test_a_record_with_a_ruined_time_is_still_listed(shop):
    fill(shop, "d.db")
    logs.sql("d.db", "UPDATE tracecore_entries SET time = 'noon' WHERE seq = 1")
    assert shop("log d.db").count("DAMAGED") == 1
