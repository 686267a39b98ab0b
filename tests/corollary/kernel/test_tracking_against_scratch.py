"""Random changes under `compute` and `for_each`, against running every rule from scratch on a plain dict."""

import json
import shutil
import tempfile
from copy import deepcopy
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from corollary import BeliefBase, Proof
from corollary.kernel.persist import journal
from tests.corollary.kernel.helpers import Clock, dbl, seconds
from tests.corollary.kernel.invariants import check_indexes, matches
from tests.corollary.kernel.test_against_model import Boom, sized


def low(base, id):
    return base[f"c:{id}:balance"] < base.get("limit", 1)


def town(base, id):
    return base[f"p:{base[f'c:{id}:balance']}:city"] if base[f"c:{id}:low"] else "none"


def listed(base, pattern):
    return [[id, value] for id, value in base.match(pattern).items()]


def total(base):
    return sum(base.match("c:{id}:balance").values())


def follow(base, start):
    """Reads another computed key or a fact, as the facts say."""
    return base["total"] if "limit" in base else base[f"p:{base[start]}:city"]


def share(base, id):
    return base[f"c:{id}:balance"] - base.get("total", 7)


RULES = [low, town, listed, total, follow, share, dbl]
# Each reads only facts and what stands before it.
PROGRAM = [
    ("total", total, ()),
    ("c:{id}:balance", "c:{id}:low", low),
    ("c:{id}:low", "c:{id}:town", town),
    ("c:{id}:balance", "share:{id}", share),
    ("lows", listed, ("c:{id}:low",)),
    ("towns", listed, ("c:{id}:town",)),
    ("hop", follow, ("boss",)),
]
FACTS = [
    *(f"c:{n}:balance" for n in range(3)),
    "p:0:city",
    "p:1:city",
    "boss",
    "limit",
    "hold",
    "c:x:y:balance",
]


class Plain(dict):
    def match(self, pattern):
        return {found[0]: self[key] for key in sorted(self) if (found := matches(pattern, key))}


def calls(declared, values):
    """Each key that the program is to conclude, with its call. `values` may grow meanwhile."""
    for first, second, third in (item for item in PROGRAM if item in declared):
        if callable(second):
            yield first, second, third
        else:
            yield from ((second.format(id=id), third, (id,)) for id in values.match(first))


