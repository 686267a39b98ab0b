"""`solve` on the public planning instances and on sick calls, beside OR-Tools CP-SAT.

    python bench_planning.py [instances|puzzles|repairs|workers ...]

Each side has one worker and the same time. On an instance the two run at once, on a core each. CP-SAT runs
under `$PEER_PYTHON`, which needs the `ortools` package.
"""

import copy
import json
import os
import random
import resource
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from planning_judges import JUDGES
from planning_models import MODELS, OFF

from solvi import Fail
from solvi.planning import counts, solve

SECONDS = float(os.environ.get("PLANNING_SECONDS", "30"))


def cp_sat(instance, seconds=SECONDS):
    if not (peer := os.environ.get("PEER_PYTHON")):
        return None
    command = [peer, Path(__file__).with_name("planning_cpsat.py"), str(seconds)]
    done = subprocess.run(command, input=json.dumps(instance), text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def ours(instance):
    catalog, state, shape, options = MODELS[instance["kind"]](instance)
    run = solve(catalog, state, shape, time_limit=SECONDS, **options)
    assert run.replay(catalog)["ok"]
    assert run.plan is None or JUDGES[instance["kind"]](instance, run.plan) == run.cost
    assert not run.exact or run.cost == instance["best"], f"{instance['name']} is wrongly called exact"
    found = {name: getattr(run, name) for name in ("cost", "exact", "seconds", "history", "conflict_minimal")}
    return found | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def gap(found, best):
    return float("inf") if found["cost"] is None else 100 * (found["cost"] / best - 1)


def cell(found, best):
    if found is None or found["cost"] is None:
        return "not run" if found is None else "no plan"
    return f"{found['cost']} ({gap(found, best):.1f}%{', proved' * found['exact']})"


def instances(data):
    print("| Instance | Best known | solvi | First legal plan | Memory | CP-SAT |\n|---|--:|--:|--:|--:|--:|")
    gaps = {}
    for instance in (one for one in data if one["best"]):
        with ProcessPoolExecutor(1) as fresh, ThreadPoolExecutor(1) as beside:
            mine, theirs = fresh.submit(ours, instance), beside.submit(cp_sat, instance)
        found, other, best = mine.result(), theirs.result(), instance["best"]
        first = f"{found['history'][0][0]:.1f} s" if found["history"] else "none"
        cells = [
            instance["name"],
            best,
            cell(found, best),
            first,
            f"{found['megabytes']:.0f} MB",
            cell(other, best),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        gaps.setdefault(instance["kind"], []).append([gap(side, best) for side in (found, other) if side])
    print("\n| Median gap | solvi | CP-SAT |\n|---|--:|--:|")
    for kind, pairs in gaps.items():
        medians = (f"{statistics.median(side):.1f}%" for side in zip(*pairs, strict=True))
        print(f"| {kind} |", " | ".join(medians).replace("inf%", "no plan"), "|")


def puzzles(data):
    print("| Instance | Result | Seconds |\n|---|---|--:|")
    for instance in (one for one in data if not one["best"]):
        found = ours(instance)
        proved = f"impossible, with a {'minimal ' * found['conflict_minimal']}conflict"
        result = "unsolved" if not found["exact"] else proved if found["cost"] is None else "solved"
        print(f"| {instance['name']} | {result} | {found['seconds']:.2f} |", flush=True)


def with_hard_cover(catalog):
    """The same rules, with no costs: the cover is a must, and only changes have a price."""
    hard = catalog.subset([name for name, part in catalog.parts.items() if part.kind == "check"])

    @hard.check(hard=True, each=counts("plan"))
    def covered(day, on_duty, cover):
        short = sum(max(0, need - on_duty[shift]) for shift, (need, _, _) in cover[day].items())
        return not short or Fail("too few on duty", by=short)

    return hard


def sick_calls(instance, plan, number):
    """Somebody cannot work a shift of theirs, and may fall short of their hours by that much."""
    shifts = [(person, day) for person, row in plan.items() for day, shift in enumerate(row) if shift != OFF]
    for person, day in random.Random(0).sample(shifts, number):
        sick = copy.deepcopy(instance) | {"start": plan}
        sick["staff"][person]["days_off"].append(day)
        sick["staff"][person]["minutes"][0] -= instance["minutes"][plan[person][day]]
        yield sick


def repairs(data):
    instance = next(one for one in data if one["name"] == "curtois-3")
    plan = solve(*MODELS["roster"](instance)[:3], time_limit=None, budget=150_000).plan
    print("| Repair in 2 s | Equal to CP-SAT's optimum | Proved by solvi | Slowest |\n|---|--:|--:|--:|")
    for title, change_cost, hard in (
        ("changes cost 1,000", 1000, False),
        ("changes cost 100", 100, False),
        ("cover is a hard check, and only changes cost", 1, True),
    ):
        equal, runs = [], []
        for sick in sick_calls(instance, plan, 8):
            sick |= {"change_cost": change_cost, "hard_cover": hard}
            for day, needs in enumerate(sick["cover"] if hard else ()):
                for (
                    shift,
                    need,
                ) in needs.items():  # one fewer will do where the first plan has more than three
                    need[0] = min(need[0], 3, sum(row[day] == shift for row in plan.values()))
            catalog, state, shape, _ = MODELS["roster"](sick)
            catalog = with_hard_cover(catalog) if hard else catalog
            runs.append(solve(catalog, state, shape, time_limit=2, start=plan, change_cost=change_cost))
            if (other := cp_sat(sick, 20)) and other["exact"]:
                assert not runs[-1].exact or runs[-1].cost == other["cost"]
                equal.append(runs[-1].cost == other["cost"])
        slowest = max(run.history[-1][0] for run in runs if run.history)
        proved = sum(run.exact for run in runs)
        print(
            f"| {title} | {sum(equal)} of {len(equal)} | {proved} of {len(runs)} | {slowest:.2f} s |",
            flush=True,
        )


def workers(data):
    print("| In 10 s | One worker | Two workers | Moves, two to one |\n|---|--:|--:|--:|")
    for instance in (one for one in data if one["name"] in ("curtois-11", "X-n139-k10", "comp04")):
        one, two = (solve(*MODELS[instance["kind"]](instance)[:3], workers=number) for number in (1, 2))
        print(f"| {instance['name']} | {one.cost} | {two.cost} | {two.moves / one.moves:.2f} |", flush=True)


def main():
    if not os.environ.get("SHARED_DATA"):
        print("Planning: skipped, since SHARED_DATA is not set")
        return
    lines = (Path(os.environ["SHARED_DATA"]) / "planning" / "instances.jsonl").read_text(encoding="utf-8")
    for table in (instances, puzzles, repairs, workers):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table([json.loads(line) for line in lines.splitlines()])
            print()


if __name__ == "__main__":
    main()
