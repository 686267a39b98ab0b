from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary import (
    BeliefBase,
    CheckResult,
    JustificationKind,
    Proof,
    Rule,
    Severity,
    Source,
    VerificationError,
    Verifier,
)
from corollary.verify import (
    DEFAULT_CHECKS,
    ArithmeticCheck,
    Check,
    CitationCheck,
    GroundingCheck,
    NumericProvenanceCheck,
    StructureCheck,
    TemporalCheck,
)
from tests.corollary.garden import START, edited, garden, graph


def findings(check, proof, kb=None, **options):
    results = proof.verify(kb, checks=[check], **options).results
    return [f"{each.severity} {each.ref}: {each.message}" for each in results if not each.passed]


def test_a_sound_proof_passes_each_check_once():
    kb = garden()
    report = kb.proof("plan").verify(kb)
    names = ["structure", "grounding", "arithmetic", "citation", "temporal", "provenance"]
    assert [(each.check, each.passed) for each in report.results] == [(name, True) for name in names]
    assert [check().name for check in DEFAULT_CHECKS] == names
    assert report and report.raise_for_errors() is report


def test_the_report():
    kb = garden()
    kb.assume("luck", True)
    kb.assert_("guess", 1, source="model:m")
    assert kb.proof("luck").verify(kb).ok
    report = kb.proof("luck", "guess").verify(kb)
    assert str(report).splitlines()[:4] == [
        "Verification FAILED: 6 checks, 1 errors, 1 warnings",
        "  ok   structure    every step is present, well formed and IN",
        "  warn grounding    luck@1: rests on an assumption (assumption:user)",
        "  FAIL grounding    guess@1: ungrounded premise: only model:m says so",
    ]
    with pytest.raises(VerificationError, match="guess@1: ungrounded") as caught:
        report.raise_for_errors()
    assert caught.value.report is report and not report


def test_own_checks():
    class Seen:
        name = "seen"

        def run(self, proof, ctx):
            self.given = (proof, ctx)
            yield CheckResult(self.name, False, "hm", severity=Severity.WARNING)

    kb, seen = garden(), Seen()
    proof = kb.proof("plan")
    assert isinstance(seen, Check) and len(Verifier([seen]).verify(proof, kb=kb).warnings) == 1
    given, ctx = seen.given
    assert given is proof and ctx.kb is kb
    assert (ctx.at, list(ctx.documents), list(ctx.rules)) == (START, ["survey"], ["area", "fits"])
    proof.verify(checks=[seen])
    assert (seen.given[1].kb, seen.given[1].documents, seen.given[1].rules) == (None, {}, {})
    assert proof.verify(checks=[]).results == ()
    with pytest.raises(TypeError, match=r"pass StructureCheck\(\)"):
        Verifier(DEFAULT_CHECKS)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda p: replace(p, steps=p.steps[1:]), "area@1: antecedent width@1 is missing from the proof"),
        (lambda p: replace(p, steps=p.steps[:-1]), "area@1: is a root with no step"),
        (lambda p: replace(p, steps=(), roots=()), "None: the proof has no steps"),
        (lambda p: replace(p, roots=()), "None: the proof has no roots"),
        (
            lambda p: replace(p, steps=edited(p, "width", belief={"value": 1}).steps[:1] + p.steps),
            "width@1: appears more than once",
        ),
        (
            lambda p: replace(p, steps=(*p.steps[1:], replace(p.steps[0], justification=None))),
            "has no justif",
        ),
        (lambda p: edited(p, "width", status="OUT"), "width@1: was OUT"),
        (lambda p: edited(p, "area", confidence=1.01), "area@1: has a confidence outside 0..1"),
        (lambda p: edited(p, "area", belief={"confidence": -1}), "outside 0..1"),
        (lambda p: edited(p, "area", justification={"confidence": float("nan")}), "outside 0..1"),
        (lambda p: edited(p, "area", justification={"conclusion": "area@2"}), "conclusion is area@2"),
        (lambda p: edited(p, "area", justification={"kind": JustificationKind.PREMISE}), "has antecedents"),
        (lambda p: edited(p, "area", justification={"rule": None}), "does not name"),
    ],
)
def test_structure_without_a_base(damage, expected):
    [found] = findings(StructureCheck(), damage(garden().proof("area")))
    assert found.startswith("error") and expected in found


