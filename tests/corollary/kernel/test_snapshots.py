import codecs
import enum
import json
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary import Belief, BeliefBase, Justification, Source, Status, TrustLedger, rule
from corollary.files import reading
from corollary.kernel.persist import snapshot_records
from corollary.values import detach
from tests.corollary.kernel.helpers import RULES, START, Clock, refs, seconds, sums

SAMPLES = Path(__file__).parents[1] / "samples"
GARDEN = {
    "clock": Clock(START + seconds(120)),
    "rules": [rule(lambda w, n: w * n, name="area"), rule(lambda a: a >= 100, name="fits", confidence=0.98)],
}


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Plot:
    size: Decimal


RICH = [
    Decimal("1.10"),
    date(2030, 1, 2),
    {1, 2},
    b"\0",
    {1: "x"},
    {"$date": "no"},
    Colour.RED,
    Plot(Decimal(3)),
]


def sample():
    return json.loads((SAMPLES / "base.json").read_text())


def test_the_version_2_sample():
    kb = BeliefBase.load(SAMPLES / "base.json", **GARDEN)
    assert refs(kb.beliefs(Status.OUT)) == ["length@1", "area@1", "rain@1", "soil@2"]
    assert (kb.conflicted_keys(), kb.changes()) == ({"crop"}, [])
    assert [kb.confidence("plan"), kb.confidence("length")] == pytest.approx([0.432, 0.999587], abs=1e-6)
    assert kb.to_dict() == sample()
    kb.assert_("new", 1)
    assert kb.support("new").id == "j18"


def test_version_1_had_trust_folded_into_certainty():
    data = sample() | {"version": 1}
    data["justifications"][12]["confidence"] = 0.72
    assert BeliefBase.from_dict(data, **GARDEN).support("plan").confidence == pytest.approx(0.8)


def test_the_version_3_and_ledger_samples():
    kb = BeliefBase.load(SAMPLES / "base-v3.json", types=[Colour, Plot])
    assert kb.value("rich") == kb["rich"].metadata["copy"] == kb["rich"].source.args["copy"] == RICH
    inert = BeliefBase.load(SAMPLES / "base-v3.json")
    assert inert.value("rich") != RICH
    assert inert.to_dict() == kb.to_dict() == json.loads((SAMPLES / "base-v3.json").read_text())
    assert TrustLedger.load(SAMPLES / "ledger-v1.json").weighted("tool:t", at=START) == (1.0, 1.5)


@pytest.mark.parametrize("durable", [False, True])
def test_no_rule_runs_on_a_value_whose_class_was_not_passed(durable, tmp_path):
    kb = BeliefBase.open(tmp_path / "base.jsonl")
    kb.assert_("colour", Colour.RED)
    kb.assert_("n", 1)
    kb.derive("stop", rule(lambda colour, n: colour == Colour.RED, name="is_red"), "colour", "n")
    load, stored = (BeliefBase.open, kb.log.location) if durable else (BeliefBase.from_dict, kb.to_dict())
    loaded = load(stored, rules=kb.rules.values())
    loaded.assert_("n", 2, supersede=True)
    assert "pass that class in types=" in loaded.propagate().pending[0].reason
    assert loaded.replay()["kinds"] == {"not_restored": 1}


def test_plain_values_keep_version_2_and_are_never_read_as_tags(tmp_path):
    kb, value = BeliefBase(), [{"$date": "2030-01-02"}, (1, 2), 2**70, 1e-7, 0.1 + 0.2, "é\n"]
    kb.assert_("a", value, claim="half a pair \ud83d")
    kb.assert_("b", 1, source=Source.tool("t", {"$set": [1]}))
    kb.save(tmp_path / "base.json")
    assert (
        (tmp_path / "base.json")
        .read_text()
        .startswith('{\n  "format": "corollary.beliefbase",\n  "version": 2')
    )
    loaded = BeliefBase.load(tmp_path / "base.json")
    assert loaded.value("a") == [value[0], [1, 2], *value[2:]]
    assert loaded.to_dict() == kb.to_dict()


def test_an_enum_member_as_a_key_is_its_text():
    kb, key = BeliefBase(), enum.Enum("Key", {"TOTAL": "total"}, type=str).TOTAL
    assert kb.assert_(key, 1).ref == "total@1"
    assert BeliefBase.from_dict(json.loads(json.dumps(kb.to_dict()))).value(key) == 1


def test_a_value_with_no_stored_form_leaves_the_file_alone(tmp_path):
    kb = sums()
    kb.save(path := tmp_path / "base.json")
    before = path.read_bytes()
    kb.assert_("x", object())
    with pytest.raises(TypeError, match="cannot be stored"):
        kb.save(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["base.json"])


