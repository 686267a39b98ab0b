"""What the dependency graph is made of: revisions, their keys, and the justifications between them.

A base may hold millions of beliefs, and nearly every key has one revision with one justification. So that
case is kept to few objects. A key's first revision stands for the key as well, and a revision's ref and a
justification's record are made only when someone asks for them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from tracecore import find_opaque

from ...belief import Belief, values_equal
from ...justification import Justification, new_justification
from ...values import SCALARS, detach
from .small_sets import added
from .step import Step

by_seq = attrgetter("seq")
by_place = attrgetter("place")
ERASED = "erased"


class Cell:
    """Something a link needs. `labeling` keeps `live` and `stamp`, and parks links."""

    __slots__ = ("live", "name", "parked", "seq", "siblings", "stamp", "users")

    name: str  # of its key
    live: bool
    seq: int  # order of creation
    stamp: int  # when it last came in
    users: Sequence[Link]  # the links that need it and hear of its changes, as often as they name it
    parked: dict[Link, None] | None  # those that need it too, but are waiting for something else
    siblings: Siblings | None  # if it is one of several revisions of its key

    def all_users(self) -> list[Link]:
        """Every link that needs it."""
        return [*self.users, *(self.parked or ())]


class Gate(Cell):
    """The absence of a key, which is what `unless` needs: live while the key has nothing `IN`."""

    __slots__ = ()

    def __init__(self, name: str, seq: int, live: bool) -> None:
        self.name, self.seq, self.live, self.stamp = name, seq, live, 0
        self.users, self.parked, self.siblings = (), None, None


class Siblings:
    """The revisions of a key that has had more than one."""

    __slots__ = ("held", "key", "revisions")

    def __init__(self, first: Node) -> None:
        self.key, self.revisions, self.held = first, [first], [first] if first.live else []


class Key:
    """The revisions of one key. Every key is also a `Node`: the first of them that the graph was given."""

    __slots__ = ()

    name: str
    place: int  # orders the keys by their first creation

    @property
    def revisions(self) -> Sequence[Node]:
        """Its revisions, oldest first."""
        raise NotImplementedError

    @property
    def held(self) -> Sequence[Node]:
        """Those that are `IN`, in no order."""
        raise NotImplementedError

    def next_revision(self) -> int:
        """The number of the next revision. Not all earlier ones need be here."""
        return self.revisions[-1].belief.revision + 1

    def believed(self) -> list[Node]:
        """The revisions that are `IN`, oldest first."""
        held = self.held
        return [*held] if len(held) < 2 else sorted(held, key=lambda node: node.belief.revision)

    def current(self) -> Node:
        """The revision that the key alone names: the last that is `IN`, or failing that the last."""
        held = self.held
        return held[0] if len(held) == 1 else (self.believed() or self.revisions)[-1]

    def conflicted(self) -> bool:
        """Whether it has different values `IN`. Two revisions with the same value do not conflict."""
        if len(self.held) < 2:
            return False
        first, *others = self.believed()
        return not all(values_equal(first.belief.value, other.belief.value) for other in others)

    def usable(self) -> Node | None:
        """The revision that gives the key's one believed value, if it has one."""
        held = self.held
        if len(held) == 1:
            return held[0]
        return self.current() if held and not self.conflicted() else None

    def holding(self, value: Any) -> Node | None:
        """The newest `IN` revision with this value."""
        for node in reversed(self.believed()):
            if values_equal(node.belief.value, value):
                return node
        return None


