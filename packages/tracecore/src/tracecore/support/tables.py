"""Looking at all the rows of a table at once."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from itertools import chain
from operator import countOf
from typing import Any

# A dict shows the garbage collector its values, and its keys too unless every one is exactly a `str`. So one
# count tells if they all are, several times faster than looking at them. Later Pythons hide some values.
_SHOWS_EVERY_VALUE = sys.implementation.name == "cpython" and sys.version_info < (3, 13)


def count_text_keys(rows: Sequence[dict[Any, Any]]) -> int | None:
    """How many keys these plain dicts have in all, or None unless each is a `str` and of no subclass."""
    keys = sum(map(len, rows))
    if _SHOWS_EVERY_VALUE and len(gc.get_referents(*rows)) == keys:
        return keys
    return keys if countOf(map(type, chain.from_iterable(rows)), str) == keys else None
