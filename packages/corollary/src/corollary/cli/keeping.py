"""The verbs that keep a durable store small and whole."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from tracecore import LogDamaged
from tracecore.support import DamagedStore, NewStore, Side, WhichSide

from .. import stores
from ..kernel import BeliefBase
from .options import AsJson, Durable, durable, read_time
from .output import FOUND_A_PROBLEM, complain, say, say_json, say_lines


def compact(store: Durable, as_json: AsJson = False) -> None:
    """Forget for good the history, and the old revisions that nothing believed rests on."""
    with _whole_base(store) as kb:
        revisions, entries = kb.compact()
    if as_json:
        say_json({"revisions": revisions, "entries": entries})
    else:
        say(f"Forgot {revisions:,} old revisions, and dropped {entries:,} entries.")


def archive(
    store: Durable,
    before: Annotated[str, typer.Option(metavar="TIME", help="Move what is older (ISO 8601, default UTC).")],
    to: Annotated[str, typer.Option(metavar="DST", help="A new store, or the one last archived to.")],
    as_json: AsJson = False,
) -> None:
    """Move old records to another store. What is believed stays, and anchors and seals still hold."""
    moment = read_time(before, "--before")
    with _whole_base(store) as kb:
        revisions, entries = kb.archive(moment, to)
    if as_json:
        say_json({"revisions": revisions, "entries": entries})
    else:
        say(
            f"Moved {entries:,} entries, with {revisions:,} old revisions."
            if entries
            else "Nothing is that old."
        )


def salvage(
    source: DamagedStore, target: NewStore, side: WhichSide = Side.OURS, as_json: AsJson = False
) -> None:
    """Copy the longest part that verifies, and say what was left. Exits with 1 if there is no such part."""
    result = stores.salvage(durable(source), target, side=side.value)
    if as_json:
        say_json({**result._asdict(), "head": result.head._asdict()})
    else:
        lines = [f"Copied {result.copied:,} entries, and left {result.left:,}."]
        say_lines([*lines, *(f"entry {seq}: {reason}" for seq, _, reason in result.problems)], "")
    if result.problems and not result.head.count:
        raise typer.Exit(FOUND_A_PROBLEM)


@contextmanager
def _whole_base(store: str) -> Iterator[BeliefBase]:
    try:
        with stores.needing_no_rules(), BeliefBase.open(durable(store), create=False) as kb:
            yield kb
    except LogDamaged as error:
        complain("error", error)
        raise typer.Exit(FOUND_A_PROBLEM) from None
