"""The verbs that hold stored decisions against today's code: `replay` and `diff`."""

from __future__ import annotations

from typing import Annotated

import typer

from ..diff import DiffReport, transition
from ..diff import diff as diff_store
from ..report.blocks import Code
from ..storage.stored import PLAN
from .errors import finish
from .inputs import (
    ModelFilter,
    QuestionFilter,
    SafeguardFilter,
    Since,
    StatusFilter,
    Store,
    SystemOption,
    Until,
    existing_store,
    read_filters,
    user_code,
)
from .output import BAD, GOOD, Json, count, print_json, print_rows, progress_bar, say, warn

MAX_LISTED = 20  # --json has them all


def replay(
    store: Store,
    system: SystemOption,
    question: QuestionFilter = None,
    status: StatusFilter = None,
    safeguard: SafeguardFilter = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    trust_models: Annotated[
        bool, typer.Option("--trust-models", help="Check recorded model outputs instead of calling models.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run each stored decision and plan through the rules again. Exits with 1 if any comes out otherwise."""
    with existing_store(store) as storage, user_code() as loader, progress_bar("Replaying") as progress:
        loaded = loader.rules(system)[1]
        filters = read_filters(storage, loaded, question, status, safeguard, model, since, until)
        failures = storage.replay_all(loaded, trust_models, progress=progress, **filters)
        plans = any(storage.iter(PLAN, **filters))
        nothing = not (failures or plans or any(storage.iter(**filters)))
    if as_json:
        print_json(failures)
    elif failures:
        for failure in failures[:MAX_LISTED]:
            say(f"{failure['id']} (seq {failure['seq']}): {failure['summary']}", "bold")
            print_rows(([f"step {s}", Code(name), why] for s, name, why in failure["mismatches"]), indent=2)
        _say_rest(len(failures))
        say(f"{count(len(failures), 'record' if plans else 'decision')} did not replay", BAD)
    elif not nothing:
        say(f"ok: every decision {'and plan ' * plans}replays", GOOD)
    if nothing:
        warn("no stored decision matches, so nothing was replayed")
    finish(not failures)


def diff(
    store: Store,
    system: SystemOption,
    question: QuestionFilter = None,
    status: StatusFilter = None,
    safeguard: SafeguardFilter = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only the first N decisions.")] = None,
    confidence: Annotated[
        float, typer.Option(min=0, metavar="X", help="Count a move in confidence larger than this.")
    ] = 0.01,
    as_json: Json = False,
) -> None:
    """Ask each stored input again, storing nothing. Exits with 1 if an answer would change."""
    with existing_store(store) as storage, user_code() as loader, progress_bar("Asking again") as progress:
        loaded = loader.system(system).system
        filters = read_filters(storage, loaded, question, status, safeguard, model, since, until)
        report = diff_store(storage, loaded, confidence, limit, progress=progress, **filters)
    if as_json:
        print_json(report.to_dict())
    else:
        _print_diff(report)
    finish(report.ok)


def _print_diff(report: DiffReport) -> None:
    for decision in report.changed[:MAX_LISTED]:
        say(f"{decision['id']} (seq {decision['seq']})", "bold")
        for name, change in decision["questions"].items():
            say(f"  {name}: {transition(change)}  [{', '.join(change['changed'])}]")
            for cause in change["causes"]:
                values = "" if cause["old"] is None else f"{cause['old']} → {cause['new']}; "
                say(f"    {cause['name']}: {values}{cause['why']}", "dim")
    _say_rest(len(report.changed))
    for error in report.errors[:MAX_LISTED]:
        say(f"{error['id']} (seq {error['seq']}): {error['error']}", BAD)
    _say_rest(len(report.errors))
    if report.changed:
        say()
        counts = report.by_question().items()
        rows = ([Code(q), text, n] for q, found in counts for text, n in found["transitions"].most_common())
        print_rows(rows, ["Question", "Change", "Decisions"])
    if parts := report.catalog["changed_parts"]:
        say(f"changed parts: {', '.join(parts)}")
    say(report, GOOD if report.ok else BAD)


def _say_rest(total: int) -> None:
    if total > MAX_LISTED:
        say(f"and {total - MAX_LISTED:,} more; --json lists them all", "dim")
