"""Storage: speed beside the peer, a million records, crowds of writers and kills.

Name sections (peer, replay, million, crowd, kills) to run only those. All of it takes about ten
minutes and 5 GB of temporary space; `replay` alone takes under two. Set PEER_PYTHON to an interpreter
that has the peer, and EARLIER_SOLVI to the `solvi` command of an earlier release to compare replays with it.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]
FILES = {"JSON lines": "log.jsonl", "SQLite": "log.db"}
MILLION = 1_000_000
REPLAYED = 2000  # decisions in each store of the `replay` section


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


def thirteen_steps():
    """Typed parts that read floats, dates, a list and a dict, for three questions."""
    from solvi import Answer, Catalog, Fail, Question, System

    cat = Catalog()

    @cat.fn
    def amounts(lines: list[dict]) -> list[float]:
        return [line["price"] * line["count"] for line in lines]

    @cat.fn
    def net(amounts: list[float]) -> float:
        return sum(amounts)

    @cat.fn
    def charges(net: float, customer: dict) -> dict:
        return {"tax": round(net * customer["tax"], 2), "shipping": 0.0 if net > 200 else 7.5}

    @cat.fn
    def gross(net: float, charges: dict) -> float:
        return net + sum(charges.values())

    @cat.fn
    def days_left(ordered: date, wanted: date) -> int:
        return (wanted - ordered).days

    @cat.check(hard=True, then={"accept": "no", "ship": "hold"})
    def has_credit(gross: float, customer: dict):
        return gross <= customer["credit"] or Fail(f"{gross:.2f} is over the credit")

    @cat.check(hard=True, then={"ship": "hold"})
    def in_time(days_left: int) -> bool:
        return days_left > 0

    @cat.check
    def regular(customer: dict) -> bool:
        return customer["orders"] > 3

    @cat.fn
    def largest(amounts: list[float]) -> float:
        return max(amounts)

    @cat.check
    def balanced(largest: float, net: float) -> bool:
        return largest < 0.8 * net

    @cat.rule("accept")
    def accept(regular: bool, gross: float) -> bool:
        return regular or gross < 500

    @cat.rule("ship")
    def ship(days_left: int) -> str:
        return "express" if days_left < 4 else "post"

    @cat.rule("review")
    def review(balanced: bool, note: str) -> bool:
        return not balanced or "urgent" in note

    ways = Answer.choice(["post", "express", "hold"])
    questions = {"accept": Answer.yes_no(), "ship": ways, "review": Answer.yes_no()}
    return System(cat, [Question(name, f"{name}?", answer) for name, answer in questions.items()])


def orders(system, count):
    """About a quarter of them fail a hard check."""
    rng = random.Random(7)
    for _ in range(count):
        ordered = date(2026, 1, 1) + timedelta(rng.randrange(300))
        lines = [
            {"item": f"A{rng.randrange(999)}", "price": rng.randrange(9999) / 100, "count": rng.randint(1, 5)}
            for _ in range(rng.randint(1, 5))
        ]
        customer = {"tax": 0.19, "credit": rng.randrange(300, 3000), "orders": rng.randrange(9)}
        dates = {"ordered": ordered, "wanted": ordered + timedelta(rng.randrange(9))}
        note = rng.choice(["", "urgent", "für Zoë"])
        yield system.ask({"lines": lines, "customer": customer, **dates, "note": note})


DECISIONS = {"five steps": (five_steps, responses), "thirteen steps": (thirteen_steps, orders)}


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
    from tracecore.logs.transaction import Draft

    with open_storage(path) as store:
        batch = responses(five_steps(), 200)
        store.save_many(batch)
        # Real bodies, encoded once: encoding is timed beside the peer, and here would only add minutes.
        drafts = [(decision_tags(entry.data), entry.body) for entry in store.log.entries()]
        for _ in range((MILLION - 400) // 200):
            with store.log.transaction() as transaction:
                transaction.drafts += [Draft(time.time(), "ask", *draft) for draft in drafts]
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


def write_worker(path, decisions):
    """Runs under our interpreter and under the earlier release's, as does `replay_worker`."""
    from solvi.storage import open_storage

    build, ask = DECISIONS[decisions]
    with open_storage(path) as store:
        store.save_many(ask(build(), REPLAYED))


def replay_worker(path, decisions):
    """Decisions replayed a CPU second. A fast side replays the store several times."""
    from solvi.storage import open_storage

    system, failures, seconds = DECISIONS[decisions][0](), [], []
    with open_storage(path) as store:
        store.last().response(system).trace.replay(system)  # leaves out the imports of any first replay
        while sum(seconds) < 0.6:
            seconds.append(timed(lambda: failures.extend(store.replay_all(system)))[1])
        assert failures == [] and len(store) == REPLAYED
    return REPLAYED * len(seconds) / sum(seconds)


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


def replay():
    pythons = {"this release": sys.executable}
    if earlier := os.environ.get("EARLIER_SOLVI"):
        pythons["the earlier release"] = str(Path(earlier).with_name("python"))
    rows = []
    for decisions, (backend, name) in product(DECISIONS, FILES.items()):
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{number}-{name}" for number in range(len(pythons))]
            for path, python in zip(paths, pythons.values(), strict=True):
                run(write_worker, path, decisions, python=python)
            # We replay each release's store, and then the earlier release replays its own.
            turns = [(path, sys.executable) for path in paths]
            turns += [(paths[1], pythons["the earlier release"])] if earlier else []
            rounds = [[run(replay_worker, p, decisions, python=py) for p, py in turns] for _ in range(5)]
        rates = [median(column) for column in zip(*rounds, strict=True)]
        ratios = [f"{median(one[n] / one[-1] for one in rounds):.1f}×" for n in range(len(turns) - 1)]
        rows.append([decisions, backend, *(f"{rate:,.0f}" for rate in rates), *ratios])
    header = ["Decisions", "Backend", "Ours"]
    if earlier:
        header += ["Ours, on its store", "Earlier release", "Ours / earlier", "The same, on its store"]
    table(f"Decisions replayed a CPU second, {REPLAYED:,} to a store (median of five)", header, rows)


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
    names = sys.argv[1:] or ["peer", "replay", "million", "crowd", "kills"]
    if names[0].endswith("_worker"):
        print(json.dumps(globals()[names[0]](*names[1:])))
    else:
        sys.path.insert(0, str(ROOT))
        for section in names:
            globals()[section]()
