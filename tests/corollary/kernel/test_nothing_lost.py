"""Acknowledged writes stay, and a store that verifies says what was written."""

import asyncio
import json
import shutil
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from corollary import BeliefBase, CorollaryError, ReadOnlyError, salvage, verify_sealed_proof, verify_store
from corollary.kernel.persist import journal, outline
from tests.corollary.kernel.helpers import RULES, Clock, add, reasons, seconds, sums
from tests.tracecore.logs import backends as logs
from tracecore import LogError, open_log

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "kb.jsonl"


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(journal, "MIN_EVENTS", 3)


@pytest.fixture(params=["memory", "durable"])
def kb(request, path):
    return BeliefBase() if request.param == "memory" else BeliefBase.open(path)


@pytest.mark.parametrize("started", ["before", "inside"])
def test_a_task_does_not_join_the_batch_of_another(kb, started):
    async def handler():
        with pytest.raises(CorollaryError, match="another asyncio task"):
            kb.assert_("payment", 500)
        with pytest.raises(CorollaryError, match="another asyncio task"), kb.batch():
            pass

    async def main():
        other = asyncio.create_task(handler()) if started == "before" else None
        with pytest.raises(ConnectionError), kb.batch():
            other = other or asyncio.create_task(handler())
            other.add_done_callback(set().discard)
            kb.assert_("row", 1)
            await asyncio.sleep(0)
            raise ConnectionError
        await other
        await asyncio.to_thread(kb.assert_, "later", 1)

    asyncio.run(main())
    assert kb.keys(None) == ["later"]


def test_a_batch_takes_in_the_tasks_that_it_waits_for(kb):
    async def write(key):
        await asyncio.sleep(0)
        kb.assert_(key, 1)

    async def main():
        with kb.batch():
            await asyncio.gather(write("a"), write("b"))
            await asyncio.wait_for(write("c"), 60)
            await asyncio.create_task(write("d"))

    with kb.batch():
        asyncio.run(main())
    assert kb.keys() == list("abcd")


@dataclass
class Reading:
    kg: int


class Plain:
    def __init__(self, kg):
        self.kg = kg


def test_a_value_is_frozen_when_it_is_asserted():
    kb, token = BeliefBase(), object()
    reading, plain, array, nested = Reading(80), Plain(80), np.array([80]), OrderedDict(a=[Reading(80)])
    kb.assert_("all", (reading, plain, array, nested, token), metadata={"of": reading})
    kb.derive("greedy", lambda values: setattr(values[0], "kg", 0), "all")
    reading.kg = plain.kg = array[0] = nested["a"][0].kg = 95
    held = kb.value("all")
    assert (held[0].kg, held[1].kg, held[2][0], held[3]["a"][0].kg, kb["all"].metadata["of"].kg) == (80,) * 5
    assert held[4] is token and kb.assert_("p", plain).ref == kb.assert_("p", plain).ref


def test_a_checkpoint_has_what_was_asserted_whatever_became_of_the_object(path, often):
    with BeliefBase.open(path) as kb:
        kb.assert_("monday", Reading(80)).value.kg = 95
        kb.assert_("list", [80]).value.append(95)
        sums(kb)
    again = BeliefBase.open(path, types=[Reading], rules=RULES)
    assert (again.value("monday"), again.value("list"), again.replay()["ok"]) == (Reading(80), [80], True)


@pytest.mark.parametrize("fault", [MemoryError, LogError("the disk is full")])
def test_a_checkpoint_that_cannot_be_written_fails_no_write(path, often, monkeypatch, caplog, fault):
    def fail(_):
        raise fault

    with BeliefBase.open(path) as kb:
        with monkeypatch.context() as patch:
            patch.setattr(outline.Outline, "checkpoint", fail)
            sums(kb)
        assert "no checkpoint was written" in caplog.text and not kb.log.count("checkpoint")
        sums(kb).assert_("c", 1)
    assert kb.log.count("checkpoint") and BeliefBase.open(path, rules=RULES).replay()["ok"]


def test_one_unstorable_result_fails_only_its_belief(path):
    def odd(a):
        return a if a == 1 else object()

    def deep(a):
        return a if a == 1 else json.loads("[" * 150 + "]" * 150)

    kb = sums(BeliefBase.open(path))
    kb.derive("odd", odd, "a"), kb.derive("deep", deep, "a"), kb.assert_("a", 5, supersede=True)
    pending = reasons(kb.propagate())
    assert pending.keys() == {"odd", "deep"} and "cannot be stored" in pending["odd"]
    assert BeliefBase.open(path, rules=kb.rules.values()).value("s") == 7


def limited(location):
    with BeliefBase.open(location) as kb:
        kb.assert_("limit", 111111, source="human:cfo")
        kb.assert_("old", 1)
        kb.retract("old", reason="a typo", fault="source")
        sums(kb)
        return kb.log.head()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("111111", "999999"),
        ('"cfo"', '"ceo"'),
        ('"old@1":"a typo"', ""),
        ("false", "true"),
        (":1}", ":true}"),
    ],
)
def test_an_appended_checkpoint_cannot_rewrite_anchored_history(path, often, old, new):
    anchor = limited(path)
    with BeliefBase.open(path, rules=RULES) as kb:
        kb.internal.change.journal.checkpoint()
    with open_log(path) as log:
        body = log.last("checkpoint").body
        assert old in body and verify_store(path, anchor)["ok"]
        forged = log.append("checkpoint", json.loads(body.replace(old, new)))
    with BeliefBase.open(path, rules=RULES) as kb:
        for number in range(30):  # honest checkpoints after it carry the forgery on, and hide nothing
            kb.assert_(f"k{number}", number)
        assert not kb.replay()["ok"]
    assert verify_store(path, anchor)["problems"][0][:2] == (forged.seq, forged.id)
    salvage(path, mended := path.with_name("mended.db"))
    with BeliefBase.open(mended, rules=RULES) as kb:
        assert (kb.value("limit"), kb.value("k29"), verify_store(mended, anchor)["ok"]) == (111111, 29, True)


