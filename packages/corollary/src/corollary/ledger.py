"""What each source's record says about how far to rely on it."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import RLock
from typing import Any, Protocol

from tracecore.support import write_atomically

from .files import PathLike, check_header, read_json, reading
from .records import check_duration, instant, parse_time, typed, utc_now
from .source import Source

__all__ = ["Outcome", "SourceRecord", "TrustLedger"]

FORMAT = "corollary.trustledger"
VERSION = 1

# One lock serves all ledgers: each use is brief, and a ledger without its own can be copied and pickled.
_lock = RLock()


@dataclass(frozen=True, slots=True)
class Outcome:
    """One time that a source turned out right or wrong."""

    at: datetime
    correct: bool
    reason: str = ""


@dataclass(frozen=True)
class SourceRecord:
    """A source's outcomes, counted plainly and weighted by age."""

    source: str
    correct: int
    wrong: int
    weighted_correct: float
    weighted_total: float
    last_outcome: datetime | None

    @property
    def total(self) -> int:
        """The number of outcomes."""
        return self.correct + self.wrong


class _Track:
    """One source's outcomes, with running totals so that reading them does not take longer as they grow."""

    def __init__(self) -> None:
        self.outcomes: deque[Outcome] = deque()
        self.correct = 0
        # The half-life they were made for, the newest outcome's time, and the two sums at that time.
        self._sums: tuple[timedelta, timedelta, float, float] | None = None

    def count(self, outcome: Outcome, sign: int) -> None:
        """Add an outcome to the totals, or with `sign=-1` take it out."""
        self.correct += sign * outcome.correct
        if self._sums:
            half_life, newest, correct, total = self._sums
            at = instant(outcome.at)
            decay, weight = _weight(at - newest, half_life), sign * _weight(newest - at, half_life)
            correct, total = correct * decay + weight * outcome.correct, total * decay + weight
            self._sums = half_life, max(at, newest), max(correct, 0.0), max(total, 0.0)

    def weighted(self, half_life: timedelta, now: timedelta) -> tuple[float, float]:
        if not self._sums or self._sums[0] != half_life:
            newest = max(instant(outcome.at) for outcome in self.outcomes)
            self._sums = half_life, newest, *self._add_up(half_life, newest)
        _, newest, correct, total = self._sums
        if now < newest:
            return self._add_up(half_life, now)
        decay = _weight(now - newest, half_life)
        return correct * decay, total * decay

    def _add_up(self, half_life: timedelta, now: timedelta) -> tuple[float, float]:
        weights = [(_weight(now - instant(o.at), half_life), o.correct) for o in self.outcomes]
        return sum(weight * correct for weight, correct in weights), sum(weight for weight, _ in weights)

    def copy(self) -> _Track:
        twin = copy(self)
        twin.outcomes = self.outcomes.copy()
        return twin


def _weight(age: timedelta, half_life: timedelta) -> float:
    return float(0.5 ** max(0.0, age / half_life))


class _Keeper(Protocol):
    """A durable base, which makes each change to its ledger itself, so that the change is logged."""

    def record(self, source: str, outcome: Outcome) -> None: ...
    def reset(self, source: str | None) -> None: ...


