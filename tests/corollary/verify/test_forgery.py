"""No edit of a stored proof gets past `verify(kb)`."""

import json
from copy import deepcopy
from datetime import datetime, timedelta
from decimal import Decimal
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from corollary import BeliefBase, Proof
from tests.corollary.garden import START, area, fits, garden

SAMPLES = Path(__file__).parents[1] / "samples"
OTHER_WORDS = {
    "IN": ["OUT"],
    "premise": ["rule", "model"],
    "rule": ["premise", "model", "tool"],
    "model": ["premise", "rule", "human"],
    "tool": ["human"],
    "human": ["tool"],
    "document": ["tool"],
    "area": ["fits"],
}


def other_values(value):
    """Plausible replacements for one piece of JSON."""
    if value is None:
        return ["area", "1 + 1", 3600.0, "2130-01-01T00:00:00+00:00"]
    if isinstance(value, bool):
        return [not value, int(value)]
    if isinstance(value, int):
        return [value + 1, str(value), *([True] if value == 1 else [])]
    if isinstance(value, float):
        return [value * (1 - 1e-15)]
    if isinstance(value, list):
        shuffled = [value[1:], value[:-1], value[::-1], value + value[:1], [*value, "length@1"]]
        return [other for other in shuffled if other != value]
    if isinstance(value, dict):
        return [{**value, "origin": "elsewhere"}, None, *([{}] if value else [])]
    if value.endswith("+00:00"):
        return [(datetime.fromisoformat(value) + timedelta(seconds=1)).isoformat(), None]
    return [value + "1", value + " ", None, *OTHER_WORDS.get(value, [])]


def edits(data, path=()):
    """Each place in some JSON, with each replacement for it."""
    for name, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield from (((*path, name), other) for other in other_values(value))
        if isinstance(value, dict | list):
            yield from edits(value, (*path, name))


def forgeries(proof):
    """Yield the path of each edit, and the edited proof, unless it does not load or loads as it was."""
    honest = proof.to_dict()
    for path, other in edits(honest):
        data = deepcopy(honest)
        reduce(getitem, path[:-1], data)[path[-1]] = other
        try:
            forged = Proof.from_dict(data)
        except ValueError:
            continue
        if json.dumps(forged.to_dict()) != json.dumps(honest):
            yield path, forged


def tagged_garden():
    kb = garden()
    kb.assert_("budget", {"left": Decimal("12.50"), "beds": (1, {2})})
    kb.derive("plan:beds", lambda budget: budget["beds"], "budget")
    return kb


@pytest.mark.parametrize(("root", "at_least"), [("plan", 450), ("plan:beds", 140)])
def test_every_edit_fails(root, at_least):
    kb = tagged_garden()
    honest = Proof.from_json(kb.proof(root).to_json())
    assert honest.verify(kb).ok
    move_with_time = {("created_at",), *(("steps", n, "confidence") for n in range(len(honest)))}
    tried = list(forgeries(honest))
    assert len(tried) >= at_least
    for path, forged in tried:
        if path in {("steps",), ("roots",)} and forged.verify(kb).ok:
            # Still true: the same steps in another order, or one of them named as a further root.
            assert set(forged.steps) == set(honest.steps) and set(honest.roots) <= set(forged.roots)
        elif path not in move_with_time:
            assert not forged.verify(kb).ok, path


def test_a_forgery_that_is_consistent_with_itself_needs_the_base():
    kb = garden()
    text = (
        kb.proof("area")
        .to_json()
        .replace('"value": 25', '"value": 50')
        .replace('"value": 300', '"value": 600')
    )
    forged = Proof.from_json(text)
    assert forged.verify().ok
    assert [error.ref for error in forged.verify(kb).errors] == ["length@1", "area@1"]


def test_real_justifications_cannot_be_arranged_in_a_loop():
    kb = BeliefBase()
    kb.assert_("guess", 1, source="model:m")
    kb.justify("a", 1, antecedents="guess", source="model:m")
    kb.justify("b", 1, antecedents="a", source="model:m")
    kb.justify("a", 1, antecedents="b", source="model:m")
    data = kb.proof("b").to_dict()
    del data["steps"][0]
    data["steps"][0]["justification"] = kb.justifications("a")[-1].to_dict()
    assert [error.message for error in Proof.from_dict(data).verify(kb).errors] == [
        "supports itself through a loop"
    ]


def test_an_out_step_cannot_be_marked_in():
    kb = garden()
    kb.retract("length")
    forged = Proof.from_json(kb.proof("area").to_json().replace('"OUT"', '"IN"'))
    assert forged.valid and not forged.verify(kb).ok


def test_an_inflated_confidence_is_pointed_out():
    kb = garden()
    data = kb.proof("plan").to_dict()
    data["steps"][-1]["confidence"] = 0.99
    [warning] = Proof.from_dict(data).verify(kb).warnings
    assert warning.message == "shows confidence 0.99, but the base now gives it 0.64"


def test_json_tools_may_drop_a_floats_zero():
    kb = garden()
    assert Proof.from_json(kb.proof("plan").to_json().replace(".0,", ",")).verify(kb).ok


def test_the_sample_proof_verifies_against_the_sample_base():
    kb = BeliefBase.load(
        SAMPLES / "base.json", rules=[area, fits], clock=lambda: START + timedelta(minutes=2)
    )
    proof = Proof.from_json((SAMPLES / "proof-v1.json").read_text())
    report = proof.verify(kb)
    assert report.ok and [(each.check, each.ref) for each in report.warnings] == [("grounding", "extras@1")]
    assert kb.proof("plan").render() == proof.render()
