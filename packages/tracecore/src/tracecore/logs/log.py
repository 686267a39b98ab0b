"""The log as its callers see it, the same on every backend."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from .archive import Archived, move_out
from .backend import FAR, Backend, Change, Filter, Reading, Side
from .chain import (
    ARCHIVE_END,
    ARCHIVED,
    EMPTY,
    ERASURE,
    ID_LENGTH,
    START_KINDS,
    UNREADABLE,
    Entry,
    Head,
    Problem,
)
from .errors import LogError, damaged
from .manifest import Manifest, hash_at, joined_hashes, read_manifest
from .transaction import Transaction, WriteLock, Writing
from .verifier import Anchor, Progress, Verifier, examine, judged

if TYPE_CHECKING:
    from .salvage import Salvaged

T = TypeVar("T")
_Log = TypeVar("_Log", bound="Log")
_Tell = Callable[[Problem], object]

# Released logs do not name their owner, but the kind of the first entry gives it away, even once erased.
_OWNERS = {
    **dict.fromkeys(("ask", "search", "plan"), "solvi"),
    **dict.fromkeys(("change", "content", "checkpoint", "kept", "start"), "corollary"),
}
_UPKEEP = (
    ARCHIVED,
    *START_KINDS,
    "checkpoint",
)  # these move with the records around them, whatever their age
_CONTENTS = {"solvi": "a store of solvi's decisions", "corollary": "a belief base of corollary's"}


class Log:
    """An append-only, hash-chained log that threads and processes may share. See `open_log`."""

    def __init__(self, backend: Backend, owner: str | None = None) -> None:
        self.backend = backend  # for tracecore's own modules: it checks nothing
        self.location = backend.location  # safe to show: it holds no password
        self._claim, self._claim_holds = owner, owner is None

    @property
    def read_only(self) -> bool:
        """Whether the log was opened to be read alone."""
        return self.backend.read_only

    @property
    def set_aside(self) -> int:
        """How many leftovers of a crash this object has moved out of the log."""
        return self.backend.set_aside

    def head(self) -> Head:
        """The number of entries, archived ones included, and the hash of the last."""
        with self.backend.read(Filter(), reverse=True) as reading:
            if reading.head is None:
                raise damaged(self.location, reading.problems[0])
            return reading.head

    def owner(self) -> str | None:
        """`"solvi"` or `"corollary"`, if one of them began this log."""
        if (first := self.first()) is None:
            return None
        owner = _OWNERS.get(first.kind)
        if first.seq and (owner is None or owner != self._claim) and (manifest := self._newest_manifest()):
            return manifest.owner or owner
        return owner

    def transaction(self) -> Writing:
        """Lock out other writers for a `with` block, which gets a `Transaction`.

        Readers go on, and see its changes once it has ended. If the end of the block is interrupted, they
        are stored whole or not at all.
        """
        return Writing(self, self.backend, self._check_owner)

    def write(self, work: Callable[[Transaction], T]) -> tuple[T, list[Entry]]:
        """Call `work` in a transaction, and give its result and the entries written.

        Unlike a `with` block, this leaves no lock behind wherever an interrupt strikes.
        """
        writing = self.transaction()
        try:
            transaction = writing.__enter__()
            result = work(transaction)
            writing.__exit__(None)
            return result, transaction.entries
        finally:
            writing.close()

    def append(self, kind: str, data: Any, *, tags: Iterable[str] = (), time: float | None = None) -> Entry:
        """Add one entry, which is on disk when this returns."""
        return self.write(lambda transaction: transaction.append(kind, data, tags=tags, time=time))[1][0]

    def erase(self, seqs: Iterable[int], reason: str = "", *, time: float | None = None) -> list[int]:
        """`Transaction.erase` as a step of its own."""
        return self.write(lambda transaction: transaction.erase(seqs, reason, time=time))[0]

    def entries(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        kind: str | None = None,
        tags: Iterable[str] = (),
        since: float | None = None,
        until: float | None = None,
        reverse: bool = False,
        on_damage: _Tell | None = None,
    ) -> Iterator[Entry]:
        """Stream the entries with `start <= seq < stop` that have this kind, all these tags and such a time.

        Each is checked against its hashes, and an unfiltered forward reading checks the chain too.
        Damage raises `LogDamaged`, unless `on_damage` is there to be told; then what can be read is given.
        Archived entries are left out, but an unfiltered reading from a `start` among them is refused.
        """
        wanted = Filter(start, stop, kind=kind, tags=tags, since=since, until=until)
        return self._entries(wanted, reverse, on_damage or self._refuse)

    def entries_with(
        self, archives: Sequence[Log], start: int = 0, stop: int | None = None
    ) -> Iterator[Entry]:
        """Stream the entries at these positions, from here or from `archives`, which `verify` has passed.

        Those that are in none of them are left out.
        """
        stop = FAR if stop is None else stop
        parts = sorted(
            (first.seq, n, log) for n, log in enumerate([*archives, self]) if (first := log.first())
        )
        for origin, _, log in parts:
            if max(start, origin) < stop:
                for entry in log.entries(max(start, origin), stop):
                    if entry.kind == ARCHIVE_END:
                        break
                    start = entry.seq + 1
                    yield entry

    def is_archive(self) -> bool:
        """Whether another log's entries were moved here."""
        with self.backend.read(Filter(kind=ARCHIVE_END, hasty=True), reverse=True) as reading:
            return any(entry and entry.kind == ARCHIVE_END for entry in reading.entries)

    def first(self) -> Entry | None:
        """The oldest entry that is still here and can be read. It is not checked."""
        with self.backend.read(Filter(hasty=True), reverse=False) as reading:
            return next(filter(None, reading.entries), None)

    def last(self, kind: str | None = None) -> Entry | None:
        """The newest entry of this kind that is not erased, read from the end."""
        return next((e for e in self.entries(kind=kind, reverse=True) if e.body is not None), None)

    def find(self, entry_id: str, *, on_damage: _Tell | None = None) -> Entry:
        """The entry with this id or full hash; `KeyError` if there is none."""
        wanted = Filter(id=entry_id[:ID_LENGTH], hasty=True)
        with self.backend.read(wanted, reverse=True) as reading:
            for entry in reading.entries:
                if entry and wanted.admits(entry) and entry.hash.startswith(entry_id):
                    if fault := entry.fault():
                        (on_damage or self._refuse)(Problem(entry.seq, entry.id, fault))
                    return entry
        for manifest in self.manifests():
            if any(
                manifest.hash_at(seq)[:ID_LENGTH] == wanted.id for seq in range(manifest.start, manifest.stop)
            ):
                raise KeyError(f"the record {entry_id} of {self.location} was {_fate(manifest)}")
        raise KeyError(f"{self.location} has no record with the id {entry_id!r}")

    def hash_at(self, seq: int) -> str | None:
        """The hash of the entry at this position, even an archived one; None if the log has none there."""
        if (first := self.first()) and seq < first.seq:
            return next((m.hash_at(seq) for m in self.manifests() if m.start <= seq < m.stop), None)
        return next((entry.hash for entry in self.entries(seq, seq + 1, reverse=True)), None)

    def hashes(self, start: int, stop: int) -> Iterator[str]:
        """The hashes of the entries at these positions, archived ones included. Their chain is checked."""
        origin = first.seq if (first := self.first()) else 0
        if start < origin:
            known = joined_hashes(self.manifests(), origin)
            if first is None or known is None or hash_at(known, origin - 1) != first.prev:
                self._refuse(Problem(0, "", f"a gap: {origin} missing or moved before entry {origin}"))
            yield from (hash_at(known, seq) for seq in range(start, min(stop, origin)))
        if max(start, origin) < stop:
            yield from (entry.hash for entry in self.entries(max(start, origin), stop))

    def count(self, kind: str) -> int:
        """How many entries of this kind are not erased."""
        return self.backend.count(kind)

    def manifests(self) -> Iterator[Manifest]:
        """What the log keeps of its archived entries, newest first."""
        if (first := self.first()) and first.seq:
            with self.backend.read(Filter(kind=ARCHIVED, hasty=True), reverse=True) as reading:
                for entry in reading.entries:
                    if (
                        entry
                        and entry.kind == ARCHIVED
                        and not entry.fault()
                        and (found := read_manifest(entry))
                    ):
                        yield found

    def verify(
        self,
        anchor: Anchor | None = None,
        *,
        seal: str | PathLike[str] | None = None,
        public: str | PathLike[str] | None = None,
        archives: Sequence[Log] = (),
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """Check the whole log, giving `{"ok", "count", "head", "problems"}`.

        Only an `anchor`, which is an earlier head (also as a dict or `"COUNT:HASH"`), or a `seal` with its
        `public` verifier key exposes a full rewrite. A seal that holds adds `"sealed"`, its count.
        `"archived"` and `"compacted"` say how many entries are gone, if any are. `count` has the archived
        ones only if `archives` are given, which must then hold them all.
        """
        backends = [log.backend for log in archives]
        if seal is None and public is None:
            return examine(self.backend, anchor, backends, progress).summary()
        if seal is None or public is None:
            raise ValueError("a seal is checked with its verifier key: give both the seal and the public key")
        from .seals.checking import verify_sealed

        return verify_sealed(lambda: examine(self.backend, anchor, backends, progress, True), seal, public)

    def seal(self, key: str | PathLike[str]) -> str:
        """A signed note that commits to every entry so far. `key` is the file that `keygen` wrote.

        The entries that are new since the last seal are checked, and a damaged log is not sealed.
        """
        from .seals import notes, tree

        return tree.seal_log(self, notes.signing_key(key))

    def receipt(self, entry_id: str, seal: str | PathLike[str]) -> dict[str, Any]:
        """One entry with the proof that it is under `seal` (a note or its file), for `verify_receipt`."""
        from .seals.receipts import FORMAT, VERSION

        note, (proven,) = self.prove([self.find(entry_id)], seal)
        return {"format": FORMAT, "version": VERSION, **proven, "seal": note}

    def prove(self, entries: Sequence[Entry], seal: str | PathLike[str]) -> tuple[str, list[dict[str, Any]]]:
        """The text of a seal, and each of these entries as `{"record", "proof"}`."""
        from .seals.checking import proven_records

        return proven_records(self, entries, seal)

    def salvage_to(self, target: Log, *, side: Side = "ours", progress: Progress | None = None) -> Salvaged:
        """Copy the whole batches before the first damage into an empty log. This log is never changed.

        It needs no head. Of a file with git's conflict markers it reads one `side`, "ours" or "theirs".
        """
        from .salvage import salvage

        return salvage(self.backend, target.backend, side, progress)

    def copy_to(self, target: Log, *, progress: Progress | None = None) -> Head:
        """Copy every entry, hashes and all, into an empty log. A damaged log is not copied."""

        def sound_entries(reading: Reading) -> Iterator[Entry]:
            verifier = Verifier(reading.head)
            yield from judged(reading, verifier, progress)
            self._refuse_any(verifier.problems)

        with self.backend.snapshot() as reading:
            target.fill(sound_entries(reading))
        return reading.head or EMPTY

    def fill(self, entries: Iterable[Entry]) -> None:
        """Write another log's entries, as they are, into this empty one: all of them or none."""

        def change(head: Head) -> Change:
            if head.count:
                raise LogError(f"{self.location} already holds records; copy into a new, empty log")
            return Change(iter(entries))

        WriteLock(self.backend).run(change)

    def cut_before(self, time: float) -> int:
        """The position up to which all entries are older than `time`. It never falls inside a batch."""
        cut = first.seq if (first := self.first()) else 0
        worth_moving = False
        for entry in self.entries():
            is_record = entry.kind not in _UPKEEP
            if entry.kind == ARCHIVE_END or (is_record and entry.time >= time):
                break
            worth_moving |= is_record
            if worth_moving and not entry.more:
                cut = entry.seq + 1
        return cut

    def archive(
        self,
        cut: int,
        target: Log | None,
        *,
        also: Callable[[Transaction], object] | None = None,
        progress: Progress | None = None,
    ) -> Archived:
        """Move the entries before position `cut` to `target`, a new log or this one's last archive.

        Positions, anchors and seals stay as they are. The entries are safe in `target` before they leave,
        so after an interruption, call this again. `also` may add to the transaction that removes them.
        With None for `target`, they are dropped for good.
        """
        return move_out(
            self, self.backend, cut, target.backend if target else None, self.owner(), also, progress
        )

    def close(self) -> None:
        """Let go of any connections. Using the log again opens new ones."""
        self.backend.close()

    def __enter__(self: _Log) -> _Log:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Log({self.location!r})"

    def _check_owner(self, transaction: Transaction) -> None:
        if self._claim_holds or not transaction.head.count:
            return
        if all(draft.kind == ERASURE for draft in transaction.drafts):  # what was mixed in can be taken out
            return
        if (owner := self.owner()) not in (None, self._claim):
            raise LogError(
                f"{self.location} is {_CONTENTS.get(str(owner), owner)}, so nothing was written to it; "
                f"give {self._claim} a place of its own"
            )
        self._claim_holds = True

    def _newest_manifest(self) -> Manifest | None:
        return next(self.manifests(), None)

    def _entries(self, wanted: Filter, reverse: bool, tell: _Tell) -> Iterator[Entry]:
        with self.backend.read(wanted, reverse) as reading:
            for problem in reading.problems:
                tell(problem)
            if not (reverse or wanted.skips):
                yield from self._chained(reading, wanted, tell)
                return
            step = -1 if reverse else 1
            seq = min((reading.head or EMPTY).count, wanted.stop) if reverse else wanted.start - 1
            for entry in reading.entries:
                seq = entry.seq if entry else seq + step
                if entry is None:
                    tell(Problem(seq, "", UNREADABLE))
                elif wanted.admits(entry):
                    if fault := entry.fault():
                        tell(Problem(seq, entry.id, fault))
                    yield entry

    def _chained(self, reading: Reading, wanted: Filter, tell: _Tell) -> Iterator[Entry]:
        """The entries, each given only after any problem up to it was told."""
        expected = wanted.start
        verifier = Verifier(None, start=expected)  # the backend has compared the end with the head
        for entry in reading.entries:
            if entry and entry.seq > expected and self._follows_archived(entry):
                if expected:
                    raise self._archived(expected)
                verifier = Verifier(None, start=entry.seq)
            verifier.add(entry)
            expected = entry.seq + 1 if entry else expected + 1
            while verifier.problems:
                tell(verifier.problems.pop(0))
            if entry:
                yield entry
        end = (reading.head or EMPTY).count
        if wanted.stop >= end:  # or the record of an erasure may lie past the stop
            for problem in verifier.finish():
                tell(problem)
        elif 0 < expected < wanted.stop:
            first = self.first()
            if first and first.seq > expected and self._follows_archived(first):
                raise self._archived(expected)
            tell(Problem(expected, "", f"a gap: {wanted.stop - expected} missing or moved from here on"))

    def _follows_archived(self, entry: Entry) -> bool:
        manifest = self._newest_manifest()
        return manifest is not None and (manifest.stop, manifest.hash_at(manifest.stop - 1)) == (
            entry.seq,
            entry.prev,
        )

    def _archived(self, seq: int) -> LogError:
        fate = next(
            (_fate(found) for found in self.manifests() if found.start <= seq < found.stop), "archived"
        )
        return LogError(f"entry {seq} of {self.location} was {fate}; open the log again, or the archive")

    def _refuse(self, problem: Problem) -> NoReturn:
        raise damaged(self.location, problem)

    def _refuse_any(self, problems: Sequence[Problem]) -> None:
        if problems:
            self._refuse(problems[0])


def _fate(manifest: Manifest) -> str:
    return f"archived to {manifest.to}" if manifest.to else "compacted away"
