"""Ctrl-C at every line of a change: afterwards memory and log agree, and the base goes on working."""

import random
import signal
import threading
from contextlib import ExitStack, suppress
from functools import partial

import pytest

from corollary import BeliefBase, verify_store
from corollary.files import collector_paused
from corollary.kernel.persist import journal
from tests.corollary.kernel.helpers import RULES, Clock, add, sums
from tests.interrupts import interrupted, lines_of
from tracecore import LogError


def write(kb, n=9):
    kb.assert_("a", n, supersede=True)


def batch(kb, n=9):
    with kb.batch():
        kb.assert_(f"x{n}", 1)
        kb.derive(f"twice{n}", add, f"x{n}", f"x{n}")


def cascade(kb, n=9):
    with kb.batch():
        kb.assert_("b", n, supersede=True)
        kb.propagate()


def erase(kb, n=9):
    kb.erase("s")


def contents(kb):
    return kb.beliefs(), kb.keys(None), [kb.latest(key) for key in kb.keys(None)]


def check(kb, location):
    """Reads agree with the log, and a write from another thread is neither blocked nor lost."""
    with BeliefBase.open(location, rules=RULES, read_only=True) as stored:
        assert contents(kb) == contents(stored)
        mark = str(stored.log.head())
        writer = threading.Thread(target=kb.add_document, args=("mark", mark), daemon=True)
        writer.start()
        writer.join(10)
        stored.sync()
        assert stored.documents == {"mark": mark}


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("change", [write, batch, cascade])
def test_an_interrupt_at_each_line(tmp_path, change):
    def opened(name):
        kb = BeliefBase.open(tmp_path / name, clock=Clock())
        with kb.batch():
            return sums(kb)

    first, whole = opened("before"), opened("after")
    # Storing is the same for all three, so only the first is interrupted there too.
    lines = lines_of(partial(change, whole), skip=() if change is write else ("tracecore",))
    assert len(lines) > 100
    for number in lines:
        kb = opened(str(number))
        held = interrupted(partial(change, kb), number)  # as a notebook keeps the last traceback
        assert contents(kb) == contents(whole) or (held and contents(kb) == contents(first)), number
        check(kb, tmp_path / str(number))


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_interrupts_on_each_backend_with_checkpoints_and_erasures(location, monkeypatch):
    monkeypatch.setattr(journal, "MIN_EVENTS", 1)
    monkeypatch.setattr(journal, "BYTES_PER_EVENT", 10**6)
    dice = random.Random(0)
    with sums(BeliefBase.open(location)) as kb:
        for change in (write, batch, cascade, erase):
            lines = lines_of(partial(change, kb))
            for number in dice.sample(lines, 5):
                interrupted(partial(change, kb, number), number)
                check(kb, location)
    assert verify_store(location)["problems"] == []


def test_real_signals(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    before, dice = signal.signal(signal.SIGALRM, interrupt), random.Random(1)
    try:
        for trial in range(30):
            kb = BeliefBase.open(path := tmp_path / f"{trial}.jsonl")
            with collector_paused(), suppress(KeyboardInterrupt), kb.batch():  # a finaliser would swallow it
                signal.setitimer(signal.ITIMER_REAL, dice.uniform(0.001, 0.004))
                for number in range(10**4):
                    kb.assert_(f"k{number}", number)
            kb.assert_("after", 1)
            assert BeliefBase.open(path).keys() == kb.keys() == ["after"]
    finally:
        signal.signal(signal.SIGALRM, before)


def test_a_batch_that_goes_on_after_an_interrupted_call_is_refused(tmp_path):
    def impatient(value):
        raise KeyboardInterrupt

    kb = sums(BeliefBase.open(tmp_path / "kb.jsonl"))
    kb.assert_("c", 1)
    with pytest.raises(LogError, match="make it again"), kb.batch():
        kb.assert_("d", 1)
        with suppress(KeyboardInterrupt):
            kb.derive("e", impatient, "d")
    assert [change.ref for change in kb.changes()] == ["c@1"]
    check(kb, tmp_path / "kb.jsonl")


def test_a_batch_in_an_exit_stack_or_as_a_decorator(tmp_path):
    kb = BeliefBase.open(tmp_path / "kb.jsonl")
    with ExitStack() as stack:
        stack.enter_context(kb.batch()).assert_("a", 1)
        assert kb.log.head().count == 0
    kb.batch()(write)(kb)
    abandoned = kb.batch()
    abandoned.__enter__().assert_("abandoned", 1)
    del abandoned
    assert (kb.keys(), kb.value("a")) == (["a"], 9)
    check(kb, tmp_path / "kb.jsonl")
