"""The wording that both siblings' error messages share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .inert_text import printable

# A URL's password runs to the last @, since people forget to escape one. The other form is `password=...`.
_PASSWORDS = r"(?is)(\w:/{1,2}[^:/\s]*:).*(?=@)|(password\s*=\s*)(?:'[^']*'|[^\s&]+)"


def without_passwords(text: str) -> str:
    """A message that may quote a database's address, with the password starred out."""
    return re.sub(_PASSWORDS, lambda found: f"{found[1] or found[2]}***", text)


@contextmanager
def mask_usage_errors() -> Iterator[None]:
    """Make a usage error safe to show on its way to typer, which prints it and quotes the arguments."""
    try:
        yield
    except Exception as error:
        if hasattr(error, "format_message"):
            lines = without_passwords(vars(error)["message"]).split("\n")
            vars(error)["message"] = "\n".join(map(printable, lines))
        raise


def error_text(error: BaseException) -> str:
    """`<Type>: <message>`."""
    return f"{type(error).__name__}: {error}"


def choices(name: object, known: Iterable[str]) -> str:
    """What to say after a name that is not among `known`."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(str(name), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {names}"
