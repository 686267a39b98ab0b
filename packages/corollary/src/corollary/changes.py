"""What a base reports about change: the diff of a propagation, its history, and re-derivation requests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, overload

from tracecore.support import printable

from .belief import Belief
from .justification import Justification
from .records import TextEnum, as_keys, builder, check_fraction

if TYPE_CHECKING:
    from .conflict import Conflict

__all__ = ["Change", "ChangeKind", "Derived", "Event", "Pending", "Propagation", "Rederivation"]


class ChangeKind(TextEnum):
    """A belief came in, went out, or was left alone."""

    IN = "IN"
    OUT = "OUT"
    KEPT = "KEPT"


@dataclass(frozen=True, slots=True)
class Change:
    """What happened to one revision, and why."""

    kind: ChangeKind
    belief: Belief
    reason: str

    @property
    def key(self) -> str:
        """The belief's key."""
        return self.belief.key

    @property
    def ref(self) -> str:
        """The belief's ref."""
        return self.belief.ref

    def __str__(self) -> str:
        return printable(f"{self.kind:<4} {self.key:<24} ({self.reason})")


@dataclass(frozen=True, slots=True)
class Pending:
    """A conclusion that lost its support and could not be derived again yet.

    For one that `for_each` has never been able to compute, `belief` is a stand-in with revision 0.
    """

    belief: Belief
    reason: str

    @property
    def key(self) -> str:
        """The belief's key."""
        return self.belief.key

    def __str__(self) -> str:
        return printable(f"PEND {self.key:<24} ({self.reason})")


@dataclass
class Propagation(Sequence[Change]):
    """The changes of one `propagate`. Without changes it is falsy, so ask `settled` whether work is left."""

    changes: list[Change] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    rederived: list[Belief] = field(default_factory=list)

    def of_kind(self, kind: ChangeKind) -> list[Change]:
        """The changes of one kind."""
        return [change for change in self.changes if change.kind == kind]

    @property
    def retracted(self) -> list[Change]:
        """The changes to `OUT`."""
        return self.of_kind(ChangeKind.OUT)

    @property
    def added(self) -> list[Change]:
        """The changes to `IN`."""
        return self.of_kind(ChangeKind.IN)

    @property
    def kept(self) -> list[Change]:
        """The conclusions left alone, if `include_kept` asked for them."""
        return self.of_kind(ChangeKind.KEPT)

    @property
    def settled(self) -> bool:
        """Whether nothing is pending and no conflict is open."""
        return not self.pending and not self.conflicts

    @overload
    def __getitem__(self, index: int) -> Change: ...
    @overload
    def __getitem__(self, index: slice) -> list[Change]: ...
    def __getitem__(self, index: int | slice) -> Change | list[Change]:
        return self.changes[index]

    def __len__(self) -> int:
        return len(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __str__(self) -> str:
        return "\n".join(map(str, [*self.changes, *self.pending])) or "(no changes)"


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of a base's history."""

    at: datetime
    action: str
    ref: str
    detail: str = ""

    def __str__(self) -> str:
        at = self.at.isoformat(timespec="seconds")
        return printable(f"{at}  {self.action:<8} {self.ref}  {self.detail}".rstrip())


new_event = builder(Event)


@dataclass(frozen=True)
class Rederivation:
    """Asks a re-deriver for `belief` again, from the current `inputs`; `missing` ones are not available."""

    belief: Belief
    justification: Justification
    inputs: Mapping[str, Belief]
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Derived:
    """A re-deriver's answer. By default it keeps the old claim and certainty and rests on every input."""

    value: Any
    claim: str = ""
    formula: str | None = None
    confidence: float | None = None
    antecedents: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.confidence is not None:
            check_fraction(self.confidence)
        if self.antecedents is not None:
            object.__setattr__(self, "antecedents", as_keys(self.antecedents))
