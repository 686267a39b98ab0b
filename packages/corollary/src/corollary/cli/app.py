"""The verbs, put together."""

from collections.abc import Callable
from typing import Annotated

import typer

from .. import __version__
from .checking import verify
from .finding import search
from .keeping import archive, compact, salvage
from .output import MaskingGroup, guarded
from .reading import conflicts, history, proof, show, why
from .sealing import keygen, receipt, seal, verify_receipt
from .serving import mcp
from .writing import assert_, repair, retract

_VERBS: list[Callable[..., None]] = [
    show,
    search,
    why,
    proof,
    verify,
    conflicts,
    history,
    retract,
    repair,
    mcp,
]
_VERBS += [compact, archive, salvage, keygen, seal, receipt, verify_receipt]

app = typer.Typer(cls=MaskingGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"corollary {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Inspect, check and correct a belief base.

    Exit codes: 0 done, 1 a check found a problem, 2 the command could not run.
    """


for verb in _VERBS:
    app.command()(guarded(verb))
# So that a negative number is a value and not an option.
app.command("assert", context_settings={"ignore_unknown_options": True})(guarded(assert_))
