"""Stored values, answers and times as a reader would write them."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import Any

from tracecore import Opaque, decode
from tracecore.support import Readable

MAX_SHOWN = 4000


class _Readable(Readable):
    def repr_int(self, x: int, level: int) -> str:
        return super().repr_int(x, level) if x.bit_length() < MAX_SHOWN else "<a very large number>"

    def repr_Opaque(self, x: Opaque, level: int) -> str:
        if x.tag not in ("$enum", "$object"):
            return f"<{x.name} {x.payload}>"
        content = decode(x.payload[1])
        if x.tag == "$enum":
            return f"{x.name}({self.repr1(content, level - 1)})"
        return f"{x.name}({', '.join(f'{k}={self.repr1(v, level - 1)}' for k, v in content.items())})"

    def repr_UUID(self, x: object, level: int) -> str:
        return str(x)


_readable = _Readable(items=50, characters=MAX_SHOWN)


def value_text(encoded: Any) -> str:
    """A value in its stored form, as text of a bounded length. It needs none of the user's classes."""
    text = _readable.repr(decode(encoded))
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}..."


def time_text(epoch: float, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """A moment in UTC."""
    try:
        return (datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=epoch)).strftime(pattern)
    except (OverflowError, ValueError):  # a clock may count in other units, and a time may be damaged
        return str(epoch)
