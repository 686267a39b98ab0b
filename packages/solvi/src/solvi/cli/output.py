"""Writing to the terminal. Text passes through here as text: no markup in it is read, no escape obeyed."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tracecore.support import printable

from ..report.blocks import Code, Outline, Status

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Progress = Callable[[int, int], object]

GOOD, WARN, BAD = "green", "yellow", "bold red"
_STATUS_STYLES = {
    "ok": GOOD,
    "passed": GOOD,
    "exact": GOOD,
    "not exact": WARN,
    "forced": WARN,
    "warning": WARN,
}
MAX_COLUMN = 48  # one longer cell pushes its own row along, not all of them


def plain() -> bool:
    """Has the user asked for text without colours or styles?"""
    return bool(os.environ.get("NO_COLOR"))


def console(stderr: bool = False) -> Console:
    """A console for the streams and the environment as they are now."""
    return Console(stderr=stderr, soft_wrap=True, color_system=None if plain() else "auto")


def say(text: object = "", style: str | None = None, *, stderr: bool = False) -> None:
    """Print one line."""
    console(stderr).print(Text(printable(text), style or ""))


def warn(text: str) -> None:
    """Print a warning, away from the result."""
    say(f"solvi: warning: {text}", WARN, stderr=True)


def print_json(data: Any) -> None:
    """Print JSON, in ASCII so that it is safe on any terminal."""
    print(json.dumps(data, indent=2))


def print_json_list(items: Iterable[Any]) -> None:
    """Print a JSON list, an item a line, as the items come."""
    print("[", end="")
    for number, item in enumerate(items):
        print("," * (number > 0), f"  {json.dumps(item)}", sep="\n", end="")
    print("\n]")


def print_rows(rows: Iterable[Sequence[object]], header: Sequence[str] = (), indent: int = 0) -> None:
    """Print aligned columns. Nothing is cut or wrapped, so each row can be found with grep."""
    lines = [[Text(title, "dim") for title in header]] if header else []
    lines += [[Text(printable(cell), _style(cell)) for cell in row] for row in rows]
    widths = [min(max(cell_len(c.plain) for c in column), MAX_COLUMN) for column in zip(*lines, strict=True)]
    out = console()
    for line in lines:
        text = Text(" " * indent)
        for cell, width in zip(line, widths, strict=True):
            text.append_text(cell).append(" " * (max(width - cell_len(cell.plain), 0) + 2))
        text.rstrip()
        out.print(text)


def print_outline(report: Outline) -> None:
    """Print a report."""
    say(report.title, "bold")
    print_rows(report.facts.items(), indent=2)
    for alert in report.alerts:
        say(alert, BAD)
    for section in report.sections:
        say()
        say(section.title, "bold")
        for table in section.tables:
            print_rows(table.rows, table.header, indent=2)


def count(number: int, noun: str) -> str:
    """A number with its noun, such as `1 case` or `2 cases`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress | None]:
    """A `progress(done, total)` that draws a bar while the block runs; None when not on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import Progress as Bars

    with Bars(console=console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(doing, total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)


def _style(cell: object) -> str:
    return _STATUS_STYLES.get(cell, BAD) if isinstance(cell, Status) else "cyan" * isinstance(cell, Code)
