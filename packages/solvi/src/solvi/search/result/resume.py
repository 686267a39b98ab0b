"""Taking up a stopped run."""

from __future__ import annotations

from collections import Counter

from tracecore import find_opaque

from ...engine.records import same_value
from ...support.wording import show
from ..evaluate.sieve import Judging
from ..kept import Kept
from ..outcomes import AcceptedYetCut, Refusal
from ..walk.frontier import Frontier
from .cursor import Cursor, read_order
from .places import damaged
from .run import SearchRun


def take_up(run: SearchRun, cursor: Cursor, judging: Judging) -> Frontier:
    """Fill the cursor's tally from a stopped run, and return what is left to walk."""
    if not isinstance(run, SearchRun):
        raise TypeError("resume takes a SearchRun; load a saved one with SearchRun.from_dict(data, system)")
    if run.cursor is None:
        raise ValueError("cannot resume: this run has no cursor; save a run with to_dict() to go on from it")
    if lost := find_opaque([run.kept, run.nearest]):
        raise ValueError(f"cannot resume: the run holds a {lost.name}; load it with from_dict(types=[...])")
    tally, names = cursor.tally, cursor.problem.names
    try:
        tally.asked = run.asked
        data, left = cursor.restore(run.cursor)
        for (candidate, value), order in zip(run.kept, data["orders"], strict=True):
            candidate = candidate if run.into else tuple(candidate[name] for name in names)
            tally.kept.add(value, read_order(order), candidate)
        tally.nearest = (read_order(data["nearest"]), run.nearest) if run.nearest else None
    except (LookupError, TypeError) as error:
        raise damaged(error) from error
    _judge_again(tally.kept, judging)
    tally.accepted, tally.audited, tally.audit_gaps = run.accepted, run.audited, run.audit_gaps
    tally.rejected, tally.pruned = Counter(run.rejected), Counter(run.pruned)
    tally.undecided, tally.cause = run.undecided, run.cause
    tally.broken = {broken.promise: broken for broken in run.broken}
    return left


def _judge_again(kept: Kept, judging: Judging) -> None:
    """Raise if a kept candidate is judged differently now. No fingerprint covers a file that a part reads."""
    for entry in kept.ranked():
        outcome = judging.complete(entry.candidate)
        value = outcome.value if type(outcome) is AcceptedYetCut else outcome
        if type(outcome) is Refusal:
            change = f"was accepted, and is now rejected ({outcome.rejected})"
        elif value != entry.value and not same_value(value, entry.value):
            change = f"scored {show(entry.value)}, and now scores {show(value)}"
        else:
            continue
        raise ValueError(
            f"cannot resume: {show(judging.problem.shown(entry.candidate))} {change}, so the stopped run's "
            "results are out of date; search again without resume="
        )
