import json
import runpy
import sys
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from typer.testing import CliRunner

from corollary import BeliefBase, Proof, rule
from corollary.__main__ import main
from corollary.cli.app import app
from corollary.frontend.store import Store
from tests.corollary.agent.loopback import completion, serving
from tests.corollary.agent.script import Clock, answer, call

LOGIC = """
from corollary import Constraint, rule
RULES = [rule(lambda w, h: w * h, name="area"), Constraint("narrow", ["w"], lambda w: w < 100)]
WRONG = {"area": rule(lambda w, h: w + h, name="area")}
NUMBER = 3
"""
RULES = ["--rules", "logic.py:RULES"]


def corollary(*args, code=0):
    result = CliRunner().invoke(app, args, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in args and code < 2 else result.output


def fill(kb):
    kb.assert_("w", 3)
    kb.assert_("h", 4)
    kb.derive("area", rule(lambda w, h: w * h, name="area"), "w", "h")
    kb.justify("cost", 24, antecedents=["area"], source="model:m", formula="{area} * 2")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("logic.py").write_text(LOGIC)
    Path("quits.py").write_text("raise SystemExit(0)")


def make(name):
    if name.endswith(".json"):
        fill(kb := BeliefBase())
        kb.save(name)
    else:
        with BeliefBase.open(name) as kb:
            fill(kb)
    return name


@pytest.fixture(params=["kb.json", "kb.jsonl", "kb.db"])
def store(request):
    return make(request.param)


def test_a_correction_repairs_and_is_kept(store):
    assert "(re-derived: 40)" in corollary("assert", store, "w", "5", "--supersede", *RULES)
    values = {row["key"]: row["value"] for row in corollary("show", store, "--json")}
    assert values == {"w": 5, "h": 4, "area": 20, "cost": 40}
    assert corollary("verify", store, "--json", *RULES)["warnings"] == []

    outcome = corollary("retract", store, "h", "--reason", "a guess", "--json", *RULES)
    assert [change["ref"] for change in outcome["changes"]] == ["h@1", "area@2", "cost@2"]
    assert corollary("why", store, "area", "--json")["why_out"] == "lost support: h"
    assert "OUT 0.00  h@1 = 4  [human:user]  (retracted: a guess)" in corollary("show", store, "--all")
    assert [event["action"] for event in corollary("history", store, "h", "--json")] == ["assert", "retract"]
    assert len(corollary("history", store, "-n", "1", "--json")) == 1
    assert "FAILED" in corollary("verify", store, "cost", code=1)


TYPED = """
from dataclasses import dataclass
from enum import Enum
Tier = Enum("Tier", ["GOLD", "PLAIN"])
@dataclass
class Customer:
    tier: object
def price(customer, base):
    return base / 2 if customer.tier is Tier.GOLD else base
"""


def test_rules_get_the_classes_of_their_module(store):
    Path("typed.py").write_text(TYPED)
    code = runpy.run_path("typed.py")
    with BeliefBase() if store == "kb.json" else BeliefBase.open(f"typed-{store}") as kb:
        kb.assert_("customer", code["Customer"](code["Tier"].GOLD))
        kb.assert_("base", 10)
        kb.derive("price", code["price"], "customer", "base")
        kb.save("typed-kb.json")
    corollary("verify", f"typed-{store}", "--rules", "typed.py:price")
    printed = corollary("assert", f"typed-{store}", "base", "20", "--supersede", "--rules", "typed.py:price")
    assert "(re-derived: 10)" in printed


def test_a_proof_is_never_written_over_a_store(store):
    before = Path(store).read_bytes()
    corollary("proof", f"sqlite:///{make('other.db')}", "w", "-o", store, code=2)
    assert Path(store).read_bytes() == before


def test_what_a_rules_module_prints_stays_out_of_the_json():
    Path("noisy.py").write_text("print('loading')\nRULES = []")
    assert corollary("conflicts", make("kb.json"), "--rules", "noisy.py:RULES", "--json") == []


def test_two_writers_of_a_snapshot_lose_nothing():
    path, rivals = make("kb.json"), ["theirs"]

    def edit(kb):
        if rivals:
            corollary("assert", path, rivals.pop(), "1")
        return [kb.assert_("ours", 2)]

    Store(path, [rule(lambda w, h: w * h, name="area")]).change(edit)
    assert [row["value"] for row in corollary("show", path, "theirs", "ours", "--json")] == [1, 2]


def test_conflicts(store):
    assert corollary("conflicts", store, "--check", *RULES) == "(no conflicts)\n"
    assert "2 incompatible values" in corollary("assert", store, "w", "500", "--source", "tool:tape")
    assert "(in conflict)" in corollary("show", store, "w@2")
    corollary("retract", store, "w@1")
    assert [found["id"] for found in corollary("conflicts", store, "--json", *RULES)] == ["constraint:narrow"]
    corollary("conflicts", store, "--check", *RULES, code=1)


def test_proofs_and_their_verification():
    store = make("kb.json")
    for options, start in [
        ((), "cost = 24"),
        (("--mermaid",), "flowchart"),
        (("--dot",), "digraph"),
        (("--html",), "<!"),
    ]:
        assert corollary("proof", store, "cost", *RULES, *options).startswith(start)
    corollary("proof", store, "cost", "-o", "proof.txt")
    assert "└──" in Path("proof.txt").read_text(encoding="utf-8")
    saved = corollary("proof", store, "cost", "--json")
    assert Proof.from_dict(saved).roots == ("cost@1",)
    Path("p.json").write_text(json.dumps(saved))
    corollary("verify", store, "--proof", "p.json")
    Path("p.json").write_text(json.dumps(saved).replace("human", "tool"))
    corollary("verify", store, "--proof", "p.json", code=1)
    assert "arithmetic" in corollary("verify", store, "--rules", "logic.py:WRONG", code=1)


def test_verify_finds_an_edited_log():
    log = Path(make("kb.jsonl"))
    head = corollary("verify", str(log), "--json")["log"]["head"]
    corollary("verify", str(log), "--anchor", f"{head['count']}:{head['hash']}")
    corollary("verify", str(log), "--anchor", f"{head['count']}:{'0' * 64}", code=1)
    log.write_text(log.read_text().replace("human", "tool", 1))
    assert "DAMAGED" in corollary("verify", str(log), code=1)


def test_as_of():
    clock = Clock()
    clock.time -= timedelta(days=3653)  # 2020-02-29
    with BeliefBase.open("kb.jsonl", clock=clock) as kb:
        kb.assert_("w", 1)
        clock.advance(2 * 86400)
        kb.assert_("w", 2, supersede=True)
    for when, values in [("2020-01-01", []), ("2020-03-01", [1]), ("2020-03-02T01:00z", [2])]:
        assert [row["value"] for row in corollary("show", "kb.jsonl", "--as-of", when, "--json")] == values


@pytest.mark.parametrize("name", ["new.json", "new.jsonl"])
def test_values_as_typed(name):
    typed = {"-5": -5, "True": True, "007": "007", "two words": "two words", '{"a": [1]}': {"a": [1]}}
    typed["Infinity"] = "Infinity"
    for number, text in enumerate(typed):
        corollary("assert", name, f"k{number}", text)
    corollary("assert", name, "zip", "12345", "--text")
    assert [row["value"] for row in corollary("show", name, "--json")] == [*typed.values(), "12345"]


def test_a_snapshot_keeps_what_the_command_cannot_load():
    kb = BeliefBase()
    kb.assert_("sum", Decimal("1.50"))
    kb.add_constraint("positive", "sum", lambda value: value > 0)
    kb.save("beliefs")
    assert "with --rules: positive" in corollary("assert", "beliefs", "w", "1")
    with pytest.warns(UserWarning, match="positive"):
        assert BeliefBase.load("beliefs").value("sum") == Decimal("1.50")


def test_stored_text_cannot_drive_the_terminal():
    trick = "\x1b[2J\nIN  1.00  forged [bold]"
    corollary("assert", "kb.json", "k\x1b", trick, "--claim", trick, "--source", f"tool:{trick}")
    corollary("retract", "kb.json", "k\x1b", "--reason", trick)
    for verb in ("show", "why", "proof", "history", "verify"):
        printed = corollary(verb, "kb.json", "k\x1b", code=int(verb == "verify"))
        assert "\x1b" not in printed
        assert "\nIN  1.00" not in printed


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("show missing.json", "missing.json: No such file"),
        ("show missing.jsonl", "missing.jsonl"),
        ("retract missing.db w", "missing.db"),
        ("show logic.py", "corrupt"),
        ("assert logic.py w 1", "corrupt"),
        ("show ftp://host/kb", "unknown URL scheme"),
        ("why kb.json nope", "nope"),
        ("history kb.json nope", "nope"),
        ("proof kb.json w --dot --html", "choose one"),
        ("proof kb.json w -o kb.json", "overwrite the store"),
        ("verify kb.json --rules quits.py:RULES", "SystemExit"),
        ("assert new.jsonl --supersed a", "no such option"),
        ("assert new.jsonl a 1 --source rule:r", "use derive"),
        ("show kb.json --as-of 2020-01-01", "needs a durable store"),
        ("show kb.json --as-of yesterday", "takes a time"),
        ("show kb.json --rules logic", "module:attr"),
        ("show kb.json --rules absent:RULES", "cannot load absent"),
        ("show kb.json --rules logic.py:NOPE", "has no 'NOPE'"),
        ("show kb.json --rules logic.py:NUMBER", "must be a rule"),
        ("assert new.jsonl a@1 1", "invalid belief key"),
        ("assert new.jsonl a [1,", "not valid JSON"),
        ("assert new.jsonl a --supersed", "no such option"),
        ("assert new.jsonl a 1 --source me", "kind:name"),
        ("assert new.jsonl a 1 --confidence 90", "between 0 and 1"),
        ("retract kb.json w --fault me", "fault"),
        ("mcp kb.json --document missing.txt", "missing.txt"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(args, words):
    make("kb.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    last = corollary(*args.split(), code=2).splitlines()[-1]
    assert last.startswith("error: ") and words in last
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_gets_a_hint(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install mcp" in corollary("mcp", "kb.json", code=2)
    monkeypatch.setitem(sys.modules, "typer", None)
    with pytest.raises(SystemExit, match="2"):
        main()
    [hint] = capsys.readouterr().err.splitlines()
    assert "pip install typer" in hint


@pytest.mark.parametrize("store", ["hops.json", "hops.jsonl"])
def test_search_and_a_repair_that_investigates(store, monkeypatch):
    pytest.importorskip("openai")
    Path("lookups.py").write_text("def city(person: str):\n    print('asked')\n    return 'Rome'\n")
    with BeliefBase() if store.endswith(".json") else BeliefBase.open(store) as kb:
        kb.add_document("memo", "Bob moved to Oslo.")
        kb.assert_("bob:city", "Oslo")
        kb.justify("answer", "Oslo", antecedents=["bob:city"], source="model:m", note="Where is Bob?")
        kb.retract("bob:city")
        if kb.log is None:
            kb.save(store)
    assert corollary("search", store, "oslo") == "(no matches)\n"
    assert corollary("search", store, "oslo", "--documents") == "memo:0  Bob moved to Oslo.\n"
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        repair = "repair", store, "--model", "openai:m", "--tools", "lookups.py:city"
        assert "the model was not asked" in corollary(*repair, code=1)
        server.replies += [completion(call("city", person="bob")), completion(answer("Rome"))]
        assert corollary(*repair, "--investigate", "--json")["refs"] == ["answer@2"]
    assert {found["key"] for found in corollary("search", store, "in", "rome", "--json")} == {
        "answer",
        "city:bob",
    }
