"""A time limit holds however many nodes are open: when a run is resumed, and when garbage is collected."""

import gc
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.search import SearchRun, Stop, Tree, search
from solvi.search.collector import full_collections
from tests.solvi.search.test_search import anything, ask, binary
from tests.solvi.search.test_search_properties import budgets, in_stages, outcome, sound_searches
from tests.solvi.search.test_search_trees import strategies, tours
from tests.solvi.worlds import gate

pytestmark = pytest.mark.filterwarnings("ignore::solvi.search.SearchWarning")

every_queue_is_long = patch("solvi.search.result.cursor.MANY_OPEN", 0)


@given(sound_searches(keys=True), budgets)
def test_going_on_from_memory_changes_nothing(case, budgets):
    system, tree, options, _ = case
    with every_queue_is_long:
        *_, run = in_stages(system, lambda: tree, budgets, saved=False, **options)
    assert outcome(run) == outcome(search(system, {}, "q", tree, **options))


@given(tours, strategies, st.sampled_from([False, True, 9]), st.integers(1, 9), st.integers(1, 9))
def test_a_run_can_be_resumed_twice_and_saved_afterwards(case, strategy, audit, first, second):
    tree = case.tree(dominance=case.length, bound=case.length)

    def go(**more):
        return search(case.system, {}, "q", tree, **case.options(strategy=strategy, audit=audit, **more))

    with every_queue_is_long:
        early = go(budget=first)
        later = go(budget=second, resume=early)
        saved = [
            SearchRun.from_dict(json.loads(json.dumps(r.to_dict())), case.system) for r in (early, later)
        ]
        ends = [outcome(go(resume=run)) for run in (early, later, early, *saved)]
    assert ends == [outcome(go())] * 5


@settings(max_examples=40)
@given(tours, strategies, budgets)
def test_workers_go_on_from_memory(case, strategy, budgets):
    tree, options = case.tree(dominance=case.length, bound=case.length), case.options(strategy=strategy)
    with every_queue_is_long, ThreadPoolExecutor(3) as threads:
        workers = itertools.cycle([{"executor": threads}, {}])
        *_, run = in_stages(case.system, lambda: tree, budgets, workers, saved=False, **options)
    assert (run.value, run.exact) == (case.shortest(), True)


class Wide:
    """A tree whose open nodes pile up. No fingerprint sees a change to `first`."""

    first, expanded = 0, 0

    def children(self, node):
        type(self).expanded += 1
        return [(*node, step) for step in range(self.first, 9)] if len(node) < 9 else []

    def search(self, **options):
        tree = Tree(
            (), self.children, lambda node: len(node) == 9, lambda node: -len(node), lambda node: node
        )
        system = gate(anything)
        return ask(system, tree, objective=lambda node: -99, prune="anything", strategy="best", **options)


def test_a_resume_finds_only_the_open_nodes_that_it_gets_to(monkeypatch):
    monkeypatch.setattr("solvi.search.result.cursor.fingerprint", lambda function: "")
    wide = Wide()
    run, before = wide.search(budget=9000), Wide.expanded
    assert wide.search(budget=18, resume=run).asked == 9018
    assert before > 900
    assert Wide.expanded - before < 20
    monkeypatch.setattr(Wide, "first", 1)
    with pytest.raises(ValueError, match="the space or a held fact differs"):
        wide.search(budget=18, resume=run)


@pytest.mark.parametrize("fails", [False, True])
def test_full_collections_wait_during_the_last_stretch_of_a_time_limit(monkeypatch, fails):
    usual, now, held = gc.get_threshold(), [0], {}
    for module in ("api", "limits"):
        monkeypatch.setattr(f"solvi.search.{module}.monotonic", lambda: now[0])

    def bound(node):
        held[now[0]] = gc.get_threshold() != usual
        now[0] += 1
        return 100 - len(node) if now[0] < 95 or not fails else 1 / 0

    options = {"objective": sum, "strategy": "best", "time_limit": 100}
    if fails:
        with pytest.raises(ZeroDivisionError):
            ask(gate(anything), binary(60, bound=bound), **options)
    else:
        assert ask(gate(anything), binary(60, bound=bound), **options).stop is Stop.TIME
    assert [moment for moment, is_held in held.items() if is_held] == list(range(75, 95 if fails else 100))
    assert gc.get_threshold() == usual


def test_full_collections_wait_for_the_last_of_two_searches():
    usual, first, second = gc.get_threshold(), full_collections(), full_collections()
    first.__enter__()()
    second.__enter__()()
    first.__exit__(None, None, None)
    assert gc.get_threshold()[:2] == usual[:2]
    assert gc.get_threshold()[2] > usual[2]
    second.__exit__(None, None, None)
    assert gc.get_threshold() == usual