@given(st.lists(st.lists(st.integers(0, 4), max_size=2), min_size=5, max_size=5))
def test_loops_are_found_exactly_when_there_are_some(needs):
    reach = [set(each) for each in needs]
    for _ in needs:
        reach = [each.union(*(reach[other] for other in each)) for each in reach]
    looped = {f"{index}@1" for index, each in enumerate(reach) if index in each}
    proof = graph({str(index): list(map(str, each)) for index, each in enumerate(needs)})
    named = {error.ref for error in proof.verify().errors if "loop" in error.message}
    assert named <= looped and bool(named) == bool(looped)


def test_honest_proofs_may_be_joined_or_narrowed():
    kb = garden()
    cost, fits = kb.proof("cost"), Proof.from_json(kb.proof("fits").to_json())
    joined = Proof(cost.roots + fits.roots, cost.steps + fits.steps, START)
    assert findings(StructureCheck(), joined, kb) == []
    assert findings(StructureCheck(), replace(fits, roots=("area@1",)), kb) == [
        "warning fits@1: supports no root"
    ]


def test_structure_follows_the_base():
    kb = garden()
    proof = kb.proof("area")
    kb.assert_("length", 30, source="human:ines")
    assert findings(StructureCheck(), proof, kb) == ["warning length@1: its key is in a value conflict"]
    kb.retract("length@1", reason="misread")
    assert findings(StructureCheck(), proof, kb) == [
        "error length@1: is no longer believed (retracted: misread)",
        "error area@1: is no longer believed (lost support: length)",
    ]
    assert len(findings(StructureCheck(), proof, BeliefBase())) == 3


def test_an_older_justification_counts_while_it_holds():
    kb = garden()
    proof = kb.proof("fits")
    kb.assert_("length", 25, source="human:ines")
    kb.assert_("fits", True, source="human:ines")
    assert findings(StructureCheck(), proof, kb) == []
    kb.assert_("flooded", False)
    kb.retract_source("tool:tape")
    assert findings(StructureCheck(), proof, kb) == [
        "error length@1: the base does not hold its justification j2",
        "error fits@1: its justification is defeated by: flooded",
    ]


def test_grounding_warns_of_a_model_step_on_nothing():
    kb = BeliefBase()
    kb.justify("a", 1, antecedents=[], source="model:m")
    assert findings(GroundingCheck(), kb.proof("a")) == [
        "warning a@1: is a model step with no antecedents (model:m)"
    ]


def test_arithmetic():
    kb = garden()
    proof = kb.proof("cost")
    assert findings(ArithmeticCheck(), proof) == ["warning area@1: rule 'area' unavailable, so not run"]
    off = edited(proof, "cost", belief={"value": 450.1})
    assert findings(ArithmeticCheck(), off, kb) == [
        "error cost@1: formula '{area} * {price}' gives 450, not 450.1"
    ]
    assert findings(ArithmeticCheck(rel_tol=1e-3), off, kb) == []
    stray = edited(proof, "cost", justification={"formula": "{width} * 37.5"})
    assert "{width} is not available" in findings(ArithmeticCheck(), stray, kb)[0]
    kb.register_rule(Rule("area", lambda a, b: a * b + 1e-7), replace=True)
    assert findings(ArithmeticCheck(), proof, kb) == ["error area@1: rule 'area' gives 300.0000001, not 300"]
    kb.register_rule(Rule("area", lambda a, b: a / 0), replace=True)
    assert "rule 'area' raised ZeroDivisionError" in findings(ArithmeticCheck(), proof, kb)[0]


def test_a_rule_is_replayed_on_repeated_inputs():
    kb = BeliefBase()
    kb.assert_("a", 3)
    kb.derive("square", lambda x, y: x * y, "a", "a")
    assert kb.proof("square").verify(kb).ok


