"""The verbs that keep a store: `erase` and `archive`, and `verify`, `copy` and `salvage` for any log."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from tracecore import open_log
from tracecore.support import Archives, DamagedStore, NewStore, PublicKey, Side, WhichSide, printable

from ..report.blocks import Code
from .errors import failing_on_damage, finish
from .inputs import RecordId, Store, existing_store
from .output import BAD, GOOD, Json, count, print_json, print_rows, progress_bar, say, warn


def verify(
    store: Store,
    anchor: Annotated[
        str | None, typer.Option(metavar="COUNT:HASH", help="An earlier head, which exposes a full rewrite.")
    ] = None,
    seal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An earlier seal, which does so too.")
    ] = None,
    public: PublicKey = None,
    archives: Archives = None,
    as_json: Json = False,
) -> None:
    """Check that no record was edited, moved or removed. Exits with 1 if one was."""
    with existing_store(store) as storage, progress_bar("Verifying") as progress:
        result = storage.verify(anchor, seal=seal, public=public, archives=archives or (), progress=progress)
        if result["ok"] and storage.log.owner() == "corollary":
            warn("this is a belief base, whose checkpoints only corollary verify compares with its events")
    if as_json:
        print_json(result)
    elif result["ok"]:
        say(f"ok: {count(result['count'], 'record')} in one unbroken chain", GOOD)
        say(f"head {result['head']['count']}:{result['head']['hash']}")
        if "sealed" in result:
            say(f"the seal holds for the first {count(result['sealed'], 'record')}")
        if "archived" in result and not archives:
            say(f"{count(result['archived'], 'earlier record')} went to an archive; check it with --archive")
        if "compacted" in result:
            say(
                f"{count(result['compacted'], 'earlier record')} went to no archive, and cannot be read again"
            )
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
    with (
        failing_on_damage(),
        open_log(source, read_only=True) as old,
        open_log(target) as new,
        progress_bar("Copying") as progress,
    ):
        head = old.copy_to(new, progress=progress)
    if as_json:
        print_json(
            {"source": old.location, "target": new.location, "count": head.count, "head": head._asdict()}
        )
    else:
        say(f"copied {count(head.count, 'record')} to {new.location}", GOOD)
        say(f"head {head.count}:{head.hash}")


def archive(
    store: Store,
    before: Annotated[
        str, typer.Option(metavar="TIME", help="Move what is older: ISO date or time, or epoch.")
    ],
    to: Annotated[str, typer.Option(metavar="DST", help="A new store, or the one last archived to.")],
    as_json: Json = False,
) -> None:
    """Move old records to another store. Anchors and seals still hold, and a kill loses nothing."""
    with (
        failing_on_damage(),
        existing_store(store, to_write=True) as storage,
        progress_bar("Archiving") as progress,
    ):
        result = storage.archive(before, to, progress=progress)
    if as_json:
        print_json({**result._asdict(), "head": result.head._asdict()})
    else:
        say(f"moved {count(result.moved, 'record')}" if result.moved else "no record is that old", GOOD)


def salvage(
    source: DamagedStore, target: NewStore, side: WhichSide = Side.OURS, as_json: Json = False
) -> None:
    """Copy the longest part that verifies, and say what was left. Exits with 1 if there is no such part."""
    with (
        open_log(source, read_only=True) as old,
        open_log(target) as new,
        progress_bar("Salvaging") as progress,
    ):
        result = old.salvage_to(new, side=side.value, progress=progress)
    if as_json:
        print_json({**result._asdict(), "head": result.head._asdict()})
    else:
        print_rows([seq, Code(id), why] for seq, id, why in result.problems)
        say(f"copied {count(result.copied, 'record')} to {new.location}, and left {result.left:,}")
    finish(bool(result.head.count or not result.problems))


def erase(
    store: Store,
    record_id: RecordId,
    reason: Annotated[str, typer.Option(help="Why; this stays in the store.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first on a terminal.")] = False,
    as_json: Json = False,
) -> None:
    """Erase one record's content for good. The store notes the erasure, and still verifies."""
    with existing_store(store, to_write=True) as storage:
        entry = storage.log.find(record_id)
        if sys.stdin.isatty() and not yes:
            question = f"Erase the {entry.kind} record {entry.id} from {storage.location} for good?"
            typer.confirm(printable(question), abort=True, err=True)
        erased = storage.erase(record_id, reason)
    if as_json:
        print_json({"erased": erased})
    else:
        say(f"erased {', '.join(erased)}" if erased else f"{entry.id} was erased before")
