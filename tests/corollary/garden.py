"""A small base with every kind of step, for the tests of proofs."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

from corollary import (
    Belief,
    BeliefBase,
    Justification,
    JustificationKind,
    Proof,
    ProofStep,
    Source,
    Status,
    rule,
)

START = datetime(2030, 3, 1, tzinfo=timezone.utc)


@rule
def area(width, length):
    return width * length


@rule(confidence=0.98)
def fits(size):
    return size >= 100


def garden():
    kb = BeliefBase(clock=lambda: START)
    kb.add_document("survey", "The plot is 12 metres wide. Soil: loam.")
    kb.cite("width", 12, document="survey", quote="12 metres wide", claim="Plot width")
    kb.assert_("length", 25, source="tool:tape", metadata={"by": ["ines"]})
    kb.derive("area", area, "width", "length")
    shop = Source.tool("shop", {"item": "clover"}, origin="market")
    kb.assert_("price", 1.5, source=shop, ttl=timedelta(days=7), half_life=timedelta(days=1))
    kb.justify(
        "cost",
        450.0,
        antecedents=["area", "price"],
        source="model:planner",
        formula="{area} * {price}",
        claim="Seed costs 450",
        note="first estimate",
    )
    kb.derive("fits", fits, "area", unless="flooded")
    kb.assert_("extras", {"tools": ["rake"], "help": None}, source="human:ines")
    kb.justify("plan", "sow", antecedents=["cost", "fits", "extras"], source="model:planner", confidence=0.8)
    return kb


def edited(proof, key, *, belief=None, justification=None, **changes):
    """A copy of a proof with some fields of one step changed."""
    old = proof.step(key)
    new = replace(
        old,
        belief=replace(old.belief, **belief or {}),
        justification=replace(old.justification, **justification or {}),
        **changes,
    )
    return replace(proof, steps=tuple(new if step is old else step for step in proof))


def graph(needs, status=Status.IN):
    """A proof of the last key of `needs`, which maps keys to their antecedents. No base holds it."""
    source, steps = Source.tool("t"), []
    for index, (key, antecedents) in enumerate(needs.items()):
        kind = JustificationKind.MODEL if antecedents else JustificationKind.PREMISE
        refs = tuple(f"{other}@1" for other in antecedents)
        reason = Justification(f"j{index}", f"{key}@1", kind, refs, source=source, created_at=START)
        steps.append(ProofStep(Belief(key, index, source, created_at=START), status, 0.9, reason))
    return Proof((steps[-1].ref,), tuple(steps), START)


def chain(length):
    return graph({f"k{index}": [f"k{index - 1}"] if index else [] for index in range(length)})
