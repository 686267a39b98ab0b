"""`BeliefBase`: how one is made, stored, and changed in blocks."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from typing import Any, TypeVar

from tracecore import Log, LogDamaged, open_log
from tracecore.support import write_atomically

from ..belief import Belief
from ..conflict import Constraint
from ..errors import CorollaryError
from ..files import (
    PathLike,
    check_header,
    collector_paused,
    read_json,
    reading,
    value_reader,
)
from ..ledger import TrustLedger
from ..records import instant, texts, typed, utc_now
from ..retrieval.embed import Embed
from ..trust import TrustPolicy
from . import what_if as trial
from .events import Erase
from .operations import Operations
from .ops import erasure
from .persist import snapshot, snapshot_text
from .persist.calls import origin_of
from .persist.durable import DurableTransaction
from .persist.loading import replay_into
from .persist.rebuild import image_of, state_from
from .persist.sealed import seal_proof
from .persist.upkeep import Shortened
from .registry import RuleLike, picklable
from .replay import replay
from .state import State
from .transaction import Batch
from .wording import history_event

Self = TypeVar("Self", bound="BeliefBase")
Clock = Callable[[], datetime]


class BeliefBase(Operations):
    """Beliefs, each with the reasons for it. When a reason goes, so does all that rested on it.

    `clock` gives the time (default: UTC now). Pass one `ledger` to several bases to let them learn
    about sources together. A base may be shared between threads, and a call that raises changes nothing.
    A `strict` base refuses a figure whose sign, scale or period is not its evidence's. `embed` maps a list
    of texts to vectors, so that `search` also goes by meaning.
    """

    def __init__(
        self,
        *,
        trust: TrustPolicy | None = None,
        clock: Clock | None = None,
        rules: Iterable[RuleLike] = (),
        constraints: Iterable[Constraint] = (),
        ledger: TrustLedger | None = None,
        strict: bool = False,
        embed: Embed | None = None,
    ) -> None:
        if ledger is not None and ledger.book.keeper:
            raise ValueError("this ledger belongs to a durable base, and cannot be shared")
        super().__init__(State(trust or TrustPolicy(), ledger or TrustLedger(), clock or utc_now))
        if embed is not None and not callable(embed):
            raise TypeError(f"embed must be a function from a list of texts to vectors, not {embed!r:.80}")
        self.strict, self.embed = strict, embed
        self._own_ledger = ledger is None
        self._durable: DurableTransaction | None = None
        for rule in rules:
            self.register_rule(rule)
        for constraint in constraints:
            self.add_constraint(constraint)

    def batch(self: Self) -> Batch[Self]:
        """A block whose changes all happen or, if it raises, none. Other threads and writers wait for it.

        Another asyncio task cannot wait, so its changes are refused, unless the block itself awaits it.
        """
        return Batch(self, self._change)

    @contextmanager
    def what_if(self: Self) -> Iterator[Self]:
        """A second base, in memory, on which to try changes. None of them reaches this one or its ledger.

        It lasts for the block, and other threads wait for that. It costs only what is changed, unless
        this base is used inside the block as well, which takes one copy.
        """
        with self.internal.lock:
            twin = copy(self)
            vars(twin).update(_durable=None, internal=copy(self.internal))
            with trial.running(twin.internal, self.internal):
                yield twin

    def __copy__(self: Self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What `copy.deepcopy` and `pickle` take. The copy has a ledger of its own."""
        if self._durable is not None:
            raise TypeError("a durable base cannot be copied or pickled; open it again, or use what_if")
        with self.internal.lock:
            state = self._state
            image = image_of(state)
            rules, *naming = image["rules"]
            image["rules"] = (list(map(picklable, rules)), *naming)
            image["settings"] = (state.trust, state.ledger.detached(), state.clock)
            image["history"] = list(map(history_event, image["history"]))
        return image, {name: value for name, value in vars(self).items() if name != "internal"}

    def __setstate__(self, saved: tuple[dict[str, Any], dict[str, Any]]) -> None:
        image, attributes = saved
        Operations.__init__(self, state_from(image))
        vars(self).update(attributes, _own_ledger=True)

    def to_dict(self) -> dict[str, Any]:
        """A JSON-ready snapshot, without the rules, constraints, policy, clock or a shared ledger."""
        with self.internal.lock, collector_paused():
            return snapshot.to_dict(self._state, self._own_ledger)

    def save(self, path: PathLike) -> None:
        """Write a snapshot to a JSON file. If that is interrupted, the file stays as it was."""
        with self.internal.lock, collector_paused():
            content = snapshot_text.to_json(self._state, self._own_ledger)
        write_atomically(path, *content)

    @classmethod
    def from_dict(
        cls: type[Self],
        data: Mapping[str, Any],
        *,
        rules: Iterable[RuleLike] = (),
        constraints: Iterable[Constraint] = (),
        trust: TrustPolicy | None = None,
        clock: Clock | None = None,
        ledger: TrustLedger | None = None,
        types: Iterable[type] = (),
        strict: bool = False,
        embed: Embed | None = None,
    ) -> Self:
        """The base in a snapshot, labelled as of `clock`. `ledger` takes the place of the saved one.

        Enums, dataclasses and pydantic models come back as such only if they are in `types`.
        """
        version = check_header(data, snapshot.FORMAT, snapshot.TRACKED_VERSION)
        saved = None if ledger or data.get("ledger") is None else TrustLedger.from_dict(data["ledger"])
        base = cls(
            trust=trust,
            clock=clock,
            rules=rules,
            constraints=constraints,
            ledger=ledger or saved,
            embed=embed,
        )
        base._own_ledger, base.strict = ledger is None, strict
        now, read = base.now(), value_reader(version >= snapshot.TAGGED_VERSION, types)
        with reading(), collector_paused():
            snapshot.fill(base._state, data, read, now, version)
            base._state.constraints.expected = texts(data.get("constraints", ()), "constraints")
        base._warn_of_missing_code()
        return base

    @classmethod
    def load(cls: type[Self], path: PathLike, **kwargs: Any) -> Self:
        """The base in a file that `save` wrote. Other arguments are those of `from_dict`."""
        with collector_paused():
            return cls.from_dict(read_json(path), **kwargs)

    @classmethod
    def open(
        cls: type[Self],
        path_or_url: PathLike,
        *,
        rules: Iterable[RuleLike] = (),
        constraints: Iterable[Constraint] = (),
        trust: TrustPolicy | None = None,
        clock: Clock | None = None,
        ledger: TrustLedger | None = None,
        types: Iterable[type] = (),
        create: bool = True,
        read_only: bool = False,
        strict: bool = False,
        embed: Embed | None = None,
    ) -> Self:
        """A durable base: each call that returns is in a hash-chained log, which processes may share.

        A database URL or a `.db`, `.sqlite` or `.sqlite3` path is SQL; any other path is a JSONL file.
        Opening runs no rule, tool or model. A `ledger` must be new: it is filled from the log.
        A `read_only` base takes no lock and writes nothing. Use a base as a context manager, or `close` it.
        """
        if ledger is not None and ledger.sources():
            raise ValueError("a durable base fills its ledger from the log, so pass a new, empty one")
        base = cls(trust=trust, clock=clock, rules=rules, constraints=constraints, ledger=ledger, embed=embed)
        base.strict = strict
        log = open_log(path_or_url, create=create, read_only=read_only, owner="corollary")
        internal, state = base.internal, base._state
        durable = DurableTransaction(state, internal.lock, internal.guard, log, tuple(types))
        try:
            durable.journal.load()
        except BaseException as error:
            log.close()
            if isinstance(error, LogDamaged) and log.location.lower().endswith(".json"):
                raise ValueError(
                    f"{path_or_url} is not a log; read a snapshot with BeliefBase.load"
                ) from error
            raise
        if log.read_only:
            state.read_only = f"{log.location} was opened read-only"
        internal.change = state.ledger.book.keeper = base._durable = durable
        base._own_ledger = True
        base._warn_of_missing_code()
        return base

    @property
    def log(self) -> Log | None:
        """The log of a durable base, for its `head()` and `seal(key)`; `None` for a base in memory."""
        return self._durable.journal.log if self._durable else None

    def sync(self) -> int:
        """Take in what other processes wrote, and return the number of their calls. Writing does this too."""
        return self._durable.sync() if self._durable else 0

    def refresh(self) -> list[Belief]:
        """Let evidence whose time is up expire, and return the premises that this took `OUT`."""
        if self._durable and self._durable.journal.log.read_only:
            return [node.belief for node in self._durable.expire_unlogged()]
        return super().refresh()

    def as_of(self, when: datetime) -> BeliefBase:
        """A durable base as it stood at `when`: read-only, and with its clock stopped there."""
        typed(when, datetime, "when")
        journal = self._needing_log("knows its past").journal
        with self.internal.lock:
            ledger = self.ledger.detached()
            ledger.reset()
            constraints = self._state.constraints.by_name.values()
            past = BeliefBase(
                trust=self.trust,
                clock=lambda: when,
                rules=self.rules.values(),
                constraints=constraints,
                ledger=ledger,
                strict=self.strict,
                embed=self.embed,
            )
        with collector_paused():
            until = instant(when).total_seconds()
            replay_into(past._state, journal.log, origin_of(journal.log), journal.read, until=until)
        past.refresh()
        past.changes()
        past._own_ledger = True
        past._state.read_only = f"this is the base as of {when.isoformat()}, which cannot be changed"
        return past

    def replay(self) -> dict[str, Any]:
        """Run every recorded rule and formula again, and verify any log and its checkpoints.

        Returns `{"ok", "steps", "mismatches"}`, each mismatch a `(step, ref, reason)` with a `kind`.
        """
        with self.internal.lock:
            return replay(self._state, self.log)

    def erase(self, key: str) -> list[Belief]:
        """Remove for good the content of a key and of all derived from it, from memory and from the log.

        Values, claims, quotes, tool arguments, metadata, formulas, notes and reasons go. Keys, source
        names, times and the shape of the graph stay, and so do documents. Returns the emptied revisions.
        """
        return self._erase(lambda now: erasure.of_key(self._state, now, key))

    def erase_document(self, name: str) -> None:
        """Remove for good every text that a document has had. Its quotes stay until `erase` takes them."""
        self._erase(lambda now: erasure.of_document(self._state, now, name))

    def compact(self) -> Shortened:
        """Forget for good a durable base's history, and the old revisions that nothing believed rests on.

        Each key keeps its last revision. The log shrinks and still verifies, and anchors and seals hold.
        """
        return self._needing_log("can be compacted").shorten(lambda log: log.head().count, None)

    def archive(self, before: datetime, to: PathLike) -> Shortened:
        """Compact what a durable base did before a time, and move those records to another store.

        `to` is a new store, or the one last archived to. If this is interrupted, nothing is lost.
        """
        time = instant(typed(before, datetime, "before")).total_seconds()
        durable = self._needing_log("can be archived")
        with open_log(to) as target:
            return durable.shorten(lambda log: log.cut_before(time), target)

    def sealed_proof(self, *keys_or_refs: str, seal: PathLike) -> dict[str, Any]:
        """The proof of some beliefs as JSON-ready data, which `verify_sealed_proof` checks without the base.

        `seal` is a note from `kb.log.seal`, or its file, made since the last step of the proof was recorded.
        """
        journal = self._needing_log("can be sealed").journal
        with self.internal.lock:
            return seal_proof(journal.log, journal.outline(), self.proof(*keys_or_refs), seal)

    def close(self) -> None:
        """Let go of a durable base's log. It can still be read, but no longer changed."""
        if self._durable and not self._durable.close():
            raise CorollaryError("a base cannot be closed inside a batch")

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _erase(self, plan: Callable[[datetime], Erase]) -> list[Belief]:
        with self.internal.lock:
            if self._change.open:
                raise CorollaryError(
                    "an erasure cannot be undone, so it cannot be part of a batch or a trial"
                )
            with self._change as now:
                event = plan(now)
                self._state.apply(event)
            if not self._durable:  # which has done so as part of its commit
                erasure.scrub(self._state, event)
            return [self._graph.node(ref).belief for ref in event.refs]

    def _needing_log(self, what: str) -> DurableTransaction:
        if self._durable is None:
            raise CorollaryError(f"only a durable base {what}; make one with BeliefBase.open")
        return self._durable

    def _warn_of_missing_code(self) -> None:
        declared = [family.rule for family in self._state.watches.families.values()]
        lacking = {
            "rules": self._state.rules.missing(declared),
            "constraints": self._state.constraints.missing(),
        }
        for kind, names in lacking.items():
            if names:
                message = (
                    f"this base was stored with {kind} that were not passed in {kind}=: {', '.join(names)}"
                )
                warnings.warn(message, UserWarning, stacklevel=_caller_level())


def _caller_level() -> int:
    """The `stacklevel` at which a warning from the calling function points at the user's own code."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "corollary":
        frame, level = frame.f_back, level + 1
    return level
