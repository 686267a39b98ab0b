"""A rules file's TOML as plain data, kept as JSON between calls.

Importing the TOML parser takes a tenth of a hook call, and the file rarely changes.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress


def parse_toml(text: str) -> dict[str, object]:
    """TOML as plain data."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(text)


def parse_once(path: str, text: str, cache: str) -> object:
    """`parse_toml(text)` for the file at `path`, through the file `cache` if its folder exists."""
    try:
        status = os.stat(path)
    except OSError:
        return parse_toml(text)
    # No repository can bring a cache that says something else than its rules, since it cannot foresee these.
    key = [1, status.st_ino, status.st_ctime_ns, text]
    with suppress(OSError, ValueError, TypeError), open(cache, "rb") as file:
        known, document = json.load(file)
        if known == key:
            return document
    document = parse_toml(text)
    if os.path.isdir(os.path.dirname(cache)) and not os.path.islink(cache):
        from tracecore.support import write_atomically

        with suppress(OSError, TypeError):  # JSON has no dates, and neither has a valid rules file
            write_atomically(cache, json.dumps([key, document]).encode())
    return document
