"""A time limit holds however many nodes are open: when a run is resumed, and when garbage is collected."""

import gc
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.search import SearchRun, Stop, Tree, search
from solvi.search.collector import full_collections
from tests.solvi.search.test_search import anything, ask, binary
from tests.solvi.search.test_search_properties import budgets, in_stages, outcome, sound_searches
from tests.solvi.search.test_search_trees import strategies, tours
from tests.solvi.worlds import gate, roll

pytestmark = pytest.mark.filterwarnings("ignore::solvi.search.SearchWarning")

every_queue_is_long = patch("solvi.search.result.cursor.MANY_OPEN", 0)
no_fingerprints = patch("solvi.search.result.cursor.fingerprint", lambda function: "")


def reloaded(run):
    return SearchRun.from_dict(json.loads(json.dumps(run.to_dict())))


@given(sound_searches(keys=True), budgets, st.booleans())
def test_finding_the_open_nodes_at_their_turn_changes_nothing(case, budgets, saved):
    system, tree, options, _ = case
    with every_queue_is_long:
        *_, run = in_stages(system, lambda: tree, budgets, saved=saved, **options)
    assert outcome(run) == outcome(search(system, {}, "q", tree, **options))


@given(
    tours,
    st.sampled_from(["best", "best", "depth", "beam"]),
    st.sampled_from([False, True, 9]),
    st.lists(st.tuples(st.integers(1, 6), st.booleans()), min_size=1, max_size=4),
)
def test_any_stage_can_be_resumed_again_from_memory_or_from_data(case, strategy, audit, stages):
    tree = case.tree(dominance=case.length, bound=case.length)

    def go(**more):
        return search(case.system, {}, "q", tree, **case.options(strategy=strategy, audit=audit, **more))

    whole, runs = go(), [None]
    with every_queue_is_long:
        for budget, saved in stages:
            run = go(budget=budget, resume=runs[-1])
            assert None in (run.best_possible, whole.value) or run.best_possible <= whole.value
            runs.append(reloaded(run) if saved else run)
        assert [outcome(go(resume=run)) for run in runs] == [outcome(whole)] * len(runs)


@given(tours, st.lists(st.tuples(st.integers(1, 6), st.booleans()), min_size=1, max_size=4))
def test_a_bound_may_be_another_after_each_resume(case, stages):
    run, calls = None, itertools.count()

    def bound(path):
        return [None, 0, case.length(path), case.length(path[:-1])][roll(case.seed, next(calls)) % 4]

    with every_queue_is_long, no_fingerprints:
        for budget, saved in [*stages, (None, False)]:
            options = case.options(strategy="best", budget=budget, resume=run)
            run = search(case.system, {}, "q", case.tree(dominance=case.length, bound=bound), **options)
            assert None in (run.best_possible, case.shortest()) or run.best_possible <= case.shortest()
            run = reloaded(run) if saved else run
    assert (run.value, run.exact) == (case.shortest(), True)


@settings(max_examples=40)
@given(tours, strategies, budgets, st.booleans())
def test_workers_find_the_open_nodes_at_their_turn(case, strategy, budgets, saved):
    tree, options = case.tree(dominance=case.length, bound=case.length), case.options(strategy=strategy)
    with every_queue_is_long, ThreadPoolExecutor(3) as threads:
        workers = itertools.cycle([{"executor": threads}, {}])
        *_, run = in_stages(case.system, lambda: tree, budgets, workers, saved=saved, **options)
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


@no_fingerprints
@pytest.mark.parametrize("stored", [reloaded, lambda run: run], ids=["data", "memory"])
def test_a_resume_finds_only_the_open_nodes_that_it_gets_to(monkeypatch, stored):
    wide = Wide()
    run, before = stored(wide.search(budget=9000)), Wide.expanded
    assert wide.search(budget=18, resume=run).asked == 9018
    assert before > 900
    assert Wide.expanded - before < 20
    monkeypatch.setattr(Wide, "first", 1)
    with pytest.raises(ValueError, match="the space or a held fact differs"):
        wide.search(budget=18, resume=run)


@pytest.mark.parametrize("stored", [reloaded, lambda run: run], ids=["data", "memory"])
def test_a_resume_leaves_the_root_as_it_was_where_children_change_one_list(stored):
    def children(node):
        for step in range(3) if len(node) < 4 else ():
            node.append(step)
            try:
                yield node
            finally:
                node.pop()

    def go(**more):
        return ask(system, tree, objective=sum, prune="anything", strategy="best", **more)

    system, tree = (
        gate(anything),
        Tree([], children, lambda node: len(node) == 4, lambda node: 99 - len(node)),
    )
    with every_queue_is_long:
        later = go(budget=9, resume=stored(go(budget=13)))
        assert tree.root == []
        assert [(run.best, run.asked) for run in (go(), go(resume=stored(later)))] == [
            ([2, 2, 2, 2], 121)
        ] * 2


def subsets(**options):
    tree = binary(10, bound=lambda node: 99 - len(node))
    return ask(gate(anything), tree, objective=roll_of, strategy="best", **options)


def roll_of(node):
    return roll(node) % 80


def test_the_frozen_run_with_a_queue_resumes():
    data = json.loads((Path(__file__).parents[1] / "samples" / "search-run-v2.json").read_text())
    assert (data["version"], len(data["cursor"]["queue"])) == (2, 6)
    rest = subsets(resume=SearchRun.from_dict(data))
    assert outcome(rest) == outcome(subsets())


@pytest.mark.parametrize(
    "damage",
    [
        lambda cursor: cursor.pop("queue"),
        lambda cursor: cursor["queue"].pop(),
        lambda cursor: cursor["queue"].reverse(),
        lambda cursor: cursor["queue"].__setitem__(-1, cursor["queue"][0]),
        lambda cursor: cursor["queue"].__setitem__(-1, None),
        lambda cursor: cursor["queue"][-1].pop(0),
        lambda cursor: cursor["queue"][-1][0].__setitem__(-1, 1),
        lambda cursor: cursor["queue"][-1].__setitem__(1, 2),
    ],
)
def test_a_damaged_queue_is_refused(damage):
    data = json.loads(json.dumps(subsets(budget=300).to_dict()))
    assert subsets(resume=SearchRun.from_dict(data)).exact
    damage(data["cursor"])
    with pytest.raises(ValueError, match="cannot resume"):
        subsets(resume=SearchRun.from_dict(data))


def test_only_a_run_with_a_long_queue_takes_the_newer_version():
    long = subsets(budget=300)
    assert [long.to_dict()["version"], long.to_dict(resumable=False)["version"]] == [2, 1]
    assert ask(gate(anything), binary(3), budget=1, objective=sum).to_dict()["version"] == 1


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
