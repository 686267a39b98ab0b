"""Beliefs that cannot all hold, the invariants that say so, and how such a clash was ended."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tracecore.support import printable

from .belief import Belief, check_key, values_equal
from .records import TextEnum, as_keys

if TYPE_CHECKING:
    from .proof import Proof

__all__ = ["Conflict", "ConflictKind", "Constraint", "Resolution"]


class ConflictKind(TextEnum):
    """One key has several values, or a constraint does not hold."""

    VALUE = "value"
    CONSTRAINT = "constraint"


@dataclass(frozen=True)
class Constraint:
    """An invariant: `predicate`, given the values of `keys` in order, must be true."""

    name: str
    keys: tuple[str, ...]
    predicate: Callable[..., object]
    description: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "keys", tuple(map(check_key, as_keys(self.keys))))
        if not self.keys:
            raise ValueError(f"constraint {self.name!r} needs at least one key")
        if not callable(self.predicate):
            raise TypeError(f"the predicate of constraint {self.name!r} must be a function")


@dataclass(frozen=True)
class Conflict:
    """The sides of one clash, each with its proof. `subject` is the key or the constraint's name."""

    id: str
    kind: ConflictKind
    subject: str
    beliefs: tuple[Belief, ...]
    description: str = ""
    proofs: tuple[Proof, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys involved, each once."""
        return tuple(dict.fromkeys(belief.key for belief in self.beliefs))

    @property
    def refs(self) -> tuple[str, ...]:
        """The ref of each side."""
        return tuple(belief.ref for belief in self.beliefs)

    def explain(self) -> str:
        """The conflict, then the proof of each side."""
        return "\n\n".join([str(self), *(proof.render() for proof in self.proofs)])

    def side(self, choice: Belief | str) -> str:
        """The ref of the side that a belief, a ref or an unambiguous key names."""
        name = choice.ref if isinstance(choice, Belief) else choice
        found = list(dict.fromkeys(b.ref for b in self.beliefs if name in (b.ref, b.key)))
        if len(found) > 1:
            raise ValueError(f"{name!r} is on several sides of {self.id}; pass a ref: {', '.join(found)}")
        if not found:
            raise ValueError(f"{name!r} is not part of {self.id}, whose sides are {', '.join(self.refs)}")
        return found[0]

    def all_but(self, *kept: str) -> tuple[str, ...]:
        """The refs to retract in order to keep these. A side with the same value as a kept one stays too."""
        staying = [belief for belief in self.beliefs if belief.ref in kept]
        return tuple(
            belief.ref
            for belief in self.beliefs
            if not any(
                belief.key == other.key and values_equal(belief.value, other.value) for other in staying
            )
        )

    def __hash__(self) -> int:
        return hash((self.id, self.beliefs))

    def __str__(self) -> str:
        sides = "; ".join(f"{belief} [{belief.source}]" for belief in self.beliefs)
        return printable(f"Conflict({self.kind}: {self.subject}) {self.description}: {sides}")


@dataclass(frozen=True)
class Resolution:
    """The refs to retract to end a conflict. An `authoritative` one also teaches the trust ledger."""

    conflict_id: str
    retract: tuple[str, ...]
    reason: str = ""
    authoritative: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "retract", as_keys(self.retract))