class Book:
    """The outcomes in a ledger, as the kernel uses them. This is no public API.

    Each change can be taken back, and a reader can ask which sources changed since it last looked.
    """

    def __init__(self, max_history: int) -> None:
        self.max_history = max_history
        self.tracks: dict[str, _Track] = {}
        self.keeper: _Keeper | None = None
        self.version = 0
        # Unlike `version`, which an undone change gives back, ticks only rise.
        self.tick = 0
        self._ticks: dict[str, int] = {}  # of each source's last change, oldest first

    def fill(self, outcomes: Mapping[str, Any]) -> None:
        """Add the outcomes that `TrustLedger.to_dict` wrote."""
        for source, rows in outcomes.items():
            for at, correct, reason in rows:
                outcome = Outcome(
                    parse_time(at), typed(correct, bool, "correct"), typed(reason, str, "reason")
                )
                self.add(source, outcome)

    def add(self, source: str, outcome: Outcome) -> Callable[[], None]:
        """Record an outcome, and return the function that takes it back."""
        with _lock:
            track = self.tracks.get(source) or self.tracks.setdefault(source, _Track())
            track.outcomes.append(outcome)
            track.count(outcome, 1)
            oldest = track.outcomes.popleft() if len(track.outcomes) > self.max_history else None
            if oldest:
                track.count(oldest, -1)
            version = self._touch([source])

        def undo() -> None:
            with _lock:
                # Another base may have recorded more since, or reset the source.
                back = next((i for i, kept in enumerate(reversed(track.outcomes)) if kept is outcome), None)
                if back is None or self.tracks.get(source) is not track:
                    return
                del track.outcomes[-1 - back]
                track.count(outcome, -1)
                if oldest:
                    track.outcomes.appendleft(oldest)
                    track.count(oldest, 1)
                if not track.outcomes:
                    del self.tracks[source]
                self._touch([source], undoing=version)

        return undo

    def forget(self, source: str | None) -> Callable[[], None]:
        """Drop a source, or all, and return the function that brings them back."""
        with _lock:
            before = self.tracks
            dropped = list(before) if source is None else [source]
            self.tracks = {} if source is None else {name: t for name, t in before.items() if name != source}
            version = self._touch(dropped)

        def undo() -> None:
            with _lock:
                self.tracks = before
                self._touch(dropped, undoing=version)

        return undo

    def _touch(self, sources: list[str], undoing: int | None = None) -> int:
        self.tick += 1
        for source in sources:
            self._ticks.pop(source, None)
            self._ticks[source] = self.tick
        self.version += -1 if undoing == self.version else 1
        return self.version

    def changed_since(self, tick: int) -> tuple[int, list[str]]:
        """The present tick, and the sources whose outcomes changed after `tick`."""
        with _lock:
            changed = []
            for source, last in reversed(self._ticks.items()):
                if last <= tick:
                    break
                changed.append(source)
            return self.tick, changed

    def reword(self, reword: Callable[[str], str]) -> None:
        """Pass the reason of every outcome through a function."""
        with _lock:
            for track in self.tracks.values():
                track.outcomes = deque(Outcome(o.at, o.correct, reword(o.reason)) for o in track.outcomes)

    def copy(self) -> Book:
        """An independent book with the same outcomes, kept by no base."""
        twin = Book(self.max_history)
        with _lock:
            twin.tracks = {source: track.copy() for source, track in self.tracks.items()}
            twin.version, twin.tick = self.version, self.tick
        return twin


