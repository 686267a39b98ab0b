"""The dependency graph: revisions, the justifications between them, and how names find them."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from operator import attrgetter
from typing import Any

from tracecore import find_opaque

from ...belief import Belief, parse_ref, values_equal
from ...errors import UnknownBeliefError
from ...justification import Justification
from ...values import SCALARS, detach
from .past import Past
from .small_sets import added, removed

by_seq = attrgetter("seq")
ERASED = "erased"


class Cell:
    """Something a link needs. `labeling` keeps `live` and `stamp`, and parks links."""

    __slots__ = ("live", "name", "parked", "seq", "stamp", "users")

    name: str  # of its key
    live: bool
    seq: int  # order of creation
    stamp: int  # when it last came in
    users: list[Link]  # the links that need it and hear of its changes, as often as they name it
    parked: dict[Link, None] | None  # those that need it too, but are waiting for something else

    def all_users(self) -> list[Link]:
        """Every link that needs it."""
        return [*self.users, *self.parked] if self.parked else self.users


class Gate(Cell):
    """The absence of a key, which is what `unless` needs: live while the key has nothing `IN`."""

    __slots__ = ()

    def __init__(self, name: str, seq: int, live: bool) -> None:
        self.name, self.seq, self.live, self.stamp = name, seq, live, 0
        self.users, self.parked = [], None


class Node(Cell):
    """One revision. It is live when it is `IN`."""

    __slots__ = (
        "belief",
        "key",
        "lacks",
        "links",
        "readers",
        "reason",
        "recipes",
        "ref",
        "retracted",
        "valid",
        "worth",
    )

    belief: Belief
    ref: str
    key: Key
    lacks: str  # a class that its value was stored with and came back without
    links: Sequence[Link]  # oldest first
    valid: Sequence[Link]  # those that are unexpired and have all they need, in no order
    retracted: str | None  # the reason, which may be empty
    reason: str  # for its last change of label
    worth: float | None  # cached by `confidence`
    readers: dict[Node, None] | None  # the nodes whose `worth` was worked out from this one's
    recipes: tuple[int, dict[Any, Link]] | None  # cached by `rederive`

    def note_stand_ins(self) -> None:
        """Set `lacks`, for a value that was read from storage."""
        if type(self.belief.value) not in SCALARS and (opaque := find_opaque(self.belief.value)):
            self.lacks = opaque.name

    @property
    def erased(self) -> bool:
        """Whether its content is gone for good."""
        return self.retracted == ERASED and self.belief.metadata == {ERASED: True}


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
        "off",
        "parked_at",
        "record",
        "seq",
        "since",
    )

    record: Justification
    node: Node
    ants: tuple[Node, ...]  # as the record lists them
    needs: tuple[Cell, ...]  # the antecedents and the gates of `unless`
    seq: int
    action: str  # what the history calls its arrival
    late: bool  # it may need something newer than its node, so that creation order is not causal order
    off: bool  # expired, or not in the graph
    missing: int  # how many of the needs that it hears from are out, plus one if it is off
    parked_at: list[Cell] | None  # the needs that it does not hear from
    lost: str  # cached by `wording`: the reason when every antecedent is out
    since: int  # the settling in which it last became invalid

    def listen(self, cells: Iterable[Cell]) -> None:
        """Hear from these needs from now on, and count those that are out."""
        for cell in cells:
            cell.users.append(self)
            if not cell.live:
                self.missing += 1

    def unpark(self) -> None:
        """Hear from all its needs again."""
        cells, self.parked_at = self.parked_at or [], None
        for cell in cells:
            if cell.parked:
                cell.parked.pop(self, None)
        self.listen(cells)


class Key:
    """The revisions of one key."""

    __slots__ = ("live", "name", "revisions", "seq")

    name: str
    seq: int
    revisions: Sequence[Node]
    live: Sequence[Node]  # those that are `IN`, in no order

    def next_revision(self) -> int:
        """The number of the next revision. Not all earlier ones need be here."""
        return self.revisions[-1].belief.revision + 1

    def believed(self) -> list[Node]:
        """The revisions that are `IN`, oldest first."""
        return sorted(self.live, key=lambda node: node.belief.revision)

    def current(self) -> Node:
        """The revision that the key alone names: the last that is `IN`, or failing that the last."""
        if len(self.live) == 1:
            return self.live[0]
        return (self.believed() or self.revisions)[-1]

    def conflicted(self) -> bool:
        """Whether it has different values `IN`. Two revisions with the same value do not conflict."""
        if len(self.live) < 2:
            return False
        first, *others = self.believed()
        return not all(values_equal(first.belief.value, other.belief.value) for other in others)

    def usable(self) -> Node | None:
        """The revision that gives the key's one believed value, if it has one."""
        if len(self.live) == 1:
            return self.live[0]
        return self.current() if self.live and not self.conflicted() else None

    def holding(self, value: Any) -> Node | None:
        """The newest `IN` revision with this value."""
        return next((n for n in reversed(self.believed()) if values_equal(n.belief.value, value)), None)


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


