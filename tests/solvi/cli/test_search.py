import json
from itertools import accumulate, permutations
from pathlib import Path

import pytest

PLAIN = "search catalog.py:system example.json --question plan --into order"
SEARCH = f"{PLAIN} --space catalog.py:space --objective waiting --minimize --prune on_time,in_sequence"


@pytest.fixture
def plan(solvi):
    solvi("init --template schedule")
    return solvi


def least_waiting():
    jobs = json.loads(Path("example.json").read_text())["jobs"]
    ends = (dict(zip(o, accumulate(jobs[j]["hours"] for j in o), strict=True)) for o in permutations(jobs))
    return min(
        sum(end.values())
        for end in ends
        if all(end[n] <= job["due"] and all(end[m] < end[n] for m in job["after"]) for n, job in jobs.items())
    )


@pytest.mark.parametrize(
    "more", ["", "--audit all", "--strategy best --no-hold", "--accept yes --keep 2 --audit 5"]
)
def test_the_template_finds_the_optimum(plan, more):
    run = plan(f"{SEARCH} {more} --exact --json")
    assert (run["value"], run["exact"]) == (least_waiting(), True)


def test_save_and_resume_equal_one_run(plan, edit):
    whole = plan(f"{SEARCH} --json")
    assert "--resume run.json" in plan(f"{SEARCH} --budget 7 --save run.json", 1)
    assert not plan(f"{SEARCH} --budget 60 --resume run.json --save run.json --exact --json", 1)["exact"]
    resumed = plan(f"{SEARCH} --resume run.json --json")
    assert [resumed[key] for key in ("best", "asked", "exact")] == [whole["best"], whole["asked"], True]
    edit("example.json", '"due": 8', '"due": 9')
    assert "cannot resume" in plan(f"{SEARCH} --resume run.json", 2)


def test_nothing_fits(plan, edit):
    edit("example.json", '"due": 7, "after": []', '"due": 7, "after": ["weld"]')
    assert "no candidate passes on_time and in_sequence together" in plan(f"{SEARCH} --explain", 1)


def test_a_broken_promise_exits_with_1(plan, edit):
    edit("catalog.py", "return waiting(ends(order + rest, jobs))", "return 1000")
    assert "a promise is broken" in plan(f"{SEARCH} --audit all", 1)


def test_the_winner_and_the_run_are_stored(plan):
    plan(f"{SEARCH} --store d.jsonl")
    _, run = plan("log d.jsonl --kind all --json")
    assert "search plan: 111 asked" in plan(f"show d.jsonl {run['id']}")
    assert plan("replay d.jsonl --system catalog.py:system --json") == []


def test_a_list_a_function_objective_and_an_executor(plan):
    Path("more.py").write_text(
        "from concurrent.futures import ThreadPoolExecutor as pool\n"
        "orders = [['cut'], ['cut', 'drill'], ['drill', 'cut', 'sharpen']]\nsize = len"
    )
    run = plan(f"{PLAIN} --space more:orders --objective more.py:size --executor more:pool --json")
    assert (run["best"], run["rejected"]) == (["cut", "drill"], {"in_sequence": 1})


def test_misuse(plan, edit):
    for more, message in {
        "--question pln": "did you mean 'plan'?",
        "--space catalog.py:cat": "space",
        "--prune on_tim": "on_tim",
        "--accept perhaps": "not an answer",
        "--audit some": "a number of asks, or all",
        "--resume example.json": "cannot resume from example.json",
        "--resume gone.json": "gone.json: No such file",
        "--save gone/run.json": "cannot write",
    }.items():
        assert message in plan(f"{SEARCH} {more}", 2), more
    edit("catalog.py", 'facts["jobs"]', "1 / 0")
    assert "catalog.py, line " in plan(SEARCH, 2)


@pytest.mark.parametrize("store", ["s.jsonl", "s.db"])
def test_no_run_is_saved_over_a_store(plan, store):
    assert "belongs to a store" in plan(f"{SEARCH} --store {store} --save {store}", 2)
    plan(f"{SEARCH} --store {store}")
    assert "belongs to a store" in plan(f"{SEARCH} --save {store}", 2)
    assert plan(f"verify {store} --json")["count"] == 2


def test_exact_exits_with_1_when_a_candidate_was_undecided(plan):
    Path("more.py").write_text("orders = [['cut'], ['polish']]")
    command = f"{PLAIN} --space more:orders --objective waiting"
    assert "1 candidate could not be decided" in plan(command)
    assert "1 candidate could not be decided" in plan(f"{command} --exact", 1)


def test_the_default_budget_says_how_to_lift_it(plan):
    Path("more.py").write_text("orders = [['cut']] * 10_001")
    command = f"{PLAIN} --space more:orders --objective waiting --time-limit 60 --exact"
    assert "pass --budget none" in plan(command, 1)
    assert "10001 asked" in plan(f"{command} --budget none")
    assert "or none, not '0'" in plan(f"{command} --budget 0", 2)


def test_a_report_shows_the_search_and_flags_a_failed_replay(plan, edit):
    plan(f"{SEARCH} --store d.jsonl")
    command = "report d.jsonl --system catalog.py:system"
    row = f"| plan: least waiting | {least_waiting():.1f} | exact |"
    assert row in plan(command) and "Failed replays" not in plan(command)
    assert row in plan(f"{command} --id {plan('log d.jsonl --kind all --json')[1]['id']}")
    edit("catalog.py", "return sum(", "return 1 + sum(")
    assert "Failed replays: 1." in plan(command).split("##")[0]
