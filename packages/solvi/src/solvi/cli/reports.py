"""The verbs that lay stored decisions out for a reader: `show` and `report`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from ..report import render
from ..report.blocks import Code
from ..report.outline import outline
from ..report.values import time_text, value_text
from ..search import SearchRun
from ..storage import Stored, TraceStorage
from ..storage.runs import run_row
from ..storage.stored import PLAN, SEARCH
from ..system import System
from .errors import Misuse
from .inputs import (
    ModelFilter,
    OptionalSystem,
    QuestionFilter,
    RecordId,
    SafeguardFilter,
    Since,
    StatusFilter,
    Store,
    Until,
    check_output,
    existing_store,
    read_filters,
    user_code,
    write_file,
)
from .output import Json, print_json, print_outline, print_rows, progress_bar, say
from .search import print_run

Data = dict[str, Any]
_PLACE = ("kind", "id", "seq", "time", "prev", "hash")


def show(store: Store, record_id: RecordId, system: OptionalSystem = None, as_json: Json = False) -> None:
    """Show one decision step by step, or any other record."""
    with existing_store(store) as storage, user_code() as loader:
        stored = storage.find(record_id)
        is_decision = stored.kind == "ask" and not stored.data.get("erased")
        loaded = None if system is None else loader.system(system).system
        data = _decision_report(stored, loaded) if is_decision else None
    if as_json:
        print_json({**stored.data, "problem": stored.problem, "replay": data and data.get("replay")})
    elif data:
        print_outline(outline(data))
    else:
        say(f"Record {stored.id} ({stored.kind}), stored {time_text(stored.time)} UTC", "bold")
        if stored.kind == "search" and "run" in stored.data:
            print_run(SearchRun.from_dict(stored.data["run"]))
        else:
            print_rows(
                ([Code(k), value_text(v)] for k, v in stored.data.items() if k not in _PLACE), indent=2
            )


def report(
    store: Store,
    system: OptionalSystem = None,
    question: QuestionFilter = None,
    status: StatusFilter = None,
    safeguard: SafeguardFilter = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    record_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Report on this one decision.")
    ] = None,
    examples: Annotated[int, typer.Option(min=0, metavar="N", help="Example ids for each count.")] = 3,
    md: Annotated[Path | None, typer.Option(metavar="OUT", help="Write Markdown to this file.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write one HTML page to this file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count answers and safeguards, and list searches and plans. Prints Markdown unless a file is named."""
    outputs = {format: path for format, path in (("md", md), ("html", html)) if path}
    if as_json and Path("-") in outputs.values():
        raise Misuse("--json prints to standard output, so give --md or --html a file")
    for path in outputs.values():
        check_output(path)
    with existing_store(store) as storage, user_code() as loader:
        loaded = None if system is None else loader.system(system).system
        filters = read_filters(storage, loaded, question, status, safeguard, model, since, until)
        if record_id is None:
            data = _period_report(storage, loaded, examples, filters)
        elif filters:
            raise Misuse("--id names one decision, so it takes no filters")
        else:
            data = _decision_report(storage.find(record_id), loaded)
    for format, path in outputs.items():
        if str(path) == "-":
            typer.echo(render(data, format).encode(), nl=False)
        else:
            write_file(path, render(data, format))
            say(f"wrote {path}", stderr=as_json)
    if as_json:
        print_json(data)
    elif not outputs:
        typer.echo(render(data, "md").encode(), nl=False)


def _decision_report(stored: Stored, system: System | None) -> Data:
    response = stored.response(system)
    data: Data = response.report("data")
    data.update(time=stored.time, meta=stored.data.get("meta"), problem=stored.problem)
    if stored.kind in (SEARCH, PLAN):
        data["run"] = run_row(stored)
    if system:
        result = response.trace.replay(system, response.flow, trust_models=True)
        data["replay"] = _replay_summary([] if result["ok"] else [{**result, "id": stored.id}], 1)
    return data


def _period_report(storage: TraceStorage, system: System | None, examples: int, filters: Data) -> Data:
    with progress_bar("Counting") as progress:
        data: Data = storage.report(format="data", examples=examples, progress=progress, **filters)
    if system:
        with progress_bar("Replaying") as progress:
            failures = storage.replay_all(system, trust_models=True, progress=progress, **filters)
        data["replay"] = _replay_summary(failures, examples)
    return data


def _replay_summary(failures: list[Data], examples: int) -> Data:
    shown = [{"id": failure["id"], "summary": failure["summary"]} for failure in failures[:examples]]
    return {"failed": len(failures), "failures": shown}
