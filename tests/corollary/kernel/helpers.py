"""A clock that tests move by hand, and a few rules."""

from datetime import datetime, timedelta, timezone

from corollary import BeliefBase

START = datetime(2030, 3, 1, tzinfo=timezone.utc)


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


def seconds(n):
    return timedelta(seconds=n)


def add(*values):
    return sum(values)


def positive(value):
    return value > 0


def dbl(value):
    return 2 * value


RULES = [add, positive, dbl]


def sums(kb=None):
    """s = a + b, p = s > 0, q = 2 * p, with the change log read."""
    kb = BeliefBase(clock=Clock()) if kb is None else kb
    kb.assert_("a", 1, source="tool:t")
    kb.assert_("b", 2)
    kb.derive("s", add, "a", "b")
    kb.derive("p", positive, "s")
    kb.derive("q", dbl, "p")
    kb.changes()
    return kb


def refs(beliefs):
    return [belief.ref for belief in beliefs]


def rows(changes):
    return [(str(change.kind), change.ref, change.reason) for change in changes]


def reasons(propagation):
    return {pending.key: pending.reason for pending in propagation.pending}
