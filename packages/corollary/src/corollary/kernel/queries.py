"""The half of `BeliefBase` that only reads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from threading import RLock
from types import MappingProxyType
from typing import Any, TypeVar, overload

from ..belief import Belief, Status
from ..changes import Event
from ..conflict import Conflict
from ..justification import Justification
from ..ledger import TrustLedger
from ..proof import Proof
from ..proof_steps import walk
from ..records import instant, typed
from ..retrieval.embed import Embed
from ..retrieval.finder import Finder
from ..rules import Rule
from ..source import Source
from ..trust import TrustPolicy
from . import wording
from .internal import Internal
from .ops.conclusions import believed
from .ops.conflicts import conflicted_keys, open_conflicts
from .state import State
from .tms.cells import by_seq
from .tms.graph import Graph
from .transaction import Transaction

T = TypeVar("T")


class Queries:
    """The questions that a base answers. A key names its last `IN` revision, or failing that its last."""

    def __init__(self, state: State) -> None:
        self.internal = Internal(state, RLock())
        #: Maps texts to vectors, so that searches also go by meaning. It may be set at any time.
        self.embed: Embed | None = None

    @property
    def _state(self) -> State:
        return self.internal.state

    @property
    def _graph(self) -> Graph:
        return self.internal.state.graph

    @property
    def _change(self) -> Transaction:
        return self.internal.change

    @property
    def trust(self) -> TrustPolicy:
        """The trust policy. Confidences follow it at once when it is changed or replaced."""
        with self.internal.lock:
            return self._state.trust

    @trust.setter
    def trust(self, policy: TrustPolicy) -> None:
        with self._change.local():
            self._state.trail.append((setattr, self._state, "trust", self._state.trust))
            self._state.trust = policy

    @property
    def ledger(self) -> TrustLedger:
        """The ledger in which this base learns how reliable its sources are."""
        with self.internal.lock:
            return self._state.ledger

    @property
    def rules(self) -> Mapping[str, Rule]:
        """The registered rules, by name."""
        with self.internal.lock:
            return MappingProxyType(self._state.rules.by_name)

    @property
    def strict(self) -> bool:
        """Whether citations and models' conclusions are checked strictly. It is not stored with the base."""
        return self._state.strict

    @strict.setter
    def strict(self, strict: bool) -> None:
        self._state.strict = bool(strict)

    @property
    def documents(self) -> Mapping[str, str]:
        """A copy of the registered documents, by name."""
        with self.internal.lock:
            return dict(self._state.documents)

    @property
    def history(self) -> list[Event]:
        """Everything that was done to the base, oldest first. Cascades and expiries add nothing."""
        with self.internal.lock:
            return self._state.whole_history()

    def transcript(self) -> str:
        """The history, one line for each event."""
        return "\n".join(map(str, self.history))

    def now(self) -> datetime:
        """The time by the base's clock."""
        return self._state.clock()

    def status(self, key_or_ref: str) -> Status:
        """`IN` or `OUT`. Evidence whose time is up counts until the next `refresh`."""
        with self.internal.lock:
            return Status.IN if self._graph.find(key_or_ref).live else Status.OUT

    def __getitem__(self, key: str) -> Belief:
        with self.internal.lock:
            return believed(self._graph.key(key)).belief

    def value(self, key: str) -> Any:
        """The believed value of a key. Raises if the key is unknown, `OUT` or in a value conflict."""
        return self[key].value

    @overload
    def get(self, key: str) -> Belief | None: ...
    @overload
    def get(self, key: str, default: T) -> Belief | T: ...
    def get(self, key: str, default: Any = None) -> Any:
        """The believed revision of a key, or `default` if there is none. Raises on a value conflict."""
        with self.internal.lock:
            found = self._graph.keys.get(key)
            return believed(found).belief if found and found.held else default

    def __contains__(self, key_or_ref: object) -> bool:
        if not isinstance(key_or_ref, str):
            return False
        with self.internal.lock:
            if key := self._graph.keys.get(key_or_ref):
                return bool(key.held)
            node = self._graph.get(key_or_ref)
            return node is not None and node.live

    def latest(self, key: str) -> Belief:
        """The most recent revision of a key, believed or not."""
        with self.internal.lock:
            return self._graph.key(key).revisions[-1].belief

    def revisions(self, key: str) -> list[Belief]:
        """Every revision of a key, oldest first."""
        with self.internal.lock:
            return [node.belief for node in self._graph.revisions(self._graph.key(key))]

    def keys(self, status: Status | None = Status.IN) -> list[str]:
        """The keys that have a revision `IN`, those that have none (`OUT`), or all (`None`)."""
        wanted = _labels(status)
        with self.internal.lock:
            return [name for name, key in self._graph.keys.items() if bool(key.held) in wanted]

    def beliefs(self, status: Status | None = Status.IN) -> list[Belief]:
        """The revisions with this status (`None` for all), by the first creation of their key."""
        wanted = _labels(status)
        with self.internal.lock:
            if False in wanted and self._graph.past.revisions:
                self._graph.recall()
            return [node.belief for node in self._graph.in_order() if node.live in wanted]

    def search(self, query: str, limit: int = 10) -> list[Belief]:
        """The `IN` revisions that best match the words of a query and, with `embed`, its meaning.

        Keys, claims, texts in values, quotes and tool arguments are searched. Rare words count most.
        """
        if typed(limit, int, "limit") < 0:
            raise ValueError(f"limit cannot be negative; got {limit}")
        with self.internal.reading() as base:
            return list(islice(base.index(Finder).matching(typed(query, str, "query"), self.embed), limit))

    def __iter__(self) -> Iterator[Belief]:
        return iter(self.beliefs())

    def __len__(self) -> int:
        with self.internal.lock:
            return self._state.labels.live_count

    def confidence(self, key_or_ref: str) -> float:
        """How far to rely on a belief now, given the policy, the ledger and the age of its evidence."""
        with self.internal.lock:
            return self._state.weigh(self.now()).of(self._graph.find(key_or_ref))

    def reliability(self, source: Source | str) -> float:
        """A source's prior in the trust policy, moved by its record in the ledger."""
        with self.internal.lock:
            return self.ledger.reliability(source, self.trust.confidence_for(source), at=self.now())

    def faded(self, threshold: float | None = None) -> list[Belief]:
        """Believed premises with a half-life and a confidence below `threshold` (default: the policy's)."""
        with self.internal.lock:
            limit = self.trust.min_confidence if threshold is None else threshold
            confidence = self._state.weigh(self.now()).of
            return [
                node.belief
                for node in self._graph.in_order()
                if node.live and any(link.step.half_life for link in node.valid) and confidence(node) < limit
            ]

    def stale(self) -> list[Belief]:
        """Each key's last revision, where nothing but expiry keeps it `OUT`."""
        with self.internal.lock:
            latest = (key.revisions[-1] for key in self._graph.keys.values())
            return [
                node.belief
                for node in latest
                if not node.live
                and node.retracted is None
                and all(link.off and not link.step.reads for link in node.links)
            ]

    def valid_until(self, key_or_ref: str) -> datetime | None:
        """The earliest expiry in a belief's support; `None` if nothing there expires, or it is `OUT`."""
        with self.internal.reader as reader:
            node = self._graph.find(key_or_ref)
            steps = walk([node.ref], reader.step).values() if node.live else ()
            ends = (step.justification.valid_until for step in steps if step.justification)
            return min(filter(None, ends), key=instant, default=None)

    def support(self, key_or_ref: str) -> Justification | None:
        """Of its valid, non-circular justifications, the one added last; `None` if it is `OUT`."""
        with self.internal.lock:
            node = self._graph.find(key_or_ref)
            return self._state.supports.of(node).record if node.live else None

    def justifications(self, key_or_ref: str) -> list[Justification]:
        """All the justifications of a revision, valid or not, oldest first."""
        with self.internal.lock:
            return [link.record for link in self._graph.links_of(self._graph.find(key_or_ref))]

    def dependents(self, key_or_ref: str, *, transitive: bool = True) -> list[Belief]:
        """The revisions, `IN` or `OUT`, that rest on this one or name its key in `unless`, oldest first."""
        with self.internal.lock:
            node = self._graph.find(key_or_ref)
            graph = self._graph
            if graph.load_past and any(
                map(graph.has_users_left, graph.downstream([node]) if transitive else [node])
            ):
                graph.recall()
            found = graph.downstream([node]) if transitive else graph.consumers(node)
            return [other.belief for other in sorted({*found} - {node}, key=by_seq)]

    def why_out(self, key_or_ref: str) -> str | None:
        """Why a belief is `OUT`; `None` if it is `IN`."""
        with self.internal.lock:
            node = self._graph.find(key_or_ref)
            why, reads = None if node.live else wording.why_out(node), node.links[-1].step.reads
            if reads and why == wording.OUTDATED:
                return wording.outdated_by(self._state.watches.newcomers(reads))
            return why

    def explain(self, key_or_ref: str) -> str:
        """A belief's status, confidence, justifications (`*` marks the support) and users, as text."""
        with self.internal.lock:
            node = self._graph.find(key_or_ref)
            self._graph.links_of(node)  # all of them are shown
            support = self._state.supports.of(node) if node.live else None
            users = self.dependents(node.ref, transitive=False)
            return wording.explain(
                node, self.confidence(node.ref), support, self.why_out(node.ref), users, self.now()
            )

    def proof(self, *keys_or_refs: str) -> Proof:
        """All that these beliefs rest on, as a record that can be shown, stored and verified."""
        return Proof.build(self, *keys_or_refs)

    def conflicts(self) -> list[Conflict]:
        """The open conflicts: keys with different values `IN`, then constraints that do not hold."""
        with self.internal.reader as reader:
            return open_conflicts(self._state, reader)

    def conflicted_keys(self) -> set[str]:
        """The keys that are in a value conflict."""
        with self.internal.lock:
            return {key.name for key in conflicted_keys(self._state)}

    def __repr__(self) -> str:
        with self.internal.lock:
            keys, out = len(self._graph.keys), self._graph.size() + self._graph.past.revisions - len(self)
            return f"<{type(self).__name__} {keys} keys, {len(self)} IN, {out} OUT>"


def _labels(status: Status | None) -> tuple[bool, ...]:
    return (True, False) if status is None else (Status(status) is Status.IN,)