def test_an_appended_change_cannot_take_the_place_of_an_earlier_one(path):
    anchor = limited(path)
    log = open_log(path)
    content, change = log.entries(0, 2)
    with log.transaction() as transaction:
        transaction.append("content", json.loads(content.body.replace("111111", "999999")))
        transaction.append("change", change.data)
    assert "out of turn" in verify_store(path, anchor)["problems"][0].reason


@pytest.mark.parametrize(("old", "new"), [("111111", "999999"), ('[["old@1",null,true]]', "[]")])
def test_a_false_start_is_found(path, monkeypatch, old, new):
    from corollary.kernel.persist import upkeep

    def forged(*arguments, true=upkeep.start_entries):
        return (
            (kind, json.loads(json.dumps(body, separators=(",", ":")).replace(old, new)))
            for kind, body in true(*arguments)
        )

    anchor, archive = limited(path), path.with_name("old.jsonl")
    monkeypatch.setattr(upkeep, "start_entries", forged)
    with BeliefBase.open(path, rules=RULES) as kb:
        kb.archive(kb.now(), archive)
    assert not verify_store(path, anchor, archives=[archive])["ok"]
    assert verify_store(path, anchor)["ok"] == (old != "111111")  # leaving a retraction out is like a restore


@pytest.mark.parametrize("name", ["durable-v1", "durable-v2"])
def test_the_samples_verify_and_can_be_compacted_and_archived(tmp_path, name):
    for file in SAMPLES.glob(f"{name}.jsonl*"):
        shutil.copy(file, tmp_path)
    path = tmp_path / f"{name}.jsonl"
    with BeliefBase.open(path, rules=RULES) as kb:
        beliefs, anchor = kb.beliefs(), kb.log.head()
        assert kb.log.count("checkpoint") and verify_store(path)["ok"] and kb.value("s") == 7
        assert kb.archive(kb.history[-1].at + seconds(1), tmp_path / "old.db").entries
        assert verify_store(path, anchor, archives=[tmp_path / "old.db"])["ok"]
        kb.compact()
    assert BeliefBase.open(path, rules=RULES).beliefs() == beliefs and verify_store(path, anchor)["ok"]


def test_a_forged_checkpoint_of_the_released_kind_is_found_and_never_read(tmp_path):
    for file in SAMPLES.glob("durable-v1.jsonl*"):
        shutil.copy(file, tmp_path)
    log = open_log(path := tmp_path / "durable-v1.jsonl")
    beliefs = BeliefBase.open(path, rules=RULES).beliefs()
    forged = log.last("checkpoint").data
    forged["beliefs"][0]["belief"]["value"] = 999
    log.append("checkpoint", forged)
    assert not verify_store(path)["ok"] and BeliefBase.open(path, rules=RULES).beliefs() == beliefs


def test_a_base_into_which_the_released_solvi_wrote_opens(path):
    limited(path)
    open_log(path).append("ask", {"v": 1})
    with BeliefBase.open(path, rules=RULES) as kb:
        kb.assert_("after", 1)
        assert kb.replay()["ok"] and kb.value("limit") == 111111
        with pytest.raises(LogError, match="compacting would lose"):
            kb.compact()


def test_a_reader_sees_time_pass_and_writes_nothing(location):
    clock = Clock()
    with BeliefBase.open(location, clock=clock) as kb:
        kb.assert_("price", 1, ttl=seconds(5))
        head = kb.log.head()
        clock.advance(5)
        with kb.batch(), BeliefBase.open(location, clock=clock, read_only=True) as reader:
            assert [belief.ref for belief in reader.refresh()] == ["price@1"]
            with pytest.raises(ReadOnlyError, match="read-only"):
                reader.assert_("x", 1)
        kb.internal.catch_up()
        assert (kb.keys(), kb.log.head()) == ([], head)
        kb.assert_("price", 2)  # no conflict, because the expiry goes into the log with it
    with BeliefBase.open(location, clock=clock) as again:
        assert again.value("price") == 2


def test_salvage_keeps_a_base_usable_and_what_was_erased_erased(location, tmp_path):
    with sums(BeliefBase.open(location)) as kb:
        kb.assert_("name", "SECRET")
        count = kb.log.head().count
        kb.assert_("late", "value")
        kb.erase("name")
    logs.edit(location, count)
    assert salvage(location, tmp_path / "new.jsonl").copied == count
    with BeliefBase.open(tmp_path / "new.jsonl", rules=RULES) as kb:
        assert (kb.keys(), kb.why_out("name")) == (list("abspq"), "retracted: erased")
        assert kb.derive("t", add, "s").value == 3 and kb.replay()["ok"]


def test_the_sealed_sample():
    sealed = (SAMPLES / "sealed-proof-v1.json").read_bytes()
    proof = verify_sealed_proof(sealed, SAMPLES / "sealed-proof-v1.pub", rules=RULES)
    assert [str(step.belief) for step in proof.steps] == ["a@3 = 5", "b@1 = 2", "s@3 = 7", "limit@1 = 40"]
