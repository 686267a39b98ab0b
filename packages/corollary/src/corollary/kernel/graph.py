"""The dependency graph: revisions, the justifications between them, and how names find them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from ..belief import Belief, values_equal
from ..errors import UnknownBeliefError
from ..justification import Justification

by_seq = attrgetter("seq")
ERASED = "erased"


class Cell:
    """Something a link needs. `labeling` keeps `live`, `stamp` and `watchers`."""

    __slots__ = ("live", "seq", "stamp", "users", "watchers")

    live: bool
    seq: int  # order of creation
    stamp: int  # when it last came in
    users: list[Link]  # every link that needs it
    watchers: dict[Link, None]  # while live, the valid links that need it; else the links it blocks


class Gate(Cell):
    """The absence of a key, which is what `unless` needs: live while the key has nothing `IN`."""

    __slots__ = ("name",)

    def __init__(self, name: str, seq: int, live: bool) -> None:
        self.name, self.seq, self.live, self.stamp = name, seq, live, 0
        self.users, self.watchers = [], {}


class Node(Cell):
    """One revision. It is live when it is `IN`."""

    __slots__ = ("belief", "key", "links", "reason", "recipes", "ref", "retracted", "valid", "worth")

    def __init__(self, belief: Belief, ref: str, key: Key, seq: int) -> None:
        self.belief = belief
        self.ref = ref
        self.key = key
        self.seq = seq
        self.live = False
        self.stamp = 0
        self.users = []
        self.watchers = {}
        self.links: list[Link] = []  # oldest first
        self.valid: list[Link] = []  # those that are unexpired and have all they need, in no order
        self.retracted: str | None = None  # the reason, which may be empty
        self.reason = ""  # of its last change of label
        self.worth: float | None = None  # cached by `confidence`
        self.recipes: tuple[int, dict[Any, Link]] | None = None  # cached by `rederive`

    @property
    def erased(self) -> bool:
        """Whether its content is gone for good."""
        return self.retracted == ERASED and self.belief.metadata == {ERASED: True}


class Link:
    """One justification. It is valid when it is unexpired and everything it `needs` is live."""

    __slots__ = ("action", "ants", "blocker", "late", "needs", "node", "off", "record", "seq")

    def __init__(
        self,
        record: Justification,
        node: Node,
        ants: tuple[Node, ...],
        needs: tuple[Cell, ...],
        seq: int,
        action: str,
    ) -> None:
        self.record = record
        self.node = node
        self.ants = ants  # as the record lists them
        self.needs = needs  # the antecedents, each once, and the gates of `unless`
        self.seq = seq
        self.action = action  # what the history calls its arrival
        # Whether it may need something newer than its node, so that creation order is not causal order.
        self.late = bool(record.unless) or (node.seq != seq - 1 and any(ant.seq > node.seq for ant in ants))
        self.off = True  # expired, or not in the graph
        self.blocker: Cell | None = None  # the one cell it waits for


class Key:
    """The revisions of one key."""

    __slots__ = ("live", "name", "revisions", "seq")

    def __init__(self, name: str, seq: int) -> None:
        self.name = name
        self.seq = seq
        self.revisions: list[Node] = []
        self.live: list[Node] = []  # those that are `IN`, in no order

    def believed(self) -> list[Node]:
        """The revisions that are `IN`, oldest first."""
        return sorted(self.live, key=lambda node: node.belief.revision)

    def current(self) -> Node:
        """What the bare key means: its newest `IN` revision, else its latest one."""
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


class Graph:
    """Nodes and links, indexed. Labels are not its concern."""

    WIDE = 8  # a link that needs more cells than this has them sorted

    def __init__(self) -> None:
        self.keys: dict[str, Key] = {}
        self.nodes: dict[str, Node] = {}  # by ref
        self.gates: dict[str, Gate] = {}
        self.by_source: dict[str, dict[Link, None]] = {}
        self.issued = 0  # the highest N of any id `jN`
        self.derived_defeater = False  # whether an `unless` key ever had a justification that needs anything
        self._seq = 0

    def find(self, name: str) -> Node:
        """The revision that a key or ref means."""
        node = self.nodes.get(name)
        return self.key(name).current() if node is None else node

    def key(self, name: str) -> Key:
        """The key of this name."""
        key = self.keys.get(name)
        if key is None:
            hint = "; this call takes a key, not a ref" if name in self.nodes else ""
            raise UnknownBeliefError(f"no belief named {name!r}{hint}")
        return key

    def link(self, ref: str, link_id: str) -> Link | None:
        """A revision's justification with this id, if it has one."""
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
        seq = self._seq = self._seq + 1
        key = self.keys.get(belief.key)
        if key is None:
            key = self.keys[belief.key] = Key(belief.key, seq)
        node = self.nodes[ref] = Node(belief, ref, key, seq)
        key.revisions.append(node)
        return node

    def remove_node(self, node: Node) -> None:
        """Undo `add_node`."""
        del self.nodes[node.ref]
        node.key.revisions.pop()
        if not node.key.revisions:
            del self.keys[node.key.name]

    def new_link(self, record: Justification, node: Node, action: str = "") -> Link:
        """A link for a record, not yet added."""
        ants = tuple(map(self.nodes.__getitem__, record.antecedents))
        needs: tuple[Cell, ...] = ants
        if len(ants) > 1 and len(set(ants)) < len(ants):
            needs = tuple(dict.fromkeys(ants))
        if len(needs) > self.WIDE:
            # It waits for the first that is out. The newest mostly returns last, so it is woken once.
            needs = tuple(sorted(needs, key=by_seq, reverse=True))
        if record.unless:
            needs += tuple(map(self.gate, dict.fromkeys(record.unless)))
        self._seq += 1
        return Link(record, node, ants, needs, self._seq, action)

    def add_link(self, link: Link) -> None:
        """Add a new link, or one that was removed."""
        node = link.node
        links = node.links
        links.append(link)
        if len(links) > 1 and links[-2].seq > link.seq:
            links.sort(key=by_seq)
            node.recipes = None
        for cell in link.needs:
            cell.users.append(link)
        if link.needs and node.key.name in self.gates:
            self.derived_defeater = True
        try:
            self.by_source[link.record.source.id][link] = None
        except KeyError:
            self.by_source[link.record.source.id] = {link: None}

    def remove_link(self, link: Link) -> None:
        """Undo `add_link`."""
        link.node.recipes = None
        for links in (link.node.links, *(cell.users for cell in link.needs)):
            if links[-1] is link:
                links.pop()
            else:
                links.remove(link)
        source = link.record.source.id
        del self.by_source[source][link]
        if not self.by_source[source]:
            del self.by_source[source]

    def consumers(self, node: Node, *, unless: bool = True) -> list[Node]:
        """The revisions with a justification that names this one, or has its key in `unless`."""
        gate = self.gates.get(node.key.name) if unless else None
        return [link.node for link in (node.users + gate.users if gate else node.users)]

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
            if key and any(link.needs for node in key.revisions for link in node.links):
                self.derived_defeater = True
        return self.gates[name]
