"""Stores: a tracecore log that holds decisions and searches."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from tracecore import (
    ERASURE,
    Anchor,
    Archived,
    LogDamaged,
    Problem,
    Progress,
    Transaction,
    backend_of,
    open_log,
    replay_report,
)

from ..declare.outputs import MISSING
from ..response import Response
from ..strategist import SystemOrCatalog
from .query import Query, decision_tags, epoch
from .recheck import as_mismatch, replay_stored
from .stored import ASK, PLAN, SEARCH, Stored, decision_body, search_body

PathLike = str | os.PathLike[str]
_Store = TypeVar("_Store", bound="TraceStorage")
_Tell = Callable[[Problem], object]
_PROGRESS_STEP = 100
_FAILURE_KEYS = ("mismatches", "models", "catalog", "kinds", "summary")


class DamagedRecordWarning(UserWarning):
    """A record that was read is not as it was written."""


class TraceStorage:
    """Decisions in a hash-chained log that threads and processes may share.

    `system` restores the types of stored values, and `clock` gives the time of each record.
    The filters of several methods are those of `query`.
    """

    _backend: str | None = None

    def __init__(
        self,
        path: str | os.PathLike[str],
        system: SystemOrCatalog | None = None,
        clock: Callable[[], Any] | None = None,
        *,
        create: bool = True,
        read_only: bool = False,
    ) -> None:
        self.log = open_log(path, create=create, backend=self._backend, read_only=read_only, owner="solvi")
        self.system, self.clock = system, clock or time.time

    @property
    def location(self) -> str:
        """The path or URL, without any password."""
        return self.log.location

    @property
    def set_aside(self) -> int:
        """How many half-written records, left by crashes, this object has moved out of the log."""
        return self.log.set_aside

    def save(self, response: Response, meta: Any = None) -> str:
        """Store a decision, which is on disk when this returns. Gives its id, and sets `stored_id`."""
        return self.save_many([response], meta)[0]

    def save_many(self, responses: Iterable[Response], meta: Any = None) -> list[str]:
        """Store all of these decisions or none, waiting for the disk only once."""
        responses = list(responses)  # a generator may be asking, which must not happen under the lock

        def add(transaction: Transaction) -> None:
            for response in responses:
                body = decision_body(response, meta)
                transaction.append(ASK, body, tags=decision_tags(body), time=self._now())

        ids = [entry.id for entry in self.log.write(add)[1]]
        for response, stored_id in zip(responses, ids, strict=True):
            response.stored_id = stored_id
        return ids

    def save_search(self, run: dict[str, Any]) -> str:
        """Store the `to_dict()` of a SearchRun as a record of kind "search"."""
        tags = [_winner_tag(winner)] if (winner := run.get("stored_id")) else []
        return self.log.append(SEARCH, search_body(run), tags=tags, time=self._now()).id

    def save_plan(self, run: dict[str, Any]) -> str:
        """Store the `to_dict()` of a PlanRun as a record of kind "plan"."""
        return self.log.append(PLAN, search_body(run), time=self._now()).id

    def erase(self, id: str, reason: str = "") -> list[str]:
        """Erase a record's content, and that of any search that it won. Gives the ids newly erased."""

        def blank(transaction: Transaction) -> list[str]:
            found = [self.log.find(id)]
            if found[0].kind not in (ASK, SEARCH, PLAN, ERASURE):  # its owner knows what else must go with it
                raise ValueError(
                    f"the record {id} is of kind {found[0].kind!r}, not a decision or a search; "
                    "erase it through the program that wrote it"
                )
            found += self.log.entries(found[0].seq, kind=SEARCH, tags=[_winner_tag(found[0].id)])
            erased = transaction.erase((entry.seq for entry in found), reason, time=self._now())
            return [entry.id for entry in found if entry.seq in erased]

        return self.log.write(blank)[0]

    def find(self, id: str) -> Stored:
        """The record with this id, even an erased one; `KeyError` if there is none."""
        problems: list[Problem] = []
        entry = self.log.find(str(id), on_damage=problems.append)
        for problem in problems:
            self._warn(problem)
        return Stored(entry, self.system, problems[0].reason if problems else None)

    def get(self, id: str, system: SystemOrCatalog | None = None) -> Response:
        """The decision with this id; `KeyError` if there is none."""
        return self.find(id).response(system)

    def record(self, id: str) -> dict[str, Any]:
        """The record with this id as JSON data; `KeyError` if there is none."""
        return self.find(id).data

    def last(self) -> Stored | None:
        """The newest decision, read from the end of the log."""
        return next(self.iter(reverse=True), None)

    def iter(
        self,
        kind: str | None = ASK,
        *,
        reverse: bool = False,
        progress: Progress | None = None,
        on_damage: _Tell | None = None,
        **filters: Any,
    ) -> Iterator[Stored]:
        """Stream the records of one kind (None: of all) that match the filters and are not erased.

        `on_damage` is told each problem that is met, in place of a warning.
        """
        return self._scan(kind, Query(**filters), on_damage or self._warn, progress, reverse)

    def query(
        self,
        question: str | None = None,
        answer: Any = MISSING,
        status: str | None = None,
        safeguard: str | None = None,
        model: str | None = None,
        since: Any = None,
        until: Any = None,
        catalog_fp: str | None = None,
    ) -> list[Stored]:
        """The decisions that match every filter given.

        `answer=None` finds abstentions and `True` finds "yes". `model` is an id, type or fingerprint.
        `since <= time < until`, each an epoch, date, datetime or ISO text; without a zone it is local.
        """
        query = Query(question, answer, status, safeguard, model, since, until, catalog_fp)
        return list(self._scan(ASK, query, self._warn, None))

    def head(self) -> dict[str, Any]:
        """`{"count", "hash"}` of the whole log. Keep it elsewhere, as an anchor for `verify`."""
        return self.log.head()._asdict()

    def verify(
        self,
        anchor: Anchor | None = None,
        *,
        seal: PathLike | None = None,
        public: PathLike | None = None,
        archives: Iterable[PathLike] = (),
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """Check the whole log: `{"ok", "count", "head", "legacy", "problems": [(seq, id, reason)]}`.

        A `seal` is checked with its `public` verifier key. `archives` must hold all that was moved out.
        `legacy` is always 0, since every record is chained. It is there for programs that read it.
        """
        with ExitStack() as stack:
            parts = [stack.enter_context(open_log(where, read_only=True)) for where in archives]
            report = self.log.verify(anchor, seal=seal, public=public, archives=parts, progress=progress)
        return {**report, "legacy": 0}

    def seal(self, key: PathLike) -> str:
        """A signed note that commits to every record so far. `key` is the file that `keygen` wrote."""
        return self.log.seal(key)

    def receipt(self, id: str, seal: PathLike) -> dict[str, Any]:
        """One record with the proof that it is under `seal` (a note or its file), for `verify_receipt`."""
        return self.log.receipt(str(id), seal)

    def archive(self, before: Any, to: PathLike, *, progress: Progress | None = None) -> Archived:
        """Move the records older than `before` to a new store, or to the one last archived to.

        Anchors and seals still hold. If this is interrupted, nothing is lost: call it again.
        """
        if self.log.owner() == "corollary":
            raise ValueError(
                f"{self.location} is a belief base; archive it with corollary, which keeps it whole"
            )
        cut = self.log.cut_before(epoch(before, "before"))
        with open_log(to) as target:
            return self.log.archive(cut, target, progress=progress)

    def replay_all(
        self,
        system: SystemOrCatalog,
        trust_models: bool = False,
        *,
        progress: Progress | None = None,
        **filters: Any,
    ) -> list[dict[str, Any]]:
        """Replay each decision that matches the filters, and list those that fail or are damaged.

        Stored plans are judged again too, unless the filters ask for more than a time.
        """
        from .quick import QuickReplay  # a hook process imports this module, and never replays

        failures: dict[tuple[int, str], dict[str, Any]] = {}

        def note(seq: int, id: str, time: float | None, report: dict[str, Any]) -> None:
            report = {"models": [], "catalog": "unrecorded", **report}
            failures[seq, id] = {"id": id, "seq": seq, "time": time, **{k: report[k] for k in _FAILURE_KEYS}}

        def note_damage(problem: Problem) -> None:
            note(problem.seq, problem.id, None, replay_report(0, [as_mismatch(problem.reason)]))

        quick, query = QuickReplay(system), Query(**filters)
        for stored in self._scan(ASK if query.tags else None, query, note_damage, progress):
            if stored.kind not in (ASK, PLAN) or (stored.problem is None and quick.confirms(stored.text)):
                continue
            if (report := replay_stored(stored, system, trust_models))["ok"]:
                if stored.kind == ASK and "run" not in stored.body:
                    quick.learn(stored.body["response"])
            else:
                note(stored.seq, stored.id, stored.time, report)
        return [failures[key] for key in sorted(failures)]

    def report(
        self,
        since: Any = None,
        until: Any = None,
        question: str | None = None,
        format: str = "md",
        examples: int = 3,
        *,
        progress: Progress | None = None,
        **filters: Any,
    ) -> Any:
        """How often each answer, status and safeguard came up, and where: as "md", "html" or "data".

        It also lists the period's searches and plans, unless it is filtered by more than time and question.
        """
        from ..report import render
        from .runs import Runs
        from .summary import Summary

        if format not in ("md", "html", "data"):
            raise ValueError(f'format must be "md", "html" or "data", not {format!r}')
        filters = {"since": since, "until": until, "question": question, **filters}
        summary, damage = Summary(question, examples), list[Problem]()
        query, runs = Query(**filters), {SEARCH: Runs(), PLAN: Runs()}
        for stored in self._scan(ASK if query.tags else None, query, damage.append, progress):
            if stored.problem is None and stored.kind == ASK:
                summary.add(stored)
            elif stored.problem is None and stored.kind in runs:
                runs[stored.kind].add(stored)
        if question is not None and len(query.tags) == 1:  # a search has no tags to be found by
            for stored in self._scan(SEARCH, Query(since=since, until=until), damage.append, None):
                if stored.problem is None and stored.body["run"]["question"] == question:
                    runs[SEARCH].add(stored)
        shown = {name: str(value) for name, value in filters.items() if value is not None or name == "answer"}
        data = {"kind": "period", "store": self.location, "filters": shown, "damaged": len(set(damage))}
        data.update(summary.to_dict(), searches=runs[SEARCH].to_dict(), plans=runs[PLAN].to_dict())
        return data if format == "data" else render(data, format)

    def close(self) -> None:
        """Let go of any database connections."""
        self.log.close()

    def __enter__(self: _Store) -> _Store:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Stored]:
        return self.iter()

    def __len__(self) -> int:
        return self.log.count(ASK)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    def _now(self) -> float:
        return epoch(self.clock(), "the clock's time")

    def _warn(self, problem: Problem) -> None:
        message = f"{self.location} is damaged at record {problem.seq}: {problem.reason}; verify the store"
        warnings.warn(message, DamagedRecordWarning, stacklevel=2)

    def _scan(
        self, kind: str | None, query: Query, tell: _Tell, progress: Progress | None, reverse: bool = False
    ) -> Iterator[Stored]:
        reasons: dict[str, str] = {}

        def on_damage(problem: Problem) -> None:
            reasons[problem.id] = problem.reason
            tell(problem)

        total = 0
        with suppress(LogDamaged):  # the reading tells of a lost head
            total = self.log.head().count if progress else 0
        # Reading every entry checks the chain too, and most entries are decisions anyway.
        whole = kind == ASK and not (reverse or query.tags) and query.since is query.until is None
        entries = self.log.entries(
            kind=None if whole else kind,
            tags=query.tags,
            since=query.since,
            until=query.until,
            reverse=reverse,
            on_damage=on_damage,
        )
        for number, entry in enumerate(entries):
            if progress and number % _PROGRESS_STEP == 0:
                progress(total - entry.seq - 1 if reverse else entry.seq, total)
            stored = Stored(entry, self.system, reasons.pop(entry.id, None) if reasons else None)
            if kind in (None, entry.kind) and entry.body is not None and _wanted(stored, query):
                yield stored
        if progress:
            progress(total, total)


