"""Dominance, beams, best-first order, and workers that share a Tree with a key."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.search import Stop, Tree, search
from solvi.search.walk.frontier import BestFirst
from tests.solvi.search.test_search import anything, ask, binary
from tests.solvi.search.test_search_properties import budgets, in_stages, outcome
from tests.solvi.worlds import function, gate, roll

strategies = st.sampled_from(["depth", "best", "beam"])


class Tours:
    """Paths from stop 0 through all the others, over roads of which some are closed."""

    def __init__(self, seed, size):
        self.seed, self.size = seed, size
        self.system = gate(function("open", ["x"], self.is_open))

    def is_open(self, path):
        return all(roll(self.seed, "closed", road) % 9 for road in itertools.pairwise(path))

    def length(self, path):
        return sum(roll(self.seed, road) % 7 for road in itertools.pairwise(path))

    def tree(self, **more):
        return Tree(
            (0,),
            lambda path: [(*path, stop) for stop in range(self.size) if stop not in path],
            lambda path: len(path) == self.size,
            key=lambda path: (frozenset(path), path[-1]),
            **more,
        )

    def shortest(self):
        paths = [(0, *rest) for rest in itertools.permutations(range(1, self.size))]
        return min((self.length(path) for path in paths if self.is_open(path)), default=None)

    def options(self, **more):
        return {"into": "x", "objective": self.length, "maximize": False, "prune": "open", **more}


tours = st.builds(Tours, st.integers(0, 999), st.integers(2, 6))


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@given(tours, strategies, st.booleans(), st.sampled_from([False, True, 9]), budgets)
def test_dominance_keeps_the_optimum_and_is_never_accused(case, strategy, bounded, audit, budgets):
    tree = case.tree(dominance=case.length, bound=case.length if bounded or strategy == "best" else None)
    options = case.options(strategy=strategy, audit=audit)
    whole = search(case.system, {}, "q", tree, **options)
    assert (whole.value, whole.exact) == (case.shortest(), True)
    for run in in_stages(case.system, lambda: tree, budgets, **options):
        assert run.best_possible is None or whole.value is None or run.best_possible <= whole.value
    assert outcome(run) == outcome(whole)


@given(tours, strategies, st.sampled_from([len, sum, lambda path: path[1:2]]))
def test_a_full_audit_catches_a_wrong_dominance(case, strategy, cost):
    tree = case.tree(dominance=cost, bound=lambda path: 0)
    run = search(case.system, {}, "q", tree, **case.options(strategy=strategy, audit=True))
    assert not run.exact or run.value == case.shortest()


def test_dominance_saves_asks_and_is_named():
    case = Tours(1, 8)
    run = search(case.system, {}, "q", case.tree(dominance=case.length), **case.options())
    plain = search(case.system, {}, "q", Tree((0,), case.tree().children), **case.options(budget=None))
    assert (run.value, run.asked < plain.asked / 2) == (plain.value, True)
    assert "the cheapest by length leads to the best values" in run.why_exact


def test_lower_is_cheaper_also_when_the_objective_is_maximised():
    def steps(node):
        place, spent = node
        return [(place + 1, spent + cost) for cost in (3, 1, 2)] if place < 5 else []

    tree = Tree((0, 0), steps, key=lambda node: node[0], dominance=lambda node: node[1])
    assert ask(gate(anything), tree, objective=lambda node: 100 - node[1]).value == 95


@settings(max_examples=60)
@given(tours, strategies, budgets, st.lists(st.booleans(), min_size=4, max_size=4))
def test_workers_share_a_tree_with_dominance(threads, case, strategy, budgets, shared):
    tree, options = case.tree(dominance=case.length, bound=case.length), case.options(strategy=strategy)
    workers = itertools.cycle([{"executor": threads} if it else {} for it in [True, *shared]])
    *_, run = in_stages(case.system, lambda: tree, budgets, workers, **options)
    assert (run.value, run.exact) == (case.shortest(), True)
    if strategy == "depth" and not budgets:
        assert run.best == search(case.system, {}, "q", tree, **options).best


@settings(max_examples=60)
@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_workers_pick_the_winner_that_one_would_among_equal_keys(threads, seed, by_depth, ranked):
    def steps(path):
        return [(*path, step) for step in (2, 1, 3)] if (len(path) if by_depth else sum(path) / 2) < 4 else []

    tree = Tree((), steps, lambda path: not steps(path), key=lambda path: (by_depth and len(path), sum(path)))
    system = gate(function("lucky", ["x"], lambda x: roll(seed, sum(x)) % 3 > 0))
    options = {"objective": (lambda path: roll(seed, 1, sum(path)) % 3) if ranked else None}
    one, many = ask(system, tree, **options), ask(system, tree, executor=threads, **options)
    assert (many.kept, many.exact) == (one.kept, True)
    if by_depth and ranked:
        assert many.asked == one.asked  # no node is expanded twice


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("strategy", ["depth", "beam"])
def test_processes_share_a_tree_with_a_key(strategy, monkeypatch):
    monkeypatch.setattr("solvi.search.parallel.pool.threading.active_count", lambda: 1)
    case = Tours(3, 7)
    tree = case.tree(dominance=case.length)
    run = search(case.system, {}, "q", tree, **case.options(strategy=strategy, workers=2))
    assert (run.value, run.exact) == (case.shortest(), True)


def test_a_beam_is_exact_only_once_it_drops_nothing():
    system, tree = gate(anything), binary(4)
    run = ask(system, tree, objective=sum, strategy="beam", keep=3)
    assert (run.kept, run.beam_width, run.exact) == (ask(system, tree, objective=sum, keep=3).kept, 8, True)
    assert run.asked == 2 + 4 + 8 + 16
    stopped = ask(system, tree, objective=sum, strategy="beam", budget=run.asked - 1)
    assert (stopped.stop, stopped.exact) == (Stop.BUDGET, False)


def test_a_beam_follows_the_best_bounds_to_a_good_candidate_at_once():
    tree = binary(40, complete=lambda node: len(node) == 40, bound=lambda node: sum(node) + 40 - len(node))
    run = ask(gate(anything), tree, objective=sum, strategy="beam")
    assert (run.value, run.asked, run.exact) == (40, 2, True)
    assert ask(gate(anything), tree, objective=sum).asked > 40


def test_a_wide_level_is_trimmed_as_it_grows(monkeypatch):
    monkeypatch.setattr("solvi.search.walk.beam.MIN_TRIMMED", 1)
    tree = Tree((), lambda n: [(*n, i) for i in range(9)] if len(n) < 3 else [], bound=lambda n: 99 - sum(n))
    run = ask(gate(anything), tree, objective=lambda n: roll(n) % 70, strategy="beam")
    assert (run.kept, run.exact) == (ask(gate(anything), tree, objective=lambda n: roll(n) % 70).kept, True)


@pytest.mark.parametrize("wrap", [int, lambda n: (n, "tuple"), lambda n: n if n % 2 else Decimal(n)])
def test_best_first_takes_any_bounds_that_compare(wrap):
    tree = binary(6, bound=lambda node: wrap(sum(node) + 6 - len(node)))
    run = ask(gate(anything), tree, objective=lambda node: wrap(sum(node)), strategy="best")
    assert (run.best, run.asked) == ((1,) * 6, 2)


def test_stopping_best_first_does_not_go_through_the_open_nodes(monkeypatch):
    monkeypatch.setattr(BestFirst, "__iter__", lambda self: pytest.fail("every open node was listed"))
    tree, asks = binary(60, bound=lambda node: 100 - len(node)), itertools.count()
    run = ask(gate(anything), tree, objective=sum, strategy="best", cancel=lambda: next(asks) > 999)
    assert (run.stop, run.best_possible) == (Stop.CANCELLED, 92)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="needs key="):
        ask(gate(anything), binary(2, dominance=sum))
    with pytest.raises(TypeError, match="cost so far as a number, not None"):
        ask(gate(anything), binary(2, key=len, dominance=lambda node: None))
    with pytest.raises(ValueError, match=r"beam.*this space is not one"):
        ask(gate(anything), [1], strategy="beam")
