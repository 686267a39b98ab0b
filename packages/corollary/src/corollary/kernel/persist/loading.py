"""From a log to a base in memory: what is live at once, and the rest when a call asks for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import inf

from tracecore import EMPTY, Entry, Head, Log, LogDamaged, LogError

from ...files import Convert, collector_paused
from ...ledger import TrustLedger
from .. import events
from ..ops import erasure
from ..state import State
from ..tms.cells import Link
from ..tms.graph import Graph
from ..tms.past import Past
from ..tms.watches import Family
from ..wording import history_event
from . import event_codec as wire
from .calls import CHECKPOINT, VERSION, Call, understanding, versioned, with_calls
from .outline import Outline
from .rebuild import Contents, rebuild
from .start import outline_at_start, read_start


def newest_checkpoint(log: Log, origin: int) -> tuple[Entry, Outline] | None:
    """The last checkpoint, if it is of this version and was written since the log began at `origin`."""
    entry = log.last(CHECKPOINT)
    if entry and not str(entry.body).startswith(
        '{"version":1,'
    ):  # such a one may be too huge to parse for nothing
        with understanding(log, entry):
            data = versioned(entry)
            if data["version"] == VERSION and data["origin"] == origin:
                return entry, Outline.from_checkpoint(data)
    return None


def whole_outline(log: Log, origin: int, stop: int | None = None) -> tuple[Outline, Head]:
    """The outline of all the entries before position `stop`, with nothing pruned, and the head it reached."""
    outline = outline_at_start(log, read_start(log, origin))
    return outline, extend(log, outline, Head(origin, ""), stop)


def extend(log: Log, outline: Outline, head: Head, stop: int | None = None) -> Head:
    """Add to an outline the calls that follow `head`. Gives the head that it reached."""
    for entry, call in calls_after(log, head, stop):
        if call:
            with understanding(log, entry):
                outline.take(call)
        head = entry.head
    return head


def calls_after(log: Log, head: Head, stop: int | None = None) -> Iterator[tuple[Entry, Call | None]]:
    """What `with_calls` gives for the entries after `head`, which they must continue."""
    entries = log.entries(head.count, stop)
    first = list(islice(entries, 1))
    if first and head.hash and first[0].prev != head.hash:
        raise replaced(log)
    return with_calls(log, chain(first, entries))


def replaced(log: Log) -> LogDamaged:
    """The error for a log that is no longer the one that was opened."""
    return LogDamaged(f"{log.location} was cut or replaced while this base had it open; open it again")


def fill(state: State, outline: Outline, read: Convert) -> list[Link]:
    """Put the contents of an outline into an empty state, and label them. Gives the justifications."""
    revisions, arrivals = [], []
    for row in outline.rows.values():
        record, belief = wire.records(row.public, row.private, row.new, read)
        if belief:
            revisions.append((belief, outline.retracted.get(row.ref)))
        if row.counts:
            arrivals.append((record, row.action))
    if strangers := outline.retracted.keys() - outline.made.keys():
        raise KeyError(min(strangers))
    contents = Contents(
        revisions=revisions,
        arrivals=arrivals,
        is_off=lambda record: outline.rows[record.id].off,
        issued=outline.issued,
        families=[Family.of(*row) for row in outline.families.values()],
        order_of_keys=outline.latest,
        past=outline.past.copy(),
    )
    links = rebuild(state, contents)
    state.documents.update({name: text for name, (_, text) in outline.documents.items()})
    state.ledger.book.fill({name: [row[:3] for row in rows] for name, rows in outline.outcomes.items()})
    return links


def apply_call(state: State, call: Call, read: Convert, shortened: bool) -> None:
    """Apply one call's events: all of them or none. A `shortened` log may name what it has forgotten."""
    listener, state.listener = state.listener, None
    read_only, state.read_only = state.read_only, ""
    mark, reveal = (len(state.trail), len(state.history)), call.revealer()
    try:
        for shape in call.shapes:
            event = wire.unpack(shape, reveal, read)
            if shortened or state.graph.load_past:
                _fit(state.graph, event)
            state.apply(event)
            if isinstance(event, events.Believe) and event.belief:
                state.graph.node(event.belief.ref).note_stand_ins()
            elif isinstance(event, events.Erase):  # always a call of its own
                erasure.scrub(state, event)
    except Exception:
        state.undo(*mark)
        raise
    finally:
        state.listener, state.read_only = listener, read_only
        state.trail.clear()


