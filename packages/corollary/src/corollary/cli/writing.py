"""The verbs that change a base. Each also repairs what rules and formulas can."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any, NoReturn

import typer

from ..belief import Belief
from ..changes import Propagation
from ..frontend import views
from ..kernel import BeliefBase
from .options import AsJson, Key, Location, Rules, Strict, Tools, load_tools, open_store, read_time
from .output import FOUND_A_PROBLEM, say_json, say_lines


def assert_(
    store: Location,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The belief's key.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="JSON, or else text.")],
    text: Annotated[bool, typer.Option("--text", help="Take VALUE as text even if it is JSON.")] = False,
    source: Annotated[str, typer.Option(metavar="KIND:NAME", help="Who says so.")] = "human:user",
    claim: Annotated[str, typer.Option(help="The fact in words.")] = "",
    confidence: Annotated[
        float | None, typer.Option(help="From 0 to 1; by default the source's prior.")
    ] = None,
    valid_until: Annotated[str | None, typer.Option(metavar="TIME", help="When it expires.")] = None,
    supersede: Annotated[bool, typer.Option("--supersede", help="Retract the key's other values.")] = False,
    rules: Rules = None,
    as_json: AsJson = False,
) -> None:
    """Assert a fact. A store that does not exist yet is created."""
    for word in (key,) if text else (key, value):
        if word.startswith("--"):
            raise ValueError(f"no such option: {word}; for a value that begins with dashes, add --text")
    fact = key, value if text else _read_value(value)
    expiry = None if valid_until is None else read_time(valid_until, "--valid-until")

    def edit(kb: BeliefBase) -> list[Belief]:
        return [
            kb.assert_(
                *fact,
                source=source,
                claim=claim,
                confidence=confidence,
                valid_until=expiry,
                supersede=supersede,
            )
        ]

    edit(BeliefBase())  # tried first, so that a mistake leaves no empty store behind
    with open_store(store, rules, create=True) as opened:
        _report(*opened.change(edit), as_json)


def retract(
    store: Location,
    key: Key,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "",
    fault: Annotated[
        str, typer.Option(metavar="none|source", help="'source' lowers its reliability.")
    ] = "none",
    rules: Rules = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw a belief, and with it all that rests on it."""
    with open_store(store, rules) as opened:
        _report(*opened.change(lambda kb: kb.retract(key, reason=reason, fault=fault)), as_json)


def repair(
    store: Location,
    model: Annotated[str, typer.Option(metavar="PROVIDER:ID", help="Such as openai:ID or anthropic:ID.")],
    investigate: Annotated[
        bool, typer.Option("--investigate", help="Look again with the tools and documents, where needed.")
    ] = False,
    relevant: Annotated[int, typer.Option(min=1, help="Show the model this many matching beliefs.")] = 12,
    tools: Tools = None,
    rules: Rules = None,
    strict: Strict = False,
    as_json: AsJson = False,
) -> None:
    """Have a model work out again the conclusions that lost their support. Exits 1 if some are left."""
    # Imported here, so that the other verbs start without them.
    from ..agent import Agent
    from ..models import resolve_model
    from ..projector import Projector

    asked, offered, outcomes = resolve_model(model), load_tools(tools), []

    def edit(kb: BeliefBase) -> list[Belief]:
        agent = Agent(asked, kb, offered, projector=Projector(relevant=relevant), recompute_formulas=True)
        outcomes.append(agent.repair(investigate=investigate))
        return []

    with open_store(store, rules, strict=strict) as opened, redirect_stdout(sys.stderr):
        if opened.durable:  # outside a batch, so that other writers need not wait for the model
            with opened.reading() as kb:
                kb.changes()
                edit(kb)
        else:
            opened.change(edit)
    _report(outcomes[-1].rederived, outcomes[-1], as_json)
    if outcomes[-1].pending:
        raise typer.Exit(FOUND_A_PROBLEM)


def _read_value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith(("{", "[")):
            raise ValueError(f"VALUE is not valid JSON ({error}); add --text to store it as text") from None
        return text


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")


def _report(beliefs: list[Belief], outcome: Propagation, as_json: bool) -> None:
    if as_json:
        say_json(views.outcome(beliefs, outcome))
    else:
        say_lines([*outcome, *outcome.pending, *outcome.conflicts], "(no changes)")
