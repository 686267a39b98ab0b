"""How a command ends: exit codes, and errors as one line that holds no password."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from tracecore import LogDamaged
from tracecore.support import failure_text, mask_usage_errors, place_of, without_passwords

from ..support.wording import error_text
from .output import BAD, say, warn

FAILED, MISUSE = 1, 2
MAX_WARNINGS = 10  # a ruined store has one for each record


class Misuse(Exception):
    """The command cannot do what was asked. The message says why, and what to do."""


def finish(ok: bool) -> None:
    """End with exit code 1 unless `ok`."""
    if not ok:
        raise typer.Exit(FAILED)


def complain(error: BaseException) -> None:
    """Say what went wrong."""
    if place_of(error):
        message = failure_text(error)
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, KeyError) and error.args:
        message = str(error.args[0])
    elif isinstance(error, Misuse | OSError | ValueError | TypeError | ImportError):
        message = str(error)
    else:
        message = f"{error_text(error)} (set SOLVI_TRACEBACK=1 to see where)"
    say(f"solvi: {without_passwords(message)}", BAD, stderr=True)


@contextmanager
def failing_on_damage() -> Iterator[None]:
    """End with exit code 1 if the block meets a damaged store."""
    try:
        yield
    except LogDamaged as error:
        complain(error)
        raise typer.Exit(FAILED) from None


class GuardedGroup(TyperGroup):
    """Runs every verb so that errors and warnings come out as plain lines."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Read the options that come before the verb."""
        with _guard():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Read the verb's arguments and run it."""
        with _guard():
            return super().invoke(ctx)


@contextmanager
def _guard() -> Iterator[None]:
    numbers = itertools.count(1)

    def show_warning(message: object, *_: object, **__: object) -> None:
        if (number := next(numbers)) <= MAX_WARNINGS:
            warn(without_passwords(str(message)))
        elif number == MAX_WARNINGS + 1:
            warn("there are more warnings, not shown")

    with warnings.catch_warnings(), mask_usage_errors():
        warnings.showwarning = show_warning
        try:
            yield
        except (typer.Exit, typer.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if hasattr(error, "format_message"):  # typer shows these itself
                raise
            if os.environ.get("SOLVI_TRACEBACK"):
                raise
            complain(error)
            raise typer.Exit(MISUSE) from None
