"""A log in three SQL tables. What differs between databases is in `sqlite` and `postgres`."""

from __future__ import annotations

import os
import weakref
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from ..backend import FAR, Backend, Change, Filter, Reading, Side, Writer
from ..chain import EMPTY, ERASURE, MAX_PROBLEMS, VERSION, Entry, Head, Problem, end_problem
from ..errors import LogError, LogNotFound, damaged
from .tables import entry_id, heads, rows, schema, tags

PAGE = 256  # rows in memory at once

_LOST = Problem(0, "", f"the head is lost: {heads.name} is empty or gone")
_GET_HEAD = heads.select()
_TAKE_HEAD = heads.update().values(version=heads.c.version).returning(heads)
_SET_HEAD = heads.update()
_LAST = sa.select(rows.c.seq, rows.c.hash).order_by(rows.c.seq.desc()).limit(1)

_engines: weakref.WeakSet[sa.Engine] = weakref.WeakSet()


def close_idle() -> None:
    """Close every connection of this process that is not in use."""
    for engine in list(_engines):
        engine.pool.dispose()  # the pool stays, or one in use would return to where nothing closes it


def _forget_connections() -> None:
    for engine in list(_engines):
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    # A child that inherits a SQLite connection believes it holds its parent's locks, and loses records.
    os.register_at_fork(before=close_idle, after_in_child=_forget_connections)


