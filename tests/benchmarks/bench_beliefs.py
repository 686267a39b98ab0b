"""corollary's kernel: beside the peer, at ten times the size, over long runs, and on a durable log.

Usage: python bench_beliefs.py [peer] [linear] [deep] [million] [durable]

Times are CPU seconds. $PEER_PYTHON is an interpreter that has PyPI's corollary.
"""

import gc
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from pathlib import Path

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE), str(HERE.parents[1])]

import beliefs  # noqa: E402

from corollary import BeliefBase, PreferNewest  # noqa: E402

TARGETS = {
    **{"build": 5, "cascade": 20, "correct": 15, "confidence": 3},
    **{"conflicts": 10, "proof": 4, "projector": 5, "persist": 4},
}
FLAT = ("correct", "confidence", "conflicts", "proof")
TURNS = 3  # on each side; the best counts, since a shared machine only ever adds time
OPERATIONS = 20_000
DEPTH = 100_000


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def timed(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def apart(job):
    """Run in a process of its own, so that one job's heap is not the next one's burden."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job).result()


def workload(python, name, scale=1):
    command = [python, HERE / "beliefs.py", "--scale", str(scale), name]
    return json.loads(subprocess.check_output(command))[name]


def peer():
    ours, theirs, large = {}, {}, {}
    pythons = [sys.executable, *filter(None, [os.environ.get("PEER_PYTHON")])]
    for name in TARGETS:
        runs = [[workload(python, name) for python in pythons] for _ in range(TURNS)]
        ours[name], *other = (min(side, key=lambda run: run["seconds"]) for side in zip(*runs, strict=True))
        if other:
            theirs[name] = other[0]
        if name in FLAT:
            turns = [workload(sys.executable, name, 10) for _ in range(TURNS)]
            large[name] = min(turns, key=lambda run: run["seconds"])
    table(
        f"Beside PyPI's corollary (best of {TURNS})"
        if theirs
        else "Beside PyPI's corollary: skipped, set PEER_PYTHON",
        ["workload", "ours s", "peer s", "faster", "target", "ours MB", "peer MB", "checksums"],
        (
            [
                *(name, ours[name]["seconds"], other["seconds"]),
                *(f"{other['seconds'] / ours[name]['seconds']:.1f}×", f"{TARGETS[name]}×"),
                *(ours[name]["peak_mb"], other["peak_mb"]),
                "equal" if ours[name]["result"] == other["result"] else "DIFFER",
            ]
            for name, other in theirs.items()
        ),
    )
    table(
        "The same work on a base ten times as large (target: at most 1.5×)",
        ["workload", "scale 1 s", "scale 10 s", "ratio"],
        (
            [name, ours[name]["seconds"], run["seconds"], f"{run['seconds'] / ours[name]['seconds']:.2f}×"]
            for name, run in large.items()
        ),
    )


def correcting(n):
    kb = BeliefBase()
    kb.assert_("a", 0)
    kb.derive("s", lambda a: a + 1, "a")
    kb.derive("positive", lambda s: s > 0, "s")
    kb.derive("both", lambda s, positive: s * positive, "s", "positive")
    for i in range(1, n):
        kb.assert_("a", i, supersede=True)
        kb.propagate()


def growing(n):
    kb = BeliefBase()
    kb.assert_("n0", 0)
    for i in range(1, n):
        kb.derive(f"n{i}", abs, f"n{i - 1}")
        kb.confidence(f"n{i}")


def expiring(n):
    now = datetime(2030, 1, 1, tzinfo=timezone.utc)
    kb = BeliefBase(clock=lambda: now)
    for i in range(n):
        kb.assert_(f"n{i}", i, ttl=timedelta(seconds=2))
        now += timedelta(seconds=1)
        kb.refresh()


def lambdas(n):
    kb = BeliefBase()
    kb.assert_("a", 0)
    for i in range(n):
        kb.derive(f"n{i}", lambda a, i=i: a + i, "a")


def long_proof(n):
    kb = chain(n)
    kb.assert_("unrelated", 1, half_life=timedelta(hours=1))
    assert kb.proof(f"n{n}").verify(kb).ok


def chain(n, kb=None):
    kb = BeliefBase() if kb is None else kb
    kb.assert_("n0", 0, source="tool:feed")
    for i in range(1, n + 1):
        kb.derive(f"n{i}", abs, f"n{i - 1}")
    return kb


def linear():
    cases = {
        "correcting one key": correcting,
        "confidence along a growing chain": growing,
        "short-lived facts with refresh": expiring,
        "a new lambda each time": lambdas,
        "a long proof beside a half-life": long_proof,
    }

    def row(name, case):
        small, full = (seconds(case, n) for n in (OPERATIONS // 4, OPERATIONS))
        return name, f"{small:.2f}", f"{full:.2f}", f"{full / small:.1f}×"

    def seconds(case, n):
        # Full collections come in a few large steps, which at these sizes would blur the ratio.
        gc.collect()
        gc.disable()
        try:
            return timed(lambda: case(n))
        finally:
            gc.enable()

    table(
        "Four times the operations (linear is 4×, quadratic 16×; cycle collector off)",
        ["case", f"{OPERATIONS // 4:,} s", f"{OPERATIONS:,} s", "ratio"],
        (row(*case) for case in cases.items()),
    )


def deep():
    kb, top = BeliefBase(), f"n{DEPTH}"

    def in_trial():
        with kb.what_if() as trial:
            trial.retract_source("tool:feed")

    jobs = {
        "derive": lambda: chain(DEPTH, kb),
        "confidence, valid_until": lambda: (kb.confidence(top), kb.valid_until(top)),
        "dependents, explain": lambda: (kb.dependents("n0"), kb.explain(top)),
        "retract, restore, changes": lambda: (kb.retract("n0"), kb.restore("n0"), kb.changes()),
        "what_if, retract_source": in_trial,
        "replay": kb.replay,
        "to_dict, from_dict": lambda: BeliefBase.from_dict(kb.to_dict(), rules=[abs]),
        "support on a loop": lambda: (kb.derive("n0", abs, top), kb.support("n0"), kb.confidence(top)),
        "resolve, propagate": lambda: (
            kb.assert_("n0", 1),
            kb.resolve_conflicts(PreferNewest()),
            kb.propagate(),
        ),
        "erase": lambda: kb.erase("n0"),
    }
    table(
        f"A chain {DEPTH:,} deep", ["calls", "s"], ([name, f"{timed(job):.2f}"] for name, job in jobs.items())
    )


def build_million():
    start = time.process_time()
    count = len(beliefs.portfolio(20_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{count:,}", f"{time.process_time() - start:.1f}", f"{peak / 2**20:,.0f}"


def million():
    table("A million beliefs (target: 1 GB)", ["beliefs", "s", "peak MB"], [apart(build_million)])


def write_fifty(location, name):
    with BeliefBase.open(location) as kb:
        for i in range(50):
            kb.assert_(f"{name}:{i}", f"written by {name} as number {i}.")


def durable_row(backend, location, folder):
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=write_fifty, args=(location, name)) for name in "xyz"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    with BeliefBase.open(location) as kb:
        kept, start = len(kb), time.perf_counter()
        for i in range(100):
            kb.assert_(f"single:{i}", i)
        rate = 100 / (time.perf_counter() - start)
        with kb.batch():
            chain(3000, kb)
        kb.erase("x:7")
        stored = [entry.body or "" for entry in kb.log.entries()]
        stored += [file.read_text("latin-1") for file in folder.iterdir()]
        left = sum(text.count("by x as number 7.") for text in stored)
        reopen = timed(lambda: BeliefBase.open(location, rules=[abs]).close())
        from_start = timed(lambda: kb.as_of(kb.now()))
        return backend, kept, f"{rate:,.0f}", f"{reopen:.2f}", f"{from_start:.2f}", left, kb.replay()["ok"]


def durable():
    from tests.postgres import Cluster, find_binaries

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        places = {"JSONL": str(folder / "base.jsonl"), "SQLite": str(folder / "base.db")}
        if binaries := find_binaries():
            places["PostgreSQL"] = stack.enter_context(Cluster(binaries, durable=True)).new_database()
        table(
            "A durable base: 3 processes × 50 writes, 100 more, a batch of 3,000, then one erasure",
            [
                *("backend", "kept of 150", "writes per wall s", "reopen s", "without checkpoint s"),
                *("erased copies left", "verifies"),
            ],
            (durable_row(backend, location, folder) for backend, location in places.items()),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, million, durable, linear, deep)}
    for name in sys.argv[1:] or parts:
        parts[name]()
