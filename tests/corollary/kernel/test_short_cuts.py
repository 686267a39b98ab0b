"""A base makes refs and records only when they are read, and skips events that nobody logs.

The stateful tests read everything after each step. Here nothing is read until the end.
"""

import gc
import json
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta, timezone
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from corollary import BeliefBase, CorollaryError, Source
from corollary.files import collector_paused
from corollary.kernel import state, wording
from corollary.kernel.persist import snapshot_text
from corollary.kernel.tms.cells import Node
from tests.corollary.kernel.helpers import RULES, Clock, add, rows, seconds, sums
from tests.corollary.kernel.invariants import check_indexes


def total(view, pattern):
    return sum(view.match(pattern).values())


CALLS = {
    "say": lambda kb, key, others, n: kb.assert_(key, n, source=f"tool:t{n}", confidence=n / 2),
    "quote": lambda kb, key, others, n: kb.assert_(key, n, source=Source.tool("t", {"n": n})),
    "fade": lambda kb, key, others, n: kb.assert_(key, n, half_life=seconds(5), metadata={"n": n}),
    "lend": lambda kb, key, others, n: kb.assert_(key, n, ttl=seconds(n * 3)),
    "correct": lambda kb, key, others, n: kb.assert_(key, n, supersede=True),
    "derive": lambda kb, key, others, n: kb.derive(key, add, *others),
    "doubt": lambda kb, key, others, n: kb.derive(key, add, *others[1:], unless=others[:1]),
    "justify": lambda kb, key, others, n: kb.justify(key, n, antecedents=others, source="model:m"),
    "compute": lambda kb, key, others, n: kb.compute(key, total, "in:{name}"),
    "retract": lambda kb, key, others, n: kb.retract(key),
    "restore": lambda kb, key, others, n: kb.restore(key),
    "drop": lambda kb, key, others, n: kb.retract_source(f"tool:t{n}"),
    "erase": lambda kb, key, others, n: kb.erase(key),
    "weigh": lambda kb, key, others, n: kb.confidence(key),
    "repair": lambda kb, key, others, n: str(kb.propagate(include_kept=bool(n))),
    "read": lambda kb, key, others, n: rows(kb.changes()),
}
KEYS = st.sampled_from(["a", "b", "s", "p", "q", "x", "y", "in:1", "in:2"])
SCRIPTS = st.lists(
    st.tuples(
        st.sampled_from([*CALLS, "derive", "derive", "retract", "restore"]),
        st.tuples(KEYS, st.lists(KEYS, max_size=3), st.integers(0, 2)),
        st.sampled_from([False, False, False, True]),
    ),
    max_size=25,
)


def run(script):
    clock, seen = Clock(), []
    kb = sums(BeliefBase(clock=clock, rules=[*RULES, total]))
    for name, args, undone in script:
        clock.advance(1)
        with suppress(CorollaryError, TypeError, InterruptedError):
            if undone:
                with kb.batch():
                    CALLS[name](kb, *args)
                    raise InterruptedError
            seen.append(CALLS[name](kb, *args))
    return kb, seen


def plain_reasons(changed, support_of):
    for node in changed:
        if node.live:
            step = support_of(node).record
            node.reason = f"support restored via {f'rule:{step.rule}' if step.rule else step.source}"
        else:
            node.reason = wording.why_out(node)


@settings(max_examples=300)
@given(SCRIPTS)
def test_the_short_cuts_give_what_events_and_a_whole_settling_give(script):
    with mock.patch.object(state, "FLIPS_PER_NODE", 0):
        quick, seen = run(script)
    with (
        mock.patch.object(state.State, "_come_in", lambda *_: None),
        mock.patch.multiple(state, give_reasons=plain_reasons, FLIPS_PER_NODE=10**6),
    ):
        plain, expected = run(script)
    check_indexes(quick)
    assert seen == expected
    saved = b"".join(snapshot_text.to_json(quick.internal.state, True))
    assert json.loads(saved) == plain.to_dict() == quick.to_dict()
    copy = deepcopy(quick)
    changes = [rows(kb.changes(include_kept=True)) for kb in (quick, plain, copy)]
    assert changes[0] == changes[1] == changes[2]


ZONES = st.sampled_from([None, timezone.utc, timezone.utc, timezone(timedelta(hours=2))])


@given(st.lists(st.datetimes(timezones=ZONES)), st.datetimes(timezones=ZONES))
def test_times_are_written_as_isoformat_writes_them(moments, one):
    moments += [one, one.replace(microsecond=0), one.replace(hour=3), *moments]
    assert list(snapshot_text.iso_times(moments)) == [moment.isoformat() for moment in moments]


def test_a_snapshot_of_several_blocks_has_a_record_on_each_line(tmp_path):
    kb = BeliefBase()
    for number in range(600):
        kb.assert_(f"n{number}", number)
    kb.save(tmp_path / "base.json")
    text = (tmp_path / "base.json").read_text()
    assert json.loads(text) == kb.to_dict()
    assert sum(line.startswith("    {") for line in text.splitlines()) == 3 * 600


def test_a_kept_change_does_not_keep_its_base_in_memory():
    def nodes():
        gc.collect()
        return sum(type(found) is Node for found in gc.get_objects())

    before, kb = nodes(), sums()
    kb.derive("both", add, "p", "q")
    kb.changes()
    kb.retract("p")
    changes = kb.changes()
    del kb
    assert (nodes() <= before, changes[-1].reason) == (True, "lost support: p, q")


def test_a_change_log_that_nobody_reads_stays_short():
    kb = sums()
    for _ in range(200):
        kb.retract("a")
        kb.restore("a")
    assert len(kb.internal.state.changes.flips) < 30
    kb.retract("p")
    assert [(change.kind, change.key) for change in kb.changes()] == [("OUT", "p"), ("OUT", "q")]


def test_a_justification_is_the_same_object_each_time_it_is_read():
    kb = sums()
    assert kb.support("s") is kb.justifications("s")[0] is kb.proof("q").step("s").justification


def test_a_conclusion_takes_six_objects_that_the_collector_tracks():
    kb = sums()
    gc.collect()
    before = len(gc.get_objects())
    for number in range(1000):
        kb.derive(f"n{number}", add, "a", f"n{number - 1}" if number else "b")
    gc.collect()
    assert len(gc.get_objects()) - before < 6100


def test_the_collector_is_on_after_two_pauses_that_overlap():
    first, is_enabled = collector_paused(), gc.isenabled

    def as_the_first_ends():  # as another thread may, just after this one has asked
        answer = is_enabled()
        first.__exit__()
        return answer

    first.__enter__()
    try:
        with mock.patch.object(gc, "isenabled", as_the_first_ends), collector_paused():
            pass
        assert gc.isenabled()
    finally:
        gc.enable()


def test_the_collector_runs_while_changes_waits_for_the_lock():
    kb, seen = sums(), []
    lock = mock.MagicMock()
    lock.__enter__.side_effect = lambda: seen.append(gc.isenabled())
    kb.internal.guard(lock)
    kb.changes()
    assert seen[0] is True  # any later entry is into a lock that is held already
