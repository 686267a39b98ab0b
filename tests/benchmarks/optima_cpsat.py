"""The problems of bench_optima.py as their textbook CP-SAT models, on one worker.

    python optima_cpsat.py knapsack|tour|jobshop FILE.jsonl

Prints a JSON line an instance. `seconds` is the CPU time of building the model and solving it.
"""

import json
import sys
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from time import process_time

from ortools.sat.python import cp_model


def knapsack(model, instance):
    taken = [model.new_bool_var("") for _ in instance["values"]]
    model.add(cp_model.LinearExpr.weighted_sum(taken, instance["weights"]) <= instance["capacity"])
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, instance["values"]))


def tour(model, instance):
    way = instance["distances"]
    arcs = [(a, b, model.new_bool_var("")) for a, b in permutations(range(len(way)), 2)]
    model.add_circuit(arcs)
    model.minimize(sum(way[a][b] * used for a, b, used in arcs))


def jobshop(model, instance):
    horizon = sum(minutes for job in instance["jobs"] for _, minutes in job)
    makespan, on_machine = model.new_int_var(0, horizon, ""), defaultdict(list)
    for job in instance["jobs"]:
        ready = 0
        for machine, minutes in job:
            start = model.new_int_var(0, horizon, "")
            on_machine[machine].append(model.new_fixed_size_interval_var(start, minutes, ""))
            model.add(start >= ready)
            ready = start + minutes
        model.add(makespan >= ready)
    for tasks in on_machine.values():
        model.add_no_overlap(tasks)
    model.minimize(makespan)


if __name__ == "__main__":
    build = {"knapsack": knapsack, "tour": tour, "jobshop": jobshop}[sys.argv[1]]
    for line in Path(sys.argv[2]).read_text(encoding="utf-8").splitlines():
        started, instance = process_time(), json.loads(line)
        model, solver = cp_model.CpModel(), cp_model.CpSolver()
        build(model, instance)
        solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, 30
        exact = solver.solve(model) == cp_model.OPTIMAL
        found = {"name": instance["name"], "value": round(solver.objective_value), "exact": exact}
        print(json.dumps({**found, "seconds": process_time() - started}))
