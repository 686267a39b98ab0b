"""Results that were once wrong, or claimed more than was shown."""

import itertools
import json
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from solvi import Answer, Catalog, Decision, Question, Quote, System
from solvi.search import SearchRun, SearchWarning, Stop, Tree, search
from tests.solvi.search.test_search import anything, ask, binary
from tests.solvi.worlds import function, gate

pytestmark = pytest.mark.filterwarnings("error::solvi.search.SearchWarning")

STRATEGIES = ["depth", "best", "beam"]


@pytest.mark.parametrize("options", [{}, {"hold": False}, {"accept": "yes"}, {"accept": lambda res: True}])
def test_a_hard_check_without_then_applies_to_a_search_and_not_to_ask(options):
    system = gate(anything)
    system.catalog.fn(function("twice", ["x"], lambda x: 2 * x))
    system.catalog.check(hard=True)(function("cap", ["twice", "x"], lambda twice, x: twice <= 10))
    run = ask(system, range(10), objective=int, **options)
    assert (run.best, run.rejected, run.response.values["cap"]) == (5, {"cap": 4}, True)
    replayed = run.replay(system, options.get("accept", "checks"), int)
    assert (replayed["ok"], replayed["trace"]["catalog"]) == (True, "same")
    assert system.ask({"x": 9})["q"].answer == "yes"


def test_such_a_check_prunes_and_explains():
    system = gate(anything)
    system.catalog.check(hard=True)(function("short", ["x"], lambda x: len(x) < 2))
    run = ask(system, binary(3), prune="short", explain=True)
    assert (run.response, run.pruned) == (None, {"short": 4})
    assert run.why_conflict == "no candidate passes short, given that short stays false below a node"
    assert ask(system, binary(3), explain=True).why_conflict == "no candidate passes short"


def test_a_check_that_another_question_requires_stays_with_that_one():
    cat = gate(anything).catalog
    cat.check(hard=True)(function("cap", ["x"], lambda x: x <= 5))
    questions = [Question("q", "?", Answer.yes_no()), Question("other", "?", Answer.yes_no(), ["cap"])]
    assert ask(System(cat, questions), range(10), objective=int).best == 9


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("shared", [False, True])
def test_a_winner_that_beats_a_bound_above_it_is_not_exact(strategy, shared):
    with ThreadPoolExecutor(2) as pool:
        options = {"objective": sum, "strategy": strategy, "executor": pool if shared else None}
        for bound in (sum, lambda node: 0 if node in [(), (1,)] else 9 * (len(node) < 4)):
            run = ask(gate(anything), binary(4, bound=bound), **options)
            assert run.value == 4 or not run.exact
            assert run.exact or (run.broken[0].promise, run.best_possible) == ("bound", None)


def test_the_bounds_above_are_remembered_over_a_resume():
    system, tree, run = gate(anything), binary(4, bound=lambda n: [1, 2, 9, 9, 0][len(n)]), None
    while run is None or run.exhausted:
        saved = run and SearchRun.from_dict(json.loads(json.dumps(run.to_dict())))
        run = ask(system, tree, objective=sum, strategy="best", prune="anything", budget=2, resume=saved)
    assert (run.exact, run.broken[0].node) == (False, ())


def test_looking_at_the_bounds_above_accuses_no_sound_search():
    def in_place(node):
        for bit in (0, 1) if len(node) < 3 else ():
            node.append(bit)
            yield node
            node.pop()

    system = gate(anything)
    shared = Tree([], in_place, lambda n: len(n) == 3, bound=lambda n: 0 if len(n) == 3 else 3)
    assert ask(system, shared, objective=sum).exact
    assert ask(system, binary(3, bound=lambda node: node[0] + 2), objective=sum).exact  # none for the root
    rounded = binary(2, bound=lambda node: (0.6, 0))
    assert ask(system, rounded, objective=lambda node: (0.1 + 0.2 + 0.3, 0)).exact
    harmless = binary(2, bound=lambda node: 9 if node else 0)
    assert ask(system, harmless, objective=sum).exact


def test_a_resume_judges_what_it_kept_again(tmp_path):
    file = tmp_path / "prices.json"
    system = gate(function("sold", ["x"], lambda x: json.loads(file.read_text())[x] is not None))

    def cheapest(prices, **options):
        file.write_text(json.dumps(prices))
        return ask(system, range(4), objective=lambda x: json.loads(file.read_text())[x], **options)

    stopped = cheapest([9, 1, 5, 1], budget=2)
    with pytest.raises(ValueError, match="0 scored 9, and now scores 0"):
        cheapest([0, 1, 5, 1], resume=stopped)
    with pytest.raises(ValueError, match=r"0 was accepted, and is now rejected \(sold\)"):
        cheapest([None, 1, 5, 1], resume=stopped)
    run = cheapest([9, 1, 5, 1], resume=stopped)
    assert run.why_exact.endswith(
        "given that the 2 asks made before it was resumed would come out the same now"
    )
    assert SearchRun.from_dict(run.to_dict()).why_exact == run.why_exact


@pytest.mark.parametrize("hold", [True, False])
def test_a_prune_check_that_raises_on_partial_nodes_is_reported(hold):
    system = gate(function("light", ["x"], lambda x: x[3] == 0))
    with pytest.warns(SearchWarning, match="on 15 partial nodes.*first: light: IndexError"):
        run = ask(system, binary(4), prune="light", objective=sum, hold=hold)
    assert (run.best, run.exact, run.undecided) == ((1, 1, 1, 0), True, 0)


