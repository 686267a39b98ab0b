"""One way to read and change a base, whether it is kept in a snapshot or in a durable store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tracecore import backend_of

from ..belief import Belief
from ..changes import Propagation
from ..conflict import Constraint
from ..errors import CorollaryError
from ..kernel import BeliefBase
from ..rules import Rule

# What a user can bring about with a wrong argument, file or setup, as opposed to a fault of ours.
MISTAKES = (CorollaryError, ValueError, OSError, ImportError)


def is_snapshot(location: str) -> bool:
    """Whether a location is a JSON snapshot: by its content if it has any, else by a `.json` name."""
    path = Path(location)
    if backend_of(location) != "jsonl" or path.suffix.lower() == ".jsonl":
        return False
    if path.is_file():
        with path.open("rb") as file:
            if start := file.read(32):
                return b'"seq":' not in start
    return path.suffix.lower() == ".json"


class Store:
    """A base on disk or in a database. With `create`, a missing one is started empty."""

    def __init__(
        self, location: str, logic: Sequence[Rule | Constraint] = (), *, create: bool = False
    ) -> None:
        self._rules = [item for item in logic if isinstance(item, Rule)]
        self._constraints = [item for item in logic if isinstance(item, Constraint)]
        self._lock = threading.RLock()
        self._create = create
        self._file = Path(location) if is_snapshot(location) else None
        self._loaded: tuple[int, int, int] | None = None
        if self._file:
            self._kb = BeliefBase(rules=self._rules, constraints=self._constraints)
        else:
            self._kb = BeliefBase.open(
                location, rules=self._rules, constraints=self._constraints, create=create
            )

    @property
    def durable(self) -> bool:
        """Whether this is a log of events and not a snapshot."""
        return self._file is None

    @contextmanager
    def reading(self) -> Iterator[BeliefBase]:
        """The base, with the work of other writers and the passing of time taken in."""
        with self._lock:
            if self._file is None:
                self._kb.sync()
            elif (self._file.exists() or not self._create) and self._loaded != (stamp := _stamp(self._file)):
                self._kb = BeliefBase.load(self._file, rules=self._rules, constraints=self._constraints)
                self._loaded = stamp
            self._kb.refresh()
            yield self._kb

    def change(self, edit: Callable[[BeliefBase], list[Belief]]) -> tuple[list[Belief], Propagation]:
        """Make an edit, repair what rules and formulas can, and keep it all, or else nothing."""
        with self.reading() as kb, kb.batch():
            kb.changes()  # only what follows from this edit is reported
            beliefs = edit(kb)
            outcome = kb.propagate(recompute_formulas=True)
            if self._file:
                kb.save(self._file)
                self._loaded = _stamp(self._file)
        return beliefs, outcome

    def close(self) -> None:
        """Let go of the store."""
        self._kb.close()


def _stamp(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
