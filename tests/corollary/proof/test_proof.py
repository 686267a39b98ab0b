import io
import json
import pickle
import sys
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary import BeliefBase, Proof, ProofDiff, Source, Status, UnknownBeliefError
from corollary.proof_steps import walk
from tests.corollary.garden import START, chain, edited, garden, graph

SAMPLES = Path(__file__).parents[1] / "samples"


class Soil(Enum):
    LOAM = "loam"


@dataclass(frozen=True)
class Bed:
    size: tuple


RICH = {
    "cost": Decimal("1.50"),
    "day": date(2030, 3, 1),
    "ids": {1: (b"x", {2})},
    "soil": Soil.LOAM,
    "bed": Bed((1, 2)),
}


def proof_of(value, **options):
    kb = BeliefBase(clock=lambda: START)
    kb.assert_("a", value, **options)
    kb.justify("b", 1, antecedents="a", source=options.get("source", "model:m"))
    return kb.proof("b")


def test_steps_come_once_with_antecedents_first():
    proof = garden().proof("plan", "area@1")
    assert proof.roots == ("plan@1", "area@1")
    assert [step.belief.key for step in proof] == [
        *("width", "length", "area", "price", "cost", "fits", "extras", "plan")
    ]
    assert [step.ref for step in proof.derived] == ["area@1", "cost@1", "fits@1", "plan@1"]
    assert (len(proof), len(proof.premises), proof.valid, proof.created_at) == (8, 4, True, START)
    assert proof.step("area") is proof.step("area@1") is proof.by_ref["area@1"]
    assert proof.step("area").antecedents == ("width@1", "length@1")
    assert "area@1" in proof and "area@2" not in proof and "soil" not in proof
    with pytest.raises(KeyError):
        proof.step("soil")


def test_a_proof_needs_known_keys():
    with pytest.raises(ValueError, match="at least one key"):
        garden().proof()
    with pytest.raises(UnknownBeliefError):
        Proof.build(garden(), "soil")


def test_a_proof_outlives_changes_to_its_base():
    kb = garden()
    proof = kb.proof("plan")
    text = proof.to_json()
    kb.retract("length")
    assert proof.valid and proof.to_json() == text
    lost = kb.proof("plan")
    assert not lost.valid
    assert (lost.step("area").status, lost.step("area").justification.rule) == (Status.OUT, "area")


def test_a_bare_key_means_its_believed_revision():
    kb = BeliefBase()
    for value in (1, 2, 3):
        kb.assert_("a", value)
    kb.retract("a@3")
    assert kb.proof("a@2", "a@3", "a@1").step("a").ref == "a@2"


def test_a_loop_of_out_beliefs_ends():
    kb = BeliefBase()
    kb.assert_("a", 1)
    kb.justify("b", 1, antecedents="a", source="model:m")
    kb.justify("c", 1, antecedents="b", source="model:m")
    kb.justify("b", 1, antecedents="c", source="model:m")
    assert kb.proof("c").verify(kb).ok
    kb.retract("a")
    assert kb.proof("c").render(show_sources=False).splitlines() == [
        "c = 1  [OUT 0.00]",
        "└── b = 1  [OUT 0.00]",
        "    └── c = 1  [OUT 0.00]  (see above)",
    ]


@given(st.lists(st.lists(st.integers(0, 6), max_size=3), min_size=7, max_size=7))
def test_the_walk_is_a_depth_first_search(needs):
    proof = graph({str(index): list(map(str, each)) for index, each in enumerate(needs)})
    seen, expected = set(), []

    def visit(ref):
        if ref not in seen:
            seen.add(ref)
            for antecedent in proof.step(ref).antecedents:
                visit(antecedent)
            expected.append(ref)

    visit("6@1")
    assert list(walk(["6@1"], proof.step)) == expected


def test_the_tree():
    proof = Proof.from_json((SAMPLES / "proof-v1.json").read_text())
    assert proof.render().splitlines() == [
        "plan = 'sow'  [IN 0.43]  model:planner",
        "├── cost = 450  [IN 0.91]  model:planner",
        "│   ├── area = 300  [IN 0.91]  rule:area",
        "│   │   ├── width = 12  [IN 0.91]  document:survey",
        "│   │   └── length = 25  [IN 1.00]  tool:tape",
        "│   └── seed:price = 1.5  [IN 0.95]  tool:shop(item='clover')",
        "├── fits = True  [IN 0.89]  rule:fits",
        "│   └── area = 300  [IN 0.91]  rule:area  (see above)",
        "└── extras = {'tools': ['rake'], 'help': None}  [IN 0.60]  assumption:ines",
    ]
    assert "\n|   |   `-- length = 25  [IN 1.00]\n" in proof.render(show_sources=False, ascii=True)