def test_a_question_without_a_rule_draws_a_warning():
    system = gate(anything)
    del system.catalog.rules["q"]
    with pytest.warns(SearchWarning, match="'q' has no rule"):
        assert ask(system, [1]).response is None


def safe_rows(board):
    rows = [r for r in range(8) if all(abs(r - q) not in (0, len(board) - c) for c, q in enumerate(board))]
    return [(*board, row) for row in rows]


@pytest.mark.parametrize("options", [{}, {"objective": sum, "maximize": False}])
@pytest.mark.parametrize("strategy", ["depth", "beam"])
def test_a_winner_that_may_be_a_dead_end_draws_a_warning(options, strategy):
    with pytest.warns(SearchWarning, match="may be a dead end.*complete="):
        assert len(ask(gate(anything), Tree((), safe_rows), strategy=strategy, **options).best) < 8
    assert len(ask(gate(anything), Tree((), safe_rows, lambda board: len(board) == 8), **options).best) == 8
    assert ask(gate(function("full", ["x"], lambda x: len(x) == 8)), Tree((), safe_rows), **options).exact


def test_the_budget_can_be_lifted_and_a_run_says_how():
    system = gate(anything)
    run = ask(system, range(20_000), objective=int, budget=None)
    assert (run.exact, SearchRun.from_dict(run.to_dict()).budget) == (True, None)
    assert "pass budget=None" in ask(system, range(20_000), objective=int, time_limit=60).why_exact
    assert "budget=None" not in ask(system, range(20_000), objective=int, time_limit=60, budget=9).why_exact


@pytest.mark.parametrize("huge", [lambda: range(10**30), itertools.count])
def test_a_huge_domain_is_read_lazily(huge):
    system = gate(function("far", ["x", "y"], lambda x, y: x + y > 10_001, {"x": int}))
    assert search(system, {}, "q", {"y": [0, 1], "x": huge()}, budget=None).best == {"y": 0, "x": 10_002}
    assert search(system, {}, "q", {"x": huge(), "y": [0, 1]}, budget=None).best == {"x": 10_001, "y": 1}
    assert search(system, {}, "q", {"x": huge(), "y": []}).exact


def test_a_long_domain_is_covered_and_resumed():
    system = gate(function("last", ["x", "y"], lambda x, y: (x, y) == (10_001, 1)))
    stopped = search(system, {}, "q", {"y": [0, 1], "x": iter(range(10_002))})
    run = search(system, {}, "q", {"y": [0, 1], "x": range(10_002)}, budget=None, keep=1, resume=stopped)
    assert (run.best, run.asked) == ({"y": 1, "x": 10_001}, 20_004)


@pytest.mark.parametrize("annotations", [{}, {"return": bool}])
def test_numpy_booleans_are_booleans(annotations):
    system = gate(function("big", ["x"], lambda x: x > 2, annotations))
    run = search(system, {}, "q", {"x": np.arange(6)})
    assert (run.best, run.rejected, run.replay(system)["ok"]) == ({"x": 3}, {"big": 3}, True)


def slow(x):
    time.sleep(0.002)
    return True


def test_an_executor_that_is_shut_down_ends_the_run_as_lost():
    pool = ThreadPoolExecutor(1)
    threading.Timer(0.1, lambda: pool.shutdown(wait=False, cancel_futures=True)).start()
    run = ask(gate(slow), range(9000), objective=int, executor=pool, workers=3, time_limit=30)
    assert (run.stop, run.exact) == (Stop.LOST, False)


CLUSTER = """
import sys
from distributed import LocalCluster
cluster = LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


def test_a_dead_dask_scheduler_ends_the_run_as_lost(pytestconfig):
    from distributed import Client

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", CLUSTER], cwd=pytestconfig.rootpath, **pipes) as cluster,
        Client(cluster.stdout.readline().strip(), timeout=2) as client,
    ):
        options = {"objective": int, "time_limit": 30, "progress": lambda now: now.asked and cluster.kill()}
        run = ask(gate(lambda x: time.sleep(0.002) is None), range(9000), executor=client, **options)
    assert (run.stop, run.exact, run.best is not None) == (Stop.LOST, False, True)


def reading(outputs, least=None, **options):
    """The candidates that are accepted when `amount` returns `outputs[x]` for the text "1,500 or 7"."""
    cat = Catalog()
    cat.extract(**options)(function("amount", ["doc", "x"], lambda doc, x: outputs[x]))
    cat.rule("q")(lambda amount: True)
    system = System(cat, [Question("q", "?", Answer.yes_no(), min_confidence=least)])
    state = {"doc": "1,500 or 7"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SearchWarning)  # a refused output leaves its candidate undecided
        run = search(system, state, "q", range(len(outputs)), into="x", keep=9)
    taken = [x for x in range(len(outputs)) if system.ask({**state, "x": x})["q"].status == "ok"]
    assert [x for x, _ in run.kept] == taken
    return taken


def test_the_generated_code_demands_a_true_quote_of_an_exact_extract():
    outputs = [Quote(7, 9, 10), 7, Quote(500, 2, 5), Quote(8, 9, 10), Quote(1500, 0, 5)]
    assert reading(outputs, exact=True) == [0, 4]
    assert reading(outputs) == [0, 1, 2, 3, 4]


def test_the_generated_code_keeps_to_confidence_limits():
    outputs = [Quote(7, 9, 10, confidence=0.8), Quote(7, 9, 10, confidence=0.79), Decision(7, {7: 0.5}), 7]
    assert reading(outputs, least=0.8) == reading(outputs, min_confidence=0.8) == [0, 3]
