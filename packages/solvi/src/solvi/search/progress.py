"""Telling the caller how a search is going."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import Any, NamedTuple

from ..support.wording import show
from .problem import Problem
from .tally import Tally

INTERVAL = 0.1  # seconds between reports


class Progress(NamedTuple):
    """A search so far. `best` and `value` are None until a candidate is accepted."""

    asked: int
    accepted: int
    best: Any
    value: Any
    seconds: float


@contextmanager
def reporting(
    progress: bool | Callable[[Progress], object] | None, problem: Problem, tally: Tally
) -> Iterator[Callable[[int], None] | None]:
    """A function to call with the number of asks, as often as is convenient. A last report ends the block."""
    if not progress:
        yield None
        return
    if progress is not True and not callable(progress):
        raise TypeError(f"progress must be True or a function of a Progress, not {progress!r}")
    started = due = monotonic()

    def report(asked: int) -> None:
        nonlocal due
        if (now := monotonic()) >= due:
            due = now + INTERVAL
            top = max(tally.kept.entries, default=None)
            best, value = (problem.shown(top.candidate), top.value) if top else (None, None)
            tell(Progress(asked, tally.accepted, best, value, now - started))

    with _display(problem.options.question) if progress is True else nullcontext(progress) as tell:
        yield report
        due = 0.0
        report(tally.asked)


@contextmanager
def _display(question: str) -> Iterator[Callable[[Progress], Any]]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def draw(now: Progress) -> None:
        line = f"search {show(question)}: {now.asked:,} asked, {now.accepted:,} accepted, {now.seconds:.1f} s"
        if now.accepted:
            line += f"; best {show(now.best if now.value is None else now.value)}"
        live.update(Text(line, no_wrap=True, overflow="ellipsis"), refresh=True)

    # No refresh thread, so that workers can still be forked.
    console = Console(stderr=True)
    with Live(
        console=console, auto_refresh=False, transient=console.is_terminal, redirect_stdout=False
    ) as live:
        yield draw
