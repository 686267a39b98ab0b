"""The `verify` verb."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from tracecore import open_log
from tracecore.support import Archives, PublicKey

from ..frontend import views
from ..frontend.store import is_snapshot
from ..kernel import BeliefBase
from ..kernel.persist.audit import holds_base
from ..proof import Proof
from ..stores import verify_store
from ..verify import VerificationReport
from .options import AsJson, AsOf, Keys, Location, Rules, Strict, read_base
from .output import FOUND_A_PROBLEM, say, say_json, say_lines


def verify(
    store: Location,
    keys: Keys = None,
    proof: Annotated[
        Path | None, typer.Option("--proof", help="Check a proof saved as JSON against the store.")
    ] = None,
    anchor: Annotated[
        str | None,
        typer.Option("--anchor", metavar="COUNT:HASH", help="An earlier head that the log must still hold."),
    ] = None,
    seal: Annotated[Path | None, typer.Option(metavar="FILE", help="A seal that the log must match.")] = None,
    public: PublicKey = None,
    archives: Archives = None,
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
    strict: Strict = False,
) -> None:
    """Check the log's hash chain and checkpoints, then the proof of everything believed, or of some keys."""
    if proof and keys:
        raise ValueError("give either keys or --proof")
    chain = None
    if not is_snapshot(store):
        chain = verify_store(store, anchor, seal=seal, public=public, archives=archives or ())
    elif anchor or seal or public or archives:
        option = "--anchor" if anchor else "--archive" if archives else "--seal"
        raise ValueError(f"{option} needs a durable store: a snapshot has no hash chain")
    report = VerificationReport(())
    is_whole = chain is None or chain["ok"]
    if is_whole and (keys or proof or not _is_part_of_archive(store)):
        with read_base(store, rules, as_of, strict=strict) as kb:
            report = _check_proof(kb, keys, proof)
    if as_json:
        say_json(views.verification(report) | {"ok": is_whole and report.ok, "log": chain})
    else:
        if chain is not None:
            say_lines(_describe(chain, bool(archives)), "")
        if is_whole:
            say(report if report.results else "There are no beliefs to verify.")
    if not (is_whole and report.ok):
        raise typer.Exit(FOUND_A_PROBLEM)


def _is_part_of_archive(store: str) -> bool:
    """Whether it holds records that mean nothing without those before them."""
    if is_snapshot(store):
        return False
    with open_log(store, read_only=True) as log:
        return log.owner() == "corollary" and not holds_base(log)


def _check_proof(kb: BeliefBase, keys: list[str] | None, saved: Path | None) -> VerificationReport:
    if saved:
        return Proof.from_json(saved.read_bytes()).verify(kb)
    roots = keys or [belief.ref for belief in kb]
    return kb.proof(*roots).verify(kb) if roots else VerificationReport(())


def _describe(chain: dict[str, Any], with_archives: bool) -> list[str]:
    if not chain["ok"]:
        return ["The log is DAMAGED.", *(f"entry {seq}: {reason}" for seq, _, reason in chain["problems"])]
    lines = ["The log is intact. Its head is {count}:{hash}".format(**chain["head"])]
    if "sealed" in chain:
        lines.append(f"The seal holds for its first {chain['sealed']:,} entries.")
    if "archived" in chain and not with_archives:
        lines.append(f"{chain['archived']:,} earlier entries are in an archive; check it with --archive.")
    if "compacted" in chain:
        lines.append(f"{chain['compacted']:,} earlier entries were compacted away.")
    return lines
