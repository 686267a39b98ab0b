"""The `verify` verb."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from tracecore import open_log

from ..frontend import views
from ..frontend.store import is_snapshot
from ..kernel import BeliefBase
from ..proof import Proof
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
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
    strict: Strict = False,
) -> None:
    """Check the log's hash chain, then the proof of everything believed, or of some keys."""
    if proof and keys:
        raise ValueError("give either keys or --proof")
    chain = _check_chain(store, anchor)
    report = VerificationReport(())
    is_whole = chain is None or chain["ok"]
    if is_whole:
        with read_base(store, rules, as_of, strict=strict) as kb:
            report = _check_proof(kb, keys, proof)
    if as_json:
        say_json(views.verification(report) | {"ok": is_whole and report.ok, "log": chain})
    else:
        if chain is not None:
            say_lines(_describe(chain), "")
        if is_whole:
            say(report if report.results else "There are no beliefs to verify.")
    if not (is_whole and report.ok):
        raise typer.Exit(FOUND_A_PROBLEM)


def _check_chain(store: str, anchor: str | None) -> dict[str, Any] | None:
    if not is_snapshot(store):
        with open_log(store, create=False) as log:
            return log.verify(anchor)
    if anchor:
        raise ValueError("--anchor needs a durable store: a snapshot has no hash chain")
    return None


def _check_proof(kb: BeliefBase, keys: list[str] | None, saved: Path | None) -> VerificationReport:
    if saved:
        return Proof.from_json(saved.read_bytes()).verify(kb)
    roots = keys or [belief.ref for belief in kb]
    return kb.proof(*roots).verify(kb) if roots else VerificationReport(())


def _describe(chain: dict[str, Any]) -> list[str]:
    if chain["ok"]:
        return ["The log is intact. Its head is {count}:{hash}".format(**chain["head"])]
    return ["The log is DAMAGED.", *(f"entry {seq}: {reason}" for seq, _, reason in chain["problems"])]
