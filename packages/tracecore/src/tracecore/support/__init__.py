"""What solvi and corollary both need, and their users do not.

The siblings import from `tracecore`, from here and from `textmatch`, and only the names in each `__all__`.
`files` and `locks` write safely. `inert_text`, `messages` and `readable` prepare text for a reader, and
`textmatch` reads figures and quotes in it. `loading` imports the code that a user names, and `waiting`
crosses between synchronous and asynchronous code. `arguments` has what the two command lines share, and
`tables` looks at many rows at once.

A module is imported when one of its names is first used, because a hook process pays for every import.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .arguments import Archives, DamagedStore, NewStore, PublicKey, Side, WhichSide
    from .files import write_atomically
    from .inert_text import printable
    from .loading import CodeLoader, LoadError, failure_text, place_of, run_loading, short_path
    from .locks import exclusive
    from .messages import choices, error_text, mask_usage_errors, without_passwords
    from .readable import Readable, moment_text, number_text
    from .tables import count_text_keys
    from .waiting import in_thread, wait_for

__all__ = [
    "Archives",
    "CodeLoader",
    "DamagedStore",
    "LoadError",
    "NewStore",
    "PublicKey",
    "Readable",
    "Side",
    "WhichSide",
    "choices",
    "count_text_keys",
    "error_text",
    "exclusive",
    "failure_text",
    "in_thread",
    "mask_usage_errors",
    "moment_text",
    "number_text",
    "place_of",
    "printable",
    "run_loading",
    "short_path",
    "wait_for",
    "without_passwords",
    "write_atomically",
]

_MODULES = {
    "arguments": ("Archives", "DamagedStore", "NewStore", "PublicKey", "Side", "WhichSide"),
    "files": ("write_atomically",),
    "inert_text": ("printable",),
    "loading": ("CodeLoader", "LoadError", "failure_text", "place_of", "run_loading", "short_path"),
    "locks": ("exclusive",),
    "messages": ("choices", "error_text", "mask_usage_errors", "without_passwords"),
    "readable": ("Readable", "moment_text", "number_text"),
    "tables": ("count_text_keys",),
    "waiting": ("in_thread", "wait_for"),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = found = getattr(import_module(f"{__name__}.{module}"), name)
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
