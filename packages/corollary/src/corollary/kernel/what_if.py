"""A trial: a second base that behaves as a copy, and is made into one only if it has to be.

It starts out working on the first base's own state, which is undone afterwards, so it costs only what
it changes. If the first base is used in the meantime, the trial moves to a copy and the undo comes early.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from ..errors import CorollaryError
from .internal import Internal
from .persist import snapshot
from .state import State
from .tms.graph import by_seq
from .transaction import Tripwire


@contextmanager
def running(trial: Internal, base: Internal) -> Iterator[None]:
    """Make `trial` a trial of `base` for the length of a block. The caller holds the base's lock."""
    lock = base.lock

    def move_in(state: State) -> None:
        trial.bind(state, lock)
        trial.change.hold()

    def part() -> None:
        if base.lock is not wire:
            return  # another thread, which has waited for the block to end
        with trial.lock:  # parts it from any trial of its own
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
    state.graph.recall()
    twin = State(state.trust, state.ledger, state.clock)
    graph, old = twin.graph, state.graph
    nodes = {node: graph.add_node(node.belief, ref) for ref, node in old.nodes.items()}
    for seq, node in enumerate(sorted(nodes, key=by_seq), 1):
        new = nodes[node]
        new.seq, new.retracted, new.reason, new.lacks = seq, node.retracted, node.reason, node.lacks
    links = old.links()
    for link in links:
        graph.add_link(link.record, nodes[link.node], link.action)
    graph.order_keys(old.keys)
    graph.issued = old.issued
    expired = {link.record.id for link in links if link.off}
    snapshot.label(twin, lambda record: record.id in expired, state.watches.families.values())
    twin.changes.before = {nodes[node]: was_live for node, was_live in state.changes.before.items()}
    twin.changes.direct = {nodes[node]: None for node in state.changes.direct}
    twin.documents, twin.history = dict(state.documents), list(state.history)
    twin.earlier, twin.earlier_reasons = list(state.earlier), dict(state.earlier_reasons)
    twin.strict = state.strict
    twin.rules.take_all(state.rules)
    twin.constraints.expected = state.constraints.expected
    for constraint in state.constraints.by_name.values():
        twin.constraints.add(constraint)
    return twin
