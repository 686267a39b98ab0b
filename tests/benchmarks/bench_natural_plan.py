"""examples/natural_plan on NATURAL PLAN: how many plans are valid and golden, and its CPU time."""

import json
import os
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

from natural_plan_judge import JUDGES

SOLVE = Path(__file__).parents[2] / "examples" / "natural_plan" / "solve.py"
COLUMNS = ["problems", "valid", "exact", "replayed", "matches golden", "one answer", "of those, golden"]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def score(kind, path):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    started = cpu_of_children()
    printed = subprocess.run([sys.executable, SOLVE, kind, path], stdout=subprocess.PIPE, check=True).stdout
    counts = Counter(seconds=cpu_of_children() - started)
    for row, found in zip(rows, map(json.loads, printed.splitlines()), strict=True):
        valid, golden, only = JUDGES[kind](row, found["plan"])
        marks = [True, valid, found["exact"], found["replayed"], golden, only, only and golden]
        counts.update(column for column, mark in zip(COLUMNS, marks, strict=True) if mark)
    return counts


def main():
    if not os.environ.get("SHARED_DATA"):
        print("NATURAL PLAN: skipped, since SHARED_DATA is not set")
        return
    folder = Path(os.environ["SHARED_DATA"]) / "natural-plan"
    scores = {kind: score(kind, folder / f"{kind}.jsonl") for kind in JUDGES}
    scores["all"] = sum(scores.values(), Counter())
    print(f"| NATURAL PLAN | {' | '.join(COLUMNS)} | CPU seconds |\n|---|{'---:|' * (len(COLUMNS) + 1)}")
    for kind, counts in scores.items():
        print(f"| {kind} | {' | '.join(str(counts[c]) for c in COLUMNS)} | {counts['seconds']:.1f} |")
    print("\nA meeting plan matches when it meets the golden number of friends, which is always one number.")


if __name__ == "__main__":
    main()