class JSONLStorage(TraceStorage):
    """A store in a file of JSON lines, with its head in `<path>.head`."""

    _backend = "jsonl"


class SQLiteStorage(TraceStorage):
    """A store in a SQLite file, whose queries use indexes."""

    _backend = "sqlite"


class PostgresStorage(TraceStorage):
    """A store in a PostgreSQL database, for writers on several machines. It needs psycopg."""

    _backend = "postgres"


def open_storage(
    where: TraceStorage | str | os.PathLike[str],
    system: SystemOrCatalog | None = None,
    *,
    clock: Callable[[], Any] | None = None,
    create: bool = True,
    read_only: bool = False,
) -> TraceStorage:
    """The store at a path or URL; a store is passed through, and takes `system` if it has none.

    `.db`, `.sqlite`, `.sqlite3` and `sqlite://` are SQLite, `postgresql://` is PostgreSQL, and any other
    path is JSON lines. With `create=False`, a store that does not exist raises `tracecore.LogNotFound`.
    A `read_only` store is never created, takes no lock and refuses writes.
    """
    if isinstance(where, TraceStorage):
        where.system = system if where.system is None else where.system
        return where
    if not isinstance(where, str | os.PathLike):
        raise TypeError(f"storage must be a path, a database URL or a store, not {type(where).__name__}")
    classes = {cls._backend: cls for cls in (JSONLStorage, SQLiteStorage, PostgresStorage)}
    return classes[backend_of(where)](where, system, clock, create=create, read_only=read_only)


def _winner_tag(decision_id: str) -> str:
    """Marks a search, which holds a copy of the decision that won it."""
    return f"winner={decision_id}"


def _wanted(stored: Stored, query: Query) -> bool:
    try:
        if stored.problem:
            stored.answers  # noqa: B018  # one edited beyond reading has been told of, and is left out
        return not query.tags or query.matches(stored.body)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        if stored.problem:
            return False
        raise
