"""Taking up a stopped run."""

from __future__ import annotations

from collections import Counter

from tracecore import find_opaque

from ...support.wording import error_text
from ..spaces import Work
from .cursor import Cursor, read_order
from .run import SearchRun


def take_up(run: SearchRun, cursor: Cursor) -> list[Work]:
    """Fill the cursor's tally from a stopped run, and return what is left to walk."""
    if not isinstance(run, SearchRun):
        raise TypeError("resume takes a SearchRun; load a saved one with SearchRun.from_dict(data, system)")
    data = run.cursor.data if isinstance(run.cursor, Cursor) else run.cursor
    if data is None:
        raise ValueError("cannot resume: this run has no cursor; save a run with to_dict() to go on from it")
    if lost := find_opaque([run.kept, run.nearest]):
        raise ValueError(f"cannot resume: the run holds a {lost.name}; load it with from_dict(types=[...])")
    tally, names = cursor.tally, cursor.problem.names
    try:
        tally.asked = run.asked
        work = cursor.restore(data)
        for (candidate, value), order in zip(run.kept, data["orders"], strict=True):
            candidate = candidate if run.into else tuple(candidate[name] for name in names)
            tally.kept.add(value, read_order(order), candidate)
        tally.nearest = (read_order(data["nearest"]), run.nearest) if run.nearest else None
    except (LookupError, TypeError) as error:
        raise ValueError(f"cannot resume: the run's cursor is damaged ({error_text(error)})") from error
    tally.accepted, tally.audited, tally.audit_gaps = run.accepted, run.audited, run.audit_gaps
    tally.rejected, tally.pruned = Counter(run.rejected), Counter(run.pruned)
    tally.undecided, tally.cause = run.undecided, run.cause
    tally.broken = {broken.promise: broken for broken in run.broken}
    return work
