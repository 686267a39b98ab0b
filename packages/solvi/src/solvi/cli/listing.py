"""`solvi log`: the records of a store, one a line."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any

import typer

from tracecore.support import printable

from ..report.values import time_text, value_text
from ..storage import Stored
from ..storage.runs import run_row
from ..storage.stored import ASK, PLAN
from ..support.wording import answer_text
from .inputs import (
    ModelFilter,
    QuestionFilter,
    SafeguardFilter,
    Since,
    StatusFilter,
    Store,
    Until,
    existing_store,
    read_filters,
)
from .output import Json, print_json_list, say

Data = dict[str, Any]


def log(
    store: Store,
    question: QuestionFilter = None,
    status: StatusFilter = None,
    safeguard: SafeguardFilter = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    answer: Annotated[
        str | None, typer.Option(help="Only those with this answer, as listed.", rich_help_panel="Filters")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(help="List these records instead: ask, plan, search, erasure or all.")
    ] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=0, help="Only the newest N.")] = None,
    as_json: Json = False,
) -> None:
    """List stored decisions and plans, oldest first."""
    with existing_store(store) as storage:
        filters = read_filters(storage, None, question, status, safeguard, model, since, until)
        records = storage.iter(None if kind == "all" else kind, reverse=limit is not None, **filters)
        if kind is None:
            records = (stored for stored in records if stored.kind in (ASK, PLAN))
        items: Iterable[Data] = (_listing(s) for s in records if answer is None or _gave(s, question, answer))
        if limit is not None:
            items = reversed(list(islice(items, limit)))
        (print_json_list if as_json else _print_listing)(items)


def _gave(stored: Stored, question: str | None, answer: str) -> bool:
    return any(question in (None, q) and answer_text(a) == answer for q, a in stored.answers.items())


def _listing(stored: Stored) -> Data:
    results = stored.body.get("answers", {})
    return {
        **{key: getattr(stored, key) for key in ("id", "seq", "time", "kind", "problem")},
        "answers": {question: answer for question, (answer, _, _) in results.items()},
        "status": {question: status for question, (_, _, status) in results.items()},
        **({"run": run_row(stored)} if stored.kind == PLAN and not stored.problem else {}),
    }


def _gist(item: Data) -> str:
    if not (run := item.get("run")):
        return f"({item['kind']})"
    found = f"cost {value_text(run['value'])}" if run["found"] else "none found"
    return f"(plan) {found}, {'exact' if run['exact'] else 'not exact'}"


def _print_listing(items: Iterable[Data]) -> None:
    """Row by row, since a store may hold more than fits in memory."""
    listed = 0
    for listed, item in enumerate(items, 1):
        if listed == 1:
            say(f"{'Seq':<7} {'Id':<17} {'Time':<21} Answers", "dim")
        answers = [
            f"{question}={answer_text(answer)}" + " (forced)" * (item["status"][question] == "forced")
            for question, answer in item["answers"].items()
        ]
        gist = "DAMAGED " * bool(item["problem"]) + ("  ".join(answers) or _gist(item))
        when = time_text(item["time"], "%Y-%m-%dT%H:%M:%SZ")  # as --since takes it
        print(printable(f"{item['seq']:<7} {item['id']}  {when}  {gist}"))
    if not listed:
        say("no record matches", stderr=True)
