"""Solve one problem of each kind, then verify and replay the stored decisions."""

import json
import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

from solve import KINDS

from solvi import System

PROBLEMS = Path(__file__).parent / "problems"


def say(label: str, text: object) -> None:
    """Print a labelled paragraph."""
    print(textwrap.fill(str(text), 100, initial_indent=f"  {label:<9}", subsequent_indent=" " * 11))


def show(name: str, folder: Path) -> bool:
    """Solve the first problem of a kind, and tell whether its record holds up."""
    kind = KINDS[name]
    row = json.loads((PROBLEMS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()[0])
    system = System(kind.catalog, kind.QUESTIONS, storage=folder / f"{name}.jsonl")
    with system.storage as store:
        run = kind.solve(system, row["prompt_0shot"])
        chain = store.verify()
        replay = store.get(run.response.stored_id).trace.replay(system)
    print(f"\n{name}: {row['id']}")
    say("problem", row["prompt_0shot"])
    say("plan", json.dumps(kind.plan(run)))
    say("search", f"{run.asked} asked; {run.why_exact}")
    say("stored", f"decision {run.response.stored_id}")
    say("verify", f"ok, {chain['count']} records chained" if chain["ok"] else chain["problems"])
    say("replay", f"ok, {replay['steps']} steps gave the same answer" if replay["ok"] else replay["summary"])
    return run.exact and chain["ok"] and replay["ok"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        held_up = [show(name, Path(scratch)) for name in KINDS]
    sys.exit(0 if all(held_up) else 1)
