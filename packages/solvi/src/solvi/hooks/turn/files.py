"""Small JSON files in a project's state folder, which several hook processes may want at once."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from tracecore.support import exclusive

from ..agents.payload import Object
from ..project import keep_out_of_git


@contextmanager
def locked(path: str) -> Iterator[Object]:
    """Hold a file's content for a block, and write it back. It is a cache, so damage reads as empty."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    keep_out_of_git(path)
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file, exclusive(file):
        try:
            data = json.loads(file.read())
        except ValueError:
            data = None
        data = data if isinstance(data, dict) and data.get("format") == 1 else {"format": 1}
        yield data
        file.seek(0)
        file.truncate()
        file.write(json.dumps(data | {"format": 1}).encode())
        file.flush()
