"""What is called exact equals brute force, and the search's running totals equal a full evaluation."""

from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.planning import PlanRun, review, solve
from solvi.planning.evaluate.terms import Terms
from solvi.planning.improve.anneal import Annealer
from solvi.planning.improve.boards import board_for
from solvi.planning.problem import pose
from solvi.planning.prove.assign import Layout
from solvi.planning.prove.prover import Prover
from solvi.planning.prove.repair import repair_assign, repair_grid
from solvi.planning.prove.trial import Trial
from solvi.planning.rulebook import Rulebook
from tests.solvi.planning.problems import Grid, assigns, cases, grids


def posed(case):
    options = {"start": None, "pinned": (), "change_cost": 0, "prune": (), **case.options}
    return pose(Rulebook(case.catalog(), {}, "plan"), case.shape, **options)


def least_cost(case):
    return min((case.cost(plan) for plan in case.allowed() if not case.broken(plan)), default=inf)


def assert_minimal(case, conflict):
    broken = [case.broken(plan) for plan in case.allowed()]
    assert all(pairs & set(conflict) for pairs in broken)
    for spare in conflict:
        assert any(not pairs & (set(conflict) - {spare}) for pairs in broken), spare


@given(cases())
def test_a_small_problem_ends_exact_and_equals_brute_force(case):
    cat = case.catalog()
    run = solve(cat, {}, case.shape, time_limit=None, budget=500_000, **case.options)
    assert run.exact, run.why_exact
    if (least := least_cost(case)) == inf:
        assert run.plan is None and run.conflict_minimal and not run.nearest.legal
        assert_minimal(case, run.conflict)
    else:
        assert run.plan in case.allowed() and not case.broken(run.plan)
        assert run.cost == case.cost(run.plan) == least
    again = PlanRun.from_dict(run.to_dict(), cat)
    assert again.to_dict() == run.to_dict() and again.replay(cat)["ok"]


@settings(max_examples=max(300, settings().max_examples))
@given(cases())
def test_the_proofs_alone_find_the_optimum(case):
    problem = posed(case)
    prover = Prover(problem, Terms(problem))
    while prover.stop is None:
        list(prover.work(1000, has_plan=False))
    assert prover.trial.bound == least_cost(case)
    if prover.conflict is None:
        assert prover.trial.plan in case.allowed() and case.cost(prover.trial.plan) == prover.trial.bound
    else:
        list(prover.shrink_conflict())
        assert_minimal(case, prover.conflict)


@settings(max_examples=max(200, settings().max_examples))
@given(cases(shapes=(grids, assigns), costs=[0], replans=[True]))
def test_a_repair_has_the_fewest_changes(case):
    case.options["change_cost"] = 1
    problem = posed(case)
    terms = Terms(problem)
    trial = Trial(terms, charge=1)
    is_grid = isinstance(case.shape, Grid)
    list(repair_grid(problem, trial) if is_grid else repair_assign(Layout(problem, terms.groups), trial))
    assert trial.bound == least_cost(case)
    if trial.plan is None:
        assert all(case.broken(plan) & trial.used.keys() for plan in case.allowed())


@given(cases(), st.integers(0, 5))
def test_running_totals_equal_a_full_evaluation(case, seed):
    problem = posed(case)
    board = board_for(problem, Terms(problem), seed)
    annealer, allowed = Annealer(board), case.allowed()
    list(annealer.warm_up())
    for turn in range(12):
        for kind in annealer.kinds:
            kind.make(board.rng.choice([0, 2, 1e9]))
            board.confirm()
            plan, checks = board.plan(), board.terms.checks
            assert plan in allowed
            assert board.cost == pytest.approx(float(case.cost(plan)), abs=1e-9)
            faults = {(checks[c].part.name, board.labels[n]) for n, f in board.faults.items() for c, _ in f}
            assert faults == case.broken(plan)
        if turn % 5 == 4:
            board.forget()


@given(cases(replans=[False]), st.data())
def test_a_review_equals_brute_force(case, data):
    plan = data.draw(st.sampled_from(case.plans))
    found = review(case.catalog(), {}, plan, shape=case.shape)
    assert {(check, label) for check, label, _ in found.broken} == case.broken(plan)
    assert found.legal == (not case.broken(plan)) and found.cost == case.cost(plan)
