"""The dependency graph: how revisions and justifications are added, removed, and found by name."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count

from ...belief import Belief, parse_ref
from ...errors import UnknownBeliefError
from ...justification import Justification
from .cells import Gate, Key, Link, Node, Siblings, by_seq
from .past import Past
from .small_sets import added, removed
from .step import Step


class Graph:
    """Nodes and links, indexed. Labels are not its concern."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Begin with nothing."""
        self.firsts: dict[str, Node] = {}  # by name, the node that stands for each key
        self.keys: Mapping[str, Key] = self.firsts
        self.others: dict[str, Node] = {}  # by ref, all other nodes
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

    def get(self, ref: str) -> Node | None:
        """The revision with this ref, if it is here."""
        if node := self.others.get(ref):
            return node
        node = self.firsts.get(ref.rpartition("@")[0])
        return node if node and (node.known_ref or node.ref) == ref else None

    def node(self, ref: str) -> Node:
        """The revision with this ref, which is here."""
        if node := self.get(ref):
            return node
        raise KeyError(ref)

    def nodes(self) -> list[Node]:
        """Every revision that is here, oldest first."""
        return sorted([*self.firsts.values(), *self.others.values()], key=by_seq)

    def size(self) -> int:
        """How many revisions are here."""
        return len(self.firsts) + len(self.others)

    def find(self, name: str) -> Node:
        """The revision that a key or ref means."""
        if key := self.keys.get(name):
            return key.current()
        node = self.get(name) if isinstance(name, str) else None
        if node is None and self.past.revisions and self._may_be_left(name):
            self.recall()
            node = self.get(name)
        return node or self.key(name).current()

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
            hint = "; this call takes a key, not a ref" if isinstance(name, str) and self.get(name) else ""
            raise UnknownBeliefError(f"no belief named {name!r}{hint}")
        return key

    def link(self, ref: str, link_id: str) -> Link | None:
        """A revision's justification with this id, if it has one."""
        link = self.link_here(ref, link_id)
        if link is None and (ref in self.past.thinned or (self.past.revisions and not self.get(ref))):
            self.recall()
            return self.link_here(ref, link_id)
        return link

    def link_here(self, ref: str, link_id: str) -> Link | None:
        """The same, without reading the past."""
        node = self.get(ref)
        for link in reversed(node.links) if node else ():
            if link.record.id == link_id:
                return link
        return None

    def in_order(self) -> Iterator[Node]:
        """Every revision, by the first creation of its key and then by number."""
        for first in self.firsts.values():
            if first.siblings:
                yield from first.siblings.revisions
            else:
                yield first

    def links(self) -> list[Link]:
        """Every justification, oldest first."""
        return sorted(chain.from_iterable(self.by_source.values()), key=by_seq)

    def add_node(self, belief: Belief) -> Node:
        """Add the next revision of a key."""
        node = Node(belief, self.tick())
        first = self.firsts.setdefault(node.name, node)
        if first is not node:
            node.siblings = first.siblings = first.siblings or Siblings(first)
            node.siblings.revisions.append(node)
            self.others[node.ref] = node
        return node

    def order_keys(self, names: Iterable[str]) -> None:
        """Put the keys in this order. A key's first revision, which gave it its place, may be gone."""
        for name in names:
            self.firsts[name] = key = self.firsts.pop(name)
            key.place = self.tick()

    def put_in_order(self) -> None:
        """Sort every collection of nodes or links by `seq`, after older ones were added."""
        for node in self.nodes():
            if len(node.links) > 1:
                node.links, node.recipes = sorted(node.links, key=by_seq), None
        for first in self.firsts.values():
            if first.siblings:
                first.siblings.revisions.sort(key=by_seq)
        for links in self.by_source.values():
            links.sort(key=by_seq)

    def remove_node(self, node: Node) -> None:
        """Undo `add_node`."""
        if node.siblings and node.siblings.key is not node:
            del self.others[node.ref]
            revisions = node.siblings.revisions
            if revisions[-1] is node:
                revisions.pop()
            else:
                revisions.remove(node)
        else:
            del self.firsts[node.name]

    def add_link(self, record: Justification, node: Node, ants: tuple[Node, ...], action: str) -> Link:
        """Add a justification, switched off. `ants` are the revisions that it names."""
        link = Link(record, node, ants, self.tick(), action)
        link.off, link.missing = True, 1
        for ant in ants:
            ant.users = added(ant.users, link)
            if not ant.live:
                link.missing += 1
            if ant.seq > node.seq:
                link.late = True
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

    def add_believed(
        self, belief: Belief, step: Step | Justification, ants: tuple[Node, ...], action: str
    ) -> Link:
        """Add a live revision with the next justification, which is valid. No `unless` names its key."""
        node = self.add_node(belief)
        link = Link(step, node, ants, node.seq, action)
        link.number = self.issued = self.issued + 1
        node.links = node.valid = (link,)
        node.live = True
        for ant in ants:
            ant.users = added(ant.users, link)
        self.by_source[step.source.id].append(link)
        return link

    def remove_link(self, link: Link) -> None:
        """Take a justification that is off out of the graph."""
        link.unpark()
        for cell in link.needs:
            cell.users = removed(cell.users, link)
        link.node.links = removed(link.node.links, link)
        links = self.by_source[link.step.source.id]
        del links[bisect_left(links, link.seq, key=by_seq)]
        link.node.recipes = None

    def put_back(self, link: Link) -> None:
        """Undo `remove_link`."""
        link.missing = 1
        link.listen(link.needs)
        if link.node in self.defeating:
            self._note_defeating(list(link.ants))
        link.node.links = tuple(sorted((*link.node.links, link), key=by_seq))
        insort(self.by_source[link.step.source.id], link, key=by_seq)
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
            self.gates[name] = Gate(name, len(self.gates), live=not (key and key.held))
            self.defeating_unknown |= name in self.past.derived
            self._note_defeating(list(key.revisions) if key else [])
        return self.gates[name]

    def _note_defeating(self, nodes: list[Node]) -> None:
        for node in nodes:
            if node not in self.defeating:
                self.defeating.add(node)
                self.defeating_unknown |= node.ref in self.past.thinned
                nodes += (ant for link in node.links for ant in link.ants)
