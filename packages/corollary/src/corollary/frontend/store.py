"""One way to read and change a base, whether it is kept in a snapshot or in a durable store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tracecore import backend_of
from tracecore.support import exclusive

from ..belief import Belief
from ..changes import Propagation
from ..conflict import Constraint
from ..errors import CorollaryError
from ..kernel import BeliefBase
from ..kernel.persist.snapshot import FORMAT
from ..retrieval.embed import Embed
from ..rules import Rule

# What a user can bring about with a wrong argument, file or setup, as opposed to a fault of ours.
MISTAKES = (CorollaryError, ValueError, OSError, ImportError)

_LOG_MARK = b'"seq":'


def is_snapshot(location: str) -> bool:
    """Whether a location is a JSON snapshot: by its content if it has any, else by a `.json` name."""
    path = Path(location)
    if backend_of(location) != "jsonl" or path.suffix.lower() == ".jsonl":
        return False
    if start := _start_of(path):
        return _LOG_MARK not in start
    return path.suffix.lower() == ".json"


def holds_store(path: Path) -> bool:
    """Whether a file begins as a snapshot, a log or a database does."""
    start = _start_of(path)
    return (
        start.startswith((b"SQLite format", b'{"v":1,"count":'))
        or _LOG_MARK in start
        or FORMAT.encode() in start
    )


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(64)


class _Overtaken(Exception):
    """Another writer has saved the snapshot since it was loaded, so the edit must be made again."""


class Store:
    """A base on disk or in a database. With `create`, a missing one is started empty.

    `logic` is the code that the base needs: its rules, its constraints and the classes of its values.
    """

    def __init__(
        self,
        location: str,
        logic: Sequence[Rule | Constraint | type] = (),
        *,
        create: bool = False,
        read_only: bool = False,
        strict: bool = False,
        embed: Embed | None = None,
    ) -> None:
        self._code: dict[str, Any] = {
            name: [item for item in logic if isinstance(item, kind)]
            for name, kind in (("rules", Rule), ("constraints", Constraint), ("types", type))
        }
        self._code.update(strict=strict, embed=embed)
        self._lock = threading.RLock()
        self._create = create
        self._file = Path(location) if is_snapshot(location) else None
        self._loaded: tuple[int, int, int] | None = None
        if self._file:
            self._kb = BeliefBase(
                rules=self._code["rules"], constraints=self._code["constraints"], strict=strict, embed=embed
            )
        else:
            self._kb = BeliefBase.open(location, create=create, read_only=read_only, **self._code)

    @property
    def durable(self) -> bool:
        """Whether this is a log of events and not a snapshot."""
        return self._file is None

    @contextmanager
    def reading(self) -> Iterator[BeliefBase]:
        """The base, with the work of other writers and the passing of time taken in."""
        with self._lock:
            file = self._file
            if file and (file.exists() or not self._create) and self._loaded != (stamp := _stamp(file)):
                self._kb = BeliefBase.load(file, **self._code)
                self._loaded = stamp
            self._kb.internal.catch_up()
            yield self._kb

    def change(self, edit: Callable[[BeliefBase], list[Belief]]) -> tuple[list[Belief], Propagation]:
        """Make an edit, repair what rules and formulas can, and keep it all, or else nothing."""
        while True:
            with suppress(_Overtaken), self.reading() as kb, kb.batch():
                kb.changes()  # only what follows from this edit is reported
                beliefs = edit(kb)
                outcome = kb.propagate(recompute_formulas=True)
                if self._file:
                    self._save(self._file)
                return beliefs, outcome

    def _save(self, file: Path) -> None:
        with open(f"{file.resolve()}.lock", "ab") as lock, exclusive(lock):
            if file.exists() and _stamp(file) != self._loaded:
                raise _Overtaken
            self._kb.save(file)
            self._loaded = _stamp(file)

    def close(self) -> None:
        """Let go of the store."""
        self._kb.close()


def _stamp(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
