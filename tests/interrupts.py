"""Raising KeyboardInterrupt at a chosen line of the packages' own code."""

import os
import sys
from pathlib import Path

import tracecore

PACKAGES = str(Path(tracecore.__file__).parents[3])


def _traced(work, on_line):
    def trace(frame, event, _):
        if event == "line":
            on_line(frame)
        return trace if frame.f_code.co_filename.startswith(PACKAGES) else None

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(None)


def lines_of(work, skip=()):
    """For each line that `work` runs, how many it has run before. A soak also has each line's repeats.

    Outside a soak, the lines of files in the folders named in `skip` are left out.
    """
    seen = []
    _traced(work, lambda frame: seen.append((frame.f_code, frame.f_lineno)))
    if os.environ.get("HYPOTHESIS_PROFILE") == "soak":
        return list(range(len(seen)))
    last = {line: number for number, line in enumerate(seen)}
    return sorted(n for (code, _), n in last.items() if not set(skip) & set(Path(code.co_filename).parts))


def interrupted(work, number):
    """Run `work`, interrupting it before that line. Gives the error; None if it never got so far."""
    left = iter(range(number))

    def count(frame):
        if next(left, None) is None:
            raise KeyboardInterrupt

    try:
        _traced(work, count)
    except KeyboardInterrupt as error:
        return error
    return None
