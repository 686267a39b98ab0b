"""A durable base reads its past only when a call needs it, and behaves as if it had all of it."""

import json
import os
import random
from contextlib import suppress

import pytest

from corollary import BeliefBase, CorollaryError, Status, TrustLedger, verify_store
from corollary.kernel.persist import journal, loading
from tests.corollary.kernel.helpers import START, Clock, seconds
from tracecore import LogError, open_log

KEYS = "abcdef"


def parity(*values):
    return sum(value or 0 for value in values) % 2


def total(*values):
    return sum(value or 0 for value in values)


RULES = [parity, total]


def random_call(dice):
    """A function of a base, which changes it or asks it something."""
    key, other, third = dice.sample(KEYS, 3)
    ref, value = f"{key}@{dice.randint(1, 6)}", dice.randint(0, 3)
    source, name = dice.choice(["tool:x", "tool:y", "model:m"]), dice.choice([key, ref])
    ttl, unless = dice.choice([None, None, seconds(3)]), dice.choice([(), (), (), third])
    rule, fault = dice.choice(RULES), dice.choice(["none", "source"])

    def correct(kb):
        kb.assert_(key, value, source=source, ttl=ttl, supersede=True)
        return [str(pending) for pending in kb.propagate().pending]

    def undone(kb):
        with suppress(ZeroDivisionError), kb.batch():
            kb.retract_source(source)
            kb.restore(name)
            kb.history.clear()
            raise ZeroDivisionError

    def trial(kb):
        with kb.what_if() as twin:
            twin.restore(name)
            return twin.beliefs(), kb.beliefs(), twin.revisions(key)

    def restore(kb):
        kb.refresh()
        return kb.restore(name)

    writes = [
        *[correct] * 8,
        *[lambda kb: kb.derive(key, rule, other, unless=unless)] * 3,
        lambda kb: kb.assert_(key, value, source=source),
        lambda kb: kb.justify(key, value, antecedents=other, source="model:m", note="n"),
        lambda kb: kb.retract(name, reason="typo", fault=fault),
        lambda kb: kb.retract_source(source) if value == 0 else kb.add_document(key, str(value)),
        lambda kb: kb.erase(key) if (value, ttl) == (0, seconds(3)) else kb.refresh(),
        restore,
        undone,
    ]
    reads = [
        lambda kb: kb.explain(name),
        lambda kb: (kb.why_out(name), kb.status(name), kb.confidence(name)),
        lambda kb: kb.dependents(name),
        lambda kb: kb.justifications(name),
        lambda kb: kb.revisions(key),
        lambda kb: kb.proof(name).digest,
        lambda kb: (kb.stale(), kb.keys(Status.OUT), repr(kb)),
        trial,
    ]
    return dice.choice(writes + reads)


def outcome(call, kb):
    try:
        return call(kb)
    except (CorollaryError, ValueError) as error:
        return repr(error)


def standing(kb):
    return [(belief, kb.support(belief.ref), kb.confidence(belief.ref)) for belief in kb], kb.documents


@pytest.fixture
def often(monkeypatch):
    """Checkpoints every few events, and no waiting for the disk."""
    monkeypatch.setattr(journal, "MIN_EVENTS", 3)
    monkeypatch.setattr(journal, "BYTES_PER_EVENT", 1000)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


