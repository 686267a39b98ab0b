"""Decisions from plain functions and hard checks: searched exactly, stored and replayed."""

from typing import TYPE_CHECKING, Any

from .declare.answers import Answer, AnswerType, Question
from .declare.catalog import Catalog
from .declare.outputs import MISSING, Decision, Fail, Quote
from .declare.typed import FactTypeError
from .engine.records import Record, Result
from .response import Response
from .system import System
from .traces.trace import Trace

if TYPE_CHECKING:
    from .storage import JSONLStorage, PostgresStorage, SQLiteStorage, TraceStorage

__version__ = "0.1.0"

__all__ = [
    "MISSING",
    "Answer",
    "AnswerType",
    "Catalog",
    "Decision",
    "FactTypeError",
    "Fail",
    "JSONLStorage",
    "PostgresStorage",
    "Question",
    "Quote",
    "Record",
    "Response",
    "Result",
    "SQLiteStorage",
    "System",
    "Trace",
    "TraceStorage",
    "__version__",
]


def __getattr__(name: str) -> Any:
    """Load the stores only for a program that uses one."""
    if name not in __all__:
        raise AttributeError(f"module 'solvi' has no attribute {name!r}")
    from . import storage

    return getattr(storage, name)
