"""The events that change a base. Each holds its results, so applying it again runs no rule, tool or model."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from ..belief import Belief
from ..justification import Justification
from ..ledger import Outcome


@dataclass(slots=True)
class Believe:
    """A justification arrives, for a new revision (`belief`) or for one that exists."""

    action: str  # as in the history
    justification: Justification
    belief: Belief | None = None
    replaces: str | None = None  # the id of the same source's earlier justification
    supersedes: tuple[str, ...] = ()


@dataclass(slots=True)
class Withdraw:
    """Each `(ref, id, reason)` retracts a revision or, given an id, takes one justification from it."""

    at: datetime
    items: list[tuple[str, str | None, str]]


@dataclass(slots=True)
class Restore:
    """A retraction is undone."""

    at: datetime
    ref: str


@dataclass(slots=True)
class Expire:
    """These justifications, each a `(ref, id)`, are over: their time is up, or their reads are outdated."""

    items: list[tuple[str, str]]


@dataclass(slots=True)
class Resolve:
    """A conflict was ended by retracting `refs`. Only the history changes."""

    at: datetime
    conflict: str
    refs: list[str]


@dataclass(slots=True)
class PutDocument:
    """A document gets this text. It is None in a log from which the text was erased."""

    name: str
    text: str | None


@dataclass(slots=True)
class Record:
    """The ledger gains an outcome, which may be about one revision."""

    source: str
    outcome: Outcome
    ref: str | None = None


@dataclass(slots=True)
class Reset:
    """The ledger forgets one source, or all."""

    source: str | None


@dataclass(slots=True)
class Erase:
    """These revisions and documents lose their content for good."""

    at: datetime
    refs: list[str]
    documents: list[str]


@dataclass(slots=True)
class Declare:
    """A `for_each` begins or, without a pattern and a rule, ends."""

    target: str
    pattern: str | None
    rule: str | None


Mutation = Believe | Withdraw | Restore | Expire | Resolve | PutDocument | Record | Reset | Erase | Declare
