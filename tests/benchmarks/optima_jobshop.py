"""A job shop for `search`: the branching of Giffler and Thompson, and a bound from each job and machine.

    python optima_jobshop.py FILE.jsonl

A job is a list of `[machine, minutes]` tasks to do in order, and a machine does one task at a time.
"""

import json
import sys
from pathlib import Path
from time import process_time

from solvi import Catalog, Question, System
from solvi.search import Tree, search

TIME_LIMIT = 15

catalog = Catalog()


def play(jobs, order):
    """Start each job's next task in this order: the tasks done, and when each job and machine is free."""
    done, job_free, machine_free = [0] * len(jobs), [0] * len(jobs), [0] * len(jobs[0])
    for job in order:
        machine, minutes = jobs[job][done[job]]
        job_free[job] = machine_free[machine] = max(job_free[job], machine_free[machine]) + minutes
        done[job] += 1
    return done, job_free, machine_free


@catalog.fn
def makespan(jobs, order):
    return max(play(jobs, order)[1])


@catalog.rule("finished")
def finished(jobs, order, makespan) -> bool:
    return len(order) == sum(map(len, jobs))


def schedules(jobs):
    def children(order):
        """Only a task that could start before the earliest possible end, on that machine, need go next."""
        done, job_free, machine_free = play(jobs, order)
        tasks = [(job, *jobs[job][n]) for job, n in enumerate(done) if n < len(jobs[job])]
        starts = {job: max(job_free[job], machine_free[machine]) for job, machine, _ in tasks}
        end, busiest = min(((starts[job] + minutes, on) for job, on, minutes in tasks), default=(0, 0))
        rivals = [job for job, machine, _ in tasks if machine == busiest and starts[job] < end]
        return sorted(((*order, job) for job in rivals), key=at_least)

    def at_least(order):
        done, job_free, machine_free = play(jobs, order)
        queues, least = [[] for _ in machine_free], 0
        for tasks, n, time in zip(jobs, done, job_free, strict=True):
            tail = sum(minutes for _, minutes in tasks[n:])
            for machine, minutes in tasks[n:]:
                time, tail = max(time, machine_free[machine]), tail - minutes
                queues[machine].append((time, minutes, tail))
                time += minutes
            least = max(least, time)
        for queue in filter(None, queues):
            heads, work, tails = zip(*queue, strict=True)
            least = max(least, min(heads) + sum(work) + min(tails))
        return least

    return Tree((), children, bound=at_least)


if __name__ == "__main__":
    system = System(catalog, [Question("finished", "Is every task scheduled?")])
    options = {"into": "order", "objective": "makespan", "maximize": False, "accept": "yes", "budget": 10**9}
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        started, instance = process_time(), json.loads(line)
        jobs = instance["jobs"]
        run = search(system, {"jobs": jobs}, "finished", schedules(jobs), time_limit=TIME_LIMIT, **options)
        found = {"name": instance["name"], "value": run.value, "exact": run.exact}
        print(json.dumps({**found, "seconds": process_time() - started}))
