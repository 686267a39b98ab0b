"""Whether a record in a proof is the one that a base holds."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter
from typing import Any

from tracecore import EncodeError

from ..belief import Belief
from ..errors import UnknownBeliefError
from ..justification import Justification
from ..proof_steps import ProofStep, Reader, SupportGraph, content
from ..values import SCALARS, values_equal

_value_of = attrgetter("belief.value")


def held_step(reader: Reader, ref: str) -> ProofStep | None:
    """The revision `ref` as it stands in a base, if the base has it."""
    try:
        return reader.step(ref)
    except UnknownBeliefError:
        return None


def differing_fields(shown: Belief | Justification, held: Belief | Justification) -> list[str]:
    """The fields in which two records differ. A trip through a file makes no difference."""
    try:
        ours, theirs, same = shown.to_dict(content), held.to_dict(content), _same
    except EncodeError:  # such a value was never in a file
        ours, theirs, same = shown.to_dict(), held.to_dict(), values_equal
    return [name for name in ours if not same(ours[name], theirs[name])]


def same_step(a: ProofStep, b: ProofStep) -> bool:
    """Whether two steps show the same belief and justification, as in two proofs that were joined."""
    pairs = ((a.belief, b.belief), (a.justification, b.justification))
    return all(x is y or (x is not None and y is not None and not differing_fields(x, y)) for x, y in pairs)


def with_held_values(proof: SupportGraph, reader: Reader) -> SupportGraph:
    """`proof`, with the base's own beliefs in place of true copies of them.

    A file returns tuples as lists and objects as inert data, which a rule could not be replayed on.
    """
    if SCALARS.issuperset(map(type, map(_value_of, proof.steps))):
        return proof
    restored = {}
    for index, step in enumerate(proof.steps):
        if type(step.belief.value) not in SCALARS:
            held = held_step(reader, step.ref)
            if held and held.belief is not step.belief and not differing_fields(step.belief, held.belief):
                restored[index] = replace(step, belief=held.belief)
    if not restored:
        return proof
    return replace(proof, steps=tuple(restored.get(index, step) for index, step in enumerate(proof.steps)))


def _same(a: Any, b: Any) -> bool:
    """Exact equality of JSON data: `true` is not `1`, but `1.0` is, since JSON tools rewrite it so."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(map(_same, a.values(), map(b.get, a)))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)
