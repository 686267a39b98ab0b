"""Stores with a long past: one command on a much-corrected base, and seals of a million records.

Usage: python bench_years.py [corrections] [seals]. It takes about ten minutes and 1 GB of temporary space.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from corollary import BeliefBase
from tracecore import backend_of, keygen, open_log, verify_receipt

CORRECTIONS, KEYS, RECORDS, NEW = 400_000, 100, 1_000_000, 10_000
# The command runs under a small process of its own, or it would inherit this one's peak memory.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def places(stack):
    from tests import postgres

    for backend, name in (("JSON lines", "log.jsonl"), ("SQLite", "log.db")):
        yield backend, f"{stack.enter_context(tempfile.TemporaryDirectory())}/{name}"
    if binaries := postgres.find_binaries():
        yield "PostgreSQL", stack.enter_context(postgres.Cluster(binaries, durable=True)).new_database()


def megabytes(location):
    if backend_of(location) == "postgres":
        from tests.tracecore.logs.backends import sql

        tables = (f"pg_total_relation_size('tracecore_{name}')" for name in ("entries", "tags"))
        return sql(location, f"SELECT {' + '.join(tables)}")[0][0] / 1e6
    return sum(file.stat().st_size for file in Path(location).parent.iterdir()) / 1e6


def command(*arguments):
    """The CPU seconds and peak megabytes of one call of the corollary command."""
    program = [sys.executable, "-c", MEASURED, Path(sys.executable).with_name("corollary"), *arguments]
    return tuple(map(float, subprocess.check_output(program).split()))


def correct(location):
    with BeliefBase.open(location) as kb:
        for start in range(0, CORRECTIONS, KEYS):
            with kb.batch():
                for number in range(KEYS):
                    kb.assert_(f"k{number}", start + number, supersede=True)


def everyday(location):
    """The slowest and the largest of three commands, each at its best of three."""
    calls = (["show", location], ["why", location, "k7"], ["assert", location, "k7", "1", "--supersede"])
    seconds, peaks = zip(*(min(command(*call) for _ in range(3)) for call in calls), strict=True)
    return f"{max(seconds):.2f} | {max(peaks):.0f}"


def corrections():
    print(
        "| Backend | Store, MB | A command, s | Its peak, MB | `verify`, s | `compact`, s | Store after, MB |"
    )
    print("| --- " * 7 + "|")
    with ExitStack() as stack:
        for backend, location in places(stack):
            correct(location)
            before = f"{megabytes(location):.0f} | {everyday(location)}"
            verify, compact = (command(verb, location)[0] for verb in ("verify", "compact"))
            print(f"| {backend} | {before} | {verify:.0f} | {compact:.0f} | {megabytes(location):.0f} |")


def cpu(work):
    start = time.process_time()
    return work(), time.process_time() - start


def append(log, count):
    for _ in range(count // NEW):
        with log.transaction() as transaction:
            for number in range(NEW):
                transaction.append("note", {"n": number})
    return transaction.entries[0]


def seals_of(location, key, public):
    with open_log(location) as log:
        early = append(log, NEW)
        append(log, RECORDS - NEW)
        times = [cpu(lambda: log.seal(key))[1]]
        for count in (NEW, 10 * NEW):
            append(log, count)
            seal, seconds = cpu(lambda: log.seal(key))
            times.append(seconds)
        receipt, seconds = cpu(lambda: log.receipt(early.id, seal))
    assert verify_receipt(receipt, public).entry == early
    return (
        " | ".join(f"{time:.2f}" for time in (*times, seconds)) + f" | {len(json.dumps(receipt['proof'])):,}"
    )


def seals():
    print("| Backend | First seal | 10,000 more | 100,000 more | A receipt | Its proof, bytes |")
    print("| --- " * 6 + "|")
    with ExitStack() as stack:
        key = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "key")
        public = keygen("example.org/log", key)
        for backend, location in places(stack):
            print(f"| {backend} | {seals_of(location, key, public)} |", flush=True)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))
    for part in sys.argv[1:] or ("corrections", "seals"):
        {"corrections": corrections, "seals": seals}[part]()
        print()