def test_a_kill_during_save_leaves_the_old_file_whole(tmp_path):
    sums().save(path := tmp_path / "base.json")
    before = path.read_bytes()
    program = (
        "import os, sys, corollary\n"
        "os.fsync = lambda fd: os.kill(os.getpid(), 9)\n"
        "corollary.BeliefBase().save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before


def test_code_and_a_shared_ledger_are_not_saved():
    shared = TrustLedger()
    kb = sums(BeliefBase(ledger=shared))
    kb.add_constraint("small", "a", bool)
    data = kb.to_dict()
    assert "ledger" not in data
    with pytest.warns(UserWarning, match="constraints=: small"):
        loaded = BeliefBase.from_dict(data, rules=RULES, ledger=shared)
    assert loaded.ledger is shared
    assert loaded.to_dict() == data  # so the next load warns again


def test_a_new_lambda_never_takes_the_name_of_a_saved_one():
    kb = sums()
    kb.derive("old", lambda a: a, "a")
    with pytest.warns(UserWarning, match="lambda:1"):
        loaded = BeliefBase.from_dict(kb.to_dict(), rules=RULES)
    assert loaded.derive("new", lambda a: -a, "a").source.name == "lambda:2"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_another_editor(tmp_path, encoding):
    text = (SAMPLES / "base.json").read_text().replace("\n", "\r\n").replace("+00:00", "Z")
    (tmp_path / "base.json").write_bytes(codecs.encode(text, encoding))
    assert BeliefBase.load(tmp_path / "base.json", **GARDEN).to_dict() == sample()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format="corollary.proof"), "not a corollary.beliefbase"),
        (lambda d: d.update(version=5), "newer"),
        (lambda d: d.pop("beliefs"), "corrupt Corollary snapshot: missing 'beliefs'"),
        (lambda d: d["beliefs"].pop(1), "not numbered"),
        (lambda d: d["beliefs"].append(d["beliefs"][0]), "not numbered"),
        (lambda d: d["beliefs"][0].update(retracted="false"), "corrupt"),
        (lambda d: d["justifications"].pop(0), "width@1 has no justification"),
        (lambda d: d["justifications"][2].update(antecedents=["ghost@1"]), "ghost@1"),
        (lambda d: d["justifications"][2].update(antecedents="width@1"), "list of strings"),
        (lambda d: d["justifications"][2].update(unless=["fits"]), "its own absence"),
        (lambda d: d["justifications"][2].update(id="j1"), "same id"),
        (lambda d: d["justifications"][2].update(confidence=7), "between 0 and 1"),
        (lambda d: d["justifications"][2].update(rule=None), "names no rule"),
        (lambda d: d["history"][0].update(at="yesterday"), "corrupt"),
        (lambda d: d["ledger"].update(outcomes=[]), "corrupt"),
    ],
)
def test_damage_is_refused(damage, message):
    data = sample()
    damage(data)
    with pytest.raises(ValueError, match=message):
        BeliefBase.from_dict(data, **GARDEN)


def test_odd_text_and_zones_are_saved_as_the_snapshot_has_them(tmp_path):
    clock, odd = Clock(), 'é"\\\n\ud800\u2028'
    kb = BeliefBase(clock=clock)
    for n, value in enumerate([odd[:4], 1.5, True, None, [1, {"a": 2}], odd, 10**5000]):
        clock.now = clock.now.astimezone(timezone(timedelta(hours=n)))
        kb.assert_(f'k"\\\ud800{n}', value, claim=odd, source=f"tool:{odd[:3]}")
        kb.add_document(odd, odd)
        kb.save(tmp_path / "base.json")
        assert json.loads((tmp_path / "base.json").read_text("utf-8")) == kb.to_dict()
        assert BeliefBase.load(tmp_path / "base.json").to_dict() == kb.to_dict()


@given(st.data())
def test_reading_records_quickly_agrees_with_from_dict(data):
    kb = BeliefBase(clock=Clock())
    for key in "abc":
        kb.assert_(key, 1)
        kb.derive(key * 2, abs, key)
    snapshot = kb.to_dict()
    kind = data.draw(st.sampled_from([Belief, Justification]))
    rows = (
        [entry["belief"] for entry in snapshot["beliefs"]] if kind is Belief else snapshot["justifications"]
    )
    row = data.draw(st.sampled_from(rows))
    field = data.draw(st.sampled_from([*row, "reads"]))
    row[field] = data.draw(
        st.sampled_from([..., None, True, 1, 1.0, "", "a b", "x", [], ["x"], [1], {}, {"x": 1}])
    )
    if row[field] is ...:
        del row[field]

    def outcome(records):
        try:
            with reading():
                return repr(list(records))
        except ValueError:
            return "refused"

    if kind is Belief:
        quick = snapshot_records.beliefs(snapshot["beliefs"], detach, snapshot_records.Times())
    else:
        quick = snapshot_records.justifications(rows, detach, snapshot_records.Times())
    assert outcome(quick) == outcome(map(kind.from_dict, rows))


def test_each_belief_has_its_own_metadata():
    kb = BeliefBase()
    first, second = kb.assert_("a", 1), kb.derive("b", abs, "a")
    first.metadata["seen"] = True
    assert (kb.to_dict()["beliefs"][0]["belief"]["metadata"], second.metadata) == ({"seen": True}, {})
    assert pickle.loads(pickle.dumps((second, kb.support("b")))) == (second, kb.support("b"))
