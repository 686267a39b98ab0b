"""The command line that the examples share: one JSON line in, one JSON line out."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

from solvi import System
from solvi.search import SearchRun

# After a minute the best so far comes back, marked as not exact.
LIMITS: dict[str, Any] = {"time_limit": 60, "budget": 10**9}


def main(
    system: System, solve: Callable[[dict[str, Any]], SearchRun], solution: Callable[[SearchRun], list[int]]
) -> None:
    """Solve each instance of the file that the command line names."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("file", metavar="FILE", type=Path)
    path = parser.parse_args().file
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {path} as UTF-8 text: {error}")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        started = process_time()
        try:
            instance = json.loads(line)
            run = solve(instance)
        except ValueError as error:  # bad JSON, or an instance that its model refuses
            parser.error(f"line {number} of {path}: {error}")
        found = {"name": instance.get("name"), "value": run.value, "solution": run.response and solution(run)}
        proof = {"exact": run.exact, "replayed": run.replay(system)["ok"], "asked": run.asked}
        print(json.dumps({**found, **proof, "seconds": round(process_time() - started, 4)}), flush=True)
