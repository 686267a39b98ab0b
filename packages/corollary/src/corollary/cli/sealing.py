"""The verbs that let someone else check a store."""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from tracecore import LogDamaged, SealError, open_log, parse_receipt
from tracecore import keygen as new_key
from tracecore import verify_receipt as check_receipt

from ..rules import Rule
from ..stores import needing_no_rules, verify_sealed_proof
from .options import (
    AsJson,
    Durable,
    Output,
    Public,
    Rules,
    SealFile,
    check_output,
    durable,
    load_logic,
    read_base,
)
from .output import FOUND_A_PROBLEM, complain, say, say_json, write_out


def keygen(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who seals, such as example.org/beliefs.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new file for the key.")],
) -> None:
    """Write a signing key that only you can read, and print the verifier key to hand out."""
    write_out(new_key(name, output) + "\n", None)


def seal(
    store: Durable,
    key: Annotated[Path, typer.Option(metavar="FILE", help="The signing key that keygen wrote.")],
    output: Output = None,
) -> None:
    """Print a signed note that commits to all that the store holds. Exits with 1 if it is damaged."""
    check_output(output)
    try:
        with open_log(durable(store), read_only=True) as log:
            write_out(log.seal(key), output)
    except LogDamaged as error:
        complain("error", error)
        raise typer.Exit(FOUND_A_PROBLEM) from None


def receipt(
    store: Durable,
    name: Annotated[str, typer.Argument(metavar="ID", help="A record's id, or a key or ref to prove.")],
    seal: SealFile,
    output: Output = None,
) -> None:
    """Print one record, or the sealed proof of a belief, for someone who does not have the store."""
    check_output(output)
    if re.fullmatch("[0-9a-f]{16}|[0-9a-f]{64}", name):
        with open_log(durable(store), read_only=True) as log:
            try:
                document = log.receipt(name, seal)
            except KeyError as error:
                raise ValueError(f"{error.args[0]}; for a key of this name, use proof --seal") from None
    else:
        with needing_no_rules(), read_base(durable(store), None, None) as kb:
            document = kb.sealed_proof(name, seal=seal)
    write_out(json.dumps(document, indent=2) + "\n", output)


def verify_receipt(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A receipt or a sealed proof; - for stdin.")],
    public: Public,
    rules: Rules = None,
    as_json: AsJson = False,
) -> None:
    """Check a receipt or a sealed proof, with no store. With --rules, also run the rules again."""
    content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    logic = load_logic(rules)
    try:
        data = parse_receipt(content)
        found, lines = _proof_in(data, public, logic) if "records" in data else _record_in(data, public)
    except SealError as error:
        if as_json:
            say_json({"ok": False, "problem": str(error)})
        else:
            say(f"The receipt is REFUSED: {error}")
        raise typer.Exit(FOUND_A_PROBLEM) from None
    name, count, _ = data["seal"].split("\n", 2)
    if as_json:
        say_json({"ok": True, "sealed_by": name, "sealed": int(count), **found})
    else:
        say(
            "\n".join(
                [f"This is as it was recorded among the {int(count):,} entries that {name} sealed.", *lines]
            )
        )


def _record_in(data: dict[str, Any], public: str) -> tuple[dict[str, Any], list[str]]:
    entry = check_receipt(data, public).entry
    return {"id": entry.id, "record": data["record"]}, [f"{entry.kind} {entry.id}: {entry.body}"]


def _proof_in(data: dict[str, Any], public: str, logic: list[Any]) -> tuple[dict[str, Any], list[str]]:
    rules = [item for item in logic if isinstance(item, Rule)]
    proof = verify_sealed_proof(data, public, rules=rules, types=[t for t in logic if isinstance(t, type)])
    records = [step.justification for step in proof.steps if step.justification]
    cited = (record for record in records if record.source.quote)
    lines = [str(proof), *(f"{r.conclusion} cites {r.source.name}: {r.source.quote!r}" for r in cited)]
    unrun = [] if rules else sorted({record.rule for record in records if record.rule})
    if unrun:
        lines.append(f"These rules were not run again; pass --rules for that: {', '.join(unrun)}")
    return {"proof": proof.to_dict(), "rules_not_run": unrun}, lines
