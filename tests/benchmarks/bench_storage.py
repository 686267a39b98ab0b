"""Storage: speed beside the peer, a million records, crowds of writers and kills.

Name sections (peer, million, crowd, kills) to run only those. All of it takes about fifteen
minutes and 5 GB of temporary space.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]
FILES = {"JSON lines": "log.jsonl", "SQLite": "log.db"}
MILLION = 1_000_000


def five_steps():
    from solvi import Answer, Catalog, Question, System

    cat = Catalog()

    @cat.fn
    def subtotal(price, quantity):
        return price * quantity

    @cat.fn
    def total(subtotal, shipping):
        return subtotal + shipping

    @cat.check(hard=True, then={"approve": "no"})
    def within_limit(total, limit):
        return total <= limit

    @cat.check
    def small(total):
        return total < 100

    @cat.rule("approve")
    def approve(small, customer):
        return small or customer == "known"

    return System(cat, [Question("approve", "Approve?", Answer.yes_no(), requires=["within_limit"])])


def responses(system, count):
    order = {"quantity": 3, "shipping": 5, "limit": 500, "customer": "new"}
    return [system.ask({"price": n % 150, **order}) for n in range(count)]


def timed(action):
    """(wall seconds, CPU seconds)"""
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - wall, time.process_time() - cpu


def single_saves(store, batch):
    """The median wall time of a save."""
    return median(timed(lambda r=response: store.save(r))[0] for response in batch)


def speed_worker(path):
    """Runs under our interpreter and under the peer's."""
    warnings.simplefilter("ignore")
    import solvi
    from solvi.storage import JSONLStorage, SQLiteStorage

    sync = {} if Path(solvi.__file__).is_relative_to(ROOT) else {"fsync": True}
    store = SQLiteStorage(path) if path.endswith(".db") else JSONLStorage(path, **sync)
    batch = responses(five_steps(), 2200)
    single = single_saves(store, batch[:200])
    batched = timed(lambda: store.save_many(batch[200:]))[0] / 2000
    reports = []
    verify = timed(lambda: reports.append(store.verify()))[1] / 2200
    assert reports[0]["ok"] and reports[0]["count"] == 2200
    store.close()
    return {"single": single, "batched": batched, "verify": verify, "size": os.path.getsize(path) / 2200}


def fill_worker(path):
    """Fill a log with a million decisions, then time saves to it in turn with saves to a new log."""
    from solvi.storage import open_storage
    from solvi.storage.query import decision_tags

    with open_storage(path) as store:
        batch = responses(five_steps(), 200)
        store.save_many(batch)
        # Real bodies, encoded once: encoding is timed beside the peer, and here would only add minutes.
        drafts = [(decision_tags(entry.data), entry.body) for entry in store.log.entries()]
        for _ in range((MILLION - 400) // 200):
            with store.log.transaction() as transaction:
                transaction._drafts += [(time.time(), "ask", *draft) for draft in drafts]
        with open_storage(Path(path).with_stem("new")) as new:
            turns = [(single_saves(store, [one]), single_saves(new, [one])) for one in batch]
    return median(full / empty for full, empty in turns)


def read_worker(path, replays):
    """Verify the whole log, then replay the decisions from position `MILLION - replays` on."""
    from solvi.storage import open_storage

    with open_storage(path) as store:
        found = []
        verify = timed(lambda: found.append(store.verify()))[1]
        assert found[0]["ok"] and found[0]["count"] == MILLION
        since = next(store.log.entries(MILLION - int(replays))).time
        replay = timed(lambda: found.append(store.replay_all(five_steps(), since=since)))[1]
        assert found[1] == []
    return {"verify": verify, "replay": replay, "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}


def run(worker, *arguments, python=sys.executable):
    return json.loads(subprocess.check_output([python, __file__, worker.__name__, *map(str, arguments)]))


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def peer():
    if not (python := os.environ.get("PEER_PYTHON")):
        print("\nSet PEER_PYTHON to compare with the peer.")
        return
    rows = []
    for backend, name in FILES.items():
        ours, theirs = [], []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                ours.append(run(speed_worker, f"{folder}/our-{name}"))
                theirs.append(run(speed_worker, f"{folder}/their-{name}", python=python))
        for key, label, scale, target in [
            ("verify", "verify, CPU µs a record", 1e6, 5),
            ("batched", "batched save, µs a record", 1e6, 3),
            ("single", "single durable save, µs", 1e6, 1),
            ("size", "bytes a record", 1, 1),
        ]:
            we, they = (min(figures[key] for figures in side) * scale for side in (ours, theirs))
            rows.append([backend, label, f"{we:,.0f}", f"{they:,.0f}", f"{they / we:.2f}×", f"{target}×"])
    header = ["Backend", "Measure", "Ours", "Peer", "Peer / ours", "Target"]
    table("Five-step decisions beside the peer (best of three)", header, rows)


def million():
    replays, rows = int(os.environ.get("REPLAYS", MILLION)), []
    for backend, name in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            saves, reads = run(fill_worker, f"{folder}/{name}"), run(read_worker, f"{folder}/{name}", replays)
        rates = f"{MILLION / reads['verify']:,.0f}", f"{replays / reads['replay']:,.0f}"
        rows.append([backend, f"{saves:.2f}×", *rates, reads["peak"] // 1024])
    header = ["Backend", "Save / on a new log", "Verified a CPU second", "Replayed a CPU second", "Peak MB"]
    table(
        f"A million decisions: all verified, the last {replays:,} replayed (set REPLAYS for fewer)",
        header,
        rows,
    )


def crowd():
    from tests import postgres
    from tests.tracecore.logs import backends as logs

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        places = {backend: f"{folder}/{name}" for backend, name in FILES.items()}
        if binaries := postgres.find_binaries():
            places["PostgreSQL"] = stack.enter_context(
                postgres.Cluster(binaries, durable=True)
            ).new_database()
        rows = [[backend, logs.crowd(place, writers=4, appends=500)] for backend, place in places.items()]
    table("4 processes × 500 appends", ["Backend", "Records in one verified chain"], rows)


def kills():
    from tests.tracecore.logs import backends as logs

    rows = []
    for backend, name in FILES.items():
        acknowledged = leftovers = 0
        for first in range(0, 200, 10):  # ten kills a log keep verifying quick
            with tempfile.TemporaryDirectory() as folder:
                rounds = [logs.kill_once(f"{folder}/{name}", seed) for seed in range(first, first + 10)]
            acknowledged += rounds[-1][0]
            leftovers += sum(set_aside for _, set_aside in rounds)
        rows.append([backend, 200, acknowledged, leftovers])
    header = ["Backend", "Kills survived", "Acknowledged records, all found", "Fragments set aside"]
    table(
        "SIGKILL during appends, batches and erasures (a loss or false alarm stops this script)", header, rows
    )


if __name__ == "__main__":
    names = sys.argv[1:] or ["peer", "million", "crowd", "kills"]
    if names[0].endswith("_worker"):
        print(json.dumps(globals()[names[0]](*names[1:])))
    else:
        sys.path.insert(0, str(ROOT))
        for section in names:
            globals()[section]()
