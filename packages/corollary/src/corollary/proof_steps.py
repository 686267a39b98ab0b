"""The steps of a proof and the way to read them from a base: what proofs and checks both stand on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol

from tracecore import encode

from .belief import Belief, Status
from .files import Convert
from .justification import Justification
from .reads import Reads
from .records import builder
from .rules import Rule
from .values import detach


@dataclass(frozen=True, slots=True)
class ProofStep:
    """One revision as it stood, with the justification that supported it (its latest, if `OUT`)."""

    belief: Belief
    status: Status
    confidence: float
    justification: Justification | None

    @property
    def ref(self) -> str:
        """The belief's `key@revision`."""
        return self.belief.ref

    @property
    def antecedents(self) -> tuple[str, ...]:
        """The refs that this step rests on."""
        return () if self.justification is None else self.justification.antecedents

    @property
    def is_premise(self) -> bool:
        """Whether a source said this directly."""
        return self.justification is not None and self.justification.is_premise

    def to_dict(self, write: Convert = detach) -> dict[str, Any]:
        """The step as plain data, the user's values passed through `write`."""
        return {
            "belief": self.belief.to_dict(write),
            "status": str(self.status),
            "confidence": float(self.confidence),
            "justification": None if self.justification is None else self.justification.to_dict(write),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], read: Convert = detach) -> ProofStep:
        """Undo `to_dict`."""
        justification, confidence = data["justification"], data["confidence"]
        if type(confidence) not in (int, float):
            raise TypeError(f"a step's confidence must be a number, not {confidence!r}")
        return cls(
            Belief.from_dict(data["belief"], read),
            Status(data["status"]),
            float(confidence),
            None if justification is None else Justification.from_dict(justification, read),
        )


new_step = builder(ProofStep)


@dataclass(frozen=True)
class SupportGraph:
    """The steps that some `roots` (refs) rest on, antecedents before conclusions."""

    roots: tuple[str, ...]
    steps: tuple[ProofStep, ...]
    created_at: datetime

    @cached_property
    def by_ref(self) -> dict[str, ProofStep]:
        """The steps by ref."""
        return {step.belief.ref: step for step in self.steps}

    def with_refs(self) -> Iterable[tuple[str, ProofStep]]:
        """Every step with its ref, also one that appears twice."""
        is_plain = len(self.by_ref) == len(self.steps)
        return self.by_ref.items() if is_plain else [(step.ref, step) for step in self.steps]

    @cached_property
    def by_key(self) -> dict[str, ProofStep]:
        """The step that each bare key means: its newest `IN` revision here, else its latest."""
        ranked = sorted(self.steps, key=lambda step: (step.status == Status.IN, step.belief.revision))
        # The first dict only fixes the order of the keys.
        return {step.belief.key: step for step in self.steps} | {step.belief.key: step for step in ranked}

    @property
    def premises(self) -> list[ProofStep]:
        """The steps that a source said directly."""
        return [step for step in self.steps if step.is_premise]

    @property
    def derived(self) -> list[ProofStep]:
        """The steps that were concluded from others."""
        return [step for step in self.steps if not step.is_premise]

    @property
    def valid(self) -> bool:
        """Whether every step was `IN`. This is no verification."""
        return all(step.status == Status.IN for step in self.steps)

    def step(self, key_or_ref: str) -> ProofStep:
        """The step for a key or a ref; `KeyError` if there is none."""
        return self.by_ref.get(key_or_ref) or self.by_key[key_or_ref]

    def __contains__(self, key_or_ref: object) -> bool:
        return isinstance(key_or_ref, str) and (key_or_ref in self.by_ref or key_or_ref in self.by_key)

    def __iter__(self) -> Iterator[ProofStep]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)


class Reader(Protocol):
    """A base, held still."""

    def step(self, key_or_ref: str, /) -> ProofStep:
        """A revision as it stands, made of the base's own records; `UnknownBeliefError` if there is none."""

    def ref_of(self, key_or_ref: str, /) -> str:
        """The ref of the revision that a name means."""

    def steps_under(self, roots: Iterable[str], /) -> dict[str, ProofStep]:
        """The steps that some refs rest on, by ref, as `walk` orders them."""

    def departing(self, steps: Iterable[tuple[str, ProofStep]], /) -> list[tuple[str, ProofStep]]:
        """Those of some steps, each with its ref, that may differ from the base's or be in a conflict."""

    def justification(self, ref: str, id: str, /) -> Justification | None:
        """A justification of a revision, unless it was replaced or withdrawn."""

    def conflicted(self, key: str, /) -> bool:
        """Whether a key has several believed values."""

    def newcomers(self, reads: Reads, /) -> list[str]:
        """The believed keys that a rule with these reads has not seen, and would see now."""


class Internal(Protocol):
    """What proofs and checks need of `kb.internal`."""

    def reading(self) -> AbstractContextManager[Reader]:
        """A block in which the base stands still."""


class Base(Protocol):
    """What proofs and checks need of a `BeliefBase`."""

    @property
    def documents(self) -> Mapping[str, str]:
        """The texts that citations name."""

    @property
    def rules(self) -> Mapping[str, Rule]:
        """The rules that can be replayed."""

    @property
    def strict(self) -> bool:
        """Whether its proofs are verified strictly unless the caller says otherwise."""

    def now(self) -> datetime:
        """The base's clock."""

    def why_out(self, key_or_ref: str, /) -> str | None:
        """Why a revision is `OUT`."""

    def __contains__(self, key_or_ref: str, /) -> bool: ...

    @property
    def internal(self) -> Internal:
        """What the base offers to the rest of corollary."""


def walk(roots: Iterable[str], fetch: Callable[[str], ProofStep | None]) -> dict[str, ProofStep]:
    """The steps under `roots` by ref, depth first. Only on a loop does one precede its antecedent."""
    done: dict[str, ProofStep] = {}
    entered: set[str] = set()
    pending: list[str | tuple[str, ProofStep]] = [*reversed([*roots])]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            done[item[0]] = item[1]
        elif item not in entered:
            entered.add(item)
            if (step := fetch(item)) is not None:
                pending.append((item, step))
                pending += step.antecedents[::-1]
    return done


def content(value: Any) -> Any:
    """A value as data that is the same before and after a trip through a file, where tuples become lists."""
    return _without_tuples(encode(value))


def _without_tuples(data: Any) -> Any:
    if type(data) is dict and data.keys() == {"$tuple"}:
        data = data["$tuple"]
    if type(data) is list:
        return list(map(_without_tuples, data))
    if type(data) is dict:
        return dict(zip(data, map(_without_tuples, data.values()), strict=True))
    return data