class Graph:
    """Nodes and links, indexed. Labels are not its concern.

    It fills in new keys, nodes and links itself: calling an `__init__` for each slows building by a tenth.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Begin with nothing."""
        self.keys: dict[str, Key] = {}
        self.nodes: dict[str, Node] = {}  # by ref
        self.gates: dict[str, Gate] = {}
        self.by_source: defaultdict[str, list[Link]] = defaultdict(list)
        self.issued = 0  # the highest N of any id `jN`
        # At least the revisions that an `unless` key rests on, at any distance, and its own.
        self.defeating: set[Node] = set()
        self.defeating_unknown = False  # some of their justifications were left in the log
        self.tick = count(1).__next__  # gives every `seq` and `stamp`
        # A durable base opens with what is live. Whatever needs more must ask `past`, and `recall` it.
        self.past = Past()
        self.load_past: Callable[[], None] | None = None
        self.past_expired: set[str] = set()  # the ids in it that have expired since
        self.recalled = False

    def recall(self) -> None:
        """Read what a durable base has left in its log, if anything."""
        if self.load_past:
            self.load_past()

    def find(self, name: str) -> Node:
        """The revision that a key or ref means."""
        node = self.nodes.get(name)
        if node is None and self.past.revisions and name not in self.keys and self._may_be_left(name):
            self.recall()
            node = self.nodes.get(name)
        return self.key(name).current() if node is None else node

    def _may_be_left(self, ref: str) -> bool:
        name, revision = parse_ref(ref)
        return name in self.keys and 0 < (revision or 0) < self.keys[name].next_revision()

    def revisions(self, key: Key) -> Sequence[Node]:
        """Every revision of a key, old ones included."""
        if self.past.revisions and len(key.revisions) < key.revisions[-1].belief.revision:
            self.recall()
        return key.revisions

    def links_of(self, node: Node) -> Sequence[Link]:
        """Every justification of a revision, old ones included."""
        if node.ref in self.past.thinned:
            self.recall()
        return node.links

    def said_by(self, source_id: str) -> Sequence[Link]:
        """Every justification that a source gave, old ones included."""
        if source_id in self.past.sources:
            self.recall()
        return self.by_source.get(source_id, ())

    def has_users_left(self, node: Node) -> bool:
        """Whether `consumers` would give more after a `recall`."""
        return node.ref in self.past.used or node.name in self.past.unless

    def key(self, name: str) -> Key:
        """The key of this name."""
        key = self.keys.get(name)
        if key is None:
            hint = "; this call takes a key, not a ref" if name in self.nodes else ""
            raise UnknownBeliefError(f"no belief named {name!r}{hint}")
        return key

    def link(self, ref: str, link_id: str) -> Link | None:
        """A revision's justification with this id, if it has one."""
        link = self.link_here(ref, link_id)
        if link is None and (ref in self.past.thinned or (self.past.revisions and ref not in self.nodes)):
            self.recall()
            return self.link_here(ref, link_id)
        return link

    def link_here(self, ref: str, link_id: str) -> Link | None:
        """The same, without reading the past."""
        node = self.nodes.get(ref)
        for link in reversed(node.links) if node else ():
            if link.record.id == link_id:
                return link
        return None

    def in_order(self) -> Iterator[Node]:
        """Every revision, by the first creation of its key and then by number."""
        return (node for key in self.keys.values() for node in key.revisions)

    def links(self) -> list[Link]:
        """Every justification, oldest first."""
        return sorted((link for node in self.nodes.values() for link in node.links), key=by_seq)

    def add_node(self, belief: Belief, ref: str) -> Node:
        """Add the next revision of a key."""
        node = self.nodes[ref] = Node()
        node.seq = self.tick()
        node.name = name = belief.key
        if name in self.keys:
            key = self.keys[name]
            key.revisions = added(key.revisions, node)
        else:
            key = self.keys[name] = Key()
            key.name, key.seq = name, node.seq
            key.revisions, key.live = (node,), ()
        node.belief, node.ref, node.key = belief, ref, key
        node.links, node.valid, node.users = (), (), []
        node.live, node.stamp = False, 0
        node.retracted = node.parked = node.worth = node.readers = node.recipes = None
        node.reason = node.lacks = ""
        return node

    def order_keys(self, names: Iterable[str]) -> None:
        """Put the keys in this order. A key's first revision, which gave it its place, may be gone."""
        for name in names:
            self.keys[name] = key = self.keys.pop(name)
            key.seq = self.tick()

    def put_in_order(self) -> None:
        """Sort every collection of nodes or links by `seq`, after older ones were added."""
        for node in sorted(self.nodes.values(), key=by_seq):
            self.nodes[node.ref] = self.nodes.pop(node.ref)
            if len(node.links) > 1:
                node.links, node.recipes = sorted(node.links, key=by_seq), None
        for key in self.keys.values():
            if len(key.revisions) > 1:
                key.revisions = sorted(key.revisions, key=by_seq)
        for links in self.by_source.values():
            links.sort(key=by_seq)

    def remove_node(self, node: Node) -> None:
        """Undo `add_node`."""
        del self.nodes[node.ref]
        node.key.revisions = removed(node.key.revisions, node)
        if not node.key.revisions:
            del self.keys[node.name]

    def add_link(self, record: Justification, node: Node, action: str = "") -> Link:
        """Add a justification, switched off."""
        link = Link()
        link.record, link.node, link.action = record, node, action
        link.seq = self.tick()
        link.late, link.off, link.missing = False, True, 1
        link.parked_at, link.since, link.lost = None, 0, ""
        ants = []
        for ref in record.antecedents:
            ants.append(ant := self.nodes[ref])
            ant.users.append(link)
            if not ant.live:
                link.missing += 1
            if ant.seq > node.seq:
                link.late = True
        link.ants = tuple(ants)
        link.needs = link.ants
        if record.unless:
            gates = tuple(map(self.gate, record.unless))
            link.needs += gates
            link.late = True
            link.listen(gates)
        if self.gates and (node in self.defeating or node.name in self.gates):
            self._note_defeating([node, *ants])
        node.links = added(node.links, link) if node.links else (link,)
        self.by_source[record.source.id].append(link)
        return link

    def add_believed(self, belief: Belief, record: Justification, action: str) -> Link | None:
        """`add_node` and `add_link` in one, for a new key that comes `IN` and so changes no other label.

        That is the commonest change by far. For any other, this does nothing and returns None.
        """
        name, nodes, ants = belief.key, self.nodes, []
        if name in self.keys or name in self.gates or record.unless or record.valid_until is not None:
            return None
        for ref in record.antecedents:
            ants.append(ant := nodes[ref])
            if not ant.live:
                return None
        key, node, link = Key(), Node(), Link()
        key.name = node.name = name
        key.seq = node.seq = node.stamp = link.seq = self.tick()
        key.revisions = key.live = (node,)
        node.belief = belief
        node.key = key
        node.links = node.valid = (link,)
        node.users = []
        node.live = True
        node.retracted = node.parked = node.worth = node.readers = node.recipes = link.parked_at = None
        node.reason = node.lacks = link.lost = ""
        link.record = record
        link.node = node
        link.action = action
        link.ants = needs = tuple(ants)
        link.needs = needs
        link.late = link.off = False
        link.missing = link.since = 0
        node.ref = ref = record.conclusion
        self.keys[name] = key
        nodes[ref] = node
        for ant in ants:
            ant.users.append(link)
        self.by_source[record.source.id].append(link)
        return link

    def remove_link(self, link: Link) -> None:
        """Take a justification that is off out of the graph."""
        link.unpark()
        for cell in link.needs:
            if cell.users[-1] is link:
                cell.users.pop()
            else:
                cell.users.remove(link)
        link.node.links = removed(link.node.links, link)
        links = self.by_source[link.record.source.id]
        del links[bisect_left(links, link.seq, key=by_seq)]
        link.node.recipes = None

    def put_back(self, link: Link) -> None:
        """Undo `remove_link`."""
        link.missing = 1
        link.listen(link.needs)
        if link.node in self.defeating:
            self._note_defeating(list(link.ants))
        link.node.links = sorted((*link.node.links, link), key=by_seq) if link.node.links else (link,)
        insort(self.by_source[link.record.source.id], link, key=by_seq)
        link.node.recipes = None

    def consumers(self, node: Node, *, unless: bool = True) -> list[Node]:
        """The revisions with a justification that names this one, or has its key in `unless`."""
        gate = self.gates.get(node.name) if unless else None
        return [link.node for link in (node.all_users() + gate.all_users() if gate else node.all_users())]

    def downstream(self, nodes: Iterable[Node], *, unless: bool = True) -> dict[Node, None]:
        """These revisions and all that depend on them, at any distance."""
        found = dict.fromkeys(nodes)
        queue = list(found)
        for node in queue:
            for consumer in self.consumers(node, unless=unless):
                if consumer not in found:
                    found[consumer] = None
                    queue.append(consumer)
        return found

    def gate(self, name: str) -> Gate:
        """The gate of a key, made when first asked for."""
        if name not in self.gates:
            key = self.keys.get(name)
            self.gates[name] = Gate(name, len(self.gates), live=not (key and key.live))
            self.defeating_unknown |= name in self.past.derived
            self._note_defeating(list(key.revisions) if key else [])
        return self.gates[name]

    def _note_defeating(self, nodes: list[Node]) -> None:
        for node in nodes:
            if node not in self.defeating:
                self.defeating.add(node)
                self.defeating_unknown |= node.ref in self.past.thinned
                nodes += (ant for link in node.links for ant in link.ants)
