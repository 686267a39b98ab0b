import gc
import itertools
import os
import threading
import tracemalloc
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from multiprocessing import get_context

import pytest
from pydantic import BaseModel, field_validator

from solvi import Answer, Catalog, Decision, Fail, Question, System
from solvi.search import SearchRun, SearchWarning, Stop, Tree, limits, search
from tests.solvi.engine.test_ask import booking
from tests.solvi.worlds import function, gate

pytestmark = pytest.mark.filterwarnings("error::solvi.search.SearchWarning")


def anything(x):
    return True


def even(x):
    return x % 2 == 0 or Fail(f"{x} is odd")


def small(x):
    """It must be below one."""
    return x < 1


def ask(system, space, **options):
    return search(system, {}, "q", space, into="x", **options)


def binary(depth, **more):
    return Tree((), lambda node: [(*node, 0), (*node, 1)] if len(node) < depth else [], **more)


def test_the_record_of_a_plain_search():
    system = booking()
    run = search(system, {"length": 2}, "book", [9, 16, 15], into="start", objective="end")
    assert (run.kept, run.asked, run.accepted, run.rejected) == ([(15, 17)], 3, 2, {"in_hours": 1})
    assert run.why_exact == "exact: every candidate was asked or cut; the best of the space by fact end"
    assert str(run).startswith("search book: 3 asked, 2 accepted")
    assert (system.stats["asks"], run.space, run.best_possible) == (1, "candidates", 17)


def test_how_each_ending_reads():
    system = gate(even)
    assert ask(system, [1, 2], keep=2).why_exact.endswith("space's order (and the only one)")
    assert ask(system, itertools.count(), keep=2).why_exact.endswith("(and not the only one)")
    assert ask(system, [1, 3], budget=2).escalation == "nothing accepted in the whole space: even (2)"
    run = ask(system, [1, 3, 4], budget=2)
    assert (run.exhausted, run.escalation) == (True, "nothing accepted within the budget of 2 asks: even (2)")
    assert run.why_exact == (
        "not exact: the budget of 2 asks stopped the search; the best is the best of what was asked"
    )
    assert run.replay(system) == {"ok": True, "mismatches": [], "trace": None}


def test_held_facts_are_computed_once_and_no_part_runs_twice_for_a_candidate():
    calls = Counter()

    def table(n):
        calls["table"] += 1
        return [n]

    def first(x, table):
        calls["first"] += 1
        return x > 0

    def second(x):
        calls["second"] += 1
        return 1 / (x - 2) > 0

    system = gate(first, second, facts=[table])
    with pytest.warns(SearchWarning, match="1 candidate could not be decided, first: second: ZeroDivision"):
        run = search(
            system, {"n": 1}, "q", lambda facts: range(facts["table"][0] + 4), into="x", objective=abs
        )
    assert (calls, run.held) == ({"table": 2, "first": 6, "second": 5}, ["table"])
    assert (run.undecided, run.why_exact.endswith("division by zero")) == (1, True)


def test_a_winner_that_the_full_ask_refuses_is_not_returned():
    stock = itertools.count(1, -1)
    system = gate(
        function("fits", ["x", "left"], lambda x, left: x <= left),
        facts=[function("left", [], stock.__next__)],
    )
    run = ask(system, [1])
    assert (run.best, run.response, run.exact, run.kept) == (None, None, False, [(1, None)])
    assert run.why_exact.startswith("no result: ")
    assert "not accepted when asked in full" in run.escalation
    assert "hold=False" in run.escalation


def test_a_held_fact_keeps_its_confidence():
    cat = Catalog()
    cat.fn(function("guess", [], lambda: Decision(1, {1: 0.5})))
    cat.rule("q")(lambda x, guess: True)
    run = ask(System(cat, [Question("q", "?", Answer.yes_no(), min_confidence=0.8)]), [1])
    assert next(iter(run.rejected)).startswith("abstained: low confidence 0.50 < 0.8")


def test_awkward_candidates_and_values():
    def reused():
        one = [0]
        for one[0] in (1, 3, 2):
            yield one

    system = gate(anything)
    assert ask(system, reused(), objective=lambda x: x, keep=2).kept == [([3], [3]), ([2], [2])]
    assert ask(system, [None]).response is not None
    assert ask(system, [2, 1], objective=lambda x: date(2026, x, 1), maximize=False).best == 1
    run = ask(system, [None, float("nan"), 1.0], objective=lambda x: (x, 1))
    assert (run.best, run.rejected) == (1.0, {"no objective value": 2})
    assert ask(system, binary(2, bound=lambda node: float("nan")), objective=sum).best == (1, 1)