class InMemory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.clock = Clock()
        self.kb = self.make()
        self.facts, self.declared, self.erased, self.blocks = {}, set(), set(), []

    def make(self):
        return BeliefBase(clock=self.clock, rules=RULES)

    def believed(self):
        return Plain({belief.key: belief.value for belief in self.kb})

    @initialize(early=st.sets(st.sampled_from(PROGRAM)))
    def seed(self, early):
        for key in ("c:0:balance", "boss", "p:1:city"):
            self.state(key, 1, None)
        self.kb.assert_("seed", 0)
        self.kb.derive("c:9:balance", dbl, "seed", unless="hold")
        for item in PROGRAM:
            if item in early:
                self.declare(item)

    @rule(item=st.sampled_from(PROGRAM))
    def declare(self, item):
        self.pass_time(0)
        if not callable(item[1]):
            self.kb.for_each(*item)
        else:
            try:
                item[1](self.believed(), *item[2])
            except KeyError:
                return
            self.kb.compute(item[0], item[1], *item[2])
            self.erased.discard(item[0])
        self.declared.add(item)

    @rule(item=st.sampled_from(PROGRAM[1:4]))
    def drop(self, item):
        if item in self.declared:
            self.kb.drop_for_each(item[1])
            self.declared.remove(item)

    @rule(key=st.sampled_from(FACTS), value=st.integers(0, 2), ttl=st.sampled_from([None, None, 1]))
    def state(self, key, value, ttl):
        self.kb.assert_(key, value, supersede=True, ttl=ttl and seconds(ttl))
        self.facts[key] = value, ttl and self.clock.now + seconds(ttl)

    @rule(key=st.sampled_from(FACTS), value=st.integers(0, 2))
    def correct(self, key, value):
        self.state(key, value, None)
        self.propagate()

    @rule(key=st.sampled_from(FACTS), again=st.booleans(), between=st.booleans())
    def retract(self, key, again, between):
        self.pass_time(0)
        if fact := self.facts.pop(key, None):
            [gone] = self.kb.retract(key)
            if between:
                self.propagate()
            if again:
                self.kb.restore(gone.ref)
                self.facts[key] = fact

    @rule(step=st.just(1))
    def pass_time(self, step):
        self.clock.advance(step)
        self.kb.refresh()
        self.facts = {k: (v, end) for k, (v, end) in self.facts.items() if not end or end > self.clock.now}

    @precondition(lambda self: not self.blocks)
    @rule(key=st.sampled_from(FACTS))
    def erase(self, key):
        if self.facts.pop(key, None):
            for belief in self.kb.erase(key):
                if self.kb.latest(belief.key).ref == belief.ref and ":" not in belief.key:
                    self.erased.add(belief.key)
            # An erased `compute` is over until it is called again.
            for item in [item for item in self.declared if item[0] in self.erased]:
                self.declared.remove(item)
                while item[0] in self.kb:
                    self.kb.retract(item[0])
                for belief in self.kb.revisions(item[0]):
                    self.kb.retract(belief.ref)

    @rule()
    def propagate(self):
        self.pass_time(0)
        outcome = self.kb.propagate()
        values, waiting = Plain({key: value for key, (value, _) in self.facts.items()}, seed=0), set()
        if "hold" in values:
            waiting.add("c:9:balance")
        else:
            values["c:9:balance"] = 0
        for key, fn, args in calls(self.declared, values):
            try:
                values[key] = fn(values, *args)
            except KeyError:
                waiting.add(key)
        assert self.believed() == values
        assert {item.key for item in outcome.pending} == waiting
        assert not outcome.conflicts

    @rule(pick=st.integers(0, 50))
    def prove(self, pick):
        self.pass_time(0)
        keys = self.kb.keys()
        proof = Proof.from_json(self.kb.proof(keys[pick % len(keys)]).to_json())
        assert proof.verify(self.kb).ok

    @precondition(lambda self: len(self.blocks) < 2)
    @rule(kind=st.sampled_from(["batch", "what_if"]))
    def enter_block(self, kind):
        saved = deepcopy((self.facts, self.declared, self.erased)), self.kb.to_dict()
        self.blocks.append((kind, block := getattr(self.kb, kind)(), self.kb, saved))
        self.kb = block.__enter__()

    @precondition(lambda self: self.blocks and self.blocks[-1][0] == "what_if")
    @rule()
    def read_the_base_of_a_trial(self):
        tried = self.kb.to_dict()
        assert (self.blocks[-1][2].to_dict(), self.kb.to_dict()) == (self.blocks[-1][3][1], tried)

    @precondition(lambda self: self.blocks)
    @rule(fail=st.booleans())
    def leave_block(self, fail):
        kind, block, self.kb, (model, snapshot) = self.blocks.pop()
        block.__exit__(*((Boom, Boom(), None) if fail else (None, None, None)))
        if fail or kind == "what_if":
            self.facts, self.declared, self.erased = model
            assert self.kb.to_dict() == snapshot

    @precondition(lambda self: not self.blocks)
    @rule(compact=st.booleans())
    def store_and_come_back(self, compact):
        self.pass_time(0)
        twin = self.reopened(compact)
        assert twin.beliefs() == self.kb.beliefs()
        assert [twin.why_out(key) for key in twin.keys(None)] == list(map(self.kb.why_out, twin.keys(None)))
        self.kb.close()
        self.kb = twin

    def reopened(self, compact):
        return BeliefBase.from_dict(json.loads(json.dumps(self.kb.to_dict())), clock=self.clock, rules=RULES)

    @invariant()
    def nothing_stale_is_believed(self):
        values = self.believed()
        wanted = {key: (fn, args) for key, fn, args in calls(self.declared, values)}
        for key in values.keys() - {*FACTS, "seed", "c:9:balance"}:
            fn, args = wanted[key]
            assert values[key] == fn(values, *args)
        check_indexes(self.kb)

    def teardown(self):
        while self.blocks:
            _, block, self.kb, _ = self.blocks.pop()
            block.__exit__(None, None, None)
        assert self.kb.replay()["ok"]


class Durable(InMemory):
    """The same on a log, with frequent checkpoints, compacting, and a second base that follows it."""

    def make(self):
        self.folder = tempfile.mkdtemp()
        self.path = Path(self.folder) / "base.jsonl"
        self.patches = [mock.patch.object(journal, "MIN_EVENTS", 8), mock.patch("os.fsync")]
        for patch in self.patches:
            patch.start()
        self.follower = self.reopened(False)
        return self.reopened(False)

    def reopened(self, compact):
        if compact:
            self.kb.compact()
        return BeliefBase.open(self.path, clock=self.clock, rules=RULES)

    @precondition(lambda self: not self.blocks)
    @rule()
    def take_turns(self):
        self.pass_time(0)
        self.follower.sync()
        self.follower.refresh()
        assert self.follower.beliefs() == self.kb.beliefs()
        assert self.kb.as_of(self.clock.now).beliefs() == self.kb.beliefs()
        self.kb, self.follower = self.follower, self.kb

    def teardown(self):
        try:
            super().teardown()
        finally:
            self.kb.close()
            self.follower.close()
            for patch in self.patches:
                patch.stop()
            shutil.rmtree(self.folder)


TestInMemory = sized(InMemory, 3)
TestDurable = sized(Durable, 8)
