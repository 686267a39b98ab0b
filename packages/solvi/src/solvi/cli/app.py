"""The verbs, put together."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from .. import __version__
from . import ask, hook, listing, logs, project, recheck, reports, scaffold, sealing
from .errors import GuardedGroup
from .output import plain
from .solving import plan, search

app = typer.Typer(
    name="solvi",
    cls=GuardedGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None if plain() else "rich",
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 all is well; 1 the verb found what it looks for; 2 misuse.",
)

_VERBS: dict[str, list[Callable[..., None]]] = {
    "Decide": [ask.ask, plan.plan, search.search],
    "Build": [scaffold.init, project.test, project.check],
    "Read a store": [listing.log, reports.show, reports.report],
    "Check a store": [logs.verify, recheck.replay, recheck.diff],
    "Keep a store": [logs.copy, logs.archive, logs.salvage, logs.erase],
    "Let others check a store": [sealing.keygen, sealing.seal, sealing.receipt, sealing.verify_receipt],
}
for panel, verbs in _VERBS.items():
    for verb in verbs:
        app.command(rich_help_panel=panel)(verb)
app.add_typer(hook.app, name="hook", rich_help_panel="Guard a coding agent")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"solvi {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Plans and decisions from plain Python rules: solved, stored and replayed."""


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line (default: `sys.argv`) and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks a character
    app(args, prog_name="solvi")
