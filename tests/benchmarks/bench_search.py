"""Search beside a hand-written loop and the peer; its memory; what workers gain; time limits."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from solvi import Catalog, Question, System
from solvi.search import Tree, search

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
    return search(gate(check), {}, "ok", space, into="x", budget=10**9, **options)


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
        faster = theirs["seconds"] / seconds
        print(f"| `{name}` | {theirs['asked']:,} | {seconds * 1000:.1f} ms | {ratios} | {faster:.1f}× |")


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


if __name__ == "__main__":
    if sys.argv[1:]:
        peak_after(int(sys.argv[1]))
    else:
        beside_the_loop()
        memory()
        workers()
        time_limits()
