"""What the command prints, and how it ends."""

from __future__ import annotations

import json
import re
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from tracecore.support import mask_usage_errors, printable, without_passwords

from ..frontend.store import MISTAKES

FOUND_A_PROBLEM = 1
COULD_NOT_RUN = 2


def say(text: object) -> None:
    """Print lines of text. Nothing in a belief can reach the terminal as a control character."""
    encoding = sys.stdout.encoding or "utf-8"
    lines = "\n".join(map(printable, str(text).split("\n")))
    print(lines.encode(encoding, "backslashreplace").decode(encoding))


def say_lines(items: list[Any], if_none: str) -> None:
    """Print each item on one line, whatever it holds."""
    say("\n".join(printable(str(item)) for item in items) or if_none)


def say_json(data: Any) -> None:
    """Print JSON."""
    print(json.dumps(data, indent=2))


def write_out(text: str, file: Path | None) -> None:
    """Print or save text as UTF-8 with plain newlines, whatever the terminal: a signature is over bytes."""
    if file:
        file.write_bytes(text.encode())
    else:
        typer.echo(text.encode(), nl=False)


class MaskingGroup(TyperGroup):
    """Keeps passwords out of the usage errors that typer prints itself, which quote the arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Read the options that come before the verb."""
        with mask_usage_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Read the verb's arguments and run it."""
        with mask_usage_errors():
            return super().invoke(ctx)


def guarded(verb: Callable[..., None]) -> Callable[..., None]:
    """Have a verb report warnings and the user's mistakes in one line each, without a traceback."""

    @wraps(verb)
    def run(*args: Any, **kwargs: Any) -> None:
        with warnings.catch_warnings():
            warnings.showwarning = _warn
            try:
                verb(*args, **kwargs)
            except BrokenPipeError:
                raise  # the reader has seen enough, which typer takes quietly
            except MISTAKES as error:
                complain("error", error)
                raise typer.Exit(COULD_NOT_RUN) from None

    return run


def _warn(message: object, *where: object, **more: object) -> None:
    # The library names its own keyword arguments, which are one option here.
    complain("warning", re.sub(r"\bin (?:rules|constraints)=", "with --rules", str(message)))


def complain(kind: str, message: object) -> None:
    """Print an error or a warning as one line that holds no password."""
    if isinstance(message, OSError) and message.filename:
        message = f"{message.filename}: {message.strerror}"
    print(f"{kind}: {printable(without_passwords(str(message)))}", file=sys.stderr)
