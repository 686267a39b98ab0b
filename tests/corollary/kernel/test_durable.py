"""The durable base, on each backend."""

import json
import multiprocessing
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from corollary import (
    BeliefBase,
    CorollaryError,
    Derived,
    NotBelievedError,
    ReadOnlyError,
    Source,
    TrustLedger,
    rule,
)
from corollary.kernel.persist import journal
from tests.corollary.kernel.helpers import RULES, START, Clock, add, refs, rows, seconds, sums
from tracecore import LogDamaged, LogError, LogNotFound, open_log

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "base.jsonl"


@pytest.fixture(params=[False, True], ids=["events", "checkpoints"])
def checkpoints(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(journal, "MIN_EVENTS", 3)
    return request.param


def test_reopening_restores_everything_and_runs_no_rule(location, checkpoints):
    clock = Clock()
    with BeliefBase.open(location, clock=clock) as kb:
        sums(kb)
        kb.assert_("rich", (Decimal("1.10"), {1: b"x"}), ttl=seconds(1))
        kb.retract("a", fault="source", reason="typo")
        kb.assert_("a", 5)
        clock.advance(1)
        kb.propagate()
        kb.ledger.record("tool:other", True, at=START)
        kb.ledger.record("tool:forgotten", True)
        kb.ledger.reset("tool:forgotten")
        assert bool(kb.log.count("checkpoint")) == checkpoints
    with pytest.raises(ReadOnlyError, match="closed"):
        kb.assert_("late", 1)
    traps = [rule(pytest.fail, name=fn.__name__) for fn in RULES]
    with BeliefBase.open(location, clock=clock, rules=traps) as again:
        assert (again.to_dict(), again.beliefs(), again.changes()) == (kb.to_dict(), kb.beliefs(), [])
        assert again.latest("rich").value == (Decimal("1.10"), {1: b"x"})


def test_only_calls_that_return_reach_the_log(location):
    with BeliefBase.open(location) as kb:
        kb.assert_("a", 1)
        head = kb.log.head()
        with pytest.raises(KeyError), kb.batch():
            kb.assert_("b", 1)
            raise KeyError
        with kb.what_if() as trial:
            trial.retract("a", fault="source")
        kb.refresh()
        assert (kb.log.head(), kb.keys()) == (head, ["a"])
        with kb.batch():
            with pytest.raises(TypeError, match="cannot be stored"):
                kb.assert_("bad", object())
            kb.assert_("c", 1)
    with BeliefBase.open(location) as again:
        assert again.keys(None) == ["a", "c"]


def test_a_failed_write_is_undone_in_memory(path, monkeypatch):
    def full(fd):
        raise OSError(28, "No space left on device")

    kb = sums(BeliefBase.open(path))
    before = kb.to_dict()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", full)
        kb.retract("a", fault="source")
    assert kb.to_dict() == before
    kb.assert_("c", 1)
    assert BeliefBase.open(path, rules=RULES).to_dict() == kb.to_dict()


def write_fifty(location, name):
    with BeliefBase.open(location, rules=[add]) as kb:
        for i in range(50):
            with kb.batch():
                count = kb.value("count") + 1
                kb.assert_("count", count, supersede=True)
                kb.derive(f"{name}:{i}", add, kb.assert_(f"ticket:{count}", count).key)


def test_three_processes_lose_nothing(location):
    with BeliefBase.open(location, rules=[add]) as kb:
        kb.assert_("count", 0)
    fork = multiprocessing.get_context("fork")
    with BeliefBase.open(location, rules=[add]) as reader:
        reader.log.close()  # connections must not cross a fork
        writers = [fork.Process(target=write_fifty, args=(location, name)) for name in "xyz"]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        assert (reader.value("count"), reader.sync(), reader.sync()) == (0, 150, 0)
        assert sorted(reader.value(f"{name}:{i}") for name in "xyz" for i in range(50)) == [*range(1, 151)]
        assert reader.replay() == {"ok": True, "steps": 150, "mismatches": []}


def test_a_writer_catches_up_first_and_sees_the_others_changes(path):
    one, two = sums(BeliefBase.open(path)), BeliefBase.open(path, rules=RULES)
    one.retract("b", reason="typo")
    with pytest.raises(NotBelievedError):
        two.derive("x", add, "b")
    assert rows(two.changes())[:2] == [("OUT", "b@1", "retracted: typo"), ("OUT", "s@1", "lost support: b")]


def test_an_answer_that_was_overtaken_during_a_pause_is_dropped(path):
    kb, other = BeliefBase.open(path), BeliefBase.open(path)
    kb.assert_("a", 1)
    kb.justify("m", 1, antecedents="a", source="model:m")
    kb.assert_("a", 2, supersede=True)

    def rederive(request):
        with kb.internal.paused():
            other.erase("m")
        return Derived(2)

    assert kb.propagate(rederive=rederive).settled
    assert (kb.keys(), refs(kb.revisions("m"))) == (["a"], ["m@1"])


def test_as_of(location, checkpoints):
    clock = Clock()
    with BeliefBase.open(location, clock=clock) as kb:
        sums(kb)
        kb.assert_("brief", 1, ttl=seconds(5))
        then = kb.to_dict()
        clock.advance(10)
        kb.retract("a", fault="source")
        assert not kb.as_of(START - seconds(1))
        assert kb.as_of(START).to_dict() == then
        assert kb.as_of(START + seconds(10)).keys() == ["b"]
        past = kb.as_of(START + seconds(5))
    assert (past.keys("OUT"), past.confidence("q")) == (["brief"], 0.95)
    assert past.proof("q").verify(past).ok
    with pytest.raises(ReadOnlyError, match="as of 2030"):
        past.assert_("x", 1)
    with pytest.raises(CorollaryError, match="durable"):
        sums().as_of(START)


def test_as_of_includes_the_call_made_at_that_very_time(path):
    kb = BeliefBase.open(path)
    first = kb.assert_("a", 1)
    kb.assert_("a", 2, supersede=True)
    assert kb.as_of(first.created_at).value("a") == 1


def test_replay_reports_changed_and_missing_rules_and_an_edited_log(path):
    with BeliefBase.open(path) as kb:
        sums(kb).justify("f", 6, antecedents="s", source="model:m", formula="{s} * 2")
    with pytest.warns(UserWarning, match="dbl"):
        kb = BeliefBase.open(path, rules=[rule(max, name="add"), RULES[1]])
    report = kb.replay()
    assert (report["ok"], report["steps"], report["kinds"]) == (False, 4, {"recompute": 1, "missing_part": 1})
    assert report["mismatches"][0] == (1, "s@1", "rule 'add' gives 2, not 3")
    path.write_text(path.read_text().replace('"value":6', '"value":7'))
    assert kb.replay()["summary"].startswith("data damaged")
    with pytest.raises(LogDamaged):
        BeliefBase.open(path)


def test_erasure_reaches_memory_history_checkpoints_files_and_other_writers(location, checkpoints, tmp_path):
    clock = Clock()
    with BeliefBase.open(location, clock=clock) as kb, BeliefBase.open(location, clock=clock) as other:
        kb.add_document("letter", "Her diagnosis is SECRET1.")
        with kb.batch():
            kb.assert_("ward", "public value")
            kb.cite(
                "x",
                "SECRET1",
                document="letter",
                quote="is SECRET1",
                claim="SECRET2",
                metadata={"SECRET3": 1},
            )
        kb.assert_("x", "SECRET1", source=Source.tool("lab", {"name": "SECRET4"}), ttl=seconds(99))
        kb.assert_("x", "SECRET1", source=Source.tool("lab", {"name": "SECRET4"}))
        kb.derive("lower", str.lower, "x")
        kb.derive("size", len, "x")
        kb.justify(
            "far", 7, antecedents="size", source="model:m", formula="{size} + 0 * 987654321", note="SECRET5"
        )
        kb.derive("default", len, "ward", unless="x")
        kb.retract("x", reason="SECRET6", fault="source")
        kb.assert_("x", "SECRET7")
        kb.propagate()
        other.sync()
        clock.advance(1)
        assert refs(kb.erase("x")) == ["x@1", "lower@1", "size@1", "far@1", "x@2", "lower@2"]
        kb.erase_document("letter")
        other.assert_("after", 1)
        kb.sync()
        with BeliefBase.open(location, rules=kb.rules.values(), clock=clock) as again:
            assert again.to_dict() == other.to_dict() == kb.to_dict()
        past = kb.as_of(START)
        assert (past.value("ward"), past.value("x"), kb.keys()) == (
            "public value",
            None,
            ["ward", "default", "after"],
        )
        seen = [json.dumps(base.to_dict()) + repr(base.changes()) for base in (kb, other, past)]
        seen += [entry.body or "" for entry in kb.log.entries()]
        seen += [file.read_bytes().decode("latin-1") for file in tmp_path.iterdir()]
        assert [text for text in seen if "secret" in text.lower() or "987654321" in text] == []
        assert kb.replay()["ok"] and bool(kb.log.count("checkpoint")) == checkpoints
        with pytest.raises(NotBelievedError, match="erased"):
            kb.restore("x")
        with pytest.raises(CorollaryError, match="cannot be undone"), kb.batch():
            kb.erase("ward")
        assert kb.assert_("x", "new").ref == "x@3"


def test_logs_that_cannot_be_used(path, tmp_path):
    with pytest.raises(LogNotFound):
        BeliefBase.open(path, create=False)
    open_log(tmp_path / "decisions.jsonl").append("ask", {})
    open_log(tmp_path / "future.jsonl").append("change", {"version": 99})
    sums().save(tmp_path / "snapshot.json")
    for name, message in (("decisions.jsonl", "not a belief base"), ("future.jsonl", "upgrade")):
        with pytest.raises(LogError, match=message):
            BeliefBase.open(tmp_path / name)
    with pytest.raises(ValueError, match="read a snapshot with"):
        BeliefBase.open(tmp_path / "snapshot.json")
    kb = sums(BeliefBase.open(path, ledger=TrustLedger(prior_weight=1)))
    with pytest.raises(ValueError, match="cannot be shared"):
        BeliefBase(ledger=kb.ledger)
    for file in tmp_path.glob("base.jsonl*"):
        file.unlink()
    BeliefBase.open(path).assert_("other", 1)
    for call in (kb.sync, kb.refresh):
        with pytest.raises(LogDamaged):
            call()


def without_wording(snapshot):
    """The history's details are put in words when they are read, and a release may word them better."""
    return snapshot | {"history": [{**event, "detail": ""} for event in snapshot["history"]]}


def test_the_version_1_sample(tmp_path):
    for file in SAMPLES.glob("durable-v1.jsonl*"):
        shutil.copy(file, tmp_path)
    expected = json.loads((SAMPLES / "durable-v1-contents.json").read_text())
    with BeliefBase.open(tmp_path / "durable-v1.jsonl", rules=RULES) as kb:
        assert without_wording(kb.to_dict()) == without_wording(expected)
        assert without_wording(kb.as_of(kb.history[-1].at).to_dict()) == without_wording(expected)
        assert kb.replay()["ok"] and kb.value("s") == 7


def test_a_file_base_imports_no_sql_cli_or_solvi(path):
    program = (
        "import sys, corollary\n"
        "corollary.BeliefBase.open(sys.argv[1]).assert_('a', 1)\n"
        "print({'sqlalchemy', 'typer', 'solvi'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True) == "set()\n"


def test_the_command_loads_nothing_of_the_agent():
    program = "import sys, corollary.cli.app; print({'corollary.agent', 'corollary.models'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
