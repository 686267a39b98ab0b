"""Rescuing the longest part of a damaged log that verifies."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from .archive import OpenErasures
from .backend import Backend, Change, Side
from .chain import ARCHIVED, EMPTY, START_KINDS, Entry, Head, Problem, end_problem
from .errors import LogError
from .manifest import hash_at, joined_hashes, read_manifest
from .transaction import Draft, WriteLock, as_batch
from .verifier import PROGRESS_STEP, Progress, Verifier


class Salvaged(NamedTuple):
    """How many entries were `copied` and how many `left`, the `problems` met, and the copy's `head`."""

    copied: int
    left: int
    problems: list[Problem]
    head: Head


def salvage(source: Backend, target: Backend, side: Side, progress: Progress | None) -> Salvaged:
    """See `Log.salvage_to`."""
    if side not in ("ours", "theirs"):
        raise ValueError(f"the side of a merge is 'ours' or 'theirs', not {side!r}")
    if source.identity == target.identity:
        raise ValueError(f"{source.location} cannot be salvaged into itself; name a new log")
    survey = _Survey(source, side, progress)
    head = EMPTY

    def entries() -> Iterator[Entry]:
        nonlocal head
        erasures, verifier = OpenErasures(), Verifier(None)
        with source.remains(side) as reading:
            for entry in islice(reading.entries, survey.copied):
                verifier.add(entry)
                if entry is None or verifier.problems:
                    break
                erasures.note(entry)
                yield entry
        if verifier.problems or (survey.copied and verifier.head != survey.end):
            raise LogError(f"{source.location} changed while it was being salvaged; stop its writers first")
        added = as_batch(
            survey.end, [*erasures.drafts("erased before the log was salvaged"), *survey.carried]
        )
        yield from added
        head = added[-1].head if added else survey.end

    def change(found: Head) -> Change | None:
        if found.count:
            raise LogError(f"{target.location} already holds records; salvage into a new, empty log")
        return Change(entries()) if survey.end.count else None

    WriteLock(target).run(change)
    return Salvaged(survey.copied, survey.left, survey.problems, head)


class _Survey:
    """One reading of the whole log, which finds the last whole batch before the first damage."""

    def __init__(self, source: Backend, side: Side, progress: Progress | None) -> None:
        self.copied, self.end = 0, EMPTY
        verifier, lines, late = Verifier(None), 0, list[Entry]()
        with source.remains(side) as reading:
            for lines, entry in enumerate(reading.entries, 1):
                if not verifier.problems:
                    verifier.add(entry)
                if entry and entry.kind in (ARCHIVED, *START_KINDS) and not entry.fault():
                    late.append(entry)
                if entry and not (verifier.problems or entry.more):
                    self.copied, self.end = lines, entry.head
                if progress and lines % PROGRESS_STEP == 0:
                    progress(lines, (reading.head or EMPTY).count)
        origin, head = verifier.origin, reading.head
        self.problems = [*verifier.problems[:1], *reading.problems]
        if head is None:
            self.problems.append(
                Problem(self.end.count, "", "the head is lost, so a cut tail would go unseen")
            )
        elif not verifier.problems and (
            head.count > self.end.count or (head.count == self.end.count and head != self.end)
        ):
            self.problems.append(end_problem(self.end, head))
        elif not verifier.problems and lines > self.copied:
            self.problems.append(Problem(self.end.count, "", "the last batch was never finished"))
        self.carried: list[Draft] = []
        if origin.count or not self.copied:
            origin = self._account_for(origin, late)
        self.left = max(lines, (head or EMPTY).count - origin.count) - self.copied

    def _account_for(self, origin: Head, late: Collection[Entry]) -> Head:
        """A log that was archived needs its manifests, even from past the damage. Gives where it begins."""
        manifests = list(filter(None, (read_manifest(entry) for entry in late if entry.kind == ARCHIVED)))
        count = max((manifest.stop for manifest in manifests), default=0)
        known = joined_hashes(manifests, count)
        stated = Head(count, hash_at(known, count - 1)) if known else EMPTY
        if origin.count and origin != stated:
            self.problems.insert(
                0, Problem(0, "", f"nothing accounts for all the entries before {origin.count}")
            )
        if origin != stated or not self.copied:
            self.copied, self.end = 0, stated
        beyond = (entry for entry in late if stated.count and entry.seq >= self.end.count)
        self.carried = [Draft(entry.time, entry.kind, (), entry.body) for entry in beyond if entry.body]
        return stated