def test_depth_is_unlimited_and_an_endless_walk_is_stopped(monkeypatch):
    system, chain = gate(anything), Tree(0, lambda n: [n + 1] if n < 50_000 else [], lambda n: True)
    assert ask(system, chain, objective=abs, budget=10**6).best == 50_000
    monkeypatch.setattr("solvi.search.api.MIN_IDLE", limits.MIN_IDLE // 100)
    run = ask(system, Tree(0, lambda n: [n + 1]), budget=1)
    assert (run.stop, run.exact, run.exhausted, "endless" in run.why_exact) == (
        Stop.ENDLESS,
        False,
        False,
        True,
    )


def test_memory_does_not_grow_with_the_candidates():
    system = gate(function("known", ["x"], lambda x: x % 2 or {}[x]))

    def peak(count):
        gc.collect()  # empties Python's free lists, whose reuse tracemalloc would not see
        tracemalloc.start()
        with pytest.warns(SearchWarning):
            ask(system, iter(range(count)), objective=abs, budget=count)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(9000)[0] < 1.3 * peak(3000)[0]


def test_an_input_model_judges_candidates_as_it_does_the_winner():
    class Request(BaseModel):
        start: int = 9
        length: int

        @field_validator("start")
        @classmethod
        def on_the_clock(cls, start):
            return start % 24

    system = booking(input_model=Request)
    with pytest.warns(SearchWarning, match="nothing gives start"):
        run = search(system, Request(length=2), "book", ["late", "39", 16], into="start", objective="end")
    assert (run.best, run.value, run.held, run.replay(system)["ok"]) == ("39", 17, [], True)


@pytest.mark.parametrize(
    ("options", "error", "named"),
    [
        ({"question": "qq"}, ValueError, "unknown question 'qq'"),
        ({"keep": 0}, ValueError, "keep"),
        ({"budget": 0}, ValueError, "budget"),
        ({"into": None}, ValueError, "into="),
        ({"space": {"x": [1]}}, ValueError, "into="),
        ({"state": {"x": 1}}, ValueError, "already in the state"),
        ({"into": "even"}, ValueError, "name of a part"),
        ({"prune": "even"}, ValueError, "Tree"),
        ({"space": binary(1), "prune": "evn"}, ValueError, "did you mean 'even'"),
        ({"space": binary(1, bound=len)}, ValueError, "objective="),
        ({"objective": "cost"}, ValueError, "'cost' is not a fact"),
        ({"accept": "yep"}, ValueError, "'yep'"),
        ({"strategy": "best"}, ValueError, "bound"),
        ({"space": 3}, TypeError, "space"),
        ({"space": "abc"}, TypeError, "space"),
        ({"objective": 3}, TypeError, "objective"),
        ({"state": {"y": object()}}, TypeError, "'y' cannot be recorded"),
        ({"space": lambda facts: facts["days"]}, KeyError, "'days' could not be computed"),
    ],
)
def test_misuse_is_named(options, error, named):
    with pytest.raises(error, match=named):
        search(gate(even), **{"state": {}, "question": "q", "space": [2], "into": "x", **options})


def test_likely_mistakes_draw_a_warning():
    system = gate(anything)
    system.catalog.check(function("unused", ["x"], bool))
    system.catalog.check(function("soft", ["anything"], bool))
    with pytest.warns(SearchWarning) as caught:
        search(system, {}, "q", [1], into="xs")
    assert "reads 'xs'" in str(caught[0].message)
    assert {warning.filename for warning in caught} == {__file__}
    with pytest.warns(SearchWarning, match="cuts nothing"):
        assert ask(system, binary(1), prune="unused").best == (0,)
    with pytest.warns(SearchWarning, match="is soft"):
        ask(system, binary(1), prune="soft")


def test_a_wrong_bound_is_caught_for_free_or_by_a_few_asks():
    system = gate(anything)
    free = ask(system, binary(3, bound=lambda node: 0 if not node else 9), objective=sum, audit=1)
    assert (free.broken[0][:2], free.audited, free.exact) == (("bound", ()), 0, False)
    run = ask(system, binary(8, bound=lambda node: sum(node) if node == (1,) else 7), objective=sum, audit=20)
    assert (run.exact, run.audited <= 20, run.best_possible) == (False, True, None)
    assert "a promise is broken: the bound of" in run.why_exact


def test_a_key_ends_cycles_also_under_audit_and_explain():
    ring = Tree(1, lambda n: [(n + 2) % 10, (n + 4) % 10], lambda n: True, key=lambda n: n)
    run = ask(gate(even, small), ring, audit=True, explain=True)
    assert (run.exact, run.asked, run.conflict, run.pruned) == (True, 11, ["even"], {"key": 6})
    assert run.nearest == (1, ["even", "small"], ["1 is odd", "It must be below one."])


def test_explaining_says_when_it_could_not_finish():
    def short(x):
        return len(x) < 2

    system = gate(short, function("heavy", ["x"], lambda x: sum(x) > 5))
    run = ask(system, binary(6), prune="short", explain=True, budget=9)
    assert (run.exact, run.conflict) == (True, None)
    assert "the budget of 9 asks ended that work first" in str(run)
    assert ask(system, binary(6), prune="short", explain=True, resume=run).conflict == ["short"]
    assert ask(gate(anything), [1], accept="no", explain=True).conflict == []


def test_time_and_cancel_end_with_the_best_so_far():
    system, seen = gate(anything), []
    run = ask(system, binary(30, bound=lambda n: sum(n) + 30 - len(n)), objective=sum, time_limit=0)
    assert (run.stop, run.exact, run.best_possible) == (Stop.TIME, False, 30)
    asks = itertools.count()
    run = ask(system, itertools.count(), objective=abs, cancel=lambda: next(asks) == 4, progress=seen.append)
    assert (run.stop, run.best, run.response["q"].answer) == (Stop.CANCELLED, 4, "yes")
    assert seen[-1][:4] == (5, 5, 4, 4)


def test_displays_keep_text_as_text(capsys):
    run = ask(gate(anything), ["<b>[red]\x1b[2J"], progress=True)
    assert "best '<b>[red]\\x1b[2J'" in capsys.readouterr().err
    assert "&lt;b&gt;[red]" in run._repr_html_()


def test_resume_refuses_another_search():
    system, stream = gate(even), iter(range(1, 99, 2))
    run = ask(system, [1, 3, 5, 6], budget=2)
    with pytest.raises(ValueError, match="system differs"):
        ask(gate(small), [1, 3, 5, 6], resume=run)
    with pytest.raises(ValueError, match="state differs"):
        search(system, {"n": 1}, "q", [1, 3, 5, 6], into="x", resume=run)
    with pytest.raises(ValueError, match="options differ"):
        ask(system, [1, 3, 5, 6], resume=run, keep=2)
    with pytest.raises(ValueError, match="space or a held fact differs"):
        ask(system, [1, 4, 5, 6], resume=run)
    with pytest.raises(ValueError, match="from its start"):
        ask(system, stream, resume=ask(system, stream, budget=2))
    assert ask(system, [1, 3, 5, 6], resume=run).best == 6


@dataclass(frozen=True)
class Slot:
    hour: int


def test_a_loaded_run_has_its_types_back():
    def late(x: Slot):
        return x.hour > 1

    system = gate(late)
    run = ask(system, map(Slot, range(9)), objective=lambda slot: slot.hour, budget=4)
    back = SearchRun.from_dict(run.to_dict(), system)
    assert (back.best, back.to_dict()) == (Slot(3), run.to_dict())
    assert [what for what, _ in back.replay(system)["mismatches"]] == ["objective"]


def closure_search(**options):
    """A search made only of lambdas and closures, with many ties."""
    limit = 4
    system = gate(function("light", ["x"], lambda x: sum(x) <= limit))
    tree = binary(9, bound=lambda node: sum(node) + 9 - len(node))
    return ask(system, tree, objective=lambda node: sum(node), prune="light", keep=3, **options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("other_threads", [1, 2])
def test_processes_keep_what_one_would(other_threads, monkeypatch):
    monkeypatch.setattr("solvi.search.parallel.pool.threading.active_count", lambda: other_threads)
    run = closure_search(workers=2)
    assert (run.kept, run.exact) == (closure_search().kept, True)


def test_a_dask_cluster_keeps_what_one_would():
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        for executor in (client, client.get_executor()):
            run = closure_search(executor=executor)
            assert (run.kept, run.exact) == (closure_search().kept, True)


def test_the_budget_holds_over_all_workers_and_their_errors_propagate():
    calls = []
    with ThreadPoolExecutor(4) as pool:
        run = ask(
            gate(function("odd", ["x"], lambda x: calls.append(x) or False)),
            itertools.count(),
            budget=500,
            executor=pool,
        )
        assert (len(calls), run.asked, run.exhausted) == (500, 500, True)
        assert ask(gate(even), [1, 3, 5], budget=3, executor=pool).exact
        with pytest.raises(ZeroDivisionError):
            ask(gate(anything), range(9), objective=lambda x: 1 / (x - 5), executor=pool)
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to other processes"):
        ask(gate(function("free", ["x"], lambda x: not lock.locked())), [1], workers=2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_lost_worker_s_share_is_redone_or_the_run_is_not_exact(tmp_path, monkeypatch):
    monkeypatch.setattr("solvi.search.parallel.pool.threading.active_count", lambda: 1)
    leader, mark = os.getpid(), tmp_path / "died"

    def fragile(x):
        if x == 40 and os.getpid() != leader and not mark.exists():
            mark.touch()
            os._exit(1)
        return x <= 40

    run = ask(gate(fragile), range(60), objective=abs, workers=2)
    assert (mark.exists(), run.best, run.asked, run.exact) == (True, 40, 60, True)
    mark.unlink()
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        run = ask(gate(fragile), range(60), objective=abs, executor=pool)
    assert (run.stop, run.exact, "loss of its workers" in run.why_exact) == (Stop.LOST, False, True)
    assert ask(gate(fragile), range(60), objective=abs, resume=run).best == 40