def _fit(graph: Graph, event: events.Mutation) -> None:
    """Read the past if an event needs it, and take out of the event what is not to be had."""
    match event:
        case events.Restore(_, ref) if graph.past.wakes(ref, bool(graph.get(ref))):
            graph.recall()
        case events.Withdraw(_, items):
            if any(not graph.get(ref) or (id and ref in graph.past.thinned) for ref, id, _ in items):
                graph.recall()
            event.items = [i for i in items if (graph.link(i[0], i[1]) if i[1] else graph.get(i[0]))]
        case events.Erase(_, refs):
            graph.recall()
            event.refs = [ref for ref in refs if graph.get(ref)]
        case events.Expire(due):  # old evidence expires all the time, which is no reason to read it
            event.items = [(ref, id) for ref, id in due if graph.link_here(ref, id)]
            if graph.load_past:
                graph.past_expired.update(id for _, id in due)


def replay_into(
    state: State, log: Log, origin: int, read: Convert, stop: int | None = None, until: float = inf
) -> Head:
    """Make each call again in an empty state, up to position `stop` or the first call after `until`."""
    head = EMPTY
    if start := read_start(log, origin):
        if until < start.data["time"]:
            raise LogError(
                f"what {log.location} held at that time was archived or compacted away; "
                "ask its archive, if it has one, or about a later time"
            )
        with understanding(log, start.entry):
            state.history += fill(state, outline_at_start(log, start), read)
    for entry, call in with_calls(log, log.entries(origin, stop)):
        if call:
            if entry.time > until:
                break
            with understanding(log, entry):
                apply_call(state, call, read, bool(origin))
        head = entry.head
    return head


def past_reader(
    state: State, log: Log, origin: int, head: Head, read: Convert, on_failure: Callable[[], None]
) -> Callable[[], None]:
    """The function that completes a state which was filled just now with what was live at `head`.

    It may be called in the middle of a change, so it only adds to what is there.
    """
    loaded = {link.record.id: link for link in state.graph.links()}

    def read_past() -> None:
        if (first := log.first()) and first.seq != origin:
            raise LogError(f"{log.location} was compacted or archived since this base read it; call sync()")
        whole = State(state.trust, TrustLedger(), state.clock)
        with collector_paused():
            if replay_into(whole, log, origin, read, head.count) != head:
                raise replaced(log)
            try:
                _graft(state, whole, loaded)
            except BaseException:
                on_failure()
                raise

    return read_past


def _graft(state: State, whole: State, loaded: dict[str, Link]) -> None:
    """Add what `whole` has and `state` lacks. No label changes, since none of it can be `IN`."""
    graph, old = state.graph, whole.graph
    shift = old.tick()  # puts it all before whatever was made since the state was filled
    for theirs in old.nodes():
        node = graph.get(theirs.ref)
        if node is None:
            node = graph.add_node(theirs.belief)
            node.retracted, node.lacks = theirs.retracted, theirs.lacks
        node.seq = theirs.seq - shift
    for their_link in old.links():
        link, record = loaded.get(their_link.record.id), their_link.record
        is_new = link is None
        if link is None:
            ants = tuple(map(graph.node, record.antecedents))
            link = graph.add_link(record, graph.node(record.conclusion), ants, their_link.action)
        link.seq = their_link.seq - shift
        if is_new and not (their_link.off or record.id in graph.past_expired):
            state.switch_on(link)
    graph.put_in_order()
    state.earlier = list(map(history_event, whole.history))
    state.earlier_reasons = {node.ref: node.reason for node in old.nodes() if node.reason}
    graph.past, graph.past_expired, graph.load_past, graph.recalled = Past(), set(), None, True