def test_a_proof_prints_on_a_narrow_console(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert "`-- a = 'é\\u5186'" in str(proof_of("é円"))


def test_diagrams():
    proof = garden().proof("area")
    assert proof.to_mermaid().split("\n    ") == [
        "flowchart BT",
        'n0(["width = 12"])',
        'n1(["length = 25"])',
        'n2["area = 300"]',
        'n0 -->|"rule:area"| n2',
        'n1 -->|"rule:area"| n2',
    ]
    dot = proof.to_dot()
    assert dot.startswith("digraph proof {\n  rankdir=BT;") and dot.endswith("n0 -> n2;\n  n1 -> n2;\n}")
    assert 'n0 [label="width = 12", style=rounded];' in dot and 'n2 [label="area = 300"];' in dot


def test_values_and_sources_stay_text():
    hostile = '"]) <b>&amp; %%{init}%% \\" $$x$$ style:#f `|\r\n\x1b[2J'
    proof = proof_of(hostile, source=Source.human(hostile))
    assert len(proof.render().splitlines()) == 2 and "\x1b" not in proof.render()
    mermaid, dot = proof.to_mermaid(), proof.to_dot()
    assert len(mermaid.splitlines()) == 4 and mermaid.count('"') == 6
    assert not any(syntax in mermaid for syntax in ("<", "&", "%%", "$$", "style", "`", "\\", "\x1b"))
    assert len(dot.splitlines()) == 7 and dot.replace("\\\\", "").replace('\\"', "").count('"') == 4
    assert not any(syntax in dot for syntax in ("<", "%%", "\x1b")) and "&amp;amp;" in dot


def test_every_method_takes_a_deep_chain_and_stays_linear():
    length = 3 * sys.getrecursionlimit()
    proof = chain(length)
    copy = pickle.loads(pickle.dumps(Proof.from_json(proof.to_json(indent=None))))
    assert copy == proof and copy.digest == proof.digest and copy.diff(proof).empty
    assert replace(proof, steps=proof.steps[::-1]).verify().ok
    assert proof.render().endswith(f"k0 = 0  [IN 0.90]  tool:t  (depth {length - 1})")
    for text in (proof.render(), proof.to_mermaid(), proof.to_dot()):
        assert len(text) < 160 * length
    assert len(proof.to_html()) < 1000 * length


def test_diff():
    kb = garden()
    before = kb.proof("area", "price")
    kb.assert_("length", 26, source="tool:tape", supersede=True)
    broken = kb.proof("area", "price")
    kb.propagate()
    diff = broken.diff(kb.proof("area", "extras"))
    assert diff == ProofDiff(
        ("extras",),
        ("price",),
        (("length", 25, 26), ("area", 300, 312)),
        (("length", Status.OUT, Status.IN), ("area", Status.OUT, Status.IN)),
    )
    assert str(diff).splitlines() == [
        *("+ extras", "- price", "~ length: 25 -> 26", "~ area: 300 -> 312"),
        *("! length: OUT -> IN", "! area: OUT -> IN"),
    ]
    assert not diff.empty and str(before.diff(before)) == "(identical)"


def test_the_frozen_samples_open_whole():
    for name, types in (("proof-v1.json", ()), ("proof-v2.json", ()), ("proof-v2.json", (Soil, Bed))):
        text = (SAMPLES / name).read_text()
        assert Proof.from_json(text, types=types).to_dict() == json.loads(text)
    assert Proof.from_json(text, types=types).step("a").belief.value == RICH


def test_the_digest_of_a_stored_proof_never_changes():
    proof = Proof.from_json((SAMPLES / "proof-v1.json").read_text())
    assert proof.digest == "288a5aa2b8256e020d05f20895159c7f69efdd991495b403c8e677bff9997b10"


@pytest.mark.parametrize(
    ("value", "version"),
    [((1, (2.0, "é")), 1), ({"$tuple": [1]}, 1), (RICH, 2), (float("nan"), 2), ([{"$set": []}, {3}], 2)],
)
def test_the_digest_survives_json(value, version):
    proof = proof_of(value)
    assert proof.to_dict()["version"] == version
    assert Proof.from_json(proof.to_json(sort_keys=True)).digest == proof.digest


def test_the_digest_follows_content_not_the_moment():
    proof = proof_of(1)
    assert replace(proof, created_at=START.replace(year=2031)).digest == proof.digest
    others = [
        proof_of(True),
        proof_of("1"),
        edited(proof, "b", confidence=0.1),
        replace(proof, roots=("a@1",)),
    ]
    assert len({each.digest for each in [proof, *others]}) == 5


def test_a_value_with_no_stored_form():
    proof = proof_of([len])
    with pytest.raises(TypeError, match="builtin_function"):
        proof.to_json()
    assert Proof.from_json(proof.to_json(default=str)).step("a").belief.value == [str(len)]


def test_a_file_as_windows_saves_it():
    proof = garden().proof("plan")
    text = "\ufeff" + proof.to_json().replace("\n", "\r\n")
    assert Proof.from_json(text) == Proof.from_json(text.encode()) == proof


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "corollary.beliefbase"}, "format"),
        ({"version": 4}, "newer"),
        ({"steps": {}}, "corrupt Corollary snapshot"),
        ({"steps": [{"belief": None}]}, "corrupt Corollary snapshot"),
        ({"roots": "a@1"}, "corrupt Corollary snapshot"),
        ({"created_at": 5}, "corrupt Corollary snapshot"),
    ],
)
def test_damaged_files_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Proof.from_dict(proof_of(1).to_dict() | change)


def test_a_long_value_is_written_out_once():
    kb = BeliefBase()
    kb.assert_("rows", list(range(1000)))
    for key in "abc":
        kb.derive(key, len, "rows")
    assert kb.proof("a", "b", "c").render().count("998, 999]") == 1
