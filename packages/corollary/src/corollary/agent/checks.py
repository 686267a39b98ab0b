"""The checks that a claim must pass, whichever call it came from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..belief import Belief, check_key
from ..contract import Claim
from ..contract.actions import is_answer_key
from ..errors import CorollaryError, UnknownBeliefError, UnresolvedConflictError
from ..formula import evaluate, formula_keys, reproduces
from ..formula.run import is_rounded
from ..values import format_value, values_equal

if TYPE_CHECKING:
    from ..kernel import BeliefBase

# How the runtime's checks and the base refuse an action. Anything else, such as a full disk, propagates.
REFUSALS = (CorollaryError, ValueError, TypeError)


class Rejected(ValueError):
    """An action fails a check. `discreet` says so without quoting any belief's value."""

    def __init__(self, message: str, discreet: str | None = None) -> None:
        super().__init__(message)
        self.discreet = discreet or message


class FormulaMismatch(Rejected):
    """A formula does not give the value stated with it."""


def believed(kb: BeliefBase, key: str) -> list[Belief]:
    """The `IN` revisions of a key: more than one if it is in conflict."""
    try:
        belief = kb.get(key)
    except UnresolvedConflictError:
        return [revision for revision in kb.revisions(key) if revision.ref in kb]
    return [] if belief is None else [belief]


def is_known(kb: BeliefBase, key: str) -> bool:
    """Whether the base has ever held a key."""
    try:
        kb.status(key)
    except UnknownBeliefError:
        return False
    return True


def free_answer_key(kb: BeliefBase) -> str:
    """The next of `answer`, `answer:2`, ... It is found by bisection, as a base may hold very many."""

    def key(number: int) -> str:
        return f"answer:{number}" if number > 1 else "answer"

    taken, free = 0, 1
    while is_known(kb, key(free)):
        taken, free = free, 2 * free
    while free - taken > 1:
        middle = (taken + free) // 2
        taken, free = (middle, free) if is_known(kb, key(middle)) else (taken, middle)
    return key(free)


def check_new_key(key: str) -> None:
    """Refuse a key that a model may not write to."""
    if is_answer_key(check_key(key)):
        raise Rejected(f"key {key!r} is reserved for the answer; use another key, or an answer action")


def named_beliefs(claim: Claim, usable: Callable[[str], Belief]) -> dict[str, Belief]:
    """The beliefs that a claim lists or computes with. `usable` rejects a key that it may not use."""
    return {key: usable(key) for key in (*claim.follows_from, *formula_keys(claim.formula or ""))}


def states_its_result(claim: Claim) -> bool:
    """Whether a claim has both a formula and a value, so that the model can be right or wrong about it."""
    return claim.formula is not None and claim.value is not None


def claimed_value(claim: Claim, named: Mapping[str, Belief]) -> Any:
    """The value of a claim: its formula's exact result, if what it states is that or that rounded."""
    if claim.formula is None:
        return claim.value
    computed = evaluate(claim.formula, {key: belief.value for key, belief in named.items()})
    if claim.value is None:
        return computed
    if values_equal(computed, claim.value) and not isinstance(claim.value, bool):
        return claim.value
    if not (reproduces(computed, claim.value) or is_rounded(claim.value, computed)):
        raise FormulaMismatch(
            f"formula {claim.formula!r} evaluates to {format_value(computed)}, but the claim states "
            f"{format_value(claim.value)}; correct it, or leave the value out",
            f"formula {claim.formula!r} does not give the stated value",
        )
    return computed


def agree(first: Any, second: Any) -> bool:
    """Whether two replies say the same: numbers within a millionth, text apart from case and spaces."""
    if isinstance(first, str) and isinstance(second, str):
        return "".join(first.casefold().split()) == "".join(second.casefold().split())
    if isinstance(first, bool) != isinstance(second, bool):
        return False
    return values_equal(first, second) or (type(first) in (int, float) and reproduces(first, second))
