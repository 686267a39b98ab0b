"""The verbs that only read."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from ..belief import Belief, Status, parse_ref
from ..frontend import views
from ..kernel import BeliefBase
from .options import AsJson, AsOf, Key, Keys, Location, Output, Rules, Strict, check_output, read_base
from .output import FOUND_A_PROBLEM, say, say_json, say_lines, write_out


def show(
    store: Location,
    keys: Keys = None,
    everything: Annotated[bool, typer.Option("--all", help="Also the revisions that are OUT.")] = False,
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """List what is believed, or every revision of some keys."""
    with read_base(store, rules, as_of) as kb:
        beliefs = _revisions(kb, keys) if keys else kb.beliefs(None if everything else Status.IN)
        if as_json:
            say_json([views.belief(kb, belief) for belief in beliefs])
        else:
            disputed = kb.conflicted_keys()
            say_lines([_row(kb, belief, disputed) for belief in beliefs], "(no beliefs)")


def _revisions(kb: BeliefBase, keys: list[str]) -> list[Belief]:
    for key in keys:
        kb.status(key)  # refuses an unknown key or ref
    return [b for key in keys for b in kb.revisions(parse_ref(key)[0]) if key in (b.key, b.ref)]


def _row(kb: BeliefBase, belief: Belief, disputed: set[str]) -> str:
    remark = kb.why_out(belief.ref) or ("in conflict" if belief.key in disputed else "")
    row = (
        f"{kb.status(belief.ref):<3} {kb.confidence(belief.ref):.2f}  {belief}  [{views.source(kb, belief)}]"
    )
    return f"{row}  ({remark})" if remark else row


def why(store: Location, key: Key, rules: Rules = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Say why a belief is IN or OUT, and what uses it."""
    with read_base(store, rules, as_of) as kb:
        if as_json:
            say_json(views.why(kb, key))
        else:
            say(kb.explain(key))


def proof(
    store: Location,
    keys: Annotated[list[str], typer.Argument(metavar="KEY...", help="The keys or refs to prove.")],
    html: Annotated[bool, typer.Option("--html", help="A self-contained page.")] = False,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="A Mermaid flowchart.")] = False,
    dot: Annotated[bool, typer.Option("--dot", help="A Graphviz digraph.")] = False,
    as_json: AsJson = False,
    seal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="As JSON, proven under this seal.")
    ] = None,
    output: Output = None,
    rules: Rules = None,
    as_of: AsOf = None,
    strict: Strict = False,
) -> None:
    """Show all that a belief rests on."""
    if html + mermaid + dot + as_json > 1:
        raise ValueError("choose one of --html, --mermaid, --dot and --json")
    if seal and (html or mermaid or dot or as_of):
        raise ValueError(
            "a sealed proof is JSON, and is of the base as it stands; leave out the other options"
        )
    check_output(output)
    with read_base(store, rules, as_of, strict=strict) as kb:
        if seal:
            write_out(json.dumps(kb.sealed_proof(*keys, seal=seal), indent=2) + "\n", output)
            return
        evidence = kb.proof(*keys)
        if html:
            text = evidence.to_html(kb)
        elif mermaid or dot:
            text = evidence.to_mermaid() if mermaid else evidence.to_dot()
        elif as_json:
            text = evidence.to_json()
        else:
            text = evidence.render() if output else str(evidence)
    if output:
        output.write_text(text + "\n", encoding="utf-8")
    elif html or mermaid or dot or as_json:
        typer.echo(text.encode())  # each of these formats has escaped its text already, and is UTF-8
    else:
        say(text)


def conflicts(
    store: Location,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if there are any.")] = False,
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """List the open conflicts."""
    with read_base(store, rules, as_of) as kb:
        found = kb.conflicts()
        if as_json:
            say_json([views.conflict(kb, conflict) for conflict in found])
        else:
            say_lines(found, "(no conflicts)")
    if check and found:
        raise typer.Exit(FOUND_A_PROBLEM)


def history(
    store: Location,
    keys: Keys = None,
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only the newest N.")] = None,
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """List what was asserted, derived and retracted, oldest first."""
    with read_base(store, rules, as_of) as kb:
        refs = {belief.ref for belief in _revisions(kb, keys or [])}
        events = [event for event in kb.history if not keys or event.ref in refs][-(last or 0) :]
    if as_json:
        say_json([views.event(event) for event in events])
    else:
        say_lines(events, "(no history)")
