"""Telling the caller how the search for a plan is going."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..support.wording import show


class Progress(NamedTuple):
    """The search so far. `plan` and `cost` are None until a legal plan is found."""

    moves: int
    plan: Any
    cost: Any
    seconds: float


@contextmanager
def reporting(
    progress: bool | Callable[[Progress], Any] | None,
) -> Iterator[Callable[[Progress], Any] | None]:
    """The function to tell: the caller's own, one that draws a line on standard error, or none."""
    if progress and progress is not True and not callable(progress):
        raise TypeError(f"progress must be True or a function of a Progress, not {show(progress)}")
    if progress is not True:
        yield progress or None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def draw(now: Progress) -> None:
        best = "no legal plan yet" if now.plan is None else f"best cost {show(now.cost)}"
        line = f"plan: {now.seconds:.1f} s, {now.moves:,} moves, {best}"
        live.update(Text(line, no_wrap=True, overflow="ellipsis"), refresh=True)

    # No refresh thread, so that workers can still be forked.
    console = Console(stderr=True)
    with Live(
        console=console, auto_refresh=False, transient=console.is_terminal, redirect_stdout=False
    ) as live:
        yield draw
