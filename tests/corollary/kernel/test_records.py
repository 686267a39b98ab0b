import dataclasses
import pickle
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

import corollary
from corollary import (
    Belief,
    BeliefBase,
    ChangeKind,
    ContractViolation,
    Justification,
    Source,
    SourceKind,
    Status,
    TrustPolicy,
    rule,
)
from corollary.belief import format_value, parse_ref, values_equal
from tests.corollary.kernel.helpers import sums

NAN = float("nan")


class Touchy:
    def __eq__(self, other):
        raise RuntimeError


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        (0.1 + 0.2, 0.3, True),
        (4.3e9, 4_300_000_004, False),
        (1e-13, 9e-13, False),
        (10**20, 10**20 + 1, False),
        (10**400, 1e308, False),
        (NAN, float("nan"), True),
        (Decimal("NaN"), NAN, True),
        (Decimal("sNaN"), 1, False),
        (Decimal("0.1"), 0.1, True),
        (Fraction(1, 3), 1 / 3, True),
        (float("inf"), 10**400, False),
        ([1, (2.0, NAN)], (1, [2, float("nan")]), True),
        ({"a": 0.1 + 0.2}, {"a": 0.3}, True),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        (True, 1, True),
        ("a", "A", False),
        ("1", 1, False),
        (Touchy(), 1, False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_equality(a, b, equal):
    assert values_equal(a, b) is equal
    assert values_equal(b, a) is equal


def test_display():
    shown = [12345.0, 1234.5678, -1200, 1e15, True, NAN, "x", date(2030, 1, 2), 10**5000]
    assert list(map(format_value, shown)) == [
        *("12,345", "1,234.5678", "-1,200", "1,000,000,000,000,000", "True", "nan", "'x'"),
        *("2030-01-02", "1.00000e+5000"),
    ]
    assert format_value("y" * 81) == repr("y" * 77 + "...")
    assert format_value("y" * 80) == repr("y" * 80)
    assert (parse_ref("a:b@12"), parse_ref("a")) == (("a:b", 12), ("a", None))


def test_sources():
    assert Source.parse("TOOL:a:b") == Source(SourceKind.TOOL, "a:b")
    call = Source.tool("a", {"y": "s", "x": 1})
    assert (str(call), call.id, call.origin, call.quote) == ("tool:a(y='s', x=1)", "tool:a", "tool:a", None)
    assert call.with_origin("feed").detail == {"args": {"y": "s", "x": 1}, "origin": "feed"}
    assert (Source.document("d").detail, Source.human().args) == ({}, {})
    assert [kind for kind in SourceKind if Source(kind, "x").grounded] == ["tool", "document", "human"]
    for text in ("tool", "tool:", "oracle:x", ":x", None):
        with pytest.raises(ValueError, match="source"):
            Source.parse(text)


def test_records_from_the_base_are_ordinary_frozen_dataclasses():
    kb = sums()
    belief, justification = kb["s"], kb.support("s")
    assert type(belief) is Belief and str(belief) == "s@1 = 3" and belief.text == "s = 3"
    assert Belief.from_dict(belief.to_dict()) == belief == pickle.loads(pickle.dumps(belief))
    assert Justification.from_dict(justification.to_dict()) == justification
    assert len({belief, dataclasses.replace(belief), justification}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        belief.value = 4
    assert f"{Status.IN} {ChangeKind.KEPT} {SourceKind.TOOL} {justification.kind}" == "IN KEPT tool rule"


def test_values_are_copied_on_the_way_in_and_on_the_way_to_rules():
    kb, items, notes = BeliefBase(), [[2], [1]], {"tags": {"x"}}
    kb.assert_("items", items, metadata=notes)
    items[0].append(9)
    notes["tags"].add("y")
    kb.derive("least", lambda rows: rows.sort() or rows[0], "items")
    assert (kb.value("items"), kb["items"].metadata) == ([[2], [1]], {"tags": {"x"}})
    items.append(items)
    with pytest.raises(ValueError, match="contains itself"):
        kb.assert_("loop", items)


def test_trust_policy():
    policy = TrustPolicy.from_mapping({"tool": 0.5, "tool:good": 1})
    assert [policy.confidence_for(s) for s in ("tool:x", "tool:good", "human:h")] == [0.5, 1.0, 0.99]
    assert (policy.tool_confidence("low"), policy.tool_confidence(0.3)) == (0.7, 0.3)
    ranked = TrustPolicy(source_rank=["tool:best", "human"])
    assert [ranked.rank(s) for s in ("tool:best", "human:h", "tool:x")] == [0, 1, 2]
    for bad in (
        lambda: TrustPolicy(sources={"tool": 2}),
        lambda: TrustPolicy(sources={"tools": 0.5}),
        lambda: TrustPolicy(tool_levels={"x": NAN}),
        lambda: policy.tool_confidence("vast"),
        lambda: rule(len, confidence=-1),
    ):
        with pytest.raises(ValueError):
            bad()


def test_errors():
    names = [name for name in corollary.__all__ if name.endswith(("Error", "Violation"))]
    assert len(names) >= 13
    assert all(issubclass(getattr(corollary, name), corollary.CorollaryError) for name in names)
    assert str(corollary.UnknownBeliefError("no such")) == "no such"
    assert pickle.loads(pickle.dumps(ContractViolation(["a", "b"]))).errors == ["a", "b"]
