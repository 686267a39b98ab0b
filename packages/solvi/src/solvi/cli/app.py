"""The verbs, put together."""

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def root() -> None:
    """Decisions from plain functions and hard checks."""


def main() -> None:
    """Run the command line."""
    app(prog_name="solvi")
