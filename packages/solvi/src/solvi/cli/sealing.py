"""The verbs that let someone else check a store: `keygen`, `seal`, `receipt` and `verify-receipt`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from tracecore import keygen as new_key

from ..report.blocks import Code
from ..storage import verify_receipt as check_receipt
from .errors import failing_on_damage, finish
from .inputs import OptionalSystem, RecordId, Store, check_output, existing_store, user_code
from .output import BAD, GOOD, Json, print_json, print_rows, say

_Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]


def keygen(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who seals, such as example.org/decisions.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new file for the key.")],
) -> None:
    """Write a signing key that only you can read, and print the verifier key to hand out."""
    _write(new_key(name, output) + "\n", None)


def seal(
    store: Store,
    key: Annotated[Path, typer.Option(metavar="FILE", help="The signing key that keygen wrote.")],
    output: _Output = None,
) -> None:
    """Print a signed note that commits to all that the store holds. Exits with 1 if it is damaged."""
    with failing_on_damage(), existing_store(store) as storage:
        _write(storage.seal(key), output)


def receipt(
    store: Store,
    record_id: RecordId,
    seal: Annotated[Path, typer.Option(metavar="FILE", help="A seal made since the record was stored.")],
    output: _Output = None,
) -> None:
    """Print one record with the proof that it is under a seal, and nothing of any other record."""
    with failing_on_damage(), existing_store(store) as storage:
        _write(json.dumps(storage.receipt(record_id, seal), indent=2) + "\n", output)


def verify_receipt(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A receipt, or - for standard input.")],
    public: Annotated[str, typer.Option(metavar="KEY", help="The verifier key, or a file that holds it.")],
    system: OptionalSystem = None,
    trust_models: Annotated[
        bool, typer.Option("--trust-models", help="Check recorded model outputs instead of calling models.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a receipt, with no store. Exits with 1 if it is false, or if its decision does not replay."""
    content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    with user_code() as loader:
        result = check_receipt(content, public, loader.rules(system)[1] if system else None, trust_models)
    if as_json:
        print_json(result)
    elif result["problem"]:
        say(f"refused: {result['problem']}", BAD)
    else:
        _describe(result)
    finish(result["ok"])


def _describe(result: dict[str, Any]) -> None:
    record, replay = result["record"], result["replay"]
    sealed = f"the {result['sealed']:,} that {result['sealed_by']} sealed"
    say(f"ok: the {record['kind']} record {record['id']} is among {sealed}", GOOD)
    rows = (
        [question, Code(json.dumps(a)), status]
        for question, (a, _, status) in record.get("answers", {}).items()
    )
    print_rows(rows, indent=2)
    if replay:
        say(
            "ok: the decision replays" if replay["ok"] else f"did not replay: {replay['summary']}",
            GOOD if replay["ok"] else BAD,
        )
        print_rows(([f"step {s}", Code(name), why] for s, name, why in replay["mismatches"]), indent=2)


def _write(text: str, output: Path | None) -> None:
    """Always as UTF-8 with plain newlines: a signature is over those bytes."""
    if output:
        check_output(output)
        output.write_bytes(text.encode())
    else:
        typer.echo(text.encode(), nl=False)
