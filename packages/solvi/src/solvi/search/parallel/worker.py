"""A worker's side of a parallel search: walk one share, and hand back what was found and what is left."""

from __future__ import annotations

import signal
from time import monotonic
from typing import NamedTuple

from ..kept import Entry
from ..limits import Limits, Stop
from ..spaces import Segment, Work
from ..tally import Tally
from ..walk.walk import Judging, Walk
from . import shipping

MAX_PROBLEMS = 4  # that a long-lived worker keeps ready


class Share(NamedTuple):
    """Some pieces of the space, with limits, and the worst candidate kept so far, which they must outrank."""

    work: list[Work]
    asks: int
    seconds: float
    idle: int
    max_idle: int | float
    worst: Entry | None


class Done(NamedTuple):
    """What came of a share."""

    tally: Tally
    left: list[Work]
    stop: Stop | None
    seconds: float


class Raised(NamedTuple):
    """An exception of the caller's code. Any that a future itself raises means the worker was lost."""

    error: Exception


def walk_share(judging: Judging, share: Share) -> Done | Raised:
    """Walk a share until it is done or has had its turn."""
    started = monotonic()
    tally = Tally(judging.problem.new_kept(), idle=share.idle)
    tally.kept.worst = share.worst
    limits = Limits(share.asks, share.max_idle, started + share.seconds)
    try:
        left = Walk(judging, tally, limits, split=True).run(share.work)
    except Exception as error:
        return Raised(error)
    left = [
        piece._replace(items=list(piece.items)) if isinstance(piece, Segment) else piece for piece in left
    ]
    return Done(tally, left, limits.stop, monotonic() - started)


ready: dict[str, Judging] = {}  # by search; the leader's own is here too, for workers in or from its process


def walk_pickled(search: str, problem: bytes | None, share: bytes) -> bytes:
    """`walk_share` in another process. The problem is sent only on request: None comes back to ask for it."""
    judging = ready.get(search)
    if judging is None and problem is not None:
        for old in list(ready)[: 1 - MAX_PROBLEMS]:
            forget(old)
        try:
            judging = ready[search] = Judging(shipping.loads(problem))
        except Exception as error:
            return shipping.dumps(Raised(RuntimeError(f"a worker cannot load the search: {error!r}")), search)
    return shipping.dumps(judging and walk_share(judging, shipping.loads(share)), search)


def forget(search: str) -> None:
    """Let go of all that was kept for a search."""
    ready.pop(search, None)
    shipping.forget(search)


def ignore_interrupts() -> None:
    """Ctrl-C reaches every process of a terminal; only the one that leads the search may act on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
