import json
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import pytest

from solvi import Answer, Catalog, Question, System
from solvi.planning import Assign, Grid, Order, PlanRun, Routes, groups, review, rows, solve
from solvi.storage import open_storage
from tests.solvi.planning.rosters import DAYS, SHAPE, STATE, catalog

SAMPLE = Path(__file__).parents[1] / "samples" / "plan-run-1.json"


def roster(state=STATE, costs=True, **options):
    return solve(catalog(costs), state, SHAPE, **{"time_limit": None, "budget": 8000, **options})


def tour(fn):
    cat = Catalog()
    fn.__name__ = "price"
    cat.cost(fn)
    return cat


def test_a_roster_is_legal_and_its_record_adds_up():
    run = roster()
    assert run.legal and not run.exact and "budget" in run.why_exact and run.moves == 8000
    assert run.cost == sum(run.costs["switches"].values()) == run.history[-1][1]
    assert all(a[0] <= b[0] and a[1] > b[1] for a, b in pairwise(run.history))
    assert run.response["legal"].answer == "yes" and "Ada" in str(run)


def test_a_seed_and_a_budget_give_the_same_plan():
    assert roster(seed=3).plan == roster(seed=3).plan != roster(seed=4).plan


def test_without_costs_the_first_legal_plan_is_exact():
    run = roster(costs=False)
    assert run.exact and run.legal and run.moves < 8000


def test_a_conflict_names_the_person_and_the_rules():
    run = roster({**STATE, "most": {**STATE["most"], "Cleo": 2}})
    assert run.exact and run.plan is None and run.conflict_minimal
    assert run.conflict == [("not_too_many", "Cleo"), ("enough", "Cleo")]
    assert run.why_conflict == "Cleo cannot keep both not_too_many and enough"


def test_a_conflict_names_the_day():
    run = roster({**STATE, "away": [("Ada", 5), ("Ben", 5), ("Cleo", 5)]}, budget=200_000)
    assert set(run.conflict) == {("covered", 5), *(("present", name) for name in ("Ada", "Ben", "Cleo"))}
    assert "covered for Sat" in run.why_conflict


def test_a_sick_call_is_mended_with_the_fewest_changes_and_keeps_the_pins():
    first = roster(costs=False).plan
    day = max(at for at, shift in enumerate(first["Ada"]) if shift != "-")
    pinned = [(name, 0) for name in first]
    state = {**STATE, "away": [("Ada", day)]}
    run = roster(state, costs=False, start=first, change_cost=2, pinned=pinned, budget=500_000)
    assert run.exact and (("Ada", day), first["Ada"][day], "-") in run.changes
    assert run.cost == 2 * len(run.changes) and all(at for (_, at), _, _ in run.changes)


def test_a_shape_may_be_a_function_of_the_facts():
    run = solve(catalog(False), STATE, lambda facts: Grid(list(facts["most"]), DAYS, ["-", "early", "late"]))
    assert list(run.plan) == list(STATE["most"])


@pytest.mark.parametrize("how", ["cancel", "interrupt"])
def test_an_interrupted_run_gives_the_best_so_far(how):
    calls = count()

    def travel(plan):
        if next(calls) == 3000 and how == "interrupt":
            raise KeyboardInterrupt
        return sum(abs(a - b) * a for a, b in pairwise(plan))

    cancel = (lambda: next(calls) > 3000) if how == "cancel" else None
    run = solve(tour(travel), {}, Order(range(30)), time_limit=None, cancel=cancel)
    assert run.legal and run.stop == "cancelled" and not run.exact and run.cost < travel(tuple(range(30))) + 1


def test_no_time_at_all_still_gives_a_record():
    run = roster(time_limit=0, budget=None)
    assert run.stop == "time" and run.plan is None and run.nearest.broken and run.replay(catalog())["ok"]


def test_a_part_that_raises_is_reported_and_never_taken_for_a_pass():
    cat = Catalog()

    @cat.cost(each=groups("plan"))
    def share(room, guests):
        return 6 // (len(guests) - 1)

    with pytest.warns(UserWarning, match="error in share for [ab]: ZeroDivisionError"):
        run = solve(cat, {}, Assign(dict.fromkeys(range(4), "ab")))
    assert run.cost == 2 and not run.exact and run.stop == "undecided"


def test_a_false_promise_does_not_prove_that_no_plan_exists():
    cat = Catalog()

    @cat.check(hard=True, each=groups("plan"))
    def in_pairs(room, guests):
        return len(guests) == 2

    with pytest.warns(UserWarning, match="prune names in_pairs"):
        run = solve(
            cat,
            {},
            Assign(dict.fromkeys(range(40), range(20))),
            prune=["in_pairs"],
            budget=50_000,
            time_limit=None,
        )
    assert run.legal and run.prune == ()


def test_a_cost_that_changes_its_mind_is_never_exact():
    calls = count()
    run = solve(tour(lambda plan: next(calls)), {}, Order("abc"))
    assert not run.exact and run.stop == "refused"


def test_decimal_and_numpy_costs_stay_exact():
    def price(plan):
        return Decimal("0.1") * plan.index("b") + Decimal("0.2")

    def length(plan, distance):
        return distance[plan[:-1], plan[1:]].sum()

    assert solve(tour(price), {}, Order("abc")).cost == Decimal("0.2")
    cat = tour(length)
    run = solve(cat, {"distance": np.arange(16).reshape(4, 4)}, Order(np.arange(4)))
    assert run.exact and run.cost == 16 and PlanRun.from_dict(run.to_dict(), cat).replay(cat)["ok"]


