"""How `what_if` gives a second base, the trial, without copying the first.

Copying a large base to try one change would cost far more than the change. So the trial works on the base's
own state, inside a transaction that is always undone when the block ends. Other threads wait for the lock
meanwhile, and never see the trial's changes.

The thread that runs the block may still use the base itself, for instance to compare a value with the
trial's. To notice that, the base's lock is swapped for a `Tripwire`. At the first such use the two part: the
trial gets a real copy of the state as it stands, and the transaction is undone early, which gives the base
its own contents back.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from ..errors import CorollaryError
from .internal import Internal
from .persist.rebuild import image_of, state_from
from .state import State
from .transaction import Tripwire


@contextmanager
def running(trial: Internal, base: Internal) -> Iterator[None]:
    """Make `trial` a trial of `base` for the length of a block. The caller holds the base's lock."""
    lock = base.lock

    def move_in(state: State) -> None:
        trial.bind(state, lock)
        trial.change.hold()

    def part() -> None:
        """The base is being used: move the trial to a copy, and undo its changes to the shared state."""
        if base.lock is not wire:
            return  # the caller is another thread, which waited until the block had ended
        with trial.lock:  # if the trial has a trial of its own, taking its lock parts those two first
            if trial.change.depth > 1:
                raise CorollaryError(
                    "a base cannot first be used in the middle of a call or batch of its trial; "
                    "use the trial there, or read the base beforehand"
                )
            move_in(_copy(trial.state))
        sharing.close()

    wire = Tripwire(lock, part)
    with ExitStack() as sharing:
        sharing.enter_context(base.change.undone())
        move_in(base.state)
        base.guard(wire)
        sharing.callback(base.guard, lock)
        try:
            yield
        finally:
            trial.guard(Tripwire(lock, _over))


def _over() -> NoReturn:
    raise CorollaryError("this trial is over; take what you need from it inside the what_if block")


def _copy(state: State) -> State:
    """A state with the same contents. It shares the records, and takes over the policy and the ledger."""
    return state_from(image_of(state))