class Node(Cell, Key):
    """One revision. It is live when it is `IN`."""

    __slots__ = (
        "belief",
        "known_ref",
        "lacks",
        "links",
        "place",
        "readers",
        "reason",
        "recipes",
        "retracted",
        "valid",
        "worth",
    )

    belief: Belief
    known_ref: str  # empty until `ref` is first read
    lacks: str  # a class that its value was stored with and came back without
    links: Sequence[Link]  # oldest first
    valid: Sequence[Link]  # those that are unexpired and have all they need, in no order
    retracted: str | None  # the reason, which may be empty
    reason: str  # for its last change of label
    worth: float | None  # cached by `confidence`
    readers: Collection[Node]  # the nodes whose `worth` was worked out from this one's
    recipes: tuple[int, dict[Any, Link]] | None  # cached by `recipes`

    def __init__(self, belief: Belief, seq: int) -> None:
        self.belief = belief
        self.name = belief.key
        self.seq = self.place = self.stamp = seq
        self.live = False
        self.links = self.valid = self.users = self.readers = ()
        self.known_ref = self.reason = self.lacks = ""
        self.retracted = self.parked = self.siblings = self.worth = self.recipes = None

    @property
    def ref(self) -> str:
        """`key@revision`."""
        if not self.known_ref:
            self.known_ref = f"{self.name}@{self.belief.revision}"
        return self.known_ref

    @property
    def key(self) -> Key:
        """The key of which it is a revision."""
        return self.siblings.key if self.siblings else self

    @property
    def revisions(self) -> Sequence[Node]:
        """The revisions of its key, oldest first."""
        return self.siblings.revisions if self.siblings else (self,)

    @property
    def held(self) -> Sequence[Node]:
        """The revisions of its key that are `IN`, in no order."""
        return self.siblings.held if self.siblings else (self,) if self.live else ()

    @property
    def erased(self) -> bool:
        """Whether its content is gone for good."""
        return self.retracted == ERASED and self.belief.metadata == {ERASED: True}

    def note_stand_ins(self) -> None:
        """Set `lacks`, for a value that was read from storage."""
        if opaque := find_opaque(self.belief.value):
            self.lacks = opaque.name


class Link:
    """One justification. It is valid when it is unexpired and everything it `needs` is live."""

    __slots__ = (
        "action",
        "ants",
        "late",
        "lost",
        "missing",
        "needs",
        "node",
        "number",
        "off",
        "parked_at",
        "seq",
        "since",
        "step",
    )

    # Its record or, until that is first read, a step. Only a link that came with its node can lack a record.
    step: Justification | Step
    number: int  # the N of its id `jN`, while it has no record
    node: Node
    ants: tuple[Node, ...]  # as the record lists them
    needs: tuple[Cell, ...]  # the antecedents and the gates of `unless`
    seq: int
    action: str  # what the history calls its arrival
    late: bool  # it may need something newer than its node, so that creation order is not causal order
    lost: str  # its node's reason when every antecedent is lost; empty until that first happens
    off: bool  # expired, or not in the graph
    missing: int  # how many of the needs that it hears from are out, plus one if it is off
    parked_at: list[Cell] | None  # the needs that it does not hear from
    since: int  # the settling in which it last became invalid

    def __init__(
        self, step: Justification | Step, node: Node, ants: tuple[Node, ...], seq: int, action: str
    ) -> None:
        self.step = step
        self.node = node
        self.ants = self.needs = ants
        self.seq = seq
        self.action, self.lost = action, ""
        self.late = self.off = False
        self.number = self.missing = self.since = 0
        self.parked_at = None

    @property
    def record(self) -> Justification:
        """The justification as users see it. `step` has most of its fields, and costs nothing to read."""
        step = self.step
        if isinstance(step, Step):
            node = self.node
            ref = node.known_ref or node.ref
            step = self.step = record_of(step, self.number, ref, self.ants, (), node.belief.created_at)
        return step

    @property
    def made(self) -> datetime:
        """The `created_at` of its record."""
        return (self.node.belief if isinstance(self.step, Step) else self.step).created_at

    def listen(self, cells: Iterable[Cell]) -> None:
        """Hear from these needs from now on, and count those that are out."""
        for cell in cells:
            cell.users = added(cell.users, self)
            if not cell.live:
                self.missing += 1

    def unpark(self) -> None:
        """Hear from all its needs again."""
        cells, self.parked_at = self.parked_at or [], None
        for cell in cells:
            if cell.parked:
                cell.parked.pop(self, None)
        self.listen(cells)


def record_of(
    step: Step, number: int, ref: str, ants: Iterable[Node], unless: tuple[str, ...], now: datetime
) -> Justification:
    """The justification `j<number>`, by which a step concludes `ref` from some antecedents."""
    refs = []
    for ant in ants:
        refs.append(ant.known_ref or ant.ref)
    return new_justification(
        f"j{number}", ref, step.kind, tuple(refs), unless, step.inputs, step.source, step.rule, step.formula,
        step.confidence, step.valid_until, step.half_life, step.note, now, step.reads,
    )  # fmt: skip


def arguments(nodes: Iterable[Node]) -> list[Any]:
    """The values to give a rule or predicate: copies, so that changing an argument changes no belief."""
    values = []
    for node in nodes:
        value = node.belief.value
        if type(value) not in SCALARS:
            # A stand-in compares unequal to the real thing, so code would give a wrong answer quietly.
            if node.lacks:
                raise TypeError(f"{node.ref} holds a {node.lacks}; pass that class in types= when loading")
            value = detach(value)
        values.append(value)
    return values