def test_optional_items_are_left_out_when_they_do_not_pay():
    cat = Catalog()

    @cat.cost(each=rows("plan"))
    def loss(van, stops):
        return sum(stop % 3 - 1.5 for stop in stops)

    run = solve(cat, {}, Routes(range(30), "AB", optional=range(1, 30)), time_limit=None, budget=3000)
    assert sorted(run.plan["A"] + run.plan["B"]) == [stop for stop in range(30) if stop % 3 < 2]


def test_a_bare_false_does_not_heap_all_items_onto_one_vehicle():
    cat = Catalog()

    @cat.check(hard=True, each=rows("plan"))
    def fits(van, stops):
        return len(stops) <= 5

    @cat.cost(each=rows("plan"))
    def hire(van, stops):
        return 100 * bool(stops)

    assert solve(cat, {}, Routes(range(40), range(10)), time_limit=None, budget=1000).cost == 800


def test_a_review_names_what_a_plan_breaks():
    plan = {name: ["early"] * 7 for name in ("Ada", "Ben", "Cleo")}
    found = review(catalog(), STATE, plan, shape=SHAPE)
    assert not found.legal and found.cost == 0 and found.replay(catalog())["ok"]
    assert ("not_too_many", "Ada", ["2 too many"]) in found.broken
    assert ("(shape)", "Dev", ["the row is missing"]) in found.broken


def test_checks_for_each_piece_join_an_ask():
    cat = catalog()
    cat.rule("ok")(lambda: True)
    system = System(cat, [Question("ok", "Is it fine?", Answer.yes_no())])
    plan = roster().plan
    assert system.ask({**STATE, "plan": plan})["ok"].answer == "yes"
    response = system.ask({**STATE, "plan": {**plan, "Ben": ("late",) * 7}})
    assert response["ok"].answer != "yes"
    assert any("Ben: 3 too many" in record.reasons for record in response.trace.records)


@pytest.mark.parametrize(
    ("field", "value"),
    [("cost", 0), ("costs", {}), ("plan", {"Ada": ("-",) * 7}), ("shape", Grid("A", 7, "x"))],
)
def test_replay_finds_an_edited_record(field, value):
    run = roster()
    setattr(run, field, value)
    assert not run.replay(catalog())["ok"]


def test_a_run_is_stored_and_comes_back(tmp_path):
    run = roster(storage=tmp_path / "plans.jsonl")
    with open_storage(tmp_path / "plans.jsonl") as store:
        again = PlanRun.from_dict(store.record(run.stored_id)["run"], catalog())
    assert again.plan == run.plan and again.replay(catalog())["ok"]


def test_the_frozen_sample_opens():
    run = PlanRun.from_dict(json.loads(SAMPLE.read_text()), catalog())
    assert run.legal and run.changes and run.shape.columns == tuple(DAYS)
    assert review(catalog(), run.response.trace.init, run.plan, shape=run.shape).costs == run.costs


def test_progress_is_told(capsys):
    told = []
    run = roster(progress=told.append)
    assert (told[-1].plan, told[-1].cost, told[-1].moves) == (run.plan, run.cost, run.moves)
    roster(progress=True)
    assert "best cost" in capsys.readouterr().err


def test_workers_share_a_budget_and_agree_with_threads():
    run = roster(workers=2, budget=12_000)
    with ThreadPoolExecutor(1) as pool:
        assert roster(executor=pool, budget=12_000).plan == run.plan
    assert run.legal and 11_990 <= run.moves <= 12_000 and run.stop == "budget"


def test_a_dask_cluster_anneals_beside_the_caller():
    from distributed import Client

    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
        run = roster(executor=client, budget=9000)
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) == 2
    assert run.legal and run.moves == 9000


def test_a_closed_executor_loses_no_plan():
    with ThreadPoolExecutor(1) as pool:
        pass
    with pytest.warns(UserWarning, match="a worker was lost"):
        assert roster(executor=pool).legal


def test_a_problem_that_cannot_be_sent_says_so():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent"):
        solve(tour(lambda plan: lock.locked()), {}, Order("ab"), workers=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pinned": [("Ada", 0)]}, "pass that plan as start="),
        ({"pinned": [("Ada", "Mon")], "start": {}}, "no .row, column position."),
        ({"prune": ["rested"]}, "no hard check with each=groups"),
        ({"into": "roster"}, "into='plan'"),
        ({"change_cost": -1}, "0 or more"),
        ({"time_limit": "5"}, "number of seconds"),
        ({"workers": 0}, "1 or more"),
        ({"start": ["early"]}, "a Grid's plan is"),
        ({"state": {"most": {}}}, "which the input does not have"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        roster(**options)


@pytest.mark.parametrize(
    "shape",
    [
        lambda stops: Order(stops),
        lambda laps, stops: Order(stops * laps),
        lambda stops, spare=(): Order([*stops, *spare]),
        lambda facts: Order(facts["stops"]),
        lambda state: Order(state["stops"]),
        lambda given, spare=(): Order(given["stops"]),
        lambda: Order("ab"),
    ],
)
def test_a_shape_takes_facts_by_name_or_in_one_dict(shape):
    facts = {"stops": ["a", "b"], "laps": 1, "state": "Ohio"}
    assert solve(tour(lambda plan: plan.index("b")), facts, shape).plan == ("b", "a")


def test_a_shape_that_names_a_missing_fact_is_told_so():
    with pytest.raises(ValueError, match="the shape reads 'vans', which the input does not have"):
        solve(tour(lambda plan: 0), {"stops": "ab"}, lambda stops, vans: Routes(stops, vans))
