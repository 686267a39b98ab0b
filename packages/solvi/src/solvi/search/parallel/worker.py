"""A worker's side of a parallel search: walk one share, and hand back what was found and what is left."""

from __future__ import annotations

import signal
from time import monotonic
from typing import NamedTuple

from ..evaluate.sieve import Judging
from ..kept import Entry
from ..keys import Keys
from ..limits import Limits, Stop
from ..spaces import Dive, Segment, Work
from ..tally import Tally
from ..walk.frontier import Frontier
from ..walk.walk import Walk, new_frontier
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
    one_level: bool  # open each piece by one level, and leave the rest to the leader


class Done(NamedTuple):
    """What came of a share."""

    tally: Tally
    left: list[Work]
    opened: list[Dive]  # under `one_level`, the nodes to expand next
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
    opened: list[Dive] = []
    frontier = Frontier(share.work) if share.one_level else new_frontier(judging.problem, tally, share.work)
    try:
        Walk(judging, tally, limits, frontier, split=True, opened=opened if share.one_level else None).run()
    except Exception as error:
        return Raised(error)
    tally.keys = Keys()  # the leader has its own
    left = [p._replace(items=list(p.items)) if isinstance(p, Segment) else p for p in frontier]
    return Done(tally, left, opened, limits.stop, monotonic() - started)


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
