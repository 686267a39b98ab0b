"""Random series of every mutating call, on the kernel and on a from-scratch model of it."""

import json
import shutil
import tempfile
from copy import deepcopy
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from corollary import BeliefBase, CorollaryError, Rule, Status
from corollary.kernel.persist import journal, snapshot_text
from tests.corollary.kernel.helpers import Clock, refs, seconds
from tests.corollary.kernel.invariants import check_indexes
from tests.corollary.kernel.model import Model, Refused

RULES = {
    "sum": Rule("sum", lambda *values: sum(values) % 3, 0.9),
    "one": Rule("one", lambda *values: 1),
    "invert": Rule("invert", lambda first, *others: 2 // first),
}
SOURCES = ["tool:x", "tool:y", "human:z"]
TEXTS = {"Counts were 0 then 1 then 2.": {0, 1, 2}, "Counts were 0 then 1.": {0, 1}, "Only 2.": {2}}

keys = st.sampled_from("abcde")
values = st.integers(0, 2)
picks = st.integers(0, 50)
unless = st.sampled_from([(), (), (), ("a",), ("d",), ("e",), ("b", "e")])


class Boom(Exception):
    pass


class InMemory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.clock = Clock()
        self.model = Model(RULES)
        self.kb = self.make()
        self.blocks = []

    def make(self):
        return BeliefBase(clock=self.clock, rules=RULES.values())

    def code(self):
        constraints = self.kb._state.constraints.by_name.values()
        return {"clock": self.clock, "rules": RULES.values(), "constraints": constraints}

    def both(self, real, modelled):
        """Make one call on each side. If the model refuses it, the base must raise and stay as it was."""
        before, snapshot, version = deepcopy(self.model), self.kb.to_dict(), self.kb.ledger.version
        try:
            expected = modelled()
        except Refused:
            self.model = before
            with pytest.raises((CorollaryError, ValueError)):
                real()
            assert (self.kb.to_dict(), self.kb.ledger.version) == (snapshot, version)
        else:
            assert real() == expected

    def name(self, pick):
        """Mostly something believed, so that graphs grow; sometimes what must be refused."""
        live = [r for r in self.model.revisions if r in self.model.live]
        names = [r.key for r in live] * 3 + [r.ref for r in self.model.revisions] + ["e"]
        return names[pick % len(names)]

    @initialize()
    def seed(self):
        self.kb.add_document("d", next(iter(TEXTS)))
        self.model.documents["d"] = next(iter(TEXTS))
        self.state_premise("a", 1, "tool:x", None, None, None, False)
        self.state_premise("b", 2, "tool:y", None, 3, None, False)
        self.derive("c", "sum", [0, 1], ())
        self.derive("d", "one", [2], ("e",))

    @rule(
        key=keys,
        value=values,
        source=st.sampled_from(SOURCES),
        origin=st.sampled_from([None, None, "feed"]),
        ttl=st.sampled_from([None, None, 0, 1, 3]),
        half_life=st.sampled_from([None, None, 2]),
        supersede=st.booleans(),
    )
    def state_premise(self, key, value, source, origin, ttl, half_life, supersede):
        times = {"ttl": None if ttl is None else seconds(ttl), "half_life": half_life and seconds(half_life)}
        self.both(
            lambda: (
                self.kb.assert_(key, value, source=source, origin=origin, supersede=supersede, **times).ref
            ),
            lambda: self.model.assert_(key, value, source, origin, ttl, half_life, supersede),
        )

    @rule(key=keys, value=values)
    def correct_and_propagate(self, key, value):
        self.state_premise(key, value, "human:z", None, None, None, True)
        self.propagate()

    @rule(key=keys, value=values)
    def cite(self, key, value):
        def modelled():
            if value not in TEXTS[self.model.documents["d"]]:
                raise Refused
            return self.model.assert_(key, value, "document:d")

        self.both(lambda: self.kb.cite(key, value, document="d", quote=f" {value}").ref, modelled)

    @rule(text=st.sampled_from(list(TEXTS)))
    def replace_document(self, text):
        self.model.documents["d"] = text
        expected = self.model.withdraw(
            lambda r, j: j.source == "document:d" and not r.erased and r.value not in TEXTS[text]
        )
        assert set(refs(self.kb.replace_document("d", text))) == expected

    @rule(
        key=keys,
        name=st.sampled_from(list(RULES)),
        inputs=st.lists(picks, min_size=1, max_size=3),
        unless=unless,
    )
    def derive(self, key, name, inputs, unless):
        names = [self.name(pick) for pick in inputs]
        self.both(
            lambda: self.kb.derive(key, name, *names, unless=unless).ref,
            lambda: self.model.derive(key, name, names, unless),
        )

    @rule(key=keys, value=values, inputs=st.lists(picks, max_size=2), unless=unless, formula=st.booleans())
    def justify(self, key, value, inputs, unless, formula):
        names = [self.name(pick) for pick in inputs]
        text = f"{{{names[0].split('@')[0]}}}" if formula and len(names) == 1 else None
        options = {"source": "model:m", "confidence": 0.8, "unless": unless, "formula": text}
        self.both(
            lambda: self.kb.justify(key, value, antecedents=names, **options).ref,
            lambda: self.model.justify(key, value, names, unless, bool(text)),
        )

    @rule(pick=picks, other=picks)
    def agree(self, pick, other):
        """A second reason for what is believed already, which is how loops come about."""
        if live := [r for r in self.model.revisions if r in self.model.live]:
            target = live[pick % len(live)]
            self.justify(target.key, target.value, [other], (), False)

    @rule(pick=picks, blame=st.booleans())
    def retract(self, pick, blame):
        name = self.name(pick)
        self.both(
            lambda: refs(self.kb.retract(name, reason="why", fault="source" if blame else "none")),
            lambda: self.model.retract(name, blame),
        )

    @rule(pick=picks)
    def restore(self, pick):
        names = [name for r in self.model.revisions if r.retracted for name in (r.ref, r.key)] + ["a"]
        name = names[pick % len(names)]
        self.both(lambda: self.kb.restore(name).ref, lambda: self.model.restore(name))

    @rule(source=st.sampled_from([*SOURCES, "model:m", "rule:sum"]), blame=st.booleans())
    def retract_source(self, source, blame):
        gone = self.kb.retract_source(source, fault="source" if blame else "none")
        assert set(refs(gone)) == self.model.withdraw(lambda r, j: j.source == source, blame)

    @rule(source=st.sampled_from([*SOURCES, "model:m"]), correct=st.booleans())
    def record_outcome(self, source, correct):
        self.kb.record_outcome(source, correct)
        self.model.outcomes.append((source, correct))

    @rule(name=st.sampled_from("mn"), names=st.lists(keys, min_size=1, max_size=2, unique=True))
    def add_constraint(self, name, names):
        self.model.constraints[name] = names, lambda *values: sum(values) < 2
        self.kb.add_constraint(name, *self.model.constraints[name])

    @precondition(lambda self: self.model.conflicts())
    @rule(pick=picks, side=picks, learn=st.booleans())
    def resolve(self, pick, side, learn):
        found = self.kb.conflicts()
        conflict = found[pick % len(found)]
        keep = conflict.refs[side % len(conflict.refs)]
        self.kb.resolve(conflict, keep=keep, learn=learn and len(conflict.refs) > 1)
        self.model.resolve(conflict.id, keep, learn and len(conflict.refs) > 1)

    @rule(refresh=st.booleans())
    def let_time_pass(self, refresh):
        self.clock.advance(1)
        self.model.now += 1
        if refresh:
            assert set(refs(self.kb.refresh())) == self.model.refresh()

    @rule()
    def propagate(self):
        outcome = self.kb.propagate(max_rounds=5)
        assert (refs(outcome.rederived), [p.key for p in outcome.pending]) == self.model.propagate(5)
        self.compare_log(outcome)

    @rule()
    def changes(self):
        self.compare_log(self.kb.changes())

    def compare_log(self, changes):
        expected = self.model.read_log()
        assert {c.ref: c.kind == "IN" for c in changes} == {ref: live for ref, (live, _) in expected.items()}
        steps = [expected[change.ref][1] for change in changes]
        assert steps == sorted(steps)

    @precondition(lambda self: len(self.blocks) < 2)
    @rule(kind=st.sampled_from(["batch", "what_if"]))
    def enter_block(self, kind):
        saved = deepcopy(self.model), self.kb.to_dict(), self.kb.ledger.version
        block = getattr(self.kb, kind)()
        self.blocks.append((kind, block, self.kb, saved))
        self.kb = block.__enter__()

    @precondition(lambda self: self.blocks and self.blocks[-1][0] == "what_if")
    @rule()
    def read_the_base_of_a_trial(self):
        _, _, base, (_, snapshot, _) = self.blocks[-1]
        tried = self.kb.to_dict()
        assert (base.to_dict(), self.kb.to_dict()) == (snapshot, tried)

    @precondition(lambda self: self.blocks)
    @rule(fail=st.booleans())
    def leave_block(self, fail):
        kind, block, self.kb, (model, snapshot, version) = self.blocks.pop()
        assert not block.__exit__(*((Boom, Boom(), None) if fail else (None, None, None)))
        if fail or kind == "what_if":
            assert (self.kb.to_dict(), self.kb.ledger.version) == (snapshot, version)
            model.now, self.model = self.model.now, model

    @precondition(lambda self: not self.blocks and len(self.model.revisions) > 6)
    @rule(key=keys)
    def erase(self, key):
        self.both(lambda: set(refs(self.kb.erase(key))), lambda: self.model.erase(key))

    @precondition(lambda self: not self.blocks)
    @rule()
    def store_and_come_back(self):
        self.kb.refresh()
        self.model.refresh()
        data = json.loads(b"".join(snapshot_text.to_json(self.kb.internal.state, True)))
        assert data == self.kb.to_dict()
        self.swap(BeliefBase.from_dict(data, **self.code()))

    def swap(self, twin):
        assert twin.to_dict() == self.kb.to_dict()
        for ref in refs(self.kb.beliefs(None)):
            assert twin.support(ref) == self.kb.support(ref)
            assert twin.why_out(ref) == self.kb.why_out(ref)
            assert twin.dependents(ref) == self.kb.dependents(ref)
        self.kb.close()
        self.kb = twin
        self.model.read_log()

    @rule(pick=picks)
    def read_one_confidence(self, pick):
        """Leaves the cache partly filled, which reading everything after each step never would."""
        if self.model.revisions:
            ref = self.model.revisions[pick % len(self.model.revisions)].ref
            assert self.kb.confidence(ref) == pytest.approx(self.model.confidences()[ref])

    @invariant()
    def labels_and_conflicts_agree(self):
        kb, model = self.kb, self.model
        assert {b.ref: b.value for b in kb.beliefs(None)} == {r.ref: r.value for r in model.revisions}
        assert set(refs(kb)) == {r.ref for r in model.live}
        assert len(kb) == len(model.live)
        if model.steps % 3:
            assert [(c.id, c.refs) for c in kb.conflicts()] == list(model.conflicts().items())
        if model.steps % 2:
            assert {b.ref: kb.confidence(b.ref) for b in kb.beliefs(None)} == pytest.approx(
                model.confidences()
            )

    @invariant()
    def indexes_agree_with_the_graph(self):
        check_indexes(self.kb)

    @invariant()
    def support_is_believed_and_has_no_loop(self):
        founded, left = set(), {belief.ref: self.kb.support(belief.ref) for belief in self.kb}
        while ready := [ref for ref, support in left.items() if founded.issuperset(support.antecedents)]:
            founded.update(ready)
            for ref in ready:
                assert all(key not in self.kb for key in left.pop(ref).unless)
        assert not left
        assert all(self.kb.why_out(b.ref) != "lost support: " for b in self.kb.beliefs(Status.OUT))

    def teardown(self):
        while self.blocks:
            _, block, self.kb, _ = self.blocks.pop()
            block.__exit__(None, None, None)


class Durable(InMemory):
    """The same on a log, with frequent checkpoints and a second base that follows it."""

    def make(self):
        self.folder = tempfile.mkdtemp()
        self.path = Path(self.folder) / "base.jsonl"
        self.patches = [mock.patch.object(journal, "MIN_EVENTS", 8), mock.patch("os.fsync")]
        for patch in self.patches:
            patch.start()
        self.follower = BeliefBase.open(self.path, clock=self.clock)
        return BeliefBase.open(self.path, clock=self.clock, rules=RULES.values())

    @precondition(lambda self: not self.blocks)
    @rule()
    def store_and_come_back(self):
        self.swap(BeliefBase.open(self.path, **self.code()))

    @precondition(lambda self: not self.blocks)
    @rule()
    def follow(self):
        self.follower.sync()
        assert self.follower.to_dict() == {k: v for k, v in self.kb.to_dict().items() if k != "constraints"}
        assert self.follower.beliefs() == self.kb.beliefs()

    def teardown(self):
        try:
            super().teardown()
            assert self.kb.replay()["ok"]
        finally:
            for patch in self.patches:
                patch.stop()
            shutil.rmtree(self.folder)


def sized(machine, share):
    machine.TestCase.settings = settings(
        max_examples=settings().max_examples // share, stateful_step_count=40
    )
    return machine.TestCase


TestInMemory = sized(InMemory, 3)
TestDurable = sized(Durable, 8)
