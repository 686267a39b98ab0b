"""The verbs that keep a store: `erase`, and `verify` and `copy`, which take any tracecore log."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from tracecore import LogDamaged, open_log
from tracecore.support import printable

from ..report.blocks import Code
from .errors import FAILED, complain, finish
from .inputs import RecordId, Store, existing_store
from .output import BAD, GOOD, Json, count, print_json, print_rows, progress_bar, say


def verify(
    store: Store,
    anchor: Annotated[
        str | None, typer.Option(metavar="COUNT:HASH", help="An earlier head, which exposes a full rewrite.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check that no record was edited, moved or removed. Exits with 1 if one was."""
    with existing_store(store) as storage, progress_bar("Verifying") as progress:
        result = storage.verify(anchor, progress=progress)
    if as_json:
        print_json(result)
    elif result["ok"]:
        say(f"ok: {count(result['count'], 'record')} in one unbroken chain", GOOD)
        say(f"head {result['head']['count']}:{result['head']['hash']}")
    else:
        print_rows(([seq, Code(id), why] for seq, id, why in result["problems"]), ["Seq", "Id", "Problem"])
        say(
            f"damaged: {count(len(result['problems']), 'problem')} in {count(result['count'], 'record')}", BAD
        )
    finish(result["ok"])


def copy(
    source: Annotated[str, typer.Argument(metavar="SRC", help="The store to copy.")],
    target: Annotated[str, typer.Argument(metavar="DST", help="A new or empty store, of any kind.")],
    as_json: Json = False,
) -> None:
    """Copy a store with its hashes intact. Exits with 1, copying nothing, if it is damaged."""
    try:
        with (
            open_log(source, create=False) as old,
            open_log(target) as new,
            progress_bar("Copying") as progress,
        ):
            head = old.copy_to(new, progress=progress)
    except LogDamaged as error:
        complain(error)
        raise typer.Exit(FAILED) from None
    if as_json:
        print_json(
            {"source": old.location, "target": new.location, "count": head.count, "head": head._asdict()}
        )
    else:
        say(f"copied {count(head.count, 'record')} to {new.location}", GOOD)
        say(f"head {head.count}:{head.hash}")


def erase(
    store: Store,
    record_id: RecordId,
    reason: Annotated[str, typer.Option(help="Why; this stays in the store.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first on a terminal.")] = False,
    as_json: Json = False,
) -> None:
    """Erase one record's content for good. The store notes the erasure, and still verifies."""
    with existing_store(store) as storage:
        entry = storage.log.find(record_id)
        if sys.stdin.isatty() and not yes:
            question = f"Erase the {entry.kind} record {entry.id} from {storage.location} for good?"
            typer.confirm(printable(question), abort=True, err=True)
        erased = storage.erase(record_id, reason)
    if as_json:
        print_json({"erased": erased})
    else:
        say(f"erased {', '.join(erased)}" if erased else f"{entry.id} was erased before")
