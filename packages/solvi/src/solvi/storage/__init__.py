"""Keeping decisions in a tamper-evident log, and finding, replaying and counting them."""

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
]
