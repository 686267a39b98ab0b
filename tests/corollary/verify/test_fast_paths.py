"""Building and verifying a proof take short cuts, which must give what the plain ways give."""

from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corollary import BeliefBase, CorollaryError, JustificationKind, Proof, Source, SourceKind, Status
from corollary.evidence.conclusions import Conclusion, FigureAudit
from corollary.kernel.reader import Reader
from corollary.proof_steps import walk
from corollary.verify import (
    CheckResult,
    GroundingCheck,
    NumericProvenanceCheck,
    VerificationContext,
    Verifier,
)
from corollary.verify.screening import screen
from tests.corollary.garden import START, edited, garden

KEYS = st.sampled_from("abcde")
CHANGES = st.lists(st.tuples(st.sampled_from("ajjrfp"), KEYS, KEYS, st.integers(0, 2)), max_size=12)


def change(kb, kind, key, other, number):
    try:
        if kind == "a":
            kb.assert_(key, number, source=f"tool:{other}")
        elif kind == "j":
            kb.justify(key, number, antecedents=[other], source="model:m")
        elif kind == "f":
            formula = f"{{{other}}} + {number * 40}"
            kb.justify(
                key, kb.value(other) + number * 40, antecedents=other, source="model:m", formula=formula
            )
        elif kind == "r":
            kb.retract(key)
        else:
            kb.record_outcome(f"tool:{other}", bool(number))
    except (CorollaryError, ValueError):
        pass


@given(CHANGES, CHANGES)
def test_the_short_cuts_change_nothing(earlier, later):
    kb = BeliefBase(clock=lambda: START)
    kb.assert_("a", 1)
    for each in earlier:
        change(kb, *each)
    proof = kb.proof(*(belief.ref for key in kb.keys(None) for belief in kb.revisions(key)))
    with kb.internal.reading() as reader:
        assert list(walk(proof.roots, reader.step).items()) == list(proof.by_ref.items())
    assert list(replace(proof).by_ref.items()) == list(proof.by_ref.items())
    for each in later:
        change(kb, *each)
    with mock.patch.object(Reader, "departing", lambda self, steps: list(steps)):
        plainly = proof.verify(kb)
    assert proof.verify(kb) == plainly == Proof.from_json(proof.to_json()).verify(kb)

    audit, steps = FigureAudit(proof.by_ref.get, {}), proof.by_ref
    made = (Conclusion.of(step, [steps[ref].belief for ref in step.antecedents]) for step in proof.derived)
    found = proof.verify(kb, checks=[NumericProvenanceCheck()], strict=True).errors
    assert [error.message for error in found] == [text for each in made for text in audit.objections(each)]


GARDEN = garden()
PLAN = GARDEN.proof("plan")
TIMES = st.sampled_from([START, START - timedelta(1), START + timedelta(1), START.replace(tzinfo=None)])
FIGURES = st.sampled_from([-0.1, 0.5, 1.5, float("nan")])
REFS = st.sampled_from([*PLAN.by_ref, "stranger@1"])
SOURCES = st.sampled_from([Source(kind, "survey") for kind in SourceKind])
FORGERIES = st.one_of(
    st.fixed_dictionaries({part: st.fixed_dictionaries({field: values})} if part else {field: values})
    for part, field, values in [
        ("", "status", st.sampled_from([Status.OUT, "IN"])),
        ("", "confidence", FIGURES),
        ("belief", "confidence", FIGURES),
        ("belief", "created_at", TIMES),
        ("justification", "confidence", FIGURES),
        ("justification", "created_at", TIMES),
        ("justification", "valid_until", TIMES),
        ("justification", "conclusion", REFS),
        ("justification", "antecedents", st.lists(REFS, max_size=2).map(tuple)),
        ("justification", "kind", st.sampled_from([*JustificationKind, "premise"])),
        ("justification", "rule", st.sampled_from([None, "", "area"])),
        ("justification", "source", SOURCES),
    ]
)
RESHAPINGS = {
    "none": lambda proof: proof,
    "no roots": lambda proof: replace(proof, roots=()),
    "an absent root": lambda proof: replace(proof, roots=(*proof.roots, "stranger@1")),
    "a lower root": lambda proof: replace(proof, roots=("area@1",)),
    "no steps": lambda proof: replace(proof, roots=(), steps=()),
    "a gap": lambda proof: replace(proof, steps=proof.steps[1:]),
    "backwards": lambda proof: replace(proof, steps=proof.steps[::-1]),
    "twice": lambda proof: replace(proof, steps=(*proof.steps, *PLAN.steps)),
    "unjustified": lambda proof: replace(
        proof, steps=(replace(proof.steps[0], justification=None), *proof.steps[1:])
    ),
}


def assert_screening_hides_nothing(proof):
    for kb in (None, GARDEN):
        ctx = VerificationContext(START, kb, kb.documents, kb.rules) if kb else VerificationContext(START)
        one_by_one = [result for check in Verifier().checks for result in check.run(proof, ctx)]
        assert list(proof.verify(kb, at=START).results) == one_by_one


@settings(max_examples=600)
@given(st.lists(st.tuples(st.sampled_from([*PLAN.by_key]), FORGERIES), min_size=1, max_size=2))
def test_screening_hides_no_finding_about_a_forged_step(forgeries):
    proof = PLAN
    for key, changes in forgeries:
        proof = edited(proof, key, **changes)
    assert_screening_hides_nothing(proof)


@pytest.mark.parametrize("how", RESHAPINGS)
def test_screening_hides_no_finding_about_the_graph(how):
    assert_screening_hides_nothing(RESHAPINGS[how](PLAN))


def test_screening_leaves_only_the_citation_and_the_expiring_price():
    assert [step.belief.key for step in screen(PLAN).unusual] == ["width", "price"]


def test_a_run_that_was_put_in_place_of_a_built_in_one_is_called(monkeypatch):
    kb = BeliefBase()
    kb.assert_("a", 1, source="tool:feed")
    refusal = CheckResult("grounding", False, "not from our own feed")
    monkeypatch.setattr(GroundingCheck, "run", lambda check, proof, ctx: [refusal])
    assert kb.proof("a").verify(kb).errors == [refusal]