@pytest.mark.parametrize("start", [(1, 2), (Decimal(1), START.date(), Source.human())])
def test_a_stored_proof_replays_on_values_that_a_file_does_not_return_as_they_were(start):
    kb = BeliefBase()
    kb.assert_("a", start)
    kb.derive("b", lambda a: a + a[:1] + (type(a[-1]).__name__,) + (), "a")
    kb.derive("c", lambda b: len({b}), "b")
    assert Proof.from_json(kb.proof("c").to_json()).verify(kb).ok


def test_citation():
    kb = garden()
    proof = kb.proof("width")
    assert findings(CitationCheck(), proof) == ["warning width@1: document 'survey' is not available"]
    assert (
        "13 is not stated in the quoted text"
        in findings(CitationCheck(), edited(proof, "width", belief={"value": 13}))[1]
    )
    kb.cite("soil", "clay", document="survey", quote="Soil: loam", check_value=False)
    kb.assert_("depth", 2, source="document:survey")
    assert findings(CitationCheck(), kb.proof("soil", "depth"), kb) == [
        "error soil@1: 'clay' is not stated in the quoted text 'Soil: loam'",
        "warning depth@1: cites document 'survey' without a quote",
    ]
    kb.add_document("survey", "The plot is 112 metres wide.")
    assert "error width@1: 12 is not stated" in findings(CitationCheck(), proof, kb)[0]
    kb.add_document("survey", "Withdrawn.")
    assert "error width@1: quote not found" in findings(CitationCheck(), proof, kb)[0]


def test_temporal():
    proof, expiry = garden().proof("cost"), START + timedelta(days=7)
    assert findings(TemporalCheck(), proof, at=expiry - timedelta(seconds=1)) == []
    for at in (expiry, expiry.replace(tzinfo=None)):
        assert findings(TemporalCheck(), proof, at=at) == [
            "error price@1: evidence expired at 2030-03-08T00:00:00+00:00"
        ]
    late = edited(proof, "width", belief={"created_at": expiry.replace(tzinfo=None)})
    assert findings(TemporalCheck(), late, at=START) == [
        "error area@1: its justification is older than its antecedent width@1"
    ]


def unexplained(text, **options):
    kb = BeliefBase()
    kb.assert_("revenue", -4_130_000, claim="Margin was 17.5% on 2.2 million units")
    kb.assert_("memo", "Headcount is 85")
    kb.assert_("nested", [77])
    kb.justify("answer", text, antecedents=["revenue", "memo", "nested"], source="model:m")
    report = kb.proof("answer").verify(kb, checks=[NumericProvenanceCheck(**options)])
    assert report.ok
    return [each.message.split(", ")[0].removeprefix("states ") for each in report.warnings]


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Lost $4.1M, or 4,130,000, with 85 staff at 0.175 on 2,200,000 units", []),
        ("12 items in 1999 and 2100, on 2031-04-15 or 15/04/2031 at 14:45, the 23rd, Q14, twenty", []),
        ("640, again 640, 77 and 78", ["640", "78"]),
        ("12.0 or 13 or 2101", ["12.0", "13", "2101"]),
        ("$7 million and $2,050 and $2051", ["7", "2050", "2051"]),
        ("4.2 million", ["4.2"]),
        ("7e3", ["7000"]),
        (640, []),
    ],
)
def test_provenance(text, figures):
    assert unexplained(text) == figures


def test_provenance_options():
    assert unexplained("7 in 1999", ignore_below=0, ignore_years=False) == ["7", "1999"]


def test_only_a_formula_vouches_for_the_steps_own_value():
    kb = BeliefBase()
    kb.assert_("a", 320)
    kb.justify("b", 640, antecedents="a", source="model:m", claim="It is 640", formula="{a} * 2")
    kb.justify("c", 640, antecedents="a", source="model:m", claim="It is 640")
    assert findings(NumericProvenanceCheck(), kb.proof("b", "c")) == [
        "warning c@1: states 640, which does not follow from its antecedents"
    ]


def test_a_rule_that_fails_on_a_value_without_its_class_says_so():
    kb = BeliefBase()
    kb.assert_("who", Source.human())
    kb.derive("name", lambda who: who.kind, "who")
    loaded = BeliefBase.from_dict(kb.to_dict(), rules=kb.rules.values())
    assert "pass it in types=" in str(loaded.proof("name").verify(loaded))
