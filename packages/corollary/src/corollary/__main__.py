"""The `corollary` command."""

import sys
from importlib.util import find_spec


def main() -> None:
    """Run the command line, or say in one line what it needs."""
    if find_spec("typer") is None:
        print("the corollary command needs the 'cli' extra: pip install typer rich", file=sys.stderr)
        sys.exit(2)
    from .cli.app import app

    app(prog_name="corollary")


if __name__ == "__main__":
    main()
