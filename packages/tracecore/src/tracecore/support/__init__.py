"""What solvi and corollary both need, and their users do not.

The siblings import from `tracecore` and from here, and only the names in `__all__`. `files` and `locks`
write safely, `inert_text` and `messages` prepare text for a reader, `loading` imports the code that a user
names, and `waiting` crosses between synchronous and asynchronous code.

A module is imported when one of its names is first used, because a hook process pays for every import.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .files import write_atomically
    from .inert_text import printable
    from .loading import CodeLoader, LoadError, failure_text, place_of, run_loading, short_path
    from .locks import exclusive
    from .messages import choices, error_text, mask_usage_errors, without_passwords
    from .waiting import in_thread, wait_for

__all__ = [
    "CodeLoader",
    "LoadError",
    "choices",
    "error_text",
    "exclusive",
    "failure_text",
    "in_thread",
    "mask_usage_errors",
    "place_of",
    "printable",
    "run_loading",
    "short_path",
    "wait_for",
    "without_passwords",
    "write_atomically",
]

_MODULES = {
    "files": ("write_atomically",),
    "inert_text": ("printable",),
    "loading": ("CodeLoader", "LoadError", "failure_text", "place_of", "run_loading", "short_path"),
    "locks": ("exclusive",),
    "messages": ("choices", "error_text", "mask_usage_errors", "without_passwords"),
    "waiting": ("in_thread", "wait_for"),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = found = getattr(import_module(f"{__name__}.{module}"), name)
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