class SQLBackend(Backend):
    """Entries in a database."""

    namespace: str | None = None  # the schema that holds the tables
    _all_rows: sa.Select[Any] = rows.select()

    def __init__(
        self, location: str, identity: str, engine: sa.Engine, create: bool, read_only: bool
    ) -> None:
        super().__init__(location, identity, read_only)
        self.engine = engine
        _engines.add(engine)
        weakref.finalize(self, engine.dispose)  # also at exit, so that SQLite folds its WAL into the file
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def count(self, kind: str) -> int:
        """How many entries of this kind are not erased."""
        with self._connect("read") as db:
            found = sa.select(sa.func.count()).where(rows.c.kind == kind, rows.c.salt != "")
            return db.execute(found).scalar_one()

    def close(self) -> None:
        """Close the connections. Using the log again opens new ones."""
        self.engine.pool.dispose()

    def writer(self) -> SQLWriter:
        """A new turn at writing."""
        return SQLWriter(self)

    def begin_write(self, db: sa.Connection) -> None:
        """Prepare a connection for a write."""

    def commit(self, db: sa.Connection) -> None:
        """Commit a write."""
        db.commit()

    @abstractmethod
    def _begin_setup(self, db: sa.Connection) -> None:
        """Begin a transaction that keeps others from creating the tables at the same time."""

    @abstractmethod
    def _begin_snapshot(self, db: sa.Connection) -> None:
        """Begin a transaction whose statements all see one moment."""

    @abstractmethod
    def _explain(self, error: BaseException) -> str:
        """A driver's error in words that are safe to show, with what to do about it."""

    def _has(self, db: sa.Connection, table: str) -> bool:
        return sa.inspect(db).has_table(table, self.namespace)

    def _entry(self, row: Sequence[Any]) -> Entry:
        """SQLite lets any column be edited to any type; a time must at least be comparable."""
        entry = Entry._make(row)
        return entry if isinstance(entry.time, float) else entry._replace(time=float("nan"))

    def _prepare(self, create: bool) -> None:
        with self._connect("open") as db:
            if any(self._has(db, name) for name in schema.tables):  # with some gone, it is a damaged log
                return
            if not create:
                raise LogNotFound(f"there is no log in {self.location}")
            self._begin_setup(db)
            if not self._has(db, heads.name):  # else another process was first
                schema.create_all(db)
                db.execute(heads.insert().values(version=VERSION, **EMPTY._asdict()))
            db.commit()

    @contextmanager
    def errors(self, action: str) -> Iterator[None]:
        """Turn the driver's errors into ones that name the log and say what to do."""
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            # SQLAlchemy's own message would show the records being written.
            cause = self._explain(getattr(error, "orig", None) or error)
            raise LogError(f"cannot {action} {self.location}: {cause}") from None

    @contextmanager
    def _connect(self, action: str) -> Iterator[sa.Connection]:
        with self.errors(action), self.engine.connect() as db:
            yield db

    @contextmanager
    def read(self, wanted: Filter, reverse: bool) -> Iterator[Reading]:
        """The wanted entries among those committed by now."""
        with self._connect("read") as db:
            self._begin_snapshot(db)
            head, problems = _checked_head(db, _GET_HEAD)
            start, end = _span(db, wanted, min(head.count if head and not problems else FAR, wanted.stop))
        if reverse or wanted.skips or (head and end < head.count):
            yield Reading(head, self._pages(wanted, reverse, start, end), problems)
        else:
            yield Reading(head, self._through_erasures(wanted, start, end), problems)

    def _through_erasures(self, wanted: Filter, start: int, end: int) -> Iterator[Entry]:
        """Read on past `end` if a body was erased between two pages, so that no step is seen in part."""
        while start < end:
            met_erased = False
            for entry in self._pages(wanted, False, start, end):
                met_erased |= entry.body is None
                yield entry
            if not met_erased:
                return
            erased_since = sa.exists().where(rows.c.kind == ERASURE, rows.c.seq >= end)
            with self._connect("read") as db:
                start, end = end, db.scalar(sa.select(heads.c["count"]).where(erased_since)) or end

    def _pages(self, wanted: Filter, reverse: bool, start: int, end: int) -> Iterator[Entry]:
        """No connection is held between pages, so a slow or abandoned reader is in nobody's way."""
        query, seq = _matching(self._all_rows, wanted)
        query = query.order_by(seq.desc() if reverse else seq)
        size = 1 if reverse or wanted.hasty else PAGE  # such a reader mostly wants one, and it may be huge
        while start < end:
            page = query.where(seq >= start, seq < end).limit(size)
            with self._connect("read") as db:
                found = list(map(self._entry, db.execute(page)))
            yield from found
            if len(found) < size:
                return
            start, end = (start, found[-1].seq) if reverse else (found[-1].seq + 1, end)
            size = min(size * 4, PAGE)

    @contextmanager
    def snapshot(self) -> Iterator[Reading]:
        """Every row, as of one moment."""
        with self.errors("read"):
            db = self.engine.connect()
        with db:
            with self.errors("read"):
                self._begin_snapshot(db)
                head: Head | None = None
                problems = [_LOST]
                gone = [name for name in schema.tables if not self._has(db, name)]
                if not gone:
                    head, problems = _checked_head(db, _GET_HEAD)
            if gone in ([], [heads.name]):
                yield Reading(head, self._with_index_checked(db, problems), problems)
            else:
                yield Reading(None, iter(()), [Problem(0, "", f"the table {name} is gone") for name in gone])

    @contextmanager
    def remains(self, side: Side) -> Iterator[Reading]:
        """The rows up to the first that the database cannot give."""
        head = None
        with suppress(LogError), self._connect("read") as db:
            head, _ = _checked_head(db, _GET_HEAD)
        problems: list[Problem] = []
        yield Reading(head, self._rows_left(problems), problems)

    def _rows_left(self, problems: list[Problem]) -> Iterator[Entry]:
        start = -FAR
        for size in (PAGE, 1):  # after a failure, go up to the broken page row by row
            try:
                while True:
                    page = self._all_rows.where(rows.c.seq >= start).order_by(rows.c.seq).limit(size)
                    with self._connect("read") as db:
                        found = list(map(self._entry, db.execute(page)))
                    if not found:
                        return
                    yield from found
                    start = found[-1].seq + 1
            except LogError as error:
                failure = str(error)
        problems.append(Problem(max(start, 0), "", failure))

    def _with_index_checked(self, db: sa.Connection, problems: list[Problem]) -> Iterator[Entry]:
        """Every row, noting those whose tags the index lacks: queries would miss those."""
        all_rows = self._all_rows.order_by(rows.c.seq).execution_options(yield_per=PAGE)
        all_tags = tags.select().order_by(tags.c.seq).execution_options(yield_per=8 * PAGE)
        with self.errors("read"), db.execute(all_rows) as stored, db.execute(all_tags) as index:
            groups = ((seq, {row[0] for row in group}) for seq, group in groupby(index, itemgetter(1)))
            seq, keys = next(groups, (None, set()))
            for entry in map(self._entry, stored):
                while isinstance(seq, int) and seq < entry.seq:
                    seq, keys = next(groups, (None, set()))
                indexed = keys if seq == entry.seq else set()
                if indexed != set(str(entry.tags).split()) and len(problems) < MAX_PROBLEMS:
                    problems.append(Problem(entry.seq, entry.id, f"its rows in {tags.name} were edited"))
                yield entry


