"""examples/optima on instances with known optima, and two random job shops, beside OR-Tools CP-SAT.

CP-SAT runs under `$PEER_PYTHON`, which needs the `ortools` package.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples" / "optima"


def job_shop(size):
    """Each job visits every machine once, in a random order, for 1 to 99 minutes."""
    rng = random.Random(size)
    jobs = [[[machine, rng.randint(1, 99)] for machine in rng.sample(range(size), size)] for _ in range(size)]
    return {"name": f"job shop {size}x{size}", "jobs": jobs}


def results(*command):
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in printed.splitlines()]


def cells(found):
    return f"{found['value']}{'' if found['exact'] else ', not proved'} | {found['seconds']:.3f}"


def compare(kind, script, path, peer):
    instances = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    ours = results(sys.executable, script, path)
    theirs = results(peer, HERE / "optima_cpsat.py", kind, path) if peer else [None] * len(ours)
    for instance, found, other in zip(instances, ours, theirs, strict=True):
        optimum = instance.get("optimum", other["value"] if other and other["exact"] else None)
        if found["exact"] and optimum not in (None, found["value"]):
            sys.exit(f"{instance['name']}: {found['value']} was called exact, but the optimum is {optimum}")
        beside = "- | - | -"
        if other:
            ratio = found["seconds"] / other["seconds"]
            beside = f"{cells(other)} | {'' if found['exact'] else 'over '}{ratio:.2f}"
        print(f"| {instance['name']} | {optimum or '-'} | {cells(found)} | {beside} |", flush=True)


def main():
    peer, data = os.environ.get("PEER_PYTHON"), os.environ.get("SHARED_DATA")
    if not peer or subprocess.run([peer, "-c", "import ortools"], stderr=subprocess.DEVNULL).returncode:
        peer = None
        print("CP-SAT is left out: set PEER_PYTHON to an interpreter that has ortools.\n")
    if not data:
        print("The public instances are left out: SHARED_DATA is not set.\n")
    print("| Instance | Optimum | search | CPU seconds | CP-SAT | CPU seconds | search / CP-SAT |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    if data:
        compare("knapsack", EXAMPLES / "knapsack.py", Path(data) / "optima" / "knapsack.jsonl", peer)
        compare("tour", EXAMPLES / "tour.py", Path(data) / "optima" / "tsp.jsonl", peer)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "shops.jsonl"
        path.write_text("".join(json.dumps(job_shop(size)) + "\n" for size in (6, 10)), encoding="utf-8")
        compare("jobshop", HERE / "optima_jobshop.py", path, peer)
    print(
        "\nOne worker each, imports not counted. The examples' times include the winner's trace and replay."
    )


if __name__ == "__main__":
    main()
