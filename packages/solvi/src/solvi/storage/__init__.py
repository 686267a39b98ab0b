"""Keeping decisions in a tamper-evident log, and finding, replaying and counting them.

A `store` is a tracecore log whose records are laid out as `stored` says, and found by a `query`.
`quick` replays many of them fast. `summary` and `runs` count the decisions and the searches for a report.
"""

from .recheck import verify_receipt
from .store import (
    DamagedRecordWarning,
    JSONLStorage,
    PostgresStorage,
    SQLiteStorage,
    TraceStorage,
    open_storage,
)
from .stored import Stored

__all__ = [
    "DamagedRecordWarning",
    "JSONLStorage",
    "PostgresStorage",
    "SQLiteStorage",
    "Stored",
    "TraceStorage",
    "open_storage",
    "verify_receipt",
]