SEEDS = range(300 if os.environ.get("HYPOTHESIS_PROFILE") == "soak" else 5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_base_that_is_reopened_all_the_time_equals_one_in_memory(tmp_path, often, seed):
    dice, clock, path = random.Random(seed), Clock(), tmp_path / "kb.jsonl"
    plain = BeliefBase(rules=RULES, clock=clock)
    handles = [BeliefBase.open(path, rules=RULES, clock=clock) for _ in range(2)]
    for _ in range(120):
        if dice.random() < 0.4:
            handles[dice.randrange(2)] = BeliefBase.open(path, rules=RULES, clock=clock)
        kb, call = dice.choice(handles), random_call(dice)
        clock.advance(dice.randrange(2))
        kb.sync()
        assert outcome(call, kb) == outcome(call, plain)
        assert standing(kb) == standing(plain)
    for kb in handles:
        kb.sync()
        assert kb.to_dict() == plain.to_dict()
    assert verify_store(path)["problems"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_compacting_and_archiving_keep_what_is_believed(tmp_path, often, seed):
    dice, clock, path = random.Random(seed), Clock(), tmp_path / "kb.jsonl"
    kb, idle = (BeliefBase.open(path, rules=RULES, clock=clock) for _ in range(2))
    archives, anchors = [], []
    for number in range(5):
        for _ in range(30):
            clock.advance(dice.randrange(2))
            outcome(random_call(dice), kb)
        before, keys = standing(kb), kb.keys(None)
        anchors.append(kb.log.head())
        if dice.random() < 0.3:
            kb.compact()
        elif kb.archive(
            clock() - seconds(dice.randint(0, 20)), archive := tmp_path / f"{number}.jsonl"
        ).entries:
            archives.append(archive)
        idle.sync()
        again = BeliefBase.open(path, rules=RULES, clock=clock)
        assert standing(kb) == standing(idle) == standing(again) == before
        assert again.keys(None) == keys
        assert kb.to_dict() == again.to_dict() == idle.to_dict()
        assert BeliefBase.from_dict(kb.to_dict(), rules=RULES).keys(None) == keys
        assert verify_store(path, dice.choice(anchors), archives=archives)["problems"] == []
    assert [verify_store(archive)["problems"] for archive in archives] == [[]] * len(archives)


def corrected(path, times, **options):
    with BeliefBase.open(path, rules=RULES, **options) as kb:
        kb.assert_("rate", 2)
        for start in range(0, times, 100):
            with kb.batch():
                for number in range(100):
                    kb.assert_(f"k{number % 10}", start + number, supersede=True, ttl=seconds(10**6))
                    kb.derive("sum", total, "k0", "rate") if not start + number else kb.propagate()
    return path


def test_everyday_calls_read_no_history(tmp_path, monkeypatch):
    path, clock = tmp_path / "kb.jsonl", Clock()
    corrected(path, 2000, clock=clock)
    monkeypatch.setattr(loading, "replay_into", lambda *_: pytest.fail("the past was read"))
    monkeypatch.setattr(loading, "whole_outline", lambda *_: pytest.fail("the past was read"))
    with BeliefBase.open(path, rules=RULES, clock=clock) as kb:
        assert (kb.value("sum"), repr(kb)) == (1992, "<BeliefBase 12 keys, 12 IN, 2189 OUT>")
        assert kb.assert_("k0", 1, supersede=True).ref == "k0@201"
        assert kb.propagate().settled and kb.proof("sum").verify(kb).ok and "k7@200" in kb.explain("k7")
        kb.retract("rate")
        kb.restore("rate")
        assert (kb.value("sum"), "k7@3" in kb, kb.conflicts()) == (3, False, [])


def test_checkpoints_do_not_grow_with_the_past(tmp_path):
    sizes = [len(e.body) for e in open_log(corrected(tmp_path / "kb.jsonl", 3000)).entries(kind="checkpoint")]
    assert len(sizes) >= 6 and max(sizes) < 1.1 * min(sizes)


def test_cascades_write_no_checkpoints(tmp_path):
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        with kb.batch():
            kb.assert_("root", 1)
            for number in range(3000):
                kb.derive(f"k{number}", total, "root")
        for _ in range(25):
            kb.retract("root")
            kb.restore("root")
    assert kb.log.count("checkpoint") == 1


def test_compacting_shrinks_the_store_and_erasing_reaches_what_it_kept(location, tmp_path):
    corrected(location, 600)
    with BeliefBase.open(location, rules=RULES) as kb:
        kb.add_document("letter", "SECRET1")
        kb.assert_("name", "SECRET2")
        kb.retract("name", reason="SECRET3", fault="source")
        count = kb.log.verify()["count"]
        assert kb.compact() == (649, count)
        assert [belief.ref for belief in kb.revisions("k3")] == ["k3@60"]
        assert (kb.why_out("name"), kb.documents) == ("retracted: SECRET3", {"letter": "SECRET1"})
        assert verify_store(location)["count"] < 30 and verify_store(location)["compacted"] == count
        with pytest.raises(LogError, match="compacted away"):
            kb.as_of(START.replace(year=2000))
        with pytest.raises(CorollaryError, match="cannot be undone"), kb.batch():
            kb.compact()
        kb.erase("name")
        kb.erase_document("letter")
        assert "SECRET" not in json.dumps([*(entry.body for entry in kb.log.entries()), kb.to_dict()])
        assert kb.replay()["ok"] and kb.assert_("k3", 0, supersede=True).ref == "k3@61"
    assert [file.name for file in tmp_path.iterdir() if b"SECRET" in file.read_bytes()] == []


def test_a_ledger_that_remembers_more_than_a_checkpoint(tmp_path):
    with BeliefBase.open(path := tmp_path / "kb.jsonl") as kb, kb.batch():
        for number in range(10_050):
            kb.record_outcome("tool:x", number < 50)
    assert BeliefBase.open(path).ledger.record_of("tool:x").correct == 0
    assert (
        BeliefBase.open(path, ledger=TrustLedger(max_history=20_000)).ledger.record_of("tool:x").correct == 50
    )
