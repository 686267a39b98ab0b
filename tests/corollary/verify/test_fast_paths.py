"""Building and verifying a proof take short cuts, which must give what the plain ways give."""

from dataclasses import replace
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from corollary import BeliefBase, CorollaryError, Proof
from corollary.evidence.conclusions import Conclusion, FigureAudit
from corollary.kernel.reader import Reader
from corollary.proof_steps import walk
from corollary.verify import NumericProvenanceCheck
from tests.corollary.garden import START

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
