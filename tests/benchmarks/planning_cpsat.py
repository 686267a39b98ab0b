"""The problems of planning_models.py as textbook CP-SAT models, on one worker.

    python planning_cpsat.py SECONDS < INSTANCES.jsonl

Prints a JSON line for each instance. A roster with `start` is a repair: see bench_planning.py.
"""

import json
import math
import sys
from collections import defaultdict
from itertools import permutations, product

from optima_cpsat import jobshop
from ortools.sat.python import cp_model


def excess(model, amount):
    over = model.new_int_var(0, 10_000, "")
    model.add(over >= amount)
    return over


def one_person(model, instance, rules, on):
    days, minutes = range(instance["days"]), instance["minutes"]
    off = [on[day]["-"] for day in days]
    for day in days:
        model.add_exactly_one(on[day].values())
        if day in rules["days_off"]:
            model.add(off[day] == 1)
        for shift, later in instance["not_after"].items() if day else ():
            model.add_at_most_one([on[day - 1][shift], *(on[day][other] for other in later)])
    for shift, most in rules["most_shifts"].items():
        model.add(sum(on[day][shift] for day in days) <= most)
    model.add_linear_constraint(sum(minutes[s] * on[d][s] for d in days for s in minutes), *rules["minutes"])
    shortest, longest = rules["in_a_row"]
    for day in range(len(off) - longest):
        model.add_bool_or(off[day : day + longest + 1])
    for inside, least in (([~x for x in off], shortest), (off, rules["least_rest"])):
        for length, day in product(range(1, least), days):
            if day + length + 1 < len(off):
                run = [~x for x in inside[day + 1 : day + length + 1]]
                model.add_bool_or([inside[day], *run, inside[day + length + 1]])
    weekends = {day: model.new_bool_var("") for day in days[5::7]}
    for day, worked in weekends.items():
        model.add_bool_and(off[day : day + 2]).only_enforce_if(~worked)
    model.add(sum(weekends.values()) <= rules["most_weekends"])


def roster(model, instance):
    days, costs = range(instance["days"]), []
    on = {
        p: [{s: model.new_bool_var("") for s in instance["minutes"]} for _ in days] for p in instance["staff"]
    }
    for person, rules in instance["staff"].items():
        one_person(model, instance, rules, on[person])
        costs += [weight * on[person][day][shift] for day, shift, weight in instance["wishes"][person]]
    for day, needs in enumerate(instance["cover"]):
        for shift, (need, under, over) in needs.items():
            there = sum(row[day][shift] for row in on.values())
            costs += [under * excess(model, need - there), over * excess(model, there - need)]
            if instance.get("hard_cover"):
                model.add(there >= need)
    changes = sum(1 - on[p][d][s] for p, row in instance.get("start", {}).items() for d, s in enumerate(row))
    model.minimize(
        (0 if instance.get("hard_cover") else sum(costs)) + instance.get("change_cost", 0) * changes
    )


def routes(model, instance):
    places, demand, capacity = instance["places"], instance["demand"], instance["capacity"]
    arcs = [(a, b, model.new_bool_var("")) for a, b in permutations(range(len(places)), 2)]
    model.add_multiple_circuit(arcs)
    load = [model.new_int_var(need, capacity, "") for need in demand]
    for a, b, used in arcs:
        if a and b:
            model.add(load[b] >= load[a] + demand[b]).only_enforce_if(used)
    model.add(sum(used for a, _, used in arcs if a == 0) <= instance["vehicles"])
    model.minimize(sum(int(math.dist(places[a], places[b]) + 0.5) * used for a, b, used in arcs))


def timetable(model, instance):
    rooms, length, costs = instance["rooms"], instance["periods_a_day"], []
    periods, busy = range(instance["days"] * length), defaultdict(list)
    for course in instance["courses"].values():
        slots = {(p, r): model.new_bool_var("") for p in periods if p not in course["away"] for r in rooms}
        model.add(sum(slots.values()) == course["lectures"])
        uses = {room: model.new_bool_var("") for room in rooms}
        for (period, room), held in slots.items():
            model.add_implication(held, uses[room])
            costs.append(max(0, course["students"] - rooms[room]) * held)
            for who in (("room", room), ("teacher", course["teacher"]), *course["curricula"]):
                busy[who, period].append(held)
        taught = [model.new_bool_var("") for _ in range(instance["days"])]
        for day, flag in enumerate(taught):
            model.add(flag <= sum(held for (period, _), held in slots.items() if period // length == day))
        costs += [sum(uses.values()) - 1, 5 * excess(model, course["least_days"] - sum(taught))]
    for (who, period), held in busy.items():
        model.add_at_most_one(held)
        if isinstance(who, str):
            beside = [p for p in (period - 1, period + 1) if p // length == period // length]
            costs.append(
                2 * excess(model, sum(held) - sum(x for p in beside for x in busy.get((who, p), ())))
            )
    model.minimize(sum(costs))


if __name__ == "__main__":
    for line in sys.stdin:
        instance, model, solver = json.loads(line), cp_model.CpModel(), cp_model.CpSolver()
        {fn.__name__: fn for fn in (roster, routes, jobshop, timetable)}[instance["kind"]](model, instance)
        solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, float(sys.argv[1])
        status = solver.solve(model)
        cost = round(solver.objective_value) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
        print(
            json.dumps({"cost": cost, "exact": status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)}), flush=True
        )
