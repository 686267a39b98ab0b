"""Decisions from plain functions and hard checks: searched exactly, stored and replayed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .declare.answers import Answer, AnswerType, Question
    from .declare.catalog import Catalog
    from .declare.outputs import MISSING, Decision, Fail, Quote
    from .declare.typed import FactTypeError
    from .engine.records import Record, Result
    from .response import Response
    from .storage import JSONLStorage, PostgresStorage, SQLiteStorage, TraceStorage
    from .system import System
    from .traces.trace import Trace

__version__ = "0.2.0"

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

# The modules that hold those names. They are imported when a name is first used, because every
# `solvi hook` process imports this package, and some need none of them.
_CORE = (
    "declare.answers declare.catalog declare.outputs declare.typed engine.records response system "
    "traces.trace"
)


def __getattr__(name: str) -> Any:
    """Load the core when a name is first used, and the stores only for a program that uses one."""
    for home in () if name.startswith("_") else [*_CORE.split(), *["storage"] * name.endswith("Storage")]:
        found = vars(import_module(f"{__name__}.{home}"))
        globals().update({each: found[each] for each in __all__ if each in found and each not in globals()})
    if name not in globals():
        raise AttributeError(f"module 'solvi' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