class TrustLedger:
    """Learns each source's reliability: `(prior * prior_weight + correct) / (prior_weight + total)`.

    With `memory_half_life`, an outcome counts half as much after each such period. Only the newest
    `max_history` outcomes of a source are kept. Several bases and threads may share one ledger.
    """

    def __init__(
        self,
        *,
        prior_weight: float = 10.0,
        memory_half_life: timedelta | None = None,
        max_history: int = 10_000,
    ) -> None:
        if not 0 < prior_weight < float("inf"):
            raise ValueError(f"prior_weight must be positive, got {prior_weight!r}")
        if not max_history >= 1:
            raise ValueError(f"max_history must be at least 1, got {max_history!r}")
        if memory_half_life is not None:
            check_duration(memory_half_life, "memory_half_life")
        self.prior_weight = float(prior_weight)
        self.memory_half_life = memory_half_life
        self.book = Book(max_history)

    @property
    def max_history(self) -> int:
        """How many outcomes are kept for each source."""
        return self.book.max_history

    @max_history.setter
    def max_history(self, count: int) -> None:
        self.book.max_history = count

    @property
    def version(self) -> int:
        """A number that rises with each change."""
        return self.book.version

    def detached(self) -> TrustLedger:
        """An independent ledger with the same settings and outcomes, which belongs to no base."""
        twin = copy(self)
        twin.book = self.book.copy()
        return twin

    def record(
        self, source: Source | str, correct: bool, *, at: datetime | None = None, reason: str = ""
    ) -> None:
        """Note that `source` was right or wrong, by default now."""
        at = utc_now() if at is None else typed(at, datetime, "at")
        add = self.book.keeper.record if self.book.keeper else self.book.add
        add(Source.parse(source).id, Outcome(at, bool(correct), typed(reason, str, "reason")))

    def reset(self, source: Source | str | None = None) -> None:
        """Forget the outcomes of one source, or of all."""
        forget = self.book.keeper.reset if self.book.keeper else self.book.forget
        forget(None if source is None else Source.parse(source).id)

    def reliability(self, source: Source | str, prior: float, *, at: datetime | None = None) -> float:
        """How often `source` can be expected to be right: `prior`, moved by its outcomes."""
        correct, total = self.weighted(source, at=at)
        if not total:
            return prior
        return min(1.0, (prior * self.prior_weight + correct) / (self.prior_weight + total))

    def weighted(self, source: Source | str, *, at: datetime | None = None) -> tuple[float, float]:
        """The correct outcomes and all outcomes, each weighted by its age at `at` (default: now)."""
        with _lock:
            track = self.book.tracks.get(Source.parse(source).id)
            if track is None:
                return 0.0, 0.0
            if self.memory_half_life is None:
                return float(track.correct), float(len(track.outcomes))
            return track.weighted(self.memory_half_life, instant(at or utc_now()))

    def record_of(self, source: Source | str, *, at: datetime | None = None) -> SourceRecord:
        """A summary of one source's outcomes."""
        name = Source.parse(source).id
        with _lock:
            track = self.book.tracks.get(name) or _Track()
            last = track.outcomes[-1].at if track.outcomes else None
            wrong = len(track.outcomes) - track.correct
            return SourceRecord(name, track.correct, wrong, *self.weighted(source, at=at), last)

    def outcomes(self, source: Source | str) -> list[Outcome]:
        """One source's outcomes, in the order they were recorded."""
        with _lock:
            track = self.book.tracks.get(Source.parse(source).id)
            return list(track.outcomes) if track else []

    def sources(self) -> list[str]:
        """The sources that have outcomes, in the order they were first seen."""
        with _lock:
            return list(self.book.tracks)

    def to_dict(self) -> dict[str, Any]:
        """The settings and outcomes as JSON-ready data."""
        with _lock:
            return {
                "format": FORMAT,
                "version": VERSION,
                "prior_weight": self.prior_weight,
                "memory_half_life": self.memory_half_life.total_seconds() if self.memory_half_life else None,
                "max_history": self.max_history,
                "outcomes": {
                    source: [[o.at.isoformat(), o.correct, o.reason] for o in track.outcomes]
                    for source, track in self.book.tracks.items()
                },
            }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> TrustLedger:
        """Undo `to_dict`."""
        check_header(data, FORMAT, VERSION)
        with reading():
            seconds = data.get("memory_half_life")
            ledger = cls(
                prior_weight=data["prior_weight"],
                memory_half_life=None if seconds is None else timedelta(seconds=seconds),
                max_history=data["max_history"],
            )
            ledger.book.fill(data["outcomes"])
        return ledger

    def save(self, path: PathLike) -> None:
        """Write the ledger to a JSON file, atomically."""
        write_atomically(path, json.dumps(self.to_dict(), indent=2).encode())

    @classmethod
    def load(cls, path: PathLike) -> TrustLedger:
        """Read a file that `save` wrote."""
        return cls.from_dict(read_json(path))

    def __repr__(self) -> str:
        return f"<TrustLedger of {len(self.book.tracks)} sources>"
