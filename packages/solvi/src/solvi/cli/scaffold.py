"""`solvi init`: a small project that already works."""

from __future__ import annotations

import os
import shlex
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from .errors import FAILED
from .inputs import write_file
from .output import BAD, Json, print_json, say

_TEMPLATES = Path(__file__).with_name("templates")
_FILES = (
    "catalog.py",
    "cases.json",
    "example.json",
    "README.md",
    ".gitignore",
    ".github/workflows/solvi.yml",
)


class Template(str, Enum):
    """The projects to start from."""

    SUPPORT = "support"
    REFUNDS = "refunds"
    MINIMAL = "minimal"
    SCHEDULE = "schedule"
    ROSTER = "roster"


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")] = Path(),
    template: Annotated[
        Template, typer.Option(case_sensitive=False, help="What it decides.")
    ] = Template.SUPPORT,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: Json = False,
) -> None:
    """Start a project. Exits with 1, writing nothing, if one of its files exists."""
    tables = sorted(path.stem for path in (_TEMPLATES / template.value).glob("*.csv.txt"))
    paths = [folder / name for name in (*_FILES, *tables)]
    existing = [str(path) for path in paths if os.path.lexists(path) and not force]
    written = [] if existing else paths
    for path in written:  # first, so that a folder which cannot be made leaves no half of a project
        path.parent.mkdir(parents=True, exist_ok=True)
    for path in written:
        # Without a byte order mark, Excel garbles the accents in a CSV file.
        write_file(path, "\ufeff" * (path.suffix == ".csv") + _content(template, path.name))
    if as_json:
        print_json({"written": list(map(str, written)), "existing": existing})
    if existing:
        say(f"solvi: nothing was written; --force would replace {', '.join(existing)}", BAD, stderr=True)
        raise typer.Exit(FAILED)
    if not as_json:
        for path in written:
            say(f"wrote {path}")
        enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
        first = "solvi plan catalog.py --html roster.html" if template is Template.ROSTER else "solvi test ."
        say(f"next: {enter}{first} (README.md has more to try)", "bold")


def _content(template: Template, name: str) -> str:
    """The template's own file of that name, else the one that all templates share."""
    source = f"{name.lstrip('.')}.txt"
    own = _TEMPLATES / template.value / source
    return (own if own.exists() else _TEMPLATES / source).read_text("utf-8")