class SQLWriter(Writer):
    """One transaction of the database. Updating the head's row is what locks the log."""

    def __init__(self, backend: SQLBackend) -> None:
        self._backend = backend
        self._db: sa.Connection | None = None

    def acquire(self) -> Head:
        """Become the only writer; raise `LogDamaged` if the log does not end at its head."""
        with self._backend.errors("write to"):
            self._db = self._backend.engine.connect()
            self._backend.begin_write(self._db)
            head, problems = _checked_head(self._db, _TAKE_HEAD)
        if head is None or problems:
            raise damaged(self._backend.location, problems[0])
        return head

    def write(self, change: Change) -> None:
        """Make the change and commit it."""
        db, keep = self._db, change.keep
        assert db is not None
        with self._backend.errors("write to"):
            if keep is not None:
                for table in (rows, tags):
                    db.execute(
                        table.delete().where(sa.or_(table.c.seq < keep.start, table.c.seq >= keep.stop))
                    )
            for seqs in _chunks(change.erased):
                db.execute(rows.update().where(rows.c.seq.in_(seqs)).values(salt="", tags="", body=None))
                db.execute(tags.delete().where(tags.c.seq.in_(seqs)))
            last = None
            for chunk in _chunks(change.entries):
                self._insert(db, rows, [(*entry[:3], int(entry.more), *entry[4:]) for entry in chunk])
                self._insert(db, tags, [(key, entry.seq) for entry in chunk for key in entry.tags.split()])
                last = chunk[-1]
            if last:
                db.execute(_SET_HEAD, last.head._asdict())
            self._backend.commit(db)

    def release(self) -> None:
        """Roll back what was not committed, and give the connection back."""
        if self._db is not None:
            with self._backend.errors("write to"):
                self._db.close()
            self._db = None

    def _insert(self, db: sa.Connection, table: sa.Table, values: list[tuple[Any, ...]]) -> None:
        """Hand plain tuples to the driver: binding them by name takes longer than storing them."""
        if values:
            marks = ", ".join(["?" if db.dialect.positional else "%s"] * len(table.c))
            space = self._backend.namespace
            prefix = f"{db.dialect.identifier_preparer.quote_identifier(space)}." if space else ""
            db.exec_driver_sql(f"INSERT INTO {prefix}{table.name} VALUES ({marks})", values)


def _checked_head(db: sa.Connection, statement: sa.Executable) -> tuple[Head | None, list[Problem]]:
    found = db.execute(statement).all()
    if not found:
        return None, [_LOST]
    version, count, hash_ = found[0]
    if len(found) > 1 or version != VERSION or not isinstance(count, int):
        return None, [Problem(0, "", f"the head in {heads.name} was edited, or is of a newer release")]
    last = db.execute(_LAST).first()
    head, end = Head(count, hash_), Head(last[0] + 1, last[1]) if last else EMPTY
    return head, [] if end == head else [end_problem(end, head)]


def _matching(query: sa.Select[Any], wanted: Filter) -> tuple[sa.Select[Any], sa.ColumnElement[int]]:
    """A query for the wanted rows, and the column by which an index yields them in order."""
    seq = rows.c.seq
    for number, key in enumerate(wanted.keys):
        index = tags.alias()
        query = query.join(index, sa.and_(index.c.tag == key, index.c.seq == seq))
        seq = seq if number else index.c.seq
    if wanted.kind is not None:
        query = query.where(rows.c.kind == wanted.kind)
    if wanted.id is not None:
        query = query.where(
            entry_id == wanted.id if wanted.id.isascii() and wanted.id.isalnum() else sa.false()
        )
    return query, seq


def _span(db: sa.Connection, wanted: Filter, end: int) -> tuple[int, int]:
    """The positions between which the wanted entries lie, narrowed by the index on time."""
    period = [] if wanted.since is None else [rows.c.time >= wanted.since]
    period += [] if wanted.until is None else [rows.c.time < wanted.until]
    if not period:
        return wanted.start, end
    seq = rows.c.seq + 0  # or the planner would walk the table from each end instead
    first, last = db.execute(sa.select(sa.func.min(seq), sa.func.max(seq)).where(*period)).one()
    return (0, 0) if first is None else (max(first, wanted.start), min(last + 1, end))


def _chunks(items: Iterable[Any]) -> Iterator[list[Any]]:
    stream = iter(items)
    while chunk := list(islice(stream, PAGE)):
        yield chunk
