"""Solve planning problems written in English, with rules and search and no model.

Each line of FILE is a JSON object with `id` and `prompt_0shot`, and each line printed has `id`, `plan`,
`exact` and `replayed`. A problem that cannot be read gets `id` and `error`, and the exit status is 1.
"""

import argparse
import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import calendars
import meetings
import trips

from solvi import System

KINDS = {"calendar": calendars, "meeting": meetings, "trip": trips}


def answer(kind: ModuleType, system: System, line: str, number: int) -> dict[str, Any]:
    """What to print for one line of the file."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        why = getattr(error, "msg", error)
        return {"id": None, "error": f"line {number} is not JSON ({why}); write one object a line"}
    if not isinstance(row, dict) or "id" not in row or not isinstance(row.get("prompt_0shot"), str):
        known = row.get("id") if isinstance(row, dict) else None
        return {"id": known, "error": f"line {number} must be an object with id and the text prompt_0shot"}
    try:
        run = kind.solve(system, row["prompt_0shot"])
    except KeyError as error:  # the space found no fact `problem`; the message ends with the reason
        return {"id": row["id"], "error": error.args[0].split("Unreadable: ", 1)[-1]}
    if run.response is None:
        return {"id": row["id"], "plan": None, "exact": run.exact, "replayed": False, "why": run.escalation}
    return {"id": row["id"], "plan": kind.plan(run), "exact": run.exact, "replayed": run.replay(system)["ok"]}


def main() -> int:
    """Print one JSON line a problem."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("file", metavar="FILE", type=Path)
    args = parser.parse_args()
    try:
        lines = args.file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {args.file} as UTF-8 text: {error}")
    if not any(map(str.strip, lines)):
        print(f"{args.file} holds no problems", file=sys.stderr)
    kind, failed = KINDS[args.kind], False
    system = System(kind.catalog, kind.QUESTIONS)
    for number, line in enumerate(lines, 1):
        if line.strip():
            found = answer(kind, system, line, number)
            failed |= "error" in found
            print(json.dumps(found))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
