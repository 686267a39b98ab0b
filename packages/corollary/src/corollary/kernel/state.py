"""Everything a base holds, and the one door through which it changes.

`apply` is that door, and `add_revision` a short cut through it for a base with no log. Each step leaves its
inverse on `trail`, so any series of events can be undone. Labels follow from the rest, so an undo puts the
structure back and settles again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from heapq import heappop, heappush
from typing import Any, ClassVar, Protocol, TypeVar

from ..belief import Belief
from ..changes import Change, Event
from ..errors import ReadOnlyError
from ..files import collector_paused
from ..justification import Justification
from ..ledger import TrustLedger
from ..records import instant
from ..trust import TrustPolicy
from . import events
from .registry import Registry
from .tms.cells import ERASED, Link, Node
from .tms.changelog import ChangeLog
from .tms.confidence import Confidences
from .tms.constraints import Constraints
from .tms.graph import Graph
from .tms.labeling import Labels
from .tms.step import Step
from .tms.supports import Supports
from .tms.watches import Family, Watches
from .wording import give_reasons, history_event, outdated_by, why_in, why_out

FLIPS_PER_NODE = 4  # a change log that nobody reads is shortened at this length


class Index(Protocol):
    """Something worked out from the believed revisions, which `Reader.index` keeps up to date."""

    def update(self, believed: Mapping[str, list[Belief]], /) -> None:
        """Take in the revisions that these keys now have `IN`, which may be none."""


AnIndex = TypeVar("AnIndex", bound=Index)


class State:
    """The contents of one base. The caller holds the base's lock."""

    def __init__(self, trust: TrustPolicy, ledger: TrustLedger, clock: Callable[[], datetime]) -> None:
        self.trust, self.ledger, self.clock = trust, ledger, clock
        self.trail: list[tuple[Any, ...]] = []  # each a function and its arguments
        self.graph = Graph()
        self.constraints = Constraints(self.graph, self.trail)
        self.rules = Registry(self.graph, self.trail)
        self.now = datetime.min  # the clock's last reading for a change
        self.strict = False
        self.read_only = ""  # why, if so
        self.listener: Callable[[events.Mutation], None] | None = None
        self._unseen: dict[str, Node] | None = None  # during `refilling`, the revisions last reported `IN`
        self._empty()

    def _empty(self) -> None:
        """Set up all that follows from events. A durable base does so whenever it reads its log anew."""
        self.labels = Labels(self.graph)
        self.supports = Supports()
        self.watches = Watches(self.graph)
        self.outdatings = 0  # how often a new key has outdated something
        self.confidences = Confidences(self.graph, self.trust, self.ledger)
        self.documents: dict[str, str] = {}
        self.history: list[Event | Link] = []
        # What a durable base has read late: the history up to its opening, and the nodes' reasons by then.
        self.earlier: list[Event] = []
        self.earlier_reasons: dict[str, str] = {}
        self.changes = ChangeLog()
        self.expiries: list[tuple[timedelta, int, Link]] = []  # a heap with every link that can yet expire
        self.indexes: dict[type, tuple[Index, dict[str, None]]] = {}  # each with the keys changed since
        self.applying = False  # still set after an event of a durable base was cut off halfway

    @contextmanager
    def refilling(self) -> Iterator[None]:
        """A block that fills the state anew. Rules and constraints stay, and the change log goes on."""
        if self._unseen is None:  # else an earlier attempt failed
            before = self.changes.before()
            nodes = (*self.graph.nodes(), *before)
            self._unseen = {node.ref: node for node in nodes if before.get(node, node.live)}
        self.trail.clear()
        self.graph.clear()
        self.ledger.book.forget(None)
        self._empty()
        yield
        self.constraints.check_all()
        self.changes = ChangeLog.since(self._unseen, self.graph)
        for node in self.changes.flips:
            self.changes.reasons[node] = why_in(node.valid[0]) if node.live else node.reason or why_out(node)
        self._unseen = None

    def apply(self, event: events.Mutation) -> list[Node]:
        """Make one change. Returns the nodes whose label it changed."""
        if self.read_only:
            raise ReadOnlyError(self.read_only)
        if self.listener:
            self.listener(event)
            self.applying = True
        changed = self._HANDLERS[type(event)](self, event) or []
        if self.watches.suspects:
            changed = [*dict.fromkeys([*changed, *self.drop_outdated(self.listener)])]
        if self.listener:
            self.applying = False
        return changed

    def add_revision(self, action: str, belief: Belief, step: Step, ants: tuple[Node, ...]) -> bool:
        """`apply` for the commonest event by far, without making the event or its justification.

        That is a `Believe` of a new revision. If it has to be logged, can expire or might change another
        label, this does nothing and returns False.
        """
        if self.listener or self.read_only or not self._come_in(action, belief, step, ants):
            return False
        if self.watches.suspects:
            self.drop_outdated()
        return True

    def drop_outdated(self, listener: Callable[[events.Mutation], None] | None = None) -> list[Node]:
        """Switch off the justifications that new keys have outdated. Returns the nodes whose label changed.

        Redoing an event outdates the same ones again. They are logged all the same, for a checkpoint has
        no labels from which to tell.
        """
        changed: list[Node] = []
        while outdated := self.watches.outdated():
            self.outdatings += 1
            if listener:
                listener(events.Expire([(link.node.ref, link.record.id) for link in outdated]))
            for link in outdated:
                self._switch_off(link)
            changed += self._settle({link.node: outdated_by(keys) for link, keys in outdated.items()}, False)
        return changed

    def whole_history(self) -> list[Event]:
        """Everything that was done, oldest first."""
        self.graph.recall()
        return [*self.earlier, *map(history_event, self.history)]

    def undo(self, steps: int, history: int) -> None:
        """Go back to when the trail and the history had these lengths."""
        while len(self.trail) > steps:
            step, *args = self.trail.pop()
            step(*args)
        del self.history[history:]

    def refresh(self, now: datetime) -> list[Node]:
        """Expire what is due. Returns the nodes whose own evidence that took out."""
        due: dict[Link, None] = {}
        while self.expiries and self.expiries[0][0] <= instant(now):
            entry = heappop(self.expiries)
            self.trail.append((heappush, self.expiries, entry))
            if not entry[2].off:
                due[entry[2]] = None
        if not due:
            return []
        own = {link.node for link in due}
        changed = self.apply(events.Expire([(link.node.ref, link.record.id) for link in due]))
        return [node for node in changed if node in own and not node.live]

    def read_changes(self, include_kept: bool) -> list[Change]:
        """The net changes since the last reading, which this one clears."""
        log = self.changes
        self.trail.append((setattr, self, "changes", log))
        self.changes = ChangeLog()
        return log.net() + log.kept(self.graph) if include_kept else log.net()

    def index(self, kind: type[AnIndex]) -> AnIndex:
        """The one index of this class, made at first use and told of the keys that changed since."""
        # It is left out meanwhile, so that an index whose update failed is made afresh.
        index, changed = self.indexes.pop(kind, None) or (kind(), self.graph.keys)
        with collector_paused():
            keys = zip(changed, map(self.graph.keys.get, changed), strict=True)
            index.update(
                {name: [node.belief for node in key.believed()] if key else [] for name, key in keys}
            )
        self.indexes[kind] = index, {}
        assert isinstance(index, kind)
        return index

    def weigh(self, now: datetime) -> Confidences:
        """The confidences, brought up to `now`."""
        self.confidences.update(now, self.trust)
        return self.confidences

    def swap_ledger(self, ledger: TrustLedger, parted: int) -> None:
        """Go over to a ledger that was the same as the present one at the tick `parted`."""
        self.confidences.follow(ledger, parted)
        self.ledger = ledger

    def switch_on(self, link: Link) -> None:
        """Let a link of the graph count, until it expires."""
        self.labels.switch_on(link)
        if link.step.reads:
            self.watches.watch(link)
        if link.step.valid_until is not None:
            heappush(self.expiries, (instant(link.step.valid_until), link.seq, link))

    def relabel(self, seeds: Sequence[Node]) -> list[Node]:
        """Settle the labels after a change to `seeds`, and tell what depends on labels."""
        changed = self.labels.settle(seeds)
        if self.supports.chosen:
            self.supports.chosen = {}
        self._notice(changed)
        return changed

    def _notice(self, changed: list[Node]) -> None:
        if self.constraints.by_key:
            self.constraints.notice(changed)
        if self.watches.active:
            self.watches.notice(changed)
        for _, keys in self.indexes.values():
            keys.update(dict.fromkeys([node.name for node in changed]))

    def _settle(self, reasons: dict[Node, str], direct: bool = True) -> list[Node]:
        """Settle and log a change to the nodes in `reasons`. An empty reason means the usual one."""
        were_live = [node.live for node in reasons]
        changed = self.relabel([*reasons])
        if not changed:
            return changed
        log = self.changes
        if len(log.flips) > FLIPS_PER_NODE * self.graph.size():
            self.trail.append((setattr, self, "changes", log))
            log = self.changes = log.shortened()
        old_reasons = [node.reason for node in changed]
        self.trail.append((_unlog, log, len(log.flips), len(log.direct), changed, old_reasons))
        log.note(changed)
        give_reasons(changed, self.supports.of)
        for node, was_live in zip(reasons, were_live, strict=True):
            if node.live is not was_live:
                node.reason = reasons[node] or node.reason
                if direct:
                    log.direct.append(node)
        return changed

    def _believe(self, event: events.Believe) -> list[Node]:
        graph, record, belief = self.graph, event.justification, event.belief
        ants = tuple(map(graph.node, record.antecedents))
        if belief and (link := self._come_in(event.action, belief, record, ants)):
            changed = [link.node]
        else:
            node = graph.add_node(belief) if belief else graph.node(record.conclusion)
            link = graph.add_link(record, node, ants, event.action)
            graph.issued += 1
            self.trail.append((State._unbelieve, self, link, belief is not None))
            self.history.append(link)
            changed = self._settle_arrival(link, event.replaces)
        if event.supersedes:
            # In the history, the retractions come before the arrival that caused them.
            self.history.pop()
            self._supersede(event.supersedes, link)
            self.history.append(link)
        return changed

    def _come_in(
        self, action: str, belief: Belief, step: Step | Justification, ants: tuple[Node, ...]
    ) -> Link | None:
        """Add a revision that is `IN` for good and changes no other label. For any other, do nothing."""
        graph = self.graph
        if step.valid_until or step.unless or belief.key in graph.gates:
            return None
        for ant in ants:
            if not ant.live:
                return None
        link = graph.add_believed(belief, step, ants, action)
        node = link.node
        self.trail.append((State._unbelieve, self, link, True))
        self.labels.live_count += 1
        if node.siblings:
            self.labels.hold(node, node.siblings)
        node.reason = why_in(link)
        self.history.append(link)
        self.changes.flips.append(node)
        if action == "assert":
            self.changes.direct.append(node)
        if step.reads:
            self.watches.watch(link)
        if self.indexes or self.watches.active or self.constraints.by_key:
            self._notice([node])
        return link

    def _settle_arrival(self, link: Link, replaces: str | None) -> list[Node]:
        record = link.record
        if not record.expired(record.created_at):
            self.switch_on(link)
        if replaces:
            self._drop(self._link(link.node.ref, replaces))
        return self._settle({link.node: "" if link.off else why_in(link)}, direct=record.is_premise)

    def _supersede(self, refs: Sequence[str], winner: Link) -> None:
        reason = f"superseded by {winner.node.ref}"
        self._withdraw(
            events.Withdraw(winner.record.created_at, [(ref, None, reason) for ref in refs]), reason
        )

    def _unbelieve(self, link: Link, with_node: bool) -> None:
        if not link.off:
            self.labels.switch_off(link)
            self.watches.unwatch(link)
        self.graph.remove_link(link)
        self.graph.issued -= 1
        self.relabel([link.node])
        if with_node:
            self.graph.remove_node(link.node)
            self.labels.fallen.discard(link.node)
            if link.node.key is not link.node:
                self.labels.fallen.add(link.node.key)
            self.changes.take_back(link.node)

    def _withdraw(self, event: events.Withdraw, logged_as: str = "") -> list[Node]:
        seeds = {}
        for ref, link_id, reason in event.items:
            node = self.graph.node(ref)
            if link_id is None:
                self._set_retracted(node, reason)
            else:
                link = self._link(ref, link_id)
                self._drop(link)
                reason = f"only the support of {link.step.source.id}" + (f": {reason}" if reason else "")
            self.history.append(Event(event.at, "retract", ref, reason))
            seeds[node] = logged_as
        return self._settle(seeds)

    def _restore(self, event: events.Restore) -> list[Node]:
        node = self.graph.node(event.ref)
        self._set_retracted(node, None)
        self.history.append(Event(event.at, "restore", event.ref))
        return self._settle({node: "restored"})

    def _expire(self, event: events.Expire) -> list[Node]:
        links = [self._link(ref, link_id) for ref, link_id in event.items]
        for link in links:
            self._switch_off(link)
        return self._settle({link.node: "" for link in links})

    def _erase(self, event: events.Erase) -> list[Node]:
        """The part of an erasure that can be undone. `erasure.scrub` follows once it no longer can."""
        nodes = [self.graph.node(ref) for ref in event.refs]
        for node in nodes:
            self._set_retracted(node, ERASED)
            self.history.append(Event(event.at, "erase", node.ref))
        return self._settle(dict.fromkeys(nodes, ""))

    def _resolve(self, event: events.Resolve) -> None:
        self.history.append(Event(event.at, "resolve", event.conflict, f"retracted {', '.join(event.refs)}"))

    def _put_document(self, event: events.PutDocument) -> None:
        self.trail.append((_put, self.documents, event.name, self.documents.get(event.name)))
        _put(self.documents, event.name, event.text)

    def _declare(self, event: events.Declare) -> None:
        self.trail.append((self.watches.declare, event.target, self.watches.families.get(event.target)))
        family = Family.of(event.pattern, event.target, event.rule) if event.pattern and event.rule else None
        self.watches.declare(event.target, family)

    def _record(self, event: events.Record) -> None:
        self.trail.append((self._unlearn, self.ledger, self.ledger.book.add(event.source, event.outcome)))

    def _reset(self, event: events.Reset) -> None:
        self.trail.append((self._unlearn, self.ledger, self.ledger.book.forget(event.source)))

    def _unlearn(self, ledger: TrustLedger, undo: Callable[[], None]) -> None:
        if ledger is self.ledger:  # else it was a trial's, and the trial may still be using it
            undo()

    def _link(self, ref: str, link_id: str) -> Link:
        link = self.graph.link(ref, link_id)
        if link is None:
            raise KeyError(f"justification {link_id} of {ref}")
        return link

    def _set_retracted(self, node: Node, reason: str | None) -> None:
        self.trail.append((self._reset_retracted, node, node.retracted))
        node.retracted = reason

    def _reset_retracted(self, node: Node, reason: str | None) -> None:
        node.retracted = reason
        self.relabel([node])

    def _switch_off(self, link: Link) -> None:
        if not link.off:
            self.labels.switch_off(link)
            self.watches.unwatch(link)
            self.trail.append((self._switch_back_on, link))

    def _switch_back_on(self, link: Link) -> None:
        self.labels.switch_on(link)  # its entry is still in the heap of expiries, or an undo puts it back
        self.watches.watch(link)
        self.relabel([link.node])

    def _drop(self, link: Link) -> None:
        self._switch_off(link)
        self.graph.remove_link(link)
        self.trail.append((self._undrop, link))

    def _undrop(self, link: Link) -> None:
        self.graph.put_back(link)
        self.labels.fallen.add(link.node)

    _HANDLERS: ClassVar[dict[type, Callable[[State, Any], list[Node] | None]]] = {
        events.Believe: _believe,
        events.Withdraw: _withdraw,
        events.Restore: _restore,
        events.Expire: _expire,
        events.Resolve: _resolve,
        events.PutDocument: _put_document,
        events.Record: _record,
        events.Reset: _reset,
        events.Erase: _erase,
        events.Declare: _declare,
    }


def _unlog(log: ChangeLog, length: int, direct: int, nodes: list[Node], reasons: list[str]) -> None:
    log.truncate(length, direct)
    for node, reason in zip(nodes, reasons, strict=False):
        node.reason = reason


def _put(documents: dict[str, str], name: str, text: str | None) -> None:
    if text is None:
        documents.pop(name, None)
    else:
        documents[name] = text
