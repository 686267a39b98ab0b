"""`compute` and `for_each`: the cost of one change at two sizes, and four-hop questions after edits.

Usage: python bench_tracking.py [change] [hops]

Times are CPU time.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench_beliefs import table

from corollary import BeliefBase

SIZES = 1_000, 100_000
CHANGES = 300
RELATIONS = "author", "employer", "headquarters", "country"
ENTITIES = 200  # of each kind, so that the questions share their later hops
QUESTIONS = 500


class Customers:
    """A base with one `for_each`, whose rule also matches a pattern of each member's own."""

    def __init__(self, size, kb):
        self.size, self.kb, self.runs = size, kb, 0
        with kb.batch():
            for n in range(size):
                kb.assert_(f"customer:{n}:balance", n)
            start = time.process_time()
            kb.for_each("customer:{id}:balance", "customer:{id}:overdrawn", self.overdrawn)
        self.declared = time.process_time() - start
        kb.changes()

    def overdrawn(self, base, id):
        self.runs += 1
        return base[f"customer:{id}:balance"] < sum(base.match(f"customer:{id}:hold:{{n}}").values())

    def change(self, key, value):
        """The rule's runs and the microseconds for one assertion and its `propagate`."""
        self.runs, start = 0, time.process_time()
        self.kb.assert_(key, value, supersede=True)
        assert self.kb.propagate().settled
        return self.runs, (time.process_time() - start) * 1e6


def change():
    kinds = {
        "a member changes": lambda size, n: f"customer:{n * 7919 % size}:balance",
        "a member joins": lambda size, n: f"customer:new{n}:balance",
        "a key joins one member's own pattern": lambda size, n: f"customer:{n * 7907 % size}:hold:{n}",
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for place in ("in memory", "JSONL"):
            paths = (Path(folder) / f"{size}.jsonl" for size in SIZES)
            kbs = [BeliefBase.open(path) if place == "JSONL" else BeliefBase() for path in paths]
            small, large = bases = list(map(Customers, SIZES, kbs))
            for kind, key in kinds.items():
                turns = [[base.change(key(base.size, n), -1 - n) for base in bases] for n in range(CHANGES)]
                runs = {runs for turn in turns for runs, _ in turn}
                few, many = (statistics.median(cost for _, cost in side) for side in zip(*turns, strict=True))
                rows.append([f"{kind}, {place}", *runs, f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}×"])
            few, many = (base.declared / base.size * 1e6 for base in (small, large))
            rows.append(
                [f"declaring, for each member, {place}", 1, f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}×"]
            )
            for kb in kbs:
                kb.close()
    header = ["change", "runs of the rule", *(f"{size:,} members, µs" for size in SIZES), "ratio"]
    table(f"One change under a for_each (median of {CHANGES})", header, rows)


def four_hops(base, entity):
    for relation in RELATIONS:
        entity = base[f"{entity}:{relation}"]
    return entity


def last(*values):
    return values[-1]


def path_of(facts, entity):
    """The keys on the way from an entity to its answer."""
    for relation in RELATIONS:
        yield (key := f"{entity}:{relation}")
        entity = facts[key]


def hops_row(tracked):
    rng, kb, facts = random.Random(7), BeliefBase(), {}
    works = [f"work{n}" for n in range(QUESTIONS)]
    subjects = works
    for relation in RELATIONS:
        objects = [f"{relation}{n}" for n in range(ENTITIES)]
        facts |= {f"{subject}:{relation}": rng.choice(objects) for subject in subjects}
        subjects = objects
    for key, value in facts.items():
        kb.assert_(key, value, source="tool:encyclopedia")
    for work in works:
        if tracked:
            kb.compute(f"{work}:answer", four_hops, work)
        else:
            kb.derive(f"{work}:answer", last, *path_of(facts, work))
    for hop, relation in enumerate(RELATIONS):
        # Each edit is to the path as the earlier edits have left it.
        for key in dict.fromkeys(list(path_of(facts, work))[hop] for work in works):
            facts[key] = rng.choice(
                [f"{relation}{n}" for n in range(ENTITIES) if f"{relation}{n}" != facts[key]]
            )
            kb.assert_(key, facts[key], source="human:editor", supersede=True)
    outcome = kb.propagate()
    right = [kb.value(f"{work}:answer") == four_hops(facts, work) for work in works]
    verified = [kb.proof(f"{work}:answer").verify(kb).ok for work in works]
    stale = sum(ok and not is_right for ok, is_right in zip(verified, right, strict=True))
    return (
        "`compute`" if tracked else "`derive` from the first path's keys",
        sum(right),
        stale,
        len(outcome.rederived),
    )


def hops():
    header = ["answers by", f"right of {QUESTIONS}", "wrong yet verified", "conclusions recorded"]
    table(
        "Four-hop questions with every hop edited, after one propagate", header, map(hops_row, (True, False))
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hops, change)}
    for name in sys.argv[1:] or parts:
        parts[name]()
