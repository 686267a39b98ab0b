"""Search beside a hand-written loop and the peer; its memory; what workers gain; time limits; beams.

Name sections (loop, memory, first, workers, limits, beams) to run only those.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

from solvi import Catalog, Question, System
from solvi.search import SearchRun, Tree, search

HERE = Path(__file__).parent
ROUNDS = 5


def gate(check):
    cat = Catalog()
    cat.check(hard=True, then={"ok": "no"})(check)
    cat.rule("ok")(yes)
    return System(cat, [Question("ok", "Is it allowed?")])


def yes() -> bool:
    return True


def ask(check, space, **options):
    return search(gate(check), {}, "ok", space, into="x", budget=None, **options)


def output_of(python, *arguments):
    return json.loads(subprocess.run([python, *arguments], check=True, stdout=subprocess.PIPE).stdout)


def beside_the_loop():
    runs = [output_of(sys.executable, HERE / "search.py") for _ in range(ROUNDS)]
    peer = output_of(os.environ["PEER_PYTHON"], HERE / "search.py")
    print("| Workload | Asks | solvi | × the loop | The peer, × the loop | Faster than the peer |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, theirs in peer.items():
        assert runs[0][name]["result"] == theirs["result"], name
        seconds, ratios = statistics.median(run[name]["seconds"] for run in runs), " | "
        if theirs["loop_seconds"]:
            ours = statistics.median(run[name]["seconds"] / run[name]["loop_seconds"] for run in runs)
            ratios = f"{ours:.2f} | {theirs['seconds'] / theirs['loop_seconds']:.0f}"
            faster = theirs["seconds"] / theirs["loop_seconds"] / ours
        else:  # with no loop to measure against, the two take turns
            pythons = (os.environ["PEER_PYTHON"], sys.executable)
            turns = [[output_of(p, HERE / "search.py", name)[name]["seconds"] for p in pythons] for _ in runs]
            faster = statistics.median(slow / fast for slow, fast in turns)
        print(f"| `{name}` | {theirs['asked']:,} | {seconds * 1000:.1f} ms | {ratios} | {faster:.1f}× |")


def first_search():
    """`search.py` searches one state again and again, so a large one is hashed only in its first rounds."""
    import search as workloads

    print("\n| Workload | × the loop, on a state that is new |\n|---|--:|")
    for name in ("slots", "held"):
        made, ratios = [workloads.WORKLOADS[name]() for _ in range(31)], []
        for workload in made:
            times = []
            workloads.timed(workload.solve, times)
            workloads.timed(workload.loop, times)
            ratios.append(times[0] / times[1])
        print(f"| `{name}` | {statistics.median(ratios):.2f} |")


def not_a_third(x):
    return x % 3 > 0


def peak_after(count):
    assert ask(not_a_third, iter(range(count)), objective=lambda x: x % 1000).asked == count
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def memory():
    print("\n| Candidates from a generator | Peak memory |\n|--:|--:|")
    for count in (10**4, 10**7):
        print(f"| {count:,} | {output_of(sys.executable, __file__, str(count)):.1f} MB |")


def busy(x):
    until = time.thread_time() + 0.001
    while time.thread_time() < until:
        pass
    return True


def waiting(x):
    time.sleep(0.01)
    return True


def bits(depth):
    return Tree((), lambda node: [(*node, 0), (*node, 1)] if len(node) < depth else [], lambda node: True)


def tours(stops, dominance=True):
    """Paths through random points, keyed by the stops visited and the last; and their length."""
    rng = random.Random(stops)
    points = [complex(rng.randrange(1000), rng.randrange(1000)) for _ in range(stops)]
    way = [[round(abs(a - b)) for b in points] for a in points]
    nearest = [sorted(range(stops), key=row.__getitem__) for row in way]
    least = [sorted(row)[1] for row in way]

    def length(path):
        return sum(way[a][b] for a, b in pairwise(path))

    tree = Tree(
        (0,),
        lambda path: [(*path, stop) for stop in nearest[path[-1]] if stop not in path],
        lambda path: len(path) == stops,
        bound=lambda path: length(path) + sum(least) - sum(least[stop] for stop in path),
    )
    if dominance:
        tree.key, tree.dominance = lambda path: (frozenset(path), path[-1]), length
    return tree, length


def wall(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def bare_pool():
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(busy, range(2047), chunksize=64))


def with_threads(check, space, objective):
    with ThreadPoolExecutor(16) as pool:
        ask(check, space, objective=objective, executor=pool)


def workers():
    print("\n| Checks | Space | Workers | Faster than one |\n|---|---|---|--:|")
    bare = wall(lambda: list(map(busy, range(2047)))) / statistics.median(wall(bare_pool) for _ in range(3))
    print(f"| 1 ms of CPU | 2,047 calls | a bare pool of 2 processes | {bare:.2f}× |")
    for name, space, objective in (("a list of 2,047", range(2047), abs), ("a tree of 2,047", bits(10), sum)):
        one = wall(lambda s=space, o=objective: ask(busy, s, objective=o))
        two = [wall(lambda s=space, o=objective: ask(busy, s, objective=o, workers=2)) for _ in range(3)]
        print(f"| 1 ms of CPU | {name} | `workers=2` | {one / statistics.median(two):.2f}× |")
    shared_keys()
    threads()


def shared_keys():
    def sums(depth):
        def children(node):
            return [(*node, step) for step in range(3)] * (len(node) < depth)

        return Tree((), children, key=lambda node: (len(node), sum(node)))

    for checks, check, depth, stops in (("1 ms of CPU", busy, 40, 11), ("10 ms of waiting", waiting, 14, 9)):
        paths, length = tours(stops)
        shortest = {"objective": length, "maximize": False}
        for name, space, options in (
            ("a tree with a `key`", sums(depth), {"objective": sum}),
            ("a tree with `dominance` and a bound", paths, shortest),
            ("the same, best-first", paths, {**shortest, "strategy": "best"}),
            ("the same, in beams", paths, {**shortest, "strategy": "beam"}),
        ):
            run = partial(ask, check, space, prune=check, **options)
            print(f"| {checks} | {name} | `workers=2` | {wall(run) / wall(partial(run, workers=2)):.2f}× |")


def threads():
    for name, space, objective in (("a list of 511", range(511), abs), ("a tree of 511", bits(8), sum)):
        one = wall(lambda s=space, o=objective: ask(waiting, s, objective=o))
        many = [wall(lambda s=space, o=objective: with_threads(waiting, s, o)) for _ in range(3)]
        print(f"| 10 ms of waiting | {name} | 16 threads | {one / statistics.median(many):.1f}× |")


def time_limits():
    print("\n| `time_limit=0.3`, checks of 1 ms | Worst overshoot in 5, with the winner's ask |\n|---|--:|")
    tree = bits(60)
    tree.bound = lambda node: 61 + sum(node)
    cases = {"depth-first": {}, "best-first": {"strategy": "best"}, "`workers=2`": {"workers": 2}}
    for name, options in cases.items():
        took = [wall(lambda o=options: ask(busy, tree, objective=len, time_limit=0.3, **o)) for _ in range(5)]
        print(f"| {name} | {(max(took) - 0.3) * 1000:.0f} ms |")
    open_nodes()


def open_nodes():
    print("\n| Checks that take no time | Nodes seen | 10 s | Resumed for 1 s | The same, from data |")
    print("|---|--:|--:|--:|--:|")
    for name, kind, options in (
        ("best-first, tuples", tuple, {}),
        ("best-first, lists", list, {}),
        ("best-first, `workers=2`", tuple, {"workers": 2}),
        ("beams", tuple, {"strategy": "beam"}),
    ):
        tree = Tree(kind(), lambda n, kind=kind: [kind((*n, step)) for step in range(16)] * (len(n) < 12))
        tree.complete, tree.bound = lambda node: len(node) == 12, lambda node: -len(node)
        options = {"prune": "anything", "objective": lambda node: -99, "strategy": "best", **options}
        runs, over = [None], []
        for limit in (10, 1, 1, 1, 1):
            stopped = SearchRun.from_dict(runs[-1].to_dict()) if len(over) == 4 else runs[-1]
            started = time.perf_counter()
            runs.append(ask(anything, tree, time_limit=limit, resume=stopped, **options))
            over.append((time.perf_counter() - started - limit) * 1000)
        worst = " | ".join(f"{ms:.0f} ms" for ms in (over[0], max(over[1:4]), over[4]))
        print(f"| {name} | {runs[1].asked:,} | {worst} |")


def anything(x):
    return True


def beams():
    print(
        "\n| Shortest path, 5 s | depth | with `dominance` | beam | with `dominance` |\n|---|--:|--:|--:|--:|"
    )
    for stops in (14, 40, 80):
        cells = []
        for strategy, dominance in (("depth", False), ("depth", True), ("beam", False), ("beam", True)):
            tree, length = tours(stops, dominance)
            run = ask(anything, tree, objective=length, maximize=False, strategy=strategy, time_limit=5)
            cells.append(f"{run.value:,}" + f", exact in {run.seconds:.1f} s" * run.exact)
        print(f"| {stops} stops | {' | '.join(cells)} |")


# A process inherits its parent's peak memory, so `memory` comes before this one has grown.
SECTIONS = {"loop": beside_the_loop, "memory": memory, "first": first_search, "workers": workers}
SECTIONS.update(limits=time_limits, beams=beams)

if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdecimal():
        peak_after(int(sys.argv[1]))
    else:
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section]()
